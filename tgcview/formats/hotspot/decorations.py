"""The brackets that begin each line. Any of them may be left out, but their order is fixed."""

import re
from datetime import datetime
from typing import Literal

from tgcview.events.base import Record

LINE = re.compile(
    r"(?:((?:\[[^\[\]]{1,300}+\])++)(?: |$))?(?:GC\((\d{1,10})\) ?(?:([YyO]): )?)?( *+)(([^ ]*+).*)", re.ASCII
)
"""Matches anything: decorations, GC id, ZGC's generation, indentation, the message and its first word."""

PARTS = re.compile(
    r"(?:\[(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.,]\d{3}[+-]\d{4}) *\])?(?:\[\d{4}-[\d:.,T+-]{23} *\])?"
    r"(?:\[(\d{1,9}[.,]\d{3,9})s *\])?(?:\[(\d{1,13})ms *\])?(?:\[(\d{1,12})ms *\])?"
    r"(?:\[(\d{1,19})ns *\])?(?:\[(\d{1,19})ns *\])?"
    r"(?:\[(?!\d+ *\]|\d+(?:[.,]\d*)?[mn]?s? *\]|\d{4}-\d\d-)[\w.-]+ *\])??(?:\[(\d{1,10}) *\])?(?:\[(\d{1,10}) *\])?"
    r"(?:\[(?:trace|debug|info|warning|error) *\])?(?:\[[a-z][a-z0-9_,]* *\])?",
    re.ASCII,
)
JOINT = re.compile(
    r"(?<![\] ]) ?(?=(?:\[[\w:.,+ -]{1,60}\]){1,11}\[(?:gc|safepoint)[a-z0-9_,]{0,80} {0,80}\] )"
)
"""Matches between two lines whose line end was lost."""
_WALL_FROM_S = 10**9
"""A millisecond decoration of at least this many seconds is the time since 1970, not the uptime."""


class Stamp(Record, frozen=True):
    utc_s: float | None = None
    utc_offset_s: int | None = None
    uptime_s: float | None = None
    """Where the only count is `timenanos`, it is from an arbitrary moment."""
    pid: int | None = None
    """Known only beside a thread id: a number on its own may be either."""
    clock: Literal["uptime", "none"] | None = "none"
    """The same as VmInfo.clock."""


def stamp(parts: tuple[str, ...]) -> Stamp | None:
    """From the groups of PARTS. None if there is no such date."""
    time, seconds, millis, later_millis, nanos, later_nanos, pid, tid = parts
    utc_s = offset_s = uptime_s = None
    if millis and int(millis) >= _WALL_FROM_S * 1000:
        utc_s, offset_s, millis = int(millis) / 1000, 0, later_millis
    if time:
        try:
            moment = datetime.fromisoformat(time)
        except ValueError:
            return None
        offset = moment.utcoffset()
        utc_s, offset_s = moment.timestamp(), int(offset.total_seconds()) if offset else 0
    if seconds:
        uptime_s = float(seconds.replace(",", "."))
    elif millis:
        uptime_s = int(millis) / 1e3
    elif nanos:
        uptime_s = int(later_nanos or nanos) / 1e9
    return Stamp(
        utc_s,
        offset_s,
        uptime_s,
        int(pid) if tid else None,
        None if utc_s is not None else "none" if uptime_s is None else "uptime",
    )
