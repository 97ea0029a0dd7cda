# cython: auto_pickle=True
"""Counts and sums of bounded size."""

from collections.abc import Iterator
from copy import copy

MAX_NAMES = 2000
OTHERS = "(others)"
"""Stands for the names that came after the first MAX_NAMES."""


class Sums:
    """Amounts that are whole numbers stay so."""

    def __init__(self) -> None:
        self.count = 0
        self.total: float = 0
        self.most: float = 0


class SumsByName:
    """For each name: the count, the sum and the largest amount."""

    def __init__(self) -> None:
        self._sums: dict[str, Sums] = {}

    def add(self, name: str, amount: float = 0) -> None:
        self.add_group(name, 1, amount, amount)

    def add_group(self, name: str, count: int, total: float, most: float) -> None:
        sums = self._sums.get(name)
        if sums is None:
            sums = self._sums.setdefault(name if len(self._sums) < MAX_NAMES else OTHERS, Sums())
        sums.count += count
        sums.total += total
        if most > sums.most:
            sums.most = most

    def of(self, name: str) -> Sums:
        """All zero for a name that never came."""
        return self._sums.get(name) or Sums()

    def by_total(self) -> list[tuple[str, int, float, float]]:
        rows = [(name, sums.count, sums.total, sums.most) for name, sums in self._sums.items()]
        return sorted(rows, key=lambda row: (-row[2], -row[1]))

    @property
    def count(self) -> int:
        return sum([sums.count for sums in self._sums.values()])

    @property
    def total(self) -> float:
        return sum([sums.total for sums in self._sums.values()])

    @property
    def most(self) -> float:
        return max([sums.most for sums in self._sums.values()], default=0)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sums)

    def __len__(self) -> int:
        return len(self._sums)

    def __copy__(self) -> "SumsByName":
        twin = SumsByName()
        twin._sums = {name: copy(sums) for name, sums in self._sums.items()}
        return twin


class Occurrences:
    """How often something happened, how long it took, and when it first began and last ended."""

    def __init__(self) -> None:
        self.count = 0
        self.total_ms = self.most_ms = self.first = self.last = 0.0

    def add(self, at: float, ms: float, count: int = 1) -> None:
        """With a `count`, `ms` is the sum for that many."""
        if not self.count:
            self.first = at
        self.count += count
        self.total_ms += ms
        if ms > self.most_ms * count:
            self.most_ms = ms / count
        end = at + ms / 1000
        if end > self.last:
            self.last = end

    def __bool__(self) -> bool:
        return self.count > 0

    @property
    def span(self) -> tuple[float, float]:
        return self.first, self.last


class OccurrencesByName(dict[str, Occurrences]):
    __slots__ = ()
    MAX_NAMES = 200

    def add(self, name: str, at: float, ms: float) -> None:
        known = name in self or len(self) < self.MAX_NAMES
        self.setdefault(name if known else "others", Occurrences()).add(at, ms)
