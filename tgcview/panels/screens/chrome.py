"""The lines around the panes: the header, the notice and the keys."""

from collections.abc import Sequence
from dataclasses import dataclass

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.options import MAIN_OPTIONS
from tgcview.panels import headline
from tgcview.widgets.bars import bar
from tgcview.widgets.line import Line, length, safe, spread

Key = tuple[str, str]


@dataclass(frozen=True)
class View:
    """A Snapshot, and how the user has chosen to look at it."""

    snapshot: Snapshot
    frozen: bool = False
    hidden: frozenset[str] = frozenset()
    """Trace options that the source cannot turn off, and so are only not shown."""
    traceable: frozenset[str] = frozenset()
    keys: tuple[Key, ...] = ()
    """Those that this source adds."""
    flash: Line | None = None
    """The answer to the last key, for a few seconds."""


def header(view: View, width: int) -> Line:
    snapshot = view.snapshot
    label = "window" if snapshot.zoomed else "covers" if snapshot.status.kind == "log" else "up"
    numbers = list(headline.key_figures(snapshot.summary, label).items)
    names, state, gap = [safe(name) for name in headline.identity(snapshot)], _state(view), "   "
    while True:
        line: Line = [(" tgcview  ", "accent"), (" · ".join(names), "text")]
        for figure in numbers:
            line += [(f"{gap}{figure.label} ", "muted"), (figure.value, figure.role)]
        if length(line) + length(state) < width or not numbers:
            return spread(line, state, width)
        if len(names) > 3 or (len(names) > 1 and gap == "  "):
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
        return [("■ stopped " if status.kind == "simulated" else "■ end of input ", "warning")]
    if status.progress is not None:
        return [("◌ loading ", "warning")]
    speed = f" ×{status.speed:g}" if status.speed not in (None, 1) else ""
    return [("● following " if status.kind == "log" else f"● live{speed} ", "good")]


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
    hints = []
    if len(snapshot.runs) > 1:
        hints.append(("r", f"run {snapshot.run_number}/{len(snapshot.runs)}"))
    if more := len(snapshot.tally.traces.keys() - MAIN_OPTIONS):
        hints.append(("t", units.plural(more, "more trace")))
    if snapshot.status.error or any(run.incidents for run in snapshot.runs):
        hints.append(("i", "more"))
    elif snapshot.skipped_lines:
        hints.append(("i", f"{units.plural(snapshot.skipped_lines, 'line')} skipped"))
    if snapshot.zoomed and not view.frozen:
        hints.append(("0", "whole run"))
    return spread([(f" {safe(found.text)}", found.role)] if found else [], _keys(hints), width)


def footer(keys: Sequence[Key], width: int) -> Line:
    """Keys go from the right where there is no room, but help and quit stay."""
    shown, last = list(keys), [("?", "help"), ("q", "quit")]
    while shown and length(_keys([*shown, *last])) > width:
        shown.pop()
    return _keys([*shown, *last])


def _keys(keys: Sequence[Key]) -> Line:
    line: Line = []
    for key, meaning in keys:
        line += [(f" {key}", "accent"), (f" {meaning} ", "muted")]
    return line
