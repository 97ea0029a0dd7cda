"""Why the system refused HotSpot native memory, from the limits in its crash report."""

from tgcview import units
from tgcview.analysis.advice.options import MIB
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.analysis.rules.crash import circumstances, excluding, span_of
from tgcview.events.crash import CrashReport, RefusedMemory

_NEAR = 0.95
_LITTLE_BYTES = 256 * MIB
"""The kernel keeps a reserve, and the report is written a moment after the refusal."""
_MANY_THREADS = 5000
_HEAP_FRAMES = ("PageBasedVirtualSpace", "PSVirtualSpace", "VirtualSpace::expand_by", "Heap::")
_NO_LARGER_HEAP = "A larger Java heap will not help."


def explain(data: RuleInput, report: CrashReport, refused: RefusedMemory) -> Result:
    cause, advice = _cause(report, refused)
    heap = data.run.readings.heap[-1][1] if data.run.readings.heap else None
    facts = [
        f"It said: {refused.words.rstrip('.')}." if refused.words else "",
        circumstances(report),
        "The request was to grow the Java heap." * _for_the_heap(report, refused),
        f"The heap had {units.size(heap.total_bytes)} committed, of a limit of {units.size(data.heap_bytes)}."
        if heap and data.heap_bytes
        else "",
        f"The host had {units.size(refused.host_free_bytes)} left, of {units.size(refused.host_bytes)} and swap."
        if refused.host_bytes and refused.host_free_bytes is not None
        else "",
    ]
    title = f"The JVM died for lack of native memory{cause and f': {cause}'}"
    return Result("critical", title, " ".join(filter(None, facts)), Advice(advice), span_of(report))


def _for_the_heap(report: CrashReport, refused: RefusedMemory) -> bool:
    frames = " ".join(report.native_frames[:10])
    return "(mmap)" in refused.words and (
        "G1 virtual space" in refused.words or any(n in frames for n in _HEAP_FRAMES)
    )


def _cause(report: CrashReport, refused: RefusedMemory) -> tuple[str, str]:
    size, free, left = refused.size_bytes or 0, refused.host_free_bytes, refused.commit_left_bytes
    if refused.mappings and refused.max_mappings and refused.mappings >= _NEAR * refused.max_mappings:
        return f"it had {refused.mappings:,} of {refused.max_mappings:,} memory mappings", (
            f"Raise the limit: sysctl -w vm.max_map_count={4 * refused.max_mappings}. If they keep growing, look"
            " for threads or mapped files that are never closed."
        )
    if refused.is_32_bit:
        return "a 32-bit process has too little address space", "Use a 64-bit JVM, or lower -Xmx and -Xss."
    address = refused.address_limit_bytes
    if address and (refused.virtual_bytes or address) + size + _LITTLE_BYTES >= _NEAR * address:
        return f"ulimit -v is {units.size(address)}", (
            "Lift it (ulimit -v unlimited, or LimitAS= in systemd). A JVM reserves far more address space than it uses."
        )
    if (
        "thread" in refused.words.lower()
        or "stack guard" in refused.words
        or (refused.java_threads or 0) >= _MANY_THREADS
    ):
        count = f", with {refused.java_threads:,} running" if refused.java_threads else ""
        return f"there was no room for threads{count}", (
            "Look for threads that never end, and check ulimit -u, the container's pids limit and -Xss."
        )
    if free is not None and free < size + _LITTLE_BYTES:
        return "the host had none left", (
            "Give the host more RAM or swap, or lower -Xmx or what other processes take. If the JVM's own size kept"
            f" growing, -XX:NativeMemoryTracking=summary shows where. {_NO_LARGER_HEAP}"
        )
    if report.compiling and "Chunk" in refused.words:
        return "the JIT compiler asked for it", (
            f"If it is always {report.compiling} that is being compiled, add {excluding(report.compiling)}. Otherwise"
            " give the JVM more memory outside its heap."
        )
    if refused.data_limit_bytes:
        return f"ulimit -d is {units.size(refused.data_limit_bytes)}", (
            "Lift it (ulimit -d unlimited, or LimitDATA= in systemd), or lower -Xmx: the heap counts towards it."
        )
    if left is not None and -_LITTLE_BYTES < left < size + _LITTLE_BYTES:
        return "the host was at its commit limit", (
            "Under vm.overcommit_memory=2, memory counts once it is committed, used or not. Raise vm.overcommit_ratio,"
            " add swap, or lower -Xms and -Xmx."
        )
    lead = "Lower -Xmx to what the system can give" if _for_the_heap(report, refused) else "Lower -Xmx"
    return "", (
        f"{lead}, or give the JVM more memory. If the host had room, check ulimit -v and -d, vm.overcommit_memory and"
        f" vm.max_map_count. {_NO_LARGER_HEAP}"
    )
