"""The lines of -Xlog:safepoint, which come when the threads run again."""

import re

from tgcview.events.gc import Safepoint
from tgcview.formats.hotspot.details import NUMBER, Fields, number

SAFEPOINT = re.compile(
    r'Safepoint "(\w{1,80})", Time since last: -?\d+ ns, Reaching safepoint: (\d{1,16}) ns,'
    r" (?:[A-Za-z ]+: \d+ ns, ){1,4}Total: (\d{1,16}) ns(?:, Threads: (\d{1,9}) runnable, \d+ total)?",
    re.ASCII,
)
_JAVA_11 = re.compile(
    rf"Total time for which application threads were stopped: ({NUMBER}) seconds,"
    rf" Stopping threads took: ({NUMBER}) seconds$",
    re.ASCII,
)
ENTERING = "Entering safepoint region: "


def safepoint(fields: Fields) -> Safepoint:
    operation, reaching_ns, total_ns, threads = fields
    return Safepoint(
        int(reaching_ns) / 1e6, None, int(threads) if threads else None, None, operation, int(total_ns) / 1e6
    )


def of_java_11(message: str, entered: str | None) -> Safepoint | None:
    """Java 11 names the operation on an earlier line. Pass that name as `entered`."""
    if found := _JAVA_11.match(message):
        stopped_ms, stopping_ms = (round(number(text) * 1000, 4) for text in found.groups())
        return Safepoint(stopping_ms, operation=entered, stopped_ms=stopped_ms)
    return None
