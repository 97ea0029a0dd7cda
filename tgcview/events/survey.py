"""One walk of the whole heap."""

from tgcview.events.base import Reading, Record
from tgcview.events.vm import ClassCount

FULL_CELL = 255


class HeapMap(Record, frozen=True):
    """A range of the heap in equal cells. Each cell has a byte of each kind: its share, out of FULL_CELL.

    The rest of the cell is free.
    """

    name: str
    size_bytes: int
    live: bytes
    dead: bytes
    dark: bytes


class RegionUse(Record, frozen=True):
    """All the regions of one name."""

    name: str
    regions: int
    size_bytes: int
    live_bytes: int
    dead_bytes: int
    """Objects that no root reaches, and that have yet to be collected."""
    dark_bytes: int
    free_bytes: int
    """It includes the unused ends of TLHs."""
    holes: int
    """Free stretches."""
    largest_hole_bytes: int


class RootUse(Record, frozen=True):
    """All the roots of one kind. An object counts once, for the nearest root."""

    kind: str
    strong: bool
    roots: int
    held_objects: int
    held_bytes: int


class Holder(Record, frozen=True):
    """A root variable, across all the threads that have it, or else all the unnamed roots of one kind."""

    kind: str
    name: str
    threads: tuple[str, ...]


class Holding(Record, frozen=True):
    holder: Holder
    objects: int
    size_bytes: int


class Step(Record, frozen=True):
    via: str
    """The field or the index that leads here from the step before, as Java spells it: .body, [7]."""
    class_name: str
    address: int
    size_bytes: int
    weak: bool = False
    """It is the referent of a soft or a weak reference."""


class RootPath(Record, frozen=True):
    """The objects of a class that one variable holds through the same chain of classes, and an example."""

    class_name: str
    objects: int
    size_bytes: int
    holder: Holder
    steps: tuple[Step, ...]
    omitted_steps: int = 0
    """How many steps of a long path are left out, just before its last."""


class HeapSurvey(Reading, frozen=True):
    maps: tuple[HeapMap, ...]
    regions: tuple[RegionUse, ...]
    live: tuple[ClassCount, ...]
    """The largest first. An array counts with its arraylet leaves."""
    dead: tuple[ClassCount, ...]
    roots: tuple[RootUse, ...]
    holdings: tuple[Holding, ...]
    """The largest few."""
    paths: tuple[RootPath, ...]
    """The heaviest few of each class, the heaviest first."""


class WalkRefused(Reading, frozen=True):
    reason: str
