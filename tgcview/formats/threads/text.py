"""The ways in: a live JVM's answer, a file of thread dumps, and a log that has some among its lines."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from tgcview.events.base import Event
from tgcview.events.threads import ThreadDump
from tgcview.events.vm import Incident, VmInfo
from tgcview.formats.base import MAX_DUMPS, Dump, Grammar, Sink
from tgcview.formats.dump_messages import DumpMessageGrammar
from tgcview.formats.threads.event import FindOwner
from tgcview.formats.threads.lines import Family
from tgcview.formats.threads.reader import ThreadDumpReader

_MAX_PROBLEMS = 200
_SIGN = re.compile(rb"Full thread dump \S| tid=0x[0-9a-f]+ nid=\w|\" (?:prio=\d+ )?Id=\d+ [BRTW][A-Z_]{6}")
_LOG_SIGN = re.compile(
    rb"GC\(\d+\) |\[gc[ ,\]]|\[safepoint|<exclusive-start |<verbosegc|JVMDUMP"
    rb"|\[(?:Full )?GC(?:[ \d\[\r\n]|--)|CommandLine flags: -XX"
)
_PID = re.compile(r"(\d{1,10}):|Virtual machine: (\d{1,10}) JVM information:", re.ASCII)


def read_thread_print(text: str, time_s: float, find_owner: FindOwner | None = None) -> ThreadDump | None:
    """A live JVM's answer to `Thread.print`. None if it holds no thread."""
    dumps: list[ThreadDump] = []
    reader = ThreadDumpReader(lambda dump, _: dumps.append(dump), lambda *_: None, find_owner)
    for number, line in enumerate(text.split("\n"), 1):
        reader.read_line(number, line)
    reader.finish()
    return replace(max(dumps, key=lambda dump: dump.count), time_s=time_s) if dumps else None


def is_thread_dump(head: bytes) -> bool:
    """Dumps within a GC log are left to ThreadDumpGrammar."""
    return not has_gc_log(head) and bool(_SIGN.search(head))


def has_gc_log(head: bytes) -> bool:
    return bool(_LOG_SIGN.search(head))


def read_thread_dumps(lines: Iterable[str]) -> Dump:
    dumps: list[ThreadDump] = []
    families: list[Family] = []
    problems: list[tuple[int, str]] = []
    incidents: list[Incident] = []
    pid = None

    def found(dump: ThreadDump, family: Family) -> None:
        families[:] = [family]
        dumps.append(dump)
        if len(dumps) > MAX_DUMPS:
            del dumps[1]

    def problem(number: int, reason: str) -> None:
        if len(problems) < _MAX_PROBLEMS:
            problems.append((number, reason))

    reader, messages = ThreadDumpReader(found, problem), DumpMessageGrammar(Sink(""), detail=False)
    for number, line in enumerate(lines, 1):
        if number <= 2 and (named := _PID.fullmatch(line.strip())):
            pid = int(named[1] or named[2])
        if reader.read_line(number, line):
            continue
        if isinstance(incident := messages.interpret(line), Incident) and len(incidents) < _MAX_PROBLEMS:
            incidents.append(incident)
    reader.finish()
    if not dumps:
        problem(1, "the thread dump has no whole thread")
    events: tuple[Event, ...] = (*map(VmInfo, families), *dumps, *incidents)
    return Dump(events, dumps[-1].time_s if dumps else None, pid, problems=tuple(problems))


class ThreadDumpGrammar(Grammar):
    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self._reader = ThreadDumpReader(self._found, self.skip)
        self._number = 0

    def read_line(self, number: int, line: str) -> bool:
        # Grammars are not offered blank lines.
        if number == self._number + 2:
            self._reader.read_line(number - 1, "")
        self._number, own = number, self._reader.read_line(number, line)
        self.active = self._reader.past_the_threads
        return own

    def before(self, event: Event) -> None:
        self.flush(mid_line=False)

    def flush(self, mid_line: bool) -> None:
        if not mid_line:
            self.active = False
            self._reader.finish()

    def _found(self, dump: ThreadDump, family: Family) -> None:
        if self.sink.current_log is None:
            self.emit(VmInfo(family))
        self.emit(dump)
