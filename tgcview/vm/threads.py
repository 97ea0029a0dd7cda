"""An application thread: it works through the batches of its program, and can stop inside one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tgcview.vm.execution.batch_calls import BatchCalls
from tgcview.vm.execution.code import RUN, Call, Code, Method
from tgcview.vm.heap.batch import Batch, Groups, JavaClass
from tgcview.vm.heap.objects import Array, ObjectTable
from tgcview.vm.spaces.tlh import Tlh

_LOCALS = 8


class SystemGC:
    """A call of System.gc()."""


Program = Iterator[Batch | SystemGC]


@dataclass(frozen=True)
class ThreadSpec:
    name: str
    program: Callable[["Thread"], Program]
    calls: tuple[Call | int, ...]
    """What it runs for each group of a batch that comes from `Thread.run`."""
    poll_interval_ms: float = 0.03
    """How long its code runs between checks for a safepoint."""
    loop: tuple[Method, ...] = ()
    """The methods between `Thread.run` and those calls, the innermost first."""
    waits_on: str | None = None
    """The class on whose monitor it waits when it has no work. Without one, it parks."""


class Thread:
    def __init__(
        self, spec: ThreadSpec, objects: ObjectTable, random: np.random.Generator, tlh: Tlh, seed: int
    ) -> None:
        self.name = spec.name
        self.poll_interval_ms = spec.poll_interval_ms
        self.objects = objects
        self.random = random
        self.seed = seed
        self.tlh = tlh
        self.locals = objects.new_roots(_LOCALS)
        self.code = Code(spec.calls, (*spec.loop, RUN), spec.waits_on)
        self.calls: BatchCalls | None = None
        """The calls of the batch that the program is about to yield."""
        self.program = spec.program(self)
        self.due_s = 0.0
        """The virtual time that its work so far should have taken."""
        self.steps_run = 0
        self.batch: Batch | None = None
        self.position = 0
        """How many objects of the batch exist."""
        # Objects that the rest of the batch refers to, kept alive while the thread waits for a collection.
        self._held = objects.new_roots(0)
        self._held_numbers: Array = self._held.rows

    @property
    def roots(self) -> list[Array]:
        return [self.locals.rows, self._held.rows]

    def run(self, groups: Groups, duration_s: float, **chosen: Array) -> Batch:
        """The batch in which the code runs once for each group. `chosen` gives each condition's groups."""
        self.calls = BatchCalls(self.code, groups.sizes, chosen)
        return groups.batch(duration_s)

    def array(self, local: int) -> Array:
        """The references in the array that a local variable holds, until the next collection."""
        return self.objects.slots_of(self.locals.rows.item(local))

    def copy_array(self, source: int, target: int) -> None:
        values = self.array(source)
        self.objects.store(self.locals.rows.item(target), np.arange(len(values)), values)

    def create(self, batch: Batch, addresses: Array, age: int) -> None:
        """Create the batch's next objects at these addresses, and carry out their stores."""
        low, high = self.position, self.position + len(addresses)
        shift = self.objects.top - low - 1
        slot_start = batch.slot_start[low : high + 1]
        slots = self._rows(batch.slots[slot_start[0] : slot_start[-1]], shift)
        self.objects.append(addresses, batch.sizes[low:high], batch.classes[low:high], age, slot_start, slots)
        if batch.special:
            self._register(np.arange(low, high) + shift + 1)
        for local, indexes, numbers in batch.stores:
            if high - low < len(batch.sizes):
                now = (numbers > low) & (numbers <= high)
                indexes, numbers = indexes[now], numbers[now]
            if local is None:
                self.locals.rows[indexes] = numbers + shift
            else:
                self.objects.store(self.locals.rows.item(local), indexes, numbers + shift)

        rest = batch.slots[slot_start[-1] :]
        held = (
            np.array(sorted(set(rest[(rest > 0) & (rest <= high)].tolist())), np.int32) if len(rest) else rest
        )
        self._held.rows, self._held_numbers = self._rows(held, shift), held
        self.batch, self.position = (batch, high) if high < len(batch.sizes) else (None, 0)

    def _register(self, rows: Array) -> None:
        """Take referents out of their slots, and note the objects that have a finalizer."""
        objects, table, classes = self.objects, self.objects.references, self.objects.java_class[rows]
        table.unfinalized = np.append(table.unfinalized, rows[classes == JavaClass.FINALIZABLE])
        holders = rows[(classes == JavaClass.SOFT_REFERENCE) | (classes == JavaClass.WEAK_REFERENCE)]
        holders = holders[objects.slots[objects.slot_start[holders]] != 0]
        first = objects.slot_start[holders]
        table.add(holders, objects.slots[first], objects.java_class[holders] == JavaClass.SOFT_REFERENCE)
        objects.slots[first] = 0

    def _rows(self, numbers: Array, shift: int) -> Array:
        rows: Array = numbers + shift
        rows *= numbers > 0
        if self.position:
            earlier = (numbers > 0) & (numbers <= self.position)
            rows[earlier] = self._held.rows[self._held_numbers.searchsorted(numbers[earlier])]
        return rows
