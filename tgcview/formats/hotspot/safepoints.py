"""The lines of -Xlog:safepoint, which come when the threads run again."""

import re

from tgcview.events.gc import Safepoint
from tgcview.formats.hotspot.notes import NUMBER, number

_SAFEPOINT = re.compile(
    r'Safepoint "(\w{1,80})", Time since last: -?\d+ ns, Reaching safepoint: (\d{1,16}) ns,'
    r" (?:[A-Za-z ]+: \d+ ns, ){1,4}Total: (\d{1,16}) ns(?:, Threads: (\d{1,9}) runnable, \d+ total)?",
    re.ASCII,
)
_JAVA_11 = re.compile(
    rf"Total time for which application threads were stopped: ({NUMBER}) seconds,"
    rf" Stopping threads took: ({NUMBER}) seconds$",
    re.ASCII,
)
STARTS = ('Safepoint "', "Total time for which application threads")
ENTERING = "Entering safepoint region: "


def safepoint(message: str, entered: str | None) -> Safepoint | None:
    """Java 11 names the operation on an earlier line, which gave `entered`."""
    if found := _SAFEPOINT.match(message):
        threads = int(found[4]) if found[4] else None
        return Safepoint(int(found[2]) / 1e6, None, threads, None, found[1], int(found[3]) / 1e6)
    if found := _JAVA_11.match(message):
        stopped_ms, stopping_ms = (round(number(text) * 1000, 4) for text in found.groups())
        return Safepoint(stopping_ms, operation=entered, stopped_ms=stopped_ms)
    return None
