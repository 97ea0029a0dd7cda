"""A `Pause` line and its details, as a Collection."""

import re
from functools import lru_cache
from itertools import starmap

from msgspec.structs import replace

from tgcview.events import gc
from tgcview.events.base import Record
from tgcview.formats.hotspot.details import NUMBER, Details, Space
from tgcview.formats.hotspot.header import SIZE, Header

_NAME = r"[A-Z][A-Za-z ]{0,40}?(?: \((?:[^()]|\(\)){1,80}\)){0,4}"
PAUSE = re.compile(
    rf"Pause ({_NAME})(?:(?: ({SIZE})->({SIZE})\(({SIZE})\))?(?: \({NUMBER}s, {NUMBER}s\))? ({NUMBER}) ?ms|"
    rf"(?: \({NUMBER}s\))?)$",
    re.ASCII,
)
"""A line with no duration marks the start of the pause."""

_BRACKETS = re.compile(r" \(((?:[^()]|\(\))+)\)")
_G1_KINDS = ("Normal", "Concurrent Start", "Prepare Mixed", "Mixed", "Concurrent End")
_SHENANDOAH = ("Init ", "Final ", "Verify ", "Degenerated")
_GC_OPERATION = re.compile("G1|Parallel|Serial|Gen|CGC|CMS|Collect|Z|XMark|XReloc|Shenandoah")
_NO_SPACE = Space(0, 0, 0, 0)
_MIB = 1 << 20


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


def without_pause(safepoint: gc.Safepoint) -> gc.Safepoint:
    """A collector's safepoint has no pause in the log if another thread had just collected, or tags are off."""
    return replace(safepoint, for_collector=bool(_GC_OPERATION.match(safepoint.operation or "")))


class Sizes(Record, frozen=True):
    before: int
    after: int
    committed: int


class Meter:
    """Follows the heap from pause to pause. What it grew by between two is what was allocated."""

    def __init__(self, header: Header) -> None:
        self.used: int | None = None
        self._header = header
        self._region_bytes = _MIB

    def collection(
        self, kind: str, duration_ms: float, sizes: Sizes | None, details: Details, warnings: tuple[str, ...]
    ) -> gc.Collection:
        before = after = allocation = copying = None
        if sizes:
            before, after, copying = self._heaps(kind, sizes, details, warnings)
            if self.used is not None:
                grown = before.total_bytes - before.free_bytes - self.used
                allocation = allocated(grown if grown > 0 else 0, details)
            self.used = after.total_bytes - after.free_bytes
        user_ms, system_ms = details.cpu_ms or (None, None)
        return gc.Collection(
            kind,
            duration_ms,
            before,
            after,
            allocation,
            copying,
            phases=tuple(starmap(gc.Phase, details.phases.items())) if details.phases else (),
            references=tuple(details.references.values()) if details.references else (),
            user_ms=user_ms,
            system_ms=system_ms,
            gc_threads=details.threads,
            eden_by_node=details.eden_by_node,
            reference_ms=details.reference_ms,
        )

    def _heaps(
        self, kind: str, sizes: Sizes, details: Details, warnings: tuple[str, ...]
    ) -> tuple[gc.Heap, gc.Heap, gc.Copying | None]:
        spaces = details.spaces
        young, old, humongous = spaces.get("young"), spaces.get("old"), None
        kept = promoted = None
        if young and old:
            # These are in KiB, where the pause's own line has whole MiB.
            whole = Space(
                young.before + old.before,
                young.after + old.after,
                young.capacity_before + old.capacity_before,
                young.capacity + old.capacity,
            )
            kept, promoted = young.after, max(0, old.after - old.before)
        else:
            whole = Space(sizes.before, sizes.after, sizes.committed, sizes.committed)
            young = old = None
            if "Eden" in spaces and "Survivor" in spaces and "Old" in spaces:
                region = self._region(sizes, details)
                young, old, humongous = _g1_spaces(whole, spaces, region, sum(details.ages.values()))
                kept = spaces["Survivor"].after * region
                # Otherwise old regions were freed too, or young ones became old where they lay.
                if kind == "young" and not warnings:
                    promoted = max(0, spaces["Old"].after - spaces["Old"].before) * region
        copying = None
        if kind in ("young", "mixed") and (kept is not None or details.tenure_age is not None):
            copying = copied(
                0 if gc.PROMOTION_FAILURE in warnings else _kept(kept, spaces), promoted, details
            )
        return *_before_and_after(whole, young, old, humongous, spaces.get("metaspace")), copying

    def _region(self, sizes: Sizes, details: Details) -> int:
        """A rotated file lacks the header. The size is a power of two, and regions in use are over half full."""
        if self._header.region_bytes:
            return self._header.region_bytes
        regions = sum(space.before for name, space in details.spaces.items() if name != "metaspace")
        while regions and self._region_bytes * regions < sizes.before:
            self._region_bytes *= 2
        return self._region_bytes


def allocated(total_bytes: int, details: Details) -> gc.Allocation:
    if not details.tlabs:
        return gc.Allocation(total_bytes)
    threads, refills, outside, wasted = details.tlabs
    return gc.Allocation(
        total_bytes, discarded_bytes=wasted, tlab_refills=refills, outside_tlab_count=outside, threads=threads
    )


def copied(kept: int, promoted: int | None, details: Details) -> gc.Copying:
    ages = (
        tuple([details.ages.get(age, 0) for age in range(1, max(details.ages) + 1)]) if details.ages else ()
    )
    return gc.Copying(
        sum(ages) or kept,
        tenured_bytes=promoted,
        tenure_age=details.tenure_age,
        age_bytes=ages,
        desired_survivor_bytes=details.desired_survivor_bytes,
    )


def _kept(kept: int | None, spaces: dict[str, Space]) -> int:
    """A young collection that turned into a full one at once has copied nothing."""
    young = spaces.get("young")
    return 0 if young and young.after >= young.before else kept or 0


def _g1_spaces(
    whole: Space, spaces: dict[str, Space], region: int, survived: int
) -> tuple[Space, Space, Space]:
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


_Size = tuple[int, int]
"""Free and total bytes."""


def _before_and_after(
    whole: Space, young: Space | None, old: Space | None, humongous: Space | None, meta: Space | None
) -> tuple[gc.Heap, gc.Heap]:
    youngs, olds = (_sizes(young), _sizes(old)) if young and old else ((None, None), (None, None))
    committed = (None, (meta and meta.capacity) or None)
    before, after = map(_heap, _sizes(whole), youngs, olds, _use(humongous), _use(meta), committed)
    return before, after


def _heap(
    whole: _Size,
    young: _Size | None,
    old: _Size | None,
    large: int | None,
    meta: int | None,
    committed: int | None,
) -> gc.Heap:
    if not young or not old:
        return gc.Heap(*whole, metaspace_bytes=meta, metaspace_committed_bytes=committed)
    return gc.Heap(
        *whole,
        *young,
        None,
        *old,
        humongous_bytes=large,
        metaspace_bytes=meta,
        metaspace_committed_bytes=committed,
    )


def _use(space: Space | None) -> tuple[int | None, int | None]:
    return (space.before, space.after) if space else (None, None)


def _sizes(space: Space) -> tuple[_Size, _Size]:
    """Before and after. Only the size after may be logged, and the heap may have shrunk."""
    before, after, was, now = space.before, space.after, space.capacity_before, space.capacity
    was, now = was if was > before else before, now if now > after else after
    return (was - before, was), (now - after, now)
