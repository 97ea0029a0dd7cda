"""Sums by thread, class and stack, in a bounded number of rows."""

from random import Random
from typing import NamedTuple

from tgcview.events.frames import blamed_frame, method_of

Key = tuple[str, str | None, tuple[str, ...]]
"""The thread, the allocated class, and the stack with its innermost frame first."""
Sums = tuple[int, int, int, str]
"""The weight, the samples, the largest object's bytes or 0, and the blamed method or "".

The weight is bytes for allocation, and samples for CPU.
"""


_HEAVIER = 4
"""A new row in a full tally weighs this many times the mean of the lighter ones, so that it fills ever more slowly."""


class Limits(NamedTuple):
    rows: int
    frames: int
    """In all rows together."""


class Tally:
    def __init__(self, limits: Limits) -> None:
        self._rows: dict[Key, Sums] = {}
        self.thinned = False
        self._limits, self._frames = limits, 0
        self._random = Random(0)
        self._least_weight = 0
        """Once it has been full, lighter new rows are paired with their like until they weigh this much."""
        self._waiting: dict[tuple[str, str | None, str], tuple[Key, Sums]] = {}

    @property
    def rows(self) -> dict[Key, Sums]:
        self._admit_waiting()
        return self._rows

    def add(self, key: Key, weight: int, samples: int, largest_bytes: int, method: str | None = None) -> str:
        """Gives the blamed method, which a caller that knows it may pass."""
        if known := self._rows.get(key):
            self._rows[key] = known[0] + weight, known[1] + samples, max(known[2], largest_bytes), known[3]
            return known[3]
        method = method_of(blamed_frame(key[2])) if method is None else method
        row = key, (weight, samples, largest_bytes, method)
        if weight < self._least_weight:
            if other := self._waiting.pop(alike := (key[0], key[1], method), None):
                row = self._one_for_both(row, other)
            if row[1][0] < self._least_weight:
                self._waiting[alike] = row
                if len(self._waiting) > self._limits.rows // 4:
                    self._admit_waiting()
                return method
        self._insert(*row)
        return method

    def absorb(self, other: "Tally") -> None:
        self.thinned |= other.thinned
        for key, sums in other.rows.items():
            self.add(key, *sums)

    def _admit_waiting(self) -> None:
        while self._waiting:
            self._insert(*self._waiting.popitem()[1])

    def _insert(self, key: Key, sums: Sums) -> None:
        if self._rows.setdefault(key, sums) is not sums:
            self.add(key, *sums)
            return
        self._frames += len(key[2])
        while len(self._rows) > self._limits.rows or self._frames > self._limits.frames:
            self._thin()

    def _thin(self) -> None:
        """Pairs the lighter rows with their most alike."""
        ranked = sorted(self._rows.items(), key=lambda row: -row[1][0])
        heavy = len(ranked) // 4
        light = sorted(ranked[heavy:], key=lambda row: (row[1][3], row[0][1] or "", row[0][0]))
        self._rows = dict(ranked[:heavy] + light[len(light) // 2 * 2 :])
        self._rows.update(map(self._one_for_both, light[::2], light[1::2]))
        self._frames = sum(len(stack) for _, _, stack in self._rows)
        self._least_weight = _HEAVIER * sum(sums[0] for _, sums in light) // max(1, len(light))
        self.thinned = True

    def _one_for_both(self, one: tuple[Key, Sums], other: tuple[Key, Sums]) -> tuple[Key, Sums]:
        """It is chosen at random by weight, so totals stay exact and no share is biased."""
        weight, samples = one[1][0] + other[1][0], one[1][1] + other[1][1]
        key, (_, _, largest_bytes, method) = one if self._random.random() * weight < one[1][0] else other
        return key, (weight, samples, largest_bytes, method)
