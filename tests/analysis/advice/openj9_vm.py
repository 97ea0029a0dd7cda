"""OpenJ9's constraints on options, after mmparse.cpp and mminit.cpp in runtime/gc_modron_startup."""

import re
from collections.abc import Sequence

from tests.analysis.advice.settings import MIB, Machine, Settings, require, size

_ALIASES = {
    "-XX:MaxHeapSize=": "-Xmx",
    "-XX:InitialHeapSize=": "-Xms",
    "-XX:ParallelGCThreads=": "-Xgcthreads",
    "-XX:+DisableExplicitGC": "-Xdisableexplicitgc",
    "-XX:-DisableExplicitGC": "-Xenableexplicitgc",
}
_NUMBER = re.compile(r"-X(mx|ms|mn[sx]?|mo[sx]?|softmx|gcthreads|concurrentlevel)(\d\w*)")
_OTHER = re.compile(r"-D|-XX:|-Xverbosegclog|-X(?:dis|en)ableexplicitgc$|-Xgcpolicy:|-Xgc:")
_SUBOPTIONS = ("concurrentScavenge", "noConcurrentScavenge", "bufferedLogging", "preferredHeapBase")
POLICIES = ("gencon", "optthruput", "optavgpause", "balanced", "metronome")


def settings(machine: Machine, given: Sequence[str]) -> Settings:
    options = [_plain(option) for option in given]
    sizes = {}
    for option in options:
        if found := _NUMBER.fullmatch(option):
            sizes[found[1]] = size(found[2])
        else:
            require(_OTHER.match(option), f"Command-line option unrecognised: {option}")
    policy = _last(options, "-Xgcpolicy:") or "gencon"
    require(policy in POLICIES, f"Option unrecognised: {policy}")
    gc = [word.partition("=")[0] for o in options if o.startswith("-Xgc:") for word in o[5:].split(",")]
    require(set(gc) <= set(_SUBOPTIONS), "Malformed -Xgc option")
    share = float(_last(options, "-XX:MaxRAMPercentage=") or 25)
    heap = sizes.get("mx") or int(machine.memory_bytes * share / 100)
    initial, young = _generations(policy, heap, sizes)
    threads = sizes.get("gcthreads", machine.cpus)
    require(threads > 0, "-Xgcthreads value must be above 0")
    require(
        policy != "metronome" or threads <= machine.cpus, "Please specify fewer GC threads than processors"
    )
    copying = [word for word in gc if word.endswith("oncurrentScavenge")]
    others: dict[str, object] = {
        "concurrent scavenge": policy == "gencon" and copying[-1:] == ["concurrentScavenge"],
        "concurrent mark": policy in ("gencon", "optavgpause") and sizes.get("concurrentlevel") != 0,
        "buffered": "bufferedLogging" in gc and _last(options, "-Xverbosegclog") is not None,
        "heap base": "preferredHeapBase" in gc,
        "ignores System.gc()": [o[2] for o in options if o.endswith("ableexplicitgc")][-1:] == ["d"],
        "idle": "-XX:-IdleTuningGcOnIdle" not in options,
        "direct": _last(options, "-XX:MaxDirectMemorySize="),
        "soft limit": sizes.get("softmx", heap),
        "old": [sizes.get(name) for name in ("mo", "mos", "mox")],
        "properties": dict(each.split("=") for each in options if each.startswith("-D")),
    }
    return Settings(policy, heap, initial, young, threads, None, others)


def _plain(option: str) -> str:
    return next((new + option[len(old) :] for old, new in _ALIASES.items() if option.startswith(old)), option)


def _last(options: Sequence[str], start: str) -> str | None:
    return next((each[len(start) :] for each in reversed(options) if each.startswith(start)), None)


def _bounds(sizes: dict[str, int], name: str) -> tuple[int | None, int | None]:
    both, least, most = (sizes.get(name + end) for end in ("", "s", "x"))
    require(not (both and (least or most)), f"-X{name} and its -s or -x form are mutually exclusive")
    return both or least, both or most


def _generations(policy: str, heap: int, sizes: dict[str, int]) -> tuple[int, tuple[int | None, int | None]]:
    (new, new_most), (old, old_most), initial = _bounds(sizes, "mn"), _bounds(sizes, "mo"), sizes.get("ms")
    require((initial or 0) <= heap, "-Xms too large for -Xmx")
    require(max(new_most or 0, old_most or 0) <= heap, "A generation is too large for -Xmx")
    require(
        (new or 0) <= (new_most or heap) and (old or 0) <= (old_most or heap), "Its start is over its limit"
    )
    if policy == "balanced":
        require("mn" in sizes or (new or 0) <= (initial or heap), "-Xmns too large for -Xms")
    elif policy == "gencon":
        require(
            (new or 1) + (old or 1) <= (initial or heap), "The generations are too large for -Xms or -Xmx"
        )
        require(not (new_most and old_most) or new_most + old_most <= heap, "The limits exceed -Xmx")
        if initial and (old or old_most) and (new or new_most):
            # A generation with a start does not grow to make up the sum.
            require((new or new_most or 0) + (old or old_most or 0) >= initial, "Their sum must equal -Xms")
    else:
        # A policy with no nursery ignores its size, but only after checking it.
        checked = "mns" in sizes and initial and policy != "metronome"
        require(not checked or sizes["mns"] <= (initial or heap), "-Xmns too large for -Xms")
        new = new_most = None
    if policy != "gencon" and initial:
        taken = heap if policy == "metronome" and not old else initial
        require((old or taken) == taken <= (old_most or heap), "-Xmos must equal -Xms")
    if policy == "metronome":
        initial = heap
    initial = initial or max(8 * MIB, (new or 0) + (old or 0) + (policy == "gencon" and not old))
    require(initial <= sizes.get("softmx", heap) <= heap, "-Xsoftmx must be between -Xms and -Xmx")
    return initial, (new, new_most)
