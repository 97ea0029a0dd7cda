"""The Watcher of a HotSpot JVM. It attaches only on the user's word, or to clean up after a killed viewer."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import psutil

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.vm import MemorySample, Notice, TraceState
from tgcview.formats.histogram import read_histogram
from tgcview.formats.nmt import read_summary
from tgcview.sources.base import Action
from tgcview.sources.jvm.contract import Jvm, Watcher, unknown_action
from tgcview.sources.jvm.hotspot import attach
from tgcview.sources.jvm.hotspot.collecting import Collecting
from tgcview.sources.jvm.hotspot.places import flag
from tgcview.sources.jvm.hotspot.private_log import SELECTIONS, PrivateLog
from tgcview.sources.jvm.logs import Logs

ACTIONS = (
    Action("memory", "Read native memory", "A few milliseconds. Needs -XX:NativeMemoryTracking=summary."),
    Action(
        "histogram",
        "Count live objects by class",
        "A full collection and a heap walk, with the application stopped: about a second for each live GiB.",
    ),
    Action(
        "collect",
        "Collect the whole heap",
        "As System.gc(): a full pause of about a second for each live GiB, except under ZGC and Shenandoah.",
    ),
)
QUICK_S = 5.0
HEAP_S = 60.0
_TIDY_S = 2.0
_STARTING_S = 10.0
_NUMA_SINCE = 14


class HotSpotWatcher(Watcher):
    def __init__(self, jvm: Jvm) -> None:
        self._jvm = jvm
        self._collecting = Collecting(jvm)
        self._lock = threading.Lock()
        """Over `_collecting` and `_waiting`. It is never held while the JVM is waited for."""
        self._waiting: list[Event] = []
        self._private: PrivateLog | None = None
        self._enabled: frozenset[str] = frozenset()
        self._told: set[str] = set()
        self._tidied = False
        self._cancelled = threading.Event()
        self._offer()

    def poll(self) -> Sequence[Event]:
        alive = self._alive()
        with self._lock:
            events, self._waiting = [*self._waiting, *self._collecting.poll()], []
            if not (alive or self._collecting.behind):
                events += self._collecting.finish()
            self.behind = self._collecting.behind
        if alive and not self.behind:
            self._offer()
            if not self._tidied:
                self._tidied = True
                events += self._tidy()
            events += self._news()
        return events

    def act(self, name: str) -> Sequence[Event]:
        if name == "memory":
            summary = read_summary(self._run("VM.native_memory summary scale=KB"))
            return [MemorySample(self._jvm.now_s(), (summary,))]
        if name == "histogram":
            text = self._run("GC.class_histogram", HEAP_S)
            return [read_histogram(text, self._jvm.now_s(), live_only="GC was skipped" not in text[:500])]
        if name == "collect":
            said = self._run("GC.run", HEAP_S).strip()
            return [Notice(self._jvm.now_s(), said[:200] or "The JVM has collected.", warning=bool(said))]
        raise unknown_action(name, ACTIONS)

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

    def cancel(self) -> None:
        self._cancelled.set()

    def close(self) -> None:
        self._collecting.close()
        log, self._private = self._private, None
        if log and not self._retire(log, QUICK_S, wake=True):
            raise TgcviewError(
                f"JVM {self._jvm.pid} did not answer, so it may still log for tgcview (6 MiB at most)."
                f" Run tgcview {self._jvm.pid} again to turn that off."
            )

    def _run(self, line: str, limit_s: float = QUICK_S) -> str:
        return attach.command(
            self._jvm, self._collecting.state, line, limit_s, cancelled=self._cancelled.is_set
        )

    def _offer(self) -> None:
        state = self._collecting.state
        usable = not attach.disabled(self._jvm, state)
        self.actions = ACTIONS if usable else ()
        self.traceable = frozenset(SELECTIONS if usable and not (state and state.java == 8) else ())

    def _select(self, wanted: frozenset[str]) -> None:
        state = self._collecting.state
        if not flag(self._jvm, "UseNUMA") or (state and (state.java or 0) < _NUMA_SINCE):
            wanted -= {"numa"}
        if self._private is None:
            # Whatever keeps the JVM from answering shows here, before anything has to be undone.
            self._run("VM.uptime")
            self._private = PrivateLog.create(self._jvm)
        self._private.select(wanted, self._run)
        with self._lock:
            if self._collecting.private is None:
                self._waiting += self._collecting.expect_log()
                self._collecting.private = Logs(self._jvm, only=[self._private.path])

    def _stop_logging(self) -> None:
        if self._private:
            with self._lock:
                self._waiting += self._collecting.drop_private()
            self._private.stop(self._run)
            self._private.remove()
            self._private = None

    def _retire(self, log: PrivateLog, limit_s: float, *, wake: bool) -> bool:
        """If the JVM does not answer, the folder stays, to tell a later viewer that there is work left."""
        try:
            log.stop(partial(attach.command, self._jvm, self._collecting.state, limit_s=limit_s, wake=wake))
        except TgcviewError:
            if self._alive():
                log.release()
                return False
        log.remove()
        return True

    def _alive(self) -> bool:
        with suppress(psutil.Error):
            return self._jvm.process.is_running() and self._jvm.process.status() != psutil.STATUS_ZOMBIE
        return False

    def _tidy(self) -> list[Event]:
        events: list[Event] = [TraceState(tuple(sorted(self._enabled)))] if self.traceable else []
        attach.tidy(self._jvm)
        retired = [self._retire(log, _TIDY_S, wake=False) for log in PrivateLog.abandoned(self._jvm)]
        if any(retired):
            text = "Turned off the logging that an earlier tgcview left on in this JVM."
            events.append(Notice(self._jvm.now_s(), text, warning=False))
        return events

    def _news(self) -> list[Event]:
        jvm, collecting, texts = self._jvm, self._collecting, []
        refused = flag(jvm, "UsePerfData") is False or flag(jvm, "PerfDisableSharedMem")
        if collecting.trouble and (refused or jvm.now_s() - jvm.started_s > _STARTING_S):
            texts.append(collecting.trouble + (" Keys 1-6 still log each pause." if self.traceable else ""))
        if collecting.state and collecting.state.policy == "ZGC" and not collecting.logging:
            texts.append(
                "ZGC's counters show the heap as each cycle found it, not what the cycle left."
                + (" Any of the keys 1-6 logs that." if self.traceable else " -Xlog:gc*:gc.log logs that.")
            )
        if not self.actions:
            texts.append(
                "Attach is disabled, so the trace keys and requests cannot work."
                " Restart the JVM without -XX:+DisableAttachMechanism."
            )
        fresh = [text for text in texts if text not in self._told]
        self._told.update(fresh)
        return [Notice(jvm.now_s(), text) for text in fresh]
