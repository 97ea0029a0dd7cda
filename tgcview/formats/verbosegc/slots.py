# cython: wraparound=True
"""Compiled: the parts of a plan. Each reads one value from any text of the plan's shape, or raises ValueError."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

import cython

if not cython.compiled:
    from tgcview.formats.verbosegc.quoted import Quoted

_EPOCH = datetime(1970, 1, 1)


class Slot:
    def __init__(self, place: int = 0) -> None:
        self.place = place

    def read(self, text: Quoted) -> object:
        raise NotImplementedError


class Integer(Slot):
    def read(self, text: Quoted) -> object:
        return text.integer(self.place)


class Real(Slot):
    def read(self, text: Quoted) -> object:
        return text.real(self.place)


class Name(Slot):
    def read(self, text: Quoted) -> object:
        return unescape(text.value(self.place))


class Time(Slot):
    def read(self, text: Quoted) -> object:
        return seconds(text.value(self.place))


class Lines(Slot):
    """These lines of the text, or all of it."""

    def __init__(self, indexes: Sequence[int] | None) -> None:
        self.indexes = indexes

    def read(self, text: Quoted) -> object:
        if self.indexes is None:
            return text.text
        lines = text.text.split("\n")
        return "".join([lines[index] + "\n" for index in self.indexes])


class Several(Slot):
    """A tuple. An item that is not a Slot stands for itself."""

    def __init__(self, items: Sequence[object]) -> None:
        self.items = list(items)
        self.slots = [(index, item) for index, item in enumerate(items) if isinstance(item, Slot)]

    def read(self, text: Quoted) -> object:
        values = self.items[:]
        index: cython.Py_ssize_t
        slot: Slot
        for index, slot in self.slots:
            values[index] = slot.read(text)
        return tuple(values)


class Call(Slot):
    def __init__(self, function: Callable[..., Any], arguments: Sequence[object]) -> None:
        self.function, self.arguments = function, Several(arguments)

    def read(self, text: Quoted) -> object:
        arguments: Any = self.arguments.read(text)
        return self.function(*arguments)


def unescape(value: str) -> str:
    if "&" not in value:
        return value
    import html

    return html.unescape(value)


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
