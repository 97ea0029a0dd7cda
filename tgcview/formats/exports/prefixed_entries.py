"""Reads lines under a prefix of an unknown form, where a part of it tells several JVMs apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import NamedTuple

from tgcview.formats import wrapping
from tgcview.formats.exports.entries import Entry
from tgcview.formats.lines import LONG_LINE, without_colours

_PAUSE = re.compile(
    r'<exclusive-start id="(\d++)"'
    r"|(?:(?:\[[^\[\]]{1,60}\])++ )?GC\((\d++)\) (?:[Yy]: )?"
    r"(?:Pause (?:Young|Full|Init Mark|Mark Start).*ms|Garbage Collection .*%\))$"
    r"|(?:\d{4}-\d\d-\d\dT[\d:.,+-]{17}: )?(?<!\d)(\d++[.,]\d{3}): (?:#\d++: )?\[(?:Full )?GC[ -](?!concurrent)",
    re.ASCII,
)
"""One line of each pause, from where the JVM's text begins. It has a number that rises within one JVM."""
_SEPARATORS = re.compile(r"([\s|:,;]++)")
_CLOCK = r"\d\d:\d\d:\d\d(?:,\d{3})?"
_WORD = rf"((?:{_CLOCK}|[^\s|:,;])*+)"
_LONGEST = 1000
_TURNS_FOR_A_FAULT = 8
"""About every second turn between JVMs goes back. A word that changes far more often explains a fault by chance."""


class Prefix(NamedTuple):
    pattern: re.Pattern[str]
    group: int
    """The one that names the program."""


def prefix_of(sample: str) -> Prefix | None:
    """None unless the pauses are out of order as they stand, and in order for each value of a word that alternates."""
    lines = map(str.rstrip, without_colours(sample).split("\n"))
    found = (pause for line in lines if (pause := _PAUSE.search(line, 0, _LONGEST)))
    pauses = [pause for pause in found if pause.start()]
    faults = _faults((wrapping.origin(pause.string), pause) for pause in pauses)
    if not faults:
        return None
    ((form, _),) = Counter(_form(pause.string[: pause.start()]) for pause in pauses).most_common(1)
    pattern = re.compile(form)
    prefixes = [prefix for pause in pauses if (prefix := pattern.match(pause.string))]
    values = {}
    for group in range(1, pattern.groups + 1) if len(prefixes) == len(pauses) else ():
        names = [prefix[group] for prefix in prefixes]
        # A time would also divide the lives of a JVM that restarts, but it never comes back.
        alternates = len(set(names)) < len(list(groupby(names))) <= _TURNS_FOR_A_FAULT * faults
        if alternates and 4 * _faults(zip(names, pauses, strict=True)) < faults:
            values[group] = len(set(names))
    best = min(values, key=values.__getitem__, default=0)
    return Prefix(pattern, best) if best and 2 * values[best] <= len(pauses) else None


class PrefixedEntries:
    def __init__(self, prefix: Prefix) -> None:
        self._prefix = prefix
        self._rest = ""

    def feed(self, text: str, final: bool) -> list[Entry]:
        *lines, self._rest = without_colours(self._rest + text).split("\n")
        entries = [self._entry(line, whole=True) for line in lines]
        if self._rest and (final or len(self._rest) > LONG_LINE):
            entries.append(self._entry(self._rest, whole=False))
            self._rest = ""
        return entries

    def _entry(self, line: str, whole: bool) -> Entry:
        # A blank line may have lost the prefix's last space.
        if prefix := self._prefix.pattern.match(line + " "):
            return Entry(line[prefix.end() :], prefix[self._prefix.group], partial=not whole)
        return Entry(line + "\n" * whole, plain=True)


def _form(prefix: str) -> str:
    """A pattern with any words between the same separators. Padding may vary, but not before the JVM's text."""
    *parts, rest = _SEPARATORS.split(re.sub(_CLOCK, "0", prefix))
    form = "".join(_WORD + re.escape(each) for each in parts[1::2]) + re.escape(rest)
    return re.sub(r"(?:\\[ \t])++(?!$)", "[ \t]++", form)


def _faults(pauses: Iterable[tuple[str, re.Match[str]]]) -> int:
    """How often a program's number repeats or turns round. The newest may be first."""
    series: defaultdict[object, list[float]] = defaultdict(list)
    for program, pause in pauses:
        series[program, pause[0].endswith("%)")].append(float(pause[pause.lastindex or 0].replace(",", ".")))
    steps = [(one < other, one > other) for numbers in series.values() for one, other in pairwise(numbers)]
    return len(steps) - max(sum(up for up, _ in steps), sum(down for _, down in steps))
