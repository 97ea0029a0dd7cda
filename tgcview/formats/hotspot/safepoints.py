"""The lines of -Xlog:safepoint, which come when the threads run again."""

import re

from tgcview.formats.hotspot.details import NUMBER

SAFEPOINT = re.compile(
    r'Safepoint "(\w{1,80})", Time since last: -?\d+ ns, Reaching safepoint: (\d{1,16}) ns,'
    r" (?:[A-Za-z ]+: \d+ ns, ){1,4}Total: (\d{1,16}) ns(?:, Threads: (\d{1,9}) runnable, \d+ total)?",
    re.ASCII,
)
STOPPED = re.compile(
    rf"Total time for which application threads were stopped: ({NUMBER}) seconds,"
    rf" Stopping threads took: ({NUMBER}) seconds$",
    re.ASCII,
)
ENTERING = re.compile("Entering safepoint region: (.{0,80})")
"""Before Java 13, this names the operation of the next STOPPED line."""
