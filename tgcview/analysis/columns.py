"""Every pause of a run, in 75 bytes each."""

import enum
import math
from array import array
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Sequence
from struct import pack
from typing import NamedTuple

from tgcview.analysis.sorting import ascending
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Pause, Quanta, Work

_NAN = math.nan
_MINOR = frozenset({"scavenge", "scavenger", "partial gc", "young", "mixed", "degenerated young"})
_GLOBAL = frozenset({"global", "global garbage collect", "full", "degenerated"})
_MAX_LABELS = 65_535
_ROW_NUMBERS, _PENDING_ROWS = 9, 256
_NO_NUMBERS = array("d", [0])


class Kind(enum.IntEnum):
    MINOR = 0
    GLOBAL = 1
    COMPACTING = 2
    OTHER = 3


class Label(NamedTuple):
    """The description of a pause, stored once for all the pauses that share it."""

    kind: Kind
    what: str
    cause: str | None
    cycles: tuple[str, ...]


class Row(NamedTuple):
    number: int
    at: float
    duration_ms: float
    time_to_stop_ms: float | None
    label: Label
    used_before_bytes: float | None
    used_after_bytes: float | None
    total_bytes: float | None
    pauses: int
    """More than one for a group of quanta or of counted pauses."""
    total_ms: float


def describe(pause: Pause | Quanta) -> tuple[Kind, str]:
    if isinstance(pause, Quanta):
        return Kind.OTHER, "quanta"
    own = [c for c in pause.collections if not c.type.startswith("concurrent")]
    names = [
        f"{c.type} + compact"
        if c.compaction
        else f"aborted {c.type}"
        if c.copying and c.copying.aborted
        else c.type
        for c in own
    ]
    if any(c.type in _GLOBAL for c in own):
        kind = Kind.COMPACTING if any(c.compaction for c in own) else Kind.GLOBAL
    else:
        kind = Kind.MINOR if any(c.type in _MINOR for c in own) else Kind.OTHER
    return kind, " → ".join(dict.fromkeys(names)) or "no collection"


def longest_of(group: CountedPauses) -> Pause:
    """It carries the sizes of the whole group, and its length may be only a lower bound."""
    return Pause(group.time_s, group.collections, duration_ms=group.longest_ms, cause=group.cause)


def _any_in(numbers: Sequence[int], rows: range) -> bool:
    return bisect_left(numbers, rows.start) < bisect_left(numbers, rows.stop)


