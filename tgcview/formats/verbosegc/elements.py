"""Tags and elements. The VM writes one tag to a line, with values in double quotes."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

TAG = re.compile(r'\s*+<(/?)([A-Za-z][\w:.-]*+)((?:\s++[\w:.-]++="[^"\n]*+")*+)\s*+(/?)>')
_ATTRIBUTE = re.compile(r'([\w:.-]++)="[^"]*+"')


@dataclass
class Element:
    name: str
    pieces: list[str]
    """The whole text, split at its double quotes."""
    places: dict[str, int] = field(default_factory=dict)
    """Where in `pieces` each attribute's value is."""
    children: list["Element"] = field(default_factory=list)

    def get(self, attribute: str) -> str | None:
        place = self.places.get(attribute)
        return None if place is None else unescape(self.pieces[place])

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


MISSING = Element("", [])


def unescape(value: str) -> str:
    return html.unescape(value) if "&" in value else value


def parse(text: str) -> Element:
    """A root that holds the stanzas of `text`, which is nothing but tags."""
    tags = TAG.findall(text)
    closed = {name for closing, name, _, _ in tags if closing}
    root = Element("", text.split('"'))
    stack = [root]
    place = 1
    for closing, name, attributes, empty in tags:
        element = Element(name, root.pieces)
        for attribute in _ATTRIBUTE.findall(attributes):
            element.places[attribute] = place
            place += 2
        if not closing:
            stack[-1].children.append(element)
            if not empty and name in closed:
                stack.append(element)
        elif any(outer.name == name for outer in reversed(stack)):
            while stack.pop().name != name:
                pass
    return root
