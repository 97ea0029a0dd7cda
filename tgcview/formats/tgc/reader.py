"""Passes each line of -Xtgc output to the report that is being read, or starts a new report with it."""

import re
from collections.abc import Callable
from typing import Any

from tgcview.events.base import Event, TraceRecord
from tgcview.events.gc import Pause
from tgcview.formats.base import Grammar, Sink
from tgcview.formats.starts import LogStart
from tgcview.formats.tgc import (
    ages,
    collector,
    compaction,
    free_list,
    heap,
    large_allocation,
    regions,
    threads,
    walks,
)
from tgcview.formats.tgc.allocation import AllocationReports
from tgcview.formats.tgc.grammar import FLUSHED, INTERRUPTED, MAX_ROWS, Incomplete, Line, Report
from tgcview.formats.tgc.numa import NumaReports
from tgcview.formats.tgc.scavenger import ScavengerReports

_STATELESS = (ages, collector, compaction, free_list, heap, large_allocation, regions, threads, walks)
_LONGEST_OPENER = 160
_GLUED = (
    r"ExclusiveAccess Time|----- Per Thread|\*\d+\* free|NUMA node 0|------------- Heap|\*\*\* gc\(|Compact\("
    r"|Scavenger Copy|<scan t|excessiveGC: |<CONCURRENT GC|Card cleaning for"
    r"|<tgcLarge|==== Large|CFDF:|CP-FW:"
)


class TgcReader:
    """Reads -Xtgc output a line at a time, for any mix of options, among any other text."""

    def __init__(self) -> None:
        self._records: list[TraceRecord] = []
        self._report: Report | None = None
        self._queued: list[TraceRecord] = []
        """Records that other threads printed while the open report was being printed."""
        self._expected: tuple[Line, ...] = ()
        self._openers: dict[str, list[tuple[Line, Callable[..., Report | TraceRecord]]]] = {}
        for openers in (
            AllocationReports().openers(),
            NumaReports().openers(),
            ScavengerReports().openers(),
            *(module.OPENERS for module in _STATELESS),
        ):
            for line, start in openers.items():
                self._openers.setdefault(line.template[0], []).append((line, start))
        self._find_glued = re.compile(_GLUED).search

    def feed(self, line: str) -> bool:
        """Take one line, without its line end. False if it is not -Xtgc output that was understood."""
        text = line.strip()
        if not text:
            return True
        for expected in self._expected:
            values = expected.read(text)
            if values is not None:
                self._send((expected, values))
                return True
        if self._open(text):
            return True
        # A pause can stop a thread in mid-line, and the trace then starts on the same line.
        glued = self._find_glued(text, max(1, len(text) - _LONGEST_OPENER))
        return glued is not None and self._open(text[glued.start() :])

    def take(self) -> list[TraceRecord]:
        """The records completed since the last call, in the order printed."""
        records, self._records = self._records, []
        return records

    def flush(self) -> None:
        """End the open report if it needs no more lines. Otherwise it stays open."""
        if FLUSHED in self._expected:
            self._send((FLUSHED, []))
        self._release()

    def _open(self, text: str) -> bool:
        for line, start in self._openers.get(text[0], ()):
            values = line.read(text)
            if values is None:
                continue
            if line not in collector.BACKGROUND or len(self._queued) >= MAX_ROWS:
                self._send((INTERRUPTED, []))
            report = start(*values)
            if isinstance(report, TraceRecord):
                (self._queued if self._report else self._records).append(report)
            else:
                self._report = report
                self._send(None)
            return True
        return False

    def _send(self, step: Any) -> None:
        if self._report is None:
            return
        try:
            self._expected = self._report.send(step)
            return
        except StopIteration as stop:
            if stop.value is not None:
                self._records.append(stop.value)
        except Incomplete:
            pass
        self._report, self._expected = None, ()
        self._release()

    def _release(self) -> None:
        self._records += self._queued
        self._queued.clear()


class TgcGrammar(Grammar):
    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self._reader = TgcReader()

    def read_line(self, number: int, line: str) -> bool:
        if not self._reader.feed(line):
            return False
        self.active = True
        for record in self._reader.take():
            self.emit(record)
        return True

    def before(self, event: Event) -> None:
        # A record belongs to the next pause in its stream.
        if isinstance(event, Pause | LogStart):
            self.flush(mid_line=False)

    def flush(self, mid_line: bool) -> None:
        if not mid_line:
            self.active = False
            self._reader.flush()
            for record in self._reader.take():
                self.emit(record)
