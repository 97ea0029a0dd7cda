"""What a dump would need, and whether the disk and the memory can take that."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import psutil

from tgcview import units
from tgcview.events.vm import ClassHistogram
from tgcview.heap import kinds
from tgcview.sources.files.heap_dumps import BYTES_PER_OBJECT
from tgcview.sources.jvm.cgroup import Cgroup
from tgcview.sources.jvm.dumping.places import Place

MIB = 1 << 20
SPARE_DISK_BYTES = 128 * MIB
"""Left for the application's own files."""
SPARE_MEMORY_BYTES = 48 * MIB
"""Left in a container: for the VM's buffers, and for the pages that are written but not yet on the disk."""
_ANALYSER_BYTES = 64 * MIB
"""Python and NumPy."""
_NAMES_BYTES = 16 * MIB
"""HPROF also has every name that the VM knows."""
_SMALLEST_OBJECT = 16


class Need(NamedTuple):
    disk_bytes: int
    memory_bytes: int
    """For the analysis."""


class Memory(NamedTuple):
    """What is free, within any container's limit."""

    jvm_bytes: int
    own_bytes: int


def free_memory(pid: int) -> Memory:
    machine = psutil.virtual_memory().available
    free = (Cgroup(each).free_bytes() for each in (pid, os.getpid()))
    return Memory(*(machine if each is None else min(machine, each) for each in free))


def at_most(family: str, java: int | None, heap_bytes: int) -> Need:
    """For a heap of this size that is all small objects."""
    return _need(family, java, heap_bytes // _SMALLEST_OBJECT, heap_bytes, 0, 0)


def counted(family: str, java: int | None, histogram: ClassHistogram) -> Need:
    """OpenJ9's histogram lacks the arrays' sizes. The spare room, and the checks while it runs, have to cover those."""
    arrays = [each for each in histogram.classes if each.name.endswith("[]")]
    values = sum(each.size_bytes for each in arrays if kinds.kind_of(each.name) == kinds.VALUES)
    references = sum(each.size_bytes for each in arrays) - values
    return _need(family, java, histogram.total_objects, histogram.total_bytes - values, values, references)


def _need(family: str, java: int | None, objects: int, other: int, values: int, references: int) -> Need:
    """The last three are bytes: in all but arrays of primitives, in those, and in arrays of references."""
    memory = _ANALYSER_BYTES + BYTES_PER_OBJECT * objects + 3 * references
    if family == "openj9":
        return Need(MIB + 8 * objects + other, memory)
    # HPROF has a header of 25 bytes where the heap has 12, and references of 8 bytes where it has 4.
    disk = _NAMES_BYTES + objects + values + 2 * other
    # Newer releases write the objects to separate files first, and then copy those.
    return Need(disk * (1 if java and java < 21 else 2), memory)


class Plan(NamedTuple):
    place: Place | None
    """None if the JVM cannot safely write a dump."""
    problem: str | None
    """Why it cannot be written, or why it cannot be analysed."""


def plan(need: Need, places: Sequence[Place], memory: Memory) -> Plan:
    if not places:
        return Plan(None, "the JVM has no folder to write to (tried its TMPDIR, /tmp, /var/tmp and its own)")
    plans = [_plan_for(need, place, memory) for place in places]
    return min(plans, key=lambda each: (each.place is None, each.problem is not None))


def _plan_for(need: Need, place: Place, memory: Memory) -> Plan:
    disk, held = units.size(need.disk_bytes), need.disk_bytes * place.in_memory
    if need.disk_bytes > (room := place.free_bytes - spare_in(place)):
        return Plan(None, f"a dump may take {disk}, and {place.inner} has room for only {units.size(room)}")
    if held + SPARE_MEMORY_BYTES > memory.jvm_bytes:
        what = f"writing a dump needs {units.size(SPARE_MEMORY_BYTES)} of memory"
        if held:
            what = f"a dump may take {disk} in {place.inner}, which counts as memory"
        return Plan(None, f"{what}, and the JVM has only {units.size(memory.jvm_bytes)} left")
    # The two may share a container, so a dump in memory counts here too.
    if held + need.memory_bytes + SPARE_MEMORY_BYTES > memory.own_bytes:
        return Plan(
            place,
            f"analysing a dump may take {units.size(held + need.memory_bytes + SPARE_MEMORY_BYTES)} of memory,"
            f" and tgcview has only {units.size(memory.own_bytes)} left",
        )
    return Plan(place, None)


def spare_in(place: Place) -> int:
    """A small volume, such as a container's /tmp, keeps a quarter of its room."""
    return min(SPARE_DISK_BYTES, place.free_bytes // 4)
