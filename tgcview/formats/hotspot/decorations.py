# cython: annotation_typing=False, infer_types=True
"""The brackets that begin each line. Any of them may be left out, but their order is fixed."""

import re
from datetime import datetime
from typing import Literal

import cython

from tgcview.formats.hotspot.line_shapes import LineShape

if not cython.compiled:
    from tgcview.formats.hotspot.line_shapes import decimal_at, integer_at

LINE = re.compile(
    r"(?:((?:\[[^\[\]]{1,300}+\])++)(?: |$))?(?:GC\((\d{1,10})\) ?(?:([YyO]): )?)?( *+)(([^ ]*+).*)", re.ASCII
)
"""Matches anything: decorations, GC id, ZGC's generation, indentation, the message and its first word."""

PARTS = re.compile(
    r"(?:\[(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.,]\d{3}[+-]\d{4}) *\])?(?:\[\d{4}-[\d:.,T+-]{23} *\])?"
    r"(?:\[(\d{1,10}[.,]\d{3,9})s *\])?(?:\[(\d{1,13})ms *\])?(?:\[(\d{1,12})ms *\])?"
    r"(?:\[(\d{1,19})ns *\])?(?:\[(\d{1,19})ns *\])?"
    r"(?:\[(?!\d+ *\]|\d+(?:[.,]\d*)?[mn]?s? *\]|\d{4}-\d\d-)[\w.-]+ *\])??(?:\[(\d{1,10}) *\])?(?:\[(\d{1,10}) *\])?"
    r"(?:\[(?:trace|debug|info|warning|error) *\])?(?:\[[a-z][a-z0-9_,]* *\])?",
    re.ASCII,
)
JOINT = re.compile(
    r"(?<![\] ]) ?(?=(?:\[[\w:.,+ -]{1,60}\]){1,11}\[(?:gc|safepoint)[a-z0-9_,]{0,80} {0,80}\] )"
)
"""Matches between two lines whose line end was lost."""
_WALL_FROM_MS = 1e12
"""A millisecond decoration of at least this is the time since 1970, not the uptime."""
_TIME, _UPTIME, _MILLIS, _LATER_MILLIS, _NANOS, _LATER_NANOS, _PID, _TID = 0, 1, 2, 3, 4, 5, 6, 7
"""The groups of PARTS."""


class Stamp:
    def __init__(
        self,
        utc_s: float | None = None,
        utc_offset_s: int | None = None,
        uptime_s: float | None = None,
        pid: int | None = None,
        clock: Literal["uptime", "none"] | None = "none",
    ) -> None:
        self.utc_s, self.utc_offset_s = utc_s, utc_offset_s
        self.uptime_s = uptime_s
        """Where the only count is `timenanos`, it is from an arbitrary moment."""
        self.pid = pid
        """Known only beside a thread id: a number on its own may be either."""
        self.clock = clock
        """The same as VmInfo.clock."""


class StampReader:
    """Remembers the latest line's stamp, and the latest hour."""

    def __init__(self) -> None:
        self._line = ""
        self._stamp: Stamp | None = None
        self._hour = self._zone = "?"
        self._hour_ms, self._offset_s = 0.0, 0

    def read(self, line: str, shape: LineShape) -> Stamp | None:
        """None if the decorations are damaged, or there is no such date."""
        if shape.stamp_spans is None:
            return None
        if line is not self._line or self._stamp is None:
            self._line, self._stamp = line, self._parse(line, shape.stamp_spans)
        return self._stamp

    def _parse(self, line: str, spans: tuple[int, ...]) -> Stamp | None:
        utc_s: float | None = None
        uptime_s: float | None = None
        offset_s: int | None = None
        millis = _MILLIS
        if _number(line, spans, millis) >= _WALL_FROM_MS:
            utc_s, offset_s, millis = _number(line, spans, millis) / 1e3, 0, _LATER_MILLIS
        if _has(spans, _TIME):
            if (utc_s := self._utc_s(line, spans[0])) is None:
                return None
            offset_s = self._offset_s
        if _has(spans, _UPTIME):
            uptime_s = _number(line, spans, _UPTIME)
        elif _has(spans, millis):
            uptime_s = _number(line, spans, millis) / 1e3
        elif _has(spans, _NANOS):
            uptime_s = _number(line, spans, _LATER_NANOS if _has(spans, _LATER_NANOS) else _NANOS) / 1e9
        pid = int(_number(line, spans, _PID)) if _has(spans, _TID) else None
        if utc_s is not None:
            return Stamp(utc_s, offset_s, uptime_s, pid, None)
        return Stamp(None, None, uptime_s, pid, "none" if uptime_s is None else "uptime")

    def _utc_s(self, line: str, at: int) -> float | None:
        """From a time such as 2026-03-01T13:00:00.000+0100."""
        if not (line.startswith(self._hour, at) and line.startswith(self._zone, at + 23)):
            hour, zone = line[at : at + 13], line[at + 23 : at + 28]
            try:
                moment = datetime.fromisoformat(f"{hour}:00{zone}")
            except ValueError:
                return None
            offset = moment.utcoffset()
            self._hour, self._zone, self._hour_ms = hour, zone, moment.timestamp() * 1000
            self._offset_s = int(offset.total_seconds()) if offset else 0
        minutes, seconds = integer_at(line, at + 14, at + 16), integer_at(line, at + 17, at + 19)
        if minutes > 59 or seconds > 59:
            return None
        return (self._hour_ms + (minutes * 60 + seconds) * 1000 + integer_at(line, at + 20, at + 23)) / 1e3


def _has(spans: tuple[int, ...], group: int) -> bool:
    return spans[2 * group + 1] != 0


def _number(line: str, spans: tuple[int, ...], group: int) -> float:
    return decimal_at(line, spans[2 * group], spans[2 * group + 1])
