"""Methods: their names, and the events of entering, leaving and compiling them."""

from collections.abc import Sequence

from tgcview.ti.jvmti import Code, ControlOption, EntryType, JvmtiError, MethodNames, events
from tgcview.vm.execution.code import Action, Call, Method, Step
from tgcview.vm.execution.events import Compiling, Stepped
from tgcview.vm.tooling.guard import Guard
from tgcview.vm.tooling.jvmti.base import count, member
from tgcview.vm.tooling.jvmti.notification import HookListener, Notification
from tgcview.vm.tooling.services import Services

_RAM_METHODS, _RAM_METHOD_BYTES = 0x20_0000, 32


class Calls(Notification):
    def __init__(self, services: Services, guard: Guard) -> None:
        super().__init__(services, guard)
        self._inlining = self._direct_jni = False
        self._chosen: set[Method] | None = None
        """None unless notification is selective."""

    def allow_method_inlining_with_method_enter_exit(self) -> None:
        self._inlining = True

    def allow_direct_jni_with_method_enter_exit(self) -> None:
        self._direct_jni = True

    def set_vm_and_compiling_control_options(self, option: ControlOption) -> None:
        member(ControlOption, option)
        self._chosen = self._chosen or set()

    def set_method_selective_entry_exit_notification(self, method: int) -> None:
        self._selection().add(self._method(method))

    def clear_method_selective_entry_exit_notification(self, method: int) -> None:
        self._selection().discard(self._method(method))

    def get_j9method(self, method: int) -> int:
        self._method(method)
        return _RAM_METHODS + _RAM_METHOD_BYTES * method

    def get_method_and_class_names(
        self, ram_methods: Sequence[int], name_bytes: int | None = None
    ) -> tuple[list[MethodNames], int]:
        if not (
            isinstance(ram_methods, Sequence) and ram_methods and all(isinstance(p, int) for p in ram_methods)
        ):
            raise JvmtiError(Code.ILLEGAL_ARGUMENT, "give a sequence of one pointer or more")
        room, found, needed = count(name_bytes, "name_bytes"), [], 0
        for pointer in ram_methods:
            number, inside = divmod(pointer - _RAM_METHODS, _RAM_METHOD_BYTES)
            if inside or not (method := self._services.methods.get(number)):
                found.append(MethodNames(Code.INVALID_METHODID))
                continue
            names = method.class_name, method.name + method.signature
            needed += sum(len(name.encode()) + 1 for name in names)
            fits = room is None or needed <= room
            found.append(MethodNames(Code.NONE, *names) if fits else MethodNames(Code.OUT_OF_MEMORY))
        return found, needed

    def _selection(self) -> set[Method]:
        if self._chosen is None:
            raise JvmtiError(
                Code.NOT_AVAILABLE, "selective notification is set with the VM's control options"
            )
        return self._chosen

    def _called_directly(self, method: Method, caller: Method) -> bool:
        """Compiled code bypasses the VM for a native method, unless that would lose its events."""
        watched = self._wants(events.MethodEntryExtended, events.MethodExitNoRc)
        return (
            method.native and caller in self._execution.compiler.bodies and (self._direct_jni or not watched)
        )

    def _listeners(self) -> list[HookListener]:
        listeners = super()._listeners()
        if self._wants(events.MethodEntryExtended, events.MethodExitNoRc):
            listeners.append((Stepped, self._stepped))
        if self._wants(events.CompilingStart, events.CompilingEnd):
            listeners.append((Compiling, self._compiling))
        return listeners

    def _compiling(self, event: Compiling) -> None:
        kind = events.CompilingEnd if event.done else events.CompilingStart
        self._send(kind(self._services.method_ids[event.method]))

    def _stepped(self, event: Stepped) -> None:
        step, method = event.step, event.step.method
        if self._chosen is not None and method not in self._chosen:
            return
        if method.native and self._called_directly(method, step.stack[1].method):
            return
        number = self._services.method_ids[method]
        if step.action is Action.ENTER:
            self._send(events.MethodEntryExtended(self._current, number, self._entry_type(step)))
        else:
            self._send(events.MethodExitNoRc(self._current, number))

    def _entry_type(self, step: Step) -> EntryType:
        compiled = self._execution.compiler.bodies
        if step.method.native:
            return EntryType.NATIVE
        if self._inlining and step.call and step.call.inlinable and step.stack[1].method in compiled:
            whole = all(inner.inlinable for inner in step.call.body if isinstance(inner, Call))
            return EntryType.IN_LINE if whole else EntryType.PARTIAL_IN_LINE
        return EntryType.COMPILED if step.method in compiled else EntryType.INTERPRETED
