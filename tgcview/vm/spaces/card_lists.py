"""The inter-region remembered set: for each region, the cards elsewhere that refer to it."""

import numpy as np

from tgcview.vm.heap.objects import WRITTEN, Array, ObjectTable
from tgcview.vm.spaces.regions import Regions

CARD_BYTES = 512


def count_cards(addresses: Array) -> int:
    """The number of distinct cards in which these objects begin."""
    return int(np.count_nonzero(np.diff(np.sort(addresses // CARD_BYTES), prepend=-1)))


class CardLists:
    """The write barrier only flags an object. Its card is listed at the next partial collection."""

    def __init__(self, regions: Regions) -> None:
        self._regions = regions
        self.targets: Array = np.zeros(0, np.int64)
        self.cards: Array = np.zeros(0, np.int64)

    def card_of(self, addresses: Array) -> Array:
        cards: Array = (addresses - self._regions.base) // CARD_BYTES
        return cards

    def sources(self, objects: ObjectTable, chosen: Array) -> Array:
        """A flag for each row from 1: whether it may refer to one of the chosen regions."""
        regions = self._regions
        listed = np.zeros(regions.count * regions.region_bytes // CARD_BYTES, np.bool_)
        listed[self.cards[chosen[self.targets]]] = True
        written = objects.flags[1 : objects.top] & WRITTEN != 0
        found: Array = listed[self.card_of(objects.address[1 : objects.top])] | written
        return found

    def forget(self, emptied: Array) -> None:
        kept = ~emptied[self.targets] & ~emptied[self.cards * CARD_BYTES // self._regions.region_bytes]
        self.targets, self.cards = self.targets[kept], self.cards[kept]

    def remember(self, objects: ObjectTable, rows: Array) -> None:
        """List the cards of these objects with every other region that they refer to."""
        regions = self._regions
        values = objects.slots[objects.slot_positions(rows)]
        holders = objects.address[rows].repeat(objects.slot_start[rows + 1] - objects.slot_start[rows])
        targets = regions.of(objects.address[values])
        leaving = (values != 0) & (targets != regions.of(holders))
        cards = np.append(self.cards, self.card_of(holders[leaving]))
        pairs = np.sort(cards * regions.count + np.append(self.targets, targets[leaving]))
        self.cards, self.targets = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], regions.count)
        objects.flags[rows] &= 0xFF ^ WRITTEN
