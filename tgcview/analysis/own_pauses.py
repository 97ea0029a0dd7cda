"""Marks the pauses that tgcview's own probes caused."""

import math
from collections import deque

from msgspec.structs import replace

from tgcview.analysis.stop_causes import Cause, named, of_safepoint
from tgcview.events import causes
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Pause, Safepoint, Work
from tgcview.events.vm import Probing

_SLACK_S = 0.3
"""The counters date a pause only to within the time between two readings."""


class OwnPauses:
    def __init__(self) -> None:
        self.spans: deque[tuple[float, float]] = deque(maxlen=64)

    def add(self, probing: Probing) -> None:
        """A span lasts until the JVM's answer, which for a large heap may take many minutes."""
        is_open = bool(self.spans) and self.spans[-1][1] == math.inf
        if probing.done and is_open:
            self.spans[-1] = (self.spans[-1][0], probing.time_s)
        elif not (probing.done or is_open):
            self.spans.append((probing.time_s, math.inf))

    def marked(self, work: Work) -> Work:
        """The application's ordinary collections go on meanwhile, and stay its own."""
        if not any(start - _SLACK_S <= work.time_s <= end + _SLACK_S for start, end in self.spans):
            return work
        if isinstance(work, Pause | CountedPauses):
            # OpenJ9 logs the stop for a javacore as a pause with no collection and no cause.
            asked = named(work.cause) in (Cause.TOOL, Cause.SYSTEM_GC) or not (work.cause or work.collections)
            return replace(work, cause=causes.OWN) if asked else work
        return replace(work, other_safepoints=tuple(map(_marked, work.other_safepoints)))


def _marked(safepoint: Safepoint) -> Safepoint:
    return replace(safepoint, operation=causes.OWN) if of_safepoint(safepoint) is Cause.TOOL else safepoint
