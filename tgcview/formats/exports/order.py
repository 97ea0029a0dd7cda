"""Tells from a sample whether entries are newest first, or in no order, by the order that fits the JVM's text."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import Literal, NamedTuple

from tgcview.formats import wrapping
from tgcview.formats.exports.entries import Entry
from tgcview.formats.exports.signs import SIGN

Order = Literal["as it is", "reversed", "reversed by time", "by time", "by time, ties reversed"]
"""An export that is "reversed by time" has the newest time first, but entries of one time in their own order."""

_COUNTERS = (
    r"GC\((\d++)\)",
    r"\[(\d++[.,]\d++)s *\]",
    r"\[(\d++)[mn]s\]",
    r"\n(\d++[.,]\d{3}): ",
    r": (\d++[.,]\d{3}): ",
    r"- age ++(\d++):",
    r'<(?:exclusive-|gc-|af|sys)[a-z]*+ (?:type="\w++" )?id="(\d++)"',
    r'gcid="(\d++)"',
    r"Compact\((\d++)\)",
    r": Thread (\d++), ",
    r"\{SCAV: ++(\d++)",
    r"\n *+(\d++): ++\d++ ++\d++  ",
    r"Event: (\d++\.\d++) ",
)
"""Numbers that mostly rise."""
_PAIRS = (
    (r'"[^\n]* tid=0x', r"[ \t]+java\.lang\.Thread\.State: "),
    (r"[ \t]+java\.lang\.Thread\.State: ", r"[ \t]+at "),
    (r'"[^\n]* Id=\d', r"[ \t]+at "),
    (r"0SECTION ", r"NULL +=|NULL +-+ END"),
    (r"[^\n]* Pause [^\n]*\dms$", r"[^\n]* User=\d"),
    (r"<exclusive-start ", r" *<response-info "),
    (r"<gc-(?:start|end) ", r" *<mem-info "),
    (r"# JRE version", r"# Java VM"),
    (r"vm_info: ", r"END\."),
    (r"Desired survivor", r"- age "),
    (r" +\[Eden: ", r" \[Times: "),
    (r"-+ Per Thread Allocation", r" +JVM thread ID"),
    (r"Scavenger flipped=", r"Scavenger tenured="),
    (r"-[^\n]*\(reserved=", r" +\((?:mmap|malloc)"),
)
"""The starts of two lines that a JVM writes one after the other."""
_CLOCK = r"(?m)^(?!\dST)[^\n]*?(\d\d):(\d\d):(\d\d(?:[.,]\d++)?)"
"""A javacore's history of collections, in rows such as 3STHSTTYPE, is newest first."""
_QUICK, _ENOUGH = 1 << 14, 8
_FEWEST = 3
"""Fewer steps back than this may be a restart or a clock that was set."""
_SCRAMBLED = 0.05
_MANY, _NEAR = 4000, 20
_LOCAL_TIMES = (
    "%b %d, %Y @ %H:%M:%S.%f",
    "%m/%d/%Y, %I:%M:%S.%f %p",
    "%m/%d/%Y, %I:%M:%S %p",
    "%m/%d/%Y %I:%M:%S %p",
    "%d.%m.%Y, %H:%M:%S.%f",
)
"""As Kibana and Azure's portal export them."""


class _Steps(NamedTuple):
    forward: int
    back: int

    @property
    def disorder(self) -> int:
        return self.back - self.forward


def order_of(entries: Sequence[Entry], complete: bool) -> Order:
    """Only a `complete` input, which cannot be growing, is sorted for a few entries that are out of place."""
    texts = "".join(entry.text if entry.plain else entry.text + "\n" for entry in entries[:500])
    quick = _count("\n" + texts[:_QUICK])
    timed = any(entry.time is not None for entry in entries)
    if not timed and quick.forward >= _ENOUGH and not quick.back:
        return "as it is"
    entries = _thinned([line for entry in entries for line in _lines(entry)])
    now = _steps(entries)
    if _times_descend(entries, by_their_lines=sum(now) < _FEWEST):
        likely: tuple[Order, ...] = ("reversed", "reversed by time", "as it is")
        return min(likely, key=lambda order: _steps_in(entries, order).disorder)
    if now.back < _FEWEST:
        return "as it is"
    orders: list[Order] = ["reversed"]
    if timed:
        orders.append("reversed by time")
        if complete or now.back > _SCRAMBLED * now.forward:
            orders += ("by time", "by time, ties reversed")
    steps = {order: _steps_in(entries, order) for order in orders}
    # An order that only breaks lines apart has few steps of either kind.
    fitting = [
        order for order in orders if steps[order].forward >= now.forward and 2 * steps[order].back < now.back
    ]
    return min(fitting, key=lambda order: steps[order].back, default="as it is")


def falling_tail(entries: Sequence[Entry]) -> tuple[int, bool]:
    """Where the last entries whose times do not rise begin, and whether they fall too often to be chance."""
    start, steps, later = len(entries), 0, None
    while start and (time := entries[start - 1].time) is not None and (seconds := _seconds(time)) is not None:
        if later is not None and seconds < later:
            break
        start, steps, later = start - 1, steps + (later is not None and seconds > later), seconds
    turned = steps >= _ENOUGH and sum(bool(SIGN.search(entry.text)) for entry in entries[start:]) > 0
    return start if turned or len(entries) - start < _MANY else len(entries), turned


