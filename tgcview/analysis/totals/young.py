# cython: auto_pickle=True
"""What scavenges and young collections copied and promoted."""

from collections import deque

from tgcview.analysis.totals.sums import SumsByName
from tgcview.events.gc import Copying


class YoungTotals:
    def __init__(self) -> None:
        self.count = self.aborted = self.flipped_bytes = self.failed_flip_bytes = 0
        self.tenured_bytes: int | None = None
        self.tenure_age: int | None = None
        self.tilt_percent: int | None = None
        self.percolations = SumsByName()
        self.recent: deque[Copying] = deque(maxlen=16)

    def add(self, copying: Copying, logged: bool) -> None:
        self.count += 1
        if logged:
            self.recent.append(copying)
        if copying.tenure_age is not None:
            self.tenure_age, self.tilt_percent = copying.tenure_age, copying.tilt_percent
        if copying.aborted:
            self.aborted += 1
        else:
            self.flipped_bytes += copying.flipped_bytes
            self.failed_flip_bytes += copying.failed_flip_bytes
        if copying.tenured_bytes is not None:
            self.tenured_bytes = (self.tenured_bytes or 0) + (0 if copying.aborted else copying.tenured_bytes)
