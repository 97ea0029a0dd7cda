"""An object graph in columns. Objects are numbered from 0."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Column = NDArray[Any]
Progress = Callable[[float], None]
"""Gets the share of the work that is done. It may raise, to stop the work."""

WORD = 8
"""Sizes are counted in this many bytes, so that 32 bits hold any object's."""
NO_SLOT = 0xFFFF
THREAD = "a thread"
"""The label of a root that is a thread."""


class ObjectType(NamedTuple):
    name: str
    """As Java source spells it."""
    fields: tuple[str, ...] = ()
    """By slot, each as `Owner.field`."""
    static: bool = False
    """It is the type of one class's own object, and `fields` are that class's static fields."""
    extends: str = ""
    """The nearest superclass that is the JDK's, where the class itself is not."""


class Roots(NamedTuple):
    objects: Column
    labels: Column
    """Places in the graph's `root_labels`."""


def no_roots() -> Roots:
    return Roots(np.empty(0, np.int32), np.empty(0, np.uint16))


@dataclass
class Graph:
    types: list[ObjectType]
    type_of: Column
    """int32."""
    words: Column
    """uint32: each object's size in the heap."""
    starts: Column
    """uint32: where each object's references begin in `targets`, and then where the last one's end."""
    targets: Column
    """int32. Strong references only; -1 is none."""
    slots: Column
    """uint16, beside `targets`."""
    root_labels: list[str] = field(default_factory=list)
    roots: Roots = field(default_factory=no_roots)
    """Classes, threads and whatever else always holds."""
    locals: Roots = field(default_factory=no_roots)
    """The outermost frames' first. They come and go, so they count only for what nothing else holds."""
    weakly_held: Column | None = None
    """Given where the dump lacks its roots: the referents. Any other object that nothing holds is then a root."""
    thread_names: dict[int, str] = field(default_factory=dict)
    """For threads and for locals."""
    complete: bool = True
    """If not, what nothing refers to may be held by an object that is missing."""

    def __len__(self) -> int:
        return len(self.type_of)
