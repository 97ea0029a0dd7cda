"""HotSpot's options, apart from the heap's sizes."""

from tgcview.analysis.advice.common import raise_limit, rare_rmi_collections
from tgcview.analysis.advice.intents import Area, FewerGcThreads, LargerRegions, MoreRoom, Setting, Switch
from tgcview.analysis.advice.options import GIB, MIB, Editor, rounded_up, spelled
from tgcview.analysis.advice.setup import Setup
from tgcview.analysis.advice.sizing import YOUNG, largest_region

_STOPPING_COLLECTORS = {"serial": "UseSerialGC", "parallel": "UseParallelGC", "cms": "UseConcMarkSweepGC"}
_OF_THOSE_COLLECTORS = r"-XX:\+Use(?:Serial|Parallel(?:Old)?|ParNew|ConcMarkSweep)GC$|-XX:[+-]?(?:Use)?CMS"
_PARALLEL, _CONCURRENT = "-XX:ParallelGCThreads=", "-XX:ConcGCThreads="
_ONLY_G1_CHECKS = "-XX:GCPauseIntervalMillis=|-XX:G1HeapRegionSize="
_LOGS = r"-Xlog(?!:async|:disable)|-verbose:gc|-XX:\+PrintGC"
DEFAULT_PAUSE_GOAL_MS = 200
_SHORTEST_GOAL_MS = 50
"""A goal that G1 still cannot meet leaves the young generation at its smallest."""


def apply(setup: Setup, editor: Editor, intent: Setting) -> None:
    collector, java = setup.collector, setup.java
    match intent:
        case FewerGcThreads(most):
            _fewer_threads(setup, editor, most)
        case LargerRegions(object_bytes) if collector == "g1":
            _larger_regions(setup, editor, object_bytes)
        case MoreRoom(area, seen_bytes):
            _more_room(setup, editor, area, seen_bytes)
        case Switch.SHORTER_PAUSE_COLLECTOR if collector in _STOPPING_COLLECTORS:
            editor.remove(f"{_OF_THOSE_COLLECTORS}|{YOUNG}|{_CONCURRENT}|{_ONLY_G1_CHECKS}")
            if editor.number(_PARALLEL) == 0:
                editor.remove(_PARALLEL)
            if not editor.known:
                editor.set_flag(_STOPPING_COLLECTORS[collector], False)
                if collector == "parallel" and setup.before_java_15:
                    editor.set_flag("UseParallelOldGC", False)
                if collector == "cms" and setup.vm.before_java_9:
                    editor.set_flag("UseParNewGC", False)
            editor.set_flag("UseG1GC")
        case Switch.LONGER_PAUSE_GOAL if collector == "g1" and editor.known:
            goal_ms = editor.number("-XX:MaxGCPauseMillis=") or DEFAULT_PAUSE_GOAL_MS
            longer_ms = min(4 * goal_ms, max(DEFAULT_PAUSE_GOAL_MS, 2 * goal_ms))
            editor.set_value("MaxGCPauseMillis", max(_SHORTEST_GOAL_MS, longer_ms))
            editor.remove("-XX:GCPauseIntervalMillis=")
        case Switch.MORE_CONCURRENT_THREADS if collector in ("g1", "zgc", "shenandoah"):
            _more_concurrent_threads(setup, editor)
        case Switch.CONCURRENT_SYSTEM_GC if collector in ("g1", "cms"):
            editor.set_flag("ExplicitGCInvokesConcurrent")
        case Switch.HEED_SYSTEM_GC:
            if editor.enabled("DisableExplicitGC"):
                editor.remove(r"-XX:\+DisableExplicitGC$")
            elif not editor.known:
                editor.set_flag("DisableExplicitGC", False)
        case Switch.RARE_RMI_GC:
            rare_rmi_collections(editor)
        case Switch.NO_IDLE_GC if collector == "g1" and java >= 12:
            editor.set_value("G1PeriodicGCInterval", 0)
        case Switch.BUFFERED_LOG if java >= 17 and not editor.given("-Xlog:async"):
            if editor.given(_LOGS) or not editor.known:
                editor.set("-Xlog:async")
        case Switch.PARALLEL_REFERENCES if collector in ("g1", "parallel", "cms") and (setup.cpus or 2) > 1:
            default = collector != "cms" and java >= (11 if collector == "g1" else 17)
            old_parallel = collector != "g1" and setup.before_java_15
            given = editor.enabled("ParallelRefProcEnabled")
            if given is False or (given is None and not default and (setup.vm.version or old_parallel)):
                editor.set_flag("ParallelRefProcEnabled")
        case Switch.POLL_IN_LOOPS:
            _poll_in_loops(setup, editor)
        case Switch.NO_BIASED_LOCKING if java < 18:
            if java < 15:
                editor.set_flag("UseBiasedLocking", False)
            else:  # It is off by default, and either form of the flag brings a warning.
                editor.remove("-XX:[+-]UseBiasedLocking$")
        case Switch.PRE_TOUCH:
            editor.set_flag("AlwaysPreTouch")
        # From Java 22, G1 pins regions in place of waiting, and Java 25 has no such limit at all.
        case Switch.MORE_GCLOCKER_RETRIES if java < (22 if collector == "g1" else 25):
            retries = editor.number("-XX:GCLockerRetryAllocationCount=") or 2
            editor.set_flag("UnlockDiagnosticVMOptions")
            editor.set_value("GCLockerRetryAllocationCount", max(100, 4 * retries))


