"""Figures, tables and trees."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tgcview.widgets.bars import bar
from tgcview.widgets.blocks import Figure, Figures, Node, Table, Tree
from tgcview.widgets.line import Line, cells, clip, fit, safe, titled

Path = tuple[str, ...]
_GAP = 4
_READABLE = 20


def draw_figures(figures: Figures, width: int) -> list[Line]:
    """In as few rows as fit, with labels and values lined up."""
    items = figures.items
    if len(items) == 1:
        return _one_figure(items[0], width)
    for rows in range(1, len(items) + 1):
        across = -(-len(items) // rows)
        labels = [max(cells(figure.label) for figure in items[n::across]) + 1 for n in range(across)]
        values = [max(cells(figure.value) for figure in items[n::across]) for n in range(across)]
        spare = width - sum(labels) - sum(values)
        if spare >= 2 * (across - 1) or across == 1:
            break
    else:
        return []
    gap = " " * min(_GAP, spare // max(1, across - 1))
    lines = []
    for start in range(0, len(items), across):
        line: Line = []
        for figure, label, value in zip(items[start : start + across], labels, values, strict=False):
            line += [
                ((gap if line else "") + fit(figure.label, label), "muted"),
                (fit(figure.value, value), figure.role),
            ]
        lines.append(clip([*line[:-1], (line[-1][0].rstrip(), line[-1][1])], width))
    return lines


def _one_figure(figure: Figure, width: int) -> list[Line]:
    """A value that is a list loses whole items from its end. One that is still too long goes under its label."""
    label, value = safe(figure.label) + " ", safe(figure.value)
    while cells(label + value) > width and " · " in value:
        value = value.rpartition(" · ")[0]
    if cells(value) <= width < cells(label + value):
        return [[(label.rstrip(), "muted")], [(value, figure.role)]]
    return [clip([(label, "muted"), (value, figure.role)], width)]


def draw_table(table: Table, width: int, height: int) -> list[Line]:
    rows = table.rows[: height - 1 - bool(table.title)]
    widths = [max(map(cells, column)) for column in zip(table.headers, *rows, strict=False)]
    if table.by_importance and sum(widths) + 2 * (len(widths) - 1) > width:
        widths = _first_columns(widths, width)
    flexible = [n for n in range(len(widths)) if not table.right_aligned(n)]
    while (over := sum(widths) + 2 * (len(widths) - 1) - width) > 0:
        widest = max(flexible, key=lambda n: widths[n], default=None)
        if widest is not None and widths[widest] > 12:
            widths[widest] -= min(over, max(1, (widths[widest] - 12) // 2))
        elif len(widths) > 1:
            widths.pop()
            flexible = [n for n in flexible if n < len(widths)]
        else:
            break

    def text(row: Sequence[str]) -> str:
        return "  ".join(fit(row[n], room, table.right_aligned(n)) for n, room in enumerate(widths))

    more = f"+{len(table.rows) - len(rows)} more" if len(rows) < len(table.rows) else ""
    lines = [titled((safe(table.title), "accent"), more, width)] if table.title else []
    lines.append(clip([(text(table.headers), "muted")], width))
    return lines + [clip([(text(row), "text")], width) for row in rows]


def _first_columns(widths: list[int], width: int) -> list[int]:
    """No column takes over half of the line, and the last is cut only if enough of it is left to read."""
    kept: list[int] = []
    for wanted in widths:
        room = min(wanted, max(_READABLE, width // 2), width - sum(kept) - 2 * len(kept))
        if kept and room < min(wanted, _READABLE):
            break
        kept.append(room)
    return kept


class Branch(NamedTuple):
    path: Path
    node: Node
    open: bool


def branches(nodes: Sequence[Node], closed: Collection[Path] = (), above: Path = ()) -> Iterator[Branch]:
    for node in nodes:
        path = (*above, node.label)
        yield Branch(path, node, path not in closed)
        if path not in closed:
            yield from branches(node.children, closed, path)


def heaviest(tree: Tree, rows: int) -> set[Path]:
    """A parent weighs at least as much as any child, so the result includes every parent."""
    return {b.path for b in sorted(branches(tree.roots), key=lambda b: (-b.node.weight, len(b.path)))[:rows]}


def draw_tree(tree: Tree, closed: Collection[Path], width: int, height: int | None = None) -> list[Line]:
    """The header, and then a line for each branch."""
    shown, title = list(branches(tree.roots, closed)), tree.headers[0]
    if height is not None and len(shown) >= height:
        kept, title = heaviest(tree, height - 1), f"{title} (+{len(shown) - height + 1} more)"
        parents = {path[:-1] for path in kept}
        shown = [branch._replace(open=branch.path in parents) for branch in shown if branch.path in kept]
    figure_widths = [
        max(map(cells, column))
        for column in zip(tree.headers[1:], *(b.node.cells for b in shown), strict=False)
    ]
    # Indents and gaps are halved where that makes room for a second figure.
    for gap in (2, 1):
        names = [
            " " * gap * (len(b.path) - 1)
            + ("  " if not b.node.children else "▾ " if b.open else "▸ ")
            + b.node.label
            for b in shown
        ]
        widths, name_width = [each + gap for each in figure_widths], max(map(cells, [title, *names]))
        if min(name_width, 30) + sum(widths[:2]) <= width:
            break
    while len(widths) > 1 and min(name_width, 30) + sum(widths) > width:
        widths.pop()
    name_width = max(0, min(name_width, width - sum(widths)))
    room = min(40, width - name_width - sum(widths) - 2)
    total = sum(root.weight for root in tree.roots) or 1

    def figures(values: Sequence[str]) -> list[str]:
        return [fit(value, space, right=True) for value, space in zip(values, widths, strict=False)]

    lines: list[Line] = [[(fit(title, name_width) + "".join(figures(tree.headers[1:])), "muted")]]
    for name, (_, node, _) in zip(names, shown, strict=True):
        first, *rest = figures(node.cells)
        line: Line = [(fit(name, name_width), "text"), (first, "strong"), ("".join(rest), "text")]
        lines.append(
            line + ([("  ", "text"), *bar(node.weight / total, room, "first", False)] if room >= 6 else [])
        )
    return [clip(line, width) for line in lines]
