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


class Limits(NamedTuple):
    rows: int
    frames: int
    """In all rows together."""


class Tally:
    def __init__(self, limits: Limits) -> None:
        self.rows: dict[Key, Sums] = {}
        self.thinned = False
        self._limits, self._frames = limits, 0
        self._random = Random(0)

    def add(self, key: Key, weight: int, samples: int, largest_bytes: int, method: str | None = None) -> str:
        """Gives the blamed method, which a caller that knows it may pass."""
        if known := self.rows.get(key):
            self.rows[key] = known[0] + weight, known[1] + samples, max(known[2], largest_bytes), known[3]
            return known[3]
        method = method_of(blamed_frame(key[2])) if method is None else method
        self.rows[key] = weight, samples, largest_bytes, method
        self._frames += len(key[2])
        while len(self.rows) > self._limits.rows or self._frames > self._limits.frames:
            self._thin()
        return method

    def absorb(self, other: "Tally") -> None:
        self.thinned |= other.thinned
        for key, sums in other.rows.items():
            self.add(key, *sums)

    def _thin(self) -> None:
        """Pairs the lighter rows with their most alike, and lets one of each pair stand for both.

        It is chosen at random by weight, so totals stay exact and no share is biased.
        """
        ranked = sorted(self.rows.items(), key=lambda row: -row[1][0])
        heavy = len(ranked) // 4
        light = sorted(ranked[heavy:], key=lambda row: (row[1][3], row[0][1] or "", row[0][0]))
        self.rows = dict(ranked[:heavy] + light[len(light) // 2 * 2 :])
        for one, other in zip(light[::2], light[1::2], strict=False):
            weight, samples = one[1][0] + other[1][0], one[1][1] + other[1][1]
            key, (_, _, largest_bytes, method) = one if self._random.random() * weight < one[1][0] else other
            self.rows[key] = weight, samples, largest_bytes, method
        self._frames = sum(len(stack) for _, _, stack in self.rows)
        self.thinned = True
