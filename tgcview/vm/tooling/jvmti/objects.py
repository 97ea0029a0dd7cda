"""The heap: its totals and cycles, allocation events, and automatic tags. An object's tag is its address."""

from tgcview import ti
from tgcview.ti import hooks
from tgcview.ti.jvmti import CategoriesTruncated, Code, JvmtiError, events
from tgcview.vm.execution.events import Allocated, ClassFirstUsed
from tgcview.vm.heap.classes import CLASSES
from tgcview.vm.hooks import ExclusiveReleased
from tgcview.vm.tooling import memory
from tgcview.vm.tooling.guard import Guard
from tgcview.vm.tooling.jvmti.base import count
from tgcview.vm.tooling.jvmti.notification import HookListener, Notification
from tgcview.vm.tooling.services import Services


class Objects(Notification):
    def __init__(self, services: Services, guard: Guard) -> None:
        super().__init__(services, guard)
        self._renames: list[events.ObjectRenameInfo] = []

    def get_heap_free_memory(self) -> int:
        return self._services.collector.occupancy().free_bytes

    def get_heap_total_memory(self) -> int:
        return self._services.collector.occupancy().total_bytes

    def get_memory_categories(
        self, version: int = 1, max_categories: int | None = None
    ) -> list[ti.MemoryCategory]:
        if version != 1:
            raise JvmtiError(Code.UNSUPPORTED_VERSION, "memory categories have version 1")
        try:
            return memory.categories(self._services.category_rows(), count(max_categories, "max_categories"))
        except ti.CategoriesTruncated as error:
            raise CategoriesTruncated(error.written, error.total) from None

    def remove_all_tags(self) -> None:
        if self._services.tagger is self:
            self._services.tags = set()
        self._renames.clear()

    def _listeners(self) -> list[HookListener]:
        listeners = super()._listeners()
        if self._services.tagger is self:
            listeners += [(Allocated, self._tag), (ExclusiveReleased, self._report_renames)]
            listeners += [(hooks.ObjectDelete, self._deleted), (hooks.ObjectRename, self._moved)]
        if self._wants(events.InstrumentableObjectAlloc):
            listeners.append((Allocated, self._allocated))
        if self._wants(events.ArrayClassLoad):
            listeners.append((ClassFirstUsed, self._class_used))
        if self._wants(events.GarbageCollectionCycleStart, events.GarbageCollectionCycleFinish):
            listeners += [(hooks.GCCycleStart, self._cycle), (hooks.GCCycleEnd, self._cycle)]
        return listeners

    def _cycle(self, event: hooks.GCCycleStart | hooks.GCCycleEnd) -> None:
        ended = isinstance(event, hooks.GCCycleEnd)
        kind = events.GarbageCollectionCycleFinish if ended else events.GarbageCollectionCycleStart
        self._send(kind(event.cycle_type))

    def _class_used(self, event: ClassFirstUsed) -> None:
        if (name := CLASSES[event.java_class].name).endswith("[]"):
            self._send(events.ArrayClassLoad(self._current, name))

    def _allocated(self, event: Allocated) -> None:
        name = CLASSES[event.java_class].name
        self._send(events.InstrumentableObjectAlloc(self._current, event.address, name, event.size))

    def _tag(self, event: Allocated) -> None:
        self._services.tags.add(event.address)
        name = CLASSES[event.java_class].name
        self._send(events.AutotaggedObjectAllocated(self._current, event.address, name, event.size))

    def _deleted(self, event: hooks.ObjectDelete) -> None:
        self._rename(event.object, 0)

    def _moved(self, event: hooks.ObjectRename) -> None:
        self._rename(event.old_object, event.new_object)

    def _rename(self, old: int, new: int) -> None:
        tags = self._services.tags
        if old in tags:
            tags.remove(old)
            if new:
                tags.add(new)
            self._renames.append(events.ObjectRenameInfo(old, new))

    def _report_renames(self, _: ExclusiveReleased) -> None:
        renames, self._renames = tuple(self._renames), []
        if renames:
            self._send(events.ObjectsRenamed(renames))
