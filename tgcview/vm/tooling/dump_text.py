"""What the dumps say: a javacore in OpenJ9's tagged rows, and a heap dump in its classic text form."""

import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from tgcview.events.vm import VmInfo
from tgcview.formats.verbosegc.header import SIMULATED
from tgcview.ti import MemoryCategory
from tgcview.ti.jvmti import ThreadState
from tgcview.vm.collectors.base import Collector
from tgcview.vm.execution.engine import Execution
from tgcview.vm.execution.monitors import Monitor
from tgcview.vm.heap.classes import CLASSES, FILLER
from tgcview.vm.heap.layout import layout_of
from tgcview.vm.heap.objects import ObjectTable
from tgcview.vm.tooling import stacks
from tgcview.vm.tooling.dumps import ON_REQUEST, Dump

Row = tuple[str, str]
_PARTS = {"tenure": "Tenured ", "allocate": "Nursery ", "survivor": "Nursery "}
_STATES = {
    ThreadState.RUNNABLE: "R",
    ThreadState.BLOCKED_ON_MONITOR_ENTER: "B",
    ThreadState.PARKED: "P",
    ThreadState.IN_OBJECT_WAIT: "CW",
}
_QUEUES = (
    (ThreadState.BLOCKED_ON_MONITOR_ENTER, "3LKWAITERQ", "Waiting to enter:", "3LKWAITER"),
    (ThreadState.IN_OBJECT_WAIT, "3LKNOTIFYQ", "Waiting to be notified:", "3LKWAITNOTIFY"),
)


class Javacore:
    def __init__(self, info: VmInfo, collector: Collector, execution: Execution) -> None:
        self._info, self._collector, self._execution = info, collector, execution
        self._runtime = collector.runtime
        self._thread_dump = stacks.ThreadDump(self._runtime, execution)

    def lines(self, dump: Dump, categories: Sequence[MemoryCategory]) -> Iterator[str]:
        sections = {
            "TITLE": self._title(dump),
            "ENVINFO": self._environment(),
            "NATIVEMEMINFO": _categories(categories[0], 1),
            "MEMINFO": self._heap(),
            "LOCKS": self._locks(),
            "THREADS": self._threads(),
        }
        for name, rows in sections.items():
            for tag, text in (("0SECTION", f"{name} subcomponent dump routine"), *rows, ("NULL", "-" * 72)):
                yield f"{tag:<14} {' '.join(text.splitlines())}"
        yield "0SECTION       Javadump End section"

    def _title(self, dump: Dump) -> Iterator[Row]:
        now_s = (self._info.time_s or 0.0) + self._runtime.now_s
        if dump.event == ON_REQUEST:
            yield "1TISIGINFO", f"Dump Requested By User (00100000) Through {dump.detail}"
        else:
            message = ' "Java heap space"' if dump.event == "systhrow" else ""
            detail = f' Detail "{dump.detail}"{message}' if dump.detail else ""
            yield "1TISIGINFO", f'Dump Event "{dump.event}"{detail} received'
        if self._info.utc_offset_s is not None:
            yield "1TIDATETIMEUTC", f"Date: {_date(now_s - self._info.utc_offset_s)} (UTC)"
        yield "1TIDATETIME", f"Date: {_date(now_s)}"
        yield "1TIFILENAME", f"Javacore filename:    {dump.path}"

    def _environment(self) -> Iterator[Row]:
        info = self._info
        yield "1CIJAVAVERSION", f"{SIMULATED}{info.version}"
        yield "1CISTARTTIME", f"JVM start time: {_date(info.time_s or 0.0)}"
        yield "1CIPROCESSID", f"Process ID: {os.getpid()} (0x{os.getpid():X})"
        yield "1CIUSERARGS", "UserArgs:"
        # A javacore has the heap's limits only among the arguments, so the defaults go first.
        defaults = f"-Xgcpolicy:{info.policy}", f"-Xmx{info.max_heap_bytes}", f"-Xms{info.initial_heap_bytes}"
        for argument in (*defaults, *info.arguments, f"-Dsun.java.command={info.workload}"):
            yield "2CIUSERARG", argument
        yield "2CITARGETCPU", f"Target CPUs: {info.cpus}"

    def _heap(self) -> Iterator[Row]:
        heap = self._collector.occupancy()
        yield "1STHEAPTYPE", "Object Memory"
        layout = layout_of(self._collector)
        yield "1STHEAPSPACE", f"0x{1:016X} {'--':^18} {'--':^18} {'--':^18} {layout.name}"
        for region in map(layout.region, range(len(layout.starts))):
            numbers = region.id, region.start, region.start + region.size, region.size
            part = _PARTS.get(region.name, "") if layout.name == "Generational" else ""
            yield "1STHEAPREGION", f"{' '.join(f'0x{n:016X}' for n in numbers)} {layout.name}/{part}Region"
        # As in OpenJ9, the empty survivor space counts as in use.
        sizes = {
            "TOTAL": ("", heap.total_bytes),
            "INUSE": (" in use", heap.total_bytes - heap.free_bytes),
            "FREE": (" free", heap.free_bytes),
        }
        for tag, (words, size) in sizes.items():
            yield f"1STHEAP{tag}", f"{f'Total memory{words}:':<22}{size:>20} (0x{size:016X})"

    def _object(self, monitor: Monitor) -> str:
        return f"{monitor.name}@0x{stacks.monitor_object(self._runtime, monitor):016X}"

    def _locks(self) -> Iterator[Row]:
        thread_dump = self._thread_dump
        yield "1LKMONPOOLDUMP", "Monitor Pool Dump (flat & inflated object-monitors):"
        for monitor in (monitor for monitor in self._execution.profile.monitors.values() if not monitor.raw):
            owner = thread_dump.owners.get(monitor.name)
            held = (
                f'owner "{owner.name}", entry count {thread_dump.entry_count(monitor)}'
                if owner
                else "<unowned>"
            )
            yield "2LKMONINUSE", f"  sys_mon_t:0x{stacks.monitor_pointer(monitor):016X}:"
            yield "3LKMONOBJECT", f"    {self._object(monitor)}: {held}"
            for state, queue_tag, heading, tag in _QUEUES:
                if waiting := thread_dump.waiting(monitor, state):
                    yield queue_tag, f"      {heading}"
                    yield from ((tag, f'          "{thread.name}"') for thread in waiting)

    def _threads(self) -> Iterator[Row]:
        yield "1XMTHDINFO", "Thread Details"
        for thread in self._runtime.running:
            state, frames, name, _ = self._thread_dump.threads[thread]
            letters = next(letters for flag, letters in _STATES.items() if flag in state)
            pointer = stacks.thread_pointer(self._runtime, thread)
            yield "3XMTHREADINFO", f'    "{thread.name}" J9VMThread:0x{pointer:016X}, state:{letters}, prio=5'
            if name and letters != "R":
                owner = self._thread_dump.owners.get(name)
                how = "Blocked" if letters == "B" else "Waiting"
                by = f'"{owner.name}"' if owner else "<unowned>"
                monitor = self._object(self._execution.profile.monitors[name])
                yield "3XMTHREADBLOCK", f"    {how} on: {monitor} Owned by: {by}"
            size = (thread.tlh.stats + thread.tlh.earlier).total_bytes
            yield "3XMHEAPALLOC", f"          Heap bytes allocated since last GC cycle={size} (0x{size:X})"
            yield "3XMTHREADINFO3", "          Java callstack:"
            for method, location, _ in frames:
                compiled = "(Compiled Code)" if method in self._execution.compiler.bodies else ""
                where = "Native Method" if method.native else f"Bytecode PC:{location}{compiled}"
                yield "4XESTACKTRACE", f"              at {method.class_name}.{method.name}({where})"


