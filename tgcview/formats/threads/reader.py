"""Picks `Thread.print` and `jstack` output out of lines that may hold anything else."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tgcview.events.threads import ThreadDump
from tgcview.formats.threads import deadlock_report
from tgcview.formats.threads.deadlock_report import DeadlockReport
from tgcview.formats.threads.event import FindOwner, dump_event
from tgcview.formats.threads.lines import STATE_LINE, SYNCHRONIZERS, Family, ThreadLines, read_header
from tgcview.formats.threads.parsed import MAX_PARSED, ParsedThread

DATE = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d{1,9})?", re.ASCII)
BANNER = "Full thread dump "
DAMAGED = "a damaged thread in a thread dump"
CUT = "the thread dump is cut short"

_MAX_LINE = 8192
_NAME_LINES = 8
_DATE_REACH = 12
"""A dump starts within this many lines of its date."""
_FOREIGN_LINES = 200
"""After this many lines of other text in a row, a dump has ended."""
_OPENJ9_BANNER = re.compile(r"JRE \d[\d.]* \S.* \d{8}_\d+ \(JIT |Virtual machine: \S+ JVM information:")
_PREAMBLE = re.compile(r"Threads class SMR|_java_thread_list|_to_delete_list|0x[0-9a-f]+(?:,|$)|}$")
_OPENJ9_VERSIONS = re.compile(r"(?:OpenJ9|OMR|IBM|JCL) +- ")


@dataclass
class _OpenDump:
    family: Family
    time_s: float | None
    whole: bool
    threads: dict[int | None, ParsedThread] = field(default_factory=dict)
    lists_synchronizers: bool = False
    past_the_threads: bool = False
    deadlocks: DeadlockReport | None = None


class ThreadDumpReader:
    """Calls `found` with each dump, and `problem` with a line's number and what is wrong there."""

    def __init__(
        self,
        found: Callable[[ThreadDump, Family], None],
        problem: Callable[[int, str], None],
        find_owner: FindOwner | None = None,
    ) -> None:
        self._found, self._problem, self._find_owner = found, problem, find_owner
        self._dump: _OpenDump | None = None
        self._lines: ThreadLines | None = None
        self._name: list[str] = []
        """The lines of a header that is not whole yet, because the name has line breaks."""
        self._date: tuple[int, float] | None = None
        self._number = self._foreign = 0
        self._after_blank = self._in_damage = False

    @property
    def past_the_threads(self) -> bool:
        return self._dump is not None and self._dump.past_the_threads

    def read_line(self, number: int, line: str) -> bool:
        """False for a line that is no part of a dump."""
        self._number = number
        # Nine lines in ten are frames.
        if self._lines and line.startswith("\tat ") and self._lines.read_frame(line[:_MAX_LINE]):
            self._foreign, self._after_blank = 0, False
            return True
        text = line[:_MAX_LINE].strip()
        if self._name and self._continue_name(line[:_MAX_LINE], text):
            return True
        if not text:
            self._after_blank = True
            return self._dump is not None
        own = self._read_start(text) or (self._dump is not None and self._read_body(self._dump, line, text))
        self._foreign = 0 if own else self._foreign + 1
        if self._foreign > _FOREIGN_LINES:
            self.finish()
        # A blank line behind a log collector's date looks like a dump's date.
        self._after_blank = DATE.fullmatch(text) is not None
        return own

    def finish(self) -> None:
        """Ends the dump that is open, if one is."""
        if self._name:
            self._damaged()
        self._end_thread()
        dump, self._dump = self._dump, None
        if not dump or not dump.threads:
            return
        # OpenJ9 writes nothing at the end.
        if dump.family == "hotspot" and not dump.past_the_threads:
            dump.whole = False
            self._problem(self._number, CUT)
        threads = list(dump.threads.values())
        if dump.deadlocks:
            dump.deadlocks.set_owners(threads)
        event = dump_event(
            threads,
            dump.time_s,
            complete=dump.whole,
            lists_synchronizers=dump.lists_synchronizers,
            find_owner=self._find_owner,
        )
        self._found(event, dump.family)

    def _read_start(self, text: str) -> bool:
        if text[0] == '"':
            return self._header(text)
        if text.startswith(BANNER):
            self._begin("hotspot", whole=True)
        elif text[0] in "JV" and _OPENJ9_BANNER.match(text):
            if not self._dump or self._dump.threads:
                self._begin("openj9", whole=True)
        else:
            if DATE.fullmatch(text):
                with suppress(ValueError):
                    self._date = self._number, datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
                    return True
            return False
        return True

    def _begin(self, family: Family, whole: bool) -> _OpenDump:
        self.finish()
        date, self._date = self._date, None
        time_s = date[1] if date and self._number - date[0] <= _DATE_REACH else None
        self._dump, self._in_damage = _OpenDump(family, time_s, whole), False
        return self._dump

    def _header(self, text: str) -> bool:
        if not (found := read_header(text)):
            return False
        (thread, family), dump = found, self._dump
        self._end_thread()
        if not dump or dump.past_the_threads or dump.family != family or thread.vm_id in dump.threads:
            dump = self._begin(family, whole=family == "openj9")
        if len(dump.threads) < MAX_PARSED:
            dump.threads[thread.vm_id], self._lines = thread, ThreadLines(thread)
        else:
            dump.whole = False
        self._in_damage = False
        return True

    def _continue_name(self, line: str, text: str) -> bool:
        if len(self._name) == _NAME_LINES or text.startswith((STATE_LINE, BANNER, "JNI global ref")):
            self._damaged()
            return False
        # A header of its own, unless the name ended with a line break.
        if text.startswith('"') and not text.startswith('" ') and read_header(text):
            self._damaged()
            return False
        name, self._name = [*self._name, line], []
        if not self._header("\n".join(name).strip()):
            self._name = name
        return True

    def _read_body(self, dump: _OpenDump, line: str, text: str) -> bool:
        if dump.past_the_threads:
            return self._read_ending(dump, text)
        if text.startswith(("JNI global ref", deadlock_report.START)):
            self._end_thread()
            dump.past_the_threads = True
            return text.startswith("JNI") or self._read_ending(dump, text)
        if text[0] == '"':
            self._end_thread()
            self._name = [line[:_MAX_LINE]]
            return True
        dump.lists_synchronizers |= text.startswith(SYNCHRONIZERS)
        if self._lines and self._lines.belongs_to_another(text):
            self._end_thread()
        if self._lines and self._lines.read(text):
            return True
        if not self._lines and text.startswith((STATE_LINE, "at ", "- ", SYNCHRONIZERS)):
            self._damaged()
            return True
        # Within a stack, this is the application's output. After one, it may be what is left of a header.
        if self._after_blank and dump.family == "openj9":
            self._end_thread()
        return not dump.threads and bool(_PREAMBLE.match(text) or _OPENJ9_VERSIONS.match(text))

    def _read_ending(self, dump: _OpenDump, text: str) -> bool:
        if text.startswith(deadlock_report.START):
            dump.deadlocks = dump.deadlocks or DeadlockReport()
        if deadlock_report.END.match(text):
            self.finish()
            return True
        return dump.deadlocks is not None and dump.deadlocks.read(text)

    def _end_thread(self) -> None:
        if self._lines:
            self._lines.finish()
        self._lines = None

    def _damaged(self) -> None:
        if self._dump and not self._in_damage:
            self._dump.whole = False
            self._problem(self._number - len(self._name), DAMAGED)
        self._name, self._in_damage = [], True
