"""Which step a thread is in at a given time. A batch's groups start at even intervals, with rests between."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tgcview.vm import costs
from tgcview.vm.execution.batch_calls import BatchCalls
from tgcview.vm.execution.code import Section, Step
from tgcview.vm.heap.objects import Array

_OBJECT_NS = 1e6 * costs.allocation_ms(1, 0, 1)
_BYTE_NS = 1e6 * costs.allocation_ms(0, 1, 1)


class CodePosition(NamedTuple):
    step: Step
    locked_ns: float = 0.0
    """How long ago the thread asked for the monitor that the step is under."""


class Timeline:
    """Consecutive batches of one thread with no compilation between them. Groups are numbered across all."""

    def __init__(self, batches: Sequence[BatchCalls]) -> None:
        self.code, self._step_ns = batches[0].code, batches[0].step_ns
        self._sizes = [calls.sizes for calls in batches]
        self._counts = np.array([len(calls.sizes) for calls in batches])
        self._firsts = self._counts.cumsum() - self._counts
        self._total = int(self._counts.sum())
        starts_s, self._ends_s, delays = np.array([(t.start_s, t.end_s, t.delay) for t in batches]).T
        self._periods_s = (self._ends_s - starts_s) / self._counts
        self._origins_s = starts_s + delays * self._periods_s
        self._chosen = {}
        for name in self.code.conditions:
            parts = [calls.chosen[name] for calls in batches]
            self._chosen[name] = np.concatenate(parts) + self._firsts.repeat(list(map(len, parts)))

    def place_at(self, time_s: float) -> CodePosition:
        (index,), (ago_ns,) = self.steps_at(np.array([time_s]))
        if index == len(self.code.steps):
            return CodePosition(self.code.resting)
        first = next((s.first for s in self.code.sections if s.first <= index <= s.last), None)
        return CodePosition(self.code.steps[index], ago_ns[first - 1] if first else math.inf)

    def steps_at(self, times_s: Array) -> tuple[Array, Array]:
        """For each time, the index of the step, or one past the last at rest; and how long ago each ended.

        Beyond the ends, the first or the last batch is taken to repeat.
        """
        batches = self._ends_s[:-1].searchsorted(times_s, "right")
        numbers, offsets_s = np.divmod(times_s - self._origins_s[batches], self._periods_s[batches])
        groups = self._firsts[batches] + numbers.astype(np.intp) % self._counts[batches]
        ends_ns = self._durations_ns(groups).cumsum(axis=1)
        # Calls cannot move the clock, so those that outlast their period are squeezed into it.
        offsets_ns = offsets_s * np.maximum(1e9, ends_ns[:, -1] / self._periods_s[batches])
        ago_ns = offsets_ns[:, None] - ends_ns
        return (ago_ns >= 0).sum(axis=1), ago_ns

    def java_step(self, share: float) -> Step:
        """The step at this share of the time that is spent in Java code, with the steps laid end to end."""
        in_java = np.array([not step.method.native for step in self.code.steps])
        ends_ns = (self._durations_ns(np.arange(self._total)).sum(axis=0) * in_java).cumsum()
        return self.code.steps[int(ends_ns.searchsorted(share * ends_ns[-1]))]

    def _sizes_of(self, groups: Array) -> Array:
        """`groups` is in batch order. They are few, so this is cheaper than joining all the sizes."""
        parts = np.split(groups, groups.searchsorted(self._firsts[1:]))
        batches = zip(self._sizes, parts, self._firsts.tolist(), strict=True)
        return np.concatenate([sizes.take(part - first, axis=0) for sizes, part, first in batches])

    def _durations_ns(self, groups: Array) -> Array:
        """The duration of each step, for each of these groups."""
        sizes = self._sizes_of(groups)
        ns: Array = np.where(sizes, _OBJECT_NS + sizes * _BYTE_NS, 0) @ self.code.allocates + self._step_ns
        for name, steps in self.code.conditions.items():
            met = np.zeros(self._total, bool)
            met[self._chosen[name]] = True
            ns *= met[groups, None] | ~steps
        return ns

    def holds(self, section: Section) -> tuple[Array, Array]:
        """When each group asks for the section's monitor, and for how long it keeps it, in seconds."""
        when = self.code.steps[section.first].when
        groups = self._chosen[when] if when else np.arange(self._total)
        batches = self._firsts.searchsorted(groups, "right") - 1
        allocations, periods_s = self.code.allocates @ section.parts, self._periods_s[batches]
        fixed_ns = self._step_ns @ section.parts + _OBJECT_NS * allocations.sum(axis=0)
        ns = (_BYTE_NS * allocations.T) @ self._sizes_of(groups).T + fixed_ns[:, None]
        lead_s, hold_s = ns * np.minimum(1e-9, periods_s / fixed_ns.sum())
        return self._origins_s[batches] + (groups - self._firsts[batches]) * periods_s + lead_s, hold_s
