"""HotSpot's constraints on options, after arguments.cpp, gcArguments.cpp and each collector's own checks."""

from collections.abc import Sequence

from tests.analysis.advice.settings import GIB, MIB, Machine, Settings, require, size

_ALWAYS = """MaxHeapSize InitialHeapSize NewSize MaxNewSize NewRatio MaxRAMPercentage InitialRAMPercentage UseSerialGC
UseParallelGC UseG1GC ParallelGCThreads ConcGCThreads MaxGCPauseMillis GCPauseIntervalMillis G1HeapRegionSize
MetaspaceSize MaxMetaspaceSize CompressedClassSpaceSize ReservedCodeCacheSize MaxDirectMemorySize TieredCompilation
DisableExplicitGC ExplicitGCInvokesConcurrent ParallelRefProcEnabled UseCountedLoopSafepoints AlwaysPreTouch
UnlockDiagnosticVMOptions UnlockExperimentalVMOptions"""
_SEGMENTS = ("NonNMethodCodeHeapSize", "ProfiledCodeHeapSize", "NonProfiledCodeHeapSize")
RELEASES = {
    **dict.fromkeys(_ALWAYS.split(), range(8, 99)),
    **dict.fromkeys(_SEGMENTS, range(9, 99)),
    "UseParNewGC": range(8, 10),
    "UseConcMarkSweepGC": range(8, 15),
    "CMSInitiatingOccupancyFraction": range(8, 15),
    "UseParallelOldGC": range(8, 16),
    "UseBiasedLocking": range(8, 19),
    "OldSize": range(8, 25),
    "GCLockerRetryAllocationCount": range(8, 25),
    "LoopStripMiningIter": range(10, 99),
    "UseZGC": range(11, 99),
    "UseShenandoahGC": range(12, 99),
    "G1PeriodicGCInterval": range(12, 99),
    "MinHeapSize": range(13, 99),
    "SoftMaxHeapSize": range(13, 99),
}
"""In which each flag is recognized."""
_COLLECTORS = {
    "UseSerialGC": "Serial",
    "UseParallelGC": "Parallel",
    "UseParallelOldGC": "Parallel",
    "UseConcMarkSweepGC": "CMS",
    "UseParNewGC": "CMS",
    "UseG1GC": "G1",
    "UseZGC": "ZGC",
    "UseShenandoahGC": "Shenandoah",
}
_SHORT = {
    "-Xmx": ("MaxHeapSize",),
    "-Xms": ("InitialHeapSize", "MinHeapSize"),
    "-Xmn": ("NewSize", "MaxNewSize"),
}
Flags = dict[str, int]


def settings(machine: Machine, options: Sequence[str]) -> Settings:
    flags = _flags(machine.release, options)
    chosen = {name for flag, name in _COLLECTORS.items() if flags.get(flag)}
    require(len(chosen) <= 1, "Multiple garbage collectors selected")
    server = machine.cpus >= 2 and machine.memory_bytes >= 1792 * MIB
    collector = min(chosen, default="Serial" if not server else "G1" if machine.release > 8 else "Parallel")
    heap, initial = _heap(machine, flags)
    young = (flags.get("NewSize"), flags.get("MaxNewSize"))
    if collector in ("ZGC", "Shenandoah"):
        young = (None, None)
    threads, concurrent = _threads(machine, collector, flags)
    result = Settings(collector, heap, initial, young, threads, concurrent)
    if max(young[0] or 0, young[1] or 0) >= heap:
        result.warnings |= {"no room for an old generation", "NewSize is over the initial heap"}
    if collector != "G1" and "InitialHeapSize" in flags and (young[0] or 0) >= initial:
        result.warnings.add("NewSize is over the initial heap")
    if machine.release > 9 and flags.get("UseCountedLoopSafepoints") and _strip(collector, flags) == 0:
        result.warnings.add("LoopStripMiningIter must be at least 1")
    if machine.release >= 15 and "UseBiasedLocking" in flags:
        result.warnings.add("UseBiasedLocking was deprecated")
    largest = 512 if machine.release >= 18 else 32
    require(
        machine.release == 8 or flags.get("G1HeapRegionSize", 0) <= largest * MIB, "Region size out of range"
    )
    result.others = {**_outside_the_heap(machine, flags), **_switches(machine, collector, flags)}
    result.others |= _g1(machine, heap, flags) if collector == "G1" else {}
    result.others["soft limit"] = flags.get("SoftMaxHeapSize", heap)
    result.others["properties"] = dict(each.split("=") for each in options if each.startswith("-D"))
    result.others["async log"] = "-Xlog:async" in options and any(o.startswith("-Xlog:gc") for o in options)
    return result


def _flags(release: int, options: Sequence[str]) -> Flags:
    """The last of each counts."""
    flags: Flags = {}
    for option in options:
        if option[:4] in _SHORT:
            flags |= dict.fromkeys(_SHORT[option[:4]], size(option[4:]))
        elif option.startswith("-XX:"):
            name, _, value = option[4:].lstrip("+-").partition("=")
            require(release in RELEASES.get(name, ()), f"Unrecognized VM option {name}")
            if name == "GCLockerRetryAllocationCount":
                require(flags.get("UnlockDiagnosticVMOptions"), "The unlock option must precede it")
            if name == "UseZGC" and release < 15:
                require(flags.get("UnlockExperimentalVMOptions"), "The unlock option must precede it")
            flags[name] = size(value.removesuffix(".0")) if value else option[4] == "+"
        elif option.startswith("-Xlog:"):
            require(release >= (17 if option == "-Xlog:async" else 9), f"Invalid -Xlog option {option}")
        else:
            require(option.startswith("-D"), f"Unrecognized option {option}")
    return flags


