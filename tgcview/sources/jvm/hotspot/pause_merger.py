"""Counts each pause once, though the counters and two logs may all report it."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence

from tgcview.events.base import Event
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Pause, Work

LOG_TIMEOUT_S = 5.0
"""A log is assumed to have stopped if it lacks a pause this long after the counters showed it."""
_SLACK_S = 0.05
"""The error in converting a log's uptimes to the wall clock."""
_MAX_RECENT = 1024


class PauseMerger:
    """Takes pauses from a log while it keeps up, and otherwise from the counters, losing none at a switch."""

    def __init__(self) -> None:
        self.logged = False
        """Whether pauses now come from a log."""
        self.logs_with_pauses: set[str] = set()
        """The names of the logs that have reported a pause."""
        self._held: list[CountedPauses] = []
        self._held_since_s = math.inf
        self._read_s = self._counted_until_s = self._logged_until_s = -math.inf
        self._seen: defaultdict[str, deque[object]] = defaultdict(lambda: deque(maxlen=_MAX_RECENT))

    def counted(self, groups: Sequence[CountedPauses], time_s: float) -> list[Event]:
        """Takes the new pauses of a counter reading. While a log is in use, they are held back."""
        # Logs are read after the counters, so a log may already have reported these pauses.
        if groups and not (self.logged and self._logged_until_s > self._read_s - _SLACK_S):
            self._held += groups
            self._held_since_s = min(self._held_since_s, time_s)
        self._read_s = time_s
        return [] if self.logged and time_s - self._held_since_s < LOG_TIMEOUT_S else self.to_counters()

    def to_counters(self) -> list[Event]:
        """Switches to the counters, and returns the held pauses that no log reported."""
        released: list[Event] = [*self._held]
        self._held, self._held_since_s = [], math.inf
        self.logged, self._counted_until_s, self._logged_until_s = False, self._read_s, -math.inf
        return released

    def from_log(self, name: str, events: Sequence[Event], *, last: bool = False) -> list[Event]:
        """With `last`, the log is being closed: pauses after the latest counter reading are left to the counters."""
        passed: list[Event] = []
        for event in events:
            if isinstance(event, Pause):
                end_s = event.time_s + event.duration_ms / 1000
                if last and end_s > self._read_s > -math.inf:
                    continue
                self.logs_with_pauses.add(name)
                self.logged, self._held, self._held_since_s = True, [], math.inf
                if end_s <= self._counted_until_s:
                    continue
                self._logged_until_s = max(self._logged_until_s, end_s)
            if not (isinstance(event, Work) and self._is_duplicate(name, event)):
                passed.append(event)
        return passed

    def _is_duplicate(self, name: str, work: Work) -> bool:
        """Whether another log has reported it. Compares content, since the logs' timestamps may differ."""
        duration_ms = work.duration_ms if isinstance(work, Pause) else None
        key = (
            work.gc_id,
            duration_ms,
            *(c.type for c in work.collections),
            work.stalls,
            work.other_safepoints,
        )
        if any(key in seen for other, seen in self._seen.items() if other != name):
            return True
        self._seen[name].append(key)
        return False
