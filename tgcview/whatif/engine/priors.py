"""What is assumed about lifetimes where the log does not tell."""

import numpy as np

from tgcview.vm.heap.objects import Array
from tgcview.vm_protocol.calibration import LifetimeBias
from tgcview.whatif.engine.deconvolution import deconvolve, deviance

KEPT_AT_START = {"short": 0.5, "even": 0.75, "long": 1.0}
"""The share of tenure that is alive when a log begins in mid-run, if it has no global collection."""
_TILTS = {"short": -0.8, "even": 0.0, "long": 0.6}
_FINER = 3
_SOON = 8
"""The number of lifetimes that are below about half of the allocation between scavenges."""
_TRUST = 10
"""The independent measurements that a log counts as. Its scavenges' errors are correlated, so few."""
_NEVER = {"short": 0.0, "even": 0.5, "long": 200.0}
"""The weight of never dying, relative to one finite lifetime, for what is tenured."""
_PERMANENT_SHARE = {"short": 0.5, "even": 1.0, "long": 1.0}


class SimpleModels:
    """Simple lifetime models fitted to a log: some objects die soon, some never, and the rest around one age.

    Those die either at random, as in a cache, or exactly at that age, as in a queue.
    """

    def __init__(self, matrix: Array, measured: Array, knots: Array, old_bytes: float) -> None:
        ages = np.geomspace(knots[1], knots[-1], _FINER * len(knots))
        gradual = -np.diff(np.exp(-knots / ages[:, None]), append=0)
        place = np.interp(ages, (knots[1:] + knots[:-1]) / 2, np.arange(len(knots) - 1))
        sudden = (1 - np.abs(np.arange(len(knots)) - place[:, None])).clip(0)
        parts = np.zeros((2 * len(ages), len(knots) + 1, 4))
        parts[:, :-1, 0], parts[:, :-1, 1] = gradual[: _FINER * _SOON].mean(axis=0), np.r_[gradual, sudden]
        parts[:, -2, 2] = parts[:, -1, 3] = 1
        designs = matrix @ parts
        amounts = deconvolve(
            designs, measured, np.tile([0.02, 0.1, 0.005, old_bytes / 2], (len(parts), 1)), 100
        )
        misfit, total = deviance(designs, measured, amounts), measured.sum() + 1
        self._weights = np.exp(_TRUST * (misfit.min() - misfit) / (misfit.min() + total / 1000))
        # Penalise models that fit only with a precise amount of early deaths.
        self._weights /= 0.03 + designs[:, :, 0].sum(axis=1) * amounts[:, 0] / total
        self._ages, self._curves = np.tile(ages, 2), np.einsum("akp,ap->ak", parts, amounts)

    def mean(self, bias: LifetimeBias) -> Array:
        """The models' mean, weighted by fit: a share for each lifetime, then the bytes kept from before the log."""
        mean: Array = np.average(self._curves, axis=0, weights=self._weights * self._ages ** _TILTS[bias])
        # The iteration multiplies, so no share may start at 0.
        mean[:-1] += 0.001 * mean[:-1].mean()
        return mean


def with_guessed_tail(shares: Array, tenured_share: Array, knots: Array, bias: LifetimeBias) -> Array:
    """With no global collection to go by, spread tenured bytes over all lifetimes, including for ever."""
    tail = tenured_share**4 * np.append((knots[1:] / knots[-1]) ** _TILTS[bias], _NEVER[bias])
    result: Array = (
        shares * (1 - tenured_share)
        + tail * ((shares * tenured_share).sum(axis=1) / (tail.sum(axis=1) + 1e-12))[:, None]
    )
    return result


def with_permanent_data(shares: Array, tenured_share: Array, bounds: Array, bias: LifetimeBias) -> Array:
    """Assume that data tenured in a burst that never recurs stays live, and that recurring data is replaced."""
    tenured = (shares * tenured_share).sum(axis=1)
    middles, run = (bounds[:-1] + bounds[1:]) / 2, bounds[-1]
    so_far = np.append(0, (tenured * np.diff(bounds)).cumsum())
    nearby = np.interp(middles + run / 24, bounds, so_far) - np.interp(middles - run / 24, bounds, so_far)
    lulls = (middles > middles[:, None]) & (nearby < nearby[:, None] / 2)
    stopped = np.where(lulls, middles, run).min(axis=1)
    much_later = bounds[1:] >= np.maximum(middles + run / 4, stopped + run / 12).clip(max=0.85 * run)[:, None]
    again = ((nearby * much_later).max(axis=1) / np.maximum(nearby, 1)).clip(max=1)
    # If most tenuring never recurs, as in a compiler, assume that more of the rest stays live too.
    again *= min(1, 1.5 * np.average(again, weights=tenured * np.diff(bounds) + 1))
    lasting = (1 - again) * _PERMANENT_SHARE[bias]
    result: Array = shares * (1 - tenured_share * lasting[:, None])
    result[:, -1] += tenured * lasting
    return result


def without_stray_deaths(shares: Array, knots: Array, between_bytes: Array) -> Array:
    """Zero tiny shares of early deaths. They are fitting error, and would defeat early tenuring at 99% survival."""
    soon = np.append(knots[1:], np.inf) <= between_bytes[:, None]
    dying = (shares * soon)[:, :-1] @ (knots[1:] + knots[:-1]) / 2
    stray = dying < 0.02 * between_bytes * (shares * ~soon).sum(axis=1)
    return np.where(soon & stray[:, None], 0, shares)


def possible_lifetimes(lasting: Array, knots: Array, between_bytes: Array) -> Array:
    """For each stage and lifetime. In a `lasting` stage, nothing dies between its first scavenge and its second."""
    ruled_out = lasting[:, None] & (knots < 1.5 * between_bytes[:, None])
    ruled_out[:, -1] = False
    return ~ruled_out


def with_usual_early_deaths(shares: Array, usual: Array, knots: Array, between_bytes: Array) -> Array:
    """Limit the lifetimes that scavenges hardly see to the run's usual share of them.

    A scavenge that copies much is no sign that more died just before it, yet a smaller nursery would copy all that.
    """
    unseen = np.append(knots[1:], np.inf) <= between_bytes[:, None] / 2
    return np.where(unseen, np.minimum(shares, usual), shares)
