"""Fits the cost model to the pauses of a log.

Each cost starts from what is usual beside the others, and moves as far as the log's pauses tell it apart from them.
"""

from collections.abc import Sequence

import numpy as np

from tgcview.vm import costs
from tgcview.vm.heap.objects import Array
from tgcview.vm_protocol.calibration import Global, Observed, Speeds

THREADS = 2
"""The simulated GC threads. The log's own number is absorbed into the fitted speeds."""
SMALL_OBJECT_BYTES = 100
"""Smaller objects share cache lines, so their layout decides what marking costs, and copying says little of it."""
_NOISE = 0.3
"""The standard deviation of a pause, as a share of its length."""
_MOST_SAMPLES = 60
"""The independent measurements that any number of pauses count as. Their errors are correlated."""
_OUTLIER = 3
"""A pause counts as at most this many times its expected length when costs are told apart."""
_USUAL_TOUCH_MS_PER_BYTE = 0.5e-6
"""Page faults, at 2 microseconds for each 4 KiB."""
_OVERHEAD = 0.25
"""The factor on what a pause takes outside its phases. Most of a fixed cost counts towards the nursery's size."""
_NEARLY_EMPTY = 0.1
_STALLS = 256
_CACHED_SAVING = 0.4
_MARKING, _FLAT_SWEEPING = 0.45, 0.3
"""Times per object, as shares of copying one. These, `_CACHED_SAVING` and the next are from `scripts/runs/`."""
_SCATTERED_MARKING, _SCATTERED_SMALL_MARKING = 0.33, 0.8
"""How much longer it takes to mark objects that lie among garbage than ones that were copied together."""


def fitted(observed: Observed, object_bytes: float, scatter: float) -> tuple[Speeds, Speeds]:
    """The speeds under gencon, and under optthruput. `scatter` is as in Workload."""
    parallel = costs.shared(1, observed.gc_threads or THREADS) / costs.shared(1, THREADS)
    (fixed, copying, copying_bytes, touching), stalls_ms = _scavenging(observed, object_bytes, parallel)
    # Roots are scanned by both collectors, and a mark visits objects much as a copy does.
    roots, copy_ms = fixed**0.5, copying * costs.copy_ms(1, 0)
    # The collections of a JVM's start find a nearly empty heap, and are slow for other reasons.
    least_bytes = _NEARLY_EMPTY * max(
        (each.live_bytes for each in observed.globals if each.mark_ms), default=0
    )
    found = [each for each in observed.globals if each.live_bytes >= least_bytes]
    startup = _startup_objects(observed, object_bytes)
    tracing_ms, sweeping_ms = costs.tracing_ms(1, THREADS), _sweeping_ms(1)
    roots, marking, final_marking = _marking(
        found, object_bytes, startup, roots, _MARKING * copy_ms / tracing_ms
    )
    sweeping_heap, sweeping, scattered = _sweeping(
        found, object_bytes, parallel, _FLAT_SWEEPING * copy_ms / sweeping_ms
    )
    compacting = _compacting(observed.globals, object_bytes, copying)

    def speeds(marking: float, sweeping: float) -> Speeds:
        return Speeds(
            overhead=_OVERHEAD * fixed,
            fixed=fixed,
            copying=copying,
            copying_bytes=copying_bytes,
            touching_ms_per_byte=touching,
            cached_saving=_CACHED_SAVING,
            stalls_ms=stalls_ms,
            roots=roots,
            marking=marking,
            startup_objects=startup,
            final_marking=final_marking,
            sweeping=sweeping,
            sweeping_heap=sweeping_heap,
            compacting=compacting,
        )

    small = object_bytes < SMALL_OBJECT_BYTES
    flat_marking = marking * (1 + scatter * (_SCATTERED_SMALL_MARKING if small else _SCATTERED_MARKING))
    return speeds(marking, sweeping), speeds(flat_marking / costs.SCATTERED, scattered / costs.SCATTERED)


def regressed(parts: Array, measured: Array, usual: Sequence[float], spreads: Sequence[float]) -> list[float]:
    """The most probable factors on the columns of `parts` for their sums to be `measured`.

    Noise is in proportion to the measurement. The logarithm of each factor has a normal prior around `usual`, with
    the standard deviation in `spreads`. The last of those is of a further factor that they all share.
    """
    if not len(measured):
        return list(usual)
    precision = np.linalg.inv(np.diag(np.square(spreads[:-1])) + spreads[-1] ** 2)
    weight = 1 / _NOISE**2 / (1 + len(measured) / _MOST_SAMPLES)
    logs = np.zeros(len(usual))
    for _ in range(40):
        terms = parts * usual * np.exp(logs)
        expected = terms.sum(axis=1)
        shares, errors = terms / expected[:, None], np.minimum(measured / expected, _OUTLIER) - 1
        slope = weight * errors @ shares - precision @ logs
        logs += np.linalg.solve(weight * shares.T @ shares + precision, slope).clip(-0.5, 0.5)
    return [float(factor) for factor in usual * np.exp(logs)]


