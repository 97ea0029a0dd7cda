# cython: annotation_typing=False, infer_types=True
"""Puts the events of one section of a log in order, on its clock."""

from collections.abc import Callable

import cython

from tgcview.events import gc
from tgcview.events.base import Event
from tgcview.events.gc import Pause
from tgcview.formats.hotspot.decorations import Stamp
from tgcview.formats.hotspot.details import Details
from tgcview.formats.hotspot.header import Header
from tgcview.formats.hotspot.pauses import Meter, Sizes, Title
from tgcview.formats.starts import Section

if not cython.compiled:
    from tgcview.formats.hotspot.details import to_microseconds

_COUNTED = {kind: (kind,) for kind in ("young", "mixed", "full")}
_EARLIEST_S = 1e-6
"""A time of zero would be taken for no time."""


class Ended:
    """A pause whose last line has been read. It is held for its CPU time and safepoint, which follow."""

    def __init__(
        self,
        gc_id: int,
        title: Title,
        duration_ms: float,
        sizes: Sizes | None,
        details: Details,
        end_s: float,
        uptime_s: float | None,
    ) -> None:
        self.gc_id, self.title, self.duration_ms, self.sizes = gc_id, title, duration_ms, sizes
        self.details, self.end_s, self.uptime_s = details, end_s, uptime_s
        self.began_young = False
        """A young collection turned into this full one, within one pause."""


class Output:
    def __init__(self, first: Stamp, header: Header, emit: Callable[[Event], None]) -> None:
        self.first, self.header, self.at_startup = first, header, False
        self.clock = first.clock
        self.meter = Meter(header)
        self.first_id: int | None = None
        self.held: Ended | None = None
        self.opened = False
        self._emit = emit
        self._reached_s = 0.0
        self._pause_uptime_s: float | None = None
        self._highest_id = -1

    def time_s(self, stamp: Stamp, gc_id: int) -> float:
        """Uses the section's first UTC offset, so that a change to summer time does not shift the timeline."""
        if stamp.utc_s is not None and not self.clock:
            return stamp.utc_s + (self.first.utc_offset_s or 0)
        if stamp.uptime_s is not None and self.clock == "uptime":
            return max(stamp.uptime_s, _EARLIEST_S)
        return max(gc_id, _EARLIEST_S) if self.clock == "none" else max(self._reached_s, _EARLIEST_S)

    def hold(self, ended: Ended) -> None:
        inner = self.held
        if (
            inner is not None
            and ended.gc_id < inner.gc_id
            and ended.duration_ms >= inner.duration_ms
            and (inner.title.type, ended.title.type) == ("full", "young")
        ):
            # Java 11's Serial and CMS log a full collection inside the young one that caused it.
            # The outer lines have the pause's length and its sizes, and the inner ones its phases.
            details, outer = inner.details, ended.details
            details.spaces, details.tlabs = outer.spaces or details.spaces, outer.tlabs or details.tlabs
            details.warnings += outer.warnings
            details.text = [*outer.text[:1], *details.text, *outer.text[1:]]
            ended.title, ended.details, ended.began_young = inner.title, details, True
        else:
            self.release()
        self.held = ended

    def release(self, safepoint: gc.Safepoint | None = None) -> None:
        held = self.held
        if held is not None:
            self.held = None
            self._pause(held, safepoint)

    def event(self, event: Event, time_s: float) -> None:
        self.release()
        self._send(event, time_s, time_s)

    def aside(self, work: gc.Work) -> None:
        """Another thread's line can come between a pause and its safepoint."""
        if not self.opened:
            self.release()
        self._send(work, work.time_s, work.time_s)

    def reach(self, stamp: Stamp, gc_id: int) -> None:
        """Emits all that is known, up to the line with this stamp."""
        self.release()
        if self.clock == "none" and not self.opened and len(self.header.facts) < 2:
            return  # With no decorations, a line or two may be the application's.
        time_s = self.time_s(stamp, gc_id)
        self._open(time_s)
        if time_s > self._reached_s or self.header.changed:
            later = time_s if time_s > self._reached_s else None
            self._reached_s = max(time_s, self._reached_s)
            self._emit(self.header.vm(later, self.first.utc_offset_s, self.clock))

    def _pause(self, ended: Ended, safepoint: gc.Safepoint | None) -> None:
        title, details, duration_s = ended.title, ended.details, ended.duration_ms / 1000
        warnings = (
            tuple(dict.fromkeys((*details.warnings, *title.warnings))) if details.warnings else title.warnings
        )
        start_s = ended.end_s if self.clock == "none" else max(ended.end_s - duration_s, _EARLIEST_S)
        interval_ms = None
        if ended.uptime_s is not None:
            began_s = ended.uptime_s - duration_s
            if self._pause_uptime_s is not None:
                interval_ms = max(0.0, to_microseconds((began_s - self._pause_uptime_s) * 1000))
            self._pause_uptime_s = began_s
        pause = Pause(
            start_s,
            (self.meter.collection(title.type, ended.duration_ms, ended.sizes, details, warnings),),
            ("young", "full") if ended.began_young else _COUNTED.get(title.type, ()),
            warnings=warnings,
            kickoff_reason=title.cause if title.starts_marking else None,
            text="\n".join(details.text) + "\n" if details.text else None,
            end_s=ended.end_s,
            gc_id=ended.gc_id,
            duration_ms=ended.duration_ms,
            cause=title.cause or details.cause,
            safepoint=safepoint,
            interval_ms=interval_ms,
            continues_cycle=ended.gc_id <= self._highest_id,
            from_hotspot_log=True,
        )
        if ended.gc_id > self._highest_id:
            self._highest_id = ended.gc_id
        self._send(pause, start_s, ended.end_s)

    def _send(self, event: Event, start_s: float, end_s: float) -> None:
        if not self.opened:
            self._open(start_s)
        if self.header.changed:
            self._emit(self.header.vm(None, self.first.utc_offset_s, self.clock))
        if type(event) is Pause:
            self._reached_s = end_s
        self._emit(event)

    def _open(self, by_s: float) -> None:
        if not self.opened:
            self.opened, first = True, self.first
            line_s = self.time_s(first, self.first_id or 0)
            time_s = self._reached_s = min(by_s, line_s)
            jvm_start_s = (
                None if first.utc_s is None or first.uptime_s is None else first.utc_s - first.uptime_s
            )
            vm = self.header.vm(time_s, first.utc_offset_s, self.clock)
            self._emit(Section(vm, self.first_id, time_s, self.at_startup, jvm_start_s, first.pid, line_s))
