"""The calls that a thread makes while it allocates one batch."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from tgcview.vm.execution.code import Action, Code, Step
from tgcview.vm.heap.objects import Array


@dataclass
class BatchCalls:
    code: Code
    sizes: Array
    """By group and member. 0 for a member that a group lacks."""
    chosen: Mapping[str, Array]
    """For each condition of the code, the groups that meet it, ascending."""
    step_ns: Array = field(init=False)
    """What each step takes apart from allocating."""
    start_s: float = 0.0
    end_s: float = 0.0
    delay: float = 0.0
    """The share of a group's period that passes before it starts."""

    def times_run(self, step: Step) -> int:
        return len(self.chosen[step.when] if step.when else self.sizes)

    def path(self, group: int) -> Iterator[tuple[Step, int]]:
        """The steps that a group goes through, each with the bytes that it allocates."""
        sizes = self.sizes[group].tolist()
        conditions: dict[str | None, bool] = {None: True}
        for name, groups in self.chosen.items():
            at = int(groups.searchsorted(group))
            conditions[name] = at < len(groups) and groups.item(at) == group
        for step in self.code.steps:
            if conditions[step.when]:
                if step.action is not Action.ALLOCATE:
                    yield step, 0
                elif size := sizes[step.member]:
                    yield step, size

    def replay(self, position: int) -> Iterator[Step]:
        """The steps that follow the allocation of the object before `position`."""
        for group in range(len(self.sizes)):
            for step, size in self.path(group):
                if not position:
                    yield step
                elif size:
                    position -= 1

    def site(self, position: int) -> Step:
        """Where the batch's object at this position is allocated."""
        return self.code.sites[np.flatnonzero(self.sizes).item(position) % self.sizes.shape[1]]
