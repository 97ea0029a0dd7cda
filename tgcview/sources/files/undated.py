"""Puts dumps in order. Those whose format has no times get their file's."""

import time
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from tgcview.events.vm import ClassHistogram, Notice
from tgcview.formats.base import Dump
from tgcview.sources.files.head import FileHead
from tgcview.sources.files.heap_dumps import local_time

_COPIED_S = 1.0
"""Files that were all written within this were copied or unpacked, so the order they were given in counts."""
_STEP_S = 1e-4


def dumps_in_order(dumps: Sequence[tuple[Dump, FileHead]]) -> list[tuple[Dump, Path]]:
    times = [head.modified_ns / 1e9 for dump, head in dumps if dump.undated]
    copied = bool(times) and max(times) - min(times) < _COPIED_S
    dated, count = [], 0
    for dump, head in dumps:
        if dump.undated:
            dump = with_time(dump, (times[0] if copied else head.modified_ns / 1e9) + count * _STEP_S)
            count += len(dump.events)
        dated.append((dump, head.path))
    return sorted(dated, key=lambda pair: pair[0].time_s or 0)


def with_time(dump: Dump, utc_s: float | None = None) -> Dump:
    if not dump.undated:
        return dump
    time_s = local_time(utc_s or time.time())
    events = (
        replace(event, time_s=time_s + place * _STEP_S)
        if isinstance(event, ClassHistogram | Notice)
        else event
        for place, event in enumerate(dump.events)
    )
    return replace(dump, events=tuple(events), time_s=time_s)
