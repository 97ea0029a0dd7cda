"""Shenandoah's cycles. No line says that one has ended, so that is inferred from its steps."""

from dataclasses import dataclass

from tgcview.events import gc
from tgcview.formats.hotspot.details import Details
from tgcview.formats.hotspot.pauses import Meter, Sizes, allocated


def cause(trigger: str) -> str:
    """The trigger without its figures, so that equal causes are counted together."""
    if trigger.endswith(")") and "GC request (" in trigger:
        return trigger.partition("(")[2][:-1][:80]
    for words, name in (
        ("Learning", "Learning"),
        ("allocation rate", "Allocation Rate"),
        ("Free", "Low Free Memory"),
        ("Time since last GC", "Guaranteed Interval"),
        ("Allocation Failure", "Allocation Failure"),
        ("Old has overgrown", "Old Generation Growth"),
    ):
        if words in trigger:
            return name
    return "".join(
        letter for letter in trigger[:80].partition(" (")[0].partition(",")[0] if not letter.isdigit()
    )


@dataclass
class Cycle:
    gc_id: int
    start_s: float
    end_s: float
    type: str = "concurrent"
    cleaned: bool = False
    """The latest step was a cleanup. A cycle with nothing to evacuate ends there."""
    updated: bool = False
    done: bool = False
    sizes: Sizes | None = None
    allocated_bytes: int | None = None

    def step(self, name: str, sizes: Sizes | None, meter: Meter) -> None:
        """`name` is in lower case."""
        for generation in ("young", "old"):
            if f"({generation}" in name:
                self.type = f"concurrent {generation}"
        if sizes:
            # Only a cleanup frees memory, so all growth is allocation, or a copy made by evacuation.
            if meter.used is not None:
                grown = max(0, sizes.before - meter.used) + max(0, sizes.after - sizes.before)
                self.allocated_bytes = (self.allocated_bytes or 0) + grown
            meter.used = sizes.after
            self.sizes = Sizes(
                max(sizes.before, self.sizes.before if self.sizes else 0), sizes.after, sizes.committed
            )
        if name.startswith("cleanup"):
            self.cleaned, self.done = True, self.updated
        elif name.startswith(("evacuation", "init update", "update ref", "final update")):
            self.cleaned, self.updated = False, True
        elif self.cleaned and name.startswith(("final roots", "reset after collect")):
            self.done = True

    def collection(self, details: Details) -> gc.Collection:
        before = after = None
        if sizes := self.sizes:
            total = max(sizes.committed, sizes.after)
            before = gc.Heap(max(0, total - sizes.before), max(total, sizes.before))
            after = gc.Heap(total - sizes.after, total)
        return gc.Collection(
            self.type,
            round((self.end_s - self.start_s) * 1000, 3) or None,
            before,
            after,
            None if self.allocated_bytes is None else allocated(self.allocated_bytes, details),
            phases=tuple(gc.Phase(*phase) for phase in details.phases.items()),
            references=tuple(details.references.values()),
            gc_threads=details.threads,
        )
