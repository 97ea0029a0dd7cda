"""What the readers of both formats share."""

import mmap
import re
from typing import Literal, NamedTuple

from tgcview.errors import TgcviewError
from tgcview.formats.histogram import source_name
from tgcview.heap.graph import Graph

PIECE = 1 << 22
"""The bytes that one call of a compiled loop reads, between reports of progress."""
MAX_OBJECTS = 2_000_000_000
MAX_REFERENCES = 4_000_000_000
MAX_CLASSES = 2_000_000
MAX_NAME = 300
CLASS = "java.lang.Class"
CUT_SHORT = "The dump is cut short, so it lacks objects, and its holders may be wrong."
_HIDDEN_SUFFIX = re.compile(r"[+/.]0x[0-9a-f]+(?=;?$)")


class ReadHeap(NamedTuple):
    graph: Graph
    family: Literal["hotspot", "openj9"]
    utc_s: float | None
    remarks: tuple[str, ...]
    complete: bool


class Damaged(TgcviewError):
    """Its text follows the file's name."""

    def __init__(self, what: str, at: int) -> None:
        super().__init__(f"is a damaged heap dump: {what} at byte {at:,}.")


def check_size(objects: int, references: int, most_objects: int) -> None:
    if objects > MAX_OBJECTS or references > MAX_REFERENCES:
        raise TgcviewError(f"has more than {MAX_OBJECTS:,} objects or {MAX_REFERENCES:,} references.")
    if objects > most_objects:
        raise TgcviewError(
            f"has over {most_objects:,} objects, and the memory that is free here cannot hold more."
            " Open it on a machine with 50 bytes free for each object."
        )


def release(data: mmap.mmap, start: int, end: int) -> None:
    """Pages that were read would otherwise count as this process's memory."""
    start -= start % PIECE
    if start < min(end, len(data)):
        data.madvise(mmap.MADV_DONTNEED, start, min(end, len(data)) - start)


def text(raw: bytes) -> str:
    return raw[:MAX_NAME].decode(errors="replace")


def class_name(raw: bytes) -> str:
    """A lambda's class ends in its address, which differs from one dump's JVM to the next."""
    return source_name(_HIDDEN_SUFFIX.sub("", text(raw)).replace("/", "."))


def simple(name: str) -> str:
    return name.rpartition(".")[2]
