"""The kinds of line. They are plain numbers, because every line's kind is compared several times."""

NOISE = 0
DAMAGED = 1
DETAIL = 2
CPU = 3
START = 4
"""Of a pause."""
PAUSE = 5
CONCURRENT = 6
ROW = 7
"""Of ZGC's tables."""
SAFEPOINT = 8
ENTERING = 9
STOPPED = 10
"""Before Java 13, a safepoint has these two lines."""
DROPPED = 11
INNER = 12
"""A subphase that has the name of a phase."""
OTHER = 13
"""It has no fields: its message is looked at each time."""
JOINED = 14
"""Several lines whose line ends were lost. From here on, the kinds are not one line of the log."""
HISTOGRAM = 15
"""The heading of a class histogram, which another grammar reads."""
