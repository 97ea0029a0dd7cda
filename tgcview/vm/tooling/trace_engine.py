"""Attaches the tracers that are on, buffers their records, and hands them to subscribers."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from tgcview.events.base import Event
from tgcview.events.options import OPTIONS
from tgcview.events.vm import TraceState, VmInfo
from tgcview.ti import ErrorCode, Subscription, TIError
from tgcview.ti.hooks import HookEvent
from tgcview.vm.collectors.base import Collector
from tgcview.vm.tracers import TRACERS, Tracer
from tgcview.vm.tracers.verbose import VerboseGC
from tgcview.vm.tracers.view import VmView
from tgcview.vm_protocol.options import trace_option


class TraceEngine:
    """The buffer is emptied at the end of every pause, so it holds one pause's records at most."""

    def __init__(self, collector: Collector, vm: VmInfo) -> None:
        self._collector = collector
        self.verbose = VerboseGC(collector, vm, self.publish)
        self._listeners: dict[str, dict[type[HookEvent], Callable[[Any], None]]] = {}
        self._flushing = threading.Lock()
        self._calling_thread: int | None = None
        self.lock = threading.RLock()
        self.buffer: list[Event] = []
        self.subscriptions: list[Subscription] = []
        self.enabled: tuple[str, ...] = ()
        self.set_options(dict.fromkeys(collector.runtime.options.traces, True))

    @property
    def inside_callback(self) -> bool:
        return self._calling_thread == threading.get_ident()

    def subscribe(self, subscription: Subscription) -> None:
        with self.lock:
            self.subscriptions.append(subscription)

    def unsubscribe(self, subscription: Subscription) -> None:
        with self.lock:
            if subscription not in self.subscriptions:
                raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "unknown subscriber")
            self.subscriptions.remove(subscription)
            if subscription.alarm:
                # There is nowhere to report a failure of the alarm itself.
                with self.callback(), suppress(Exception):
                    subscription.alarm(subscription)

    def set_options(self, options: Mapping[str, bool]) -> None:
        wanted = {}
        for word, on in options.items():
            name = trace_option(str(word))
            if name is None or not isinstance(on, bool):
                raise TIError(ErrorCode.ILLEGAL_ARGUMENT, f"cannot set trace option {word!r} to {on!r}")
            wanted[name] = on
        with self.lock:
            for name, on in wanted.items():
                self._switch(name, on)
            self.enabled = tuple(name for name in TRACERS if wanted.get(name, name in self.enabled))
            self.publish(TraceState(self.enabled))

    def flush(self) -> None:
        if not self.subscriptions:
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "no record subscriber is registered")
        if not self._flushing.acquire(blocking=False):
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "another flush is in progress")
        try:
            self.publish(self.verbose.heap_sample())
        finally:
            self._flushing.release()

    def _switch(self, name: str, on: bool) -> None:
        """An option that is off has no listener. As in OpenJ9, one of another policy prints nothing."""
        runtime = self._collector.runtime
        if not on:
            for hook, listener in self._listeners.pop(name, {}).items():
                runtime.hooks.unregister(hook, listener)
        elif name not in self._listeners and runtime.options.policy in OPTIONS[name].policies:
            view = VmView(self._collector, self.verbose.epoch_s)
            listeners = self._listeners[name] = {}
            for hook, tracer in TRACERS[name].items():
                listeners[hook] = partial(self._trace, tracer, view)
                runtime.hooks.register(hook, listeners[hook])

    def _trace(self, tracer: Tracer, view: VmView[Collector], event: HookEvent) -> None:
        for record, lines in tracer(view, event):
            with self.lock:
                self.buffer.append(record)
            if self.verbose.trace_file:
                self.verbose.trace_file.write(lines)

    def publish(self, event: Event) -> None:
        with self.lock:
            records, self.buffer = (*self.buffer, event), []
            for subscription in list(self.subscriptions):
                try:
                    with self.callback():
                        # An earlier subscriber may have ended this one.
                        if subscription in self.subscriptions:
                            subscription.subscriber(records)
                except Exception:
                    self.unsubscribe(subscription)

    @contextmanager
    def callback(self) -> Iterator[None]:
        with self.lock:
            outer, self._calling_thread = self._calling_thread, threading.get_ident()
            try:
                yield
            finally:
                self._calling_thread = outer
