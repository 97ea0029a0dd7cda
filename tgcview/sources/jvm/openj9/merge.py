"""Counts a collection once when both the JVM's log and the agent report it."""

import math
from collections import deque
from collections.abc import Sequence

from tgcview.events.base import Event
from tgcview.events.gc import Work
from tgcview.events.vm import Gap, VmInfo

GRACE_S = 0.6
"""How long a collection from the agent waits for its copy in the log."""
_MAX_HELD = 5000


class Merger:
    """The log is preferred, since -Xtgc records are aligned with it. The agent fills in if it is late or stops.

    Both carry the same text, so a stanza's id (`serial`) identifies the duplicates.
    """

    def __init__(self) -> None:
        self._held: deque[tuple[float, Work | Gap | VmInfo]] = deque(maxlen=_MAX_HELD)
        self._serial = 0
        """Of the last collection passed on, from either source."""
        self._agent_serial = 0
        """Of the last collection passed on from the agent."""
        self._agent_time_s = -math.inf
        self._reported_serial = 0
        """Of the last collection that the agent reported. Reset when some of its records were lost."""

    def from_log(self, events: Sequence[Event]) -> list[Event]:
        fresh = []
        for event in events:
            if isinstance(event, Work) and event.serial:
                if event.serial <= self._agent_serial:
                    continue
                self._serial = max(self._serial, event.serial)
            elif self._agent_serial and (
                isinstance(event, Gap)
                or (isinstance(event, Work | VmInfo) and (event.time_s or math.inf) <= self._agent_time_s)
            ):
                continue
            fresh.append(event)
        return fresh

    def from_agent(self, events: Sequence[Event], now_s: float) -> list[Event]:
        """Holds timeline events for `release`, and returns the others."""
        if len(self._held) + len(events) > _MAX_HELD:
            self._reported_serial = 0
        self._held += ((now_s, event) for event in events if isinstance(event, Work | Gap | VmInfo))
        return [event for event in events if not isinstance(event, Work | Gap | VmInfo)]

    def release(self, before_s: float) -> list[Event]:
        """The events held since before `before_s` that the log has not reported."""
        fresh: list[Event] = []
        while self._held and self._held[0][0] <= before_s:
            event = self._held.popleft()[1]
            if isinstance(event, Gap):
                self._reported_serial = -1
            elif isinstance(event, VmInfo):
                if event.time_s is not None and self._reported_serial != self._serial:
                    fresh.append(Gap())
                    self._reported_serial = self._serial
                fresh.append(event)
            elif event.serial and event.serial <= self._serial:
                self._reported_serial = event.serial
            elif event.serial or self._serial == self._agent_serial:
                # Collections may be missing, unless the agent also reported the last one passed on.
                if self._reported_serial != self._serial:
                    fresh.append(Gap())
                self._reported_serial = self._agent_serial = self._serial = event.serial or self._serial
                self._agent_time_s = event.time_s
                fresh.append(event)
        return fresh
