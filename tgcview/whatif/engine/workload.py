"""The application behind a log, as a workload."""

from functools import cache
from statistics import median

import numpy as np

from tgcview.vm import costs
from tgcview.vm.heap.objects import Array
from tgcview.vm_protocol.calibration import LifetimeBias, Observed, Speeds, Stage, Workload
from tgcview.whatif.engine.lifetimes import Lifetimes

THREADS = 2
"""The simulated GC threads. The log's own number is absorbed into the fitted speeds."""
_USUAL_OBJECT_BYTES = 64


class Calibration:
    def __init__(self, observed: Observed) -> None:
        self._observed, self._lifetimes = observed, Lifetimes(observed)
        rows = observed.scavenges
        copied = sum(rows.flipped_bytes) + sum(rows.tenured_bytes)
        self._object_bytes = (
            max(16, copied / observed.copied_objects) if observed.copied_objects else _USUAL_OBJECT_BYTES
        )
        self._speeds = _speeds(observed, self._object_bytes)
        self.workload = cache(self._fitted)

    def _fitted(self, bias: LifetimeBias) -> Workload:
        observed, lifetimes, rows = self._observed, self._lifetimes, self._observed.scavenges
        fit = lifetimes.fit(bias)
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
            speeds=self._speeds,
        )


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


def _speeds(observed: Observed, object_bytes: float) -> Speeds:
    fixed, copying = _scavenge_speeds(observed, object_bytes)
    marks, sweeps, moves = [], [], []
    for each in observed.globals:
        objects = each.live_bytes / object_bytes
        if each.mark_ms:
            marks.append((each.mark_ms, costs.mark_ms(objects, THREADS)))
        if each.sweep_ms:
            sweeps.append((each.sweep_ms, costs.sweep_ms(objects, each.heap_bytes, THREADS)))
        if each.compact_ms:
            work_ms = costs.move_ms(each.moved_bytes / object_bytes, each.moved_bytes) + costs.fixup_ms(
                objects
            )
            moves.append((each.compact_ms, costs.COMPACT_SETUP_MS + work_ms / THREADS))
    marking = _ratio(marks) or copying
    return Speeds(fixed, copying, marking, _ratio(sweeps) or marking, _ratio(moves) or marking)


def _ratio(pairs: list[tuple[float, float]]) -> float | None:
    return sum(real for real, _ in pairs) / sum(modelled for _, modelled in pairs) if pairs else None


def _scavenge_speeds(observed: Observed, object_bytes: float) -> tuple[float, float]:
    """Fixed and copying factors by least squares, regularised to be equal, as uniform scavenges cannot split them."""
    rows = observed.scavenges
    timed = np.array(rows.pause_ms) > 0
    if not timed.any():
        return 1.0, 1.0
    real, copied = np.array(rows.pause_ms)[timed], np.add(rows.flipped_bytes, rows.tenured_bytes)[timed]
    fixed_ms = costs.PAUSE_OVERHEAD_MS + costs.scavenge_ms(0, 0, 0, THREADS)
    parts = np.c_[np.full(len(real), fixed_ms), costs.copy_ms(1, object_bytes) / object_bytes * copied]
    common = real.sum() / parts.sum()
    usual = np.minimum(real, 3 * median(real / parts.sum(axis=1)) * parts.sum(axis=1))
    pull = 0.05 * np.diag((parts**2).sum(axis=0) + 1e-9)
    factors = np.linalg.solve(parts.T @ parts + pull, parts.T @ usual + pull @ [common, common])
    factors = factors.clip(common / 5, common * 20)
    factors *= real.sum() / (parts @ factors).sum()
    return float(factors[0]), float(factors[1])
