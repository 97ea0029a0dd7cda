"""Decides which JVM's lifetime each section of a HotSpot log belongs to, and drops what was read before."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from tgcview.events.base import Event
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Gap, Incident, VmInfo
from tgcview.formats.hotspot.header import Section
from tgcview.formats.hotspot.sections import NEXT_IDS
from tgcview.sources.files.provenance import Kinship

_BUCKET_BITS = 18
_HASH_BITS = 44
SAME_BIRTH_S = 0.003
"""The wall clock and the uptime are each logged to the millisecond."""
_NEAR_BIRTH_S = 0.1
"""The thread that logs may lose its CPU between reading the one and the other."""
_IDS_TO_A_WORD = 1024
_DRIFT_S = 2.0


class Fingerprints:
    """Eight bytes for each piece of work. HotSpot's ids do not tell them apart, and do not only rise."""

    def __init__(self) -> None:
        self._buckets: dict[int, array[int]] = {}

    def has(self, work: Work, add: bool = False) -> bool:
        bucket, ms = divmod(round((work.end_s or work.time_s) * 1000), 1 << _BUCKET_BITS)
        first = work.collections[0] if work.collections else None
        what = (
            (first.type, getattr(work, "duration_ms", 0)) if first else (work.stalls, work.other_safepoints)
        )
        key = ms << _HASH_BITS | hash((first and work.gc_id, what)) & ((1 << _HASH_BITS) - 1)
        keys = self._buckets.get(bucket)
        place = bisect_left(keys, key) if keys else 0
        if keys and place < len(keys) and keys[place] == key:
            return True
        if add:
            self._buckets.setdefault(bucket, array("q")).insert(place, key)
        return False


@dataclass
class HotSpotHistory:
    """What has been read of one HotSpot JVM."""

    first: Section
    vm: VmInfo
    last_id: int
    last_s: float
    holed: bool = False
    seen: Fingerprints = field(default_factory=Fingerprints)
    collected: bool = False
    """It has a collection, and not only a header or safepoints."""
    _finished: dict[int, int] = field(default_factory=dict)
    """One bit for each GC id whose collection has ended."""

    def note(self, work: Work) -> None:
        gc_id = work.gc_id or 0
        self.last_id, self.last_s = max(self.last_id, gc_id), max(self.last_s, work.end_s or work.time_s)
        if work.collections:
            self.collected = True
            if work.cycles_ended:
                word, bit = divmod(gc_id, _IDS_TO_A_WORD)
                self._finished[word] = self._finished.get(word, 0) | 1 << bit

    def on_its_clock(self, event: Event, offset_s: int | None) -> Event:
        """A file that was begun after a change to or from summer time has another offset."""
        shift_s = (self.vm.utc_offset_s or 0) - (offset_s or 0)
        if not shift_s or not isinstance(event, Work | VmInfo | Incident):
            return event
        times = {name: at + shift_s for name in ("time_s", "end_s") if (at := getattr(event, name, None))}
        if isinstance(event, VmInfo):
            return replace(event, utc_offset_s=self.vm.utc_offset_s, **times)
        return replace(event, **times)

    def repeats(self, section: Section, works: Sequence[Work]) -> bool:
        """`works` are the first of that section."""
        assert section.vm
        if section.vm.clock != self.vm.clock:
            return False
        both_born, first = section.born and self.first.born, self.first
        dated = both_born and not self.vm.clock
        if dated and (section.time_s, section.pid, section.birth_s) != (
            first.time_s,
            first.pid,
            first.birth_s,
        ):
            return False
        pauses = [work for work in works if isinstance(work, Pause)]
        if not any(self._has(section, work) for work in pauses or works):
            return dated and not (works and self.collected)
        # Among many starts of one program, two may well have the same first pause at the same uptime.
        return not (both_born and self._contradicts(section, pauses))

    def born_with(self, section: Section) -> bool:
        births = section.birth_s, self.first.birth_s
        return births[0] is not None and births[1] is not None and abs(births[0] - births[1]) < SAME_BIRTH_S

    def distance_to(
        self, section: Section, works: Sequence[Work], kinship: Kinship
    ) -> tuple[bool, Kinship, int, float] | None:
        """How far after this that section comes, if it can be of the same JVM at all."""
        vm, first = section.vm, self.first
        assert vm
        facts = [
            (vm.policy, self.vm.policy),
            (section.pid, first.pid),
            (vm.max_heap_bytes, self.vm.max_heap_bytes),
        ]
        if vm.clock != self.vm.clock or any(a and b and a != b for a, b in facts):
            return None
        later_s = self._start_s(section) - self.last_s
        ids = (self.last_id if section.serial is None else section.serial) - self.last_id
        after = not section.born and ids >= -NEXT_IDS and later_s > -_DRIFT_S
        # As when rotated files are joined in the order of their names.
        before = not first.born and (section.serial or 0) < (first.serial or 0)
        before = before and self._start_s(section) < first.line_s and not (section.born and vm.clock)
        same_set = kinship is Kinship.SAME_SET
        if section.birth_s is not None and first.birth_s is not None:
            apart_s = abs(section.birth_s - first.birth_s)
            near = apart_s < _NEAR_BIRTH_S and (same_set or (after and ids <= 1))
            same = ((near or self.born_with(section)) and not (section.born and first.born)) or (
                after and same_set and (apart_s < _DRIFT_S or ids <= 1)
            )
        else:
            alike = kinship is not Kinship.NONE
            same = (after and (alike or ids <= 1)) or (alike and (before or self._within(section)))
        if not same or self._contradicts(section, works):
            return None
        return not self.born_with(section), kinship, abs(ids), abs(later_s)

    def joint(self, section: Section) -> list[Event]:
        """What goes between this and that later section."""
        follows = section.serial is None or -NEXT_IDS <= section.serial - self.last_id <= 1
        return [] if follows and self._start_s(section) > self.last_s - _DRIFT_S else [Gap()]

    def _has(self, section: Section, work: Work) -> bool:
        assert section.vm
        moved = self.on_its_clock(work, section.vm.utc_offset_s)
        return isinstance(moved, Work) and self.seen.has(moved)

    def _contradicts(self, section: Section, works: Sequence[Work]) -> bool:
        """One of them ends a collection that has ended here too, at another time or with another length."""
        for work in works:
            word, bit = divmod(work.gc_id or 0, _IDS_TO_A_WORD)
            if work.cycles_ended and self._finished.get(word, 0) >> bit & 1 and not self._has(section, work):
                return True
        return False

    def _within(self, section: Section) -> bool:
        """It fills a hole that an earlier section jumped over."""
        ids = (self.first.serial or 0) < (section.serial or 0) < self.last_id
        return self.holed and ids and self.first.line_s < self._start_s(section) < self.last_s

    def _start_s(self, section: Section) -> float:
        assert section.vm
        return section.line_s + (self.vm.utc_offset_s or 0) - (section.vm.utc_offset_s or 0)
