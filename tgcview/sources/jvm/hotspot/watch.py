"""The Watcher of a HotSpot JVM. It attaches only when the user asks, or to clean up after a killed viewer."""

import threading
from collections.abc import Mapping, Sequence
from functools import partial

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.counters import Classes
from tgcview.events.off_heap import ClassLoaders
from tgcview.events.vm import Notice, TraceState
from tgcview.sources.jvm import remedies
from tgcview.sources.jvm.contract import Jvm, Watcher
from tgcview.sources.jvm.hotspot import attach
from tgcview.sources.jvm.hotspot.environment import TMP, flag
from tgcview.sources.jvm.hotspot.event_stream import EventStream
from tgcview.sources.jvm.hotspot.off_heap import OffHeapReader
from tgcview.sources.jvm.hotspot.perf_file import are_counters_refused
from tgcview.sources.jvm.hotspot.private_log import SELECTIONS, PrivateLog
from tgcview.sources.jvm.hotspot.state import State
from tgcview.sources.jvm.log_files import logs_to_a_pipe
from tgcview.sources.jvm.logs import Logs
from tgcview.sources.jvm.process import is_alive

QUICK_S = 5.0
_CLEAN_UP_S = 2.0
_STARTING_S = 10.0
_NUMA_SINCE = 14
_DISABLED = (
    "Attach is disabled, so the trace keys and requests cannot work."
    " Restart the JVM without -XX:+DisableAttachMechanism."
)
_READ_ONLY = (
    f"The JVM's /tmp is read-only, so the trace keys and requests cannot work. {remedies.WRITABLE_TMP}"
)
_PIPED = (
    "This JVM's GC log goes to a pipe or a terminal, which cannot be followed."
    " Any of the keys 1-6 logs each pause, as diagnose does."
)


