"""What a Snapshot holds of the samples of one kind."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from tgcview.analysis.profile.tally import Key, Sums
from tgcview.events.frames import blamed_frame, method_of
from tgcview.events.samples import SampleKind
from tgcview.events.thread_names import family_of

Row = tuple[Key, Sums]
Grouping = Literal["method", "innermost", "class", "thread"]

ENOUGH_SAMPLES = 30
"""With fewer, a share can be wrong by 20 points."""
NO_STACK = "(no stack)"
UNKNOWN = "(unknown)"


class Group:
    """Rows that have something in common."""

    def __init__(self, name: str, rows: Sequence[Row]) -> None:
        self.name, self.rows = name, rows
        self.weight = sum([sums[0] for _, sums in rows])

    @cached_property
    def samples(self) -> int:
        return sum([sums[1] for _, sums in self.rows])

    @cached_property
    def threads(self) -> list["Group"]:
        """Each by its own name, the heaviest first."""
        return grouped(self.rows, lambda row: row[0][0])

    @cached_property
    def pools(self) -> list["Group"]:
        """Threads whose names differ only in numbers are one group."""
        families: defaultdict[str, list[Group]] = defaultdict(list)
        for thread in self.threads:
            families[family_of(thread.name)].append(thread)
        pools = (
            Group(family, [row for each in alike for row in each.rows]) if len(alike) > 1 else alike[0]
            for family, alike in families.items()
        )
        return sorted(pools, key=lambda each: -each.weight)

    @cached_property
    def methods(self) -> list["Group"]:
        """By the method that is blamed."""
        return grouped(self.rows, lambda row: row[1][3] or NO_STACK)

    @cached_property
    def innermost(self) -> list["Group"]:
        return grouped(self.rows, lambda row: method_of(row[0][2][0]) if row[0][2] else NO_STACK)

    @cached_property
    def allocated_classes(self) -> list["Group"]:
        return grouped(self.rows, lambda row: row[0][1] or UNKNOWN)

    @cached_property
    def stacks(self) -> list[tuple[tuple[str, ...], int]]:
        """With their weights, the heaviest first."""
        weights: Counter[tuple[str, ...]] = Counter()
        for (_, _, stack), sums in self.rows:
            weights[stack] += sums[0]
        return sorted(weights.items(), key=lambda each: (-each[1], each[0]))

    @cached_property
    def typical_stack(self) -> tuple[str, ...]:
        """The heaviest of those that go through the line that is blamed most."""
        line = grouped(self.rows, lambda row: blamed_frame(row[0][2]))[0]
        return line.stacks[0][0]


def grouped(rows: Iterable[Row], name_of: Callable[[Row], str]) -> list[Group]:
    """The heaviest first."""
    alike: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        alike[name_of(row)].append(row)
    return sorted((Group(*each) for each in alike.items()), key=lambda each: (-each.weight, each.name))


@dataclass(frozen=True, eq=False)
class Profile:
    kind: SampleKind
    rows: Mapping[Key, Sums] = field(repr=False)
    method: str
    """Ends the sentence "Sampled by ..."."""
    span: tuple[float, float] | None = None
    seconds: float = 0
    """The time that was sampled, without the breaks."""
    lost: int = 0
    lacks: str | None = None
    thinned: bool = False
    """There were too many stacks to keep, so rare ones stand for others."""
    interval_s: float | None = None
    threads: Sequence[Group] = ()
    """Where the rows do not say whose they are."""

    @cached_property
    def all(self) -> Group:
        return Group("all", list(self.rows.items()))

    @cached_property
    def has_stacks(self) -> bool:
        return any(stack for _, _, stack in self.rows)

    @property
    def too_few(self) -> bool:
        """A VM's own count of each thread's bytes needs no samples."""
        return self.has_stacks and self.all.samples < ENOUGH_SAMPLES

    def share(self, weight: float) -> float:
        return weight / self.all.weight if self.all.weight else 0

    def per_second(self, weight: float) -> float | None:
        return weight / self.seconds if self.seconds > 0 else None

    def by(self, grouping: Grouping) -> list[Group]:
        """A class is the one allocated, and for CPU that of the blamed method."""
        if grouping == "class":
            return self.all.allocated_classes if self.kind == "allocation" else self._running_classes
        if grouping == "thread":
            return list(self.threads) or self.all.pools
        return self.all.methods if grouping == "method" else self.all.innermost

    @cached_property
    def _running_classes(self) -> list[Group]:
        return grouped(self.all.rows, lambda row: row[1][3].rpartition(".")[0] or UNKNOWN)
