"""The sizes that the heap and its nursery were seen to have."""

import math

from tgcview.events.gc import Collection, Heap


class Sizes:
    """Older logs leave out the survivor space. There the nursery is worked out from the tilt, in whole percent."""

    def __init__(self) -> None:
        self._first = self._peak = (0, 0)
        """Tenure and the nursery."""
        self._least = self._most = 0
        self._from_tilt = False

    @property
    def nursery_bytes(self) -> tuple[int, int]:
        """The least and the most."""
        return self._nursery(self._least), self._nursery(self._most)

    @property
    def first_nursery_bytes(self) -> int:
        return self._nursery(self._first[1])

    @property
    def first_heap_bytes(self) -> int:
        return self._first[0] + self.first_nursery_bytes

    @property
    def peak_heap_bytes(self) -> int:
        return self._peak[0] + self._nursery(self._peak[1])

    def add(self, collection: Collection, after: Heap) -> None:
        nursery = after.nursery_total_bytes or 0
        tenure = after.total_bytes - nursery
        if nursery and after.survivor_total_bytes is None:
            if not collection.copying:
                return
            # Some versions give the tilt from before the scavenge and some from after it.
            before = (collection.before and collection.before.nursery_total_bytes) or nursery
            if self._most and abs(before - nursery) > nursery / 200:
                return
            if tilt := collection.copying.tilt_percent:
                nursery, self._from_tilt = int(100 * nursery / (tilt + 0.5)), True
        if not any(self._first):
            self._first = (tenure, nursery)
        if tenure + nursery > sum(self._peak):
            self._peak = (tenure, nursery)
        if nursery and not self._least <= nursery <= self._most:
            self._least, self._most = min(self._least or nursery, nursery), max(self._most, nursery)

    def _nursery(self, size: int) -> int:
        """If the size varies only by the tilt's rounding, the nursery is fixed: use the roundest size that fits."""
        if not self._from_tilt or self._most > 1.03 * self._least:
            return size
        middle = (self._least + self._most) / 2
        step = 1 << max(0, math.ceil(math.log2(middle / 128)))
        return round(middle / step) * step