def _scavenging(
    observed: Observed, object_bytes: float, parallel: float
) -> tuple[list[float], tuple[float, ...]]:
    """The factors on a scavenge's fixed cost, objects, bytes and page faults; and a sample of its stalls."""
    rows, real = observed.scavenges, np.array(observed.scavenges.pause_ms)
    copied = np.add(rows.flipped_bytes, rows.tenured_bytes)
    objects = np.array(rows.copied_objects) if any(rows.copied_objects) else copied / object_bytes
    with costs.scaled_by(costs.CostFactors(speeds=Speeds(cached_saving=_CACHED_SAVING))):
        cached = costs.cache_factor(np.diff([0, *rows.position]))
    parts = np.c_[
        cached * costs.scavenge_ms(0, 0, 0, THREADS) + _OVERHEAD * costs.pause_overhead_ms(),
        cached * costs.copy_ms(1, 0) * objects,
        cached * costs.copy_ms(0, 1) * copied,
        rows.touched_bytes,
    ][real > 0]
    real = real[real > 0]
    usual = (1.0, 0.9 * parallel, 1.5 * parallel, _USUAL_TOUCH_MS_PER_BYTE * parallel)
    factors = regressed(parts, real, usual, (0.6, 0.4, 0.4, 0.6, 0.7))
    if not len(real):
        return factors, (0.0,)
    # The outliers are part of the total.
    scale = real.sum() / (parts @ factors).sum()
    stalls = (real - scale * parts @ factors).clip(0)
    return [float(scale * factor) for factor in factors], tuple(stalls[:: len(real) // _STALLS + 1].tolist())


def _startup_objects(observed: Observed, object_bytes: float) -> float:
    """The first scavenge copies them. They are far smaller than the objects of many an application."""
    rows = observed.scavenges
    if observed.old_at_start_bytes:
        return 0
    return max(0, rows.copied_objects[0] - (rows.flipped_bytes[0] + rows.tenured_bytes[0]) / object_bytes)


def _marking(
    found: Sequence[Global], object_bytes: float, startup: float, roots: float, marking: float
) -> list[float]:
    """The factors on roots, on a mark within the pause, and on the end of a concurrent one."""
    timed = [each for each in found if each.mark_ms]
    parts = np.zeros((len(timed), 3))
    for row, each in zip(parts, timed, strict=True):
        row[0] = _OVERHEAD * costs.pause_overhead_ms() + costs.mark_ms(0, THREADS)
        row[0] += 2 * costs.rescan_ms(0, THREADS) * each.concurrent
        marked = (
            each.young_bytes / object_bytes if each.concurrent else each.live_bytes / object_bytes + startup
        )
        row[1 + each.concurrent] = costs.tracing_ms(marked, THREADS)
    real = np.array([each.mark_ms for each in timed])
    doubt = 0.6 if object_bytes < SMALL_OBJECT_BYTES else 0.2
    return regressed(parts, real, (1.3 * roots, marking, marking), (0.4, doubt, 0.6, 0.2))


def _sweeping(found: Sequence[Global], object_bytes: float, parallel: float, usual: float) -> list[float]:
    """The factors on the heap's size, on gencon's live objects, and on objects that no collector has copied.

    Each hole between live objects costs a cache miss. Under gencon, mostly the newest objects have holes between them.
    """
    timed = [each for each in found if each.sweep_ms]
    parts = np.array(
        [
            (
                costs.sweep_ms(0, each.heap_bytes, THREADS),
                _sweeping_ms((each.live_bytes - each.uncopied_bytes) / object_bytes),
                _sweeping_ms(each.uncopied_bytes / object_bytes),
            )
            for each in timed
        ]
    )
    real = np.array([each.sweep_ms for each in timed])
    heap, copied, uncopied = regressed(parts, real, (0.6 * parallel, usual / 5, usual), (0.3, 1.0, 0.6, 0.2))
    mixed = np.average((copied, uncopied), weights=parts[:, 1:].sum(axis=0) + 1e-9) if timed else usual / 3
    return [heap, float(mixed), uncopied]


def _sweeping_ms(objects: float) -> float:
    return costs.sweep_ms(objects, 0, THREADS) - costs.sweep_ms(0, 0, THREADS)


def _compacting(found: Sequence[Global], object_bytes: float, usual: float) -> float:
    timed = [each for each in found if each.compact_ms]
    work_ms = [
        costs.move_ms(each.moved_bytes / object_bytes, each.moved_bytes)
        + costs.fixup_ms(each.live_bytes / object_bytes)
        for each in timed
    ]
    parts = np.c_[np.full(len(timed), costs.COMPACT_SETUP_MS), np.array(work_ms) / THREADS]
    return regressed(parts, np.array([each.compact_ms for each in timed]), (1, usual), (0.01, 0.5, 0.01))[1]
