"""Counts each pause once, though the counters and two logs may all report it."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence

from tgcview.events.base import Event
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Pause, Work

PATIENCE_S = 5.0
"""How long a log may say nothing of a counted pause before it is taken to have stopped."""
_SLACK_S = 0.05
"""A log that gives only uptimes is placed on the wall clock to about this."""
_REMEMBERED = 1024


class PauseMerger:
    """A log is believed while it keeps up. Otherwise the counters are, and nothing falls in between."""

    def __init__(self) -> None:
        self.logged = False
        self.pausing: set[str] = set()
        """The logs that have given a pause."""
        self._held: list[CountedPauses] = []
        self._held_since_s = math.inf
        self._read_s = self._counted_until_s = self._logged_until_s = -math.inf
        self._seen: defaultdict[str, deque[object]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))

    def counted(self, groups: Sequence[CountedPauses], time_s: float) -> list[Event]:
        """Takes what a reading at this time added."""
        # Logs are read after the counters, and so may already have given what these have only now.
        if groups and not (self.logged and self._logged_until_s > self._read_s - _SLACK_S):
            self._held += groups
            self._held_since_s = min(self._held_since_s, time_s)
        self._read_s = time_s
        return [] if self.logged and time_s - self._held_since_s < PATIENCE_S else self.to_counters()

    def to_counters(self) -> list[Event]:
        """Releases what no log has accounted for, up to the latest reading."""
        released: list[Event] = [*self._held]
        self._held, self._held_since_s = [], math.inf
        self.logged, self._counted_until_s, self._logged_until_s = False, self._read_s, -math.inf
        return released

    def from_log(self, name: str, events: Sequence[Event], *, last: bool = False) -> list[Event]:
        """With `last`, the log is being left, so what came after the latest reading is left to the next."""
        passed: list[Event] = []
        for event in events:
            if isinstance(event, Pause):
                end_s = event.time_s + event.duration_ms / 1000
                if last and end_s > self._read_s > -math.inf:
                    continue
                self.pausing.add(name)
                self.logged, self._held, self._held_since_s = True, [], math.inf
                if end_s <= self._counted_until_s:
                    continue
                self._logged_until_s = max(self._logged_until_s, end_s)
            if not (isinstance(event, Work) and self._repeats(name, event)):
                passed.append(event)
        return passed

    def _repeats(self, name: str, work: Work) -> bool:
        """Logs word a pause alike, though they may not time it alike."""
        duration_ms = work.duration_ms if isinstance(work, Pause) else None
        words = (
            work.gc_id,
            duration_ms,
            *(c.type for c in work.collections),
            work.stalls,
            work.other_safepoints,
        )
        if any(words in seen for other, seen in self._seen.items() if other != name):
            return True
        self._seen[name].append(words)
        return False
