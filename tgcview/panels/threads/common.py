"""What the panes of threads and locks share."""

from collections.abc import Collection, Sequence

from tgcview import units
from tgcview.analysis.culprit import CulpritKind
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.threads.summary import ThreadSummary
from tgcview.events.frames import line_of, short_method, site_of
from tgcview.panels.stacks import shortened
from tgcview.widgets.blocks import Block, Content, Note, Table, Verbatim, nothing

_FRAMES = 14
_HEADINGS: dict[CulpritKind, str] = {
    "deadlock": "× Deadlock",
    "lock": "▲ Contended lock",
    "cpu": "▲ Busy thread",
    "threads": "▲ Growing family",
}


def no_dump(snapshot: Snapshot) -> Content:
    status = snapshot.status
    if status.commands.probe("threads"):
        return nothing("No thread dump yet.", "Key D takes one.")
    if status.is_live:
        return nothing("This VM cannot be asked for a thread dump.", "Press i for the reason.")
    return nothing("This input has no thread dump.", "Give jstack's output or a javacore with it.")


def dump_caption(snapshot: Snapshot, threads: ThreadSummary) -> str:
    if not threads.dumps:
        return ""
    when = "" if threads.dump_time_s is None else f" at {snapshot.clock.time(threads.dump_time_s)}"
    return f"dumped{when}" if threads.dumps == 1 else f"{threads.dumps:,} dumps{when and f', the last{when}'}"


def damage(threads: ThreadSummary) -> list[Block]:
    text = "▲ The latest dump is cut short or damaged, so some threads are missing."
    return [] if threads.dump_complete else [Note(text, "warning")]


def culprit_notes(threads: ThreadSummary, kinds: Collection[CulpritKind]) -> list[Block]:
    return [
        Note(
            f"{_HEADINGS[each.kind]}: {'' if each.kind in ('deadlock', 'lock') else f'{each.name}. '}{each.evidence}",
            "critical" if each.kind == "deadlock" else "warning",
        )
        for each in threads.culprits
        if each.kind in kinds
    ]


def site(stack: Sequence[str]) -> str:
    """The application's innermost frame, as `Shop.pay:5`."""
    if not (frame := site_of(stack)):
        return units.ABSENT
    line = line_of(frame)
    return short_method(frame) + (f":{line}" if line else "")


def names(some: Sequence[str], count: int, most: int = 3) -> str:
    shown = sorted(some)[:most]
    more = count - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more > 0 else "") if shown else "unnamed"


def table(title: str, headers: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> Table:
    """Leaves out the columns that the source has nothing for."""
    kept = [n for n in range(len(headers)) if any(row[n] != units.ABSENT for row in rows)]
    cells = [[row[n] for n in kept] for row in rows]
    return Table(
        title, [headers[n] for n in kept], cells, "".join(align[n] for n in kept), by_importance=True
    )


def stack_block(title: str, stack: Sequence[str]) -> Verbatim:
    lines = shortened(stack, _FRAMES) if stack else ["  no Java frames"]
    return Verbatim(title, "\n".join(f"  {line}" for line in lines))
