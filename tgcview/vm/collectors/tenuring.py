"""Which ages a scavenge promotes."""

from collections import deque
from math import sqrt

from tgcview.events.trace import AgeSurvival
from tgcview.vm_protocol.options import MAX_AGE, VmOptions, first_tenure_age

_HISTORY = 15
_LASTING = 0.99


class Tenuring:
    """An adaptive threshold, and two strategies that promote early what is seen not to die."""

    def __init__(self, options: VmOptions) -> None:
        self.threshold = options.tenure_age or first_tenure_age(options.initial_nursery_bytes)
        self._history: deque[tuple[AgeSurvival, ...]] = deque(maxlen=_HISTORY)
        """The latest scavenge comes first."""

    def ages_to_tenure(self) -> list[bool]:
        typical_bytes = self._typical_first_survivors()
        return [
            age >= self.threshold or self._cohort_lasts(age, typical_bytes) or self._age_lasts(age)
            for age in range(MAX_AGE + 1)
        ]

    def survival(
        self, allocated_bytes: int, flipped: list[int], tenured: list[int]
    ) -> tuple[AgeSurvival, ...]:
        previous = [age.flipped_bytes for age in self._history[0]] if self._history else [0] * MAX_AGE
        cohorts = [allocated_bytes, *previous]
        return tuple(AgeSurvival(age, flipped[age], tenured[age], cohorts[age]) for age in range(MAX_AGE + 1))

    def learn(self, ages: tuple[AgeSurvival, ...], allocate_bytes: int) -> None:
        self._history.appendleft(ages)
        share = sum(age.flipped_bytes for age in ages) / allocate_bytes
        if share < 0.1:
            self.threshold = min(MAX_AGE, self.threshold + 1)
        elif share > 0.3:
            self.threshold = max(1, self.threshold - 1)

    def _typical_first_survivors(self) -> float:
        """One standard deviation below the mean of what survives its first scavenge."""
        sizes = [size for ages in self._history if (size := _survived(ages[0]))]
        if not sizes:
            return 0
        mean = sum(sizes) / len(sizes)
        return mean - sqrt(sum((size - mean) ** 2 for size in sizes) / len(sizes))

    def _cohort_lasts(self, age: int, typical_bytes: float) -> bool:
        """OpenJ9's lookback strategy: this cohort has stopped dying. A small one must show it for longer."""
        if not self._history or age < 2:
            return False
        size = self._history[0][age - 1].flipped_bytes
        depth = 1
        while depth < _HISTORY and size < typical_bytes / 2 ** (depth - 1):
            depth += 1
        if not size or depth >= age:
            return False
        return all(_lasted(self._history[back][age - 1 - back]) for back in range(depth))

    def _age_lasts(self, age: int) -> bool:
        """OpenJ9's history strategy: objects of this age survived each of the recent scavenges."""
        recent = list(self._history)[: _HISTORY - 1]
        return len(recent) == _HISTORY - 1 and all(_lasted(ages[age]) for ages in recent)


def _survived(age: AgeSurvival) -> int:
    return age.flipped_bytes + age.tenured_bytes


def _lasted(age: AgeSurvival) -> bool:
    return bool(age.cohort_bytes and _survived(age) >= _LASTING * age.cohort_bytes)
