# cython: annotation_typing=False, infer_types=True
"""The detail lines of one GC(n), gathered until the line that ends it."""

import re

from tgcview.events import gc
from tgcview.formats.hotspot.line_shapes import LineShape

NUMBER = r"\d{1,12}[.,]\d{1,9}"
_NODE = re.compile(r"(\d{1,15}): (\d{1,15})->", re.ASCII)


def number(text: str) -> float:
    """Some JVMs write the decimal comma of their locale."""
    return float(text.replace(",", "."))


def to_microseconds(ms: float) -> float:
    """As `round(ms, 3)`, which takes many times as long."""
    return (ms * 1000 + 0.5) // 1 / 1000


class Space:
    """In bytes, or for G1 in regions."""

    def __init__(self, before: int, after: int, capacity_before: int, capacity: int) -> None:
        self.before, self.after = before, after
        self.capacity_before, self.capacity = capacity_before, capacity


class Details:
    def __init__(self, cause: str | None = None) -> None:
        self.began_at_line = 0
        """The first line of a pause that has not ended yet."""
        self.cause = cause
        self.spaces: dict[str, Space] = {}
        self.eden_by_node: tuple[tuple[int, int], ...] = ()
        self.phases: dict[str, float] = {}
        self.cpu_ms: tuple[float, float] | None = None
        self.threads: int | None = None
        self.tenure_age: int | None = None
        self.desired_survivor_bytes: int | None = None
        self.ages: dict[int, int] = {}
        self.tlabs: tuple[int, int, int, int] | None = None
        """Threads, refills, allocations outside, and bytes wasted."""
        self.references: dict[str, gc.References] = {}
        self.reference_ms: float | None = None
        self.warnings: list[str] = []
        self.text: list[str] = []


def take_regions(details: Details, line: str, shape: LineShape) -> None:
    if shape.has(4) and shape.word == "Eden":
        nodes = _NODE.findall(shape.text(line, 4))[:64]
        details.eden_by_node = tuple([(int(node), int(count)) for node, count in nodes])
    before, after, target = shape.integer(line, 1), shape.integer(line, 2), shape.integer(line, 3)
    details.spaces[shape.word] = Space(before, after, 0, target)


def take_generation(details: Details, line: str, shape: LineShape) -> None:
    before, after, capacity = shape.integer(line, 1), shape.integer(line, 3), shape.integer(line, 4)
    if shape.word == "Metaspace:":
        # With only one size in brackets, as in early releases of Java 11, that is the reserved one.
        role, capacity = "metaspace", capacity if shape.has(2) else 0
    else:
        role = "old" if shape.word in ("ParOldGen:", "PSOldGen:", "Tenured:", "CMS:") else "young"
    was = shape.integer(line, 2) if shape.has(2) else capacity
    details.spaces[role] = Space(before << 10, after << 10, was << 10, capacity << 10)


def take_z_metaspace(details: Details, line: str, shape: LineShape) -> None:
    details.spaces["metaspace"] = Space(0, shape.integer(line, 0) << 20, 0, shape.integer(line, 1) << 20)


def take_phase(details: Details, line: str, shape: LineShape) -> None:
    details.phases[shape.name(line)] = shape.decimal(line, 1)


def take_numbered_phase(details: Details, line: str, shape: LineShape) -> None:
    # At debug level, the parts of a phase have its number too, and end before it.
    numbered = shape.name(line)[:8]
    for name in list(details.phases):
        if name.startswith(numbered):
            del details.phases[name]
    take_phase(details, line, shape)


def take_cpu(details: Details, line: str, shape: LineShape) -> None:
    user_ms, system_ms = int(shape.decimal(line, 0) * 1000 + 0.5), int(shape.decimal(line, 1) * 1000 + 0.5)
    details.cpu_ms = (user_ms, system_ms)


def take_workers(details: Details, line: str, shape: LineShape) -> None:
    details.threads = shape.integer(line, 0)


def take_threshold(details: Details, line: str, shape: LineShape) -> None:
    details.tenure_age = shape.integer(line, 0)


def take_desired(details: Details, line: str, shape: LineShape) -> None:
    details.desired_survivor_bytes, details.tenure_age = shape.integer(line, 0), shape.integer(line, 1)


def take_age(details: Details, line: str, shape: LineShape) -> None:
    details.ages[shape.integer(line, 0)] = shape.integer(line, 1)


def take_tlabs(details: Details, line: str, shape: LineShape) -> None:
    wasted = shape.integer(line, 3) + shape.integer(line, 4) + shape.integer(line, 5)
    details.tlabs = (shape.integer(line, 0), shape.integer(line, 1), shape.integer(line, 2), wasted)


def take_references(details: Details, line: str, shape: LineShape) -> None:
    kind = shape.name(line).lower().replace("final", "finalizable")
    details.references[kind] = gc.References(kind, shape.integer(line, 1), enqueued=shape.integer(line, 2))


def take_reference_counts(details: Details, line: str, shape: LineShape) -> None:
    for field, kind in enumerate(("soft", "weak", "finalizable", "phantom"), 1):
        seen, count = details.references.get(kind), shape.integer(line, field)
        details.references[kind] = (
            gc.References(kind, seen.candidates if seen else None, enqueued=count)
            if shape.word == "Enqueued"
            else gc.References(kind, count)
        )


def take_reference_time(details: Details, line: str, shape: LineShape) -> None:
    details.reference_ms = shape.decimal(line, 0)


def take_exhausted(details: Details, line: str, shape: LineShape) -> None:
    details.warnings.append(gc.EVACUATION_FAILURE)
