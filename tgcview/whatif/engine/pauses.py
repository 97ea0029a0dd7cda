"""The pause figures of a simulation, and which of them rest on costs that the log did not measure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from tgcview.vm.heap.objects import Array
from tgcview.vm_protocol.calibration import Gap

_GUESS_ERRORS: dict[Gap, float] = {
    "scavenge": 3,
    "global": 3,
    "mark": 3,
    "live data": 3,
    "swings": 3,
    "fragmentation": 3,
    "compaction": 2,
}
"""The factor by which a cost may be wrong if the log lacks this."""
_TOLERATED = 1.4
"""A figure is unknown if that error would change it by more than this factor."""


@dataclass
class SimulatedPause:
    start_s: float
    weight: float
    """How many real pauses it stands for."""
    ms: float = 0.0
    scavenges: int = 0
    globals: int = 0
    tenured_bytes: int = 0
    explicit: bool = False
    guessed_ms: dict[Gap, float] = field(default_factory=dict)
    """The parts of `ms` that the log did not measure. They do not overlap."""


def figures(pauses: Sequence[SimulatedPause], gaps: Collection[Gap] = (), power: int = 1) -> dict[str, float]:
    """With the costs guessed for `gaps` at their highest, or with a `power` of -1 at their lowest."""
    weights, lengths = np.array([pause.weight for pause in pauses]), np.array([pause.ms for pause in pauses])
    for gap in gaps:
        lengths += (_GUESS_ERRORS[gap] ** power - 1) * np.array([p.guessed_ms.get(gap, 0.0) for p in pauses])
    return {
        "pause_total_ms": float(weights @ lengths),
        "pause_p50_ms": _percentile(lengths, weights, 0.5),
        "pause_p99_ms": _percentile(lengths, weights, 0.99),
        "pause_max_ms": _percentile(lengths, weights, 1),
    }


def unknown(pauses: Sequence[SimulatedPause]) -> dict[str, tuple[Gap, ...]]:
    """The figures that depend too much on guessed costs, each with the gaps that change it."""
    gaps, usual = [gap for gap in _GUESS_ERRORS if any(gap in p.guessed_ms for p in pauses)], figures(pauses)

    def errors(chosen: Collection[Gap]) -> dict[str, float]:
        low, high = (figures(pauses, chosen, power) for power in (-1, 1))
        return {name: max(high[name] / ms, ms / low[name]) for name, ms in usual.items() if ms}

    alone = {gap: errors([gap]) for gap in gaps}
    found = {}
    for name, error in errors(gaps).items():
        if error > _TOLERATED:
            worst = max(gaps, key=lambda gap: alone[gap][name])
            found[name] = tuple(gap for gap in gaps if gap == worst or alone[gap][name] > _TOLERATED)
    return found


def _percentile(lengths: Array, weights: Array, share: float) -> float:
    if not len(lengths):
        return 0.0
    order = lengths.argsort()
    ranks = weights[order].cumsum()
    return float(lengths[order[ranks.searchsorted(min(share * ranks[-1], ranks[-1] - 0.5))]])
