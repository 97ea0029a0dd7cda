"""compaction, and the balanced policy's intelligentCompact and writeOnceCompactTiming."""

from tgcview.events.trace import CompactionThread, CompactionTrace
from tgcview.events.trace_regions import CompactScoresTrace, CompactTimingTrace, ThreadSteps
from tgcview.formats.tgc.grammar import FLUSHED, MAX_ROWS, Line, Openers, Report, Steps, expect, open_rows

_REASON = Line("Compact(%d): reason = %d (%s)")
_SETUP = Line("Compact(%d): Thread %d, setup stage: %d ms.")
_MOVE = Line("Compact(%d): Thread %d, move stage: handled %d objects in %d ms, bytes moved %d.")
_FIXUP = Line("Compact(%d): Thread %d, fixup stage: handled %d objects in %d ms, root fixup time %d ms.")
_SPREAD = "(min=%d, max=%d, stddev=%g)"
_MOVED = Line(f"Compact(%d): Summary, move stage: handled %d {_SPREAD} objects, bytes moved %d {_SPREAD}.")
_FIXED = Line(f"Compact(%d): Summary, fixup stage: handled %d {_SPREAD} objects.")

_ALL_REGIONS = Line("Compact(%d): For All Regions:")
_CHOSEN_REGIONS = Line("Compact(%d): For Compact Regions:")
_SCORE_HEADINGS = (
    Line("Compact(%d): region count: %d"),
    Line("Compact(%d): Score distribution:"),
    Line("Compact(%d): Range: <= 20 <= 40 <= 50 <= 60 <= 70 <= 80 <= 90 <= 100"),
)
_SCORES = Line("Compact(%d): Region Count:" + " %d" * 8)

_TIMING = Line("WriteOnceCompact timing details (times in microseconds):")
_TIMING_HEADER = Line("Thread flush leaftag %s")
# The header names a column, reportmove, that the rows do not have.
_TIMING_ROW = Line("%d: %d %d %d %d %d %d %d ( %d) %d %d %d %d %d ( %d) %d %d")


def _compaction(gc_count: int, code: int, reason: str) -> Report:
    threads: list[CompactionThread] = []
    while len(threads) <= MAX_ROWS:
        came, values = yield _SETUP, _MOVED
        if came is not _SETUP:
            break
        _, thread, setup_ms = values
        _, mover, objects, move_ms, moved = yield from expect(_MOVE)
        _, fixer, fixed, fixup_ms, roots_ms = yield from expect(_FIXUP)
        if not thread == mover == fixer:
            return None
        times = float(setup_ms), float(move_ms), float(fixup_ms), float(roots_ms)
        threads.append(CompactionThread(thread, *times, objects, moved, fixed))
    if came is not _MOVED or values[5] != sum(thread.moved_bytes for thread in threads):
        return None
    yield _FIXED, FLUSHED
    # The balanced policy never sets a reason, and so prints code 0, "no compaction".
    return CompactionTrace(gc_count, reason if code else None, tuple(threads))


def _scores(gc_count: int) -> Report:
    every = yield from _score_counts()
    yield from expect(_CHOSEN_REGIONS)
    return CompactScoresTrace(gc_count, every, (yield from _score_counts()))


def _score_counts() -> Steps[tuple[int, ...]]:
    for line in _SCORE_HEADINGS:
        yield from expect(line)
    return tuple((yield from expect(_SCORES))[1:])


def _timing() -> Report:
    yield from expect(_TIMING_HEADER)
    rows = yield from open_rows(_TIMING_ROW)
    return CompactTimingTrace(
        tuple(ThreadSteps(thread, tuple(micros / 1000 for micros in steps)) for thread, *steps in rows)
    )


OPENERS: Openers = {_REASON: _compaction, _ALL_REGIONS: _scores, _TIMING: _timing}