class Page(NamedTuple):
    number: int
    seconds: float
    """The time of its last entry."""
    newest_first: bool


class Pages:
    """Divides an export that is newest first wherever a time is later than all of the present page."""

    def __init__(self, order: Order) -> None:
        self.latest = Page(0, 0, True)
        self._divides = order.startswith("reversed")
        self._time: object = None
        self._top: float | None = None

    def of(self, entry: Entry) -> Page:
        if self._divides and entry.time != self._time and (seconds := _seconds(entry.time)) is not None:
            self._time, page = entry.time, self.latest
            if self._top is not None and seconds > self._top:
                self.latest, self._top = Page(page.number + 1, seconds, False), seconds
            else:
                self.latest = Page(page.number, seconds, True)
                self._top = seconds if self._top is None else self._top
        return self.latest


class Places:
    """Gives each entry the key that sorts it into an order."""

    def __init__(self, order: Order) -> None:
        self._order, self._number, self._key = order, 0, 0.0
        self._time: object = None

    def of(self, entry: Entry) -> tuple[float, int]:
        self._number += 1
        if entry.time is not None and entry.time != self._time and self._order != "reversed":
            self._time = entry.time
            self._key = (
                self._key - 1 if self._order == "reversed by time" else _seconds(entry.time) or self._key
            )
        return self._key, -self._number if self._order.endswith("reversed") else self._number

    def turned(self, entry: Entry) -> Entry:
        """Plain lines are no record, so each is moved by itself."""
        if not entry.plain or self._order != "reversed":
            return entry
        return Entry("\n".join(entry.text.removesuffix("\n").split("\n")[::-1]) + "\n", plain=True)


def _steps_in(entries: Sequence[Entry], order: Order) -> _Steps:
    return _steps(entries if order == "as it is" else sorted(entries, key=Places(order).of))


def _lines(entry: Entry) -> Iterable[Entry]:
    if not entry.plain:
        return (entry,)
    return (Entry(line, wrapping.origin(line)) for line in entry.text.removesuffix("\n").split("\n"))


def _thinned(entries: list[Entry]) -> list[Entry]:
    """Of a long sample, only the start and what is near a JVM's lines."""
    if len(entries) <= _MANY:
        return entries
    signed = [at for at, entry in enumerate(entries) if SIGN.search(entry.text)]
    kept = {near for at in signed for near in range(at - _NEAR, at + _NEAR + 1)}
    return [entry for at, entry in enumerate(entries) if at < _MANY or at in kept]


def _by_origin(entries: Iterable[Entry]) -> list[str]:
    texts: dict[str, list[str]] = {}
    for entry in entries:
        texts.setdefault(entry.origin, ["\n"]).append(
            entry.text if entry.partial else entry.text.rstrip("\r\n") + "\n"
        )
    return ["".join(each) for each in texts.values()]


def _steps(entries: Iterable[Entry]) -> _Steps:
    forward = back = 0
    for text in map(wrapping.unwrap_lines, _by_origin(entries)):
        counted = _count(text)
        forward += counted.forward + sum(_pairs(text, first, second) for first, second in _PAIRS)
        back += counted.back + sum(_pairs(text, second, first) for first, second in _PAIRS)
    return _Steps(forward, back)


def _pairs(text: str, first: str, second: str) -> int:
    """A pair is surer than a step of a counter, and in a dump there may be only one."""
    between = r"\n++" if "END" in first + second else r"\n"
    return _FEWEST * len(re.findall(rf"(?m)\n(?:{first}).*+(?={between}(?:{second}))", text))


def _count(text: str) -> _Steps:
    return _rises(
        [float(number.replace(",", ".")) for number in re.findall(counter, text)] for counter in _COUNTERS
    )


def _rises(series: Iterable[Sequence[float]]) -> _Steps:
    steps = [later > earlier for each in series for earlier, later in pairwise(each) if later != earlier]
    return _Steps(sum(steps), len(steps) - sum(steps))


def _times_descend(entries: Sequence[Entry], by_their_lines: bool) -> bool:
    """The records' own times. Where they have none, and there is little of a JVM's text, any times in the lines."""
    steps = _rises([[seconds for entry in entries if entry.time and (seconds := _seconds(entry.time))]])
    if any(steps) or not by_their_lines:
        return steps.back > 4 * steps.forward
    steps = _rises(
        [3600 * int(h) + 60 * int(m) + float(s.replace(",", ".")) for h, m, s in re.findall(_CLOCK, text)]
        for text in _by_origin(entries)
    )
    return steps.back >= _FEWEST and steps.back > 4 * steps.forward


def _seconds(time: object) -> float | None:
    """Or any other unit: only their order counts."""
    with suppress(ValueError, OverflowError):
        return float(str(time))
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(str(time)).timestamp()
    for form in _LOCAL_TIMES:
        with suppress(ValueError, OverflowError, OSError):
            return datetime.strptime(str(time), form).timestamp()
    return None
