"""The eleven functions of OpenJ9's heap iterator, and the same walks in batches.

A walk is an iterator, so leaving the loop stops it early. An object is known by its address, which holds
until the next collection.
"""

import enum
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

Column: TypeAlias = "NDArray[Any]"


class Scan(enum.Flag):
    """The kinds of root, with the values of the SCAN_* constants."""

    CLASSES = 0x1
    VM_CLASS_SLOTS = 0x2
    CLASS_LOADERS = 0x4
    THREADS = 0x8
    FINALIZABLE_OBJECTS = 0x10
    JNI_GLOBAL = 0x20
    STRING_TABLE = 0x40
    UNFINALIZED = 0x400
    MONITORS = 0x800
    JNI_WEAK = 0x1000
    DEBUGGER = 0x2000
    DEBUGGER_CLASS_REF = 0x4000
    REMEMBERED_SET = 0x8000
    OBJECT_TAG_TABLE = 0x10000
    OWNABLE_SYNCHRONIZERS = 0x20000
    ALL = 0x3FC7F


class Walk(enum.Flag):
    """The j9mm_iterator_flag_* constants."""

    NONE = 0
    INCLUDE_HOLES = 1
    INCLUDE_ARRAYLET_LEAVES = 2
    EXCLUDE_NULL_REFS = 4
    REGIONS_READ_ONLY = 8
    """The regions are only listed: walking their objects is refused."""


class Content(enum.IntEnum):
    """What a range of addresses holds. All but OBJECT are holes."""

    OBJECT = 0
    FREE = 1
    DARK_MATTER = 2
    """Unused, but not allocatable until a collection."""
    THREAD_CACHE = 3
    """The part of a TLH that its thread has yet to use."""


class SlotKind(enum.IntEnum):
    OBJECT = 1
    ARRAYLET_LEAF = 2
    REFERENT = 3
    """The first slot of a soft or weak reference, which does not keep its target alive."""


class Heap(NamedTuple):
    name: str
    id: int


class Space(NamedTuple):
    name: str
    id: int
    class_pointer_offset: int
    class_pointer_size: int
    reference_scale: int
    reference_displacement: int
    reference_size: int


class Region(NamedTuple):
    name: str
    id: int
    start: int
    size: int
    object_alignment: int
    object_minimum_size: int
    """The cell size, under metronome. Both are 0 for a free region and for an arraylet leaf."""
    spine: int | None = None
    """For an arraylet leaf, the address of its array."""
    read_only: bool = False


class JavaClass(NamedTuple):
    name: str
    """As Java source spells it."""
    fields: tuple[str, ...] = ()
    """The names of its slots. An array has none."""


class HeapObject(NamedTuple):
    """An object, live or dead, or a hole."""

    address: int
    size: int
    """Bytes in its region: a whole cell under metronome, and only the spine of an arraylet."""
    content: Content = Content.OBJECT
    java_class: JavaClass | None = None

    @property
    def is_object(self) -> bool:
        return self.content is Content.OBJECT


class Root(NamedTuple):
    address: int
    kind: Scan
    strong: bool
    is_class: bool
    """The slot holds a class. The address is then that of its java.lang.Class."""
    name: str = ""
    """The variable's name, if it has one."""
    thread: str | None = None


@dataclass(slots=True, eq=False)
class Slot:
    """A reference in an object. Assigning to `target` writes it back, through the collector's barriers."""

    index: int
    field_address: int
    kind: SlotKind
    _target: int | None
    _write: Callable[["Slot", int | None], None]

    @property
    def target(self) -> int | None:
        return self._target

    @target.setter
    def target(self, address: int | None) -> None:
        self._write(self, address)
        self._target = address


class ObjectBatch(NamedTuple):
    """HeapObjects as NumPy columns."""

    addresses: Column
    sizes: Column
    contents: Column
    classes: Column
    """Indexes into `HeapIterator.classes`, and 0 for a hole."""


class SlotBatch(NamedTuple):
    """Slots as NumPy columns, in the order of their objects."""

    holders: Column
    """Indexes into the addresses that were given."""
    indexes: Column
    targets: Column
    """0 for null."""
    kinds: Column


class HeapIterator(ABC):
    """Heaps, spaces and regions can be listed at any time except in the middle of a collection. A call that
    touches objects needs exclusive access until its walk ends, or it fails with NOT_AVAILABLE.
    An address or a descriptor that the heap does not have gives ILLEGAL_ARGUMENT."""

    classes: Sequence[JavaClass]

    @abstractmethod
    def exclusive(self) -> AbstractContextManager[None]:
        """Stop the application during a `with` block, at no cost in VM time. Blocks nest.

        A listener of a hook at the start or the end of a collection has exclusive access already.
        """

    @abstractmethod
    def heaps(self) -> Iterator[Heap]: ...

    @abstractmethod
    def spaces(self, heap: Heap) -> Iterator[Space]: ...

    @abstractmethod
    def regions(self, space: Space, flags: Walk = Walk.NONE) -> Iterator[Region]:
        """The committed regions, in address order."""

    @abstractmethod
    def region_for(self, address: int) -> Region | None: ...

    @abstractmethod
    def roots(self, scan: Scan = Scan.ALL) -> Iterator[Root]:
        """Null slots are left out."""

    @abstractmethod
    def region_objects(self, region: Region, flags: Walk = Walk.NONE) -> Iterator[HeapObject]:
        """In address order. With their holes they cover the region, unless it is an arraylet leaf."""

    @abstractmethod
    def all_objects(self, flags: Walk = Walk.NONE) -> Iterator[HeapObject]: ...

    @abstractmethod
    def ownable_synchronizers(self) -> Iterator[HeapObject]:
        """The locks of java.util.concurrent."""

    @abstractmethod
    def object_at(self, address: int) -> HeapObject: ...

    @abstractmethod
    def object_slots(self, holder: HeapObject, flags: Walk = Walk.NONE) -> Iterator[Slot]:
        """The pointers to an arraylet's leaves come last, and cannot be written."""

    @abstractmethod
    def abandon_object(self, region: Region, dead: HeapObject) -> None:
        """Turn an object into dark matter. ILLEGAL_ARGUMENT: it is reachable, or not in this region."""

    @abstractmethod
    def object_batches(self, region: Region | None = None, flags: Walk = Walk.NONE) -> Iterator[ObjectBatch]:
        """`region_objects`, or without a region `all_objects`, many at a time."""

    @abstractmethod
    def slot_batch(self, addresses: Column, flags: Walk = Walk.NONE) -> SlotBatch:
        """`object_slots` for many objects at once, for reading."""
