"""HotSpot's fatal error reports (hs_err_pid), as files and within a JVM's output."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tgcview.events.vm import Incident
from tgcview.formats.base import Dump, Grammar, Sink
from tgcview.formats.lines import UnreadText

if TYPE_CHECKING:
    from tgcview.formats.hs_err.rows import Rows

_BANNERS = ("# A fatal error has been detected by the Java", "# There is insufficient memory for the Java")
_BANNER = re.compile(b"|".join(each.encode() for each in _BANNERS))
_FIRST_PART = re.compile(r"-{15}  (?:S U M M A R Y|T H R E A D|P R O C E S S)")
_LOGGED = re.compile(r"GC\(\d+\) |\[gc[ ,\]]|\[(?:Full )?GC ")
_NEXT_LOG = re.compile(r"\[\d[^]\n]{0,40}[s\d]\]\[")
"""A report that was cut short has no last line."""
_MAX_BANNER_LINES = 100


def is_crash_report(head: bytes) -> bool:
    """A JVM also prints the banner alone. That, and a whole report after a GC log, are left to the grammars."""
    if not (banner := _BANNER.search(head)):
        return False
    before, after = (part.decode(errors="replace") for part in (head[: banner.start()], head[banner.end() :]))
    return bool(_FIRST_PART.search(after)) and not _LOGGED.search(before)


def read_crash_report(lines: Iterable[str]) -> Dump:
    from tgcview.formats.hs_err.report import report_of
    from tgcview.formats.hs_err.rows import Rows

    rows, banners, problems = Rows(), 0, []
    for number, line in enumerate(lines, 1):
        banners += line.strip().startswith(_BANNERS)
        if banners == 1:
            rows.add(line)
        elif banners:
            problems.append((number, "another crash report starts here; give each as a file of its own"))
            break
    return report_of(rows, problems)


class CrashReportGrammar(Grammar):
    """For -XX:+ErrorFileToStdout. The banner's own Incident comes from the grammar of dump messages."""

    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self._banner: list[str] = []
        self._rows: Rows | None = None

    def read_line(self, number: int, line: str) -> bool:
        if line.startswith(_BANNERS):
            self._banner = [line]
        elif self._banner and line.startswith("#") and len(self._banner) < _MAX_BANNER_LINES:
            self._banner.append(line)
        elif self._banner and _FIRST_PART.match(line):
            from tgcview.formats.hs_err.rows import Rows

            self._rows, banner, self._banner = Rows(), self._banner, []
            for each in (*banner, line):
                self._rows.add(each)
            return True
        return False

    def read_many(self, unread: UnreadText) -> None:
        """Takes the rest of the report, some of which would pass for a GC log."""
        while self._rows and unread.position < len(unread.text):
            if _NEXT_LOG.match(unread.text, unread.position):
                self.finish()
                return
            self._rows.add(line := unread.next_line())
            if line.strip() == "END.":
                self.finish()

    def finish(self) -> None:
        if rows := self._rows:
            from tgcview.formats.hs_err.report import report_of

            self._rows = None
            for event in report_of(rows, []).events:
                if not isinstance(event, Incident):
                    self.emit(event)
