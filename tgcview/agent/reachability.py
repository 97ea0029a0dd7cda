"""Which objects are live, and the roots and example paths of a survey."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tgcview.events.survey import Holder, Holding, RootPath, RootUse, Step
from tgcview.ti.heap import Column, HeapIterator, Scan, SlotKind, Walk

_PATHS, _MAX_STEPS, _HOLDINGS = 3, 8, 12
KINDS = {
    Scan.CLASSES: "classes",
    Scan.VM_CLASS_SLOTS: "VM class slots",
    Scan.CLASS_LOADERS: "class loaders",
    Scan.THREADS: "thread stacks",
    Scan.FINALIZABLE_OBJECTS: "finalizer queue",
    Scan.JNI_GLOBAL: "JNI globals",
    Scan.STRING_TABLE: "string table",
    Scan.UNFINALIZED: "unfinalized",
    Scan.MONITORS: "monitors",
    Scan.JNI_WEAK: "JNI weak globals",
    Scan.DEBUGGER: "debugger",
    Scan.DEBUGGER_CLASS_REF: "debugger classes",
    Scan.REMEMBERED_SET: "remembered set",
    Scan.OBJECT_TAG_TABLE: "object tags",
    Scan.OWNABLE_SYNCHRONIZERS: "synchronizers",
}


class Reachability:
    """A breadth-first search. Objects are numbered by their place in `addresses`, which ascend.

    Named variables go first, since a path from one says more than a shorter path from a temporary.
    Referents go last, so that an object has a path through one only if it has no strong path.
    """

    def __init__(self, heap: HeapIterator, addresses: Column, classes: Column, sizes: Column) -> None:
        self._heap, self._addresses, self._classes, self._sizes = heap, addresses, classes, sizes
        self._roots = list(heap.roots())
        self._root, self._parent, self._index, self._chain = np.full((4, len(addresses)), -1, np.int32)
        """For each object: the root that holds it, its holder, the holder's slot and its chain of classes."""
        self._weak = np.zeros(len(addresses), np.bool_)
        self._claims = np.empty(len(addresses), np.int32)
        self._chains = 0
        self._referents: list[tuple[Column, Column]] = []
        for named in (True, False):
            self._start([n for n, root in enumerate(self._roots) if root.strong and bool(root.name) == named])
        while self._referents:
            holders, targets = map(np.concatenate, zip(*self._referents, strict=True))
            self._referents = []
            reached = self._claim(holders, np.zeros_like(holders), targets)
            self._weak[reached] = True
            self._spread(reached)
        self.live: Column = self._root >= 0
        weights = (None, self._sizes[self.live])
        self._held = [np.bincount(self._root[self.live], by, len(self._roots)) for by in weights]
        """For each root, objects and bytes."""

    def root_uses(self) -> tuple[RootUse, ...]:
        objects, sizes = self._held
        kinds = np.array([root.kind.value for root in self._roots])
        uses = []
        for (kind, strong), count in Counter((root.kind, root.strong) for root in self._roots).items():
            held = kinds == kind.value
            uses.append(RootUse(KINDS[kind], strong, count, int(objects[held].sum()), int(sizes[held].sum())))
        return tuple(sorted(uses, key=lambda use: (not use.strong, -use.held_bytes, -use.roots)))

    def holdings(self) -> tuple[Holding, ...]:
        objects, sizes = self._held
        groups: dict[tuple[Scan, str], list[int]] = {}
        for number in np.flatnonzero(objects).tolist():
            groups.setdefault((self._roots[number].kind, self._roots[number].name), []).append(number)
        found = (
            Holding(self._holder(g), int(objects[g].sum()), int(sizes[g].sum())) for g in groups.values()
        )
        return tuple(sorted(found, key=lambda holding: -holding.size_bytes)[:_HOLDINGS])

    def paths(self) -> tuple[RootPath, ...]:
        live = np.flatnonzero(self.live)
        chains = self._chain[live]
        counts, sizes = np.bincount(chains), np.bincount(chains, self._sizes[live])
        examples = np.zeros(len(counts), np.intp)
        examples[chains] = live
        taken: Counter[str] = Counter()
        paths = []
        for chain in (-sizes).argsort(kind="stable")[: np.count_nonzero(counts)].tolist():
            name = self._heap.classes[self._classes[examples[chain]]].name
            taken[name] += 1
            if taken[name] <= _PATHS:
                holder = self._holder(np.flatnonzero(np.bincount(self._root[live[chains == chain]])).tolist())
                paths.append(self._path(examples.item(chain), counts.item(chain), int(sizes[chain]), holder))
        return tuple(paths)

    def _holder(self, numbers: Sequence[int]) -> Holder:
        roots = [self._roots[number] for number in numbers]
        threads = tuple(dict.fromkeys(root.thread for root in roots if root.thread))
        return Holder(KINDS[roots[0].kind], roots[0].name, threads)

    def _path(self, example: int, count: int, size: int, holder: Holder) -> RootPath:
        way = [example]
        while (parent := self._parent.item(way[-1])) >= 0:
            way.append(parent)
        steps = tuple(self._step(number) for number in [*way[:0:-1][: _MAX_STEPS - 1], example])
        return RootPath(steps[-1].class_name, count, size, holder, steps, len(way) - len(steps))

    def _step(self, number: int) -> Step:
        classes, parent, index = self._heap.classes, self._parent.item(number), self._index.item(number)
        fields = classes[self._classes[parent]].fields
        via = "" if parent < 0 else f".{fields[index]}" if index < len(fields) else f"[{index}]"
        place = self._addresses.item(number), self._sizes.item(number)
        return Step(via, classes[self._classes[number]].name, *place, self._weak.item(number))

    def _start(self, numbers: list[int]) -> None:
        roots = [self._roots[number] for number in numbers]
        targets = self._addresses.searchsorted([root.address for root in roots])
        # Roots with the same kind and variable name, in any thread, start the same chain.
        causes: dict[tuple[Scan, str], int] = {}
        origins = np.array(
            [causes.setdefault((root.kind, root.name), len(causes)) for root in roots], np.int64
        )
        new = self._unclaimed(targets)
        self._root[targets[new]] = np.array(numbers, np.int32)[new]
        self._extend_chains(origins[new], targets[new])
        self._spread(targets[new])

    def _spread(self, frontier: Column) -> None:
        while len(frontier):
            frontier = np.sort(frontier)
            slots = self._heap.slot_batch(self._addresses[frontier], Walk.EXCLUDE_NULL_REFS)
            holders, targets = frontier[slots.holders], self._addresses.searchsorted(slots.targets)
            if (weak := slots.kinds == SlotKind.REFERENT).any():
                self._referents.append((holders[weak], targets[weak]))
            frontier = self._claim(holders[~weak], slots.indexes[~weak], targets[~weak])

    def _claim(self, holders: Column, indexes: Column, targets: Column) -> Column:
        new = self._unclaimed(targets)
        holders, reached = holders[new], targets[new]
        self._root[reached] = self._root[holders]
        self._parent[reached], self._index[reached] = holders, indexes[new]
        # An object of its holder's class, such as a list node, stays in its holder's chain.
        link = self._classes[reached] == self._classes[holders]
        self._chain[reached[link]] = self._chain[holders[link]]
        self._extend_chains(self._chain[holders[~link]], reached[~link])
        return reached

    def _unclaimed(self, targets: Column) -> Column:
        """Where in `targets` each object that has no root yet first occurs."""
        places = np.flatnonzero(self._root[targets] < 0)
        # NumPy keeps the last write to an index, so writing in reverse finds the first without a sort.
        self._claims[targets[places[::-1]]] = places[::-1]
        first: Column = places[self._claims[targets[places]] == places]
        return first

    def _extend_chains(self, earlier: Column, reached: Column) -> None:
        keys = earlier.astype(np.int64) * len(self._heap.classes) + self._classes[reached]
        used = np.bincount(keys) > 0
        self._chain[reached] = self._chains + used.cumsum()[keys] - 1
        self._chains += int(used.sum())
