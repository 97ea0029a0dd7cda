"""Heap dumps to object graphs. Recognising one imports nothing, since NumPy is slow to load."""

import mmap
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tgcview.formats.heapdump.common import ReadHeap

PHD_MAGIC = b"\0\x12portable heap dump"


def is_hprof(head: bytes) -> bool:
    return head.startswith(b"JAVA PROFILE 1.0")


def is_phd(head: bytes) -> bool:
    """The caller may have dropped leading NULs."""
    return head.startswith((PHD_MAGIC, PHD_MAGIC[1:]))


def read_hprof(data: mmap.mmap, progress: Callable[[float], None], most_objects: int) -> "ReadHeap":
    from tgcview.formats.heapdump.hprof import read

    return read(data, progress, most_objects)


def read_phd(
    data: mmap.mmap, progress: Callable[[float], None], most_objects: int, statics: bytes = b""
) -> "ReadHeap":
    from tgcview.formats.heapdump.phd import read

    return read(data, progress, most_objects, statics)
