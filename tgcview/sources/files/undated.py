"""Puts dumps in order. Those whose format has no times get their file's."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from tgcview.events.vm import ClassHistogram, Notice
from tgcview.formats.base import Dump
from tgcview.sources.files.heap_dumps import local_time

_COPIED_S = 1.0
"""Files that were all written within this were copied or unpacked, so the order they were given in counts."""
_STEP_S = 1e-4


class FoundDump(NamedTuple):
    dump: Dump
    name: str
    written_s: float


def dumps_in_order(dumps: Sequence[FoundDump]) -> list[FoundDump]:
    times = [found.written_s for found in dumps if found.dump.undated]
    copied = bool(times) and max(times) - min(times) < _COPIED_S
    dated, count = [], 0
    for found in dumps:
        if found.dump.undated:
            dump = _with_time(found.dump, (times[0] if copied else found.written_s) + count * _STEP_S)
            found, count = found._replace(dump=dump), count + len(dump.events)
        dated.append(found)
    return sorted(dated, key=lambda found: found.dump.time_s or 0)


def _with_time(dump: Dump, utc_s: float) -> Dump:
    time_s = local_time(utc_s)
    events = (
        replace(event, time_s=time_s + place * _STEP_S)
        if isinstance(event, ClassHistogram | Notice)
        else event
        for place, event in enumerate(dump.events)
    )
    return replace(dump, events=tuple(events), time_s=time_s)
