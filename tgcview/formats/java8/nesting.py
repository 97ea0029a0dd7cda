# cython: annotation_typing=False, infer_types=True
"""Compiled: follows the brackets of a pause, to find the `secs` that is its own."""

from collections.abc import Callable

from tgcview.events import causes, gc
from tgcview.formats.java8.cursor import Cursor
from tgcview.formats.java8.cycles import NO_SIZES, Cycles
from tgcview.formats.java8.figures import Figures
from tgcview.formats.java8.logged_pause import LoggedPause
from tgcview.formats.java8.output import Output
from tgcview.formats.java8.stamps import Stamps
from tgcview.formats.java8.vocabulary import CONCURRENT_CYCLE, NO_END, NO_START, UNKNOWN, WARNINGS, Bracket

_DAMAGED = "a damaged line of HotSpot's log"
_CMS_STEPS = {"CMS Initial Mark": "initial mark", "CMS Final Remark": "remark"}
_MAX_DEPTH = 16
_MAX_CAUSE = 60
_SCAVENGE_WITHIN_S = 5.0
"""A remark begins its young collection at once. A later one means that the remark's end is missing."""


class Nesting:
    def __init__(
        self, cursor: Cursor, stamps: Stamps, output: Output, cycles: Cycles, skip: Callable[[int, str], None]
    ) -> None:
        self._cursor, self._stamps, self._output, self._cycles = cursor, stamps, output, cycles
        self._figures, self._skip = Figures(cursor), skip
        self.number = 0
        """Of the line that is being read."""
        self.pause: LoggedPause | None = None
        """The pause that has begun and not ended."""
        self._remark: LoggedPause | None = None
        """The remark that `pause` is inside."""
        self._open, self._depth = [UNKNOWN] * (_MAX_DEPTH + 1), 0
        """From 1 to `_depth`, the brackets that are open inside the pause."""
        self._stamps_used = 0

    def begin(self, type: str, at: int) -> None:
        """A pause's bracket opens at this index, and the cursor is after its name."""
        pause, stamps, outer = LoggedPause(type, self.number), self._stamps, self.pause
        # Where two threads logged at once, the pause's stamps went to the other one's line.
        if stamps.read(self._cursor, at) or stamps.count != self._stamps_used:
            pause.utc_s, pause.offset_s, pause.uptime_s = stamps.utc_s, stamps.offset_s, stamps.uptime_s
        self._stamps_used = stamps.count
        self._read_title(pause)
        if outer is not None and self._is_scavenge_of(outer, pause):
            outer.type, pause.type, pause.text, self._remark = "remark", "young", outer.text, outer
        else:
            self.abandon()
            self._output.release(None)
        self.pause = pause

    def abandon(self) -> None:
        if self.pause is not None:
            self._skip(self.pause.line if self._remark is None else self._remark.line, NO_END)
            self._output.release(None)
            self._output.sections.used_bytes = -1
        self.pause = self._remark = None
        self._depth = 0

    def enter(self, bracket: Bracket) -> None:
        if self._depth < _MAX_DEPTH:
            self._depth += 1
            self._open[self._depth] = bracket

    def innermost_name(self) -> str:
        return self._open[self._depth].name

    def leave_unknown(self) -> None:
        """At a closing bracket with no time."""
        if self._depth and self._open[self._depth] is UNKNOWN:
            self._depth -= 1

    def read_sizes(self, arrow: int) -> bool:
        """They are those of the generation whose bracket is open, or else of the whole heap."""
        cursor, pause = self._cursor, self.pause
        named = cursor.follows(b": ", cursor.number_start(max(cursor.start, arrow - 1)))
        if (space := self._figures.read_change(arrow)) is None:
            return False
        inner = self._open[self._depth]
        kind = inner.kind
        if kind == "metadata":
            # G1 logs it after the pause's end.
            if (owner := self._output.held if pause is None else pause) is not None:
                owner.metadata = space
                if inner.name != "Metaspace":
                    owner.metadata_committed_bytes = space.capacity
        elif pause is None:
            return False
        elif kind == "young":
            pause.young = space
        elif kind == "old":
            pause.old = space
        elif named:
            # A generation's bracket was lost. Its time must not be taken for the pause's.
            self.enter(UNKNOWN)
        elif pause.heap is None:
            pause.heap = space
        if self._depth and cursor.take(b"]"):
            self._depth -= 1
        return True

    def read_remark(self) -> bool:
        """The words in parentheses that a pause may have anywhere."""
        cursor, pause = self._cursor, self.pause
        if pause is None:
            return False
        if cursor.take(b"mixed)") or cursor.take(b"partial)"):
            pause.type = "mixed"
        elif cursor.take(b"initial-mark)"):
            pause.starts_marking = True
        elif not (cursor.take(b"young)") or cursor.take(b"concurrent mode interrupted)")):
            for words, warning in WARNINGS:
                if cursor.take(words):
                    # Some releases call it a failure when System.gc() interrupts a cycle.
                    if warning != gc.CONCURRENT_MODE_FAILURE or pause.cause not in causes.NOT_FOR_MEMORY:
                        pause.warn(warning)
                    return True
            return False
        return True

    def close(self, at: int) -> bool:
        """At `, 0.0123 secs]`, whose number ends at this index."""
        cursor, pause = self._cursor, self.pause
        begin = cursor.number_start(at)
        if begin == at or not cursor.follows(b", ", begin):
            return False
        cursor.at = begin
        duration_ms = cursor.number(1000)
        if self._depth:
            bracket, self._depth = self._open[self._depth], self._depth - 1
            if pause is not None and not self._depth and bracket.kind in ("step", "aside"):
                pause.add_phase(bracket.name, duration_ms)
        elif pause is None:
            self._skip(self.number, NO_START)
        elif duration_ms < 0:
            self._skip(self.number, _DAMAGED)
            self.abandon()
        else:
            pause.duration_ms = duration_ms
            if pause.heap is None and (heap := self._figures.read_occupancy(begin - 2)) is not None:
                pause.heap = heap
                # Without details, Java 7 logs an initial mark and a remark alike.
                pause.type = "cycle pause" if pause.type == "young" else pause.type
            self._end(pause)
        cursor.at = at
        return True

    def _end(self, pause: LoggedPause) -> None:
        if self._remark is not None:
            self._remark.scavenge, self.pause, self._remark = pause, self._remark, None
            return
        self.pause = None
        self._output.hold(pause)
        if pause.starts_marking or pause.type == "initial mark":
            self._cycles.begin(pause.cause if pause.starts_marking else None)
        elif pause.type == "cleanup":
            self._cycles.end(NO_SIZES)
        elif pause.type == "remark" and not pause.by_g1:
            self._cycles.remarked()
        if pause.type not in ("young", "mixed", "full"):
            pause.cause = CONCURRENT_CYCLE
            self._output.sections.learn_policy("G1" if pause.by_g1 else "CMS")
        elif pause.by_g1:
            self._output.sections.learn_policy("G1")

    def _read_title(self, pause: LoggedPause) -> None:
        cursor = self._cursor
        if cursor.take(b" remark"):
            pause.type, pause.by_g1 = "remark", True
        elif cursor.take(b" cleanup"):
            pause.type, pause.by_g1 = "cleanup", True
        else:
            pause.by_g1 = cursor.take(b" pause")
        cursor.skip_spaces()
        begin = cursor.at + 1
        if cursor.take(b"(") and "A" <= cursor.text[begin] <= "Z" and cursor.skip_past(b")"):
            cursor.take(b")")
            cause = cursor.text[begin : min(cursor.at - 1, begin + _MAX_CAUSE)]
            pause.cause = "System.gc()" if cause == "System" else cause
            pause.type = _CMS_STEPS.get(cause, pause.type)
        else:
            cursor.at = begin - 1

    def _is_scavenge_of(self, outer: LoggedPause, inner: LoggedPause) -> bool:
        if outer.by_g1 or inner.by_g1 or inner.type == "full" or self._remark is not None or self._depth:
            return False
        if outer.scavenge is not None or outer.phases or outer.young is not None or outer.heap is not None:
            return False
        if outer.uptime_s >= 0 and not 0 <= inner.uptime_s - outer.uptime_s < _SCAVENGE_WITHIN_S:
            return False
        # Without details or causes, nothing has shown yet that the outer one is a remark.
        untitled = outer.type == "young" and outer.cause is None and outer.line == inner.line
        return untitled or (outer.type == "remark" and inner.cause == outer.cause)
