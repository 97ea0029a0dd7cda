# cython: annotation_typing=False, infer_types=True
"""Compiled: makes the events. A pause is held for the details, CPU time and safepoint that follow its end."""

from collections.abc import Callable

from tgcview.events.base import Event
from tgcview.events.gc import Collection, Pause, Safepoint, Work
from tgcview.formats.java8.logged_pause import LoggedPause
from tgcview.formats.java8.sections import Sections
from tgcview.formats.java8.stamps import Stamps

_COUNTED = {"young": ("young",), "mixed": ("mixed",), "full": ("full",)}
_FIRST_STEPS = frozenset({"young", "mixed", "full", "initial mark", "init mark"})
_COLLECTION = "collection"
"""The log does not name a safepoint's operation."""
_SLACK_MS = 0.01


class Output:
    def __init__(self, emit: Callable[[Event], None], stamps: Stamps) -> None:
        self._emit, self._stamps = emit, stamps
        self.sections = Sections(emit)
        self.held: LoggedPause | None = None
        self._cycle: tuple[Collection, str | None] | None = None
        """A cycle that ended after the held pause, and its cause."""
        self._unmatched_ms = -1.0
        """The length of the latest pause, if it was emitted without its safepoint."""

    def hold(self, pause: LoggedPause) -> None:
        self.release(None)
        self.held = pause

    def release(self, safepoint: Safepoint | None) -> None:
        if (pause := self.held) is not None:
            self.held, self._unmatched_ms = None, pause.duration_ms if safepoint is None else -1.0
            self._emit(self._pause(pause, safepoint))
        if self._cycle is not None:
            (cycle, cause), self._cycle = self._cycle, None
            self.end_cycle(cycle, cause)

    def end_section(self, last: bool) -> None:
        self.release(None)
        if last:
            self.sections.open_for_header()
        self.sections.close()
        self._unmatched_ms = -1.0

    def safepoint(self, stopped_ms: float, to_stop_ms: float, stamped: bool) -> None:
        if self.held is not None and stopped_ms + _SLACK_MS >= self.held.duration_ms:
            self.release(Safepoint(to_stop_ms, None, None, None, _COLLECTION, stopped_ms))
            return
        # The JVM does not flush this line, so in a live log it arrives long after its pause.
        late = 0 <= self._unmatched_ms <= stopped_ms + _SLACK_MS and self.held is None
        self.release(None)
        self._unmatched_ms, stamps = -1.0, self._stamps
        if stamped:
            time_s = self.sections.place(stamps.utc_s, stamps.offset_s, stamps.uptime_s)
        elif self.sections.is_open:
            time_s = self.sections.time_s(-1.0, 0, -1.0)
        else:
            return
        other = Safepoint(to_stop_ms, None, None, None, _COLLECTION if late else None, stopped_ms, late)
        self._emit(Work(time_s, other_safepoints=(other,), from_hotspot_log=True))

    def end_cycle(self, cycle: Collection, cause: str | None) -> None:
        if self.held is not None:
            self._cycle = (cycle, cause)
            return
        stamps = self._stamps
        end_s = self.sections.time_s(stamps.utc_s, stamps.offset_s, stamps.uptime_s)
        self._emit(
            Work(
                end_s,
                (cycle,),
                ("concurrent",),
                kickoff_reason=cause,
                end_s=end_s,
                is_cycle=True,
                from_hotspot_log=True,
            )
        )

    def _pause(self, pause: LoggedPause, safepoint: Safepoint | None) -> Pause:
        sections, duration_s, uptime_s = self.sections, pause.duration_ms / 1000, pause.uptime_s
        if not sections.is_open:
            self._mend_stamps(pause)
            uptime_s = pause.uptime_s
        time_s = sections.place_pause(pause.utc_s, pause.offset_s, uptime_s, duration_s)
        interval_ms = None
        if uptime_s >= 0 and sections.pause_uptime_s >= 0:
            interval_ms = max(0, int((uptime_s - sections.pause_uptime_s) * 1000 + 0.5)) * 1.0
        sections.pause_uptime_s = uptime_s
        pause.settle_type()
        if pause.scavenge is None:
            collections: tuple[Collection, ...] = (self._collection(pause),)
            ended = ("young", "full") if pause.began_young else _COUNTED.get(pause.type, ())
        else:
            collections, ended = (self._collection(pause.scavenge), self._collection(pause)), ("young",)
            pause.warnings += pause.scavenge.warnings
        return Pause(
            time_s,
            collections,
            ended,
            (),
            pause.warnings,
            None,
            pause.cause if pause.starts_marking else None,
            "\n".join(pause.text) + "\n" if pause.text else None,
            time_s if sections.clock == "none" else time_s + duration_s,
            from_hotspot_log=True,
            duration_ms=pause.duration_ms,
            cause=pause.cause,
            safepoint=safepoint,
            interval_ms=interval_ms,
            continues_cycle=pause.type not in _FIRST_STEPS,
        )

    def _mend_stamps(self, first: LoggedPause) -> None:
        """Input that was cut inside its first stamp must not choose the clock. The next stamp stands in."""
        later, before_s = self._stamps, first.duration_ms / 1000
        if first.line == 1 and (first.utc_s < 0 <= later.utc_s or first.uptime_s < 0 <= later.uptime_s):
            first.utc_s = later.utc_s - before_s if later.utc_s >= 0 else -1.0
            first.uptime_s = max(0.0, later.uptime_s - before_s) if later.uptime_s >= 0 else -1.0
            first.offset_s = later.offset_s

    def _collection(self, pause: LoggedPause) -> Collection:
        collection = pause.collection(self.sections.used_bytes)
        if pause.heap is not None:
            self.sections.used_bytes = pause.heap.after
        return collection
