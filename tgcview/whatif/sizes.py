"""The sizes that the heap and its nursery were seen to have."""

from tgcview.events.gc import Collection, Heap

_TILT_ERROR = 1.025
"""The tilt is given in whole percent, so a nursery that is worked out from it seems to vary by this much."""


class Sizes:
    def __init__(self) -> None:
        self.first_heap_bytes = self.first_nursery_bytes = self.peak_heap_bytes = 0
        self._least = self._most = 0
        self._from_tilt = False

    @property
    def nursery_bytes(self) -> tuple[int, int]:
        """The least and the most."""
        if self._from_tilt and self._most <= _TILT_ERROR * self._least:
            size = (self._least + self._most) // 2
            step = 1 << max(0, size.bit_length() - 8)
            size = round(size / step) * step
            return size, size
        return self._least, self._most

    def add(self, collection: Collection, after: Heap) -> None:
        heap, nursery = after.total_bytes, after.nursery_total_bytes or 0
        if nursery and after.survivor_total_bytes is None:
            # Older logs count only the allocate space.
            if tilt := collection.copying and collection.copying.tilt_percent:
                whole = int(100 * nursery / (tilt + 0.5))
                heap, nursery, self._from_tilt = heap - nursery + whole, whole, True
            elif not collection.copying:
                return
        if not self.first_heap_bytes:
            self.first_heap_bytes, self.first_nursery_bytes = heap, nursery
        self.peak_heap_bytes = max(self.peak_heap_bytes, heap)
        if nursery and not self._least <= nursery <= self._most:
            self._least, self._most = min(self._least or nursery, nursery), max(self._most, nursery)
