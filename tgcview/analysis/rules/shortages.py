"""What to do about each kind of memory that can run out."""

from tgcview.analysis.advice.common import ignores_system_gc
from tgcview.analysis.advice.intents import Area, MoreRoom, Switch
from tgcview.analysis.out_of_memory import Shortage, limit_bytes, shortage
from tgcview.analysis.rules import finalizers, leak, metaspace, remedies
from tgcview.analysis.rules.base import Advice, RuleInput
from tgcview.analysis.rules.growth import STARTING_S
from tgcview.analysis.rules.heap_remedies import larger_heap


def advice(data: RuleInput) -> Advice:
    kinds = {shortage(error): error for _, error in reversed(data.out_of_memory)}
    other = next(
        (kind for _, error in data.out_of_memory if (kind := shortage(error)) is not Shortage.HEAP), None
    )
    if other and Shortage.HEAP not in kinds and not data.thrashed:
        return outside_the_heap(data, other, limit_bytes(kinds[other]))
    if data.exhausted_at is None and not data.out_of_memory:
        return Advice(
            "The collector needs more headroom for this rate of allocation.",
            (*larger_heap(data, 2), Switch.MORE_CONCURRENT_THREADS),
            allocation="young",
        )
    if data.evidence.gclocker_failures and not data.thrashed:
        return remedies.jni(data).led_by(
            "An allocation gave up waiting for the GCLocker, so the heap may have had room."
        )
    if finalizers.check(data):
        return Advice("Objects that wait for their finalizers filled it: see that finding first.")
    left = crash.heap_used_bytes if (crash := data.run.readings.crash) and crash.out_of_memory else None
    had_room = left is not None and left < (data.heap_bytes or 0) / 2
    if (had_room or "heap" in data.evidence.pressure.last_resorts) and not data.thrashed:
        return large_allocation(data).led_by(
            "The heap was not full, so the request was larger than the room left."
        )
    grew = leak.check(data)
    if grew and grew.severity != "info" and grew.span and grew.span[1] - grew.span[0] >= STARTING_S:
        return Advice(
            f"Live data kept growing, so a larger heap only buys time: see that finding. {_heap_dump(data)}"
        )
    return Advice(
        "Live data kept growing: see that finding first."
        if grew and grew.severity != "info"
        else "If live data kept growing, fix the leak.",
        larger_heap(data, 2),
        "If the work needs this much, try {}.",
        "" if data.limit_bytes else "If the work needs this much, raise -Xmx.",
        _heap_dump(data),
    )


def large_allocation(data: RuleInput) -> Advice:
    return Advice(
        "The error's stack trace shows which code asked.",
        larger_heap(data, 2),
        "If it needs that much, try {}.",
        "" if data.limit_bytes else "If it needs that much, raise -Xmx.",
    )


def _calls_ignored(data: RuleInput) -> bool:
    """The JDK calls System.gc() before it refuses a direct buffer, so a log with no such pause shows it too."""
    if data.options.known:
        return ignores_system_gc(data.options)
    # Netty counts its own buffers, and makes no such call.
    by_the_jdk = any("direct buffer memory" in error.title.lower() for _, error in data.out_of_memory)
    logged = data.hotspot and not data.vm.may_lack_pauses and bool(data.policy)
    concurrent = data.policy in ("zgc", "shenandoah")
    return by_the_jdk and logged and not concurrent and not data.evidence.explicit


def _heap_dump(data: RuleInput) -> str:
    if any(error.paths for _, error in data.out_of_memory):
        return "The heap dump shows what holds the memory."
    if data.run.vm and not data.hotspot:
        return (
            "By default, OpenJ9 writes a heap dump at an OutOfMemoryError, which shows what holds the memory."
        )
    vm = "" if data.hotspot else "On HotSpot, "
    return f"{vm}-XX:+HeapDumpOnOutOfMemoryError writes a heap dump, which shows what holds the memory."


def outside_the_heap(data: RuleInput, kind: Shortage, limit: int | None = None) -> Advice:
    lead, more = (
        "It is not the Java heap that ran out, so a larger one will not help.",
        "If it needs that much, try {}.",
    )
    loaders = f"{lead} Look for class loaders that are never released."
    match kind:
        case Shortage.ARRAY_LENGTH:
            return Advice(
                "One array or string was to be longer than Java allows, so no heap size helps. The error's stack"
                " trace shows which code asked for it."
            )
        case Shortage.DIRECT_BUFFERS if _calls_ignored(data):
            ignores = "ignores" if data.options.known else "seems to ignore: its log has no such collection"
            return Advice(
                f"{lead} Direct buffers rely on System.gc(), which this JVM {ignores}.",
                (Switch.HEED_SYSTEM_GC, Switch.CONCURRENT_SYSTEM_GC),
                after="If they are all in use, raise -XX:MaxDirectMemorySize.",
            )
        case Shortage.DIRECT_BUFFERS:
            room = MoreRoom(Area.DIRECT_BUFFERS, limit)
            text = f"{lead} Release direct buffers sooner."
            return Advice(text, (room,), more, "Or raise -XX:MaxDirectMemorySize.")
        case Shortage.METASPACE if (grew := metaspace.growth(data)) and grew.severity != "info":
            return Advice(f"{loaders} A higher -XX:MaxMetaspaceSize only buys time.")
        case Shortage.METASPACE:
            room = MoreRoom(Area.METASPACE, data.evidence.trends.metaspace_committed_bytes or None)
            return Advice(loaders, (room,), more, "Or raise -XX:MaxMetaspaceSize.")
        case Shortage.CLASS_SPACE:
            return Advice(
                loaders,
                (MoreRoom(Area.CLASS_SPACE),),
                more,
                "Or raise -XX:CompressedClassSpaceSize, to 3g at most.",
            )
        case Shortage.CODE_CACHE:
            return remedies.code_cache(data)
        case Shortage.THREADS:
            return Advice(
                f"{lead} Look for threads that never end, and check ulimit -u, the container's pids limit and -Xss."
            )
    return Advice(
        f"{lead} Find what takes native memory: threads, direct buffers, classes or a native library. Then give the"
        " JVM more memory, or a smaller heap, and check ulimit -v and vm.max_map_count."
    )
