"""Shenandoah's lines in the Java 8 builds that have it. Each step is one bracket, timed in milliseconds."""

import re
from collections.abc import Callable

from tgcview.events import gc
from tgcview.formats.java8.cycles import Cycles
from tgcview.formats.java8.logged_pause import LoggedPause, new_space
from tgcview.formats.java8.output import Output
from tgcview.formats.java8.stamps import Stamps
from tgcview.formats.java8.vocabulary import CONCURRENT_CYCLE, NO_END
from tgcview.units import last_size

_SIZE = r"(\d{1,12}[BKMG])"
_TITLE = r"(Pause|Concurrent) ([A-Za-z ]{1,40}?)(?: \([\w ]{1,40}\)){0,3}"
_OPENING = re.compile(rf"{_TITLE}\s*$", re.ASCII)
_STEP = re.compile(
    rf"{_TITLE}(?: {_SIZE}->{_SIZE}\({_SIZE}\))?, (?:start|(\d{{1,9}}[.,]\d{{1,9}}) ms)\]", re.ASCII
)


class Shenandoah:
    def __init__(
        self, output: Output, stamps: Stamps, cycles: Cycles, skip: Callable[[int, str], None]
    ) -> None:
        self._output, self._stamps, self._cycles, self._skip = output, stamps, cycles, skip
        self._start: tuple[str, float, float] | None = None
        """The step whose start was logged, and its stamps."""
        self._cleaned: LoggedPause | None = None
        """The heap since the cycle's first cleanup."""
        self._updated = False
        self._title: tuple[str, int] | None = None
        """A step whose bracket is still open, and its line. Some builds log details inside it."""

    def abandon(self) -> None:
        if self._title and self._title[0].startswith("Pause"):
            self._skip(self._title[1], NO_END)
        self._title = None

    def read_end(self, line: str, number: int) -> bool:
        title, self._title = self._title, None
        return self.read(title[0] + line, number) if title else False

    def read(self, text: str, number: int) -> bool:
        """`text` is the rest of the line, after the bracket."""
        if not (found := _STEP.match(text) or _OPENING.match(text)):
            return False
        self.abandon()
        name, stamps = found[2].lower(), self._stamps
        if self._cleaned and name.startswith(("reset", "init mark")):
            # With nothing to evacuate, the last cycle ended at its first cleanup.
            self._end_cycle()
        self._output.sections.learn_policy("Shenandoah")
        if found.re is _OPENING or not found[6]:
            self._title = (text.rstrip(), number) if found.re is _OPENING else None
            self._start = (name, stamps.utc_s, stamps.uptime_s)
            return True
        step = LoggedPause(name.removesuffix(" gc"), number)
        step.duration_ms = float(found[6].replace(",", "."))
        if found[3]:
            before, after, capacity = (
                last_size([size.removesuffix("B")], "") or 0 for size in found.groups()[2:5]
            )
            step.heap = new_space(before, after, capacity, capacity)
        started = self._start if self._start and self._start[0] == name else None
        step.utc_s, step.uptime_s = started[1:] if started else (stamps.utc_s, stamps.uptime_s)
        step.offset_s = stamps.offset_s
        if found[1] == "Pause":
            self._pause(step)
        elif name != "uncommit":
            self._concurrent(step)
        return True

    def _pause(self, pause: LoggedPause) -> None:
        if pause.type in ("degenerated", "full"):
            self._cleaned = None
        if pause.type == "degenerated":
            pause.cause = "Allocation Failure"
            pause.warn(gc.DEGENERATED)
        elif pause.type != "full":
            pause.cause, pause.heap = CONCURRENT_CYCLE, None
        if pause.type == "init mark":
            self._cycles.begin(None)
        self._updated = pause.type == "final update refs"
        self._output.hold(pause)

    def _concurrent(self, step: LoggedPause) -> None:
        self._cycles.add_phase(step.type, step.duration_ms)
        if step.type == "cleanup" and (heap := step.heap):
            if self._cleaned and self._cleaned.heap:
                before = max(heap.before, self._cleaned.heap.before)
                step.heap = new_space(before, heap.after, heap.capacity, heap.capacity)
            self._cleaned = step
            if self._updated:
                self._end_cycle()

    def _end_cycle(self) -> None:
        assert self._cleaned and self._cleaned.heap
        self._output.release(None)
        sections, cleaned, self._cleaned = self._output.sections, self._cleaned, None
        self._cycles.end(cleaned.collection(sections.used_bytes))
        sections.used_bytes = cleaned.heap.after if cleaned.heap else -1
