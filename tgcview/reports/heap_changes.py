"""What changed from one heap to another: the holders that grew or shrank, and the classes."""

from typing import NamedTuple

from tgcview import units
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.heap_culprits import growth_between
from tgcview.reports.saved import HeapTotals, Report

_CLASSES = 50


class ClassChange(NamedTuple):
    name: str
    objects_before: int
    objects_after: int
    bytes_before: int
    bytes_after: int


class HeapChanges:
    def __init__(self, before: HeapTotals, after: HeapTotals, sides: tuple[Report, Report]) -> None:
        self.before, self.after, self._sides = before, after, sides
        self.whole = before.complete and after.complete
        old, new = (side.contents for side in sides)
        self.has_trees = bool(old and new)
        self.grown: tuple[Culprit, ...] = growth_between(old, new) if old and new else ()
        self.shrunk: tuple[Culprit, ...] = growth_between(new, old) if old and new else ()
        self._backwards = bool(old and new and old.time_s >= new.time_s + 1)

    @property
    def verdict(self) -> str:
        held = f"The heap held {units.size(self.before.held_bytes)}, and then {units.size(self.after.held_bytes)}."
        if not self.whole:
            return "A dump was cut short, so the heaps cannot be compared."
        if not self.has_trees:
            return held
        if self.grown:
            return f"Worse: {grew(self.grown[0])}. {held}"
        if self.shrunk:
            return f"Better: {self.shrunk[0].name} shrank by {units.size(self.shrunk[0].bytes)}. {held}"
        return f"About the same: no holder grew. {held}"

    def classes(self) -> list[ClassChange]:
        """The largest change first. A class that a shortened list leaves out is unknown, not absent."""
        old, new = ({each.name: each for each in heap.classes} for heap in (self.before, self.after))
        old_is_all, new_is_all = (
            sum(each.objects for each in heap.classes) >= heap.objects for heap in (self.before, self.after)
        )
        changes = []
        for name in {**old, **new} if self.whole else ():
            was, now = old.get(name), new.get(name)
            if (was or old_is_all) and (now or new_is_all):
                objects = (each.objects if each else 0 for each in (was, now))
                sizes = (each.shallow_bytes if each else 0 for each in (was, now))
                changes.append(ClassChange(name, *objects, *sizes))
        changed = (each for each in changes if each.bytes_before != each.bytes_after)
        return sorted(changed, key=lambda each: -abs(each.bytes_after - each.bytes_before))[:_CLASSES]

    def caveats(self) -> list[str]:
        texts = [
            f"{name} is a JSON report, which lacks the dominator tree. To name the holder that grew, give its dump."
            for name, side in zip(("Before", "After"), self._sides, strict=True)
            if not side.contents
        ]
        return texts + ["Before was dumped later than After."] * self._backwards

    def data(self) -> dict[str, object]:
        return {
            "held_bytes_before": self.before.held_bytes,
            "held_bytes_after": self.after.held_bytes,
            "classes": [each._asdict() for each in self.classes()],
        }


def heap_changes(before: Report, after: Report) -> HeapChanges | None:
    return HeapChanges(before.heap, after.heap, (before, after)) if before.heap and after.heap else None


def grew(culprit: Culprit) -> str:
    return f"{culprit.name} grew by {units.size(culprit.bytes)}"
