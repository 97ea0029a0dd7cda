# cython: annotation_typing=False, infer_types=True
"""A `Pause` line and its details, as a Collection."""

import re
from functools import lru_cache

from tgcview.events import gc
from tgcview.events.base import Record
from tgcview.events.gc import Allocation, Collection, Copying, Heap, Phase
from tgcview.formats.hotspot.details import NUMBER, Details, Space
from tgcview.formats.hotspot.header import SIZE, Header

_NAME = r"[A-Z][A-Za-z ]{0,40}?(?: \((?:[^()]|\(\)){1,80}\)){0,4}"
PAUSE = re.compile(
    rf"Pause ({_NAME})(?:(?: ({SIZE})->({SIZE})\(({SIZE})\))?(?: \({NUMBER}s, {NUMBER}s\))?,? ({NUMBER}) ?ms|"
    rf"(?: \({NUMBER}s\))?)$",
    re.ASCII,
)
"""A line with no duration marks the start of the pause."""

_BRACKETS = re.compile(r" \(((?:[^()]|\(\))+)\)")
_G1_KINDS = ("Normal", "Concurrent Start", "Prepare Mixed", "Mixed", "Concurrent End")
_SHENANDOAH = ("Init ", "Final ", "Verify ", "Degenerated")
_NO_SPACE = Space(0, 0, 0, 0)
_MIB = 1 << 20
_LARGEST_REGION = 512 << 20


class Title(Record, frozen=True):
    type: str
    cause: str | None
    warnings: tuple[str, ...]
    policy: str | None
    """The collector, if only one has this kind of pause."""
    starts_marking: bool = False


@lru_cache(maxsize=512)
def title(text: str) -> Title:
    name, remarks = text.partition(" (")[0], _BRACKETS.findall(text)
    if name.startswith(_SHENANDOAH):
        if name.startswith("Degenerated"):
            kind = "degenerated young" if "Young" in remarks else "degenerated"
            return Title(kind, "Allocation Failure", (gc.DEGENERATED,), "Shenandoah")
        return Title(name.lower(), None, (), "Shenandoah")
    if name.startswith(("Mark ", "Relocate ")):
        return Title(name.lower(), None, (), "ZGC")
    failures = [remark for remark in remarks if remark.startswith("Evacuation Failure")]
    cause = next((remark for remark in remarks if remark not in (*_G1_KINDS, *failures)), None)
    g1 = "(G1 " in text or any(remark in _G1_KINDS for remark in remarks)
    # Java 9 and 10 call G1's concurrent start an initial mark. CMS's has no cause.
    initial_mark = name == "Initial Mark" and cause is not None
    return Title(
        "mixed" if "Mixed" in remarks else "young" if initial_mark else name.lower(),
        cause,
        tuple(gc.PINNED if each.endswith(": Pinned") else gc.EVACUATION_FAILURE for each in failures),
        "G1" if g1 else None,
        initial_mark or "Concurrent Start" in remarks,
    )


class Sizes:
    def __init__(self, before: int, after: int, committed: int) -> None:
        self.before, self.after, self.committed = before, after, committed


class Meter:
    """Follows the heap from pause to pause. What it grew by between two is what was allocated."""

    def __init__(self, header: Header) -> None:
        self.used: int | None = None
        self._header = header
        self._region_bytes = _MIB
        self._before_bytes = self._after_bytes = 0
        """What was used around the latest collection."""

    def collection(
        self, kind: str, duration_ms: float, sizes: Sizes | None, details: Details, warnings: tuple[str, ...]
    ) -> Collection:
        before = after = allocation = copying = None
        if sizes is not None:
            before, after, copying = self._heaps(kind, sizes, details, warnings)
            if self.used is not None:
                allocation = allocated(max(0, self._before_bytes - self.used), details)
            self.used = self._after_bytes
        user_ms, system_ms = details.cpu_ms or (None, None)
        return Collection(
            kind,
            duration_ms,
            before,
            after,
            allocation,
            copying,
            phases=tuple([Phase(name, ms) for name, ms in details.phases.items()]),
            references=tuple(details.references.values()) if details.references else (),
            user_ms=user_ms,
            system_ms=system_ms,
            gc_threads=details.threads,
            eden_by_node=details.eden_by_node,
            reference_ms=details.reference_ms,
        )

    def _heaps(
        self, kind: str, sizes: Sizes, details: Details, warnings: tuple[str, ...]
    ) -> tuple[Heap, Heap, Copying | None]:
        spaces = details.spaces
        young, old, humongous = spaces.get("young"), spaces.get("old"), None
        kept: int | None = None
        promoted: int | None = None
        if young is not None and old is not None:
            # These are in KiB, where the pause's own line has whole MiB.
            whole = Space(
                young.before + old.before,
                young.after + old.after,
                young.capacity_before + old.capacity_before,
                young.capacity + old.capacity,
            )
            # A young collection that turned into a full one at once has copied nothing.
            kept, promoted = young.after if young.after < young.before else 0, max(0, old.after - old.before)
        else:
            whole = Space(sizes.before, sizes.after, sizes.committed, sizes.committed)
            young = old = None
            survivor, tenured = spaces.get("Survivor"), spaces.get("Old")
            if survivor is not None and tenured is not None and "Eden" in spaces:
                region = self._region(sizes, details)
                young, old, humongous = _g1_spaces(whole, details, region)
                kept = survivor.after * region
                # Otherwise old regions were freed too, or young ones became old where they lay.
                if kind == "young" and not warnings:
                    promoted = max(0, tenured.after - tenured.before) * region
        copying = None
        if kind in ("young", "mixed") and (kept is not None or details.tenure_age is not None):
            copying = copied(
                0 if warnings and gc.PROMOTION_FAILURE in warnings else kept or 0, promoted, details
            )
        self._before_bytes, self._after_bytes, meta = whole.before, whole.after, spaces.get("metaspace")
        before = _heap(whole, young, old, humongous, meta, False)
        return before, _heap(whole, young, old, humongous, meta, True), copying

    def _region(self, sizes: Sizes, details: Details) -> int:
        """A rotated file lacks the header. The size is a power of two, and regions in use are over half full."""
        if logged := self._header.region_bytes:
            return min(logged, _LARGEST_REGION)
        regions = 0
        for name, space in details.spaces.items():
            if name != "metaspace":
                regions += space.before
        while (
            regions and self._region_bytes < _LARGEST_REGION and self._region_bytes * regions < sizes.before
        ):
            self._region_bytes *= 2
        return self._region_bytes


