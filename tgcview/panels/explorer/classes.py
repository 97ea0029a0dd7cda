"""The classes of a histogram, a dump or a walk, and how they have grown."""

from collections.abc import Sequence
from typing import NamedTuple

from tgcview import units
from tgcview.analysis.class_growth import histogram_of
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.heap_contents import HeapContents
from tgcview.events.survey import HeapSurvey
from tgcview.events.vm import ClassCount, ClassHistogram
from tgcview.widgets.bars import bar
from tgcview.widgets.blocks import Role, Table
from tgcview.widgets.line import Line, cells, fit

_NAME_CELLS, _MIN_NAME_CELLS = 64, 22
_BAR_CELLS, _MIN_BAR_CELLS = 30, 6
_NOTABLE_GROWTH = 0.01
"""Growth is highlighted from this share of all the classes' bytes."""


class Row(NamedTuple):
    name: str
    objects: int
    size_bytes: int
    growth_bytes: int | None
    """Since the first histogram."""
    step_bytes: int | None
    """Since the one before the latest."""
    dead_bytes: int | None
    retained_bytes: int | None = None


class ClassSizes(NamedTuple):
    rows: list[Row]
    """The largest first."""
    latest: ClassHistogram
    first: ClassHistogram | None
    dumped: bool = False
    """It counts all that a dump has, which may include garbage."""


def readings(snapshot: Snapshot) -> Sequence[HeapSurvey | HeapContents | ClassHistogram]:
    """Those of the latest kind. Of dumps that were cut short, only the last, since they cannot be compared."""
    heaps, histograms = snapshot.heaps, snapshot.readings_of(ClassHistogram)
    if surveys := snapshot.readings_of(HeapSurvey):
        return surveys
    if not heaps or (histograms and histograms[-1].time_s > heaps[-1].time_s):
        return histograms
    return [heap for heap in heaps if heap.complete] if heaps[-1].complete else heaps[-1:]


def class_sizes(snapshot: Snapshot) -> ClassSizes | None:
    if not (taken := readings(snapshot)):
        return None
    last = taken[-1]
    if not isinstance(last, ClassHistogram):
        taken = [taken[0], last][len(taken) < 2 :]
    histograms = [_histogram(each) for each in taken]
    heaps = [] if isinstance(last, ClassHistogram) else snapshot.heaps[-1:]
    retained = {each.name: each.retained_bytes for heap in heaps for each in heap.classes}
    latest = histograms[-1]
    # A count that includes garbage cannot be compared with one that does not.
    earlier = [each for each in histograms[:-1] if {each.live_only, latest.live_only} != {True, False}]
    sizes = _sizes(latest.classes)
    growth, step = (_changes(sizes, earlier[place]) if earlier else {} for place in (0, -1))
    step = {} if len(earlier) < 2 else step
    dead = dict.fromkeys(sizes, 0) | _sizes(last.dead) if isinstance(last, HeapSurvey) else {}
    objects = dict.fromkeys(sizes, 0)
    for entry in latest.classes:
        objects[entry.name] += entry.objects
    rows = [
        Row(name, objects[name], size, growth.get(name), step.get(name), dead.get(name), retained.get(name))
        for name, size in sorted(sizes.items(), key=lambda entry: -entry[1])
    ]
    return ClassSizes(rows, latest, earlier[0] if earlier else None, isinstance(last, HeapContents))


def by_growth(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: -(row.growth_bytes or 0))


def by_retained(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: -(row.retained_bytes or 0))


def caption(found: ClassSizes) -> str:
    latest, first = found.latest, found.first
    what = (
        "" if found.dumped or latest.live_only is None else " live" if latest.live_only else " live and dead"
    )
    total = f"{units.size(latest.total_bytes)}{what}"
    if not latest.whole or (first and not first.whole):
        return total if latest.whole else f"{total} in the classes listed"
    if first is None:
        return f"{total} in {units.plural(latest.total_objects, 'object')}"
    change = units.change(latest.total_bytes - first.total_bytes)
    seconds = latest.time_s - first.time_s
    return f"{total}, {change}{f' in {units.span(seconds)}' * (seconds >= 1 or not found.dumped)}"


