"""The roots, and the paths from them."""

from collections.abc import Sequence

from tgcview import units
from tgcview.events.survey import HeapSurvey, RootPath, RootUse
from tgcview.panels.explorer.classes import short_name
from tgcview.widgets.blocks import Table
from tgcview.widgets.line import Line, length, safe, spread

_THREADS = 2


def roots_table(roots: Sequence[RootUse], title: str = "") -> Table:
    rows = [
        (
            use.kind,
            units.count(use.roots),
            *((units.count(use.held_objects), units.size(use.held_bytes)) if use.strong else ("", "weak")),
        )
        for use in roots
    ]
    return Table(title, ("Kind", "Roots", "Objects", "Holds"), rows)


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
    root: Line = [("● ", "accent"), (safe(path.root_name or path.root_kind), "strong")]
    share: Line = [
        (units.size(path.size_bytes), "strong"),
        (f" {units.share(path.size_bytes, total_bytes):>4}", "text"),
    ]
    if path.threads:
        names, more = ", ".join(path.threads[:_THREADS]), len(path.threads) - _THREADS
        place = f"{names}{f' and {more} more' if more > 0 else ''}"
        for text in (f", a local of {place}" if path.root_name else f" of {place}", f" in {place}"):
            if length(root) + len(text) + length(share) < width:
                break
        root.append((safe(text), "muted"))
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
