"""A live JVM as a source: its process, and whatever its family's Watcher can see."""

import math
import queue
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.commands import Activity, Answer, Commands, ProbeOffer
from tgcview.events.vm import Notice, Probing
from tgcview.sources.base import Batch, Source
from tgcview.sources.jvm import hotspot, openj9
from tgcview.sources.jvm.contract import Jvm, Watcher
from tgcview.sources.jvm.discovery import identify_requested
from tgcview.sources.jvm.dumping.folder import remove_abandoned
from tgcview.sources.jvm.dumping.left_dumps import LeftDumps
from tgcview.sources.jvm.dumping.state import DumpOptions
from tgcview.sources.jvm.other_user import OtherUserWatcher, why_closed
from tgcview.sources.jvm.process import (
    ProcessMonitor,
    has_exited,
    is_alive,
    is_stopped,
    name_of,
    stopped_text,
)
from tgcview.sources.jvm.thread_cpu import ThreadCpuReader

POLL_S = 0.25
SAMPLE_S = 1.0
_MAX_WAITING = 16


class _Request(NamedTuple):
    run: Callable[[], Sequence[Event]]
    answer: Future[Answer]
    probe: str | None = None


class JvmSource(Source):
    """It ends when the JVM exits or, unless it is `live`, once it has watched for `duration_s`."""

    kind = "jvm"

    def __init__(
        self,
        pid: int,
        *,
        agent: bool = False,
        live: bool = True,
        duration_s: float | None = None,
        reports_exit: bool = True,
        dumps: DumpOptions | None = None,
    ) -> None:
        self.jvm = jvm = identify_requested(pid)
        self.name = name_of(jvm)
        self._reports_exit = reports_exit
        self._duration_s = math.inf if live or duration_s is None else duration_s
        self._monitor = ProcessMonitor(jvm)
        self._thread_cpu = ThreadCpuReader(jvm.pid)
        self.left_dumps = LeftDumps(jvm)
        self._watcher = _watcher(jvm, agent)
        self._requests: queue.Queue[_Request] = queue.Queue(_MAX_WAITING)
        self._answers: queue.SimpleQueue[tuple[Sequence[Event], Future[Answer], Answer]] = queue.SimpleQueue()
        self._probings: queue.SimpleQueue[Probing] = queue.SimpleQueue()
        self._watcher.announce = self._probings.put
        self._watcher.dumps.options = dumps or DumpOptions(agent=agent)
        self._not_put_back: str | None = None
        self._polling = threading.Lock()
        self._closed = threading.Event()
        # Not a daemon, so that Python waits for the JVM to be put back as it was.
        self._worker = threading.Thread(target=self._serve, name="jvm-commands", daemon=False)
        self._worker.start()

    @property
    def commands(self) -> Commands:  # type: ignore[override]
        if self._closed.is_set():
            return Commands()
        return Commands(traceable=self._watcher.traceable, probes=self._watcher.probes)

    @property
    def closing_message(self) -> str | None:  # type: ignore[override]
        """Once the source is closed, this waits until the JVM has been put back."""
        if self._closed.is_set():
            self._worker.join()
        return self._not_put_back

    def batches(self) -> Iterator[Batch]:
        try:
            yield Batch([self._monitor.vm_info(), *self._monitor.limit_notices()])
            began, next_sample = time.monotonic(), 0.0
            while not self._closed.is_set():
                # Checked before the poll, so that the last poll sees all that the JVM wrote.
                alive, now = is_alive(self.jvm), time.monotonic()
                fresh, deadline = not self._watcher.behind, began + self._duration_s
                answers = [self._answers.get() for _ in range(self._answers.qsize())]
                events = [*self._poll(), *(event for answered, _, _ in answers for event in answered)]
                if alive and (now >= next_sample or now >= deadline):
                    next_sample = now + SAMPLE_S - POLL_S / 2
                    events += self._monitor.sample()
                    events += filter(None, [self._thread_cpu.poll(self.jvm.now_s())])
                events += self._watcher.sampling.poll(events, exited=not alive)
                events += self.left_dumps.poll(events, exited=not alive)
                if events:
                    yield Batch(events)
                for _, future, answer in answers:
                    future.set_result(answer)
                if self._watcher.behind or not (fresh or alive):
                    continue
                if not alive:
                    yield Batch(self._monitor.exit_events(self._reports_exit))
                if not alive or now >= deadline:
                    break
                self._closed.wait(min(POLL_S, deadline - now))
        finally:
            self.close()
            self._worker.join()

    def close(self) -> None:
        self._closed.set()
        self._watcher.cancel()
        with suppress(queue.Full):
            self._requests.put_nowait(_Request(tuple, Future()))

    def finish(self) -> None:
        self._duration_s = 0

    def activity(self) -> Activity | None:
        return self._watcher.activity

    def now_s(self) -> float:
        return self.jvm.now_s()

    def diagnostic_probes(self) -> Sequence[ProbeOffer]:
        return self._watcher.diagnostic_probes()

    def probe(self, name: str) -> Future[Answer]:
        return self._ask(_Request(lambda: self._probe(name), Future(), name))

    def probe_for(self, name: str, duration_s: float) -> Future[Answer]:
        return self._ask(_Request(lambda: self._watcher.probe(name, duration_s), Future(), name))

    def set_trace(self, options: Mapping[str, bool]) -> None:
        wanted = dict(options)
        self._ask(_Request(lambda: self._watcher.set_trace(wanted), Future()))

    def _probe(self, name: str) -> Sequence[Event]:
        self._probings.put(Probing(self.jvm.now_s()))
        try:
            return self._watcher.probe(name)
        finally:
            self._watcher.activity = None
            self._probings.put(Probing(self.jvm.now_s(), done=True))

    def _poll(self) -> list[Event]:
        with self._polling:
            polled = [] if self._closed.is_set() else self._watcher.poll()
        self._watcher.dumps.note(polled)
        # A probe is announced before the pauses that it causes, so that they are known as tgcview's own.
        return [*(self._probings.get() for _ in range(self._probings.qsize())), *polled]

    def _ask(self, request: _Request) -> Future[Answer]:
        try:
            self._requests.put_nowait(request)
        except queue.Full:
            self._fail(request, "The JVM has not answered the earlier requests yet. Try again when it has.")
        return request.answer

    def _serve(self) -> None:
        if remove_abandoned(self.jvm, self._watcher.dumps.options.keep):
            text = "Removed a heap dump or other files that a killed tgcview had left."
            self._answers.put(([Notice(self.jvm.now_s(), text, warning=False)], Future(), Answer(0)))
        while not self._closed.is_set() and threading.main_thread().is_alive():
            due_in_s = self._watcher.sampling.due_in_s
            if not due_in_s and is_alive(self.jvm) and not is_stopped(self.jvm):
                self._run(_Request(self._take_samples, Future()))
                continue
            with suppress(queue.Empty):
                request = self._requests.get(timeout=min(1, due_in_s or 1))
                if not self._closed.is_set():
                    self._run(request)
        self._closed.set()
        with self._polling:
            try:
                self._watcher.close()
            except TgcviewError as error:
                self._not_put_back = str(error)

    def _take_samples(self) -> Sequence[Event]:
        try:
            self._watcher.sampling.take_due()
        except TgcviewError:
            if not (self._closed.is_set() or has_exited(self.jvm)):
                raise
        return []

    def _run(self, request: _Request) -> None:
        began, vm_s, cpu_s = time.monotonic(), self._watcher.busy_s, time.thread_time()
        try:
            if not is_alive(self.jvm):
                raise TgcviewError(f"JVM {self.jvm.pid} has exited, so nothing can be asked of it.")
            if is_stopped(self.jvm):
                raise TgcviewError(stopped_text(self.jvm.pid))
            events = request.run()
            vm_s, cpu_s = self._watcher.busy_s - vm_s, time.thread_time() - cpu_s
            self._answers.put((events, request.answer, Answer(time.monotonic() - began, None, vm_s, cpu_s)))
        except TgcviewError as error:
            self._fail(request, str(error), time.monotonic() - began)
        except Exception as error:  # This thread must survive to undo the changes to the JVM.
            self._fail(request, f"The request failed on an internal error: {error!r}")

    def _fail(self, request: _Request, text: str, took_s: float = 0) -> None:
        notice = Notice(self.jvm.now_s(), text, probe=request.probe)
        self._answers.put(([notice], request.answer, Answer(took_s, text)))


def _watcher(jvm: Jvm, agent: bool) -> Watcher:
    if jvm.library is None:
        return OtherUserWatcher(jvm, why_closed(jvm))
    return hotspot.watcher(jvm) if jvm.family == "hotspot" else openj9.watcher(jvm, agent=agent)
