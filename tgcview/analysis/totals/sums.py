# cython: auto_pickle=True
"""Counts and sums of bounded size."""

MAX_NAMES = 2000
OTHERS = "(others)"
"""Stands for the names that came after the first MAX_NAMES."""


class SumsByName(dict[str, tuple[int, float, float]]):
    """For each name: the count, the sum and the largest amount."""

    __slots__ = ()

    def add(self, name: str, amount: float = 0) -> None:
        known = self.get(name)
        if known is None:
            if len(self) >= MAX_NAMES:
                name = OTHERS
            known = self.get(name, (0, 0, 0))
        count, total, most = known
        self[name] = (count + 1, total + amount, amount if amount > most else most)

    def by_total(self) -> list[tuple[str, int, float, float]]:
        return sorted(((name, *sums) for name, sums in self.items()), key=lambda row: (-row[2], -row[1]))

    @property
    def count(self) -> int:
        return sum(count for count, _, _ in self.values())

    @property
    def total(self) -> float:
        return sum(total for _, total, _ in self.values())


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
