"""What to do about each cause of stopped time, other than ordinary allocation."""

import math
from collections.abc import Callable

from tgcview import units
from tgcview.analysis import stop_causes
from tgcview.analysis.advice.common import RMI_INTERVALS
from tgcview.analysis.advice.intents import Area, FewerGcThreads, LargerRegions, MoreRoom, Switch
from tgcview.analysis.advice.log_options import log_option
from tgcview.analysis.out_of_memory import Shortage, shortage
from tgcview.analysis.pressure import LARGE_BYTES
from tgcview.analysis.rules.base import Advice, RuleInput
from tgcview.analysis.rules.heap_remedies import lack_of_room
from tgcview.analysis.stop_causes import Cause

_RMI_INTERVAL_S = 3600


def large_objects(data: RuleInput) -> Advice:
    return _fewer_large_objects(data)._replace(allocation="large")


def _fewer_large_objects(data: RuleInput) -> Advice:
    text, request = "Split or reuse the large arrays.", data.evidence.pressure.worst_fragmented[0]
    if data.policy == "g1":
        return Advice(
            f"{text} G1 puts an object of half a region or more straight into the old generation.",
            (LargerRegions(data.evidence.trends.humongous_object_bytes),),
            "Or make the regions larger: {}.",
            "These are too large for any region size that suits this heap."
            if data.evidence.trends.humongous_object_bytes
            else "",
        )
    if data.hotspot or data.policy in ("balanced", "metronome"):
        return Advice(text)
    # In a tight heap, the balanced policy paused for longer than the compactions that it was to spare.
    if tight := lack_of_room(data):
        return tight.led_by(text)
    size = max(request // 2, LARGE_BYTES) >> 10
    return Advice(
        f"{text} -Xdump:stack:events=allocation,filter=#{size}k shows who allocates them.",
        (Switch.SPLIT_ARRAYS,),
        "Or use a policy that needs no contiguous room for an array: {}.",
    )


def system_gc(data: RuleInput) -> Advice:
    if data.vm.family == "simulated":
        return Advice("The workload calls System.gc().", (Switch.IGNORE_SYSTEM_GC,), "{} ignores the calls.")
    shortest_s, longest_s = data.evidence.explicit_gaps_s
    given_ms = min(filter(None, map(data.options.number, RMI_INTERVALS)), default=None)
    rmi_s = min(_RMI_INTERVAL_S, (given_ms or math.inf) / 1000)
    # RMI counts its interval from the end of the last collection.
    if 0.97 * rmi_s <= shortest_s <= longest_s <= 1.03 * rmi_s + 2 * data.evidence.explicit.most_ms / 1000:
        often = f"every {units.millis(1000 * rmi_s)}" if rmi_s < _RMI_INTERVAL_S else "once an hour"
        return Advice(
            f"The calls come {often}, as RMI's do.", (Switch.RARE_RMI_GC,), "Make that once a day: {}."
        )
    find = data.for_vm(
        "-Xdump:stack:events=fullgc prints the stack that asked for each global collection",
        "from Java 17, a flight recording's jdk.SystemGC events have its stack",
    )
    limit = data.options.number("-XX:MaxDirectMemorySize=")
    now = f" from its {units.size(limit)}" if limit else ""
    return Advice(
        f"Find the caller: {find}. If it is java.nio.Bits, direct buffers are at their limit: release them sooner,"
        f" or raise -XX:MaxDirectMemorySize{now}.",
        (Switch.CONCURRENT_SYSTEM_GC,),
        "Whoever calls, {} lets the application run meanwhile.",
        after=f"Ignore the calls ({data.for_vm('-Xdisableexplicitgc', '-XX:+DisableExplicitGC')}) only once direct"
        " buffers are ruled out: without the calls, they end in an OutOfMemoryError.",
    )


def tool(data: RuleInput) -> Advice:
    words = {*data.totals.pauses.ms_by_cause, *data.totals.safepoints.stopped_ms_by_operation}
    if words & {"Heap Inspection Initiated GC", "GC_HeapInspection"}:
        what = "takes class histograms (jmap -histo:live, jcmd GC.class_histogram)"
    elif words & {"Heap Dump Initiated GC", "HeapDumper", "dump"}:
        what = "takes heap dumps or class histograms"
    elif words & {"Diagnostic Command", "JvmtiEnv ForceGarbageCollection"}:
        what = "runs jcmd GC.run or forces collections"
    else:
        what = "takes thread dumps or other diagnostics"
    return Advice(
        f"Find the script or agent that {what}, and run it less often. No JVM option prevents these."
    )


def metaspace(data: RuleInput) -> Advice:
    if not data.hotspot:
        return Advice("Class loaders are made and dropped in large numbers. Reuse them.")
    kinds, trends = {shortage(error) for _, error in data.out_of_memory}, data.evidence.trends
    if (
        kinds & {Shortage.METASPACE, Shortage.CLASS_SPACE}
        or "metaspace" in data.evidence.pressure.last_resorts
    ):
        return Advice("The room for classes ran out: see that finding first.")
    seen = max(trends.metaspace_committed_bytes, *(int(used) for _, used in trends.metaspace.points), 0)
    return Advice(
        "Metaspace reached its threshold, not the heap.",
        (MoreRoom(Area.METASPACE_THRESHOLD, seen or None),),
        "Start with a higher one: {}.",
        "Look for classes that are generated or loaded again and again.",
    )


def code_cache(data: RuleInput) -> Advice:
    sizes = [each.limit_bytes for _, each in data.run.readings.incidents if each.kind == "code-cache-full"]
    return Advice(
        "Compiled code needs more room. The heap's size has no part in it.",
        (MoreRoom(Area.CODE_CACHE, next(filter(None, sizes), None)),),
        otherwise="Raise -XX:ReservedCodeCacheSize.",
        after="If it fills again, look for code that is generated without end.",
    )


def native_memory(data: RuleInput) -> Advice:
    return Advice(
        "The VM collects to unload classes and free what objects hold outside the heap, so a larger heap makes it"
        " worse. A javacore's NATIVEMEMINFO section shows what takes the native memory.",
        (Switch.HEAP_ABOVE_4_GIB,),
        "Classes, threads and monitors must lie in the lowest 4 GiB, as a heap of this size does too. Move it: {}.",
    )


def idle(_: RuleInput) -> Advice:
    return Advice(
        "The VM collects while the application is idle, to give memory back. That delays only a request that comes"
        " meanwhile.",
        (Switch.NO_IDLE_GC,),
        "If that matters more than the memory, use {}.",
    )


def jni(data: RuleInput) -> Advice:
    return Advice(
        "Native code holds arrays (GetPrimitiveArrayCritical, as in zip, image and crypto libraries) while the"
        " collector needs to move them. Pass it smaller pieces, or direct buffers.",
        (Switch.MORE_GCLOCKER_RETRIES,) if data.evidence.gclocker_failures else (),
        "Meanwhile, let an allocation wait longer before it fails: {}.",
    )


def references(data: RuleInput) -> Advice:
    stop = data.totals.stopped.longest_by_cause.get(Cause.REFERENCES)
    counts = stop_causes.references(stop.pause) if stop and stop.pause else {}
    kind = max(counts, key=counts.__getitem__, default=None)
    what = {None: "reference objects", "finalizable": "objects with a finalizer"}.get(
        kind, f"{kind} references"
    )
    return Advice(
        f"Each of the {what} is work for the collector, whatever the heap's size. Keep fewer, as in a cache with a"
        " bound in place of one that waits for the collector.",
        (Switch.PARALLEL_REFERENCES,),
        "Share that work among the GC threads: {}.",
    )


def log(data: RuleInput) -> Advice:
    return Advice(
        "The time lies outside the collection itself, where the VM writes its log and traces while the application"
        " waits.",
        (Switch.BUFFERED_LOG,),
        data.for_vm("{} makes fewer writes, though each still waits for the disk.", "Try {}."),
        after=f"Put the log on a local, quiet disk{data.for_vm(', and leave out any -Xtgc', '')}.",
    )


def blocked_by_log(data: RuleInput) -> bool:
    """Whether the longest wait of the GC threads lay between the phases, where the VM writes its log."""
    stop = data.totals.stopped.longest_by_cause.get(Cause.STARVED)
    if not stop or not stop.pause:
        return False
    pause = data.with_phases(stop.pause)
    phases = [phase.duration_ms for each in pause.collections for phase in each.phases]
    return bool(phases) and sum(phases) < pause.duration_ms / 10


def starved(data: RuleInput) -> Advice:
    cpus = data.setup.cpus
    if blocked_by_log(data):
        advice = log(data)
        return advice._replace(after=f"{advice.after} If that is not it, look for a CPU limit or swapping.")
    return Advice(
        "The GC threads were kept from running, so mend that before any size. Look outside the JVM: a CPU limit on"
        " the container, other busy processes, swapping or a stalled disk.",
        (FewerGcThreads(cpus),) if cpus else (),
        "Keep the threads within the CPUs: {}.",
    )


def stopping(data: RuleInput) -> Advice:
    look = data.for_vm(
        "Look at the slow thread's stack in a javacore (jcmd PID Dump.java) for a long JNI critical section or a huge"
        " array copy. -Xdump:java:events=slow takes one as it happens.",
        "-XX:+SafepointTimeout -XX:SafepointTimeoutDelay=50 names the slow thread. Look for a huge array copy or a"
        " memory-mapped file.",
    )
    if data.warned("gc-starved"):
        return Advice(
            f"The GC threads were short of CPU too, and a thread must run to stop: see that finding first. {look}"
        )
    return Advice(
        look,
        (Switch.POLL_IN_LOOPS,),
        "If it is in a long counted loop, {} lets it stop there.",
        after="If it is another thread each time, the host is short of CPU.",
    )


def safepoint(data: RuleInput) -> Advice:
    stop = data.totals.stopped.longest_by_cause.get(Cause.SAFEPOINT)
    if stop and stop.pause and stop.pause.collections:
        return Advice(
            "The collection was brief, but the JVM kept the threads stopped around it. Most often it was blocked in"
            " writing its log, or its counters in /tmp.",
            (Switch.BUFFERED_LOG,),
            after="Keep both on a local, quiet disk, and check the host for swapping.",
        )
    operation = (stop and stop.safepoint and stop.safepoint.operation) or ""
    if "Thread" in operation or "Stack" in operation:
        return Advice(
            "The application, a profiler or a monitoring agent asks for every thread's stack, as through"
            " ThreadMXBean.dumpAllThreads. Ask less often, for fewer frames, and without locked synchronizers,"
            " which walks the heap."
        )
    if "Redefine" in operation:
        return Advice(
            "An agent changes classes that are loaded. Have it do so at start-up, or in smaller batches."
        )
    if "Revoke" in operation:
        return Advice(
            "Biased locks are revoked as other threads take them.",
            (Switch.NO_BIASED_LOCKING,),
            otherwise="Leave out -XX:+UseBiasedLocking.",
        )
    return Advice("It is no collection, so no GC option helps. Look for what takes dumps or changes classes.")


def early_cycles(_: RuleInput) -> Advice:
    return Advice(
        "Concurrent global cycles begin while most of tenure is free, so no size helps. The VM misjudges when to"
        " begin: look for a fix in a later release.",
        (Switch.NO_EARLY_CYCLES,),
        "Until then, {} runs a global collection only when tenure is full, in one longer pause.",
    )


def unknown(data: RuleInput) -> Advice:
    return Advice(f"The log does not say why these collections ran. {log_option(data.vm, 'gc*')} does.")


BY_CAUSE: dict[Cause, Callable[[RuleInput], Advice]] = {
    Cause.EARLY_CYCLES: early_cycles,
    Cause.LARGE_OBJECTS: large_objects,
    Cause.SYSTEM_GC: system_gc,
    Cause.TOOL: tool,
    Cause.METASPACE: metaspace,
    Cause.CODE_CACHE: code_cache,
    Cause.NATIVE_MEMORY: native_memory,
    Cause.IDLE: idle,
    Cause.JNI: jni,
    Cause.REFERENCES: references,
    Cause.LOG: log,
    Cause.STARVED: starved,
    Cause.STOPPING: stopping,
    Cause.SAFEPOINT: safepoint,
    Cause.UNKNOWN: unknown,
}
