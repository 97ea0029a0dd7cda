"""A profile as a table by method, class or thread."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from tgcview import units
from tgcview.analysis.profile.calls import routes
from tgcview.analysis.profile.summary import UNKNOWN, Group, Grouping, Profile
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.profile import HotMethods
from tgcview.panels.profile import words
from tgcview.widgets.bars import bar
from tgcview.widgets.blocks import Table
from tgcview.widgets.line import Line, cells, clip, fit

_PACKAGE = re.compile(r"^…?[a-z]\w*\.(?=.*[A-Z])")
_MEASURED_ROWS = 60
"""So many rows decide the columns' widths."""
_NAME_CELLS, _CELL_CELLS, _BAR_CELLS = 30, 24, 12


class Column(NamedTuple):
    title: str
    text: Callable[[Group], str]
    value: Callable[[Group], float] | None = None
    """For a figure, which can be sorted by."""


def columns(snapshot: Snapshot, profile: Profile, by: Grouping, brief: bool = False) -> list[Column]:
    """The name comes first, and then the most important. Those that the samples have nothing for are left out."""
    allocation, of_methods = profile.kind == "allocation", by in ("method", "innermost")
    modes = {each.name: each.mode for hot in snapshot.readings_of(HotMethods)[-1:] for each in hot.methods}

    def with_callees(group: Group) -> int:
        return _with_callees(profile)[group.name] or group.weight

    def method(groups: Sequence[Group]) -> str:
        return words.label(groups[0].name) if groups[0].rows[0][0][2] else units.ABSENT

    def made(group: Group) -> str:
        return group.allocated_classes[0].name.rpartition(".")[2].replace(UNKNOWN, units.ABSENT)

    title, by_method = "Method" if of_methods else by.title(), by == "method"
    offered = {
        Column(title, words.pool if by == "thread" else lambda g: g.name): True,
        Column("Share", lambda g: words.share(profile, g.weight), lambda g: g.weight): True,
        Column("Rate", lambda g: words.rate(profile, g.weight), lambda g: g.weight): allocation,
        Column("Samples", lambda g: units.count(g.samples or None), lambda g: g.samples): True,
        Column("Thread", lambda g: words.pool(g.pools[0])): by_method,
        Column("Mostly in", lambda g: method(g.innermost)): by_method and not allocation,
        Column("Mostly by", lambda g: method(g.methods)): not by_method,
        Column("Class", made): allocation and by != "class",
        Column("Code", lambda g: modes.get(g.name) or units.ABSENT): by == "innermost" and not allocation,
        Column("With callees", lambda g: words.share(profile, with_callees(g)), with_callees): of_methods
        and not brief,
        Column("Bytes", lambda g: words.size(profile, g.weight), lambda g: g.weight): allocation
        and not brief,
    }
    name, *rest = (column for column, wanted in offered.items() if wanted)
    first = profile.by(by)[:3]
    return [name, *(column for column in rest if any(column.text(each) != units.ABSENT for each in first))]


def ordered(groups: Sequence[Group], shown: Sequence[Column], title: str) -> Sequence[Group]:
    """By a figure, the largest first, or by name."""
    if title == shown[0].title:
        return sorted(groups, key=lambda each: each.name)
    value = next((column.value for column in shown if column.title == title), None)
    return sorted(groups, key=value, reverse=True) if value else groups


def table(title: str, shown: Sequence[Column], groups: Sequence[Group], name_cells: int) -> Table:
    name, *rest = shown
    rows = [[_end(name.text(each), name_cells), *(column.text(each) for column in rest)] for each in groups]
    align = "".join(">" if column.value else "<" for column in shown)
    return Table(title, [column.title for column in shown], rows, align, by_importance=True)


class Layout:
    """The columns that fit a screen, with a bar after the share."""

    def __init__(self, shown: Sequence[Column], groups: Sequence[Group], width: int) -> None:
        self._width, (self._name, *rest) = width, shown
        self._most = max(each.weight for each in groups) or 1
        needs = [
            max([cells(column.title) + 1, *(cells(column.text(each)) for each in groups[:_MEASURED_ROWS])])
            for column in shown
        ]
        room = width - min(needs[0], max(_NAME_CELLS, width // 3))
        self._bar_cells = min(_BAR_CELLS, width // 10)
        room -= self._bar_cells + 1
        self.columns: dict[Column, int] = {}
        for column, need in zip(rest, needs[1:], strict=True):
            if (given := min(need, _CELL_CELLS, room - 2)) < min(need, _CELL_CELLS // 2):
                break
            self.columns[column], room = given, room - given - 2
        self._name_cells = min(
            needs[0], width - self._bar_cells - 1 - sum(n + 2 for n in self.columns.values())
        )

    def header(self, sorted_by: str = "") -> Line:
        titles = [f"{c.title}{'▾' * (c.title == sorted_by)}" for c in (self._name, *self.columns)]
        return [(text, "muted") for text, _ in self._line(titles, [(" " * self._bar_cells, "text")])]

    def row(self, group: Group) -> Line:
        texts = [_end(self._name.text(group), self._name_cells), *(c.text(group) for c in self.columns)]
        return self._line(texts, bar(group.weight / self._most, self._bar_cells, "second", False))

    def _line(self, texts: Sequence[str], gauge: Line) -> Line:
        line: Line = [(fit(texts[0], self._name_cells), "strong")]
        for text, (column, room) in zip(texts[1:], self.columns.items(), strict=True):
            first = len(line) == 1
            line.append(("  " + fit(text, room, right=bool(column.value)), "strong" if first else "text"))
            line += [(" ", "text"), *gauge] * first
        return clip(line, self._width)


def _end(name: str, width: int) -> str:
    """A name that is too long loses the start of its package."""
    while len(name) > width and (rest := _PACKAGE.sub("…", name, 1)) != name:
        name = rest
    return name if len(name) <= width else f"…{name[len(name) + 1 - width :]}"


@lru_cache(maxsize=2)
def _with_callees(profile: Profile) -> Counter[str]:
    weights: Counter[str] = Counter()
    for path, weight, _ in routes(profile):
        for method in set(path):
            weights[method] = weights.get(method, 0) + weight
    return weights
