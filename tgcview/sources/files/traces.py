"""Reads a -Xtgc file in step with the verbose GC log of the same run."""

from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice

from tgcview.events.base import Event, TraceRecord
from tgcview.events.gc import Pause, Work
from tgcview.events.options import OPTION_OF_RECORD
from tgcview.events.vm import Incident, Skipped, StrayRecords
from tgcview.sources.files.align import Aligner
from tgcview.sources.files.feeds import Feed
from tgcview.sources.files.inputs import Input

_MISMATCH = "the trace does not match the log from about here: is it from another run?"
_UNMATCHABLE = (
    "the log lacks pauses that the trace has, and without -Xtgc:allocation the two cannot be matched:"
    " open the trace by itself"
)


class TraceFeed(Feed):
    """Records of pauses that the log lacks are counted, but are in no figure."""

    def __init__(self, source: Input, alignable: bool, live: bool, mismatch_reason: str | None) -> None:
        super().__init__(source)
        self.alignable = alignable
        self._live = live
        self._records: deque[TraceRecord] = deque()
        self._others: list[Event] = [Skipped(source.name, 1, 1, mismatch_reason)] if mismatch_reason else []
        self._aligner = Aligner(self._next)
        self._finished = self._aligned = False
        self._warned = bool(mismatch_reason)

    def for_work(self, work: Work) -> list[Event]:
        aligner = self._aligner
        aligner.follow(work)
        if not self.alignable or not isinstance(work, Pause):
            return []
        self._aligned = True
        records = aligner.for_pause(work)
        if (aligner.mismatches or aligner.unmatchable) and not self._warned:
            self._warned = True
            reason = _UNMATCHABLE if aligner.unmatchable else _MISMATCH
            self._others.append(Skipped(self.input.name, self._reader.lines_read, 1, reason))
        strays, aligner.dropped = aligner.dropped, Counter()
        strays.update(map(type, records[: aligner.strays]))
        others, self._others = self._others, []
        return [*others, *_counted(strays), *records[aligner.strays :]]

    def rest(self, last: bool) -> Iterator[list[Event]]:
        """The records that no pause has taken, in pieces. `last` says that the file will not grow."""
        self._live = self._live and not last
        records = self._aligner.rest()
        while piece := list(islice(records, 1000)):
            yield _counted(Counter(map(type, piece))) if self._aligned else list(piece)
        others, self._others = self._others, []
        yield others

    def _next(self) -> TraceRecord | None:
        while not self._records and not self._finished:
            if (data := self.input.read(1 << 16)) is not None:
                self._sort(self._events(data))
            elif self._live:
                self._sort(self._flush_if_quiet() or [])
                break
            else:
                self._finished = True
                self._sort(self._last_events())
        return self._records.popleft() if self._records else None

    def _sort(self, events: list[Event]) -> None:
        self._records += (event for event in events if isinstance(event, TraceRecord))
        self._others += (event for event in events if isinstance(event, Skipped | Incident))


def _counted(kinds: Counter[type[TraceRecord]]) -> list[Event]:
    return [StrayRecords(OPTION_OF_RECORD[kind], count) for kind, count in kinds.items()]
