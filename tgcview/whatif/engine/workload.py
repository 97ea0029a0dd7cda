"""The application behind a log, as a workload."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from tgcview.vm.heap.objects import Array
from tgcview.vm_protocol.calibration import Gap, LifetimeBias, Observed, Stage, Workload
from tgcview.whatif.engine import speeds
from tgcview.whatif.engine.lifetimes import Lifetimes

_USUAL_OBJECT_BYTES = 64
_DENSITIES = (0.4, 0.8)
"""Survivors lie apart if less than the first share of their neighbours survives, and together above the second."""
_MEDIUM_SHARE, _HOLE_BYTES = 0.03, 1024
"""Scattered survivors under this size leave holes too small for medium objects, which then force collections."""
_LIVE_DOUBT = 1.5
"""The live data is unknown if the guesses at long and at short lifetimes differ by more than this factor."""
_SWING = 0.2
"""Live data swings if global collections find it this far from the fitted size, on average."""


class Calibration:
    def __init__(self, observed: Observed) -> None:
        self._observed, self._lifetimes = observed, Lifetimes(observed)
        rows = observed.scavenges
        copied = sum(rows.flipped_bytes) + sum(rows.tenured_bytes)
        objects = sum(rows.copied_objects)
        self._object_bytes = max(16, copied / objects) if objects else _USUAL_OBJECT_BYTES
        self._fit = cache(self._lifetimes.fit)
        self._scatter = _scatter(self._lifetimes, self._fit("even").shares)
        self._speeds, self._flat_speeds = speeds.fitted(observed, self._object_bytes, self._scatter)
        self.workload = cache(self._fitted)

    def _fitted(self, bias: LifetimeBias) -> Workload:
        observed, lifetimes, rows = self._observed, self._lifetimes, self._observed.scavenges
        fit = self._fit(bias)
        bounds = np.append(lifetimes.bounds[:-1], observed.allocated_bytes)
        running_ms = np.diff(np.array([0, *rows.running_ms])[[*lifetimes.firsts, -1]])
        paces = np.diff([0, *rows.running_ms]) / np.diff([0, *rows.position]).clip(1)
        usual = [np.percentile(part, 25) for part in np.split(paces, lifetimes.firsts[1:])]
        busy_ms = np.minimum(running_ms, np.diff(bounds) * usual)
        explicit = np.array([each.position for each in observed.globals if each.explicit], int)
        # One call of System.gc() is two collections, and other threads may allocate a little between them.
        called = explicit[~_second_of_a_pair(explicit, rows.position[-1] / len(rows.position))]
        parts = np.split(called, called.searchsorted(bounds[1:-1], "right"))
        calls = [tuple((part - int(start)).tolist()) for part, start in zip(parts, bounds, strict=False)]
        stages = zip(np.diff(bounds), running_ms, busy_ms, fit.shares, fit.live_bytes, calls, strict=True)
        return Workload(
            lifetimes=tuple(lifetimes.knots.tolist()),
            stages=tuple(
                Stage(int(size), float(ms), float(busy), tuple(shares.tolist()), int(live), at)
                for size, ms, busy, shares, live, at in stages
            ),
            kept_at_start_bytes=int(fit.kept_at_start_bytes),
            dead_at_start_bytes=int(observed.old_at_start_bytes - fit.kept_at_start_bytes),
            object_bytes=self._object_bytes,
            per_scavenge_bytes=rows.position[-1] / len(rows.position),
            large_sizes=tuple(observed.large_requests),
            large_share=observed.large_share,
            short_lived_from_bytes=_short_lived_from(observed),
            explicit_globals=len(explicit),
            scatter=self._scatter,
            speeds=self._speeds,
            flat_speeds=self._flat_speeds,
            gaps=tuple(self._gaps()),
        )

    def _gaps(self) -> Iterator[Gap]:
        observed = self._observed
        if observed.concurrent_scavenge or not any(observed.scavenges.pause_ms):
            yield "scavenge"
        if not any(each.mark_ms for each in observed.globals):
            yield "global"
        if not any(each.compact_ms for each in observed.globals):
            yield "compaction"
        if observed.medium_share > _MEDIUM_SHARE and self._scatter > 0.5 and self._object_bytes < _HOLE_BYTES:
            yield "fragmentation"
        if not observed.globals:
            return
        ends, sizes = self._lifetimes.bounds[1:], np.diff(self._lifetimes.bounds)
        mean_live = self._fit("even").live_bytes @ sizes / max(1, sizes.sum())
        whole = [each.live_bytes for each in observed.globals if each.mark_ms and not each.concurrent]
        if self._object_bytes < speeds.SMALL_OBJECT_BYTES and max(whole, default=0) < mean_live / 2:
            yield "mark"
        if len(observed.globals) == 1 or (
            not self._lifetimes.tenure_was_collected()
            and self._fit("long").live_bytes @ sizes > _LIVE_DOUBT * self._fit("short").live_bytes @ sizes
        ):
            yield "live data"
        positions, live = np.array([(each.position, each.live_bytes) for each in observed.globals]).T
        fitted = np.interp(positions, ends, self._fit("even").live_bytes)
        if np.abs(live - fitted).sum() > _SWING * fitted.sum():
            yield "swings"


def _scatter(lifetimes: Lifetimes, shares: Array) -> float:
    """Judged by the share of its stage's allocation that survived, for the average live byte."""
    bounds = lifetimes.bounds
    lives = np.minimum(lifetimes.knots, (bounds[-1] - bounds[:-1])[:, None])
    presence = np.diff(bounds) * (shares * lives).sum(axis=1)
    density = np.average(shares.sum(axis=1), weights=presence + 1)
    return float(np.interp(density, _DENSITIES, (1, 0)))


def _second_of_a_pair(positions: Array, between_bytes: float) -> Array:
    second = np.zeros(len(positions), bool)
    for index in np.flatnonzero(np.diff(positions) < between_bytes / 4):
        second[index + 1] = not second[index]
    return second


def _short_lived_from(observed: Observed) -> int | None:
    """The size from which large objects are assumed to die at once.

    Surviving large objects make the copied bytes vary, so the log's variance bounds their size.
    """
    sizes, rows = np.sort(observed.large_requests), observed.scavenges
    if not len(sizes):
        return None
    copied = np.add(rows.flipped_bytes, rows.tenured_bytes)
    fresh = np.median(copied / (np.array(rows.tenure_age) + 1))
    causes = np.diff(np.c_[np.diff([0, *rows.position]), [0, *rows.flipped_bytes[:-1]]], axis=0)
    scatter = np.diff(copied) - causes @ np.linalg.lstsq(causes, np.diff(copied))[0]
    # Estimate the variance from the mean absolute difference, assuming a normal distribution.
    variance = np.pi / 4 * np.abs(scatter).mean() ** 2
    too_large = sizes[fresh * observed.large_share * sizes.cumsum() / len(sizes) > variance]
    return int(too_large[0]) if len(too_large) else None
