"""Reads stanzas of one shape again and again, at the cost of converting their numbers.

A log holds a few dozen shapes, however long it is. The first stanzas of a shape are parsed and
interpreted in full, but the interpreter handles slots in place of values, and a Recorder notes
how it combines them. The Template that results makes the same records from any text of that shape.
"""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, lru_cache
from operator import itemgetter
from typing import Annotated, Any, NamedTuple

import msgspec

from tgcview.events.base import Record
from tgcview.formats.verbosegc.elements import Element, unescape

WORDS = frozenset({"type", "event", "details", "reason", "success", "space", "quantumType"})
"""The attributes that an interpreter may look at. Their values are part of a shape."""

# The VM prints unsigned differences, so one that went below zero comes out near 2^64.
_INTEGERS = msgspec.json.Decoder(list[Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]])
_REALS = msgspec.json.Decoder(list[Annotated[float, msgspec.Meta(ge=0, lt=2**63 / 1000)]])
_EPOCH = datetime(1970, 1, 1)

Picker = Callable[[Sequence[Any]], Sequence[Any]]


class Slot(NamedTuple):
    """Stands for a value that differs from one stanza to the next."""

    kind: str
    number: int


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
    constants: list[Any]
    integers: Picker
    reals: Picker
    texts: Picker
    steps: list[tuple[Callable[..., Any], Picker]]

    def fill(self, values: Sequence[str], text: str) -> Any:
        """The result of the last step. A value that is not what the shape promises is a ValueError."""
        _, constants, integers, reals, texts, steps = self
        pool = [
            text,
            *constants,
            *_numbers(_INTEGERS, integers(values)),
            *_numbers(_REALS, reals(values)),
            *texts(values),
        ]
        keep = pool.append
        for function, pick in steps:
            keep(function(*pick(pool)))
        return pool[-1]


def _numbers(decoder: "msgspec.json.Decoder[Any]", texts: Sequence[str]) -> Any:
    """One call converts and checks them all, several times faster than int() on each."""
    numbers = decoder.decode(f"[{','.join(texts)}]") if texts else ()
    if len(numbers) != len(texts):
        raise ValueError(texts)
    return numbers


class Recorder:
    """Every method gives None for what is absent or unreadable."""

    TEXT = Slot("whole", 0)

    def __init__(self, detail: bool) -> None:
        self.detail = detail
        self.problems: list[tuple[int, str]] = []
        """The place of each unreadable value, and what is wrong with it."""
        self._places: dict[str, list[int]] = {"integer": [], "real": [], "text": []}
        self._steps: list[tuple[Callable[..., Any], Sequence[Any]]] = []

    def integer(self, element: Element, attribute: str) -> Slot | None:
        return self._number("integer", element, attribute)

    def real(self, element: Element, attribute: str) -> Slot | None:
        return self._number("real", element, attribute)

    def name(self, element: Element, attribute: str) -> Slot | None:
        place = element.places.get(attribute)
        return None if place is None else self.call(unescape, self._slot("text", place))

    def time(self, element: Element) -> Slot | None:
        place = element.places.get("timestamp")
        if place is None:
            return None
        try:
            seconds(element.pieces[place])
        except ValueError:
            self.problems.append((place, f"timestamp of <{element.name}> is not a time"))
            return None
        return self.call(seconds, self._slot("text", place))

    def call(self, function: Callable[..., Any], *arguments: object) -> Slot | None:
        return None if None in arguments else self._step(function, arguments)

    def total(self, *terms: Slot | None) -> Slot | None:
        known = [term for term in terms if term]
        return self._step(lambda *values: sum(values), known) if len(known) > 1 else next(iter(known), None)

    def several(self, items: Sequence[object]) -> Slot | tuple[object, ...]:
        known = tuple(item for item in items if item is not None)
        if any(isinstance(item, Slot) for item in known):
            return self._step(lambda *values: values, known)
        return known

    def make(self, record: type[Record], **fields: object) -> Slot | None:
        """A record, or None if a field that it cannot do without is None."""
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
        return self._step(record, given)

    def template(self, results: Sequence[Slot | None]) -> Template:
        """A template that gives a tuple of these results."""
        self._step(lambda *values: values, [result for result in results if result])
        constants = [a for _, arguments in self._steps for a in arguments if not isinstance(a, Slot)]
        base = {"whole": 0, "integer": len(constants) + 1}
        base["real"] = base["integer"] + len(self._places["integer"])
        base["text"] = base["real"] + len(self._places["real"])
        base["step"] = base["text"] + len(self._places["text"])
        constant_places = iter(range(1, len(constants) + 1))
        steps = [
            (
                function,
                picker(
                    [
                        base[a.kind] + a.number if isinstance(a, Slot) else next(constant_places)
                        for a in arguments
                    ]
                ),
            )
            for function, arguments in self._steps
        ]
        wanted = sorted({place for places in self._places.values() for place in places})
        order = {place: number for number, place in enumerate(wanted)}
        integers, reals, texts = (
            picker([order[place] for place in places]) for places in self._places.values()
        )
        return Template(wanted, constants, integers, reals, texts, steps)

    def _number(self, kind: str, element: Element, attribute: str) -> Slot | None:
        place = element.places.get(attribute)
        if place is None:
            return None
        text = element.pieces[place]
        try:
            _numbers(_INTEGERS if kind == "integer" else _REALS, [text])
        except ValueError:
            problem = (
                "has wrapped past 2^63"
                if re.fullmatch(r"\d{16,20}(\.\d+)?", text)
                else "is not a valid number"
            )
            self.problems.append((place, f"{attribute} of <{element.name}> {problem}"))
            return None
        return self._slot(kind, place)

    def _slot(self, kind: str, place: int) -> Slot:
        self._places[kind].append(place)
        return Slot(kind, len(self._places[kind]) - 1)

    def _step(self, function: Callable[..., Any], arguments: Sequence[object]) -> Slot:
        self._steps.append((function, arguments))
        return Slot("step", len(self._steps) - 1)


@cache
def _defaults(record: type[Record]) -> dict[str, object]:
    return {field.name: field.default for field in msgspec.structs.fields(record)}
