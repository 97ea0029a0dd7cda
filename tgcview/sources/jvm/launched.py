"""The source for `tgcview run`: a JVM from its first moment to its exit."""

import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress

from tgcview.errors import TgcviewError
from tgcview.events.commands import Activity, Answer, Commands, ProbeOffer
from tgcview.events.vm import Notice
from tgcview.sources.base import Batch, Source
from tgcview.sources.jvm.dumping.left_dumps import LeftDumps
from tgcview.sources.jvm.logs import Logs
from tgcview.sources.jvm.process import ProcessMonitor, name_of
from tgcview.sources.jvm.program import Program
from tgcview.sources.jvm.source import JvmSource
from tgcview.sources.jvm.system import thread_names

_STARTS_WITHIN_S = 5.0
_THREADS_OF_A_STARTED_JVM = {"Signal Dispatch", "Common-Cleaner"}


class LaunchedSource(Source):
    """Closing it ends the watching, not the program."""

    kind = "jvm"

    def __init__(self, program: Program, *, agent: bool = False) -> None:
        self._program, self._agent = program, agent
        self._inner: JvmSource | None = None
        self._closed = False
        self.name = "java"

    def start(self) -> None:
        self._jvm = self._program.start()
        self._monitor = ProcessMonitor(self._jvm)
        self.name = name_of(self._jvm)

    @property
    def commands(self) -> Commands:  # type: ignore[override]
        return self._inner.commands if self._inner else Commands()

    def batches(self) -> Iterator[Batch]:
        yield Batch([self._monitor.vm_info()])
        self._inner = self._once_started()
        if self._closed:
            self.close()
        dumps = self._inner.left_dumps if self._inner else LeftDumps(self._jvm)
        for batch in self._inner.batches() if self._inner else self._from_its_logs():
            incidents = self._program.incidents()
            yield Batch([*batch.events, *incidents, *dumps.poll(incidents)])
        if not self._closed:
            status = self._program.wait()
            text = f"The program exited with status {status}. Press o for its output, q to leave."
            incidents = self._program.incidents(last=True)
            offers = dumps.poll(incidents, exited=True)
            yield Batch([*incidents, Notice(self._jvm.now_s(), text, bool(status)), *offers])

    def close(self) -> None:
        self._closed = True
        if self._inner:
            self._inner.close()

    def probe(self, name: str) -> Future[Answer]:
        return self._started().probe(name)

    def probe_for(self, name: str, duration_s: float) -> Future[Answer]:
        return self._started().probe_for(name, duration_s)

    def diagnostic_probes(self) -> Sequence[ProbeOffer]:
        return self._inner.diagnostic_probes() if self._inner else ()

    def activity(self) -> Activity | None:
        return self._inner.activity() if self._inner else None

    def now_s(self) -> float:
        return self._jvm.now_s()

    def set_trace(self, options: Mapping[str, bool]) -> None:
        if self._inner:
            self._inner.set_trace(options)

    def _started(self) -> JvmSource:
        if not self._inner:
            raise TgcviewError("The JVM is still starting. Try again in a moment.")
        return self._inner

    def _once_started(self) -> JvmSource | None:
        """A watcher that came too early would find no counters and no log, and say so."""
        deadline = time.monotonic() + _STARTS_WITHIN_S
        while self._program.running and not self._closed:
            late = time.monotonic() > deadline
            if late or thread_names(self._jvm.pid) & _THREADS_OF_A_STARTED_JVM:
                with suppress(TgcviewError):
                    return JvmSource(self._jvm.pid, agent=self._agent, reports_exit=False)
            if late:
                # A wrapper that is called java, and starts the real one as its child.
                break
            time.sleep(0.05)
        return None

    def _from_its_logs(self) -> Iterator[Batch]:
        with closing(Logs(self._jvm)) as logs:
            while not self._closed:
                last = not self._program.running and not logs.behind
                yield Batch(logs.poll())
                while logs.behind and not self._closed:
                    yield Batch(logs.poll())
                if last:
                    return
                time.sleep(0.25)
