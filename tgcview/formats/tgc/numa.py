"""numa: one line for each node, from node 0, with nothing to mark the last."""

from tgcview.events.trace import NumaNode, NumaTrace
from tgcview.formats.tgc.grammar import ENDS, FLUSHED, MAX_ROWS, Line, Openers, Report

_REST = "has %d regions (%d committed, %d free) %d threads (%d GC threads)"
_FIRST = Line(f"NUMA node 0 {_REST}")
_LATER = Line(f"NUMA node %r {_REST}", r"[1-9]\d{0,8}+")


class NumaReports:
    """The first report tells how many nodes there are, so that later ones end at their last line."""

    def __init__(self) -> None:
        self._nodes: int | None = None

    def openers(self) -> Openers:
        return {_FIRST: self._report, _LATER: self._unexpected_node}

    def _report(self, *first: int) -> Report:
        nodes = [NumaNode(0, *first)]
        while len(nodes) != self._nodes:
            came, values = yield (_LATER,) if self._nodes else (_LATER, FLUSHED)
            if came in ENDS:
                break
            if int(values[0]) != len(nodes) or len(nodes) > MAX_ROWS:
                return None
            nodes.append(NumaNode(len(nodes), *values[1:]))
        self._nodes = len(nodes)
        return NumaTrace(tuple(nodes))

    def _unexpected_node(self, *_: object) -> Report:
        self._nodes = None
        yield from ()
        return None
