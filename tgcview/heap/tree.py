"""Shortest paths and dominators of a graph."""

from typing import NamedTuple

import numpy as np

from tgcview.heap import dominators, search
from tgcview.heap.addresses import STEP
from tgcview.heap.graph import THREAD, Column, Graph, Roots

UNKNOWN_ROOT = "a stack or native code"
MISSING_ROOT = "the missing part of the dump"
_MOST_ON_STACKS = 50


class Paths(NamedTuple):
    order: Column
    """The objects that are held strongly, each after the one before it on its path."""
    before: Column
    came_by: Column
    """The slot of the object before, or a root's label."""


class _Search:
    def __init__(self, graph: Graph) -> None:
        self._graph, self.reached = graph, 0
        self.order, self.before = np.empty(len(graph), np.int32), np.full(len(graph), search.UNSEEN, np.int32)
        self.came_by = np.empty(len(graph), np.uint16)

    def spread(self, roots: Roots, *, in_turn: bool = False) -> Column:
        """Returns the objects that it newly reached."""
        graph, first = self._graph, self.reached
        objects, labels = (
            np.ascontiguousarray(roots.objects, np.int32),
            np.ascontiguousarray(roots.labels, np.uint16),
        )
        self.reached = search.spread(
            graph.starts.data,
            graph.targets.data,
            graph.slots.data,
            objects.data,
            labels.data,
            in_turn,
            self.before.data,
            self.came_by.data,
            self.order.data,
            first,
        )
        return self.order[first : self.reached]

    def spread_from_fewest(self, candidates: Roots) -> None:
        """Only the candidates that no other reaches become roots."""
        first, reached = self.reached, self.spread(candidates, in_turn=True)
        begun = reached[self.before[reached] == search.ROOT][::-1]
        # A later root may reach an earlier one, but never the other way round.
        if len(begun) > 1:
            self.before[reached], self.reached = search.UNSEEN, first
            self.spread(Roots(begun, self.came_by[begun]), in_turn=True)


def shortest_paths(graph: Graph) -> Paths:
    """It drops the references from what only locals and inferred roots hold to what the other roots hold."""
    found = _Search(graph)
    lasting = len(found.spread(graph.roots))
    found.spread_from_fewest(graph.locals)
    if graph.weakly_held is not None:
        _infer_roots(graph, graph.weakly_held, found)
    if lasting < found.reached:
        _detach(graph, found.order[:lasting], found.order[lasting : found.reached])
    return Paths(found.order[: found.reached], found.before, found.came_by)


def _detach(graph: Graph, lasting: Column, passing: Column) -> None:
    """An iterator, or a map's old table that is garbage, must not count as a second holder of the map's entries."""
    lasts, passes = np.zeros((2, len(graph)), np.bool_)
    for first in range(0, len(graph), STEP):
        lasts[lasting[first : first + STEP]] = passes[passing[first : first + STEP]] = True
    for first in range(0, len(graph), STEP):
        if (part := passes[first : first + STEP]).any():
            starts = graph.starts[first : first + STEP + 1]
            targets, theirs = graph.targets[starts[0] : starts[-1]], part.repeat(np.diff(starts))
            theirs[theirs] = lasts[targets[theirs]]
            targets[theirs] = -1


def _infer_roots(graph: Graph, weakly_held: Column, found: _Search) -> None:
    def labelled(objects: Column) -> Roots:
        return Roots(objects, np.full(len(objects), len(graph.root_labels) - 1, np.uint16))

    graph.root_labels.append(UNKNOWN_ROOT if graph.complete else MISSING_ROOT)
    referred = np.zeros(len(graph), np.uint8)
    search.mark_targets(graph.targets.data, referred.data)
    referred[weakly_held] = 1
    orphans = np.flatnonzero((referred == 0) & (found.before == search.UNSEEN))
    # A dump has garbage even straight after a collection, and stacks hold only a few objects of any class.
    types, threads = (
        graph.type_of[orphans],
        graph.root_labels.index(THREAD) if THREAD in graph.root_labels else -1,
    )
    garbage = np.bincount(types)[types] > _MOST_ON_STACKS + 2 * np.count_nonzero(
        graph.roots.labels == threads
    )
    garbage &= graph.complete
    found.spread(labelled(orphans[~garbage]))
    # What is left hangs on garbage, on a referent, or on a cycle that a stack holds.
    first = found.reached
    loose = found.spread(labelled(np.concatenate([weakly_held, orphans[garbage]]))).copy()
    cycles, found.reached = np.flatnonzero(found.before == search.UNSEEN), first
    found.before[loose] = search.UNSEEN
    found.spread_from_fewest(labelled(cycles))


def immediate_dominators(graph: Graph, roots: Column) -> Column:
    """For each object that the roots reach, the nearest one on every path to it, or -1. The rest are undefined."""
    size, starts, targets = len(graph) + 1, graph.starts.data, graph.targets.data
    roots = np.ascontiguousarray(roots, np.int32)
    place_of, objects, parents, semis = (np.zeros(size, np.int32) for _ in range(4))
    count = dominators.number(
        starts, targets, roots.data, place_of.data, objects.data, parents.data, semis.view(np.uint32).data
    )
    semis[:] = parents
    semis[place_of[roots]] = 0
    heads = np.zeros(size, np.int32)
    # Only the part that is written takes memory.
    sources, links = (np.empty(len(graph.targets) + 1, np.int32).data for _ in range(2))
    dominators.gather(
        starts, targets, place_of.data, objects.data, count, semis.data, heads.data, sources, links
    )
    spare = place_of
    dominators.semidominators(parents.data, count, semis.data, heads.data, sources, links, spare.data)
    dominators.immediate(parents.data, semis.data, count, heads.data, spare.data)
    dominators.by_object(objects.data, parents.data, count, spare.data)
    return spare[:-1]
