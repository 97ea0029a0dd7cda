# cython: annotation_typing=False, infer_types=True
"""What each message of one section of a log means."""

from collections.abc import Callable

import cython

from tgcview.events import gc
from tgcview.events.gc import Phase, Safepoint, Work
from tgcview.events.vm import Incident, Notice
from tgcview.formats.hotspot import shenandoah, zgc
from tgcview.formats.hotspot.classify import GCLOCKER_RETRIES, SIZES_AND_TIME
from tgcview.formats.hotspot.decorations import Stamp
from tgcview.formats.hotspot.details import Details, number
from tgcview.formats.hotspot.header import SAFEPOINT_STARTS
from tgcview.formats.hotspot.kinds import (
    CONCURRENT,
    CPU,
    DAMAGED,
    DETAIL,
    ENTERING,
    NOISE,
    OTHER,
    PAUSE,
    ROW,
    SAFEPOINT,
    START,
    STOPPED,
)
from tgcview.formats.hotspot.line_shapes import LineShape
from tgcview.formats.hotspot.output import Ended, Output
from tgcview.formats.hotspot.pauses import Sizes, title
from tgcview.formats.hotspot.safepoints import without_pause

if not cython.compiled:
    from tgcview.formats.hotspot.details import to_microseconds

MAX_OPEN = 64
"""The most collections that may be waiting for their last line."""
MAX_PHASES = 64
MAX_TEXT_LINES = 400

_SLACK_MS = 0.01
_WHOLE = frozenset({"young", "mixed", "full", "degenerated", "degenerated young"})


