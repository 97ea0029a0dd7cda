"""Counts a collection once when both the JVM's log and the agent report it."""

import math
from collections import deque
from collections.abc import Sequence

from tgcview.events.base import Event
from tgcview.events.gc import Work
from tgcview.events.vm import Gap, VmInfo

GRACE_S = 0.6
"""How long the log has to bring a collection that the agent has reported."""
_MAX_HELD = 5000


class Merger:
    """The log is preferred, since -Xtgc records go with it. The agent stands in where it is late or stops.

    Both carry the same text, so a stanza's id tells which is which.
    """

    def __init__(self) -> None:
        self._held: deque[tuple[float, Work | Gap | VmInfo]] = deque(maxlen=_MAX_HELD)
        self._serial = 0
        self._agents_serial = 0
        """The last that the agent supplied."""
        self._agents_s = -math.inf
        self._seen = 0
        """The last that the agent reported, if it has reported all since."""

    def from_log(self, events: Sequence[Event]) -> list[Event]:
        fresh = []
        for event in events:
            if isinstance(event, Work) and event.serial:
                if event.serial <= self._agents_serial:
                    continue
                self._serial = max(self._serial, event.serial)
            elif self._agents_serial and (
                isinstance(event, Gap)
                or (isinstance(event, Work | VmInfo) and (event.time_s or math.inf) <= self._agents_s)
            ):
                continue
            fresh.append(event)
        return fresh

    def from_agent(self, events: Sequence[Event], now_s: float) -> list[Event]:
        """Holds what has a place on the timeline back for `release`, and gives the rest."""
        if len(self._held) + len(events) > _MAX_HELD:
            self._seen = 0
        self._held += ((now_s, event) for event in events if isinstance(event, Work | Gap | VmInfo))
        return [event for event in events if not isinstance(event, Work | Gap | VmInfo)]

    def release(self, before_s: float) -> list[Event]:
        """What the agent reported by then and the log has not."""
        fresh: list[Event] = []
        while self._held and self._held[0][0] <= before_s:
            event = self._held.popleft()[1]
            if isinstance(event, Gap):
                self._seen = -1
            elif isinstance(event, VmInfo):
                if event.time_s is not None and self._seen != self._serial:
                    fresh.append(Gap())
                    self._seen = self._serial
                fresh.append(event)
            elif event.serial and event.serial <= self._serial:
                self._seen = event.serial
            elif event.serial or self._serial == self._agents_serial:
                # Unless the agent's previous one was the last to be counted, some may lie between.
                if self._seen != self._serial:
                    fresh.append(Gap())
                self._seen = self._agents_serial = self._serial = event.serial or self._serial
                self._agents_s = event.time_s
                fresh.append(event)
        return fresh
