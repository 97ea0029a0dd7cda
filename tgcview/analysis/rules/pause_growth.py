"""pause-growth: ordinary young pauses get longer and longer."""

from tgcview import units
from tgcview.analysis.advice.log_options import log_option
from tgcview.analysis.evidence import LONG_MS
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.analysis.rules.growth import STARTING_S
from tgcview.analysis.trend import rising

_FACTOR = 3


def check(data: RuleInput) -> Result | None:
    rise = rising(data.evidence.trends.ordinary_pause_ms.points, at_least=12)
    if not rise or rise.slowing or not data.timed:
        return None
    (start, was_ms), (end, now_ms) = rise.first, rise.last
    columns = data.run.columns
    rows = columns.between(start, end)
    # Pauses grow with the young generation, as while a heap expands.
    grown = (
        columns.total_bytes[rows[-1]] / columns.total_bytes[rows[0]]
        if rows and columns.total_bytes[rows[0]]
        else 1
    )
    if now_ms < 25 or now_ms < _FACTOR * was_ms * (grown if grown > 1 else 1):
        return None
    roots = data.for_vm("-Xtgc:rootscantime", log_option(data.vm, "gc+phases=debug"))
    return Result(
        "warning" if now_ms >= LONG_MS or (now_ms >= LONG_MS / 2 and end - start >= STARTING_S) else "info",
        f"Young pauses grew from {units.millis(was_ms)} to {units.millis(now_ms)} in {units.span(end - start)}",
        f"Even the shortest ones rose steadily from {data.time(start)} to {data.time(end)}.",
        Advice(
            "Live data grows too: see that finding first."
            if data.warned("leak")
            else "Something that every collection goes through keeps growing: threads, class loaders, JNI references,"
            f" interned strings, or old objects that point to young ones. {roots} shows which. No size helps."
        ),
        (start, end),
    )
