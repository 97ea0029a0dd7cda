"""Compiled: reads a block by the plan for its shape. A shape is the text without its figures and names.

A log holds a few dozen shapes, however long it is, so each is framed and planned once.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cython

from tgcview.events.gc import Pause
from tgcview.formats.verbosegc import legacy, metronome, modern
from tgcview.formats.verbosegc.elements import Element, parse
from tgcview.formats.verbosegc.framing import Excess, Frames
from tgcview.formats.verbosegc.names import JAVA_6
from tgcview.formats.verbosegc.planner import WORDS, Planner

if not cython.compiled:
    from tgcview.formats.verbosegc.quoted import Quoted
    from tgcview.formats.verbosegc.slots import Lines, Several, Slot

_MAX_PLANNED_CHARACTERS = 3 << 20
"""All the plans are dropped when they were made from more text than this, which is about 1,000 pauses."""


class Shapes:
    def __init__(self, detail: bool) -> None:
        self._detail = detail
        self._by_markup: dict[object, tuple[int, list[int], dict[object, Slot]]] = {}
        """The number of lines, the places of the words, and the plan for each set of words."""
        self._planned_characters = 0

    def knows(self, text: Quoted) -> bool:
        """Whether an undamaged block had this markup."""
        known = self._by_markup.get(text.markup)
        return known is not None and known[0] == text.lines

    def read(self, text: Quoted) -> tuple[Any, Sequence[tuple[int, str]]]:
        """The events, with a header as its Element. Then each damaged line, from 0, and the reason."""
        known = self._by_markup.get(text.markup)
        if known and known[0] == text.lines and (plan := known[2].get(text.words(known[1]))):
            try:
                return plan.read(text), ()
            except ValueError:
                pass  # This text needs a plan of its own, without the value that cannot be read.
        plan, problems = self._plan(text)
        return plan.read(text), problems

    def _plan(self, text: Quoted) -> tuple[Slot, list[tuple[int, str]]]:
        frames = Frames(text.text)
        problems = frames.problems
        events: list[Slot | Element | None] = []
        words: list[int] = []
        for tags in frames.groups:
            root = parse(tags, text, left_open="initialized")
            lines = Lines(None if len(tags) == text.lines else [tag.line for tag in tags])
            planner = Planner(text, lines, self._detail)
            events += _interpret(planner, root)
            words += [place for each in root.walk() for name, place in each.places.items() if name in WORDS]
            problems += sorted(planner.problems)
        plan = Several([event for event in events if event is not None])
        if not problems and not any(isinstance(event, Element) for event in events):
            if self._planned_characters > _MAX_PLANNED_CHARACTERS:
                self._by_markup, self._planned_characters = {}, 0
            self._planned_characters += len(text.text)
            self._by_markup.setdefault(text.markup, (text.lines, words, {}))[2][text.words(words)] = plan
        return plan, problems


SHAPES = {detail: Shapes(detail) for detail in (False, True)}
"""Shared, because the files of a set have the same shapes."""


@lru_cache(maxsize=4)
def in_full(pause: Pause) -> Pause:
    """Reads a pause again from its text, with the detail that a reading without it left out."""
    whole = not pause.collections or any(each.phases for each in pause.collections)
    if whole or not pause.text or not pause.text.startswith("<"):
        return pause
    try:
        events, _ = SHAPES[True].read(Quoted(pause.text))
    except Excess:
        return pause
    return next((again for again in events if isinstance(again, Pause)), pause)


def _interpret(planner: Planner, root: Element) -> Sequence[Slot | Element | None]:
    first = root.children[0]
    if first.name == "initialized":
        return [first]
    if first.name in JAVA_6:
        return legacy.interpret(planner, first)
    if first.name == "gc-op" and first.get("type") == "heartbeat":
        return metronome.heartbeat(planner, first)
    if first.name == "gc-op" and first.get("type") == "syncgc":
        return metronome.synchronous(planner, first)
    if first.name == "out-of-memory" or (first.name == "event" and first.get("details") == "out of memory"):
        return metronome.out_of_memory(planner, first)
    return modern.interpret(planner, root)
