"""One heap probe from start to end: a dump and its analysis if there is room, or else a class histogram."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Generic, TypeVar

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.commands import Activity
from tgcview.events.vm import ClassHistogram, Notice, Probing
from tgcview.sources.jvm.contract import Watcher
from tgcview.sources.jvm.dumping import cost, places, room
from tgcview.sources.jvm.dumping.analyser import NotAnalysed, analyse
from tgcview.sources.jvm.dumping.commands import Link, Written
from tgcview.sources.jvm.dumping.keeping import KeptDump
from tgcview.sources.jvm.dumping.writing import NoRoom

W = TypeVar("W", bound=Watcher)
_LEAST_LIMIT_S, _PATIENCE = 120, 5
"""The JVM is waited for this long, or this many times the longest pause that is expected."""
_MOST_OBJECTS_UNCOMPILED = 1_000_000
"""Without compiled loops, so many take about a minute."""


@dataclass
class HeapProbe(Generic[W]):
    watcher: W
    java: int | None
    write: Callable[[W, places.Place, float, Link], Written]
    count: Callable[[W, float], list[ClassHistogram]]
    """Of the live objects."""

    def take(self) -> list[Event]:
        jvm, histograms = self.watcher.jvm, []
        # The source has announced the whole probe as a pause of tgcview's own, but its analysis is none.
        self.watcher.announce(Probing(jvm.now_s(), done=True))
        plan = self._plan(room.at_most(jvm.family, self.java, cost.most_heap_bytes(self.watcher)))
        if plan.problem or not _is_compiled():
            histograms = self._histograms()
            plan = self._plan(room.counted(jvm.family, self.java, histograms[-1]))
            if not _is_compiled() and histograms[-1].total_objects > _MOST_OBJECTS_UNCOMPILED:
                slow = "tgcview was installed without a C compiler, and would take minutes over a dump"
                plan = plan._replace(problem=plan.problem or slow)
        events: list[Event] = []
        problem = plan.problem
        if plan.place and (not problem or self.watcher.dumps.options.keep):
            try:
                self._dump(plan.place, events, analysed=not problem)
            except (NoRoom, NotAnalysed) as error:
                problem = str(error)
        dumps = self.watcher.dumps
        told, dumps.shortage = dumps.shortage, problem and re.sub(r"[\d.,]+ \w*B", "", problem)
        if not problem:
            return events
        events += histograms or self._histograms()
        text = (
            f"A class histogram stands in for the heap dump: {problem}."
            " Two of them name the classes that grow, but not what holds them."
        )
        return events if told == dumps.shortage else [*events, Notice(jvm.now_s(), text)]

    def _plan(self, need: room.Need) -> room.Plan:
        jvm = self.watcher.jvm
        return room.plan(need, places.usable(jvm, self.watcher.dumps.options.keep), room.free_memory(jvm.pid))

    def _histograms(self) -> list[ClassHistogram]:
        self.watcher.activity = Activity("The JVM is counting its objects")
        with self.watcher.own_pause():
            return self.count(self.watcher, self._limit_s())

    def _dump(self, place: places.Place, events: list[Event], *, analysed: bool) -> None:
        watcher, jvm, keep = self.watcher, self.watcher.jvm, self.watcher.dumps.options.keep
        kept = KeptDump(jvm, keep) if keep else None
        time_s, busy_s = jvm.now_s(), watcher.busy_s
        with self.watcher.own_pause():
            written = self.write(watcher, place, self._limit_s(), kept.link if kept else lambda _: None)
        watcher.dumps.pause_s = watcher.busy_s - busy_s
        with written.file as file:
            name = "live heap"
            if kept and (problem := kept.finish(file, partial(self._advance, "Copying the dump"))):
                events.append(Notice(time_s, f"The heap dump was not kept: {problem}."))
            elif kept:
                name, text = kept.path.name, f"Kept {kept.path}, which holds the heap's secrets."
                events.append(Notice(time_s, text, warning=False))
            if not analysed:
                return
            heap = analyse(file, written.statics, partial(self._advance, "Analysing the heap"))
        if not heap.complete:
            raise NoRoom(f"the JVM could write only part of a dump in {place.inner}")
        remarks = (*heap.remarks, *filter(None, [written.remark]))
        events.append(replace(heap, time_s=time_s, name=name, remarks=remarks))

    def _advance(self, text: str, share: float) -> None:
        if self.watcher.is_cancelled:
            raise TgcviewError("Cancelled.")
        self.watcher.activity = Activity(text, share)

    def _limit_s(self) -> float:
        return max(_LEAST_LIMIT_S, round(_PATIENCE * cost.pause_range_s(self.watcher)[1]))


def _is_compiled() -> bool:
    """Found without importing it, which would load NumPy into the viewer."""
    spec = find_spec("tgcview.heap.dominators")
    return not (spec and spec.origin and spec.origin.endswith(".py"))
