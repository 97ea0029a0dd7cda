"""Dump agents: each waits for its events, and writes a javacore or a heap dump."""

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from tgcview import atomic
from tgcview.errors import TgcviewError
from tgcview.events.vm import Incident
from tgcview.ti.hooks import ExcessiveGCRaised, GCCycleStart, HookEvent
from tgcview.ti.jvmti import Code, JvmtiError
from tgcview.vm.hooks import ExclusiveAcquired, OutOfMemory
from tgcview.vm.runtime import Runtime
from tgcview.vm.tooling.dump_options import DumpAgent, DumpSettings, agents_of
from tgcview.vm.tooling.log import Log

ON_REQUEST = "api"
_OUT_OF_MEMORY = "java/lang/OutOfMemoryError"
_NOT_FULL = ("scavenge", "partial gc", "global mark phase")


class Dump(NamedTuple):
    kind: str
    path: Path
    event: str
    detail: str | None


class Dumping(HookEvent, frozen=True):
    dump: Dump
    done: bool


class Dumps:
    def __init__(self, runtime: Runtime, log: Log, lines_of: Callable[[Dump], Iterable[str]]) -> None:
        self._runtime, self._log, self._lines_of = runtime, log, lines_of
        self.settings = DumpSettings()
        for option in runtime.options.dumps:
            try:
                self.settings = self.settings.applying(option)
            except JvmtiError as error:
                raise TgcviewError(f"-Xdump:{option}: {error.reason}.") from None
        self._initial = self.settings
        self._seen: Counter[DumpAgent] = Counter()
        self._sequence = 0
        self._busy = False
        runtime.hooks.register(GCCycleStart, self._cycle_started)
        runtime.hooks.register(ExclusiveAcquired, self._stopped)
        runtime.hooks.register(ExcessiveGCRaised, lambda _: self.happened("excessivegc"))
        runtime.hooks.register(OutOfMemory, self._out_of_memory)

    def configure(self, option: str) -> None:
        self._refuse_if_busy()
        self.settings = self.settings.applying(option)
        self._log.write("config", f"The dump option {option} was set.")

    def reset(self) -> None:
        self._refuse_if_busy()
        self.settings = self._initial
        self._seen.clear()

    def trigger(self, option: str) -> Path:
        self._refuse_if_busy()
        agent, *more = agents_of(option)
        if more:
            raise JvmtiError(Code.ILLEGAL_ARGUMENT, "ask for one kind of dump")
        return self._write(agent, ON_REQUEST, "JVMTI")

    def happened(
        self, event: str, detail: str | None = None, passes: Callable[[DumpAgent], bool] = bool
    ) -> None:
        for agent in self.settings.agents:
            if event in agent.events and passes(agent) and not self._busy:
                self._seen[agent] += 1
                if agent.first <= self._seen[agent] <= agent.last:
                    # The failure is in the log, and the VM goes on.
                    with suppress(JvmtiError):
                        self._write(agent, event, detail)

    def _cycle_started(self, event: GCCycleStart) -> None:
        if event.cycle_type not in _NOT_FULL:
            self.happened("fullgc")

    def _stopped(self, event: ExclusiveAcquired) -> None:
        took_ms = event.safepoint.time_to_stop_ms
        self.happened("slow", f"{took_ms}ms", lambda agent: took_ms >= agent.slow_ms)

    def _out_of_memory(self, _: OutOfMemory) -> None:
        self.happened(
            "systhrow", _OUT_OF_MEMORY, lambda agent: fnmatchcase(_OUT_OF_MEMORY, agent.filter or "*")
        )

    def _refuse_if_busy(self) -> None:
        if self._busy:
            raise JvmtiError(Code.NOT_AVAILABLE, "a dump is being written")

    def _write(self, agent: DumpAgent, event: str, detail: str | None) -> Path:
        runtime, log, now = self._runtime, self._log, time.gmtime(self._log.time_s)
        self._sequence += 1
        name = agent.file.replace("%pid", str(os.getpid())).replace("%seq", f"{self._sequence:04}")
        name = re.sub("%[YmdHMS]", lambda token: time.strftime(token[0], now), name)
        dump = Dump(agent.kind, (self.settings.directory / name).absolute(), event, detail)
        self._busy = True
        try:
            runtime.hooks.fire(Dumping(*runtime.stamp, dump, done=False))
            atomic.write(dump.path, (f"{line}\n" for line in self._lines_of(dump)))
        except OSError as error:
            reason = f"Cannot write the dump {dump.path}: {(error.strerror or '').lower()}"
            log.write("error", f"{reason}.")
            raise JvmtiError(Code.INTERNAL, reason) from None
        finally:
            runtime.hooks.fire(Dumping(*runtime.stamp, dump, done=True))
            self._busy = False
        cause = "request" if event == ON_REQUEST else event
        log.publish(Incident(log.time_s, "dump", f"Dump on {cause}", (str(dump.path),)))
        log.write("vital", f"{agent.kind.title()} dump written to {dump.path}")
        return dump.path
