"""Turns the clean text of a pause, or of a stanza outside one, into events."""

from tgcview.events.base import Event
from tgcview.formats.verbosegc import legacy, metronome, modern
from tgcview.formats.verbosegc.elements import Element, parse
from tgcview.formats.verbosegc.template import WORDS, Picker, Recorder, Slot, Template, picker

_MAX_TEMPLATES = 1000


class Shapes:
    """Remembers a template for each shape of text. The shape is all but the figures and names."""

    def __init__(self) -> None:
        self._by_markup: dict[str, tuple[Picker, int, dict[object, Template]]] = {}
        self._count = 0

    def known(self, text: str, lines: int) -> tuple[Event, ...] | None:
        """The events, if the text has a shape that was seen before. Any other text is safe to try."""
        pieces = text.split('"')
        entry = self._by_markup.get('"'.join(pieces[::2]))
        if entry is None or entry[1] != lines or not len(pieces) % 2:
            return None
        template = entry[2].get(tuple(entry[0](pieces)))
        if template is None:
            return None
        try:
            return template.fill(pieces, text)  # type: ignore[no-any-return]
        except ValueError:
            return None

    def read(self, text: str) -> tuple[tuple[Event, ...], list[tuple[int, str]]]:
        """The events, and for each unreadable value its line in the text, from 0, and the reason."""
        lines = text.count("\n")
        if (events := self.known(text, lines)) is not None:
            return events, []
        root = parse(text)
        pieces = root.pieces
        recorder = Recorder()
        template = recorder.template(_interpret(recorder, root))
        if not recorder.problems:
            if self._count == _MAX_TEMPLATES:
                self._by_markup.clear()
                self._count = 0
            words = picker([place for e in root.walk() for name, place in e.places.items() if name in WORDS])
            entry = self._by_markup.setdefault('"'.join(pieces[::2]), (words, lines, {}))
            entry[2][tuple(words(pieces))] = template
            self._count += 1
        problems = [
            ("".join(pieces[:place]).count("\n"), why) for place, why in sorted(set(recorder.problems))
        ]
        return template.fill(pieces, text), problems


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
