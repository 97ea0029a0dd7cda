"""Records as -Xtgc text, a line at a time.

Where OpenJ9 prints more than a record keeps, the rest is an argument. A column that counts something which
the simulated VM never does, such as taking a lock or overflowing a list, is 0.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta

Lines = Iterator[str]


def to_the_second(time_s: float) -> str:
    return f"{datetime(1970, 1, 1) + timedelta(seconds=int(time_s)):%b %d %H:%M:%S %Y}"


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0
