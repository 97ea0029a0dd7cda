"""dynamicCollectionSet and projectedStats: tables with a column for each region age, and one header."""

from tgcview.events.trace_regions import (
    CollectionSetGroup,
    CollectionSetTrace,
    ProjectedGroup,
    ProjectedStatsTrace,
)
from tgcview.formats.tgc.grammar import ENDS, MAX_ROWS, Line, Openers, Report, expect

_AGES = Line("0%r", r"\s{4,}+1(?:\s{2,}+\d{1,3}+){0,255}+")
_RULE = Line("%r", r"-{12,}+")
_SIZES = r"(?:\d{1,4}+(?:\.\d\d?)?+[bkmgtpe]?+(?:\s++|$)){1,65536}+"
_CONTEXT = r"(?:AC\s*+\d{1,4}+\s++)?+"

_REGIONS = Line("RegCnt %*")
_COUNTS = Line("%r %*", r"AvgHis|AvgH\s?\d\d?|ROR|RgCt[AB]|RgLf[AB]|RgOv|RgLfOv|RcRg[AB]|RcLf[AB]")
_BYTES_BEFORE = Line("RcBcB %r", _SIZES)
_BYTES_AFTER = Line("RcBcA %r", _SIZES)
_GLOSSARY = Line("TGC Dynamic Collection Set Glossary")
_TERM = Line("%r - %s", r"RegCnt|AvgH(?:is|xx)|ROR|R[gc][A-Za-z]{2,4}+")

_LIVE = Line("PrLvB %r", _CONTEXT + _SIZES)
_SURVIVAL = Line("PrISR %r", _CONTEXT + r"(?:\d{1,20}+%\s*+){1,256}+")
_DEVIATION_HEADER = Line("Cmpt Grp %*all")
_DEVIATION = Line("AvAbDv %r", _CONTEXT + r"(?:(?:\d{1,20}+\.\d{3}|NoRgn)(?:\s++|$)){1,257}+")


def _cells(row: str) -> list[str]:
    """A row's cells, without the label of its allocation context."""
    return row[2:].split()[1:] if row.startswith("AC") else row.split()


def _size(cell: str) -> int:
    """Three digits and a unit, as in 4.95m."""
    if cell[-1].isdigit():
        return round(float(cell))
    return round(float(cell[:-1]) * (1 << 10 * "bkmgtpe".index(cell[-1])))


def _table(header: str) -> Report:
    ages = len(header.split()) + 1
    yield from expect(_RULE)
    came, values = yield _REGIONS, _LIVE
    if came is _REGIONS:
        return (yield from _collection_set(ages, values[0]))
    return (yield from _projected(ages, values[0])) if came is _LIVE else None


def _collection_set(ages: int, regions: list[int]) -> Report:
    rows: dict[str, list[int]] = {}
    while True:
        came, values = yield _COUNTS, _BYTES_BEFORE
        if came is not _COUNTS:
            break
        rows[values[0]] = values[1]
    if came is not _BYTES_BEFORE:
        return None
    before = [*map(_size, values[0].split())]
    after = [*map(_size, (yield from expect(_BYTES_AFTER))[0].split())]
    # These rows run through every age of one allocation context, then of the next.
    columns = [*(rows.get(label, []) for label in ("ROR", "RcRgB", "RcRgA", "RgOv")), before, after]
    if len(regions) != ages or len(before) > MAX_ROWS or any(len(row) != len(before) for row in columns):
        return None
    groups = (
        CollectionSetGroup(index // ages, index % ages, per_mille / 10, *counts)
        for index, (per_mille, *counts) in enumerate(zip(*columns, strict=True))
        if per_mille or any(counts)
    )
    return CollectionSetTrace(tuple(regions), tuple(groups))


def _projected(ages: int, first: str) -> Report:
    live = _cells(first)
    survival: list[str] = []
    while True:
        came, values = yield _LIVE, _SURVIVAL, _DEVIATION_HEADER
        if came is _DEVIATION_HEADER:
            break
        if came in ENDS or len(live) + len(survival) > 2 * MAX_ROWS:
            return None
        (live if came is _LIVE else survival).extend(_cells(values[0]))
    yield from expect(_RULE)
    deviation: list[str] = []
    # The last row has one more cell, for all groups.
    while len(deviation) <= len(live):
        deviation += _cells((yield from expect(_DEVIATION))[0])
    if not len(live) == len(survival) == len(deviation) - 1:
        return None
    errors = [None if cell == "NoRgn" else float(cell) for cell in deviation]
    groups = (
        ProjectedGroup(index // ages, index % ages, _size(size), int(percent.split("%")[0]), errors[index])
        for index, (size, percent) in enumerate(zip(live, survival, strict=True))
        if size != "0" or errors[index] is not None
    )
    return ProjectedStatsTrace(tuple(groups), errors[-1])


def _glossary() -> Report:
    yield from expect(_RULE)
    while (yield from expect(_TERM))[0] != "RcBcA":
        pass
    return None


OPENERS: Openers = {_AGES: _table, _GLOSSARY: _glossary}
