"""Trace and verbose GC subscribers, and the samplers."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tgcview import ti
from tgcview.events.base import Event
from tgcview.ti.hooks import VerboseGCOutput
from tgcview.ti.jvmti import AllocationSample, Code, EntryType, JvmtiError, StackSample
from tgcview.ti.jvmti.environment import TraceSubscriber, VerboseGCSubscriber
from tgcview.ti.records import Alarm
from tgcview.vm.execution.allocation_sampler import SAMPLE_BYTES, Allocations
from tgcview.vm.execution.code import Action
from tgcview.vm.execution.profile import Samples
from tgcview.vm.heap.classes import CLASSES
from tgcview.vm.tooling import subscribers
from tgcview.vm.tooling.guard import Guard
from tgcview.vm.tooling.jvmti.base import EnvironmentPart, text
from tgcview.vm.tooling.services import Services
from tgcview.vm.tooling.trace_engine import TraceEngine
from tgcview.vm.tracers import TRACERS

SAMPLERS = METHODS, ALLOCATIONS = "omrprof", "omralloc"


class Tracing(EnvironmentPart):
    def __init__(self, services: Services, guard: Guard) -> None:
        super().__init__(services, guard)
        self._sampling: set[str] = set()
        self._unsent: dict[ti.Subscription, tuple[Samples, Allocations]] = {}
        """The trace subscribers, and the samples that each has not had."""
        self._verbose: list[ti.Subscription] = []
        self._running: ti.Subscription | None = None
        self._leaving = False
        guard.on_close.callback(self._end_subscriptions)

    def set_vm_trace(self, option: str) -> None:
        engine = self._engine(Code.NOT_AVAILABLE)
        level, _, names = text(option).lower().partition("=")
        if level not in ("maximal", "minimal", "none") or not (names or level == "none"):
            raise JvmtiError(Code.ILLEGAL_ARGUMENT, "give maximal=NAMES, none=NAMES or none")
        words = names.strip("{}").split(",") if names and names != "all" else [*TRACERS, *SAMPLERS]
        try:
            if options := {word: level != "none" for word in words if word not in SAMPLERS}:
                engine.set_options(options)
        except ti.TIError:
            raise JvmtiError(
                Code.ILLEGAL_ARGUMENT, f"the names are {', '.join(TRACERS)}, {METHODS} and {ALLOCATIONS}"
            ) from None
        if named := set(SAMPLERS).intersection(words):
            self._execution.profile.catch_up()
            self._sampling = self._sampling - named if level == "none" else self._sampling | named
            self._share_samples()

    def register_trace_subscriber(
        self, description: str, subscriber: TraceSubscriber, alarm: Alarm | None = None
    ) -> ti.Subscription:
        engine = self._engine()

        def deliver(records: Sequence[Event]) -> object:
            return self._run(subscription, subscriber, (*self._take(*self._unsent[subscription]), *records))

        def ended(_: ti.Subscription) -> None:
            if alarm:
                alarm(subscription)

        subscription = self._subscription(description, subscriber, deliver, ended)
        self._execution.profile.catch_up()
        self._unsent[subscription] = Counter(), Counter()
        engine.subscribe(subscription)
        self._share_samples()
        return subscription

    def deregister_trace_subscriber(self, subscription: ti.Subscription) -> None:
        engine = self._engine()
        self._check_removable(
            subscription, [known for known in engine.subscriptions if known in self._unsent]
        )
        engine.unsubscribe(subscription)
        self._share_samples()

    def flush_trace_data(self) -> None:
        self._execution.profile.catch_up()
        try:
            self._engine().flush()
        except ti.TIError:
            raise JvmtiError(Code.INVALID_ENVIRONMENT, "there is no subscriber, or a flush is on") from None

    def get_trace_metadata(self) -> ti.TraceMetadata:
        enabled = (*self._engine().enabled, *(name for name in SAMPLERS if name in self._sampling))
        return ti.TraceMetadata(
            self._services.info, (*TRACERS, *SAMPLERS), enabled, tuple(self._services.methods)
        )

    def register_verbose_gc_subscriber(
        self, description: str, subscriber: VerboseGCSubscriber, alarm: Alarm | None = None
    ) -> ti.Subscription:
        self._engine(Code.NOT_AVAILABLE)
        subscription: ti.Subscription = self._subscription(
            description, subscriber, lambda xml: self._run(subscription, subscriber, xml), alarm
        )
        if not self._verbose:
            self._runtime.hooks.register(VerboseGCOutput, self._write_verbose)
        self._verbose.append(subscription)
        return subscription

    def deregister_verbose_gc_subscriber(self, subscription: ti.Subscription) -> None:
        self._check_removable(subscription, self._verbose)
        self._drop_verbose(subscription)

    def _engine(self, code: Code = Code.INVALID_ENVIRONMENT) -> TraceEngine:
        if not self._services.trace:
            raise JvmtiError(code, "the VM has no trace engine")
        return self._services.trace

    def _subscription(
        self, description: str, subscriber: object, deliver: Any, alarm: Alarm | None
    ) -> ti.Subscription:
        if not callable(subscriber):
            raise JvmtiError(Code.ILLEGAL_ARGUMENT, f"{subscriber!r} is not a function")
        return subscribers.guarded(self._guard, text(description), deliver, alarm)

    def _run(self, subscription: ti.Subscription, subscriber: Any, records: object) -> object:
        self._running, self._leaving = subscription, False
        try:
            result = subscriber(records)
        finally:
            self._running = None
        return Code.NOT_AVAILABLE if self._leaving else result

    def _check_removable(self, subscription: ti.Subscription, known: Sequence[ti.Subscription]) -> None:
        if subscription not in known:
            raise JvmtiError(Code.ILLEGAL_ARGUMENT, "unknown subscriber")
        if subscription is self._running:
            self._leaving = True
            raise JvmtiError(Code.NOT_AVAILABLE, "it is running, and ends when it returns")

    def _write_verbose(self, event: VerboseGCOutput) -> None:
        for subscription in list(self._verbose):
            with self._engine().callback():
                try:
                    if subscription in self._verbose:
                        subscription.subscriber(event.string)  # type: ignore[arg-type]
                except subscribers.Failed:
                    self._drop_verbose(subscription)
                    if subscription.alarm:
                        subscription.alarm(subscription)

    def _drop_verbose(self, subscription: ti.Subscription) -> None:
        self._verbose.remove(subscription)
        if not self._verbose:
            self._runtime.hooks.unregister(VerboseGCOutput, self._write_verbose)

    def _share_samples(self) -> None:
        subscribed = self._services.trace.subscriptions if self._services.trace else []
        self._unsent = {known: unsent for known, unsent in self._unsent.items() if known in subscribed}
        self._execution.profile.samplers.pop(self, None)
        self._execution.allocations.samplers.pop(self, None)
        if METHODS in self._sampling and self._unsent:
            self._execution.profile.samplers[self] = [each for each, _ in self._unsent.values()]
        if ALLOCATIONS in self._sampling and self._unsent:
            self._execution.allocations.samplers[self] = [each for _, each in self._unsent.values()]

    def _take(self, unsent: Samples, made: Allocations) -> list[StackSample | AllocationSample]:
        services, taken = self._services, list[StackSample | AllocationSample]()
        while made:
            (thread, step, java_class, size), samples = made.popitem()
            methods = tuple(services.method_ids[frame.method] for frame in step.stack)
            name = CLASSES[java_class].name
            taken.append(
                AllocationSample(
                    services.handles[thread], methods, name, size, samples, samples * SAMPLE_BYTES
                )
            )
        while unsent:
            (thread, step, compiled), samples = unsent.popitem()
            methods = tuple(services.method_ids[frame.method] for frame in step.stack)
            kind = EntryType.NATIVE if step.method.native else EntryType(compiled)
            taken.append(
                StackSample(services.handles[thread], step.action is not Action.REST, methods, kind, samples)
            )
        return taken

    def _end_subscriptions(self) -> None:
        for subscription in list(self._verbose):
            self._drop_verbose(subscription)
        for subscription in self._unsent:
            with suppress(ti.TIError):
                self._engine().unsubscribe(subscription)
        self._share_samples()
