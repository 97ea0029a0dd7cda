# cython: annotation_typing=False
"""What has been read of one HotSpot JVM, and whether a section of a log is from that JVM."""

from collections.abc import Sequence
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from tgcview.events.base import Event
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Gap, Incident, VmInfo
from tgcview.formats.starts import NEXT_IDS, Section
from tgcview.sources.files.log_sets import SetMatch
from tgcview.sources.files.runs import Run
from tgcview.sources.files.seen import fingerprint_of

SAME_START_S = 0.003
"""A JVM's start is the wall clock less the uptime, and each is logged to the millisecond."""
_NEAR_START_S = 0.1
"""The thread that logs may lose its CPU between reading the two clocks."""
_IDS_TO_A_WORD = 1024
_DRIFT_S = 2.0
_Event = TypeVar("_Event", bound=Event)
_start_of = attrgetter("time_s", "pid", "jvm_start_s")


class HotSpotRun(Run):
    def __init__(self, key: int, first: Section) -> None:
        super().__init__(key, first.time_s or 0, first.time_s or 0, highest_serial=first.serial or 0)
        self.first, self.vm = first, first.vm
        self.has_gaps = False
        self.file_number = first.file_number
        """Of the latest file that was read, where the log says."""
        self.collected = False
        """It has a collection, and not only a header or safepoints."""
        self._finished: dict[int, int] = {}
        """One bit for each GC id whose collection has ended."""
        self._fingerprints: set[int] = set()
        self._fingerprints_until_s = 0.0

    def add(self, works: list[Work]) -> list[Work]:
        """Returns those that are new."""
        highest, last_s, collected = self.highest_serial, self.last_s, self.collected
        finished, is_new, new = self._finished, self.seen.add, []
        for work in works:
            gc_id = work.gc_id
            highest, last_s = max(highest, gc_id or 0), max(last_s, work.end_s or work.time_s)
            if work.collections:
                collected = True
                if work.cycles_ended and gc_id is not None:
                    word = gc_id // _IDS_TO_A_WORD
                    finished[word] = finished.get(word, 0) | 1 << gc_id % _IDS_TO_A_WORD
            if is_new(_key(work)):
                new.append(work)
        self.highest_serial, self.last_s, self.collected = highest, last_s, collected
        return new

    def to_own_offset(self, event: _Event, offset_s: int | None) -> _Event:
        """Shifts an event to this run's UTC offset. A file begun after a change of summer time has another."""
        shift_s = (self.vm.utc_offset_s or 0) - (offset_s or 0)
        if not shift_s or not isinstance(event, Work | VmInfo | Incident):
            return event
        times = {name: at + shift_s for name in ("time_s", "end_s") if (at := getattr(event, name, None))}
        if isinstance(event, VmInfo):
            return replace(event, utc_offset_s=self.vm.utc_offset_s, **times)
        return replace(event, **times)

    def already_has(self, section: Section, works: Sequence[Work]) -> bool:
        """Whether that section is a copy of part of this run. `works` are its first."""
        if section.vm.clock != self.vm.clock:
            return False
        both_at_startup, first = section.at_startup and self.first.at_startup, self.first
        on_wall_clock = both_at_startup and not self.vm.clock
        if on_wall_clock and _start_of(section) != _start_of(first):
            return False
        pauses = [work for work in works if isinstance(work, Pause)]
        if not any(self._has(section, work) for work in pauses or works):
            return on_wall_clock and not (works and self.collected)
        # Among many starts of one program, two may well have the same first pause at the same uptime.
        return not (both_at_startup and self._contradicts(section, pauses))

    def has_pause_like(self, pause: Pause) -> bool:
        """With the same id, type and length, at any time."""
        if self._fingerprints_until_s != self.last_s:
            self._fingerprints.update(self.seen.fingerprints(int(self._fingerprints_until_s * 1000)))
            self._fingerprints_until_s = self.last_s
        return fingerprint_of(_key(pause)) in self._fingerprints

    def same_start(self, section: Section) -> bool:
        starts = section.jvm_start_s, self.first.jvm_start_s
        return starts[0] is not None and starts[1] is not None and abs(starts[0] - starts[1]) < SAME_START_S

    def distance_to(
        self, section: Section, works: Sequence[Work], match: SetMatch
    ) -> tuple[bool, SetMatch, int, float] | None:
        """How far that section is from the end of this run, or None if it is from another JVM."""
        vm, first = section.vm, self.first
        facts = [
            (vm.policy, self.vm.policy),
            (section.pid, first.pid),
            (vm.max_heap_bytes, self.vm.max_heap_bytes),
        ]
        if vm.clock != self.vm.clock or any(a and b and a != b for a, b in facts):
            return None
        later_s = self._start_s(section) - self.last_s
        ids = (self.highest_serial if section.serial is None else section.serial) - self.highest_serial
        after = not section.at_startup and ids >= -NEXT_IDS and later_s > -_DRIFT_S
        # As when rotated files are joined in the order of their names.
        before = not first.at_startup and (section.serial or 0) < (first.serial or 0)
        before = before and self._start_s(section) < first.line_s and not (section.at_startup and vm.clock)
        same_set = match is SetMatch.SAME_SET
        if vm.before_java_9 or self.vm.before_java_9:
            same = vm.before_java_9 == self.vm.before_java_9 and self._same_without_ids(section, match, after)
        elif section.jvm_start_s is not None and first.jvm_start_s is not None:
            apart_s = abs(section.jvm_start_s - first.jvm_start_s)
            near = apart_s < _NEAR_START_S and (same_set or (after and ids <= 1))
            same = ((near or self.same_start(section)) and not (section.at_startup and first.at_startup)) or (
                after and same_set and (apart_s < _DRIFT_S or ids <= 1)
            )
        else:
            alike = match is not SetMatch.NONE
            same = (after and (alike or ids <= 1)) or (alike and (before or self._fills_a_gap(section)))
        if not same or self._contradicts(section, works):
            return None
        return not self.same_start(section), match, abs(ids), abs(later_s)

    def gap_before(self, section: Section) -> list[Event]:
        """A Gap, if that later section does not directly follow what was read."""
        follows = section.serial is None or -NEXT_IDS <= section.serial - self.highest_serial <= 1
        if section.previous_file_number is not None and self.file_number is not None:
            follows = section.previous_file_number == self.file_number
        return [] if follows and self._start_s(section) > self.last_s - _DRIFT_S else [Gap()]

    def _same_without_ids(self, section: Section, match: SetMatch, after: bool) -> bool:
        """Before Java 9, only the clocks and the file's set can show it."""
        first = self.first
        if section.at_startup and first.at_startup:
            return False
        if section.jvm_start_s is not None and first.jvm_start_s is not None:
            # The two clocks drift apart, but a restarted JVM began after this one's last line.
            overlaps = section.jvm_start_s + (self.vm.utc_offset_s or 0) < (first.line_s + self.last_s) / 2
            near = abs(section.jvm_start_s - first.jvm_start_s) < _NEAR_START_S
            continues = after and overlaps and match is SetMatch.SAME_SET
            return continues or self.same_start(section) or (near and match is not SetMatch.NONE)
        # As when rotated files are joined in the order of their names.
        before = first.file_number is not None and not first.at_startup and not section.at_startup
        before = before and self._start_s(section) < first.line_s
        return match is not SetMatch.NONE and (after or before)

    def _has(self, section: Section, work: Work) -> bool:
        return _key(self.to_own_offset(work, section.vm.utc_offset_s)) in self.seen

    def _contradicts(self, section: Section, works: Sequence[Work]) -> bool:
        """Whether one of them ends a collection that this run ended at another time or with another length."""
        for work in works:
            word, bit = divmod(work.gc_id or 0, _IDS_TO_A_WORD)
            if work.cycles_ended and self._finished.get(word, 0) >> bit & 1 and not self._has(section, work):
                return True
        return False

    def _fills_a_gap(self, section: Section) -> bool:
        ids = (self.first.serial or 0) < (section.serial or 0) < self.highest_serial
        return self.has_gaps and ids and self.first.line_s < self._start_s(section) < self.last_s

    def _start_s(self, section: Section) -> float:
        return section.line_s + (self.vm.utc_offset_s or 0) - (section.vm.utc_offset_s or 0)


def _key(work: Work) -> tuple[int, int]:
    """By time, because the pauses of a cycle share one GC id and the ids do not always rise."""
    end_ms = int((work.end_s or work.time_s) * 1000 + 0.5)
    if not work.collections:
        return end_ms, hash((work.stalls, work.other_safepoints))
    return end_ms, hash(
        (work.gc_id, work.collections[0].type, work.duration_ms if type(work) is Pause else 0)
    )
