"""Connects the tracer of an option that is on to its hooks. One that is off has no listener."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tgcview.events.base import TraceRecord
from tgcview.events.options import OPTIONS
from tgcview.ti.hooks import HookEvent
from tgcview.vm.collectors.base import Collector
from tgcview.vm.tracers import TRACERS, Tracer
from tgcview.vm.tracers.verbose import VerboseGC
from tgcview.vm.tracers.watch import Watch


class Switchboard:
    def __init__(self, collector: Collector, verbose: VerboseGC, keep: Callable[[TraceRecord], None]) -> None:
        self._collector, self._verbose, self._keep = collector, verbose, keep
        self._listeners: dict[str, dict[type[HookEvent], Callable[[Any], None]]] = {}

    def switch(self, name: str, on: bool) -> None:
        """As in OpenJ9, an option of another policy is accepted and prints nothing."""
        runtime = self._collector.runtime
        if not on:
            for hook, listener in self._listeners.pop(name, {}).items():
                runtime.hooks.unregister(hook, listener)
        elif name not in self._listeners and runtime.options.policy in OPTIONS[name].policies:
            watch = Watch(self._collector, self._verbose.epoch_s)
            listeners = self._listeners[name] = {}
            for hook, tracer in TRACERS[name].items():
                listeners[hook] = partial(self._trace, tracer, watch)
                runtime.hooks.register(hook, listeners[hook])

    def _trace(self, tracer: Tracer, watch: Watch[Collector], event: HookEvent) -> None:
        for record, lines in tracer(watch, event):
            self._keep(record)
            if self._verbose.trace_file:
                self._verbose.trace_file.write(lines)
