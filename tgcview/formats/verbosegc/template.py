"""Compiles a template for each shape of stanza, so that reading one only converts its numbers.

A log holds a few dozen shapes, however long it is. The first stanzas of a shape are parsed and
interpreted in full, but the interpreter handles slots in place of values, and a Recorder notes
how it combines them, as one Python expression. The Template compiled from that makes the same
records from any text of that shape.
"""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, lru_cache
from operator import itemgetter
from types import GenericAlias
from typing import Annotated, Any, NamedTuple

import msgspec

from tgcview.events.base import Event, Record
from tgcview.formats.verbosegc.elements import Element, unescape

WORDS = frozenset({"type", "event", "details", "reason", "success", "space", "quantumType"})
"""The attributes that an interpreter may look at. Their values are part of a shape."""

# The VM prints unsigned differences, so one that went below zero comes out near 2^64.
_Integer = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
_Real = Annotated[float, msgspec.Meta(ge=0, lt=2**63 / 1000)]
_CHECKS: dict[object, Callable[[str], object]] = {
    kind: msgspec.json.Decoder(kind).decode for kind in (_Integer, _Real)
}
_EPOCH = datetime(1970, 1, 1)

Picker = Callable[[Sequence[Any]], Sequence[Any]]


class Slot(NamedTuple):
    """Stands for a value that differs from one stanza to the next."""

    expression: str


def picker(places: Sequence[int]) -> Picker:
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def seconds(stamp: str) -> float:
    """An ISO timestamp, or Java 6's `Jan 24 17:30:14 2014`."""
    if stamp >= "A":
        return _since_1970(datetime.strptime(" ".join(stamp.split()[-4:]), "%b %d %H:%M:%S %Y"))
    second = float(stamp[17:])
    if not 0 <= second < 61:
        raise ValueError(stamp)
    return _minute(stamp[:17]) + second


@lru_cache(maxsize=4)
def _minute(start: str) -> float:
    return _since_1970(datetime.fromisoformat(f"{start}00"))


def _since_1970(moment: datetime) -> float:
    if moment.tzinfo or not 1970 <= moment.year < 9000:
        raise ValueError(moment)
    return (moment - _EPOCH).total_seconds()


class Template(NamedTuple):
    places: list[int]
    """Where the values that it reads are, in the text split at its double quotes."""
    fill: Callable[[Sequence[str], str], tuple[Event, ...]]
    """Makes the events from those values and the text. A value of the wrong type raises ValueError."""


class Recorder:
    """Every method gives None for what is absent or unreadable."""

    TEXT = Slot("text")

    def __init__(self, detail: bool) -> None:
        self.detail = detail
        self.problems: list[tuple[int, str]] = []
        """The place of each unreadable value, and what is wrong with it."""
        self._numbers: list[tuple[int, Any]] = []
        self._texts: list[int] = []
        self._known: list[object] = []

    def integer(self, element: Element, attribute: str) -> Slot | None:
        return self._number(_Integer, element, attribute)

    def real(self, element: Element, attribute: str) -> Slot | None:
        return self._number(_Real, element, attribute)

    def name(self, element: Element, attribute: str) -> Slot | None:
        place = element.places.get(attribute)
        return None if place is None else self.call(unescape, self._text(place))

    def time(self, element: Element) -> Slot | None:
        place = element.places.get("timestamp")
        if place is None:
            return None
        try:
            seconds(element.pieces[place])
        except ValueError:
            self.problems.append((place, f"timestamp of <{element.name}> is not a time"))
            return None
        return self.call(seconds, self._text(place))

    def call(self, function: Callable[..., Any], *arguments: object) -> Slot | None:
        return None if None in arguments else self._call(function, arguments)

    def total(self, *terms: Slot | None) -> Slot | None:
        known = [term for term in terms if term]
        return self.call(sum, self.several(known)) if len(known) > 1 else next(iter(known), None)

    def several(self, items: Sequence[object]) -> Slot:
        return Slot(f"({''.join(f'{self._expression(item)},' for item in items if item is not None)})")

    def make(self, record: type[Record], **fields: object) -> Slot | None:
        """A record, or None if a required field is None."""
        defaults = _defaults(record)
        values = [fields.pop(name, None) for name in defaults]
        assert not fields, fields
        while values and values[-1] is None:
            values.pop()
        given = [
            default if value is None else value
            for value, default in zip(values, defaults.values(), strict=False)
        ]
        if msgspec.NODEFAULT in [*given, *list(defaults.values())[len(given) :]]:
            return None
        return self._call(record, given)

    def template(self, results: Sequence[Slot | None]) -> Template:
        """A template that gives these results."""
        places = sorted({*self._texts, *(place for place, _ in self._numbers)})
        order = {place: number for number, place in enumerate(places)}
        pick_numbers = picker([order[place] for place, _ in self._numbers])
        pick_texts = picker([order[place] for place in self._texts])
        # One call converts and checks every number, several times faster than int() on each.
        decode = msgspec.json.Decoder(GenericAlias(tuple, tuple(kind for _, kind in self._numbers))).decode
        # The source holds indexes and punctuation alone. Whatever came from the log is in `known`.
        build = eval(
            f"lambda numbers, texts, text: {self.several(results).expression}", {"known": self._known}
        )

        def fill(values: Sequence[str], text: str) -> tuple[Event, ...]:
            events: tuple[Event, ...] = build(
                decode(f"[{','.join(pick_numbers(values))}]"), pick_texts(values), text
            )
            return events

        return Template(places, fill)

    def _number(self, kind: Any, element: Element, attribute: str) -> Slot | None:
        place = element.places.get(attribute)
        if place is None:
            return None
        text = element.pieces[place]
        try:
            _CHECKS[kind](text)
        except ValueError:
            problem = (
                "has wrapped past 2^63"
                if re.fullmatch(r"\d{16,20}(\.\d+)?", text)
                else "is not a valid number"
            )
            self.problems.append((place, f"{attribute} of <{element.name}> {problem}"))
            return None
        self._numbers.append((place, kind))
        return Slot(f"numbers[{len(self._numbers) - 1}]")

    def _text(self, place: int) -> Slot:
        self._texts.append(place)
        return Slot(f"texts[{len(self._texts) - 1}]")

    def _call(self, function: Callable[..., Any], arguments: Sequence[object]) -> Slot:
        return Slot(f"{self._expression(function)}({','.join(map(self._expression, arguments))})")

    def _expression(self, value: object) -> str:
        if isinstance(value, Slot):
            return value.expression
        if value is None:
            return "None"
        self._known.append(value)
        return f"known[{len(self._known) - 1}]"


@cache
def _defaults(record: type[Record]) -> dict[str, object]:
    return {field.name: field.default for field in msgspec.structs.fields(record)}