def _poll_in_loops(setup: Setup, editor: Editor) -> None:
    # A log with no version is in the unified format, which came with Java 9. The releases in use are 11 or later.
    strips = setup.java >= 10 or not setup.vm.version
    given = editor.enabled("UseCountedLoopSafepoints")
    if given or (given is None and strips and setup.collector not in _STOPPING_COLLECTORS):
        return
    editor.set_flag("UseCountedLoopSafepoints")
    if strips and not editor.number("-XX:LoopStripMiningIter="):
        editor.set_value("LoopStripMiningIter", 1000)


def _fewer_threads(setup: Setup, editor: Editor, most: int) -> None:
    if setup.collector in ("serial", "epsilon"):
        return
    concurrent = editor.number(_CONCURRENT) or setup.vm.concurrent_threads
    if setup.collector == "zgc":
        if (concurrent or 0) > most:
            editor.set_value("ConcGCThreads", most)
            editor.remove("-XX:Z(?:Young|Old)GCThreads=")
    # Without a count, the JVM has chosen one that suits its CPUs.
    elif (editor.number(_PARALLEL) or setup.vm.gc_threads or 0) > most:
        editor.set_value("ParallelGCThreads", most)
        may_be_more = (
            (editor.number(_CONCURRENT) or 0) > most if editor.known else (concurrent or most + 1) > most
        )
        if setup.collector != "parallel" and (may_be_more or setup.collector == "shenandoah"):
            editor.set_value("ConcGCThreads", max(1, (most + 2) // 4))


def _more_concurrent_threads(setup: Setup, editor: Editor) -> None:
    """Half of the CPUs at most, since the application runs beside them."""
    cpus = setup.cpus or 1
    base = (editor.number(_PARALLEL) if setup.collector == "g1" else None) or cpus
    now = editor.number(_CONCURRENT) or setup.vm.concurrent_threads or max(1, (base + 2) // 4)
    # Both other collectors refuse more of them than of their parallel threads.
    parallel = editor.number(_PARALLEL) or setup.vm.gc_threads or cpus // 2
    count = min(2 * now, cpus // 2, cpus if setup.collector == "zgc" else parallel)
    if count > now:
        editor.set_value("ConcGCThreads", count)


def _larger_regions(setup: Setup, editor: Editor, object_bytes: int | None) -> None:
    heap = editor.number("-Xmx|-XX:MaxHeapSize=") or setup.heap_bytes
    if not heap:
        return
    default = min(32 * MIB, max(MIB, _power_of_two(heap // 2048)))
    now = setup.vm.region_bytes or editor.number("-XX:G1HeapRegionSize=") or default
    largest = min((512 if setup.java >= 18 else 32) * MIB, largest_region(heap))
    needed = _power_of_two(2 * (object_bytes or 0))
    size = min(largest, max(needed, 4 * now))
    if size > now and size >= needed:
        editor.set_value("G1HeapRegionSize", spelled(size))


def _power_of_two(at_least: int) -> int:
    return 1 << max(0, at_least - 1).bit_length()


def _more_room(setup: Setup, editor: Editor, area: Area, seen_bytes: int | None) -> None:
    metaspace_limit = editor.number("-XX:MaxMetaspaceSize=")
    match area:
        case Area.METASPACE_THRESHOLD:
            size = min(rounded_up(max(256 * MIB, 2 * (seen_bytes or 0))), metaspace_limit or 1 << 62)
            if size // MIB * MIB > max(21 * MIB, editor.number("-XX:MetaspaceSize=") or 0):
                editor.set_value("MetaspaceSize", spelled(size))
        # By default there is no limit, so there is none to raise.
        case Area.METASPACE if metaspace_limit or not editor.known:
            raise_limit(editor, "MaxMetaspaceSize", seen_bytes)
        case Area.CLASS_SPACE:
            size = raise_limit(editor, "CompressedClassSpaceSize", GIB, 3 * GIB) or 0
            # The JVM shrinks the class space to fit into this limit.
            if size and metaspace_limit and metaspace_limit < 2 * size:
                editor.set_value("MaxMetaspaceSize", spelled(2 * size))
        case Area.CODE_CACHE:
            default = (48 if editor.enabled("TieredCompilation") is False else 240) * MIB
            if raise_limit(
                editor, "ReservedCodeCacheSize", seen_bytes or default, 2 * GIB, at_least=64 * MIB
            ):
                # The JVM refuses segments that do not add up to the whole.
                editor.remove("-XX:(?:NonProfiled|Profiled|NonNMethod)CodeHeapSize=|-Xmaxjitcodesize")
        case Area.DIRECT_BUFFERS:
            raise_limit(editor, "MaxDirectMemorySize", seen_bytes)
