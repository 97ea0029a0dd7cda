"""Counts each pause once, though the counters and two logs may all report it."""

import math
from collections import deque
from collections.abc import Sequence

from tgcview.events.base import Event, TraceRecord
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Pause, Work

PATIENCE_S = 5.0
"""How long a log may say nothing of a counted pause before it is taken to have stopped."""
_REMEMBERED = 4096
_MAX_LEAD = 200


class Ledger:
    """A log is believed while it keeps up. Otherwise the counters are, and nothing falls in between."""

    def __init__(self) -> None:
        self.logged = False
        self._held: list[tuple[float, Sequence[CountedPauses]]] = []
        self._counted_until_s = -math.inf
        self._seen: deque[object] = deque(maxlen=_REMEMBERED)
        self._pausing: set[str] = set()
        self._lead: dict[str, deque[Event]] = {}

    def counted(self, groups: Sequence[CountedPauses], time_s: float) -> list[Event]:
        """Takes what a reading at this time added. Call it before `from_log`, for what was logged by then."""
        if groups:
            self._held.append((time_s, groups))
        if self.logged and (not self._held or time_s - self._held[0][0] < PATIENCE_S):
            return []
        return self.to_counters(time_s)

    def to_counters(self, time_s: float) -> list[Event]:
        """Releases what no log has accounted for, up to a reading at this time."""
        released: list[Event] = [group for _, groups in self._held for group in groups]
        self._held.clear()
        self.logged, self._counted_until_s = False, time_s
        return released

    def gave_pauses(self, name: str) -> bool:
        return name in self._pausing

    def from_log(self, name: str, events: Sequence[Event]) -> list[Event]:
        """Trace records wait for their pause, and are dropped with it."""
        passed: list[Event] = []
        lead = self._lead.setdefault(name, deque(maxlen=_MAX_LEAD))
        for event in events:
            if isinstance(event, TraceRecord):
                lead.append(event)
            elif not isinstance(event, Work):
                passed.append(event)
            else:
                if self._is_new(name, event):
                    passed += [*lead, event]
                lead.clear()
        return passed

    def _is_new(self, name: str, work: Work) -> bool:
        duration_ms = work.duration_ms if isinstance(work, Pause) else None
        if duration_ms is not None:
            self.logged = True
            self._pausing.add(name)
            self._held.clear()
            if work.time_s + duration_ms / 1000 <= self._counted_until_s:
                return False
        # Logs word a pause alike, but one that gives only uptimes places it a little differently.
        words = (
            work.gc_id,
            duration_ms,
            *(c.type for c in work.collections),
            work.stalls,
            work.other_safepoints,
        )
        if any((other, words) in self._seen for other in self._lead if other != name):
            return False
        self._seen.append((name, words))
        return True
