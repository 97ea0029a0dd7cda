"""Places the calls of a profile in a flame graph."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from tgcview.analysis.profile.calls import NEW, Call, Path, call_tree, path_of
from tgcview.analysis.profile.summary import Profile
from tgcview.events.frames import is_blamable
from tgcview.panels.profile import words
from tgcview.widgets.flame import Box, BoxKind, Flame

MAX_BOXES, MAX_DEPTH = 1500, 60
"""Of a report's graph."""
_NARROWEST = 0.002
_LONGEST_CHAIN, _CHAIN_END = 8, 3
"""In a report, a longer chain of calls that does not branch keeps only its ends."""
_UNBRANCHED = 0.98


class Placed(NamedTuple):
    call: Call
    left: int
    right: int


def kind_of(call: Call) -> BoxKind:
    if call.name.startswith(NEW):
        return "class"
    return "own" if call.path and is_blamable(call.name) and not call.name.startswith("(") else "other"


def in_cells(root: Call, zoomed: Call, width: int) -> list[list[Placed]]:
    """A row for each depth. The zoomed call and its callers fill the width, and what is under a cell is left out."""
    rows = [[Placed(root.nearest(zoomed.path[:depth]), 0, width)] for depth in range(len(zoomed.path))]
    level, scale = [(zoomed, 0)], width / (zoomed.weight or 1)
    while level:
        rows.append(
            [Placed(call, round(at * scale), round((at + call.weight) * scale)) for call, at in level]
        )
        level = [
            (child, start)
            for call, at in level
            for child, start in _children(call, at)
            if round((start + child.weight) * scale) > round(start * scale) and child.weight * scale >= 0.5
        ]
    return rows


def hottest_path(profile: Profile) -> Path:
    """To the method that is blamed most."""
    site = profile.by("method")[0]
    path = path_of(("", None, site.typical_stack))
    return path[: len(path) - path[::-1].index(site.name)] if site.name in path else ()


def figures_of(profile: Profile, call: Call) -> str:
    return words.amounts(profile, call.weight, call.samples)


def for_a_report(profile: Profile) -> Flame:
    root, share = call_tree(profile), _NARROWEST
    while len(found := list(_boxes(root, share * root.weight))) > MAX_BOXES:
        share *= 1.5
    return Flame(
        [
            Box(
                depth,
                at / root.weight,
                call.weight / root.weight,
                f"… {folded} frames" if folded else words.label(call.name),
                "other" if folded else kind_of(call),
                f"{f'{folded} frames, down to ' * bool(folded)}{call.name}",
                figures_of(profile, call),
            )
            for call, depth, at, folded in found
            if depth < MAX_DEPTH
        ],
        cut=any(depth >= MAX_DEPTH for _, depth, _, _ in found),
    )


def _children(call: Call, at: int) -> Iterator[tuple[Call, int]]:
    for child in call.children:
        yield child, at
        at += child.weight


def _boxes(root: Call, least: float) -> Iterator[tuple[Call, int, int, int]]:
    """Each call with its row, the weight to its left, and how many frames it stands for if they are folded."""
    waiting = [(root, 0, 0)]
    while waiting:
        call, depth, at = waiting.pop()
        chain = [(call, at)]
        while heir := next(
            (c for c in _children(*chain[-1]) if c[0].weight >= _UNBRANCHED * call.weight), None
        ):
            chain.append(heir)
        folded = len(chain) - 2 * _CHAIN_END if len(chain) > _LONGEST_CHAIN else 0
        shown = [*chain[:_CHAIN_END], *chain[-_CHAIN_END - 1 :]] if folded else chain
        for row, (link, start) in zip(count(depth), shown):
            yield link, row, start, folded * (row == depth + _CHAIN_END)
        below = _children(*chain[-1])
        waiting += [(child, depth + len(shown), start) for child, start in below if child.weight >= least]
