"""Notices that a stream is not one JVM's log in the order in which it was written."""

from collections.abc import Sequence

from tgcview.events.gc import Pause, Work
from tgcview.formats.starts import LogStart, Section

_SAMPLES = 32
"""Of each piece, so that a large log costs nothing."""
_FIRST_PAUSE_BY_S = 60
"""Before Java 9, an uptime that goes back to later than this is taken for another JVM's, and not for a restart."""


class StepsBack:
    """Counts how often the ids of pauses, or without ids their times, go back although no JVM has started."""

    def __init__(self) -> None:
        self.count = self.compared = 0
        self._last: float | None = None
        self._last_s = 0.0
        self._by_sections = False
        """Only the uptime counts, as the date may be set back. Where it goes back, a section begins."""

    def start(self, start: LogStart) -> None:
        self._by_sections = False
        if not isinstance(start, Section):
            self._last = None if start.vm else self._last
        elif start.vm.before_java_9:
            self._by_sections = start.jvm_start_s is not None
            # Without a header, any uptime that goes back is reported as a start, unless the date does too.
            if start.file_number is None and self._last is not None:
                self.count += self._began_earlier(start) if start.at_startup else self._by_sections
            if start.at_startup or start.file_number is not None:
                self._last = None
        # A rotated file that was joined out of turn is earlier by the wall clock too, and loses no pause.
        elif start.at_startup or start.serial == 0 or (not start.vm.clock and start.line_s < self._last_s):
            self._last = None

    def see(self, works: Sequence[Work]) -> None:
        for work in works[:: len(works) // _SAMPLES + 1]:
            if type(work) is Pause and not (work.continues_cycle and work.from_hotspot_log):
                place = work.time_s if (serial := work.serial or work.gc_id) is None else serial
                self.count += self._last is not None and place < self._last and not self._by_sections
                self.compared, self._last, self._last_s = self.compared + 1, place, work.time_s

    def _began_earlier(self, start: Section) -> bool:
        if start.jvm_start_s is None:
            return start.line_s > _FIRST_PAUSE_BY_S
        return start.jvm_start_s + (start.vm.utc_offset_s or 0) < self._last_s
