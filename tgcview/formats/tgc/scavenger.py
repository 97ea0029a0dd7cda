"""scavengerSurvivalStats, scavengerMemoryStats and the object histogram of scavenger."""

from functools import lru_cache
from heapq import heappush, heappushpop
from operator import ge, sub

from tgcview.events.trace import AgeSurvival, ScavengerMemoryTrace, SurvivalTrace
from tgcview.events.trace_heap import ClassAges, ObjectHistogramTrace
from tgcview.formats.tgc.grammar import ENDS, FLUSHED, MAX_NAME, TOP_ROWS, Line, Openers, Report, expect

_AGES = 15
_SURVIVAL = Line("Scavenger Copy Bytes by Object Age:")
_AGE_HEADER = Line("-1 0 1 %*")
_RULE = Line("%r", r"_{100,}+")
_BYTES = Line("%r", r"(?:\d{1,20}+(?!\d)\*?+\s*+){15,16}+")
_PERCENTAGES = Line("%r", r"_{12}[_\d.%]{100,}%_")
_TABLE = (_BYTES, _PERCENTAGES, _RULE)
_NEEDED = [_BYTES, _BYTES, _PERCENTAGES] * 2
"""This scavenge's flips and tenures, then the previous one's. The rest of the table is older history."""

_FLIPPED = Line("Scavenger flipped=%d discard=%d TLHRemainderReuse=%d")
_TENURED = Line("Scavenger tenured=%d discard=%d TLHRemainderReuse=%d")
_SURVIVOR_PATH = Line("Scavenger semi space allocation path: large=%d, small=%d")
_TENURE_PATH = Line("Scavenger tenure space allocation path: large=%d, small=%d")

_HISTOGRAM = Line("{SCAV: tgcScavenger OBJECT HISTOGRAM}")
_HISTOGRAM_HEADER = Line("{SCAV: | class | instances of age 0-%d in semi-space |")
_CLASS = Line("{SCAV: %r", r".{1,65535}?(?: \d{1,20}+){15}")
_OBJECTS = Line('{SCAV: Total objects in semispace = "%d"')


class ScavengerReports:
    """A concurrent scavenge prints running totals at each of its pauses; only the ages table shows that."""

    def __init__(self) -> None:
        self._partial = False
        self._so_far: list[int] | None = None

    def openers(self) -> Openers:
        return {_SURVIVAL: self._survival, _FLIPPED: self._memory, _HISTOGRAM: _histogram}

    def _survival(self) -> Report:
        self._partial = False
        yield from expect(_AGE_HEADER)
        yield from expect(_RULE)
        lines: list[Line] = []
        texts: list[str] = []
        while True:
            came, values = yield _TABLE if len(lines) < len(_NEEDED) else (*_TABLE, FLUSHED)
            if came is _RULE or came in ENDS:
                break
            if len(lines) < len(_NEEDED):
                lines.append(came)
                texts.append(values[0])
        if lines != _NEEDED:
            return None
        # This scavenge's rows start at age 0. The previous one's start a column earlier, with allocation.
        flipped, tenured, cohorts = (texts[row].split() for row in (0, 1, 3))
        if (len(flipped), len(tenured), len(cohorts)) != (_AGES, _AGES, _AGES + 1):
            return None
        tenure_age = next((age for age, cell in enumerate(flipped) if cell.endswith("*")), None)
        self._partial = partial = tenure_age is None
        ages = tuple(
            AgeSurvival(
                age, _bytes(flipped[age]), _bytes(tenured[age]), None if partial else _bytes(cohorts[age])
            )
            for age in range(_AGES)
        )
        return SurvivalTrace(ages, tenure_age, partial=partial)

    def _memory(self, flipped: int, flip_discarded: int, flip_reuses: int) -> Report:
        partial, earlier = self._partial, self._so_far
        self._partial, self._so_far = False, None
        tenured, tenure_discarded, tenure_reuses = yield from expect(_TENURED)
        counts = [flipped, flip_discarded, tenured, tenure_discarded, flip_reuses, tenure_reuses]
        for line in (_SURVIVOR_PATH, _TENURE_PATH):
            came, values = yield line, FLUSHED
            if came is not line:
                break
            counts += values
        if partial:
            self._so_far = counts
        if earlier and len(earlier) >= len(counts) and all(map(ge, counts, earlier)):
            counts = [*map(sub, counts, earlier)]
        return ScavengerMemoryTrace(*counts)


def _bytes(cell: str) -> int:
    return int(cell.rstrip("*"))


def _histogram() -> Report:
    yield from expect(_HISTOGRAM_HEADER)
    top: list[tuple[int, str, tuple[int, ...]]] = []
    by_age = [0] * _AGES
    classes = 0
    while True:
        came, values = yield _CLASS, _OBJECTS
        if came is not _CLASS:
            break
        name, *cells = values[0].rsplit(" ", _AGES)
        counts, total, occupied = _counts(tuple(cells))
        for age in occupied:
            by_age[age] += counts[age]
        classes += 1
        (heappush if len(top) < TOP_ROWS else heappushpop)(top, (total, name[:MAX_NAME], counts))
    if came is not _OBJECTS or values[0] != sum(by_age):
        return None
    rows = tuple(ClassAges(name, counts) for _, name, counts in sorted(top, reverse=True))
    return ObjectHistogramTrace(tuple(by_age), classes, rows)


@lru_cache(maxsize=1024)
def _counts(cells: tuple[str, ...]) -> tuple[tuple[int, ...], int, tuple[int, ...]]:
    """Most rows are one of a few: a handful of objects, all of one age."""
    counts = tuple(map(int, cells))
    return counts, sum(counts), tuple(age for age, count in enumerate(counts) if count)
