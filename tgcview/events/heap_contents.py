"""The summary of one heap's object graph. It has names of classes, fields and threads, and no other value."""

from tgcview.events.base import Reading, Record

TOP = -1
"""In place of a group: the roots."""


class ClassSize(Record, frozen=True):
    """Its fields are those of a JSON report."""

    name: str
    objects: int
    shallow_bytes: int
    retained_bytes: int
    """What would be freed with all its objects, each taken alone."""


class ObjectGroup(Record, frozen=True, omit_defaults=True):
    """The objects of one class that are reached in the same way. A collection includes its nodes and arrays."""

    parent: int
    """The group that dominates it: every strong path from a root goes through that one."""
    via: int
    """The group before it on a shortest path. It differs from `parent` where several hold these objects."""
    field: str
    """What refers to them: `Owner.field`, or a kind of root. Empty for elements, and where the dump has no names."""
    class_name: str
    objects: int
    own_bytes: int
    retained_bytes: int
    thread: str | None = None
    """For a thread, what its fields lead to, or what it holds in a local variable: the first such thread."""


class HeapContents(Reading, frozen=True):
    objects: int
    size_bytes: int
    held_bytes: int
    """What the roots hold strongly. The rest is garbage, or held only by soft, weak or final references."""
    classes: tuple[ClassSize, ...]
    """The largest first. The smallest may be left out."""
    groups: tuple[ObjectGroup, ...]
    """The dominator tree, without its smallest branches. `parent` and `via` are earlier places in it."""
    floor_bytes: int = 0
    """A group that was left out retains no more than this."""
    name: str = ""
    """Of the dump's file."""
    remarks: tuple[str, ...] = ()
    """What the dump lacks."""
    complete: bool = True
