"""Where HotSpot logged its safepoints but not its pauses, the collector's safepoints are the pauses."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from tempfile import SpooledTemporaryFile
from typing import IO

from msgspec.structs import replace

from tgcview.events import codec
from tgcview.events.base import Event
from tgcview.events.gc import Collection, Pause, Work
from tgcview.events.vm import Notice, VmInfo
from tgcview.formats.hotspot.safepoints import collection_type
from tgcview.sources.base import Batch

WAIT_S = 1.0
"""How long followed input may take to show that it has the pauses too."""
_HELD_IN_MEMORY = 1 << 20
_FEWEST_EARLY = 3
"""Fewer safepoints before the first pause may be those of a collection in the previous file of a set."""
_NOT_COUNTED = (
    "This log has only safepoints. They are not counted as pauses, because another log may have the same ones."
    " Give it by itself to count them."
)


@dataclass
class _Run:
    vm: VmInfo | None = None
    has_pauses: bool = False
    first_s: float = math.inf
    last_s: float = -math.inf
    """Both are in UTC, if it has a wall clock."""
    held: list[tuple[int, int]] = field(default_factory=list)
    """Where its batches are in the spool, and their sizes."""
    converts: bool | None = None
    """None until that is decided."""
    converts_before_s: float = -math.inf
    """Where logging of its collections began late, the time of the first."""
    early: int = 0
    """How many of the collector's safepoints came before its first pause was read."""
    converted: int = 0
    converted_until_s: float = -math.inf

    @property
    def logs_pauses(self) -> bool:
        """ZGC's pauses need more tags than the line that names it."""
        named = self.vm is not None and not self.vm.may_lack_pauses and self.vm.policy != "ZGC"
        return self.has_pauses or named

    def note(self, events: Sequence[Event]) -> None:
        for event in () if self.has_pauses else events:
            if type(event) is VmInfo:
                self.vm = event
            elif type(event) is Pause:
                self.has_pauses = True
                # A pause that has its safepoint is from the same log as they are.
                same_log = event.safepoint and self.vm and self.vm.clock != "none"
                if same_log and not self.converts and min(self.early, event.gc_id or 0) >= _FEWEST_EARLY:
                    self.converts_before_s = event.time_s
                break
            else:
                self.early += _stands_for_a_pause(event)
        for end in (events, reversed(events)):
            if self.vm and (work := next((event for event in end if isinstance(event, Work)), None)):
                utc_s = work.time_s - (self.vm.utc_offset_s or 0)
                self.first_s, self.last_s = min(self.first_s, utc_s), max(self.last_s, utc_s)

    def may_be(self, other: "_Run") -> bool:
        """Only a wall clock tells logs of one JVM from those of two."""
        if not self.vm or not other.vm or other.vm.family != "hotspot" or other.first_s > other.last_s:
            return False
        overlap = self.first_s <= other.last_s + 1 and other.first_s <= self.last_s + 1
        return overlap or bool(self.vm.clock or other.vm.clock)


def with_safepoint_pauses(
    batches: Generator[Batch, None, None], following: Callable[[], bool]
) -> Generator[Batch, None, None]:
    """The pauses may be in any later line or file, so such a run is held until the end, or until `following`."""
    runs: defaultdict[int, _Run] = defaultdict(_Run)
    due_at = math.inf
    with closing(batches), SpooledTemporaryFile(_HELD_IN_MEMORY) as spool:
        for batch in batches:
            if batch.events:
                run = runs[batch.run]
                run.note(batch.events)
                undecided = run.converts is None and not run.logs_pauses
                if undecided and (run.held or any(map(_stands_for_a_pause, batch.events))):
                    run.held.append((spool.seek(0, 2), spool.write(codec.encode(batch.events))))
                    due_at = min(due_at, time.monotonic() + WAIT_S)
                    batch = Batch(())
                else:
                    yield from _release(batch.run, run, spool)
                    batch = _converted(batch, run)
            yield batch
            if time.monotonic() >= due_at and following():
                due_at = math.inf
                yield from _decide(runs, spool)
        yield from _decide(runs, spool)


def _decide(runs: dict[int, _Run], spool: IO[bytes]) -> Iterator[Batch]:
    with_pauses = [run for run in runs.values() if run.has_pauses]
    for key, run in runs.items():
        if run.held:
            run.converts = not any(map(run.may_be, with_pauses))
            yield from _release(key, run, spool)
            if run.vm and not run.converts:
                yield Batch([Notice(run.last_s + (run.vm.utc_offset_s or 0), _NOT_COUNTED)], key)


def _release(key: int, run: _Run, spool: IO[bytes]) -> Iterator[Batch]:
    held, run.held = run.held, []
    for at, size in held:
        spool.seek(at)
        yield _converted(Batch(codec.decode(spool.read(size)), key), run)


def _converted(batch: Batch, run: _Run) -> Batch:
    if not run.converts:
        before_s = run.converts_before_s
        if before_s == -math.inf:
            return batch
        events = (_as_pause(e, run) if type(e) is Work and e.time_s < before_s else e for e in batch.events)
        return Batch(list(events), batch.run)
    if run.has_pauses:
        # They came after all, as in a followed folder. Those that were counted already are left out.
        until_s = run.converted_until_s
        return Batch([e for e in batch.events if type(e) is not Pause or e.time_s > until_s], batch.run)
    return Batch([_as_pause(event, run) for event in batch.events], batch.run)


def _stands_for_a_pause(event: Event) -> bool:
    return type(event) is Work and any(each.pause_ms is not None for each in event.other_safepoints)


def _as_pause(event: Event, run: _Run) -> Event:
    if type(event) is not Work or not event.other_safepoints:
        return event
    safepoint = event.other_safepoints[0]
    if safepoint.pause_ms is None:
        return event
    run.converted += 1
    if run.vm and run.vm.clock == "none":
        start_s = end_s = float(run.converted)
    else:
        start_s, end_s = max(event.time_s - safepoint.pause_ms / 1000, 1e-6), event.time_s
        run.converted_until_s = end_s
    kind = collection_type(safepoint.operation or "")
    return Pause(
        start_s,
        (Collection(kind, safepoint.pause_ms),),
        (kind,) if kind in ("young", "full") else (),
        end_s=end_s,
        duration_ms=safepoint.pause_ms,
        cause=safepoint.operation,
        safepoint=replace(safepoint, for_collector=False, pause_ms=None),
        from_hotspot_log=True,
    )
