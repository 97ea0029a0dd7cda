"""Switches one JVM's sampling on and off, and takes its samples when they are due."""

import math
import queue
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.samples import Samples, Sampling
from tgcview.events.thread_names import kind_of
from tgcview.events.vm import Notice
from tgcview.sources.jvm.sampling.sampler import Sampler

if TYPE_CHECKING:
    from tgcview.sources.jvm.contract import Jvm
    from tgcview.sources.jvm.sampling.by_thread import ThreadCounts

Start = Callable[[float], Sampler]
"""It is given the most seconds to sample for."""


class SamplingControl:
    """`poll` runs in the source's thread, and the rest in the thread for commands."""

    def __init__(self, jvm: "Jvm") -> None:
        self.sampler: Sampler | None = None
        self.counts: list[ThreadCounts] = []
        """From the thread dumps that other probes took, and that no sampler has used yet."""
        self.dumped_s = -math.inf
        """When a probe last dumped the threads."""
        self._jvm = jvm
        self._start: Start | None = None
        self._due_at = self._ends_at = math.inf
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._lock = threading.Lock()

    @property
    def due_in_s(self) -> float:
        return max(0, self._due_at - time.monotonic())

    @property
    def needs_counts(self) -> bool:
        return bool(self.sampler and self.sampler.needs_counts)

    def run_for(self, duration_s: float, start: Start) -> None:
        """Ends any sampling that is on. With a duration, it then starts anew."""
        with self._lock:
            self._take(last=True)
            if duration_s > 0:
                self._begin(duration_s, start)

    def take_due(self) -> None:
        with self._lock:
            left_s = self._ends_at - time.monotonic()
            superseded = bool(self.sampler and self.sampler.is_superseded)
            self._take(last=left_s <= 0 or superseded)
            if superseded and left_s > 0 and self._start:
                self._begin(left_s, self._start)

    def note(self, counts: "ThreadCounts") -> None:
        self.counts = [*self.counts, counts] if self.needs_counts else [counts]

    def poll(self, seen: Sequence[Event], *, exited: bool) -> list[Event]:
        if sampler := self.sampler:
            sampler.see(seen)
        if exited:
            self.close()
        return [self._events.get() for _ in range(self._events.qsize())]

    def close(self) -> None:
        with self._lock:
            self._end()

    def _begin(self, duration_s: float, start: Start) -> None:
        self.sampler, self._start = start(duration_s), start
        now, now_s = time.monotonic(), self._jvm.now_s()
        self._ends_at = now + duration_s
        self._due_at = min(self._ends_at, now + self.sampler.stretch_s)
        self._events.put(Sampling(now_s, on=True, until_s=now_s + duration_s))
        if self.sampler.shortcoming:
            self._events.put(Notice(now_s, self.sampler.shortcoming))

    def _take(self, last: bool) -> None:
        if not self.sampler:
            return
        going = False
        try:
            self._send(self.sampler.take(last))
            self._due_at = min(self._ends_at, time.monotonic() + self.sampler.stretch_s)
            going = not last
        except TgcviewError as error:
            raise TgcviewError(f"Sampling ended early. {error}") from None
        finally:
            if not going:
                self._end()

    def _end(self) -> None:
        sampler, self.sampler, self._due_at = self.sampler, None, math.inf
        if sampler:
            try:
                self._send(sampler.remains())
            finally:
                sampler.close()
                self._events.put(Sampling(self._jvm.now_s(), on=False))

    def _send(self, found: Iterable[Samples]) -> None:
        """Without the JVM's own threads, whose Java code is mostly the work of sampling."""
        for each in found:
            own = tuple(stack for stack in each.stacks if kind_of(stack.thread) == "application")
            self._events.put(replace(each, stacks=own))
