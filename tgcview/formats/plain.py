"""Recognises a log as the JVM wrote it, so that reading one loads nothing for JSON, CSV and sorting."""

import re
from itertools import pairwise

SAMPLE = 1 << 16
OBJECT = r'\{\s*+(?:"|\Z)'
"""The start of a JSON object."""
_OBJECT = re.compile(OBJECT.encode())
_QUOTED_CELL = re.compile(rb'[\n,;|\t]"')
_RISING = (
    rb'\n<exclusive-start id="(\d++)"[^\n]*>\r?\n',
    rb"\n(?:\[[^\]\n]*+\])++ GC\((\d++)\) [^\n]*ms\r?\n",
    rb"\n(?:\d{4}-\S++ )?(\d++)[.,]\d{3}: \[[^\n]*(?:secs\] ?|\))\r?\n",
)
"""Whole lines, each with a number that rises."""


def may_have_json(data: bytes) -> bool:
    # Searching for one byte is many times faster.
    return b"{" in data and _OBJECT.search(data) is not None


def is_plain_log(sample: bytes) -> bool:
    """False if it is unsure."""
    if may_have_json(sample) or _QUOTED_CELL.search(b"\n" + sample):
        return False
    for line in _RISING:
        if numbers := [float(number) for number in re.findall(line, sample)]:
            # A concurrent cycle ends after the pauses that began later.
            rises = [one < other for one, other in pairwise(numbers) if one != other]
            return rises.count(True) > 3 * rises.count(False)
    return False