def _heap(machine: Machine, flags: Flags) -> tuple[int, int]:
    least = flags.get("MinHeapSize", 0) if machine.release >= 13 else 0
    asked = max(least, flags.get("InitialHeapSize", 0))
    heap = flags.get("MaxHeapSize") or max(
        asked, machine.memory_bytes * flags.get("MaxRAMPercentage", 25) // 100
    )
    share = flags.get("InitialRAMPercentage", 100 / 64)
    initial = flags.get("InitialHeapSize") or max(least, min(heap, int(machine.memory_bytes * share / 100)))
    require(initial <= heap, "Initial heap size set to a larger value than the maximum heap size")
    require(least <= initial, "Incompatible minimum and initial heap sizes specified")
    require(flags.get("SoftMaxHeapSize", 0) <= heap, "SoftMaxHeapSize must be at most the maximum heap size")
    return heap, initial


def _threads(machine: Machine, collector: str, flags: Flags) -> tuple[int, int | None]:
    if collector == "Serial":
        return 1, None
    cpus = machine.cpus
    default = cpus if cpus <= 8 else 8 + (cpus - 8) * 5 // 8
    default = {"Shenandoah": max(1, cpus // 2), "ZGC": -(-cpus * 6 // 10)}.get(collector, default)
    threads = flags.get("ParallelGCThreads", default)
    require(threads > 0, "This collector can not be combined with -XX:ParallelGCThreads=0")
    if collector == "Parallel":
        return threads, None
    by_default = {"Shenandoah": cpus // 4, "ZGC": -(-cpus // 4)}.get(collector, (threads + 2) // 4)
    concurrent = flags.get("ConcGCThreads", max(1, by_default))
    if collector == "Shenandoah" and not {"ParallelGCThreads", "ConcGCThreads"} <= flags.keys():
        # The one that was left to the JVM gives way.
        if "ConcGCThreads" in flags:
            return max(threads, concurrent), concurrent
        return threads, min(threads, concurrent)
    checked = {"G1": machine.release < 21, "CMS": machine.release > 8, "Shenandoah": True}
    require(concurrent <= threads or not checked.get(collector), "ConcGCThreads is over ParallelGCThreads")
    return threads, concurrent


def _g1(machine: Machine, heap: int, flags: Flags) -> dict[str, object]:
    goal_ms, region = flags.get("MaxGCPauseMillis", 200), flags.get("G1HeapRegionSize")
    if "GCPauseIntervalMillis" in flags:
        require("MaxGCPauseMillis" in flags, "GCPauseIntervalMillis cannot be set without MaxGCPauseMillis")
        require(goal_ms < flags["GCPauseIntervalMillis"], "MaxGCPauseMillis must be under the interval")
    if region and machine.release >= 17:
        # Two hold the archived objects, or one from Java 21 on.
        require(heap > (2 if machine.release < 21 else 1) * region, "GC triggered before initialization")
    return {
        "goal": goal_ms,
        "region": min(region, 32 * MIB if machine.release == 8 else region) if region else None,
        "periodic": flags.get("G1PeriodicGCInterval", 0),
    }


def _outside_the_heap(machine: Machine, flags: Flags) -> dict[str, object]:
    code = flags.get("ReservedCodeCacheSize", (240 if flags.get("TieredCompilation", True) else 48) * MIB)
    require(code <= 2 * GIB, "Invalid ReservedCodeCacheSize")
    classes, metaspace = flags.get("CompressedClassSpaceSize", GIB), flags.get("MaxMetaspaceSize", 1 << 62)
    require(classes <= (4 if machine.release >= 24 else 3) * GIB, "CompressedClassSpaceSize is out of range")
    # Where all three segments are given, they are the size of the cache.
    segments = sum(flags[name] for name in _SEGMENTS) if set(_SEGMENTS) <= flags.keys() else 0
    if segments and "ReservedCodeCacheSize" in flags and code >= 240 * MIB:
        require(segments == code, "Invalid code heap sizes")
    return {
        "code cache": segments if segments and code >= 240 * MIB else code,
        "class space": min(classes, metaspace * 4 // 5),
        "metaspace": metaspace,
        "threshold": min(metaspace, flags.get("MetaspaceSize", 21 * MIB)),
        "direct": flags.get("MaxDirectMemorySize"),
    }


def _strip(collector: str, flags: Flags) -> int:
    return flags.get("LoopStripMiningIter", 1000 if collector in ("G1", "ZGC", "Shenandoah") else 0)


def _switches(machine: Machine, collector: str, flags: Flags) -> dict[str, object]:
    release, concurrent = machine.release, collector in ("G1", "ZGC", "Shenandoah")
    references = release >= {"G1": 11, "Parallel": 17}.get(collector, 99)
    ignored = bool(flags.get("DisableExplicitGC"))
    return {
        "ignores System.gc()": ignored,
        "concurrent System.gc()": collector in ("G1", "CMS")
        and bool(flags.get("ExplicitGCInvokesConcurrent")),
        "references": collector != "Serial" and bool(flags.get("ParallelRefProcEnabled", references)),
        "polls in loops": bool(flags.get("UseCountedLoopSafepoints", concurrent and release >= 10)),
        "biased": bool(flags.get("UseBiasedLocking", release < 15)),
        "touches": bool(flags.get("AlwaysPreTouch")),
        "retries": flags.get("GCLockerRetryAllocationCount", 2),
    }