def _date(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).strftime("%Y/%m/%d at %H:%M:%S:%f")[:-3]


def _categories(category: MemoryCategory, level: int) -> Iterator[Row]:
    yield _category(level, category.name, category.live_bytes_deep, category.live_allocations_deep)
    for child in category.children:
        yield from _categories(child, level + 1)
    if category.children and category.live_bytes_shallow:
        yield _category(level + 1, "Other", category.live_bytes_shallow, category.live_allocations_shallow)


def _category(level: int, name: str, size: int, allocations: int) -> Row:
    branch = f"{'|  ' * (level - 2)}+--" if level > 1 else ""
    return (
        f"{level}MEMUSER",
        f"{branch}{name}: {size:,} bytes / {allocations} allocation{'s' * (allocations != 1)}",
    )


def heap_dump(info: VmInfo, objects: ObjectTable) -> Iterator[str]:
    """Every object that no collection has freed yet, each followed by what it refers to."""
    yield f"// Version: {SIMULATED}{info.version}"
    addresses = objects.address[: objects.top].tolist()
    starts = objects.slot_start[: objects.top + 1].tolist()
    count = 0
    for row in range(1, objects.top):
        if (number := objects.java_class.item(row)) != FILLER:
            count += 1
            yield f"0x{addresses[row]:08X} [{objects.size.item(row)}] OBJ {CLASSES[number].name}"
            if targets := [
                target for target in objects.slots[starts[row] : starts[row + 1]].tolist() if target
            ]:
                yield "\t" + " ".join(f"0x{addresses[target]:08X}" for target in targets)
    yield f"// EOF:  Total 'Objects' : {count}"
