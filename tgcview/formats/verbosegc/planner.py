"""Makes the plan for one shape of text: which attribute fills which field of which record."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from tgcview.events.base import Record
from tgcview.formats.verbosegc.elements import Element
from tgcview.formats.verbosegc.quoted import Quoted
from tgcview.formats.verbosegc.slots import Call, Integer, Name, Real, Several, Slot, Time

WORDS = frozenset({"type", "event", "details", "reason", "success", "space", "quantumType"})
"""The attributes whose values a plan may depend on. They are part of a shape."""


class Planner:
    """Every method gives None for what is absent from the example, or unreadable in it."""

    def __init__(self, example: Quoted, text: Slot, detail: bool) -> None:
        """`text` reads the log's lines for the events."""
        self._example, self.text, self.detail = example, text, detail
        self.problems: set[tuple[int, str]] = set()
        """The line of each unreadable value, and what is wrong with it."""

    def integer(self, element: Element, attribute: str) -> Slot | None:
        return self._slot(Integer, element, attribute)

    def real(self, element: Element, attribute: str) -> Slot | None:
        return self._slot(Real, element, attribute)

    def name(self, element: Element, attribute: str) -> Slot | None:
        return self._slot(Name, element, attribute)

    def time(self, element: Element) -> Slot | None:
        return self._slot(Time, element, "timestamp")

    def call(self, function: Callable[..., Any], *arguments: object) -> Slot | None:
        return None if None in arguments else Call(function, arguments)

    def total(self, *terms: Slot | None) -> Slot | None:
        known = [term for term in terms if term]
        return self.call(sum, Several(known)) if len(known) > 1 else next(iter(known), None)

    def several(self, items: Sequence[object]) -> Slot | tuple[object, ...]:
        known = tuple(item for item in items if item is not None)
        return Several(known) if any(isinstance(item, Slot) for item in known) else known

    def make(self, record: type[Record], **fields: object) -> Slot | None:
        """A record, or None if a required field is None."""
        values = [fields.pop(name, None) for name in record.__struct_fields__]
        assert not fields, fields
        defaults = record.__struct_defaults__
        required = len(values) - len(defaults)
        if None in values[:required]:
            return None
        optional = values[required:]
        while optional and optional[-1] is None:
            optional.pop()
        given = [usual if own is None else own for own, usual in zip(optional, defaults, strict=False)]
        return Call(record, values[:required] + given)

    def _slot(self, kind: type[Slot], element: Element, attribute: str) -> Slot | None:
        place = element.places.get(attribute)
        if place is None:
            return None
        slot = kind(place)
        try:
            slot.read(self._example)
        except ValueError:
            wrapped = re.fullmatch(r"\d{16,20}(\.\d+)?", self._example.value(place))
            problem = "has wrapped past 2^63" if wrapped else "is not a valid number"
            problem = "is not a time" if kind is Time else problem
            self.problems.add((element.line, f"{attribute} of <{element.name}> {problem}"))
            return None
        return slot