class Columns:
    """Rows are in time order. An unknown figure is NaN. After adding rows, `flush` before reading them."""

    def __init__(self, of_cycles: bool = False) -> None:
        self.at = array("d")
        self.duration_ms = array("d")
        """For a group of metronome quanta or of counted pauses, the longest."""
        self.time_to_stop_ms = array("f")
        self.kind = bytearray()
        self.label = array("H")
        self.allocated_bytes = array("d")
        self.tenured_bytes = array("d")
        self.used_before_bytes = array("d")
        self.used_after_bytes = array("d")
        self.total_bytes = array("d")
        self.free_bytes = array("f")
        """In tenure, after the pause."""
        self.labels: list[Label] = []
        self._pending: array[float] | None = None
        """New rows, in the order of `flush`. An array takes many numbers at once ten times faster than singly."""
        self._numbers, self._filled = _NO_NUMBERS, 0
        """The same array. Compiled, this is a view that writes to it directly."""
        self._pending_labels: list[int] = []
        self._last_cycle_at = -math.inf
        self._label_numbers: dict[object, int] = {}
        self._kind_of_label = bytearray()
        self._sorted_ms = array("d")
        self._groups = (array("d"), array("d"), array("d"), array("d"))
        """For each group of pauses: its row, and what it adds to that row's count, length and time to stop."""
        self._counted, self._lower_bounds = array("I"), array("I")
        """The rows that are groups of counted pauses, and those of them whose longest is only a lower bound."""
        self.cycles: Columns = self if of_cycles else Columns(of_cycles=True)
        """The heap around concurrent cycles that free memory outside any pause. These rows are not pauses."""

    def __len__(self) -> int:
        return len(self.kind)

    def add_pause(
        self, at: float, pause: Pause, allocated: float, tenured: float, cycles: tuple[str, ...]
    ) -> None:
        before = after = None
        for collection in pause.collections:
            before = before or collection.before
            after = collection.after or after
        self._add_row(
            at,
            self._label(pause, pause.cause, cycles),
            pause.duration_ms,
            safepoint.time_to_stop_ms if (safepoint := pause.safepoint) else _NAN,
            allocated,
            tenured,
            float(before.used_bytes) if before else _NAN,
            float(after.used_bytes) if after else _NAN,
            float(after.total_bytes) if after and not after.total_is_estimate else _NAN,
            float(after.old_free_bytes) if after else _NAN,
        )

    def add_cycle(self, at: float, work: Work) -> None:
        if work.is_cycle and work.collections and (cycle := work.collections[-1]).after:
            self._last_cycle_at = max(at, self._last_cycle_at)
            self.cycles.add_pause(
                self._last_cycle_at,
                Pause(work.time_s, work.collections, cause=work.kickoff_reason),
                cycle.allocation.total_bytes if cycle.allocation else 0,
                (cycle.copying and cycle.copying.tenured_bytes) or 0,
                work.cycles_ended,
            )

    def add_counted(self, at: float, group: CountedPauses, allocated: float, tenured: float) -> None:
        row = len(self)
        self._add_group(group.count, group.total_ms - group.longest_ms, 0)
        self._counted.append(row)
        if not group.longest_known:
            self._lower_bounds.append(row)
        self.add_pause(at, longest_of(group), allocated, tenured, group.cycles_ended)
        self.flush()
        for collection in group.collections:
            if collection.before and not collection.after:
                self.total_bytes[row] = collection.before.total_bytes

    def add_quanta(self, at: float, group: Quanta, heap_bytes: int | None, cycles: tuple[str, ...]) -> None:
        stop_ms = group.max_time_to_stop_ms
        more_stop_ms = group.count * (group.mean_time_to_stop_ms or 0) - (stop_ms or 0)
        self._add_group(group.count, group.count * group.mean_ms - group.max_ms, more_stop_ms)
        used = max(0, heap_bytes - group.free_bytes) if heap_bytes and group.free_bytes is not None else _NAN
        label, stop_ms = self._label(group, None, cycles), _NAN if stop_ms is None else stop_ms
        free = _NAN if group.free_bytes is None else group.free_bytes
        self._add_row(at, label, group.max_ms, stop_ms, 0, 0, used, _NAN, heap_bytes or _NAN, free)

    def flush(self) -> None:
        if self.cycles is not self:
            self.cycles.flush()
        if self._pending is None:
            return
        pending, filled = self._pending, self._filled
        self._pending, self._numbers, self._filled = None, _NO_NUMBERS, 0
        self.label.fromlist(self._pending_labels)
        self._pending_labels = []
        columns = (
            *(self.at, self.duration_ms, self.time_to_stop_ms, self.allocated_bytes, self.tenured_bytes),
            *(self.used_before_bytes, self.used_after_bytes, self.total_bytes, self.free_bytes),
        )
        for place, column in enumerate(columns):
            values = pending[place:filled:_ROW_NUMBERS]
            column.frombytes(values.tobytes() if column.typecode == "d" else pack(f"{len(values)}f", *values))

    def between(self, start: float, end: float) -> range:
        return range(bisect_left(self.at, start), bisect_right(self.at, end))

    def row(self, number: int) -> Row:
        columns = (self.time_to_stop_ms, self.used_before_bytes, self.used_after_bytes, self.total_bytes)
        stop, before, after, total = (None if math.isnan(each[number]) else each[number] for each in columns)
        label = self.labels[self.label[number]]
        more, more_ms, _ = self.grouped(range(number, number + 1)) or (0, 0, 0)
        ms = self.duration_ms[number]
        return Row(number, self.at[number], ms, stop, label, before, after, total, 1 + more, ms + more_ms)

    def sorted_ms(self) -> Sequence[float]:
        if len(self.duration_ms) - len(self._sorted_ms) > 2000:
            self._sorted_ms = ascending(self.duration_ms)
        else:
            for duration in self.duration_ms[len(self._sorted_ms) :]:
                insort(self._sorted_ms, duration)
        return self._sorted_ms

    def grouped(self, rows: range) -> tuple[int, float, float] | None:
        """What the groups among them add to these rows' count, length and time to stop, if there are any."""
        numbers, counts, lengths, stops = self._groups
        part = slice(bisect_left(numbers, rows.start), bisect_left(numbers, rows.stop))
        return (int(sum(counts[part])), sum(lengths[part]), sum(stops[part])) if numbers[part] else None

    def any_counted(self, rows: range) -> bool:
        return _any_in(self._counted, rows)

    def longest_known(self, rows: range) -> bool:
        return not _any_in(self._lower_bounds, rows)

    def label_counts(self, rows: range) -> list[tuple[Label, int]]:
        return [(self.labels[n], count) for n, count in Counter(self.label[rows.start : rows.stop]).items()]

    def _add_row(
        self,
        at: float,
        label: int,
        duration_ms: float,
        stop_ms: float,
        allocated: float,
        tenured: float,
        before: float,
        after: float,
        total: float,
        free: float,
    ) -> None:
        if self._pending is None:
            self._numbers = self._pending = array("d", [0]) * (_ROW_NUMBERS * _PENDING_ROWS)
        numbers, n = self._numbers, self._filled
        numbers[n], numbers[n + 1], numbers[n + 2] = at, duration_ms, stop_ms
        numbers[n + 3], numbers[n + 4], numbers[n + 5] = allocated, tenured, before
        numbers[n + 6], numbers[n + 7], numbers[n + 8] = after, total, free
        self._pending_labels.append(label)
        self._filled += _ROW_NUMBERS
        if self._filled == _ROW_NUMBERS * _PENDING_ROWS:
            self.flush()

    def _add_group(self, count: int, more_ms: float, more_stop_ms: float) -> None:
        for column, value in zip(self._groups, (len(self), count - 1, more_ms, more_stop_ms), strict=True):
            column.append(value)

    def _label(self, pause: Pause | Quanta, cause: str | None, cycles: tuple[str, ...]) -> int:
        """Notes the kind of a new row, and returns the number of its label."""
        collections = pause.collections
        only = collections[0] if len(collections) == 1 else None
        if only and not ((copying := only.copying) and copying.aborted):
            key: object = (only.type, not only.compaction, cause, cycles)
        elif not collections and type(pause) is Pause:
            key = (cause, cycles)
        else:
            key = (describe(pause), cause, cycles)
        number = self._label_numbers.get(key)
        if number is None:
            number = min(len(self.labels), _MAX_LABELS)
            if number < _MAX_LABELS:
                self._label_numbers[key] = number
                self.labels.append(Label(*describe(pause), cause, cycles))
            elif len(self.labels) == _MAX_LABELS:
                self.labels.append(Label(Kind.OTHER, "other", None, ()))
            self._kind_of_label[number:] = [self.labels[number].kind]
        self.kind.append(self._kind_of_label[number])
        return number
