"""exclusiveaccess, backtrace, excessivegc, concurrent and cardcleaning."""

from msgspec.structs import replace

from tgcview.events.trace import ExclusiveAccessTrace
from tgcview.events.trace_collector import (
    BackgroundMarkTrace,
    BacktraceTrace,
    CardCleaningTrace,
    ExcessiveGcTrace,
    ThreadCards,
    ThreadCardsTrace,
)
from tgcview.formats.tgc.grammar import FLUSHED, Line, Openers, Report, expect, plausible_ms, rows_until

_EXCLUSIVE = Line('ExclusiveAccess Time(ms): total="%f", preAcquire="%f", postAcquire="%f"')
_BACKTRACE = Line('"%s" (0x%r)', r"[0-9A-F]{16}|[0-9A-F]{8}")

_ACTIVITY = Line('excessiveGC: gcid="%d" intimems="%f" outtimems="%f" percent="%g" averagepercent="%g"')
_RECLAIMED = Line(
    'excessiveGC: gcid="%d" percentreclaimed="%g" freedelta="%d" activesize="%d" currentsize="%d" %w="%d"'
)
_RAISED = Line('excessiveGC: gcid="%d" percentreclaimed="%g" minimum="%g" excessive gc raised')

_ACTIVATED = Line("<CONCURRENT GC BK thread 0x%x activated after GC(%d)>")
_TRACED = Line("<CONCURRENT GC BK thread 0x%x (started after GC(%d)) traced %d>")
BACKGROUND = (_ACTIVATED, _TRACED)
"""Printed by threads that run at any time, so also in the middle of another report."""

_CARDS = Line("Card cleaning for GC(%d)")
_KICKOFF = Line('concurrent card cleaning KO: Threshold="%d" %s')
_CONCURRENT_CARDS = Line('concurrent cards cleaned: %s Total= "%d"')
_FINAL_CARDS = Line('final cards cleaned: %s Total= "%d"')

_THREAD_CARDS = Line('<cardcleaning timestamp="%q">')
_THREAD = Line('<thread id="%d" cardcleaningtime="%f" cardscleaned="%d" />')
_TOTAL = Line('<total cardcleaningtime="%f" cardscleaned="%d" />')
_THREAD_CARDS_END = Line("</cardcleaning>")


def _excessive(
    gc_count: int, inside_ms: float, outside_ms: float, percent: float | None, average: float | None
) -> Report:
    record = ExcessiveGcTrace(gc_count, plausible_ms(inside_ms), plausible_ms(outside_ms), percent, average)
    came, values = yield _RECLAIMED, _RAISED, FLUSHED
    if came is _RECLAIMED:
        record = replace(record, reclaimed_percent=values[1], reclaimed_bytes=values[2])
        came, values = yield _RAISED, FLUSHED
    if came is _RAISED:
        return replace(record, reclaimed_percent=values[1], minimum_percent=values[2], raised=True)
    return record


def _cards(gc_count: int) -> Report:
    threshold, _ = yield from expect(_KICKOFF)
    _, concurrent = yield from expect(_CONCURRENT_CARDS)
    _, final = yield from expect(_FINAL_CARDS)
    return CardCleaningTrace(gc_count, threshold, concurrent, final)


def _thread_cards(_time: str) -> Report:
    rows, (total_ms, cards) = yield from rows_until(_THREAD, _TOTAL)
    yield _THREAD_CARDS_END, FLUSHED
    return ThreadCardsTrace(total_ms, cards, tuple(ThreadCards(*row) for row in rows))


OPENERS: Openers = {
    _EXCLUSIVE: ExclusiveAccessTrace,
    _BACKTRACE: lambda name, _address: BacktraceTrace(name),
    _ACTIVITY: _excessive,
    _ACTIVATED: BackgroundMarkTrace,
    _TRACED: BackgroundMarkTrace,
    _CARDS: _cards,
    _THREAD_CARDS: _thread_cards,
}
