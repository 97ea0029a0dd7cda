"""Every finding, with its evidence and advice."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from tgcview import units
from tgcview.analysis.finding import Finding
from tgcview.panels.findings import explanation, limits, marked, verdict, without_repeats
from tgcview.panels.stacks import SITE_MARK
from tgcview.ui.screens.base import ListPage
from tgcview.ui.screens.chrome import Key, View
from tgcview.widgets.blocks import Block, Note, Verbatim
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, safe, spread

_TRIABLE = ("-Xmx", "-Xms", "-Xmn", "-Xgcthreads", "-Xdisableexplicitgc")
_MOST = 200
_TEXT_WIDTH = 116


class Findings(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f", "app.pop_screen"),
        Binding("down", "step(1)", priority=True),
        Binding("up", "step(-1)", priority=True),
    ]
    topic = (
        "Findings",
        "What is wrong anywhere in the input, the worst first and causes before their symptoms: × critical,"
        " ▲ warning, • worth knowing. Each has the figures behind it and, after the arrow, what to do. Enter moves"
        " the charts to its span of time, and 0 then shows the whole run again. On a running VM, d takes only"
        " the probe that can name the chosen finding's culprit. In a stack, ▶ marks the application's innermost frame.",
    )

    def __init__(self, view: View, open_finding: Callable[[Finding], None]) -> None:
        super().__init__(view)
        self._open = open_finding
        self._starts: list[tuple[int, Finding]] = []
        """The line on which each finding starts."""

    def keys(self) -> Sequence[Key]:
        more = [("↑ ↓", "choose"), ("enter", "show on the charts")] if self.view.snapshot.findings else []
        if self._probed_by_d():
            more.insert(1, ("d", "probe for its culprit" if self.chosen else "diagnose"))
        return [("esc", "back"), *more, *([("w", "try its advice")] if self.advised else []), ("e", "export")]

    @property
    def chosen(self) -> Finding | None:
        return self._chosen()[0]

    @property
    def advised(self) -> list[str]:
        return self._to_try(self.chosen) if self.chosen else []

    def on_scroller_moved(self) -> None:
        self.show(self.view)

    def _probed_by_d(self) -> bool:
        uses = [offer.use for offer in self.view.snapshot.status.commands.probes if offer.use]
        return any(self.chosen is None or self.chosen.id in use.explains for use in uses)

    def _to_try(self, finding: Finding) -> list[str]:
        """The options in its advice that what-if can try."""
        vm = self.view.snapshot.runs[finding.run].vm
        added = finding.options.add if finding.options and vm and vm.policy == "gencon" else ()
        return list(added) if all(option.startswith(_TRIABLE) for option in added) else []

    def update(self) -> None:
        snapshot, width = self.view.snapshot, self.lines.width
        chosen, offset = self._chosen()
        lines: list[Line] = []
        self._starts = []
        for finding in without_repeats(snapshot.findings[:_MOST]):
            self._starts.append((len(lines), finding))
            lines += [*self._lines(finding, width), []]
        if not lines:
            lines = [*draw([Note(f"{verdict(snapshot)}.", "text")], width), []]
        lines += draw(limits(snapshot), min(width, _TEXT_WIDTH))
        # As findings come and go, the cursor stays with the one that it was on.
        same = (
            line + offset for line, f in self._starts if chosen and (f.id, f.run) == (chosen.id, chosen.run)
        )
        self.lines.cursor = min(next(same, 0), len(lines) - 1) if self._starts else None
        count = len(snapshot.findings)
        self.set_title("Findings", f"the worst {_MOST} of {count:,}" if count > _MOST else "")
        self.set_heading([])
        self.lines.show(len(lines), lines.__getitem__)

    def action_step(self, by: int) -> None:
        firsts, cursor = [line for line, _ in self._starts], self.lines.cursor or 0
        ahead = [line for line in firsts[::by] if (line - cursor) * by > 0]
        if by > 0 and firsts:
            # Scrolling to the finding's last line and then to its first brings all of it into view.
            self.lines.action_move(ahead[1] - 2 - cursor if ahead[1:] else 1 << 20)
        if ahead or firsts:
            self.lines.action_move((ahead[0] if ahead else firsts[::by][-1]) - (self.lines.cursor or 0))

    def action_choose(self) -> None:
        if finding := self.chosen:
            self._open(finding)

    def _chosen(self) -> tuple[Finding | None, int]:
        cursor = self.lines.cursor or 0
        return next(((f, cursor - line) for line, f in reversed(self._starts) if line <= cursor), (None, 0))

    def _lines(self, finding: Finding, width: int) -> list[Line]:
        snapshot = self.view.snapshot
        title, label = marked(snapshot, finding), f"{finding.id} · {finding.severity}"
        if finding.span:
            start, end = finding.span
            at = snapshot.runs[finding.run].clock.time(start)
            label += f" · {at}" + (f" for {units.span(end - start)}" if end - start >= 1 else "")
        role = "strong" if title.role == "text" else title.role
        body = explanation(snapshot, finding, min(width, _TEXT_WIDTH) - 2)
        if options := self._to_try(finding):
            body.append(Note(f"Key w predicts the effect of {' '.join(options)}.", "accent"))
        if len(title.text) + len(label) + 2 <= width:
            heading = [spread([(safe(title.text), role)], [(label, "muted")], width)]
        else:
            heading, body = draw([Note(title.text, role)], width), [Note(label), *body]
        rest = [line for block in body for line in _drawn(block, min(width, _TEXT_WIDTH) - 2)]
        return [*heading, *([("  ", "text"), *line] for line in rest)]


def _drawn(block: Block, width: int) -> list[Line]:
    """Of a stack that has a marked frame, that one stands out."""
    lines = draw([block], width)
    if not (isinstance(block, Verbatim) and SITE_MARK in block.text):
        return lines
    frames = [text for line in lines[1:] for text, _ in line]
    lines[1:] = [[(text, "strong" if text.startswith(SITE_MARK) else "muted")] for text in frames]
    return lines
