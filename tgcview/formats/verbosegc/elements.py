"""Tags and elements. The VM writes one tag to a line, with values in double quotes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tgcview.formats.verbosegc.quoted import Quoted
from tgcview.formats.verbosegc.slots import unescape

_SPACE = r"[^\S\n]"
TAG = re.compile(rf'{_SPACE}*+<(/?)([A-Za-z][\w:.-]*+)((?:{_SPACE}++[\w:.-]++="[^"\n]*+")*+){_SPACE}*+(/?)>')
_ATTRIBUTE = re.compile(r'([\w:.-]++)="[^"]*+"')


class Tag(NamedTuple):
    line: int
    """From 0."""
    place: int
    """Of its first value."""
    closing: str = ""
    name: str = ""
    """Empty for a blank line."""
    attributes: str = ""
    empty: str = ""


class Element:
    def __init__(self, name: str, text: Quoted, line: int = 0) -> None:
        self.name, self.text, self.line = name, text, line
        self.places: dict[str, int] = {}
        """Where in `text` each attribute's value is."""
        self.children: list[Element] = []

    def get(self, attribute: str) -> str | None:
        place = self.places.get(attribute)
        return None if place is None else unescape(self.text.value(place))

    def all(self, name: str, type: str | None = None) -> list["Element"]:
        return [c for c in self.children if c.name == name and (type is None or c.get("type") == type)]

    def find(self, name: str, type: str | None = None) -> "Element":
        """The first such child, or an empty element, which is false."""
        return next(iter(self.all(name, type)), MISSING)

    def walk(self) -> Iterator["Element"]:
        stack = self.children[::-1]
        while stack:
            element = stack.pop()
            yield element
            stack += element.children[::-1]

    def __bool__(self) -> bool:
        return self is not MISSING


MISSING = Element("", Quoted(""))


def tags_of(text: str) -> Iterator[Tag]:
    """One for each line. A line that is not a tag counts as blank."""
    place = 1
    for index, line in enumerate(text.split("\n")[:-1]):
        yield Tag(index, place, *(found.groups() if (found := TAG.fullmatch(line)) else ()))
        place += line.count('"')


def parse(tags: Sequence[Tag], text: Quoted, left_open: str = "") -> Element:
    """A root that holds the elements of these tags. One that is never closed is empty, unless it is `left_open`."""
    closed = {left_open, *(tag.name for tag in tags if tag.closing)}
    root = Element("", text)
    stack = [root]
    for line, place, closing, name, attributes, empty in tags:
        if closing:
            if any(outer.name == name for outer in reversed(stack)):
                while stack.pop().name != name:
                    pass
        elif name:
            element = Element(name, text, line)
            element.places = {each: place + 2 * n for n, each in enumerate(_ATTRIBUTE.findall(attributes))}
            stack[-1].children.append(element)
            if not empty and name in closed:
                stack.append(element)
    return root
