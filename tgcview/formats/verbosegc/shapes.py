"""Turns the clean text of a pause, or of a stanza outside one, into events."""

import re
from dataclasses import dataclass

from tgcview.events.base import Event
from tgcview.formats.verbosegc import legacy, metronome, modern
from tgcview.formats.verbosegc.elements import Element, parse
from tgcview.formats.verbosegc.template import WORDS, Picker, Recorder, Slot, Template, picker

_MAX_SHAPES = 1000
_COMMON = 200
"""A pattern reads a shape in half the time, but is slow to compile, so a shape gets one after this many uses."""
_MAX_PATTERNS = 4
"""The most patterns for texts with the same number of lines. Each failed match costs time."""


@dataclass(slots=True)
class _Shape:
    template: Template
    values: Picker
    words: list[int]
    uses: int = 0


class Shapes:
    """Remembers a template for each shape of text. A shape is the text without its figures and names."""

    def __init__(self, detail: bool) -> None:
        self._detail = detail
        self._by_markup: dict[str, tuple[Picker, int, dict[object, _Shape]]] = {}
        self._patterns: dict[int, list[tuple[re.Pattern[str], Template]]] = {}
        self._count = 0

    def known(self, text: str, lines: int) -> tuple[Event, ...] | None:
        """The events, if the text has a shape that was seen before. Any other text is safe to try."""
        try:
            for pattern, template in self._patterns.get(lines, ()):
                if match := pattern.fullmatch(text):
                    return template.fill(match.groups(), text)
            pieces = text.split('"')
            entry = self._by_markup.get('"'.join(pieces[::2]))
            if entry is None or entry[1] != lines or not len(pieces) % 2:
                return None
            if (shape := entry[2].get(tuple(entry[0](pieces)))) is None:
                return None
            shape.uses += 1
            if shape.uses == _COMMON and len(self._patterns.setdefault(lines, [])) < _MAX_PATTERNS:
                self._patterns[lines].append((_pattern(pieces, shape), shape.template))
            return shape.template.fill(shape.values(pieces), text)
        except ValueError:
            return None

    def read(self, text: str) -> tuple[tuple[Event, ...], list[tuple[int, str]]]:
        """The events, and for each unreadable value its line in the text, from 0, and the reason."""
        lines = text.count("\n")
        if (events := self.known(text, lines)) is not None:
            return events, []
        root = parse(text)
        pieces = root.pieces
        recorder = Recorder(self._detail)
        template = recorder.template(_interpret(recorder, root))
        words = [place for element in root.walk() for name, place in element.places.items() if name in WORDS]
        shape = _Shape(template, picker(template.places), words)
        if not recorder.problems:
            if self._count == _MAX_SHAPES:
                self._by_markup.clear()
                self._patterns.clear()
                self._count = 0
            entry = self._by_markup.setdefault('"'.join(pieces[::2]), (picker(words), lines, {}))
            entry[2][tuple(entry[0](pieces))] = shape
            self._count += 1
        problems = [
            ("".join(pieces[:place]).count("\n"), why) for place, why in sorted(set(recorder.problems))
        ]
        return template.fill(shape.values(pieces), text), problems


def _pattern(pieces: list[str], shape: _Shape) -> re.Pattern[str]:
    """Matches the texts of this shape, given that they have as many lines. Its groups are the values."""
    words, read = set(shape.words), set(shape.template.places)
    parts = [
        re.escape(piece) if place % 2 == 0 or place in words else '([^"]*+)' if place in read else '[^"]*+'
        for place, piece in enumerate(pieces)
    ]
    return re.compile('"'.join(parts))


def _interpret(recorder: Recorder, root: Element) -> list[Slot | None]:
    first = root.children[0]
    if first.name in ("af", "sys", "con", "gc"):
        return legacy.interpret(recorder, first)
    if first.name == "gc-op" and first.get("type") == "heartbeat":
        return metronome.heartbeat(recorder, first)
    if first.name == "gc-op" and first.get("type") == "syncgc":
        return metronome.synchronous(recorder, first)
    if first.name == "out-of-memory" or (first.name == "event" and first.get("details") == "out of memory"):
        return metronome.out_of_memory(recorder, first)
    return modern.interpret(recorder, root)