class Messages:
    """Each method that takes a message returns False if it is damaged."""

    def __init__(self, output: Output, now: Callable[[], Stamp], unfinished: Callable[[int], None]) -> None:
        """`now` gives the stamp of the line being read. `unfinished` is told where a pause with no end began."""
        self.output, self._header = output, output.header
        self._now, self._unfinished = now, unfinished
        self._details: dict[int, Details] = {}
        self._began_s: dict[int, float] = {}
        self._tables = zgc.Tables()
        self._cycle: shenandoah.Cycle | None = None
        self._trigger: str | None = None
        self._kickoff: str | None = None
        self._entered: str | None = None
        self._policy_known = False
        self._id = 0
        self._open: Details | None = None
        """The details of GC(`_id`), unless it has ended."""

    def mark_startup(self) -> None:
        """The heap is empty, so all that the first collection finds in it was allocated."""
        self.output.at_startup, self.output.meter.used = True, 0
        self._tables.mark_startup()

    def numbered(self, number: int, line: str, shape: LineShape, gc_id: int, keep_text: bool) -> bool:
        """A line of GC(n)."""
        kind, held, details = shape.kind, self.output.held, self._open if gc_id == self._id else None
        if held is not None and kind == CPU and held.gc_id == gc_id:
            self._open, details, kind = details, held.details, DETAIL if shape.take else DAMAGED
        elif details is None:
            details = self._open = self._details.get(gc_id) or self._begin(gc_id)
        if keep_text and len(details.text) < MAX_TEXT_LINES:
            details.text.append(line[:1000])
        self._id = gc_id
        if kind == DETAIL and shape.take is not None:
            shape.take(details, line, shape)
            self._learn_policy(shape.policy)
        elif kind == PAUSE:
            return self._pause(gc_id, line, shape, details)
        elif kind == START:
            if details.began_at_line:
                self._unfinished(details.began_at_line)
            details.began_at_line = number
        elif kind == CONCURRENT:
            self._concurrent(gc_id, line, shape, details)
        elif kind == ROW:
            cells = [shape.integer(line, cell) << 20 for cell in range(len(shape.spans) // 2)]
            self._tables.row(shape.word, cells, shape.side)
        elif kind == OTHER:
            return self._other(gc_id, shape.message(line), shape, details)
        return kind != DAMAGED

    def _other(self, gc_id: int, message: str, shape: LineShape, details: Details) -> bool:
        word = shape.word
        if word in ("Garbage", "Major", "Minor") and message.startswith(" Collection (", len(word)):
            return self._z_cycle(gc_id, message, details)
        if shape.side and message.endswith(" Statistics:"):
            self._tables.begin(word)
        elif word == "Max":
            self._header.read(message)
        elif word in ("Allocation", "Relocation", "Promotion"):
            return self._plain(message, word) is not False
        return not SIZES_AND_TIME.search(message)

    def unnumbered(self, line: str, shape: LineShape, keep_text: bool) -> bool | None:
        """A line with no GC(n). None if it means nothing here."""
        kind = shape.kind
        if kind == SAFEPOINT:
            reaching_ms, total_ms = shape.decimal(line, 1) / 1e6, shape.decimal(line, 3) / 1e6
            still_ms = shape.decimal(line, 2) / 1e6 if shape.has(2) else max(0.0, total_ms - reaching_ms)
            threads = shape.integer(line, 4) if shape.has(4) else None
            safepoint = Safepoint(reaching_ms, None, threads, None, shape.name(line), total_ms)
        elif kind == STOPPED:
            total_ms = round(shape.decimal(line, 0) * 1000, 4)
            reaching_ms = round(shape.decimal(line, 1) * 1000, 4)
            still_ms = round(max(0.0, total_ms - reaching_ms), 4)
            safepoint = Safepoint(reaching_ms, operation=self._entered, stopped_ms=total_ms)
        elif kind == ENTERING:
            self._entered = shape.name(line)
            return True
        elif kind == DAMAGED:
            return False
        else:
            return None if kind == NOISE else self._plain(shape.message(line), shape.word)
        self._safepoint(safepoint, total_ms, still_ms, line if keep_text else None)
        return True

    def _plain(self, message: str, word: str) -> bool | None:
        if message.startswith(SAFEPOINT_STARTS):
            return False
        if word in ("Allocation", "Relocation") and message.startswith(" Stall (", len(word)):
            if not (found := zgc.STALL.match(message)):
                return message.endswith(")")  # At debug level, its start is logged too.
            stall, time_s = gc.Stall(word.lower(), found[2], number(found[3])), self._time_s()
            warnings = (gc.ALLOCATION_STALL,) if word == "Allocation" else ()
            work = Work(time_s, warnings=warnings, gc_id=self._id, stalls=(stall,), from_hotspot_log=True)
            self.output.aside(work)
        elif message.startswith("Out Of Memory ("):
            time_s = self._time_s()
            self.output.event(Incident(time_s, "out-of-memory", "OutOfMemoryError: Java heap space"), time_s)
        elif message.startswith(("Trigger: ", "Trigger (")):
            if "already pending" not in message:
                self._trigger = shenandoah.cause(message.partition(": ")[2])
        elif GCLOCKER_RETRIES in message:
            warnings = (gc.GCLOCKER_GAVE_UP,)
            self.output.aside(Work(self._time_s(), warnings=warnings, gc_id=self._id, from_hotspot_log=True))
        elif message == "Promotion failed":
            (self._details.get(self._id) or Details()).warnings.append(gc.PROMOTION_FAILURE)
        elif not self._header.read(message):
            return None
        return True

    def lines_dropped(self, notice: str) -> None:
        time_s = self._time_s()
        self.output.event(Notice(time_s, notice), time_s)
        # Whole collections may be among them, so the heap's growth since the last one is unknown.
        self.output.meter.used = None

    def finish(self) -> None:
        if self._cycle and self._cycle.done:
            self._end_shenandoah(self._cycle)
        for gc_id in list(self._details):
            self._drop(gc_id)

    def _learn_policy(self, policy: str | None) -> None:
        if policy is not None and not self._policy_known:
            self._policy_known = True
            self._header.learn("policy", policy)

    def _time_s(self) -> float:
        return self.output.time_s(self._now(), self._id)

    def _begin(self, gc_id: int) -> Details:
        if len(self._details) == MAX_OPEN:
            self._drop(next(iter(self._details)))
        details = self._details[gc_id] = Details(self._trigger)
        if gc_id > self._id:
            self._trigger = None
        return details

    def _drop(self, gc_id: int) -> None:
        self._began_s.pop(gc_id, None)
        self._open = None
        if line := self._details.pop(gc_id).began_at_line:
            self._unfinished(line)

    def _pause(self, gc_id: int, line: str, shape: LineShape, details: Details) -> bool:
        name, sizes, stamp = shape.name(line), _sizes(line, shape), self._now()
        what = title(name)
        self._learn_policy(what.policy)
        if what.type in _WHOLE:
            if sizes is None:
                return False
            del self._details[gc_id]
            self._open = self._cycle = None
            self._kickoff = what.cause if what.starts_marking else self._kickoff
        else:
            # A step of a cycle, whose details go on.
            cycle, details = details, Details(details.cause)
            cycle.began_at_line, cycle.text, details.text = 0, [], cycle.text
            if not what.policy:
                details.cause = "Concurrent Cycle"
                details.spaces, cycle.spaces = cycle.spaces, {}
            elif what.policy == "Shenandoah":
                self._shenandoah(gc_id, name.lower(), None)
        end_s = self.output.time_s(stamp, gc_id)
        self.output.hold(Ended(gc_id, what, shape.decimal(line, 4), sizes, details, end_s, stamp.uptime_s))
        return True

    def _safepoint(self, safepoint: Safepoint, total_ms: float, still_ms: float, text: str | None) -> None:
        held, self._entered = self.output.held, None
        if held is not None and total_ms + _SLACK_MS >= held.duration_ms:
            if text:
                held.details.text.append(text)
            self.output.release(safepoint)
        else:
            time_s, others = self._time_s(), (without_pause(safepoint, still_ms),)
            work = Work(time_s, gc_id=self._id, other_safepoints=others, from_hotspot_log=True)
            self.output.event(work, time_s)
        if self._cycle and self._cycle.done:
            self._end_shenandoah(self._cycle)

    def _concurrent(self, gc_id: int, line: str, shape: LineShape, details: Details) -> None:
        name, duration_ms, side = shape.name(line), shape.decimal(line, 4), shape.side
        policy = self._header.facts.get("policy")
        if name in ("Cycle", "Mark Cycle") or (name == "Reset" and policy in ("CMS", None)):
            # G1's Mark holds the Remark pause and several phases that are listed beside it.
            phases = tuple([Phase(step, ms) for step, ms in details.phases.items() if step != "Mark"])
            whole_ms = None if name == "Reset" else duration_ms
            details.cause = self._kickoff
            self._end_cycle(gc_id, gc.Collection("concurrent", whole_ms, phases=phases), details)
        elif name == "Undo Cycle":
            self._drop(gc_id)
        else:
            label = f"{'Old' if side == 'O' else 'Young'}: {name}" if side else name
            if len(details.phases) < MAX_PHASES:
                details.phases[label] = to_microseconds(details.phases.get(label, 0) + duration_ms)
            if name[0].islower() or policy == "Shenandoah":
                self._learn_policy("Shenandoah")
                self._shenandoah(gc_id, name.lower(), _sizes(line, shape))
                if self._cycle and self._cycle.done:
                    self._end_shenandoah(self._cycle)

    def _shenandoah(self, gc_id: int, step: str, sizes: Sizes | None) -> None:
        if step.startswith("uncommit"):
            return
        time_s = self._time_s()
        if self._cycle and self._cycle.gc_id != gc_id and self._cycle.cleaned:
            self._end_shenandoah(self._cycle)
        if not self._cycle or self._cycle.gc_id != gc_id:
            self._cycle = shenandoah.Cycle(gc_id, time_s, time_s)
        if sizes:
            self.output.release()
        self._cycle.end_s = time_s
        self._cycle.step(step, sizes, self.output.meter)

    def _end_shenandoah(self, cycle: shenandoah.Cycle) -> None:
        self._cycle, details = None, self._details.get(cycle.gc_id) or Details()
        self._end_cycle(cycle.gc_id, cycle.collection(details), details, cycle.end_s)

    def _z_cycle(self, gc_id: int, message: str, details: Details) -> bool:
        if not (found := zgc.CYCLE.match(message)):
            return False
        self._learn_policy("ZGC")
        details.cause, time_s = found[2], self._time_s()
        if found[8]:
            self._drop(gc_id)
        elif not found[3]:
            self._began_s[gc_id] = time_s
        else:
            began_s = None if self.output.clock == "none" else self._began_s.get(gc_id)
            seconds = number(found[7]) if found[7] else None if began_s is None else time_s - began_s
            duration_ms = None if seconds is None else round(seconds * 1000, 3)
            self._end_cycle(gc_id, self._tables.collection(found, duration_ms, details), details)
        return True

    def _end_cycle(
        self, gc_id: int, cycle: gc.Collection, details: Details, end_s: float | None = None
    ) -> None:
        end_s = end_s or self._time_s()
        text = "\n".join(details.text) + "\n" if details.text else None
        work = Work(
            end_s,
            (cycle,),
            ("concurrent",),
            kickoff_reason=details.cause,
            text=text,
            end_s=end_s,
            gc_id=gc_id,
            is_cycle=True,
            from_hotspot_log=True,
        )
        self.output.event(work, end_s)
        if gc_id in self._details:
            self._drop(gc_id)


def _sizes(line: str, shape: LineShape) -> Sizes | None:
    """Of a pause or a concurrent step."""
    return Sizes(shape.size(line, 1), shape.size(line, 2), shape.size(line, 3)) if shape.has(1) else None
