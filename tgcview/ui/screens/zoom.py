"""One pane on the whole screen, with its detail."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from tgcview.panels.pane import Pane, flag
from tgcview.panels.simulated import agent_output
from tgcview.panels.table import OVERVIEW
from tgcview.ui.screens.base import ListPage
from tgcview.ui.screens.chrome import Key, View
from tgcview.widgets import tables
from tgcview.widgets.blocks import Chart, Content, Tree, nothing
from tgcview.widgets.draw import draw


def heading_of(pane: Pane, view: View) -> str:
    """A live JVM's counters fill a pane whether or not it logs for it, so that is said in the border."""
    snapshot = view.snapshot
    heading = pane.of(snapshot).heading
    if not snapshot.status.traits.attached or view.traceable.isdisjoint(pane.options):
        return heading
    if snapshot.enabled and snapshot.enabled.intersection(pane.options):
        return f"{heading} ● logging on"
    return f"{heading} ○ logging off" if view.hidden.issuperset(pane.options) else heading


def content_of(pane: Pane, view: View) -> Content:
    if pane.options and view.hidden.issuperset(pane.options) and view.traceable.isdisjoint(pane.options):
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
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "step(1)"), Binding("shift+tab", "step(-1)")]

    def __init__(self, view: View, pane: Pane, stepped: Callable[[Pane], None] | None = None) -> None:
        """With `stepped`, tab shows the overview's next pane, and calls `stepped` with it."""
        super().__init__(view)
        self._pane, self._stepped = pane, stepped
        self._folded: set[tables.Path] = set()
        self._branches: list[tables.Branch] = []

    def keys(self) -> Sequence[Key]:
        fold = [("enter", "fold")] if self._branches else []
        step = [("tab", "next pane")] if self._stepped else []
        return [*super().keys(), *fold, *step, ("+ - ← →", "time"), ("e", "export")]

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
        self.set_heading([heading] if heading else [])
        lines += [[], *detail] if detail else []
        if pane is agent_output.PANE and self.lines.scroll_y >= self.lines.max_scroll_y:
            self.call_after_refresh(self.lines.scroll_end, animate=False)
        self.lines.show(len(lines), lines.__getitem__)

    def action_choose(self) -> None:
        if self.lines.cursor is not None and self.lines.cursor < len(self._branches):
            self._folded ^= {self._branches[self.lines.cursor].path}
            self.update()

    def action_step(self, by: int) -> None:
        if self._stepped:
            self._pane = OVERVIEW[(OVERVIEW.index(self._pane) + by) % len(OVERVIEW)]
            self._stepped(self._pane)
            self.lines.scroll_home(animate=False)
            self.show(self.view)
