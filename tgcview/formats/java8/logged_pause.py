# cython: annotation_typing=False, infer_types=True
"""Compiled: what the log has said about one pause, and the Collection that this makes."""

from tgcview.events.gc import PROMOTION_FAILURE, Allocation, Collection, Copying, Heap, Phase, References

_MAX_PHASES = 32


class Space:
    """In bytes. Outside G1's details, only the capacity after the pause is logged."""

    before: int
    after: int
    capacity_before: int
    capacity: int

    def used(self, after: bool) -> int:
        return self.after if after else self.before

    def total(self, after: bool) -> int:
        return self.capacity if after else self.capacity_before

    def free(self, after: bool) -> int:
        return self.total(after) - self.used(after)

    def without(self, part: "Space") -> "Space":
        return new_space(
            max(0, self.before - part.before),
            max(0, self.after - part.after),
            self.capacity_before - part.capacity_before,
            self.capacity - part.capacity,
        )


def new_space(before: int, after: int, capacity_before: int, capacity: int) -> Space:
    """Compiled, it is several times faster than an __init__, which takes its numbers as objects."""
    space = Space.__new__(Space)
    space.before, space.after = before, after
    space.capacity_before, space.capacity = max(before, capacity_before), max(after, capacity)
    return space


class LoggedPause:
    def __init__(self, type: str, line: int) -> None:
        self.type, self.line = type, line
        self.cause: str | None = None
        self.utc_s = self.uptime_s = self.duration_ms = -1.0
        self.offset_s = 0
        self.by_g1 = self.starts_marking = self.began_young = False
        self.warnings: tuple[str, ...] = ()
        self.heap: Space | None = None
        self.young: Space | None = None
        self.old: Space | None = None
        self.metadata: Space | None = None
        """Metaspace, or the permanent generation."""
        self.scavenge: LoggedPause | None = None
        """The young collection inside a remark, under -XX:+CMSScavengeBeforeRemark."""
        self.phases: list[Phase] = []
        self.references: tuple[References, ...] = ()
        self.reference_ms: float | None = None
        self.user_ms: float | None = None
        self.system_ms: float | None = None
        self.threads: int | None = None
        self.tenure_age: int | None = None
        self.desired_survivor_bytes: int | None = None
        self.age_bytes: list[int] = []
        self.tlabs: tuple[int, int, int, int] | None = None
        """Threads, refills, allocations outside, and bytes wasted."""
        self.metadata_committed_bytes: int | None = None
        self.text: list[str] | None = None

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings += (warning,)

    def add_phase(self, name: str, duration_ms: float) -> None:
        if duration_ms >= 0 and len(self.phases) < _MAX_PHASES:
            self.phases.append(Phase(name, duration_ms))

    def settle_type(self) -> None:
        """The title can mislead. `GC` may end as a full collection, and an old `Full GC` may only start a cycle."""
        if self.type == "young" and self.old is not None:
            self.type, self.began_young = "full", True
        elif self.type == "full" and self.young is not None and self.old is None and self.metadata is None:
            self.type = "young"

    def collection(self, used_bytes: int) -> Collection:
        """`used_bytes` is what the previous pause left in the heap, or -1."""
        heap, before, after, allocation, copying = self.heap, None, None, None, None
        young, old = self.young, self.old
        if heap is not None:
            if old is not None and (young is None or self.began_young):
                young = heap.without(old)
                if self.young is not None:
                    # The old generation's own figure includes what the failed young collection promoted.
                    young = new_space(self.young.before, young.after, young.capacity_before, young.capacity)
                    old = heap.without(young)
            elif young is not None and old is None:
                old = heap.without(young)
            before, after = self._heap(heap, young, old, False), self._heap(heap, young, old, True)
            if used_bytes >= 0:
                allocation = self._allocation(max(0, heap.before - used_bytes))
        if self.type in ("young", "mixed") and (young is not None or self.tenure_age is not None):
            copying = self._copying(young, old)
        return Collection(
            self.type,
            self.duration_ms,
            before,
            after,
            allocation,
            copying,
            None,
            tuple(self.phases),
            self.references,
            None,
            self.user_ms,
            self.system_ms,
            None,
            self.threads,
            (),
            self.reference_ms,
        )

    def _heap(self, heap: Space, young: Space | None, old: Space | None, after: bool) -> Heap:
        metadata = None if self.metadata is None else self.metadata.used(after)
        if young is None or old is None:
            return Heap(heap.free(after), heap.total(after), metaspace_bytes=metadata)
        return Heap(
            heap.free(after),
            heap.total(after),
            young.free(after),
            young.total(after),
            None,
            old.free(after),
            old.total(after),
            metaspace_bytes=metadata,
            metaspace_committed_bytes=self.metadata_committed_bytes if after else None,
        )

    def _allocation(self, total_bytes: int) -> Allocation:
        if self.tlabs is None:
            return Allocation(total_bytes)
        threads, refills, outside, wasted = self.tlabs
        return Allocation(total_bytes, None, wasted, None, None, refills, outside, threads)

    def _copying(self, young: Space | None, old: Space | None) -> Copying:
        kept, promoted = sum(self.age_bytes) if self.age_bytes else 0, None
        if young is not None and not kept and PROMOTION_FAILURE not in self.warnings:
            kept = young.after if young.after < young.before else 0
        # Otherwise G1 freed old regions too, or young ones became old where they lay.
        if old is not None and self.type == "young" and not (self.by_g1 and self.warnings):
            promoted = max(0, old.after - old.before)
        ages = tuple(self.age_bytes)
        return Copying(
            kept, 0, promoted, None, 0, 0, self.tenure_age, None, False, ages, self.desired_survivor_bytes
        )