class HotSpotWatcher(Watcher):
    def __init__(self, jvm: Jvm) -> None:
        super().__init__(jvm)
        self.off_heap = OffHeapReader(jvm)
        self.last_loaders: tuple[Classes | None, ClassLoaders] | None = None
        """The latest list of loaders, after the counters' classes from just before it."""
        self._stream = EventStream(jvm)
        self._lock = threading.Lock()
        """Guards `_stream` and `_waiting`. It is never held while the JVM is waited for."""
        self._waiting: list[Event] = []
        self._private: PrivateLog | None = None
        self._enabled: frozenset[str] = frozenset()
        self._noticed: set[str] = set()
        self._cleaned_up = False
        self.finds_owners: bool | None = None
        """Whether a plain thread dump led to a java.util.concurrent lock's owner. None until one was wanted."""
        self._logs_to_a_pipe = logs_to_a_pipe(jvm)
        self._without_tmp = jvm.is_read_only(TMP)
        self._update_commands()

    @property
    def needs_private_log(self) -> bool:
        """A JVM that logs nothing is left to its counters."""
        stream = self._stream
        wanted = self._logs_to_a_pipe or (stream.counters_error is not None and not stream.own.paths())
        return bool(self.traceable) and wanted and not stream.logging

    @property
    def state(self) -> State | None:
        """The latest reading of the counters."""
        return self._stream.state

    def poll(self) -> Sequence[Event]:
        alive = is_alive(self.jvm)
        with self._lock:
            events, self._waiting = [*self._waiting, *self._stream.poll()], []
            if not (alive or self._stream.behind):
                events += self._stream.finish()
            self.behind = self._stream.behind
        if alive and not self.behind:
            self._update_commands()
            if not self._cleaned_up:
                self._cleaned_up = True
                events += self._clean_up()
            events += self._new_notices()
            events += self.off_heap.poll(self.state)
        return events

    def set_trace(self, options: Mapping[str, bool]) -> Sequence[Event]:
        wanted = frozenset(name for name in self.traceable if options.get(name, name in self._enabled))
        try:
            if wanted:
                self._select(wanted)
            else:
                self._stop_logging()
            self._enabled = wanted
        finally:
            with self._lock:
                self._waiting.append(TraceState(tuple(sorted(self._enabled))))
        return []

    def _release(self) -> None:
        self._stream.close()
        self.off_heap.close()
        log, self._private = self._private, None
        if log and not self._turn_off(log, QUICK_S, wake=True):
            raise TgcviewError(
                f"JVM {self.jvm.pid} did not answer, so it may still log for tgcview (6 MiB at most)."
                f" Run tgcview {self.jvm.pid} again to turn that off."
            )

    @property
    def java(self) -> int | None:
        """8, 11, 17 and so on, if its counters can be read."""
        return self._stream.state.java if self._stream.state else None

    def command(self, line: str, limit_s: float = QUICK_S) -> str:
        """Runs a diagnostic command, as jcmd does."""
        with self.timed():
            return attach.command(
                self.jvm, self._stream.state, line, limit_s, cancelled=self._cancelled.is_set
            )

    def _update_commands(self) -> None:
        state = self._stream.state
        self.why_not_attachable = (
            _DISABLED if attach.disabled(self.jvm, state) else _READ_ONLY if self._without_tmp else None
        )
        self.attachable = not self.why_not_attachable
        self.traceable = frozenset(SELECTIONS if self.attachable and not (state and state.java == 8) else ())

    def _select(self, wanted: frozenset[str]) -> None:
        state = self._stream.state
        if not flag(self.jvm, "UseNUMA") or (state and (state.java or 0) < _NUMA_SINCE):
            wanted -= {"numa"}
        if self._private is None:
            # Whatever keeps the JVM from answering shows here, before anything has to be undone.
            self.command("VM.uptime")
            self._private = PrivateLog.create(self.jvm)
        self._private.select(wanted, self.command)
        with self._lock:
            if self._stream.private is None:
                self._waiting += self._stream.expect_log()
                self._stream.private = Logs(self.jvm, only=[self._private.path])

    def _stop_logging(self) -> None:
        if self._private:
            with self._lock:
                self._waiting += self._stream.drop_private()
            self._private.stop(self.command)
            self._private.remove()
            self._private = None

    def _turn_off(self, log: PrivateLog, limit_s: float, *, wake: bool) -> bool:
        """If the JVM does not answer, the folder stays, so that a later viewer finds it and tries again."""
        try:
            log.stop(partial(attach.command, self.jvm, self._stream.state, limit_s=limit_s, wake=wake))
        except TgcviewError:
            if is_alive(self.jvm):
                log.release()
                return False
        log.remove()
        return True

    def _clean_up(self) -> list[Event]:
        events: list[Event] = [TraceState(tuple(sorted(self._enabled)))] if self.traceable else []
        attach.remove_stale_trigger(self.jvm)
        turned_off = [self._turn_off(log, _CLEAN_UP_S, wake=False) for log in PrivateLog.abandoned(self.jvm)]
        if any(turned_off):
            text = "Turned off the logging that an earlier tgcview left on in this JVM."
            events.append(Notice(self.jvm.now_s(), text, warning=False))
        return events

    def _new_notices(self) -> list[Event]:
        jvm, stream, texts = self.jvm, self._stream, []
        if stream.counters_error and (are_counters_refused(jvm) or jvm.now_s() - jvm.started_s > _STARTING_S):
            texts.append(
                stream.counters_error + (" Keys 1-6 still log each pause." if self.traceable else "")
            )
        if stream.state and stream.state.policy == "ZGC" and not stream.logging:
            texts.append(
                "ZGC's counters show the heap as each cycle found it, not what the cycle left."
                + (
                    " In the dashboard, any of the keys 1-6 logs that."
                    if self.traceable
                    else " -Xlog:gc*:gc.log logs that."
                )
            )
        if self.why_not_attachable:
            texts.append(self.why_not_attachable)
        fresh = [text for text in texts if text not in self._noticed]
        self._noticed.update(fresh)
        notices: list[Event] = [Notice(jvm.now_s(), text) for text in fresh]
        if self._logs_to_a_pipe and self.needs_private_log and _PIPED not in self._noticed:
            self._noticed.add(_PIPED)
            notices.append(Notice(jvm.now_s(), _PIPED, warning=False, probe="gc-log"))
        return notices
