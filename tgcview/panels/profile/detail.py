"""One row of a profile's table: its callers, lines, threads and stacks."""

from collections.abc import Callable, Sequence

from tgcview import units
from tgcview.analysis.profile.summary import UNKNOWN, Group, Grouping, Profile, Row, grouped
from tgcview.events.frames import blamed_frame, method_of
from tgcview.panels.profile import words
from tgcview.panels.stacks import shortened
from tgcview.widgets.blocks import Bar, Bars, Block, Note, Verbatim

_ROWS, _STACKS, _FRAMES = 6, 10, 40


def heaviest_stack(group: Group, lines: int) -> list[Verbatim]:
    if not (stack := group.typical_stack):
        return []
    return [Verbatim("", "\n".join(shortened(stack, lines, blamed_frame(stack))))]


def blocks(profile: Profile, group: Group, by: Grouping) -> list[Block]:
    stacks = [(stack, weight) for stack, weight in group.stacks if stack]
    return [
        Note(
            f"{words.amounts(profile, group.weight, group.samples)}. The shares below are of that.", "strong"
        ),
        *shares(group, by),
        *(
            Verbatim(
                f"Stack {number} of {len(stacks):,}: {units.share(weight, group.weight)}",
                "\n".join(shortened(stack, _FRAMES, blamed_frame(stack))),
            )
            for number, (stack, weight) in enumerate(stacks[:_STACKS], 1)
        ),
    ]


def shares(group: Group, by: Grouping) -> list[Bars]:
    def bars(title: str, parts: Sequence[Group], name: Callable[[Group], str] = lambda g: g.name) -> Bars:
        known = [each for each in parts[:_ROWS] if each.name not in ("", UNKNOWN)]
        rows = [
            Bar(name(g), g.weight, units.share(g.weight, group.weight), "second", group.weight) for g in known
        ]
        return Bars(title, rows)

    def callers(row: Row) -> str:
        stack = [frame for frame in row[0][2] if "$$Lambda" not in frame]
        methods = list(map(method_of, stack))
        above = stack[methods.index(group.name) :] if group.name in methods else ()
        return next((frame for frame in above if method_of(frame) != group.name), "")

    parts = [
        bars("Called from", grouped(group.rows, callers) if by in ("method", "innermost") else ()),
        bars("The application's lines", grouped(group.rows, lambda row: blamed_frame(row[0][2]))),
        bars("Classes allocated", group.allocated_classes if by != "class" else ()),
        bars("Threads", group.threads if by == "thread" else group.pools, words.pool),
    ]
    # Labels of one width put the bars of all parts in one column.
    width = max((len(row.label) for part in parts for row in part.rows), default=0)
    return [
        Bars(part.title, [r._replace(label=r.label.ljust(width)) for r in part.rows], ranked=True)
        for part in parts
    ]
