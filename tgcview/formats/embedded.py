"""Crash reports, javacores and class histograms in a stream that also holds a log."""

import re
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tgcview.events.base import Event
from tgcview.events.vm import Incident
from tgcview.formats import hs_err
from tgcview.formats.base import Dump, Grammar, Sink
from tgcview.formats.dump_messages import DumpMessageGrammar
from tgcview.formats.histogram import HEADER, HistogramReader
from tgcview.formats.javacore import JavacoreReader, is_javacore
from tgcview.formats.saved_answers import dump_of_histograms
from tgcview.formats.starts import LogStart
from tgcview.formats.unsupported import COLLECTION
from tgcview.formats.wrapping import without_prefixes

if TYPE_CHECKING:
    from tgcview.formats.hs_err.rows import Rows

_UNIFIED_LINE = r"GC\(\d++\) |\[gc[ ,\]]|^\[(?!0x)\d[^]\n]{0,40}[s\d]\][\[ ]"
"""The JVM's other threads go on logging while it writes the report."""
_NEXT_JVM = r"<verbosegc|^CommandLine flags: -|^(?:Java HotSpot|OpenJDK).{0,40} VM \(|(?:^|\] )Using [A-Z][\w ]{1,30}$"
"""A crash report that was cut short has no last line."""
_LAST_LINES = ("END.", "elapsed time: ")
_MAX_BANNER_LINES = 100
_JAVACORE_ROW = r"\s*+(?:NULL|\d[A-Z]{2}[A-Z\d]++)(?:\s|$)"
_DECORATIONS = r"(?:(?:\[[^\[\]]{1,300}\])++ )?(?:GC\(\d++\) ?(?:[YyO]: )?)?"
_STEP_S = 1e-6
"""Keeps in order the histograms that have one time."""


class CrashReportGrammar(Grammar):
    """A report after a log is that JVM's. One above all logs is left to join a run by its times."""

    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self._banner: list[str] = []
        self._rows: Rows | None = None
        self._number = 0
        self._after_a_log = False

    def read_line(self, number: int, line: str) -> bool:
        if self._rows and self._read_row(number, line):
            return True
        if line.startswith(hs_err.BANNERS):
            self._after_a_log = any(other.active for other in self.sink.grammars if other is not self)
            self._after_a_log |= self.sink.current_log is not None
            self._banner, self._number = [line], number
            # After a log, the grammar of dump messages gives the Incident at once.
            self.active = not self._after_a_log
            return self.active
        if self._banner and line.startswith("#") and len(self._banner) < _MAX_BANNER_LINES:
            self._banner.append(line)
        elif self._banner and hs_err.FIRST_PART.match(line):
            from tgcview.formats.hs_err.rows import Rows

            self._rows, banner, self._banner = Rows(), self._banner, []
            self.active, self.sink.open_dump = True, self._read_row
            for each in (*banner, line):
                self._rows.add(each)
            return True
        return False

    def read_leftover(self, number: int, line: str) -> bool:
        """The banner's lines are left to the grammar of dump messages, which uses only a few."""
        return number == self._number + len(self._banner) - 1

    def before(self, event: Event) -> None:
        if isinstance(event, LogStart) or not self._rows:
            self.finish()

    def flush(self, mid_line: bool) -> None:
        """No report has followed the banner."""
        if self.active and not self._rows:
            self.active = False
            DumpMessageGrammar(self.sink, self.detail).read_line(self._number, self._banner[0])

    def finish(self) -> None:
        self.flush(mid_line=False)
        if not (rows := self._rows):
            return
        from tgcview.formats.hs_err.report import report_of

        self._rows, self.sink.open_dump, self.active = None, None, False
        dump = _from_line(self._number, report_of(rows, []))
        if not self._after_a_log:
            self.sink.add_dump(dump)
            return
        for event in dump.events:
            if not isinstance(event, Incident):
                self.emit(event)
        for number, reason in dump.problems:
            self.skip(number, reason)

    def _read_row(self, number: int, line: str) -> bool:
        """Some of the report would pass for a GC log."""
        assert self._rows
        line = without_prefixes(line)
        next_jvm = line.startswith(hs_err.BANNERS) or re.search(_NEXT_JVM, line)
        if not next_jvm and re.search(_UNIFIED_LINE, line):
            return False
        if own := not (next_jvm or re.search(COLLECTION, line)):
            self._rows.add(line)
        if not own or line.startswith(_LAST_LINES):
            self.finish()
        return own


class JavacoreGrammar(Grammar):
    """Takes only the lines that have a javacore's tags, so that a log may go on among them."""

    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self._reader: JavacoreReader | None = None
        self._number = 0

    def read_line(self, number: int, line: str) -> bool:
        if "0SECTION" in line and is_javacore(line.encode()):
            self.finish()
            self._reader, self._number = JavacoreReader(), number
        if not self._reader or not re.match(_JAVACORE_ROW, line):
            return False
        self._reader.feed(line)
        self.sink.open_dump = self.read_line
        if line.startswith("NULL") and "- END OF DUMP -" in line:
            self.finish()
        return True

    def finish(self) -> None:
        if reader := self._reader:
            self._reader = self.sink.open_dump = None
            self.sink.add_dump(_from_line(self._number, reader.finish()))


class HistogramGrammar(Grammar):
    """For -XX:+PrintClassHistogram and its kin, -Xlog:classhisto*, and what jcmd added to a log."""

    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self._reader = HistogramReader()
        self._previous = 0, ""
        self._count = 0

    def read_line(self, number: int, line: str) -> bool:
        if "class name" not in line or not (header := HEADER.search(line)):
            self._previous = number, line
            return False
        if number - self._previous[0] <= 2:  # jcmd names the process first.
            self._reader.read_line(*self._previous)
        self.sink.open_dump = self._read_row
        return self._reader.read_line(number, line[header.start() :])

    def finish(self) -> None:
        reader, self._reader, self.sink.open_dump = self._reader, HistogramReader(), None
        reader.finish()
        for number, reason in reader.problems:
            self.skip(number, reason)
        for histogram in reader.found:
            places = (log.place_of_histogram() for log in self.sink.grammars if log.active)
            if place := next(filter(None, places), None):
                self._count += 1
                time_s, live_only = place[0] + self._count * _STEP_S, place[1]
                live_only = histogram.live_only if live_only is None else live_only
                self.emit(replace(histogram, time_s=time_s, live_only=live_only))
            else:
                self.sink.add_dump(dump_of_histograms(reader))

    def _read_row(self, number: int, line: str) -> bool:
        text = re.sub(_DECORATIONS, "", without_prefixes(line), count=1)
        own = not HEADER.search(text) and self._reader.read_line(number, text)
        if not own or self._reader.found:
            self.finish()
        return own


def _from_line(first: int, dump: Dump) -> Dump:
    return replace(dump, problems=tuple((first - 1 + line, reason) for line, reason in dump.problems))
