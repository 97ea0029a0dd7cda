# cython: annotation_typing=False, infer_types=True
"""Compiled: the concurrent cycles of CMS and G1, from the lines that their own threads write."""

from functools import lru_cache

import cython

from tgcview.events.gc import Collection, Phase
from tgcview.formats.java8.cursor import Cursor
from tgcview.formats.java8.output import Output
from tgcview.formats.java8.stamps import Stamps

if not cython.compiled:
    from tgcview.formats.hotspot.details import to_microseconds

NO_SIZES = Collection("concurrent")
_MAX_NAME = 40
_MAX_PHASES = 16


class Cycles:
    def __init__(self, output: Output, stamps: Stamps) -> None:
        self._output, self._stamps = output, stamps
        self._cause: str | None = None
        self._begun, self._began_s = False, -1.0
        self._phases: dict[str, float] = {}

    def begin(self, cause: str | None) -> None:
        self._cause, self._begun, self._began_s, self._phases = cause, True, self._now_s(), {}

    def step(self, cursor: Cursor, close: int) -> None:
        """After `concurrent-`. G1 writes `mark-end, 0.5 secs]`, and CMS `mark: 0.4/0.5 secs]`, the wall time second."""
        begin = end = cursor.at
        while end < close and ("a" <= cursor.text[end] <= "z" or cursor.text[end] == "-"):
            end += 1
        cursor.at = end
        if cursor.follows(b"-end", end) and cursor.take(b", "):
            end -= 4
        elif not (cursor.take(b": ") and cursor.number(1) >= 0 and cursor.take(b"/")):
            return
        duration_ms = cursor.number(1000)
        if 0 < end - begin <= _MAX_NAME and duration_ms >= 0 and (cursor.at == close or cursor.take(b" sec")):
            self.add_phase(name := _title(cursor.text[begin:end]), duration_ms)
            if name == "Reset":
                self.end(NO_SIZES)

    def remarked(self) -> None:
        """Without details, CMS logs no concurrent step, so its remark is the last that is seen of a cycle."""
        if self._begun and not self._phases:
            self._began_s = -1.0
            self.end(NO_SIZES)

    def add_phase(self, name: str, duration_ms: float) -> None:
        if len(self._phases) < _MAX_PHASES:
            self._phases[name] = to_microseconds(self._phases.get(name, 0.0) + duration_ms)

    def end(self, sizes: Collection) -> None:
        duration_ms = to_microseconds((self._now_s() - self._began_s) * 1000) if self._began_s >= 0 else 0.0
        cycle = Collection(
            "concurrent",
            duration_ms if duration_ms > 0 else None,
            sizes.before,
            sizes.after,
            sizes.allocation,
            phases=tuple([Phase(name, ms) for name, ms in self._phases.items()]),
        )
        self._output.end_cycle(cycle, self._cause)
        self.forget()

    def forget(self) -> None:
        self._cause, self._begun, self._began_s, self._phases = None, False, -1.0, {}

    def _now_s(self) -> float:
        stamps = self._stamps
        return stamps.utc_s if stamps.utc_s >= 0 else stamps.uptime_s


@lru_cache(maxsize=64)
def _title(step: str) -> str:
    return step.replace("-", " ").title()