def table(title: str, rows: Sequence[Row]) -> Table:
    """Without the columns that no row has a figure for."""
    columns = {
        "Class": [row.name for row in rows],
        "Objects": [units.count(row.objects) for row in rows],
        "Size": [units.size(row.size_bytes) for row in rows],
        "Retained": [units.size(row.retained_bytes) for row in rows],
        "Growth": [units.change(row.growth_bytes) for row in rows],
        "Last change": [units.change(row.step_bytes) for row in rows],
        "Dead": [units.size(row.dead_bytes) for row in rows],
    }
    shown = {header: column for header, column in columns.items() if set(column) != {units.ABSENT}}
    return Table(title, list(shown), list(zip(*shown.values(), strict=True)))


def draw_rows(rows: Sequence[Row], width: int, most: int | None = None) -> list[Line]:
    """The header, and a line for each class, with a bar where there is room."""
    total, rows = sum(row.size_bytes for row in rows) or 1, rows[:most]
    text = table("", rows)
    # Wide enough for any size, so that the columns stay put while the figures change.
    widths = [max(9, *map(cells, column)) + 2 for column in zip(text.headers, *text.rows, strict=True)][1:]
    while len(widths) > 2 and width - sum(widths) < _MIN_NAME_CELLS:
        widths.pop()
    longest = max((cells(row.name) for row in rows), default=0)
    names = max(1, min(_NAME_CELLS, longest, width - sum(widths)))
    if names > 2 * _MIN_NAME_CELLS:
        names = min(names, width - sum(widths) - 2 * _MIN_BAR_CELLS)
    room = min(_BAR_CELLS, width - names - sum(widths) - 2)

    def figures(values: Sequence[str]) -> list[str]:
        return [fit(value, space, right=True) for value, space in zip(values[1:], widths, strict=False)]

    lines: list[Line] = [[(fit("Class", names) + "".join(figures(text.headers)), "muted")]]
    for row, values in zip(rows, text.rows, strict=True):
        grows = (row.growth_bytes or 0) > _NOTABLE_GROWTH * total
        roles: dict[str, Role] = {"Size": "strong", "Growth": "warning" if grows else "text", "Dead": "muted"}
        line: Line = [(fit(short_name(row.name, names), names), "text")]
        line += zip(figures(values), (roles.get(header, "text") for header in text.headers[1:]), strict=False)
        if room >= _MIN_BAR_CELLS and 4 * room * row.size_bytes >= total:
            line += [("  ", "text"), *bar(row.size_bytes / total, room, "first", False)]
        lines.append(line)
    return lines


def short_name(name: str, width: int) -> str:
    """Shortens packages to their initials, from the left, and drops them if that is not enough."""
    *packages, simple = name.split(".")
    for count in range(len(packages) + 1):
        short = ".".join([*(package[:1] for package in packages[:count]), *packages[count:], simple])
        if cells(short) <= width:
            return short
    return simple


def _histogram(taken: HeapSurvey | HeapContents | ClassHistogram) -> ClassHistogram:
    if isinstance(taken, ClassHistogram):
        return taken
    if isinstance(taken, HeapContents):
        return histogram_of(taken)
    objects = sum(entry.objects for entry in taken.live)
    size = sum(entry.size_bytes for entry in taken.live)
    return ClassHistogram(taken.time_s, taken.live, objects, size, live_only=True)


def _sizes(classes: Sequence[ClassCount]) -> dict[str, int]:
    """A name occurs once for each class loader that has defined it."""
    sizes: dict[str, int] = {}
    for entry in classes:
        sizes[entry.name] = sizes.get(entry.name, 0) + entry.size_bytes
    return sizes


def _changes(now: dict[str, int], earlier: ClassHistogram) -> dict[str, int]:
    """If the earlier histogram was cut short, a class that it lacks is taken to be as large as its smallest."""
    before = _sizes(earlier.classes)
    least = (
        0
        if earlier.whole and sum(before.values()) >= earlier.total_bytes
        else min(before.values(), default=0)
    )
    return {
        name: size - before.get(name, least) for name, size in now.items() if name in before or size > least
    }
