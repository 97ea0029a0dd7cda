"""Puts logs in the order that they were written, and finds the log that a trace file belongs to."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from tgcview.events.options import OPTIONS
from tgcview.events.vm import VmInfo
from tgcview.sources.files.head import FileHead, last_work
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.rotation import likely_set_name, number_in_set, plain_name, set_name

MAX_CLOCK_STEP_S = 7300
"""Summer time moves a clock by an hour or two."""
_CLOCKS = (None, "uptime", "none")
"""Of two logs of one JVM, the first to be read counts, so the wall clock comes first."""
_AT_EVERY_PAUSE = ("exclusiveaccess", "allocation", "freeList", "numa")


def identity(vm: VmInfo | None) -> object:
    """A value that is the same in every header that one JVM writes."""
    return vm and (vm.version, vm.policy, vm.max_heap_bytes, vm.initial_heap_bytes, vm.arguments)


def in_order(logs: Sequence[FileHead]) -> list[FileHead]:
    """By time, whatever the files are called."""
    by_time = sorted(logs, key=lambda log: (_CLOCKS.index(log.vm and log.vm.clock), *_sort_key(log)))
    starts: dict[tuple[object, int | None], list[FileHead]] = {}
    for log in by_time:
        starts.setdefault((_set(log), log.serial), []).append(log)
    stepped = set()
    for log in by_time if len(logs) > 1 else ():
        if log.vm and not log.compressed and (work := last_work(log, 1 << 14)) and work.serial:
            followers = starts.get((_set(log), work.serial + 1), [])
            # Further back than a clock steps, it is another JVM with the same arguments.
            if len(followers) == 1 and -MAX_CLOCK_STEP_S < (followers[0].time_s or 0) - (log.time_s or 0) < 0:
                stepped.add(_set(log))
    # Within a set whose clock stepped back, only the ids give the order.
    by_serial = {
        key: iter(sorted((log for log in by_time if _set(log) == key), key=lambda log: log.serial or 0))
        for key in stepped
    }
    return [next(by_serial[_set(log)]) if _set(log) in stepped else log for log in by_time]


def _sort_key(log: FileHead) -> tuple[object, ...]:
    if not (section := log.section):
        return log.time_s or 0, not log.options, -log.size, log.path
    if section.at_startup and section.vm.clock:
        # Uptimes do not say which JVM came first. At its start, HotSpot gives the previous log a number.
        return 0, log.path.name == set_name(log.path), log.modified_ns, log.path
    return section.line_s - (section.vm.utc_offset_s or 0), not section.at_startup, -log.size, log.path


def numbering_distance(earlier: Input, log: FileHead) -> tuple[float, ...]:
    """Breaks a tie between HotSpot files with no wall clock. They are numbered in turn, but for the newest."""
    if not (log.vm and log.vm.clock):
        return ()
    before, number = number_in_set(earlier.path), number_in_set(log.path)
    if number is None:
        return -earlier.modified_ns, -(before or 0)
    return (before != number - 1, -(before or 0) if number == 0 else 0)


def _set(log: FileHead) -> tuple[object, str]:
    return identity(log.vm), likely_set_name(log)


def log_of(trace: FileHead, logs: Sequence[FileHead], only_trace: bool) -> FileHead | None:
    """The file where the run that wrote a trace begins. A restart truncates the trace, so it is the latest."""
    name = plain_name(trace.path)
    tracing = [log for log in logs if not log.vm or not log.vm.arguments or _trace_arguments(log)]
    named = [log for log in tracing if name in _trace_files(log)]
    alike = [log for log in tracing if log.path.name.partition(".")[0] == name.partition(".")[0]]
    alone = tracing if only_trace and len({_set(log) for log in tracing}) == 1 else []
    candidates = named or alike or alone
    candidates = [log for log in candidates if log.path.parent == trace.path.parent] or candidates
    candidates = [log for log in candidates if _set(log) == _set(candidates[-1])]
    return next((log for log in reversed(candidates) if log.serial == 1), next(iter(candidates), None))


def mismatch_reason(trace: FileHead, log: FileHead) -> str | None:
    """Why a trace may be another run's: it lacks an option that the log's VM printed at every pause."""
    asked = {word for argument in _trace_arguments(log) for word in re.split("[:,]", argument.lower())}
    to_file = trace.alignable and trace.options - {"allocationContext", "interRegionReferences"}
    lacking = [name for name in _AT_EVERY_PAUSE if name.lower() in asked and name not in trace.options]
    if log.vm and log.vm.policy:
        lacking = [name for name in lacking if log.vm.policy in OPTIONS[name].policies]
    return (
        f"the trace lacks -Xtgc:{lacking[0]}, which the log's VM had on: is it from another run?"
        if lacking and to_file
        else None
    )


def _trace_arguments(log: FileHead) -> list[str]:
    return [argument for argument in log.vm.arguments if argument.startswith("-Xtgc")] if log.vm else []


def _trace_files(log: FileHead) -> list[str]:
    # PureWindowsPath splits at either kind of slash.
    return [
        PureWindowsPath(path).name for a in _trace_arguments(log) for path in re.findall(r"file=([^,]+)", a)
    ]
