"""The figures that a log cannot give, and what to collect for them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from tgcview.vm_protocol.calibration import Gap
from tgcview.whatif.figures import Figures

_SYSTEM_GC = (
    "run jcmd PID GC.run a few times under the usual load. Each run pauses the JVM;"
    " give what-if -Xdisableexplicitgc to leave those pauses out."
)
_COMPARE = "Collect a log under these options, and use tgcview compare."
_TEXTS: dict[Gap, tuple[str, str]] = {
    "scavenge": (
        "the log times no scavenge that ran wholly within a pause",
        "Collect a log without -Xgc:concurrentScavenge.",
    ),
    "global": (
        "the log times no global collection",
        f"Collect a longer log that has some, or {_SYSTEM_GC}",
    ),
    "mark": (
        "the log's global collections do nearly all their marking outside the pause",
        f"To time whole marks, {_SYSTEM_GC}",
    ),
    "live data": (
        "the log has too few global collections to show how much data stays live",
        f"Collect a longer log, or {_SYSTEM_GC}",
    ),
    "swings": (
        "live data swings widely, so the cost of a global collection depends on its moment",
        _COMPARE,
    ),
    "fragmentation": (
        "objects of 16 to 64 KiB would have to fit between small survivors, which may force many more collections",
        _COMPARE,
    ),
    "compaction": (
        "the log times no compaction",
        f"Collect a log with -Xcompactexplicitgc, and {_SYSTEM_GC}",
    ),
}
_NAMES = {
    "pause_total_ms": "pause total",
    "gc_overhead_percent": "GC overhead",
    "pause_p50_ms": "median pause",
    "pause_p99_ms": "p99 pause",
    "pause_max_ms": "longest pause",
}
_FROM_TOTAL = ("gc_overhead_percent", "elapsed_ms", "allocation_bytes_per_s")


class Unknown(NamedTuple):
    figures: tuple[str, ...]
    """Fields of Figures."""
    reason: str
    collect: str

    @property
    def text(self) -> str:
        *others, last = [words for name, words in _NAMES.items() if name in self.figures]
        listed = f"{', '.join(others)} and {last} are" if others else f"{last} is"
        return f"The {listed} unknown: {self.reason}. {self.collect}"


def explained(gaps_of_figure: Mapping[str, Sequence[Gap]]) -> list[Unknown]:
    """One for each thing that the log lacks."""
    found = []
    for gap, texts in _TEXTS.items():
        if names := [name for name, gaps in gaps_of_figure.items() if gap in gaps]:
            found.append(Unknown((*names, *_FROM_TOTAL * ("pause_total_ms" in names)), *texts))
    return found


def without(figures: Figures, unknown: Sequence[Unknown]) -> Figures:
    return replace(figures, **{name: None for each in unknown for name in each.figures})
