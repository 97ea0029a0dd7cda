"""The screens about live JVMs: which to watch, what to ask of it, and what a program prints."""

import asyncio
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import ClassVar

from rich.cells import chop_cells
from textual.binding import Binding, BindingType

from tgcview import units
from tgcview.events.commands import ProbeOffer
from tgcview.events.vm import RunningJvm
from tgcview.panels import jvms
from tgcview.ui.screens.base import ListPage
from tgcview.ui.screens.chrome import Key, View
from tgcview.widgets.blocks import Note
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, fit, safe

_LIST_AGAIN_S = 2.0


class Jvms(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("p", "app.pop_screen")]
    topic = (
        "JVMs",
        "The JVMs on this machine, also those in containers. Enter watches one; that only reads, until you ask the"
        " JVM for something. CPU is counted as top counts it, so 100% is one core. IN GC is the share of"
        " the last few seconds spent in GC pauses. It and the heap's use come from HotSpot's counters or OpenJ9's GC"
        " log, and ≈ marks the use at the latest collection. Another user's JVM shows neither.",
    )

    def __init__(
        self, view: View, find: Callable[[], Sequence[RunningJvm]], choose: Callable[[int], None]
    ) -> None:
        super().__init__(view)
        self._find, self._choose = find, choose
        self._found: Sequence[RunningJvm] | None = None

    def keys(self) -> Sequence[Key]:
        return [("esc", "back"), ("enter", "watch this JVM")]

    def on_mount(self) -> None:
        self.run_worker(self._keep_listing())

    async def _keep_listing(self) -> None:
        while True:
            found = await asyncio.to_thread(self._find)
            # The cursor stays on its process as others come and go.
            pid = self._chosen() or self._watched()
            self._found = found
            self.lines.cursor = (
                next((n for n, jvm in enumerate(found) if jvm.pid == pid), 0) if found else None
            )
            self.update()
            await asyncio.sleep(_LIST_AGAIN_S)

    def update(self) -> None:
        self.set_title("JVMs on this machine")
        if not self._found:
            self.set_heading([])
            self.set_blocks([Note("Looking…" if self._found is None else jvms.NONE, "text")])
            return
        header, *rows = jvms.rows(self._found, self.lines.width - 2)
        lines: list[Line] = [
            [
                ("▶ " if jvm.pid == self._watched() else "  ", "accent"),
                (fit(row, self.lines.width - 2), "text"),
            ]
            for jvm, row in zip(self._found, rows, strict=True)
        ]
        self.set_heading([[("  " + header, "muted")]])
        self.lines.show(len(lines), lines.__getitem__)

    def action_choose(self) -> None:
        if pid := self._chosen():
            self.app.pop_screen()
            self._choose(pid)

    def _chosen(self) -> int | None:
        return self._found[self.lines.cursor].pid if self._found and self.lines.cursor is not None else None

    def _watched(self) -> int | None:
        snapshot = self.view.snapshot
        return snapshot.vm.pid if snapshot.vm and snapshot.status.traits.attached else None


class Probes(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "app.pop_screen"),
        Binding("down,j", "step(1)", priority=True),
        Binding("up,k", "step(-1)", priority=True),
    ]
    topic = (
        "Ask the JVM",
        "Watching only reads. These requests make the JVM do something, so each states its cost and waits for a y.",
    )

    def __init__(self, view: View, offers: Sequence[ProbeOffer], choose: Callable[[str], None]) -> None:
        super().__init__(view)
        self._offers, self._choose = offers, choose
        self._chosen = 0

    def keys(self) -> Sequence[Key]:
        return [("esc", "back"), ("enter", "ask")]

    def update(self) -> None:
        lines: list[Line] = []
        for number, offer in enumerate(self._offers):
            if number == self._chosen:
                self.lines.cursor = len(lines)
            lines.append(
                [(f" {offer.key}  ", "accent"), (offer.title, "strong"), (f"  {offer.level}", "muted")]
            )
            cost = draw([Note(offer.cost)], min(self.lines.width, 110) - 4)
            lines += [*([("    ", "text"), *line] for line in cost), []]
        self.set_title("Ask the JVM")
        self.lines.show(len(lines), lines.__getitem__)

    def action_step(self, by: int) -> None:
        self._chosen = (self._chosen + by) % len(self._offers)
        self.update()
        self.lines.action_move(0)

    def action_choose(self) -> None:
        self.app.pop_screen()
        self._choose(self._offers[self._chosen].name)


class Output(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("o", "app.pop_screen")]
    topic = (
        "Output",
        "The last lines of the program's standard output and standard error. The view follows new lines until you"
        " scroll up, and again after End. They are kept out of reports and recordings, as they may hold anything.",
    )

    def __init__(self, view: View, latest: Callable[[], Sequence[str]]) -> None:
        super().__init__(view)
        self._latest = latest
        self._text: Sequence[str] = ()
        self._followed_to = 0.0
        self._laid_out: tuple[Sequence[str], int] | None = None

    def keys(self) -> Sequence[Key]:
        return [*super().keys(), ("end", "follow")]

    def on_mount(self) -> None:
        self.set_interval(0.25, self.update)

    def update(self) -> None:
        lines = self.lines
        # Following stops only on scrolling up. A smaller terminal also moves the end away, and must not stop it.
        following = lines.scroll_y >= min(self._followed_to, lines.max_scroll_y)
        if (following and not self.view.frozen) or not self._text:
            self._text = self._latest()
        self.set_title(
            "Output", units.plural(len(self._text), "line") + ("" if following else ", held still")
        )
        if lines.width and self._laid_out != (self._text, lines.width):
            self._laid_out = (self._text, lines.width)
            self._lay_out(max(2, lines.width))
        self._followed_to = min(self._followed_to, lines.scroll_y) if following else math.inf
        if following:
            self.call_after_refresh(self._follow)

    def _lay_out(self, width: int) -> None:
        rows = [row for line in self._text for row in _rows(line, width)]
        if rows:
            self.lines.show(len(rows), lambda number: [(rows[number], "text")])
        else:
            self.set_blocks([Note("The program has printed nothing yet.")])

    def _follow(self) -> None:
        if self.lines.scroll_y >= min(self._followed_to, self.lines.max_scroll_y):
            self.lines.scroll_end(animate=False, immediate=True)
            self._followed_to = self.lines.scroll_y


@lru_cache(maxsize=4096)  # Most lines are the same from one update to the next.
def _rows(line: str, width: int) -> list[str]:
    return chop_cells(safe(line.expandtabs()), width) or [""]
