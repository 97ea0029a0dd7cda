"""The simulated VM's command line. It lives outside `tgcview.vm` so that checking it needs no NumPy."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tgcview import units
from tgcview.errors import TgcviewError
from tgcview.events.options import MAIN_OPTIONS, OPTIONS

WORKLOADS = ("service", "steady", "leak", "warmup", "midlife", "fragment", "explicit", "batch")
POLICIES = ("gencon", "optthruput", "optavgpause", "balanced", "metronome")
TRACE_OPTIONS = tuple(OPTIONS)

MIB = 1 << 20
REGION_BYTES = 64 << 10
"""Space sizes are multiples of this."""
DEFAULT_HEAP_BYTES = 256 * MIB
MIN_HEAP_BYTES = 4 * MIB
MAX_HEAP_BYTES = 4096 * MIB
MIN_NURSERY_BYTES = MIB // 2
MIN_TENURE_BYTES = MIB
MAX_AGE = 14

_SIZES = ("-Xmx", "-Xms", "-Xmns", "-Xmnx", "-Xmn", "-Xsoftmx")
_NUMBERS = {
    "-Xgcthreads": (1, 64),
    "-Xgc:scvTenureAge=": (1, MAX_AGE),
    "-Dsim.rate=": (0, 10_000),
    "-Dsim.threads=": (1, 64),
    "-Dsim.numaNodes=": (1, 8),
}
_COMPACT = {"-Xcompactgc": True, "-Xnocompactgc": False}
_KNOWN = (
    "-Xmx, -Xms, -Xmn, -Xmns, -Xmnx, -Xsoftmx, -Xgcpolicy:, -Xgcthreads, -Xtgc:, -Xverbosegclog:, "
    "-Xcompactgc, -Xnocompactgc, -Xdisableexplicitgc, -Xgc:scvTenureAge=, -agentlib:, -Xdump:, "
    "-Xshareclasses, -Xsyslog:, -Xint, -Dsim.rate=, -Dsim.threads= and -Dsim.numaNodes="
)
_IMPLIED = {
    "scavenger": ("scavengerSurvivalStats", "scavengerMemoryStats"),
    "largeAllocationVerbose": ("largeAllocation",),
}
_PASSED_ON = ("-agentlib", "-Xdump", "-Xshareclasses", "-Xsyslog")


class LogOption(NamedTuple):
    name: str
    files: int = 0
    cycles: int = 0
    """Pauses in each file."""


@dataclass(frozen=True)
class VmOptions:
    workload: str
    arguments: tuple[str, ...]
    policy: str
    region_bytes: int
    max_heap_bytes: int
    softmx_bytes: int
    initial_heap_bytes: int
    initial_nursery_bytes: int
    max_nursery_bytes: int
    min_eden_bytes: int
    gc_threads: int
    traces: tuple[str, ...]
    trace_file: str | None
    compact: bool | None
    """Always, never, or when the collector sees a need."""
    explicit_gc: bool
    tenure_age: int | None
    rate_mb_per_s: int | None
    threads: int | None
    numa_nodes: int
    log: LogOption | None
    agents: tuple[str, ...]
    """The text after the colon of each -agentlib, in order. The next three hold the same for their options."""
    dumps: tuple[str, ...]
    share_classes: tuple[str, ...]
    syslog: tuple[str, ...]
    interpret_only: bool


def parse(workload: str, arguments: Sequence[str]) -> VmOptions:
    """As in a JVM, the last of a repeated option wins."""
    if workload not in WORKLOADS:
        raise TgcviewError(f"There is no workload {workload!r}. Choose from {', '.join(WORKLOADS)}.")
    values: dict[str, int] = {}
    if isinstance(arguments, str):
        raise TgcviewError(f"VM options are a list of strings, as in [{arguments!r}].")
    traces: list[str] | None = None
    compact, policy, log, trace_file = None, "gencon", None, None
    passed_on: dict[str, list[str]] = {name: [] for name in _PASSED_ON}
    for argument in arguments:
        head, _, tail = argument.partition(":")
        if name := next((name for name in _SIZES if argument.startswith(name)), None):
            values[name] = _size(argument, name)
        elif name := next((name for name in _NUMBERS if argument.startswith(name)), None):
            values[name] = _number(argument, name)
        elif argument.startswith("-Xtgc:"):
            names, path = _traces(argument)
            traces, trace_file = (traces or []) + names, path or trace_file
        elif head == "-Xverbosegclog":
            log = _log(argument)
        elif head in passed_on:
            if not tail and head != "-Xshareclasses":
                raise TgcviewError(f"{argument}: give its value after a colon, as in {head}:VALUE.")
            passed_on[head].append(tail)
        elif argument in _COMPACT:
            compact = _COMPACT[argument]
        elif argument.startswith("-Xgcpolicy:"):
            policy = argument.removeprefix("-Xgcpolicy:")
            if policy not in POLICIES:
                raise TgcviewError(f"{argument}: the simulated VM has {', '.join(POLICIES)}.")
        elif argument not in ("-Xdisableexplicitgc", "-Xint"):
            raise TgcviewError(f"The simulated VM has no option {argument!r}.\nIt takes {_KNOWN}.")
    if workload == "service" and values.get("-Dsim.rate=") == 0:
        raise TgcviewError("-Dsim.rate=0: the service workload cannot run unpaced. Give a rate from 1.")
    if log and trace_file and not log.files and os.path.realpath(log.name) == os.path.realpath(trace_file):
        raise TgcviewError(
            f"-Xverbosegclog and -Xtgc:file= both name {trace_file}. Give each a file of its own."
        )
    initial, softmx, maximum = _heap(values)
    region = max(MIB, 1 << (maximum >> 10).bit_length() - 1) if policy == "balanced" else REGION_BYTES
    initial, softmx, maximum = (size - size % region for size in (initial, softmx, maximum))
    if policy == "metronome":
        initial = softmx = maximum
    # As in OpenJ9, a policy without a nursery ignores its options.
    initial_nursery = max_nursery = 0
    if policy in ("gencon", "balanced"):
        initial_nursery, max_nursery = _nursery(values, initial, maximum, eden=policy == "balanced")
    return VmOptions(
        workload=workload,
        arguments=tuple(arguments),
        policy=policy,
        region_bytes=region,
        max_heap_bytes=maximum,
        softmx_bytes=softmx,
        initial_heap_bytes=initial,
        initial_nursery_bytes=initial_nursery,
        max_nursery_bytes=max_nursery,
        min_eden_bytes=initial_nursery if "-Xmn" in values or "-Xmns" in values else 0,
        gc_threads=values.get("-Xgcthreads", 2),
        traces=MAIN_OPTIONS if traces is None else tuple(name for name in TRACE_OPTIONS if name in traces),
        trace_file=trace_file,
        compact=compact,
        explicit_gc="-Xdisableexplicitgc" not in arguments,
        tenure_age=values.get("-Xgc:scvTenureAge="),
        rate_mb_per_s=values.get("-Dsim.rate="),
        threads=values.get("-Dsim.threads="),
        numa_nodes=values.get("-Dsim.numaNodes=", 2),
        log=log,
        agents=tuple(passed_on["-agentlib"]),
        dumps=tuple(passed_on["-Xdump"]),
        share_classes=tuple(passed_on["-Xshareclasses"]),
        syslog=tuple(passed_on["-Xsyslog"]),
        interpret_only="-Xint" in arguments,
    )


def first_tenure_age(nursery_bytes: int) -> int:
    """One less for each doubling of the nursery."""
    return max(1, 10 - (nursery_bytes >> 18).bit_length())


def trace_option(word: str) -> str | None:
    """The table's spelling of a -Xtgc option given in any case."""
    return next((name for name in TRACE_OPTIONS if name.lower() == word.lower()), None)


