"""The roots, and the paths from them."""

from collections.abc import Sequence

from tgcview import units
from tgcview.events.survey import HeapSurvey, Holder, RootPath, RootUse
from tgcview.panels.explorer.classes import short_name
from tgcview.widgets.blocks import Bar, Bars, Table
from tgcview.widgets.line import Line, length, safe, spread

_THREADS = 2


def roots_table(roots: Sequence[RootUse], title: str = "", brief: bool = False) -> Table:
    rows = [
        (use.kind, units.size(use.held_bytes), units.count(use.roots), units.count(use.held_objects))
        if use.strong
        else (use.kind, "weak", units.count(use.roots), "")
        for use in roots
    ]
    return Table(title, ("Kind", "Holds", "Roots", "Objects")[: 4 - brief], rows)


def holdings(survey: HeapSurvey) -> Bars:
    rows = [
        Bar(
            f"{each.holder.name or each.holder.kind}{_place(each.holder)}",
            each.size_bytes,
            units.size(each.size_bytes),
        )
        for each in survey.holdings
    ]
    return Bars("What holds the most", rows)


def draw_paths(survey: HeapSurvey, class_name: str, width: int, height: int | None = None) -> list[Line]:
    """The heaviest first. Past the first, a path that does not fit whole shows only its root."""
    total = sum(entry.size_bytes for entry in survey.live if entry.name == class_name)
    lines: list[Line] = []
    whole = True
    for path in (path for path in survey.paths if path.class_name == class_name):
        head, *steps = _draw_path(path, total, width)
        if whole and lines:
            lines.append([])
        whole = whole and (height is None or not lines or len(lines) + 1 + len(steps) <= height)
        lines += [head, *steps] if whole else [head]
    return lines[:height]


def _draw_path(path: RootPath, total_bytes: int, width: int) -> list[Line]:
    holder = path.holder
    root: Line = [
        ("● ", "accent"),
        (safe(holder.name or holder.kind), "strong"),
        (safe(_place(holder)), "muted"),
    ]
    share: Line = [
        (units.size(path.size_bytes), "strong"),
        (f" {units.share(path.size_bytes, total_bytes):>4}", "text"),
    ]
    lines = [spread(root, share, width)]
    for depth, step in enumerate(path.steps):
        indent, last = " " * depth, step is path.steps[-1]
        if last and path.omitted_steps:
            lines.append([(f"{indent}⋮ {units.plural(path.omitted_steps, 'more step')}", "muted")])
        left: Line = [(f"{indent}└ ", "muted"), (safe(step.via) + " " * bool(step.via), "third")]
        note = (
            f"{units.count(path.objects)} of them"
            if last and path.objects > 1
            else units.size(step.size_bytes)
        )
        right: Line = [("not strong  " * step.weak, "warning"), (note, "muted")]
        name = short_name(step.class_name, width - length(left) - length(right) - 1)
        lines.append(spread([*left, (safe(name), "text")], right, width))
    return lines


def _place(holder: Holder) -> str:
    threads = holder.threads
    if len(threads) > _THREADS:
        return f" in {threads[0]} and {len(threads) - 1} more"
    return f" in {', '.join(threads)}" if threads else ""