def allocated(total_bytes: int, details: Details) -> Allocation:
    if not details.tlabs:
        return Allocation(total_bytes)
    threads, refills, outside, wasted = details.tlabs
    return Allocation(
        total_bytes, discarded_bytes=wasted, tlab_refills=refills, outside_tlab_count=outside, threads=threads
    )


def copied(kept: int, promoted: int | None, details: Details) -> Copying:
    ages = (
        tuple([details.ages.get(age, 0) for age in range(1, max(details.ages) + 1)]) if details.ages else ()
    )
    return Copying(
        (sum(ages) or kept) if ages else kept,
        tenured_bytes=promoted,
        tenure_age=details.tenure_age,
        age_bytes=ages,
        desired_survivor_bytes=details.desired_survivor_bytes,
    )


def _g1_spaces(whole: Space, details: Details, region: int) -> tuple[Space, Space, Space]:
    spaces, survived = details.spaces, sum(details.ages.values()) if details.ages else 0
    eden, survivor, humongous = spaces["Eden"], spaces["Survivor"], spaces.get("Humongous", _NO_SPACE)
    before, after = (eden.before + survivor.before) * region, (eden.after + survivor.after) * region
    old, archive = spaces["Old"], spaces.get("Archive", _NO_SPACE)
    old_before = _g1_old(whole.before - before, old.before + archive.before + humongous.before, region)
    young_after = min(after, eden.after * region + survived) if survived else after
    old_after = _g1_old(whole.after - young_after, old.after + archive.after + humongous.after, region)
    # Eden's target may count on regions that are not committed yet, or not free.
    room = max(after, min((eden.capacity + survivor.after) * region, whole.capacity - old_after))
    return (
        Space(
            min(before, max(0, whole.before - old_before)),
            min(young_after, max(0, whole.after - old_after)),
            before,
            room,
        ),
        Space(old_before, old_after, whole.capacity - before, whole.capacity - room),
        Space(humongous.before * region, humongous.after * region, 0, 0),
    )


def _g1_old(rest: int, regions: int, region: int) -> int:
    """`rest` is the heap minus the young. It is too low: sizes are in whole MiB, and a young region is part full."""
    least = max(_MIB // 2, min(region, rest + region + _MIB // 2)) // 2
    return min(max(rest, least), regions * region)


def _heap(
    whole: Space, young: Space | None, old: Space | None, large: Space | None, meta: Space | None, after: bool
) -> Heap:
    heap_bytes = _total(whole, after)
    meta_bytes = None if meta is None else _used(meta, after)
    committed = meta.capacity if after and meta is not None and meta.capacity else None
    if young is None or old is None:
        return Heap(
            heap_bytes - _used(whole, after),
            heap_bytes,
            metaspace_bytes=meta_bytes,
            metaspace_committed_bytes=committed,
        )
    young_bytes, old_bytes = _total(young, after), _total(old, after)
    return Heap(
        heap_bytes - _used(whole, after),
        heap_bytes,
        young_bytes - _used(young, after),
        young_bytes,
        None,
        old_bytes - _used(old, after),
        old_bytes,
        humongous_bytes=None if large is None else _used(large, after),
        metaspace_bytes=meta_bytes,
        metaspace_committed_bytes=committed,
    )


def _used(space: Space, after: bool) -> int:
    return space.after if after else space.before


def _total(space: Space, after: bool) -> int:
    """Only the size after may be logged, and the heap may have shrunk."""
    return max(space.capacity if after else space.capacity_before, _used(space, after))