def checked_trace_option(word: str) -> str:
    if name := trace_option(word):
        return name
    from difflib import get_close_matches

    near = get_close_matches(word, TRACE_OPTIONS, 1)
    hint = f"Did you mean {near[0]}?" if near else f"It has {', '.join(TRACE_OPTIONS)} and file=FILE."
    raise TgcviewError(f"The simulated VM has no -Xtgc:{word}. {hint}")


def _traces(argument: str) -> tuple[list[str], str | None]:
    names: list[str] = []
    path = None
    for word in filter(None, argument.removeprefix("-Xtgc:").split(",")):
        if word.lower().startswith("file="):
            path = word.partition("=")[2]
            if not path or "\0" in path:
                raise TgcviewError(
                    f"{argument}: give a name after file=, as in -Xtgc:allocation,file=gc.tgc."
                )
        else:
            name = checked_trace_option(word)
            names += [name, *_IMPLIED.get(name, ())]
    return names, path


def _log(argument: str) -> LogOption:
    match = re.fullmatch(r"([^,\0]*)(?:,([1-9][0-9]{0,2}),([1-9][0-9]{0,8}))?", argument.partition(":")[2])
    if not match:
        raise TgcviewError(f"{argument}: give FILE, or FILE,FILES,PAUSES with up to 999 files.")
    return LogOption(match[1] or "verbosegc.%Y%m%d.%H%M%S.%pid.txt", int(match[2] or 0), int(match[3] or 0))


