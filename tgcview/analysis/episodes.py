"""Counts and spans of things that happen again and again."""

from dataclasses import dataclass

MAX_KEYS = 200


@dataclass(slots=True)
class Episodes:
    """Things of one kind that each took some time."""

    count: int = 0
    total_ms: float = 0
    most_ms: float = 0
    first: float = 0
    last: float = 0

    def add(self, at: float, ms: float) -> None:
        if not self.count:
            self.first = at
        self.count += 1
        self.total_ms += ms
        self.most_ms = max(self.most_ms, ms)
        self.last = max(self.last, at + ms / 1000)

    def __bool__(self) -> bool:
        return self.count > 0

    @property
    def span(self) -> tuple[float, float]:
        return self.first, self.last


class Keyed(dict[str, Episodes]):
    def add(self, key: str, at: float, ms: float) -> None:
        self.setdefault(key if key in self or len(self) < MAX_KEYS else "others", Episodes()).add(at, ms)
