"""The thirteen extension events. A callback gets one of these records.

An event's `needs` is the Capability that it requires: METHOD_EVENTS, INSTRUMENTABLE_OBJECT_ALLOC or
AUTO_TAG_OBJECTS.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from tgcview.ti.jvmti.records import Capability, EntryType, JavaThread


@dataclass(frozen=True)
class ExtensionEvent:
    id: ClassVar[str]
    needs: ClassVar[Capability] = Capability(0)


@dataclass(frozen=True)
class ThreadEvent(ExtensionEvent):
    """Can be turned on and off for each thread."""

    thread: JavaThread


@dataclass(frozen=True)
class CompilingStart(ExtensionEvent):
    id = "com.ibm.CompilingStart"
    method: int


@dataclass(frozen=True)
class CompilingEnd(ExtensionEvent):
    id = "com.ibm.CompilingEnd"
    method: int


@dataclass(frozen=True)
class MethodEntryExtended(ThreadEvent):
    """Not sent for the methods of a thread's main loop, which never return."""

    id = "com.ibm.MethodEntryExtended"
    needs = Capability.METHOD_EVENTS
    method: int
    type: EntryType


@dataclass(frozen=True)
class MethodExitNoRc(ThreadEvent):
    id = "com.ibm.MethodExitNoRc"
    needs = Capability.METHOD_EVENTS
    method: int


@dataclass(frozen=True)
class InstrumentableObjectAlloc(ThreadEvent):
    id = "com.ibm.InstrumentableObjectAlloc"
    needs = Capability.INSTRUMENTABLE_OBJECT_ALLOC
    object: int
    """Its address."""
    class_name: str
    size: int


@dataclass(frozen=True)
class ArrayClassLoad(ThreadEvent):
    """Sent before the first array of a class is allocated."""

    id = "com.ibm.ArrayClassLoad"
    class_name: str


@dataclass(frozen=True)
class AsyncEvent(ThreadEvent):
    """Sent when a signalled thread next runs. Its stack is then a sample of its time in Java code."""

    id = "com.ibm.AsyncEvent"


@dataclass(frozen=True)
class AutotaggedObjectAllocated(ThreadEvent):
    id = "com.ibm.AutotaggedObjectAllocated"
    needs = Capability.AUTO_TAG_OBJECTS
    tag: int
    class_name: str
    size: int


class ObjectRenameInfo(NamedTuple):
    old_auto_tag: int
    new_auto_tag: int
    """0 for an object that was deleted."""


@dataclass(frozen=True)
class ObjectsRenamed(ExtensionEvent):
    """Sent at the end of a pause. Apply the changes in order."""

    id = "com.ibm.ObjectsRenamed"
    needs = Capability.AUTO_TAG_OBJECTS
    renames: tuple[ObjectRenameInfo, ...]


@dataclass(frozen=True)
class _DumpEvent(ExtensionEvent):
    label: str
    """The dump's path."""
    event: str
    detail: str | None


@dataclass(frozen=True)
class VmDumpStart(_DumpEvent):
    id = "com.ibm.VmDumpStart"


@dataclass(frozen=True)
class VmDumpEnd(_DumpEvent):
    """Also sent after a dump that failed."""

    id = "com.ibm.VmDumpEnd"


@dataclass(frozen=True)
class GarbageCollectionCycleStart(ExtensionEvent):
    id = "com.ibm.GarbageCollectionCycleStart"
    cycle_type: str


@dataclass(frozen=True)
class GarbageCollectionCycleFinish(ExtensionEvent):
    id = "com.ibm.GarbageCollectionCycleFinish"
    cycle_type: str


EVENTS: dict[str, type[ExtensionEvent]] = {
    event.id: event
    for event in list(globals().values())
    if isinstance(event, type) and issubclass(event, ExtensionEvent) and "id" in vars(event)
}
