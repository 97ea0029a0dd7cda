"""Why the application stood still. Each part of a stop has one cause."""

import enum
import re
from functools import lru_cache

from tgcview.events import causes, gc
from tgcview.events.gc import Pause, Safepoint


class Cause(enum.StrEnum):
    """The values are the ids in a JSON report."""

    YOUNG = "young-allocation"
    OLD = "old-generation-full"
    EARLY_CYCLES = "early-cycles"
    LARGE_OBJECTS = "large-objects"
    SYSTEM_GC = "system-gc"
    TOOL = "tool"
    OWN = "tgcview"
    METASPACE = "metaspace"
    CODE_CACHE = "code-cache"
    NATIVE_MEMORY = "native-memory"
    IDLE = "idle"
    JNI = "jni-critical"
    REFERENCES = "references"
    LOG = "log-writing"
    STARVED = "starved-gc-threads"
    STOPPING = "stopping-threads"
    SAFEPOINT = "safepoint"
    UNKNOWN = "unknown"


LABELS = {
    Cause.YOUNG: "young allocation",
    Cause.OLD: "a full old generation",
    Cause.EARLY_CYCLES: "global cycles begun early",
    Cause.LARGE_OBJECTS: "large objects",
    Cause.SYSTEM_GC: "System.gc()",
    Cause.TOOL: "a tool",
    Cause.OWN: "tgcview's own probes",
    Cause.METASPACE: "metaspace and classes",
    Cause.CODE_CACHE: "the code cache",
    Cause.NATIVE_MEMORY: "native memory",
    Cause.IDLE: "collection while idle",
    Cause.JNI: "JNI critical regions",
    Cause.REFERENCES: "reference processing",
    Cause.LOG: "writing the log",
    Cause.STARVED: "starved GC threads",
    Cause.STOPPING: "waiting for threads to stop",
    Cause.SAFEPOINT: "safepoints outside a collection",
    Cause.UNKNOWN: "collections with no logged cause",
}
ONE_GENERATION = ("optthruput", "optavgpause", "metronome", "shenandoah", "zgc")

SLOW_MS = 50
"""A shorter pause is not split further: CPU times come in ticks of 10 ms."""
_STARVED_CPUS = 0.6
_REFERENCES_PER_MS = 700
"""A reference takes a collector 0.3 to 1.5 microseconds, so this many fill most of a pause."""
_LARGE_BYTES = 1 << 20

_BY_WORD = {
    **dict.fromkeys(causes.EXPLICIT, Cause.SYSTEM_GC),
    **dict.fromkeys(causes.BY_TOOL, Cause.TOOL),
    **dict.fromkeys(causes.METASPACE, Cause.METASPACE),
    **dict.fromkeys(causes.CODE_CACHE, Cause.CODE_CACHE),
    **dict.fromkeys(causes.IDLE, Cause.IDLE),
    **dict.fromkeys(causes.ON_REQUEST, Cause.UNKNOWN),
    causes.OWN: Cause.OWN,
    causes.HUMONGOUS: Cause.LARGE_OBJECTS,
    causes.NATIVE_MEMORY: Cause.NATIVE_MEMORY,
    causes.GCLOCKER: Cause.JNI,
}
_YOUNG = Cause.YOUNG
"""Looking up an enum's member is slow, and most pauses need this one."""
_YOUNG_TYPES = frozenset({"scavenge", "scavenger", "partial gc", "young", "degenerated young"})
_TOOL_OPERATION = re.compile(
    "GC_HeapInspection|HeapDumper|PrintThreads|PrintJNI|FindDeadlocks|ClassLoaderStats|PrintMetadata"
    "|PrintClassHierarchy|ClassLoaderHierarchy|HeapWalk|HeapIterate|Dump(?:Hashtable|Touched)"
)


def label(cause: Cause, policy: str | None) -> str:
    flat = cause is Cause.OLD and (policy or "").lower() in ONE_GENERATION
    return "allocation" if flat else LABELS[cause]


