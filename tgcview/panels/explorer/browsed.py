"""The latest heap's dominator tree, and what each of its groups has gained."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tgcview import units
from tgcview.analysis.heap_culprits import growing_places, growth_between
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.heap_contents import TOP, HeapContents
from tgcview.heap import holders
from tgcview.heap.matching import earlier_groups
from tgcview.heap.paths import Tree


class HolderRow(NamedTuple):
    group: int
    content: int | None
    name: str
    path: tuple[str, ...]
    size_bytes: int
    """Without the holders below it."""
    gain_bytes: int | None
    grows: bool
    """A finding names it."""


class BrowsedHeap:
    def __init__(self, latest: HeapContents, earlier: HeapContents | None, named: frozenset[object]) -> None:
        """`named` has the paths of the culprits of the kind `growth`."""
        self.latest, self.earlier, self.tree = latest, earlier, Tree(latest)
        self.gains: list[int | None] = [None] * len(self.tree.groups)
        """For a group that the earlier summary lacks, the least that it can have gained."""
        growing: list[holders.Place] = []
        if earlier:
            self.gains = [
                each.retained_bytes
                - (twin.retained_bytes if twin else min(each.retained_bytes, earlier.floor_bytes))
                for each, twin in zip(self.tree.groups, earlier_groups(Tree(earlier), self.tree), strict=True)
            ]
            found = zip(growing_places(earlier, latest), growth_between(earlier, latest), strict=True)
            growing = [place for place, culprit in found if culprit.path in named]
        self.holders = self._holders(growing)
        """Those that grow come first."""

    @property
    def caption(self) -> str:
        latest, earlier = self.latest, self.earlier
        live = f"{units.size(latest.held_bytes)} held"
        if not earlier:
            return live
        return f"{live}, {units.change(latest.held_bytes - earlier.held_bytes)}{_interval(earlier, latest)}"

    def share(self, size_bytes: int) -> str:
        return units.share(size_bytes, self.latest.held_bytes)

    def dominators(self, group: int) -> Iterator[int]:
        """The nearest first."""
        while (group := self.tree.groups[group].parent) != TOP:
            yield group

    def _holders(self, growing: list[holders.Place]) -> list[HolderRow]:
        tree, grown = self.tree, {place.group: place for place in growing}
        large = {place.group: place for place in holders.holders(tree)}
        rows: dict[int, HolderRow] = {}
        # A group comes after its dominators, so this takes the inner holders first.
        for group, place in sorted((large | grown).items(), reverse=True):
            inner = [row for row in rows.values() if group in self.dominators(row.group)]
            size = tree.groups[group].retained_bytes - sum(row.size_bytes for row in inner)
            if (gain := self.gains[group]) is not None:
                gain = place.size_bytes if group in grown else gain - sum(r.gain_bytes or 0 for r in inner)
            name, path = tree.name(group, place.content), tree.path(group, place.content)
            rows[group] = HolderRow(group, place.content, name, path, size, gain, group in grown)
        return [rows[group] for group in grown | large]


_kept = lru_cache(maxsize=2)(BrowsedHeap)


def browsed(snapshot: Snapshot) -> BrowsedHeap | None:
    if not (heaps := snapshot.heaps):
        return None
    named = (each.path for finding in snapshot.findings for each in finding.culprits if each.kind == "growth")
    earlier = next((heap for heap in heaps[:-1] if heap.complete and heaps[-1].complete), None)
    return _kept(heaps[-1], earlier, frozenset(named))


def _interval(earlier: HeapContents, later: HeapContents) -> str:
    """To follow an amount. Copied files may have lost their times."""
    seconds = later.time_s - earlier.time_s
    return f" in {units.span(seconds)}" if seconds >= 1 else f" since {earlier.name}" * bool(earlier.name)
