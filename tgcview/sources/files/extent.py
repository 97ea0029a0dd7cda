"""The first and the last time of some files, found without reading them whole."""

from collections.abc import Sequence

from tgcview.sources.files.head import FileHead, last_work
from tgcview.sources.files.ordering import identity, in_order
from tgcview.sources.files.rotation import likely_set_name
from tgcview.sources.files.text_dumps import dumps_of


def extent_of_files(heads: Sequence[FileHead]) -> tuple[float, float] | None:
    logs = in_order([found for found in heads if found.kind == "log"])
    # Go by the order of one JVM's files, not their times, because its clock may have been set back.
    firsts: dict[object, float | None] = {}
    lasts: dict[object, float | None] = {}
    for log in logs:
        work, who = last_work(log), (identity(log.vm), likely_set_name(log))
        firsts.setdefault(who, (log.vm and log.vm.time_s) or log.time_s)
        lasts[who] = (work.end_s or work.time_s) if work else log.time_s
    if not logs and (flights := [found for found in heads if found.kind == "flight"]):
        from tgcview.sources.files.flight_recordings import extent_of

        return extent_of(flights)
    if not logs:
        times = (each.dump.time_s for found in heads if found.kind == "dump" for each in dumps_of(found))
        firsts = lasts = {time_s: time_s for time_s in times}
    first = min(filter(None, firsts.values()), default=None)
    last = max(filter(None, lasts.values()), default=None)
    return (first, last) if first and last else None
