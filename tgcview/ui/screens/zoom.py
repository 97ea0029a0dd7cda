"""One pane on the whole screen, with its detail."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message

from tgcview.events.commands import ProbeOffer
from tgcview.panels.pane import Pane, flag
from tgcview.panels.simulated import agent_output
from tgcview.ui.screens.base import ListPage
from tgcview.ui.screens.chrome import Key, View
from tgcview.ui.screens.repeated_probe import RepeatedDumps, interval_s
from tgcview.widgets import tables
from tgcview.widgets.blocks import Chart, Content, Note, Tree, nothing
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line


def heading_of(pane: Pane, view: View) -> str:
    """A live JVM's counters fill a pane whether or not it logs for it, so that is said in the border."""
    snapshot = view.snapshot
    heading = pane.of(snapshot).heading
    if not snapshot.status.traits.attached or view.traceable.isdisjoint(pane.options):
        return heading
    if snapshot.enabled and snapshot.enabled.intersection(pane.options):
        return f"{heading} ● logging on"
    return f"{heading} ○ logging off" if view.hidden.issuperset(pane.options) else heading


def is_hidden(pane: Pane, view: View) -> bool:
    options = pane.options
    return bool(options) and view.hidden.issuperset(options) and view.traceable.isdisjoint(options)


def content_of(pane: Pane, view: View) -> Content:
    if is_hidden(pane, view):
        return nothing(
            "off", f"Key {pane.key} shows it again. Only the view is off: {_why_fixed(pane, view)}."
        )
    return pane.content(view.snapshot)


def _why_fixed(pane: Pane, view: View) -> str:
    snapshot = view.snapshot
    if not snapshot.status.traits.attached:
        return "a log cannot change what was traced"
    if snapshot.vm and snapshot.vm.family == "openj9":
        return f"OpenJ9 reads {flag(*pane.options)} only when it starts"
    return "this JVM's logging cannot be switched for this pane"


class Zoom(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "step(1)"),
        Binding("shift+tab", "step(-1)"),
        Binding("y,Y", "dump(True)"),
        Binding("n,N", "dump(False)"),
    ]

    @dataclass
    class ProbeDue(Message):
        """The user has agreed to its cost."""

        offer: ProbeOffer

    def __init__(self, view: View, pane: Pane, step: Callable[[int], Pane] | None = None) -> None:
        """`step` moves the overview's focus for key tab, and gives the pane that has it then."""
        super().__init__(view)
        self._pane, self._step = pane, step
        self._folded: set[tables.Path] = set()
        self._branches: list[tables.Branch] = []
        self._dumps: RepeatedDumps | None = None

    def keys(self) -> Sequence[Key]:
        fold = [("enter", "fold")] if self._branches else []
        step = [("tab", "next pane")] if self._step else []
        dump = [("n", "stop dumps") if self._dumping else ("y", "dump threads")] if self._offer else []
        more = [("l", "locks")] * (not self._pane.key) if self._pane.probe else [("+ - ← →", "time")]
        return [*super().keys(), *dump, *fold, *step, *more, ("e", "export")]

    def on_mount(self) -> None:
        self.set_interval(1, self._dump_if_due)

    def update(self) -> None:
        pane, width = self._pane.of(self.view.snapshot), self.lines.width
        self.topic = (pane.title, pane.help)
        content = content_of(self._pane, self.view)
        self.set_title(heading_of(self._pane, self.view), content.caption)
        first, detail = next(iter(content.overview), None), draw(content.detail, width)
        self._branches = list(tables.branches(first.roots, self._folded)) if isinstance(first, Tree) else []
        self.lines.cursor = (self.lines.cursor or 0) if self._branches else None
        heading = []
        if isinstance(first, Tree):
            heading, *lines = tables.draw_tree(first, self._folded, width)
        else:
            height = self.lines.size.height
            room = max(height - len(detail) - 1, min(height - 2, max(14, height * 3 // 5)))
            lines = draw(content.overview, width, room if isinstance(first, Chart) else None)
        self.set_heading([*self._consent(width), *([heading] if heading else [])])
        lines += [[], *detail] if detail else []
        if pane is agent_output.PANE and self.lines.scroll_y >= self.lines.max_scroll_y:
            self.call_after_refresh(self.lines.scroll_end, animate=False)
        self.lines.show(len(lines), lines.__getitem__)

    def action_choose(self) -> None:
        if self.lines.cursor is not None and self.lines.cursor < len(self._branches):
            self._folded ^= {self._branches[self.lines.cursor].path}
            self.update()

    def action_step(self, by: int) -> None:
        if self._step:
            self._pane, self._dumps = self._step(by), None
            self.lines.scroll_home(animate=False)
            self.show(self.view)

    def action_dump(self, on: bool) -> None:
        if self._offer and on != self._dumping:
            self._dumps = RepeatedDumps(time.monotonic()) if on else None
            self._dump_if_due()
            self.show(self.view)

    @property
    def _offer(self) -> ProbeOffer | None:
        snapshot = self.view.snapshot
        name = self._pane.of(snapshot).probe
        return snapshot.status.commands.probe(name) if name and snapshot.status.is_live else None

    @property
    def _dumping(self) -> bool:
        return self._dumps is not None and not self._dumps.ended

    def _dump_if_due(self) -> None:
        """Only while the answer can be seen."""
        if not (self._dumps and self._dumping and self.is_active) or self.view.frozen:
            return
        if (offer := self._offer) and self._dumps.is_due(self.view.snapshot, time.monotonic()):
            self.post_message(self.ProbeDue(offer))
        elif self._dumps.ended:
            self.show(self.view)

    def _consent(self, width: int) -> list[Line]:
        if not (offer := self._offer):
            return []
        every = f"every {interval_s(self.view.snapshot):.0f} s"
        if self._dumping:
            state = "‖ No dumps while frozen" if self.view.frozen else f"● Dumping the threads {every}"
            return [[(f"{state}. ", "good"), ("n", "accent"), (" stops that.", "muted")], []]
        ended = f"{self._dumps.ended} " if self._dumps else ""
        question = Note(f"{ended}Press y for a thread dump {every} while this is open.", "accent")
        return [*draw([question], width), *draw([Note(offer.cost)], width), []]
