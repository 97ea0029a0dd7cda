"""What is assumed about lifetimes where the log does not tell."""

import numpy as np

from tgcview.vm.heap.objects import Array
from tgcview.vm_protocol.calibration import Leaning
from tgcview.whatif.engine.deconvolution import deconvolve, deviance

KEPT_AT_START = {"short": 0.5, "even": 0.75, "long": 1.0}
"""The share of tenure that is alive when a log begins in mid-run, if it has no global collection."""
_TILTS = {"short": -0.8, "even": 0.0, "long": 0.6}
_FINER = 3
_SOON = 8
"""So many of the shortest lifetimes reach to half of what is allocated between scavenges."""
_TRUST = 10
"""As how many separate measurements a log counts. Its scavenges err alike, so this is far below their number."""
_NEVER = {"short": 0.0, "even": 0.5, "long": 200.0}
"""How likely it is that what is tenured never dies, beside any one of the lifetimes that it may have."""
_BUILT_TO_LAST = {"short": 0.5, "even": 1.0, "long": 1.0}


class Accounts:
    """Simple accounts of a log: some objects die soon, some never, and the rest in one way around one age.

    That is at random, as in a cache, or at that very age, as in a queue.
    """

    def __init__(self, matrix: Array, measured: Array, knots: Array, old_bytes: float) -> None:
        ages = np.geomspace(knots[1], knots[-1], _FINER * len(knots))
        gradual = -np.diff(np.exp(-knots / ages[:, None]), append=0)
        place = np.interp(ages, (knots[1:] + knots[:-1]) / 2, np.arange(len(knots) - 1))
        sudden = (1 - np.abs(np.arange(len(knots)) - place[:, None])).clip(0)
        parts = np.zeros((2 * len(ages), len(knots) + 1, 4))
        parts[:, :-1, 0], parts[:, :-1, 1] = gradual[: _FINER * _SOON].mean(axis=0), np.r_[gradual, sudden]
        parts[:, -2, 2] = parts[:, -1, 3] = 1
        accounts = matrix @ parts
        amounts = deconvolve(
            accounts, measured, np.tile([0.02, 0.1, 0.005, old_bytes / 2], (len(parts), 1)), 100
        )
        misfit, total = deviance(accounts, measured, amounts), measured.sum() + 1
        self._weights = np.exp(_TRUST * (misfit.min() - misfit) / (misfit.min() + total / 1000))
        # One that needs just the right amount of early deaths to fit is less likely than one that fits without.
        self._weights /= 0.03 + accounts[:, :, 0].sum(axis=1) * amounts[:, 0] / total
        self._ages, self._curves = np.tile(ages, 2), np.einsum("akp,ap->ak", parts, amounts)

    def mean(self, leaning: Leaning) -> Array:
        """By how well each fits: the share of each lifetime, and then the bytes kept from before the log."""
        mean: Array = np.average(self._curves, axis=0, weights=self._weights * self._ages ** _TILTS[leaning])
        # The iteration cannot raise a share from nothing.
        mean[:-1] += 0.001 * mean[:-1].mean()
        return mean


def with_guessed_tail(shares: Array, unseen: Array, knots: Array, leaning: Leaning) -> Array:
    """What is tenured lives for any length of time up to that of the run, or now and then for ever."""
    tail = unseen**4 * np.append((knots[1:] / knots[-1]) ** _TILTS[leaning], _NEVER[leaning])
    result: Array = (
        shares * (1 - unseen) + tail * ((shares * unseen).sum(axis=1) / (tail.sum(axis=1) + 1e-12))[:, None]
    )
    return result


def with_what_lasts(shares: Array, unseen: Array, bounds: Array, leaning: Leaning) -> Array:
    """What a program builds once, it keeps. What it builds again, or without end, replaces what went before."""
    tenured = (shares * unseen).sum(axis=1)
    middles, run = (bounds[:-1] + bounds[1:]) / 2, bounds[-1]
    so_far = np.append(0, (tenured * np.diff(bounds)).cumsum())
    nearby = np.interp(middles + run / 24, bounds, so_far) - np.interp(middles - run / 24, bounds, so_far)
    lulls = (middles > middles[:, None]) & (nearby < nearby[:, None] / 2)
    stopped = np.where(lulls, middles, run).min(axis=1)
    much_later = bounds[1:] >= np.maximum(middles + run / 4, stopped + run / 12).clip(max=0.85 * run)[:, None]
    again = ((nearby * much_later).max(axis=1) / np.maximum(nearby, 1)).clip(max=1)
    # A program that mostly builds, as a compiler does, is taken to keep more of the rest too.
    again *= min(1, 1.5 * np.average(again, weights=tenured * np.diff(bounds) + 1))
    lasting = (1 - again) * _BUILT_TO_LAST[leaning]
    result: Array = shares * (1 - unseen * lasting[:, None])
    result[:, -1] += tenured * lasting
    return result


def without_stray_deaths(shares: Array, knots: Array, between_bytes: Array) -> Array:
    """The VM tenures early where 99% survive, so a trace of deaths that is only the fit's error changes much."""
    soon = np.append(knots[1:], np.inf) <= between_bytes[:, None]
    dying = (shares * soon)[:, :-1] @ (knots[1:] + knots[:-1]) / 2
    stray = dying < 0.02 * between_bytes * (shares * ~soon).sum(axis=1)
    return np.where(soon & stray[:, None], 0, shares)
