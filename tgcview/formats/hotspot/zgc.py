"""ZGC's cycles, with or without generations."""

import re

from tgcview.events import gc
from tgcview.formats.hotspot.details import NUMBER, Details
from tgcview.formats.hotspot.pauses import allocated, copied

CYCLE = re.compile(
    r"(Garbage|Major|Minor) Collection \(((?:[^()]|\(\)){1,80})\)"
    rf"(?: (\d{{1,9}})M\((\d{{1,3}})%\)->(\d{{1,9}})M\((\d{{1,3}})%\)(?: ({NUMBER})s)?|( Aborted))?$",
    re.ASCII,
)
STALL = re.compile(rf"(Allocation|Relocation) Stall \((.{{0,300}})\) ({NUMBER})ms$")
ROWS = ("Capacity:", "Used:", "Live:", "Allocated:", "Promoted:", "Compacted:")
WORDS = ("Garbage", "Major", "Minor", "Max", "Allocation", "Relocation", "Promotion")
"""How the messages about a cycle begin."""
CELL = re.compile(r" (?:(?:(\d{1,9})|-\d{1,9})M \(-?\d+%\)|-(?= |$))", re.ASCII)
"""A figure that is negative or absent counts as 0."""
_MARK_START, _RELOCATE_END = 0, 3


class Tables:
    """The tables at the end of each cycle, or of each generation's part in one."""

    def __init__(self) -> None:
        self._part = "Heap"
        self._latest: dict[tuple[str, str], list[int]] = {}
        self._used: int | None = None
        self._allocated: int | None = None
        self._promoted: int | None = None
        self._kept = 0
        self._limit = (0, 0)
        """The highest percentage seen, and the size of heap that it implies."""

    def mark_startup(self) -> None:
        self._used = 0

    def begin(self, part: str) -> None:
        """Heap, Young or Old."""
        self._part = part

    def row(self, name: str, cells: list[int], generation: str) -> None:
        part = self._part if generation else "Heap"
        self._latest[part, name] = cells
        last = cells[_RELOCATE_END]
        if name == "Allocated:" and part != "Old" and (used := self._latest.get((part, "Used:"))):
            between = 0 if self._used is None else max(0, used[_MARK_START] - self._used)
            self._allocated, self._used = (self._allocated or 0) + between + last, used[_RELOCATE_END]
        elif name == "Promoted:":
            self._promoted = (self._promoted or 0) + last
        elif name == "Compacted:" and part == "Young":
            self._kept += last

    def collection(self, end: re.Match[str], duration_ms: float | None, details: Details) -> gc.Collection:
        before, after = int(end[3]) << 20, int(end[5]) << 20
        self._limit = max(
            self._limit,
            *((int(p), used * 100 // max(1, int(p))) for used, p in ((before, end[4]), (after, end[6]))),
        )
        capacity = self._cell("Heap", "Capacity:")
        total = max(self._limit[1] if capacity is None else capacity, after)
        minor = end[1] == "Minor"
        parts = () if minor else ("Heap",) if end[1] == "Garbage" else ("Young", "Old")
        lives = [live for part in parts if (live := self._cell(part, "Live:")) is not None]
        meta = details.spaces.get("metaspace")
        allocation = None if self._allocated is None else allocated(self._allocated, details)
        copying = None if self._promoted is None else copied(self._kept, self._promoted, details)
        self._allocated, self._promoted, self._kept = None, None, 0
        return gc.Collection(
            "concurrent young" if minor else "concurrent",
            duration_ms,
            gc.Heap(max(0, total - before), max(total, before), total_is_estimate=capacity is None),
            gc.Heap(
                total - after,
                total,
                metaspace_bytes=meta.after if meta else None,
                live_bytes=sum(lives) if lives and len(lives) == len(parts) else None,
                total_is_estimate=capacity is None,
            ),
            allocation,
            copying,
            phases=tuple(gc.Phase(*phase) for phase in details.phases.items()),
            references=tuple(details.references.values()),
            gc_threads=details.threads,
        )

    def _cell(self, part: str, name: str) -> int | None:
        cells = self._latest.get((part, name))
        return cells[_RELOCATE_END] if cells else None
