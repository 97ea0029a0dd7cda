"""Which regions a partial collection takes."""

import numpy as np

from tgcview.vm.heap.objects import Array
from tgcview.vm.spaces.regions import MAX_REGION_AGE, OBJECTS, Regions

NURSERY_AGE = 1
_RETURN_BUDGET, _SAMPLE_BUDGET = 0.07, 0.03
"""As shares of the nursery's regions."""
_MIN_EMPTINESS = 0.05


class CollectionSet:
    def __init__(self, regions: Regions) -> None:
        self._regions = regions
        self.survival: Array = np.ones(MAX_REGION_AGE + 1)
        """For each age, the share of a region's live bytes that lasts from one collection to the next."""
        self._to_defragment: Array = np.zeros(regions.count, np.bool_)
        self._samples = 0

    @property
    def recoverable_regions(self) -> float:
        """Regions that defragmentation can still free, discounted for copied data that will die anyway."""
        emptiness = self._emptiness()
        wasted = (1 - self.survival[self._regions.age]) * (1 - emptiness)
        return float((emptiness * (1 - wasted))[self._to_defragment].sum())

    @property
    def defragment_bytes(self) -> float:
        """The live bytes that defragmentation still has to copy."""
        return float(self._regions.projected[self._to_defragment].sum())

    def swept(self, live_bytes: Array) -> None:
        regions = self._regions
        regions.projected[:] = live_bytes
        old = (regions.state == OBJECTS) & (regions.age > NURSERY_AGE)
        self._to_defragment = old & (self._emptiness() > _MIN_EMPTINESS)

    def choose(self) -> Array:
        """All nursery regions, the older ones expected to free most, and a sample of the rest."""
        regions, in_use = self._regions, self._regions.state == OBJECTS
        regions.projected *= self.survival[regions.age]
        chosen: Array = in_use & (regions.age <= NURSERY_AGE)
        nursery = int(chosen.sum())
        gain = (regions.top - regions.projected) / regions.region_bytes
        ageing = in_use & ~chosen & (regions.age < MAX_REGION_AGE)
        best = np.flatnonzero(ageing & (gain > _MIN_EMPTINESS))
        chosen[best[(-gain[best]).argsort(kind="stable")][: int(nursery * _RETURN_BUDGET)]] = True
        if len(rest := np.flatnonzero(ageing & ~chosen)):
            count = int(nursery * _SAMPLE_BUDGET)
            self._samples += 1
            chosen[rest[(self._samples + np.arange(count) * len(rest) // max(count, 1)) % len(rest)]] = True
        self._to_defragment &= ~chosen
        return chosen

    def choose_fragmented(self, work_bytes: float) -> Array:
        """The emptiest, leaving out those that would not help to free a whole region of their group."""
        regions, emptiness, groups = self._regions, self._emptiness(), self._regions.groups
        targets = np.flatnonzero(self._to_defragment)
        targets = targets[regions.projected[targets].argsort(kind="stable")]
        gains = np.bincount(groups[targets], emptiness[targets])
        helps = np.ones(len(targets), np.bool_)
        for index, region in reversed(list(enumerate(targets.tolist()))):
            gain = gains[groups[region]]
            if int(gain - emptiness[region]) == int(gain):
                helps[index], gains[groups[region]] = False, gain - emptiness[region]
        targets, chosen = targets[helps], np.zeros(regions.count, np.bool_)
        work = regions.projected[targets]
        chosen[targets[np.cumsum(work) - work < work_bytes]] = True
        self._to_defragment &= ~chosen
        return chosen

    def learn(self, chosen: Array, live_bytes: Array) -> None:
        """Update each age's survival rate from the measured live bytes against the projected ones."""
        ages = self._regions.age[chosen]
        found = np.bincount(ages, live_bytes[chosen], MAX_REGION_AGE + 1)
        expected = np.bincount(ages, self._regions.projected[chosen], MAX_REGION_AGE + 1)
        seen = expected > 0
        observed = (self.survival[seen] * found[seen] / expected[seen]).clip(0.01, 1)
        self.survival[seen] += 0.3 * (observed - self.survival[seen])

    def _emptiness(self) -> Array:
        return 1 - self._regions.projected / self._regions.region_bytes
