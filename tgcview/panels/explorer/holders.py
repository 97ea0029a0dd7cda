"""The holders: the few places where the heap gathers, each by its path."""

from collections.abc import Sequence

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.heap.paths import OMITTED
from tgcview.panels.explorer.browsed import BrowsedHeap, browsed
from tgcview.panels.explorer.columns import Layout
from tgcview.panels.pane import Pane
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Note, Verbatim, nothing
from tgcview.widgets.line import Line, cells, safe

ARROW = " → "
NONE = "No place holds a twentieth of the heap. The tree has the largest."
_REPORT_CELLS = 96


def draw_rows(heap: BrowsedHeap, width: int) -> list[Line]:
    """The header, and a line for each holder."""
    layout = Layout(heap, width)
    lines = [layout.header("  Path from a root")]
    for row in heap.holders:
        label: Line = [("▲ " if row.grows else "  ", "warning")]
        for number, step in enumerate(shortened(row.path, row.name, layout.label_cells - 3)):
            label += [(ARROW * bool(number), "muted"), (safe(step), "strong" if row.name in step else "text")]
        lines.append(
            layout.row(label, row.size_bytes, row.gain_bytes, role="warning" if row.grows else "first")
        )
    return lines


def shortened(path: Sequence[str], name: str, width: int) -> list[str]:
    """Leaves out steps until it fits: never the one with the holder's name, and its ends only as a last resort."""
    if cells(ARROW.join(path)) > width:
        path = [path[0].partition(" of thread “")[0], *path[1:]]
    last = len(path) - 1
    named = max((n for n, step in enumerate(path) if name in step), default=last)
    kept, steps = set(range(len(path))), list(path)
    for number in (n for n in (*range(1, last), 0, last) if n != named):
        if cells(ARROW.join(steps)) <= width:
            break
        kept.discard(number)
        marked = [step if n in kept else OMITTED for n, step in enumerate(path)]
        steps = [step for n, step in enumerate(marked) if not (n and step == marked[n - 1] == OMITTED)]
    return steps


def remarks(heap: BrowsedHeap) -> list[Note]:
    """What was compared, and what the figures leave out."""
    latest, earlier, notes = heap.latest, heap.earlier, []
    if earlier and earlier.name != latest.name:
        notes.append(Note(f"Growth is from {earlier.name} to {latest.name}."))
    if 20 * (loose := latest.size_bytes - latest.held_bytes) > latest.size_bytes:
        what = "garbage, or " * bool(latest.name)
        notes.append(
            Note(f"Another {units.size(loose)} is {what}held only by soft, weak or final references.")
        )
    return [*notes, *(Note(text, "muted" if latest.complete else "warning") for text in latest.remarks)]


def build(snapshot: Snapshot) -> Content:
    return Content(blocks(heap)) if (heap := browsed(snapshot)) else nothing("No heap dump.")


def blocks(heap: BrowsedHeap) -> list[Block]:
    bars, paths = [], []
    for number, row in enumerate(heap.holders, 1):
        gain = (
            f" · {units.change(row.gain_bytes) if row.gain_bytes else 'unchanged':>9}" if heap.earlier else ""
        )
        text = f"{units.size(row.size_bytes)} · {heap.share(row.size_bytes):>4}{gain}"
        label = f"{number}. {row.name}{' ▲' * row.grows}"
        bars.append(Bar(label, row.size_bytes, text, "warning" if row.grows else "first"))
        paths += _wrapped(f"{number}. ", row.path)
    if not bars:
        return [Note(NONE, "text"), *remarks(heap)]
    return [Bars(heap.caption, bars), Verbatim("Paths from their roots", "\n".join(paths)), *remarks(heap)]


def _wrapped(prefix: str, path: Sequence[str]) -> list[str]:
    lines = [prefix + safe(path[0])]
    for step in map(safe, path[1:]):
        if cells(lines[-1] + ARROW + step) > _REPORT_CELLS:
            lines.append(" " * (len(prefix) - 1))
        lines[-1] += ARROW + step
    return lines


PANE = Pane(
    "holders",
    "Holders",
    build,
    "A holder is a place where the heap gathers: its size is what would be freed if it let go. Every program has"
    " holders, and the largest is often a cache. Growth is since the first heap, and ▲ marks a holder that a finding"
    " names. Soft and weak references do not hold.",
)
