# cython: annotation_typing=False, infer_types=True
"""Compiled: finds the parts of the log in each line.

Several threads write to the log without taking turns, so any part may stand anywhere in a line.
"""

from collections.abc import Callable

from tgcview.events.base import Event
from tgcview.events.gc import EVACUATION_FAILURE, PROMOTION_FAILURE
from tgcview.formats.histogram import is_live_only
from tgcview.formats.java8 import header
from tgcview.formats.java8.cursor import Cursor
from tgcview.formats.java8.cycles import Cycles
from tgcview.formats.java8.figures import Figures
from tgcview.formats.java8.logged_pause import LoggedPause
from tgcview.formats.java8.nesting import Nesting
from tgcview.formats.java8.output import Output
from tgcview.formats.java8.shenandoah import Shenandoah
from tgcview.formats.java8.stamps import Stamps
from tgcview.formats.java8.unused_lines import UNUSED_LINE
from tgcview.formats.java8.vocabulary import BRACKETS, NO_START, UNKNOWN, Bracket

_LONGEST_LINE = 1 << 16
_MAX_TEXT_LINES = 400
_MAX_TEXT_LENGTH = 2000


class Scanner:
    def __init__(self, emit: Callable[[Event], None], skip: Callable[[int, str], None], detail: bool) -> None:
        self._cursor, self._stamps, self._skip, self._detail = Cursor(), Stamps(), skip, detail
        self._figures = Figures(self._cursor)
        self.output = Output(emit, self._stamps)
        self._cycles = Cycles(self.output, self._stamps)
        self._nesting = Nesting(self._cursor, self._stamps, self.output, self._cycles, skip)
        self._shenandoah = Shenandoah(self.output, self._stamps, self._cycles, skip)
        self._own = False
        """The line has had a part of the log so far."""
        self._concurrent_times = False
        """The next CPU times in this line are those of a concurrent step."""
        self._tlabs: tuple[int, int, int, int] | None = None

    def read(self, text: str, encoded: bytes, position: int, number: int) -> tuple[int, int]:
        """Reads whole lines, up to one that is not the log's. Returns its position, and the last line's number."""
        self._cursor.load(text, encoded)
        while position <= (end := text.find("\n", position)) < position + _LONGEST_LINE:
            self._cursor.begin(position, end)
            self._nesting.number = number + 1
            earlier = self.output.held
            if not (self._read_parts() or self._read_whole(text[position:end].rstrip())):
                break
            if self._detail:
                self._keep_text(text[position:end].rstrip(), earlier)
            position, number = end + 1, number + 1
        return position, number

    def finish(self) -> None:
        self._end_section(last=True)

    def place_of_histogram(self) -> tuple[float, bool | None] | None:
        sections, stamps = self.output.sections, self._stamps
        if not sections.is_open:
            self.output.release(None)
        if not sections.is_open and self._nesting.pause is None:
            return None
        time_s = sections.time_s(stamps.utc_s, stamps.offset_s, stamps.uptime_s)
        return time_s, is_live_only(self._nesting.innermost_name())

    def _end_section(self, last: bool) -> None:
        self._nesting.abandon()
        self._shenandoah.abandon()
        self.output.end_section(last)
        self._cycles.forget()

    def _read_parts(self) -> bool:
        cursor, at = self._cursor, self._cursor.start
        self._own = self._concurrent_times = False
        while (at := cursor.next_mark(at)) < cursor.end:
            letter, cursor.at = cursor.text[at], at + 1
            if letter == "[":
                if at == cursor.start and self._is_decorated():
                    return False
                found = self._read_bracket(at)
            elif letter == "]":
                found = self._read_closing(at)
            elif letter == "(":
                found = self._nesting.read_remark()
            elif letter == "-":
                found = self._read_dash(at)
            else:
                found = self._read_words(letter, at)
            self._own = self._own or found
            at = min(max(at + 1, cursor.at), cursor.end)
        return self._own

    def _is_decorated(self) -> bool:
        """From Java 9 on, each line begins with brackets, and may have the same words."""
        cursor, close = self._cursor, self._cursor.flat_end()
        # `[PSYoungGen: 9K->1K(9K)]` is none of them, and begins many lines.
        if close >= 0 and cursor.follows(b"K)", close):
            return False
        return cursor.has("][gc", cursor.start) or cursor.has("][safepoint", cursor.start)

    def _read_whole(self, line: str) -> bool:
        if not line or UNUSED_LINE.match(line):
            return True
        if not (found := header.LINE.search(line)):
            return False
        if (
            self.output.sections.header.is_ended_by(found)
            or self.output.sections.is_open
            or self.output.held is not None
            or self._nesting.pause is not None
        ):
            self._end_section(last=False)
        self.output.sections.header.read(found)
        return True

    def _read_bracket(self, at: int) -> bool:
        cursor, bracket = self._cursor, UNKNOWN
        alike = BRACKETS[cursor.letters[at + 1]]
        for each in alike:
            if cursor.take(each.word):
                bracket = each
                break
        # A bracket with no other inside it is whole, and this is its end.
        close = cursor.flat_end()
        if bracket.nests:
            if close >= 0 and not (cursor.follows(b" secs", close) or cursor.follows(b"K)", close)):
                # An application's thread or logger may be called GC or CMS.
                cursor.at = close + 1
                return False
            return self._begin_pause(bracket, at) if bracket.kind == "pause" else self._enter(bracket, at)
        found = self._read_unknown(at, close) if bracket is UNKNOWN else self._read_flat(bracket, at, close)
        cursor.at = max(cursor.at, close + 1)
        return found

    def _begin_pause(self, bracket: Bracket, at: int) -> bool:
        self._nesting.begin(bracket.meaning, at)
        if self._tlabs is not None and self._nesting.pause is not None:
            self._nesting.pause.tlabs, self._tlabs = self._tlabs, None
        return True

    def _enter(self, bracket: Bracket, at: int) -> bool:
        cursor, nesting, kind = self._cursor, self._nesting, bracket.kind
        if nesting.pause is None and kind not in ("metadata", "aside"):
            if kind == "young" and cursor.text[cursor.at] == " " and cursor.is_digit(cursor.at + 1):
                # Java 5 logs ParNew like this without details.
                nesting.begin("young", at)
                return True
            self._skip(nesting.number, NO_START)
        elif bracket.meaning:
            self.output.sections.learn_policy(bracket.meaning)
        nesting.enter(bracket)
        return True

    def _read_flat(self, bracket: Bracket, at: int, close: int) -> bool:
        """A bracket that never holds another."""
        cursor, pause, held, kind = self._cursor, self._nesting.pause, self.output.held, bracket.kind
        if kind == "ignored":
            return True
        if kind == "g1 phase":
            if held is None or pause is not None:
                return cursor.is_indented()
            self._figures.read_g1_phase(bracket.name, held)
        elif kind == "times":
            if held is not None and pause is None and held.user_ms is None and not self._concurrent_times:
                self._figures.read_cpu_times(held)
            self._concurrent_times = False
        elif kind == "g1 spaces" and held is not None and pause is None:
            self._figures.read_g1_spaces(held)
            self.output.sections.learn_policy("G1")
        elif kind == "references" and pause is not None:
            self._figures.read_references(bracket.meaning, pause)
        elif kind == "remark" and pause is not None:
            pause.type = "remark"
        elif kind == "concurrent":
            self._stamps.read(cursor, at)
            self._concurrent_times = bracket.meaning == "CMS"
            if close >= 0:
                self._cycles.step(cursor, close)
        elif kind == "shenandoah":
            self._stamps.read(cursor, at)
            return self._shenandoah.read(cursor.text[at + 1 : cursor.end], self._nesting.number)
        return True

    def _read_unknown(self, at: int, close: int) -> bool:
        cursor, pause, held = self._cursor, self._nesting.pause, self.output.held
        if cursor.is_digit(at + 1):
            # `[1 CMS-remark: 512K(1024K)]`. Otherwise it is an address, or another program's time.
            if pause is None or cursor.text.find("CMS-", at, max(at, close)) < 0:
                return False
            pause.type = "remark" if cursor.text.find("-remark", at, close) >= 0 else "initial mark"
            return True
        if close < 0 and pause is not None and (self._own or self._stamps.read(cursor, at)):
            self._nesting.enter(UNKNOWN)
            return True
        if close >= 0 and cursor.follows(b" secs", close) and pause is None and not self._own:
            # It may be a pause of a kind that is not known here, so it must be listed as skipped.
            return cursor.is_indented() and not self._stamps.read(cursor, at)
        if held is not None and held.by_g1 and pause is None and held.user_ms is None:
            # One of G1's details. Before Java 7u4, the heap is `[ 29M->2589K(59M)]`.
            if cursor.text[at + 1] == " " and held.heap is None and cursor.skip_past(b"->"):
                held.heap = self._figures.read_change(cursor.at - 2)
            return cursor.is_indented() or close == cursor.end - 1
        # More of G1's details, whose pause was cut off or has been emitted.
        return pause is None and at - cursor.start >= 3 and cursor.text[cursor.start : at].isspace()

    def _read_closing(self, at: int) -> bool:
        cursor = self._cursor
        if cursor.follows(b" secs", at):
            return self._nesting.close(at - 5)
        if cursor.follows(b" ms", at):
            return self._shenandoah.read_end(cursor.text[cursor.start : at + 1], self._nesting.number)
        self._nesting.leave_unknown()
        return False

    def _read_dash(self, at: int) -> bool:
        cursor, pause = self._cursor, self._nesting.pause
        if cursor.text[at + 1] == ">":
            return self._nesting.read_sizes(at)
        if cursor.take(b" age "):
            if pause is not None:
                self._figures.read_age(pause)
            return cursor.has(" total", cursor.at)
        if pause is not None and not cursor.follows(b"-", at) and cursor.take(b"-"):
            # Two dashes before the sizes mark a collection that had no room to copy to.
            cursor.skip_spaces()
            if cursor.is_digit(cursor.at) or cursor.text[cursor.at] == "[":
                pause.warn(EVACUATION_FAILURE if pause.by_g1 else PROMOTION_FAILURE)
        return False

    def _read_words(self, letter: str, at: int) -> bool:
        cursor, pause = self._cursor, self._nesting.pause
        if letter == "A":
            return cursor.take(b"pplication time: ") and cursor.number(1) >= 0
        if letter == "D":
            if not cursor.take(b"esired survivor size "):
                return False
            if pause is not None:
                self._figures.read_threshold(pause)
        elif cursor.take(b"otal time for which application threads were stopped:"):
            self._read_safepoint(at)
        elif cursor.take(b"LAB totals: thrds:"):
            # Depending on the collector, it comes before the pause's first line or inside it.
            self._tlabs = self._figures.read_tlabs()
            if pause is not None and pause.tlabs is None:
                pause.tlabs, self._tlabs = self._tlabs, None
        else:
            return False
        return True

    def _read_safepoint(self, at: int) -> None:
        cursor = self._cursor
        stamped, stopped_ms = self._stamps.read(cursor, at), cursor.number(1000)
        to_stop_ms = cursor.number(1000) if cursor.take(b" seconds, Stopping threads took:") else -1.0
        if min(stopped_ms, to_stop_ms) >= 0 and cursor.take(b" seconds"):
            self.output.safepoint(stopped_ms, to_stop_ms, stamped)

    def _keep_text(self, line: str, earlier: LoggedPause | None) -> None:
        """A line belongs to the pause that is open, or that it ended, or whose details it gives."""
        pause = self.output.held if self._nesting.pause is None else self._nesting.pause
        if pause is None or not line or (pause is earlier and not line.startswith(" ")):
            return
        if pause.text is None:
            pause.text = []
        if len(pause.text) < _MAX_TEXT_LINES:
            pause.text.append(line[:_MAX_TEXT_LENGTH])
