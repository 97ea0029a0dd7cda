"""What a live HotSpot JVM allocates, from its counters and from a log that may be on for only a while."""

from tgcview.analysis.allocation import EstimatedAllocation
from tgcview.events.counters import CounterSample, PauseTotal
from tgcview.events.gc import Work


class LiveAllocation:
    """Its times are on the run's timeline."""

    def __init__(self) -> None:
        self.estimated = EstimatedAllocation()
        self._logged_before_bytes = 0
        """What a log says was allocated before the first reading of the counters."""
        self._logged_at: float | None = None
        self._sampled_pauses: tuple[PauseTotal, ...] = ()

    @property
    def so_far_bytes(self) -> int:
        """By the counters' estimate, and by a log before that. It never falls."""
        return self._logged_before_bytes + self.estimated.total_bytes

    def add_logged(self, at: float, work: Work) -> None:
        """For ZGC and Shenandoah, whose counters have no allocation."""
        if amounts := [each.allocation.total_bytes for each in work.collections if each.allocation]:
            if self._logged_at is not None:
                self.estimated.add(at, at - self._logged_at, sum(amounts))
            self._logged_at = at

    def end_logging(self) -> None:
        self._logged_at = None

    def add_counters(self, sample: CounterSample, ahead_s: float, logged_bytes: int) -> None:
        """The timeline is `ahead_s` of the sample's clock."""
        estimated = self.estimated
        if not estimated.watched:
            self._logged_before_bytes = logged_bytes
        estimated.watch(sample.time_s + ahead_s)
        if made := sample.allocated:
            estimated.add(made.until_s + ahead_s, made.seconds, made.total_bytes)
        # Since the last collection, at most one eden can have been allocated.
        edens = (space.committed_bytes for space in sample.spaces if space.name == "eden")
        if sample.sizes_are_stale and (made or sample.pauses != self._sampled_pauses):
            estimated.unseen_limit_bytes = next(edens, None) if made else None
        self._sampled_pauses = sample.pauses
