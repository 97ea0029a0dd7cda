"""What panes, reports and metrics see of the memory outside the heap."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from tgcview.analysis.trend import Point
from tgcview.events.off_heap import ClassLoaders, DirectBuffers, ResidentSample

PartName = Literal[
    "heap", "metaspace", "code", "stacks", "direct_buffers", "files", "other", "heap_and_other"
]


class Part(NamedTuple):
    name: PartName
    size_bytes: int
    change_bytes: int
    estimated: bool


class Level(NamedTuple):
    """A figure at the first and the latest reading."""

    first: int
    latest: int


@dataclass(frozen=True)
class OffHeapSummary:
    first_resident: ResidentSample | None = None
    resident: ResidentSample | None = None
    parts: tuple[Part, ...] = ()
    """They add up to the resident size."""
    outside_heap: tuple[Point, ...] = ()
    """Resident bytes over time, less the heap and mapped files."""
    classes: Level | None = None
    unloaded_classes: int | None = None
    buffers: DirectBuffers | None = None
    first_loaders: ClassLoaders | None = None
    loaders: ClassLoaders | None = None

    def as_json(self) -> dict[str, Any]:
        buffers, loaders = self.buffers, self.loaders
        return {
            "resident": [
                {"part": name, "bytes": size, "change_bytes": change, "estimated": estimated}
                for name, size, change, estimated in self.parts
            ],
            "direct_buffers": buffers
            and {"bytes": buffers.size_bytes, "count": buffers.count, "estimated": buffers.estimated},
            "classes": self.classes.latest if self.classes else None,
            "unloaded_classes": self.unloaded_classes,
            "class_loaders": loaders and {"count": loaders.loaders, "by_class": loaders.counts},
        }


def split(
    resident: ResidentSample, metaspace_bytes: int | None, buffer_bytes: int | None
) -> dict[PartName, int]:
    """The JVM's own figures include pages that are not resident, so they get no more than is left."""
    claims: dict[PartName, int | None] = {
        "files": resident.file_bytes,
        "heap": resident.heap_bytes,
        "code": resident.code_bytes,
        "stacks": resident.stack_bytes,
        "direct_buffers": buffer_bytes,
        "metaspace": metaspace_bytes,
    }
    left, parts = resident.total_bytes, {}
    for name, claim in claims.items():
        if claim is not None:
            parts[name] = max(0, min(claim, left))
            left -= parts[name]
    parts["heap_and_other" if resident.heap_bytes is None else "other"] = left
    return parts
