"""From a graph to its summary: the classes, and the large branches of the dominator tree."""

from collections import Counter
from itertools import accumulate

import numpy as np

from tgcview.events.heap_contents import TOP, ClassSize, HeapContents, ObjectGroup
from tgcview.heap import dominators, grouping, search
from tgcview.heap.addresses import STEP
from tgcview.heap.graph import THREAD, WORD, Column, Graph, Progress
from tgcview.heap.kinds import kind_of
from tgcview.heap.tree import Paths, immediate_dominators, shortest_paths

COMPILED = not (dominators.__file__ or "").endswith(".py")
MAX_GROUPS = 1 << 20
KEPT_GROUPS, KEPT_CLASSES = 2000, 2000
_SMALLEST_SHARE = 1 / 20_000
_MOST_STEPS_FROM_THREAD = 8


def summarise(graph: Graph, time_s: float, progress: Progress = lambda _: None) -> HeapContents:
    """It empties the graph's references on the way, to save memory."""
    names = list(dict.fromkeys(each.name for each in graph.types))
    numbers = {name: number for number, name in enumerate(names)}
    class_of = np.array([numbers[each.name] for each in graph.types], np.int32)
    paths = shortest_paths(graph)
    roots = np.flatnonzero(paths.before == search.ROOT)
    if graph.weakly_held is not None or len(graph.locals.objects):
        # The dominators need the memory that the paths take, and finding those again is quick.
        graph.roots = graph.roots._replace(objects=roots, labels=paths.came_by[roots])
        graph.locals, graph.weakly_held = graph.locals._replace(objects=roots[:0], labels=roots[:0]), None
    del paths
    progress(0.15)
    above = immediate_dominators(graph, roots)
    progress(0.6)
    paths = shortest_paths(graph)
    groups, floor_bytes, held_bytes = _groups(graph, paths, above, names, class_of)
    progress(0.85)
    order = paths.order
    del paths
    graph.starts, graph.targets, graph.slots = (
        each[:0].copy() for each in (graph.starts, graph.targets, graph.slots)
    )
    counts, sizes, classes = _classes(graph, order, above, names, class_of)
    return HeapContents(time_s, counts, sizes, held_bytes, classes, groups, floor_bytes)


def _classes(
    graph: Graph, order: Column, above: Column, names: list[str], class_of: Column
) -> tuple[int, int, tuple[ClassSize, ...]]:
    counts, words, depths, retained = np.zeros((4, len(names)), np.int64)
    for first in range(0, len(graph), STEP):
        part = class_of[graph.type_of[first : first + STEP]]
        counts += np.bincount(part, minlength=len(names))
        words += np.bincount(part, graph.words[first : first + STEP], len(names)).astype(np.int64)
    children, siblings = np.full(len(graph), -1, np.int32), np.empty(len(graph), np.int32)
    columns = (order, above, graph.type_of, class_of, graph.words, children, siblings, depths, retained)
    dominators.retained_by_class(*(each.data for each in columns))
    kept = np.argsort(-np.maximum(words, retained), kind="stable")[:KEPT_CLASSES]
    classes = [
        ClassSize(names[n], counts.item(n), WORD * words.item(n), WORD * retained.item(n))
        for n in kept
        if counts[n]
    ]
    return len(graph), WORD * int(words.sum()), tuple(sorted(classes, key=lambda each: -each.shallow_bytes))


def _groups(
    graph: Graph, paths: Paths, above: Column, names: list[str], class_of: Column
) -> tuple[tuple[ObjectGroup, ...], int, int]:
    fields = [*graph.root_labels, *(field for each in graph.types for field in each.fields)]
    numbers = {text: number for number, text in enumerate(dict.fromkeys(fields))}
    texts, labels = list(numbers), np.array([numbers[text] for text in fields], np.int32)
    first_labels = np.array(
        [*accumulate((len(t.fields) for t in graph.types), initial=len(graph.root_labels))], np.int32
    )
    # A static field is a root of its own, unless several loaders have the class: then it belongs to its loader.
    statics = Counter(field for each in graph.types if each.static for field in set(each.fields))
    at_top = np.array([statics[text] == 1 for text in texts], np.uint8)
    extends = {each.name: each.extends for each in graph.types}
    kinds = np.array([kind_of(name, extends[name]) for name in names], np.uint8)
    most = min(MAX_GROUPS, len(graph) + 1)
    rows = np.zeros(most * grouping.WIDTH, np.int64)
    columns = (
        *(*paths, above, graph.type_of, graph.words, graph.starts, graph.targets, class_of),
        *(kinds, first_labels, labels, at_top),
        *(np.zeros(2 << most.bit_length(), np.int32), rows, np.zeros(len(graph), np.int32)),
    )
    table = rows.reshape(-1, grouping.WIDTH)[: grouping.group(*(each.data for each in columns))]
    retained = table[:, grouping.RETAINED]
    floor = int(
        max(retained[0] * _SMALLEST_SHARE, np.sort(retained)[-KEPT_GROUPS:][0] * (len(table) > KEPT_GROUPS))
    )
    kept, waiting = {0}, np.flatnonzero(retained > floor).tolist()
    while waiting:
        if (number := waiting.pop()) not in kept:
            kept.add(number)
            waiting += table[number, [grouping.PARENT, grouping.VIA]].tolist()
    places = {number: place for place, number in enumerate(sorted(kept), TOP)}
    groups = tuple(
        ObjectGroup(
            places[parent],
            places[via],
            texts[label] if label >= 0 else "",
            names[name],
            objects,
            WORD * own,
            WORD * held,
            None if label >= 0 and at_top[label] else _thread(graph, paths, example),
        )
        for parent, via, label, name, example, objects, own, held in table[sorted(kept)[1:]].tolist()
    )
    return groups, WORD * floor, WORD * retained.item(0)


def _thread(graph: Graph, paths: Paths, number: int) -> str | None:
    """The thread at the root of the object's path. A local variable does not count for what a field holds."""
    for steps in range(_MOST_STEPS_FROM_THREAD):
        if paths.before[number] == search.ROOT:
            own = not steps or graph.root_labels[paths.came_by[number]] == THREAD
            return graph.thread_names.get(number) if own else None
        number = paths.before.item(number)
    return None
