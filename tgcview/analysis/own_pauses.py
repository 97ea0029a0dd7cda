"""Marks the pauses that tgcview's own probes caused."""

import math
import re
from collections import deque
from collections.abc import Callable

from msgspec.structs import replace

from tgcview.analysis.stop_causes import Cause, named, of_safepoint
from tgcview.events import causes
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Pause, Safepoint, Work
from tgcview.events.vm import Probing

_SLACK_S = 0.3
"""The counters date a pause only to within the time between two readings."""
_RECORDER = re.compile("JFR|RedefineClasses|SetNotifyJvmtiEventsMode|Deoptimize")
"""The safepoints of a flight recording's start and stop."""
_Spans = deque[tuple[float, float]]


class OwnPauses:
    __slots__ = ("_probes", "_recorder", "_recorder_start", "any")

    def __init__(self) -> None:
        self._probes: _Spans = deque(maxlen=64)
        self._recorder: _Spans = deque(maxlen=64)
        self._recorder_start: _Spans = deque(maxlen=1)
        """The first of the recorder's spans, in which it loads its classes."""
        self.any = False

    def add(self, probing: Probing) -> None:
        """A span lasts until the JVM's answer, which for a large heap may take many minutes."""
        self.any = True
        spans = self._recorder if probing.recorder else self._probes
        is_open = bool(spans) and spans[-1][1] == math.inf
        if probing.done and is_open:
            spans[-1] = (spans[-1][0], probing.time_s)
        elif not (probing.done or is_open):
            spans.append((probing.time_s, math.inf))
        if len(self._recorder) == 1:
            self._recorder_start.extend(self._recorder)

    def marked(self, work: Work) -> Work:
        """The application's ordinary collections go on meanwhile, and stay its own."""
        if _within(self._recorder, work):
            if not isinstance(work, Pause | CountedPauses):
                work = _with_own_safepoints(work, lambda each: bool(_RECORDER.match(each.operation or "")))
            elif named(work.cause) is Cause.METASPACE and _within(self._recorder_start, work):
                return replace(work, cause=causes.OWN)
        if not _within(self._probes, work):
            return work
        if isinstance(work, Pause | CountedPauses):
            # OpenJ9 logs the stop for a javacore as a pause with no collection and no cause.
            asked = named(work.cause) in (Cause.TOOL, Cause.SYSTEM_GC) or not (work.cause or work.collections)
            return replace(work, cause=causes.OWN) if asked else work
        return _with_own_safepoints(work, lambda each: of_safepoint(each) is Cause.TOOL)


def _within(spans: _Spans, work: Work) -> bool:
    return any(start - _SLACK_S <= work.time_s <= end + _SLACK_S for start, end in spans)


def _with_own_safepoints(work: Work, is_own: Callable[[Safepoint], bool]) -> Work:
    marked = (replace(each, operation=causes.OWN) if is_own(each) else each for each in work.other_safepoints)
    return replace(work, other_safepoints=tuple(marked))
