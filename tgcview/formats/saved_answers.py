"""Files of class histograms and of native memory tracking, as jcmd and jmap print them. They have no dates."""

import re
from collections.abc import Iterable

from tgcview.events.base import Event
from tgcview.events.vm import MemorySample, Notice, VmInfo
from tgcview.formats.base import Dump, Grammar, Sink
from tgcview.formats.histogram import HEADER, HistogramReader
from tgcview.formats.nmt import TOTAL, SummaryReader
from tgcview.formats.threads.text import has_gc_log, read_thread_dumps

_MAX_KEPT = 30
"""Of each kind. Of more, the first and the last ones are kept."""
_PID = re.compile(r"(\d{1,10}):", re.ASCII)


def is_native_memory(head: bytes) -> bool:
    return bool(TOTAL.search(head.decode(errors="replace"))) and not has_gc_log(head)


def is_histogram(head: bytes) -> bool:
    return bool(HEADER.search(head.decode(errors="replace"))) and not has_gc_log(head)


def is_tracking_off(head: bytes) -> bool:
    return len(head) < 200 and b"Native memory tracking is not enabled" in head


def read_saved_answers(lines: Iterable[str]) -> Dump:
    """Thread dumps are often saved in the same file."""
    summaries, histograms = SummaryReader(), HistogramReader()
    pids: dict[int, int] = {}

    def others() -> Iterable[str]:
        for number, line in enumerate(lines, 1):
            if (named := _PID.fullmatch(line.strip())) and len(pids) < 2:
                pids.setdefault(int(named[1]), number)
            if len(pids) > 1:
                break
            taken = [reader.read_line(number, line) for reader in (summaries, histograms)]
            del summaries.found[1:-_MAX_KEPT], histograms.found[1:-_MAX_KEPT]
            yield "" if any(taken) else line

    threads = read_thread_dumps(others())
    summaries.finish()
    histograms.finish()
    events: list[Event] = [VmInfo("hotspot" if summaries.found else histograms.family), *threads.events]
    events += (*(MemorySample(None, (total,)) for total in summaries.take()), *_events_of(histograms))
    problems = [*summaries.problems, *histograms.problems, *(threads.problems if threads.time_s else ())]
    if len(events) == 1 and not problems:
        problems.append(
            (1, "it has the heading of a histogram or of native memory, but no row that can be read")
        )
    problems += (
        (at, "another process's output starts here; give each a file") for at in [*pids.values()][1:]
    )
    return Dump(tuple(events), pid=next(iter(pids), None), problems=tuple(problems), undated=True)


def dump_of_histograms(histograms: HistogramReader) -> Dump:
    return Dump((VmInfo(histograms.family), *_events_of(histograms)), undated=True)


def _events_of(histograms: HistogramReader) -> list[Event]:
    notice = Notice(0, "OpenJ9 does not measure arrays, so its histograms here leave them out.")
    return [*histograms.found, *[notice] * (histograms.family == "openj9")]


class NativeMemoryGrammar(Grammar):
    """-XX:+PrintNMTStatistics prints a summary at exit, which may follow a GC log."""

    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self._reader = SummaryReader()

    def read_line(self, number: int, line: str) -> bool:
        own = self._reader.read_line(number, line)
        self._emit_found()
        return own

    def finish(self) -> None:
        self._reader.finish()
        self._emit_found()

    def _emit_found(self) -> None:
        for total in self._reader.take():
            if self.sink.current_log is None:
                self.emit(VmInfo("hotspot"))
            self.emit(MemorySample(None, (total,)))
