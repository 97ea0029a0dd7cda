"""Capabilities, and which events an environment gets."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from tgcview.ti.hooks import HookEvent
from tgcview.ti.jvmti import Capability, Code, JavaThread, JvmtiError, Phase
from tgcview.ti.jvmti.events import EVENTS, ExtensionEvent, ThreadEvent
from tgcview.vm.tooling.guard import Guard
from tgcview.vm.tooling.jvmti.base import EnvironmentPart, member, text
from tgcview.vm.tooling.services import Services

HookListener = tuple[type[HookEvent], Callable[[Any], None]]
"""A hook of the VM, and the listener that makes extension events of it."""


class Notification(EnvironmentPart):
    def __init__(self, services: Services, guard: Guard) -> None:
        super().__init__(services, guard)
        self._capabilities = Capability(0)
        self._callbacks: dict[type[ExtensionEvent], Callable[[Any], object]] = {}
        self._enabled: defaultdict[type[ExtensionEvent], set[JavaThread | None]] = defaultdict(set)
        self._connected: list[HookListener] = []
        guard.on_close.callback(self._dispose)

    def get_potential_extended_capabilities(self) -> Capability:
        potential = ~Capability.AUTO_TAG_OBJECTS if self._services.phase is Phase.LOAD else Capability(0)
        if self._services.tagger is None:
            potential |= Capability.AUTO_TAG_OBJECTS
        return potential | self._capabilities

    def get_extended_capabilities(self) -> Capability:
        return self._capabilities

    def add_extended_capabilities(self, capabilities: Capability) -> None:
        if missing := member(Capability, capabilities) & ~self.get_potential_extended_capabilities():
            raise JvmtiError(Code.NOT_AVAILABLE, f"{missing.name} cannot be had now")
        self._set_capabilities(self._capabilities | Capability(capabilities))

    def add_can_auto_tag_objects_capability(self) -> None:
        self.add_extended_capabilities(Capability.AUTO_TAG_OBJECTS)

    def relinquish_extended_capabilities(self, capabilities: Capability) -> None:
        self._set_capabilities(self._capabilities & ~member(Capability, capabilities))

    def get_extension_events(self) -> Mapping[str, type[ExtensionEvent]]:
        return dict(EVENTS)

    def set_extension_event_callback(self, event_id: str, callback: Callable[[Any], object] | None) -> None:
        event = self._event(event_id, callback is not None, Code.ILLEGAL_ARGUMENT)
        if callback is None:
            self._callbacks.pop(event, None)
            self._enabled[event].clear()
        elif callable(callback):
            self._callbacks[event] = callback
            self._enabled[event].add(None)
        else:
            raise JvmtiError(Code.ILLEGAL_ARGUMENT, f"{callback!r} is not a function")
        self._connect()

    def set_extended_event_notification_mode(
        self, enabled: bool, event_id: str, thread: JavaThread | None = None
    ) -> None:
        event = self._event(event_id, enabled, Code.INVALID_EVENT_TYPE)
        if thread is not None:
            self._thread(thread)
            if not issubclass(event, ThreadEvent):
                raise JvmtiError(Code.ILLEGAL_ARGUMENT, f"{event_id} does not belong to a thread")
        (self._enabled[event].add if enabled else self._enabled[event].discard)(thread)
        self._connect()

    def _listeners(self) -> list[HookListener]:
        """The hook listeners that the enabled events need. Each subclass adds its own."""
        return []

    def _wants(self, *events: type[ExtensionEvent]) -> bool:
        return any(
            e in self._callbacks and self._enabled[e] and e.needs in self._capabilities for e in events
        )

    def _send(self, event: ExtensionEvent) -> None:
        kind = type(event)
        if self._wants(kind) and not self._enabled[kind].isdisjoint((None, getattr(event, "thread", None))):
            self._guard.call(self._callbacks[kind], event)

    def _event(self, event_id: str, enabling: bool, unknown: Code) -> type[ExtensionEvent]:
        if text(event_id) not in EVENTS:
            raise JvmtiError(unknown, f"there is no event {event_id!r}")
        event = EVENTS[event_id]
        if enabling and event.needs not in self._capabilities:
            raise JvmtiError(Code.MUST_POSSESS_CAPABILITY, f"{event_id} needs Capability.{event.needs.name}")
        return event

    def _set_capabilities(self, capabilities: Capability) -> None:
        self._capabilities, services = capabilities, self._services
        if Capability.AUTO_TAG_OBJECTS in capabilities:
            services.tagger = self
        elif services.tagger is self:
            services.tagger, services.tags = None, set()
        self._connect()

    def _connect(self) -> None:
        """Register only the listeners that are needed, since each slows the VM down."""
        needed = self._listeners()
        for listener in self._connected:
            if listener not in needed:
                self._runtime.hooks.unregister(*listener)
        for listener in needed:
            if listener not in self._connected:
                self._runtime.hooks.register(*listener)
        self._connected = needed

    def _dispose(self) -> None:
        self._callbacks.clear()
        self._set_capabilities(Capability(0))
