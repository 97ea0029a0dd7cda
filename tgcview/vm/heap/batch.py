"""A unit of a thread's work: objects to allocate in order, and where to store references to them."""

import enum
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tgcview.vm.heap.objects import Array

MAX_GROUPS = 4096


class JavaClass(enum.IntEnum):
    """Each has a name in `classes.py`. Those that the collectors treat specially come last."""

    OBJECT_ARRAY = enum.auto()
    BYTE_ARRAY = enum.auto()
    LONG_ARRAY = enum.auto()
    STRING = enum.auto()
    INTEGER = enum.auto()
    MAP_NODE = enum.auto()
    CLASS_DATA = enum.auto()
    REQUEST = enum.auto()
    ARRAY_LIST = enum.auto()
    CLASS_LOADER = enum.auto()
    LOCK = enum.auto()
    SOFT_REFERENCE = enum.auto()
    WEAK_REFERENCE = enum.auto()
    """The first slot of either kind gives the referent."""
    FINALIZABLE = enum.auto()


def array_bytes(content_bytes: Array) -> Array:
    """An 8-byte header, 8-byte alignment and a 16-byte minimum."""
    size: Array = np.maximum((content_bytes + 15) & ~7, 16)
    return size


class Store(NamedTuple):
    """As each of `objects` is allocated, it is written to its index of an array."""

    local: int | None
    """The thread's local variable that holds the array. With None, the indexes are of the locals."""
    indexes: Array
    objects: Array
    """Object numbers, ascending."""


@dataclass
class Batch:
    """Objects are numbered from 1. A slot holds 0 or the number of an earlier object of the batch."""

    sizes: Array
    classes: Array
    slot_start: Array
    slots: Array
    stores: list[Store] = field(default_factory=list)
    duration_s: float = 0.0
    """Its duration at the workload's allocation rate."""
    special: bool = False
    """Whether it has reference objects or finalizable ones."""


def reference_array(local: int, length: int, java_class: JavaClass = JavaClass.OBJECT_ARRAY) -> Batch:
    """`local = new Object[length]`, or an object of another class that has as many slots."""
    return Batch(
        sizes=array_bytes(np.array([4 * length])),
        classes=np.array([java_class]),
        slot_start=np.array([0, length], np.int32),
        slots=np.zeros(length, np.int32),
        stores=[Store(None, np.array([local]), np.array([1]))],
    )


class Member(NamedTuple):
    java_class: JavaClass
    size: int
    """0 for a member that a group lacks until it is given a size."""
    references: tuple[int | None, ...] = ()
    """For each slot, the index of an earlier member, or None."""


class Shape:
    """Objects that are allocated together, laid out once for the largest batch."""

    def __init__(self, *members: Member) -> None:
        self.members = members
        self.special = any(member.java_class >= JavaClass.SOFT_REFERENCE for member in members)
        self.sizes = np.tile(np.array([member.size for member in members], np.int32), (MAX_GROUPS, 1))
        self.classes = np.tile(np.array([member.java_class for member in members], np.uint8), MAX_GROUPS)
        self.slot_counts = np.tile([len(member.references) for member in members], MAX_GROUPS)
        self.slot_start = np.cumsum(np.append(0, self.slot_counts), dtype=np.int32)
        group = np.array([0 if to is None else to + 1 for m in members for to in m.references], np.int32)
        firsts = np.arange(MAX_GROUPS, dtype=np.int32)[:, None] * len(members)
        self.slots = np.where(group, group + firsts, 0).ravel()


class Groups:
    """Builds a batch of `count` groups of one shape. Set `sizes[group, member]`, then call `batch`."""

    def __init__(self, shape: Shape, count: int) -> None:
        self._shape = shape
        self._stores: list[Store] = []
        self.sizes = shape.sizes[:count].copy()

    def store(self, local: int | None, indexes: Array, groups: Array, member: int) -> None:
        self._stores.append(Store(local, indexes, groups * len(self._shape.members) + (member + 1)))

    def batch(self, duration_s: float) -> Batch:
        shape, sizes = self._shape, self.sizes.ravel()
        count = len(sizes)
        classes, slot_start = shape.classes[:count], shape.slot_start[: count + 1]
        slots = shape.slots[: slot_start[-1]]
        if np.count_nonzero(sizes) == count:
            return Batch(sizes, classes, slot_start, slots, self._stores, duration_s, shape.special)
        present = sizes > 0
        kept = np.flatnonzero(present)
        number = np.zeros(count + 1, np.int32)
        number[kept + 1] = np.arange(1, len(kept) + 1)
        counts = shape.slot_counts[:count]
        return Batch(
            sizes[kept],
            classes[kept],
            np.cumsum(np.append(0, counts[kept]), dtype=np.int32),
            number[slots[np.repeat(present, counts)]],
            [store._replace(objects=number[store.objects]) for store in self._stores],
            duration_s,
            shape.special,
        )