def named(word: str | None) -> Cause | None:
    """The cause, if the VM's word for why it collected is enough to tell."""
    return Cause.METASPACE if word and "unloading" in word.lower() else _BY_WORD.get(word or "")


def trigger(pause: Pause, cycle: Cause | None) -> Cause:
    """What brought the collection on. `cycle` is what began the concurrent cycle in progress, if not allocation."""
    if cause := _BY_WORD.get(pause.cause):  # type: ignore[arg-type]
        return cause
    collections = pause.collections
    last = collections[-1] if collections else None
    if not last and not pause.cause:
        return Cause.SAFEPOINT
    if last and last.type in _YOUNG_TYPES:
        if not pause.warnings:
            return _YOUNG
        if gc.EVACUATION_FAILURE not in pause.warnings:
            return Cause.JNI if gc.PINNED in pause.warnings else _YOUNG
    if reason := pause.percolate_reason:
        return Cause.JNI if "JNI" in reason else named(reason) or Cause.OLD
    request, before = pause.requested_bytes or 0, collections[0].before if collections else None
    if before and request >= _LARGE_BYTES and before.free_bytes >= max(request, before.total_bytes / 10):
        return Cause.LARGE_OBJECTS
    if last and last.type in ("full", "degenerated", "young", "mixed"):
        return Cause.OLD
    if pause.cause == "allocation failure":
        return Cause.OLD
    if cycle or not (before and last and last.after and pause.cause == "concurrent mark finished"):
        return cycle or Cause.OLD
    # Only the whole heap's free bytes are read before a collection, and the nursery may have all of those.
    tenure, nursery = last.after.tenure_total_bytes, last.after.nursery_total_bytes
    return (
        Cause.EARLY_CYCLES if tenure and nursery and before.free_bytes - nursery > tenure / 2 else Cause.OLD
    )


def split(pause: Pause, cause: Cause) -> dict[Cause, float]:
    """The parts of a slow pause that were not the collection's ordinary work, and then that work."""
    parts, left_ms = {}, pause.duration_ms
    if cause in (Cause.OWN, Cause.TOOL):
        return {cause: left_ms}
    timed = [each.duration_ms for each in pause.collections if not each.type.startswith("concurrent ")]
    if timed and None not in timed:
        resizing_ms = sum(resize.duration_ms or 0 for resize in pause.resizes)
        # The VM writes its log between a collection's end and the application's release.
        if (outside_ms := left_ms - sum(filter(None, timed)) - resizing_ms) >= max(SLOW_MS / 2, left_ms / 4):
            parts[Cause.LOG], left_ms = outside_ms, left_ms - outside_ms
    user_ms, system_ms, wall_ms = pause.cpu_times_ms or (0, 0, 0)
    if wall_ms >= SLOW_MS and user_ms + system_ms < _STARVED_CPUS * wall_ms:
        parts[Cause.STARVED] = min(left_ms, wall_ms - user_ms - system_ms)
        left_ms -= parts[Cause.STARVED]
    if logged_ms := sum(each.reference_ms or 0 for each in pause.collections):
        parts[Cause.REFERENCES] = min(left_ms, logged_ms)
        left_ms -= parts[Cause.REFERENCES]
    elif sum(references(pause).values()) >= max(gc.MANY_REFERENCES, _REFERENCES_PER_MS * left_ms):
        cause = Cause.REFERENCES
    return {**parts, cause: left_ms}


def references(pause: Pause) -> dict[str, int]:
    """How many of each kind the collector looked at."""
    return {each.kind: each.candidates for c in pause.collections for each in c.references if each.candidates}


def of_safepoint(safepoint: Safepoint) -> Cause:
    """For the time at a safepoint that no logged pause accounts for."""
    return _of_operation(safepoint.operation or "")


@lru_cache(maxsize=256)
def _of_operation(operation: str) -> Cause:
    if operation == causes.OWN:
        return Cause.OWN
    if _TOOL_OPERATION.match(operation):
        return Cause.TOOL
    return Cause.SAFEPOINT
