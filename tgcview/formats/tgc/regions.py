"""The balanced policy's allocationContext, interRegionReferences and remembered-set options."""

import re
from heapq import heappush, heappushpop
from operator import add

from tgcview.events.trace_regions import (
    AllocationContext,
    AllocationContextTrace,
    CardListTrace,
    DemographicsTrace,
    References,
    RegionReferences,
    RegionReferencesTrace,
    RememberedClass,
)
from tgcview.formats.tgc.grammar import ENDS, MAX_ROWS, TOP_ROWS, Line, Openers, Report, expect, rows_until

_CONTEXT = (
    "%w MPAOL regionCount %d (AO %d AO_IDLE %d AO_MARKED %d) mutatorCount %d numaNode %d"
    " (%d local, %d foreign)"
)
_FIRST_CONTEXT = Line(f"AC 0 {_CONTEXT}")
_LATER_CONTEXT = Line(f"AC %r {_CONTEXT}", r"[1-9]\d{0,8}+")
_CONTEXT_SUM = Line("AC sum %w MPAOL regionCount %d (total %d)")

_SLOTS = (
    'has %d objects. %d "in" slots, %d "out" slots (%d objects), %d "beyond" slots (%d objects).'
    " Creates %d out/beyond cards"
)
_REGION = Line(f"Region based %x (group %d) {_SLOTS}")
_HEAP = Line(f"Total heap {_SLOTS}")
_INITIALIZED = Line("TGC inter-region references initialized.")
_LEGEND = (
    Line("Legend:"),
    *(Line(f'"{kind}" slot refers to %s') for kind in ("in", "out", "beyond")),
    Line('"out" or "beyond" objects contain %s'),
)

_CARDS = Line("{RSCL: %d (%g%) total reference cards to regions; max %d per region}")
_CARDS_AFTER = Line("{RSCL: Histogram of reference cards TO regions after %w. %s }")
_CARD_BOUNDS = Line("{RSCL: Refs %r OF }", r"[\s<=\dK]{1,400}+")
_CARDS_BY_AGE = Line("{RSCL: age %d %r}", r"[\s\d()]{1,400}+")
_DUPLICATES = Line("{RSCL: Total duplicates: %d% }")

_DEMOGRAPHICS = Line('<rememberedSetDemographics increment="%d">')
_CLASS = Line("%d %f %f %r %s", r"[0-9A-F]{8,16}+(?=\s)")
_UNCOUNTED = Line("WARNING: Failed to allocate records for %d class(es).")
_DEMOGRAPHICS_END = Line("<rememberedSetDemographics/>")


def _contexts(moment: str, *first: int) -> Report:
    rows, (_, regions, heap_regions) = yield from rows_until(_LATER_CONTEXT, _CONTEXT_SUM)
    contexts = (AllocationContext(0, *first), *(AllocationContext(int(row[0]), *row[2:]) for row in rows))
    return AllocationContextTrace(moment == "GCEND", regions, heap_regions, contexts)


def _references(*first: int) -> Report:
    top: list[tuple[int, list[int]]] = []
    regions, came, values = 0, _REGION, [*first]
    while came is _REGION:
        regions += 1
        (heappush if len(top) < TOP_ROWS else heappushpop)(top, (values[-1], values))
        came, values = yield _REGION, _HEAP
    if came is not _HEAP:
        return None
    rows = (RegionReferences(row[0], row[1], References(*row[2:])) for _, row in sorted(top, reverse=True))
    return RegionReferencesTrace(References(*values), regions, tuple(rows))


def _legend() -> Report:
    for line in _LEGEND:
        yield from expect(line)
    return None


def _card_lists(cards: int, percent: float | None, limit: int) -> Report:
    if not limit:
        return CardListTrace(cards, percent, limit)
    after, _ = yield from expect(_CARDS_AFTER)
    (header,) = yield from expect(_CARD_BOUNDS)
    bounds = [int(number) << (10 if unit else 0) for number, unit in re.findall(r"(\d{1,20})(K?)", header)]
    rows, (duplicates,) = yield from rows_until(_CARDS_BY_AGE, _DUPLICATES)
    regions = [0] * (len(bounds) + 1)
    for index, (age, cells) in enumerate(rows):
        # A count may have a percentage of duplicates in brackets before it.
        counts = re.findall(r"\d{1,20}", re.sub(r"\(\s*\d+\)", " ", cells))
        if age != index or len(counts) != len(regions):
            return None
        regions = [*map(add, regions, map(int, counts))]
    return CardListTrace(
        cards, percent, limit, after, tuple(bounds), tuple(regions[:-1]), regions[-1], duplicates
    )


def _demographics(increment: int) -> Report:
    classes: list[RememberedClass] = []
    while len(classes) <= MAX_ROWS:
        came, values = yield _CLASS, _UNCOUNTED, _DEMOGRAPHICS_END
        if came is _CLASS:
            classes.append(
                RememberedClass(values[4], values[0], round(100 * values[1]), round(100 * values[2]))
            )
        elif came is _DEMOGRAPHICS_END:
            return DemographicsTrace(increment, tuple(classes))
        elif came in ENDS:
            break
    return None


OPENERS: Openers = {
    _FIRST_CONTEXT: _contexts,
    _REGION: _references,
    _INITIALIZED: _legend,
    _CARDS: _card_lists,
    _DEMOGRAPHICS: _demographics,
}
