# cython: annotation_typing=False, infer_types=True
"""Compiled: reads the figures that describe a pause. Each method begins just after the words that name them."""

import cython

from tgcview.events.gc import References
from tgcview.formats.java8.cursor import Cursor
from tgcview.formats.java8.logged_pause import LoggedPause, Space

if not cython.compiled:
    from tgcview.formats.java8.logged_pause import new_space

_MAX_AGE = 31
_MAX_REFERENCES = 8
"""Four kinds, in each of the two collections that one pause may hold."""


class Figures:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor

    def read_change(self, arrow: int) -> Space | None:
        """`512K->64K(1024K)`, around the arrow at this index."""
        cursor = self._cursor
        cursor.at = cursor.number_start(max(cursor.start, arrow - 1))
        before = cursor.size()
        after, capacity = cursor.size_after(b"->"), cursor.size_after(b"(")
        if min(before, after, capacity) >= 0 and cursor.take(b")"):
            return new_space(before, after, capacity, capacity)
        cursor.at = arrow + 2
        return None

    def read_occupancy(self, end: int) -> Space | None:
        """`512K(1024K)`, which ends at this index. CMS logs it for the pauses that free nothing."""
        cursor = self._cursor
        if not cursor.follows(b"K)", end):
            return None
        cursor.at = cursor.number_start(max(cursor.start, cursor.number_start(end - 2) - 2))
        used, capacity = cursor.size(), cursor.size_after(b"(")
        return new_space(used, used, capacity, capacity) if min(used, capacity) >= 0 else None

    def read_g1_spaces(self, pause: LoggedPause) -> None:
        """`[Eden: 7M(7M)->0B(6M) Survivors: 0B->1M Heap: 8M(48M)->2M(48M)]`"""
        cursor = self._cursor
        eden, eden_room = cursor.size(), cursor.size_after(b"(")
        eden_after, eden_target = cursor.size_after(b")->"), cursor.size_after(b"(")
        survivors, survivors_after = cursor.size_after(b") Survivors:"), cursor.size_after(b"->")
        used, capacity_before = cursor.size_after(b" Heap:"), cursor.size_after(b"(")
        used_after, capacity = cursor.size_after(b")->"), cursor.size_after(b"(")
        if min(eden, eden_room, eden_after, eden_target, survivors, survivors_after) < 0:
            return
        if min(used, capacity_before, used_after, capacity) < 0:
            return
        pause.heap = heap = new_space(used, used_after, capacity_before, capacity)
        # The young sizes are in whole regions, and eden's target may count on regions that are not free.
        before, after = min(used, eden + survivors), min(used_after, eden_after + survivors_after)
        pause.young = young = new_space(
            before,
            after,
            min(eden_room + survivors, heap.capacity_before - (used - before)),
            min(eden_target + survivors_after, heap.capacity - (used_after - after)),
        )
        if pause.type == "full":
            pause.old = heap.without(young)

    def read_g1_phase(self, name: str, pause: LoggedPause) -> None:
        """`[Other: 0.9 ms]`, or the workers' mean from `[Object Copy (ms): Min: 1.0, Avg: 2.5, ...]`."""
        cursor = self._cursor
        if cursor.take(b" (ms):"):
            if cursor.skip_past(b"Avg:"):
                # The workers' phases are the parts of the parallel time, so they replace it.
                if pause.phases and pause.phases[len(pause.phases) - 1].name == "Parallel Time":
                    pause.phases.pop()
                pause.add_phase(name, cursor.number(1))
        elif cursor.take(b":") and (duration_ms := cursor.number(1)) >= 0:
            if name == "Ref Proc":
                pause.reference_ms = duration_ms
            else:
                pause.add_phase(name, duration_ms)
            if cursor.take(b" ms, GC Workers:") and (threads := cursor.integer()) > 0:
                pause.threads = threads

    def read_references(self, kind: str, pause: LoggedPause) -> None:
        """`[WeakReference, 3 refs, 0.0000050 secs]`"""
        cursor = self._cursor
        count = cursor.integer()
        if count >= 0 and len(pause.references) < _MAX_REFERENCES and cursor.take(b" refs,"):
            pause.references += (References(kind, count),)
            duration_ms = cursor.number(1000)
            # Some releases count phantom references and cleaners apart.
            if cursor.take(b" refs,"):
                duration_ms = cursor.number(1000)
            pause.reference_ms = (pause.reference_ms or 0.0) + max(0.0, duration_ms)

    def read_cpu_times(self, pause: LoggedPause) -> None:
        """`[Times: user=0.03 sys=0.00, real=0.01 secs]`"""
        cursor = self._cursor
        user_ms = cursor.number(1000)
        system_ms = cursor.number(1000) if cursor.take(b" sys=") else -1.0
        if min(user_ms, system_ms) >= 0 and cursor.take(b", real="):
            pause.user_ms, pause.system_ms = user_ms, system_ms

    def read_threshold(self, pause: LoggedPause) -> None:
        """`Desired survivor size 524288 bytes, new threshold 15 (max 15)`"""
        cursor = self._cursor
        desired = cursor.integer()
        if (
            desired >= 0
            and cursor.take(b" bytes, new threshold")
            and 0 <= (age := cursor.integer()) <= _MAX_AGE
        ):
            pause.desired_survivor_bytes, pause.tenure_age = desired, age

    def read_age(self, pause: LoggedPause) -> None:
        """`- age   1:    1018944 bytes,    1018944 total`. An age with no survivors is not logged."""
        cursor = self._cursor
        age = cursor.integer()
        size = cursor.integer() if cursor.take(b":") else -1
        if len(pause.age_bytes) < age <= _MAX_AGE and size >= 0 and cursor.take(b" bytes"):
            while len(pause.age_bytes) < age - 1:
                pause.age_bytes.append(0)
            pause.age_bytes.append(size)

    def read_tlabs(self) -> tuple[int, int, int, int] | None:
        """`TLAB totals: thrds: 2  refills: 61 max: 60 slow allocs: 4 max 4 waste:  1.9% gc: 146776B max: ...`"""
        cursor = self._cursor
        threads = cursor.integer()
        refills = cursor.integer() if cursor.skip_past(b"refills:") else -1
        outside = cursor.integer() if cursor.skip_past(b"slow allocs:") else -1
        wasted = 0
        for kind in (b" gc:", b" slow:", b" fast:"):
            wasted += max(0, cursor.size()) if cursor.skip_past(kind) else 0
        return (threads, refills, outside, wasted) if min(threads, refills, outside) >= 0 else None
