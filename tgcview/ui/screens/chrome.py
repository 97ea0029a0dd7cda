"""The lines around the panes: the header, the notice and the keys."""

from collections.abc import Sequence
from dataclasses import dataclass

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.options import MAIN_OPTIONS
from tgcview.events.vm import Notice
from tgcview.panels import headline
from tgcview.panels.jvms import without_package
from tgcview.widgets.bars import bar
from tgcview.widgets.line import Line, Piece, length, safe, spread, wrap

Key = tuple[str, str]
_NOTICE_LINES = 5
_KEPT_KEYS = ("d", "f", "e")


@dataclass(frozen=True)
class View:
    """A Snapshot, and how the user has chosen to look at it."""

    snapshot: Snapshot
    frozen: bool = False
    hidden: frozenset[str] = frozenset()
    """Trace options that the user has turned off in a real JVM. Where that cannot be done, the pane is hidden."""
    keys: tuple[Key, ...] = ()
    """The footer keys that only this source has."""
    flash: Line | None = None
    """The answer to the last key, for a few seconds."""
    notices: tuple[Notice, ...] = ()
    """New notices, for as long as the banner shows them."""

    @property
    def traceable(self) -> frozenset[str]:
        return self.snapshot.status.commands.traceable


def header(view: View, width: int) -> Line:
    snapshot = view.snapshot
    numbers = list(headline.header_figures(snapshot).items)
    names, state, gap = [safe(name) for name in headline.identity(snapshot)], _state(view), "   "
    while True:
        line: Line = [(" tgcview  ", "accent"), (" · ".join(names), "text")]
        for figure in numbers:
            line += [(f"{gap}{figure.label} ", "muted"), (figure.value, figure.role)]
        if length(line) + length(state) < width or not numbers:
            return spread(line, state, width)
        if snapshot.status.traits.attached and (short := without_package(names[0])) != names[0]:
            names[0] = short
        elif len(names) > 3 or (len(names) > 1 and gap == "  "):
            names.pop()
        elif gap != "  ":
            gap = "  "
        elif len(names[0]) > 16:
            names[0] = "…" + names[0][-15:]
        else:
            numbers.pop()


def _state(view: View) -> Line:
    status = view.snapshot.status
    if status.state == "failed":
        return [("× failed ", "critical")]
    if view.frozen:
        return [("‖ frozen ", "warning")]
    if status.state == "ended":
        return [(f"■ {status.traits.end_label} ", "warning")]
    if status.progress is not None:
        return [("◌ loading ", "warning")]
    speed = f" ×{status.speed:g}" if status.speed not in (None, 1) else ""
    return [(f"● live{speed} " if status.traits.live else "● following ", "good")]


def notice(view: View, width: int) -> Line:
    snapshot = view.snapshot
    if view.flash:
        return spread([(" ", "text"), *view.flash], [], width)
    if (progress := snapshot.status.progress) is not None and not snapshot.status.error:
        return [
            (" Reading ", "text"),
            *bar(progress, min(60, width - 16), "accent", True),
            (f" {progress:4.0%}", "strong"),
        ]
    found = headline.notice(snapshot)
    hints = [("f", units.plural(len(snapshot.findings), "finding"))] if snapshot.findings else []
    if len(snapshot.runs) > 1:
        hints.append(("r", f"run {snapshot.run_number}/{len(snapshot.runs)}"))
    if more := len(snapshot.totals.traces.recent.keys() - MAIN_OPTIONS):
        hints.append(("t", units.plural(more, "more trace")))
    if snapshot.lost and not snapshot.status.error:
        # First, so that it is the last to give way: every figure on the screen may be wrong.
        hints.insert(0, ("i", "not all was read"))
    elif snapshot.status.error or any(run.incidents for run in snapshot.runs):
        hints.append(("i", "more"))
    elif warnings := {notice.text for notice in snapshot.readings_of(Notice) if notice.warning}:
        hints.append(("i", units.plural(len(warnings), "notice")))
    elif snapshot.skipped_lines:
        hints.append(("i", f"{units.plural(snapshot.skipped_lines, 'line')} skipped"))
    if snapshot.zoomed and not view.frozen:
        hints.append(("0", "whole run"))
    line: Line = [(f" {safe(found.text)}", found.role)] if found else []
    while snapshot.findings and len(hints) > 1 and length(line) + length(key_line(hints)) >= width:
        hints.pop()
    return spread(line, key_line(hints), width)


def banner(view: View, width: int) -> list[Line]:
    """Notices hold remedies, so they are wrapped and not cut."""
    lines: list[Line] = []
    for each in reversed(view.notices):
        mark: Piece = (" ▲ ", "warning") if each.warning else (" ● ", "good")
        rows = wrap(each.text, width - 4)[:_NOTICE_LINES]
        if len(lines) + len(rows) <= _NOTICE_LINES:
            lines[:0] = [[("   ", "text") if n else mark, (row, "strong")] for n, row in enumerate(rows)]
    return lines


def footer(keys: Sequence[Key], width: int) -> Line:
    """Keys are dropped from the right where there is no room, those that matter most last."""
    shown, last = list(keys), [("?", "help"), ("q", "quit")]
    while shown and length(key_line([*shown, *last])) > width:
        shown.remove(next((key for key in reversed(shown) if key[0] not in _KEPT_KEYS), shown[-1]))
    return key_line([*shown, *last])


def key_line(keys: Sequence[Key]) -> Line:
    line: Line = []
    for key, meaning in keys:
        line += [(f" {key}", "accent"), (f" {meaning} ", "muted")]
    return line
