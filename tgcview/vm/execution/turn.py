"""One batch of a thread, laid out in time. Its groups start evenly, and the thread rests in between."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tgcview.vm import costs
from tgcview.vm.execution.code import Action, Code, Section, Step
from tgcview.vm.heap.objects import Array

OBJECT_NS = 1e6 * costs.allocation_ms(1, 0, 1)
BYTE_NS = 1e6 * costs.allocation_ms(0, 1, 1)


class Place(NamedTuple):
    step: Step
    locked_ns: float = 0.0
    """How long ago the thread asked for the monitor that the step is under."""


@dataclass
class Turn:
    code: Code
    sizes: Array
    """By group and member. 0 for a member that a group lacks."""
    chosen: Mapping[str, Array]
    """For each condition of the code, the groups that meet it, ascending."""
    step_ns: Array = field(init=False)
    """What each step takes apart from allocating."""
    start_s: float = 0.0
    period_s: float = 0.0

    def times_run(self, step: Step) -> int:
        return len(self.chosen[step.when] if step.when else self.sizes)

    def path(self, group: int) -> Iterator[tuple[int, Step, int]]:
        """The steps that a group goes through: index, step, and the bytes that it allocates."""
        sizes = self.sizes[group].tolist()
        conditions: dict[str | None, bool] = {None: True}
        for name, groups in self.chosen.items():
            at = groups.searchsorted(group)
            conditions[name] = at < len(groups) and groups.item(at) == group
        for index, step in enumerate(self.code.steps):
            if conditions[step.when]:
                if step.action is not Action.ALLOCATE:
                    yield index, step, 0
                elif size := sizes[step.member]:
                    yield index, step, size

    def replay(self, position: int) -> Iterator[Step]:
        """The steps that follow the allocation of the object before `position`."""
        for group in range(len(self.sizes)):
            for _, step, size in self.path(group):
                if not position:
                    yield step
                elif size:
                    position -= 1

    def site(self, position: int) -> Step:
        """Where the batch's object at this position is allocated."""
        return self.code.sites[np.flatnonzero(self.sizes).item(position) % self.sizes.shape[1]]

    def place_at(self, time_s: float) -> Place:
        (index,), (ago_ns,) = self.steps_at(np.array([time_s]))
        if index == len(self.code.steps):
            return Place(self.code.resting)
        first = next(
            (section.first for section in self.code.sections if section.first <= index <= section.last), None
        )
        return Place(
            self.code.steps[index], 0.0 if first is None else ago_ns[first - 1] if first else math.inf
        )

    def steps_at(self, times_s: Array) -> tuple[Array, Array]:
        """For each time, the index of the step, or one past the last at rest; and how long ago each step ended.

        Past its ends, the turn is taken to repeat.
        """
        code = self.code
        numbers, offsets_s = np.divmod(times_s - self.start_s, self.period_s)
        groups = numbers.astype(np.intp) % len(self.sizes)
        sizes = self.sizes[groups]
        ns = np.where(sizes, OBJECT_NS + sizes * BYTE_NS, 0) @ code.allocates + self.step_ns
        for name, steps in code.conditions.items():
            met = np.zeros(len(self.sizes), bool)
            met[self.chosen[name]] = True
            ns *= met[groups, None] | ~steps
        ends_ns = ns.cumsum(axis=1)
        # Calls cannot move the clock, so those that outlast their period are squeezed into it.
        offsets_ns = offsets_s * np.maximum(1e9, ends_ns[:, -1] / self.period_s)
        ago_ns = offsets_ns[:, None] - ends_ns
        return (ago_ns >= 0).sum(axis=1), ago_ns

    def holds(self, section: Section) -> tuple[Array, Array]:
        """When each group asks for the section's monitor, and for how long it keeps it, in seconds."""
        when = self.code.steps[section.first].when
        groups = self.chosen[when] if when else np.arange(len(self.sizes))
        allocations = self.code.allocates @ section.parts
        fixed_ns = self.step_ns @ section.parts + OBJECT_NS * allocations.sum(axis=0)
        squeeze = min(1e-9, self.period_s / fixed_ns.sum())
        lead_s, hold_s = ((self.sizes[groups] @ (BYTE_NS * allocations) + fixed_ns) * squeeze).T
        return self.start_s + groups * self.period_s + lead_s, hold_s