def _size(argument: str, name: str) -> int:
    size = units.parse_size(argument.removeprefix(name))
    if size is None:
        raise TgcviewError(f"{argument}: give a whole number with k, m or g, such as {name}64m.")
    return size - size % REGION_BYTES


def _number(argument: str, name: str) -> int:
    low, high = _NUMBERS[name]
    text = argument[len(name) :]
    if not re.fullmatch(r"[0-9]{1,9}", text) or not low <= int(text) <= high:
        raise TgcviewError(f"{argument}: give a whole number from {low} to {high}.")
    return int(text)


def _heap(values: dict[str, int]) -> tuple[int, int, int]:
    for name in ("-Xmx", "-Xms", "-Xsoftmx"):
        if not MIN_HEAP_BYTES <= values.get(name, MIN_HEAP_BYTES) <= MAX_HEAP_BYTES:
            raise TgcviewError(
                f"{name} is too {'small' if values[name] < MIN_HEAP_BYTES else 'large'}: the simulated "
                f"heap goes from {units.size(MIN_HEAP_BYTES)} to a limit of {units.size(MAX_HEAP_BYTES)}."
            )
    maximum = values.get("-Xmx", max(DEFAULT_HEAP_BYTES, values.get("-Xms", 0)))
    softmx = values.get("-Xsoftmx", maximum)
    initial = values.get("-Xms", min(softmx, maximum))
    if initial > maximum:
        raise TgcviewError(
            f"-Xms ({units.size(initial)}) is above -Xmx ({units.size(maximum)}). Lower -Xms or raise -Xmx."
        )
    if not initial <= softmx <= maximum:
        raise TgcviewError(
            f"-Xsoftmx ({units.size(softmx)}) must be from -Xms ({units.size(initial)}) "
            f"to -Xmx ({units.size(maximum)})."
        )
    return initial, softmx, maximum


def _nursery(values: dict[str, int], initial_heap: int, max_heap: int, eden: bool) -> tuple[int, int]:
    if "-Xmn" in values and ("-Xmns" in values or "-Xmnx" in values):
        raise TgcviewError("-Xmn sets both -Xmns and -Xmnx. Give it, or them.")
    for name, heap in (("-Xmn", initial_heap), ("-Xmns", initial_heap), ("-Xmnx", max_heap)):
        if not MIN_NURSERY_BYTES <= values.get(name, MIN_NURSERY_BYTES) <= heap - MIN_TENURE_BYTES:
            raise TgcviewError(
                f"{name} must be from {units.size(MIN_NURSERY_BYTES)} to "
                f"{units.size(heap - MIN_TENURE_BYTES)}, to leave room for tenure in "
                f"{'-Xmx' if heap == max_heap else '-Xms'} ({units.size(heap)})."
            )
    initial = values.get("-Xmn", values.get("-Xmns"))
    maximum = values.get("-Xmn", values.get("-Xmnx"))
    if initial and maximum and initial > maximum:
        raise TgcviewError(f"-Xmns ({units.size(initial)}) is above -Xmnx ({units.size(maximum)}).")
    maximum = maximum or max(max_heap * (3 if eden else 1) // 4, initial or 0)
    initial = initial or min(min(initial_heap, max_heap // 4) if eden else initial_heap // 4, maximum)
    # Two equal semispaces of whole regions.
    return initial - initial % (2 * REGION_BYTES), maximum - maximum % (2 * REGION_BYTES)
