"""What each GC thread did: parallel, rootscantime, copyForward, writeOnceCompactTiming and balanced cardcleaning.

The collector runs on one thread. These tracers divide its work and its modelled time among the GC threads.
"""

from collections import Counter
from heapq import heapreplace

import numpy as np

from tgcview.events import trace_collector, trace_regions
from tgcview.events.trace_collector import ParallelTrace, RootTime, ThreadWork
from tgcview.formats.tgc.writing import collector as collector_text
from tgcview.formats.tgc.writing import threads as text
from tgcview.ti.hooks import HookEvent
from tgcview.vm import costs
from tgcview.vm.collectors.balanced import PARTIAL, Balanced
from tgcview.vm.collectors.base import Collector
from tgcview.vm.collectors.gencon import Gencon
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.heap.objects import Array
from tgcview.vm.hooks import PhaseEnded, RegionsTraced
from tgcview.vm.spaces.card_lists import count_cards
from tgcview.vm.tracers.view import Report, Reports, VmView, split_evenly

_CACHE_BYTES, _PACKET_OBJECTS, _SECTION_BYTES = 128 << 10, 512, 1 << 20
_ROOT_NAMES = {
    "THREADS": "threads",
    "CLASSES": "classes",
    "VM_CLASS_SLOTS": "vmclassslots",
    "CLASS_LOADERS": "classloaders",
    "STRING_TABLE": "stringtable",
    "JNI_GLOBAL": "jniglobalrefs",
    "JNI_WEAK": "jniweakglobalrefs",
    "MONITORS": "monitorrefs",
    "OBJECT_TAG_TABLE": "jvmtiobjecttagtables",
    "soft": "softrefs",
    "weak": "weakrefs",
    "finalizable": "unfinalizedobjects",
}


def _divide_work(phase_name: str, duration_ms: float, units: Array, threads: int) -> ParallelTrace:
    """The thread that is free first takes the next unit. Thread 0 also does what cannot be shared."""
    loads = [(0.0, thread, 0) for thread in range(threads)]
    for work in units[units > 0].tolist():
        load, thread, taken = loads[0]
        heapreplace(loads, (load + work, thread, taken + 1))
    longest = max(loads)[0]
    serial_ms = duration_ms * costs.serial_share(threads) if longest else duration_ms
    rows, idle_ms, finishing_ms = [], 0.0, 0.0
    for load, thread, taken in sorted(loads, key=lambda each: each[1]):
        own_ms = (duration_ms - serial_ms) * load / (longest or 1)
        busy_ms = own_ms + (0 if thread else serial_ms)
        rows.append(ThreadWork(thread, round(busy_ms, 3), round(max(0, duration_ms - busy_ms), 3), taken))
        if taken:
            finishing_ms += duration_ms - serial_ms - own_ms
        else:
            idle_ms += duration_ms - serial_ms
    stalls = (serial_ms * (threads - 1), idle_ms, finishing_ms) if phase_name == "scavenge" else ()
    return ParallelTrace(phase_name, tuple(rows), *(round(max(0.0, ms), 3) for ms in stalls))


def _caches(sizes: Array) -> Array:
    """The cost of filling each copy cache."""
    return np.bincount(np.cumsum(sizes) // _CACHE_BYTES, costs.copy_ms(1, sizes))


def scavenge(view: VmView[Gencon], _: HookEvent) -> Reports:
    done = view.collector.last_scavenge
    record = _divide_work(
        "scavenge", done.duration_ms, _caches(done.copied_sizes), view.runtime.options.gc_threads
    )
    yield Report(record, text.scavenge(record, view.gc_count, view.time_s))


def phase(view: VmView[Standard | Balanced], event: PhaseEnded) -> Reports:
    objects = view.objects
    if event.name == "copy forward":
        units = _caches(view.collector.increment.copied_sizes)
    elif event.name == "mark":
        slots = np.diff(objects.slot_start[1 : objects.top + 1])
        units = np.bincount(np.arange(len(slots)) // _PACKET_OBJECTS, 1 + slots)
    elif event.name == "sweep":
        units = np.bincount(objects.address[1 : objects.top] // _SECTION_BYTES)
    else:
        return
    record = _divide_work(event.name, event.duration_ms, units, view.runtime.options.gc_threads)
    yield Report(record, text.parallel(record))


def root_scan(view: VmView[Collector], _: HookEvent) -> Reports:
    increment, objects, threads = view.collector.increment, view.objects, view.runtime.options.gc_threads
    if increment.type == "quantum" and not increment.scanned_roots and not increment.references:
        return
    references: Counter[str] = Counter()
    if increment.scanned_roots:
        for roots in (*objects.roots, *objects.weak_roots):
            references[_ROOT_NAMES.get(roots.kind.name or "", "unknown")] += len(roots.rows)
        references["finalizableobjects"] = len(objects.references.finalizer_queue)
    references.update({_ROOT_NAMES[each.kind]: each.candidates or 0 for each in increment.references})
    stacks = {"threads": len(view.runtime.threads)}
    # Assign each kind of root to the least loaded thread, and split the remembered set evenly.
    micros: list[Counter[str]] = [Counter() for _ in range(threads)]
    for name, count in (+references).items():
        min(micros, key=Counter.total)[name] = round(1000 * costs.roots_ms(count, stacks.get(name, 0)))
    if slots := increment.remembered_slots:
        name = "scavengerememberedset" if increment.type == "scavenge" else "rememberedset"
        for own, share in zip(micros, split_evenly(slots, threads).tolist(), strict=True):
            own[name] = round(1000 * costs.remembered_ms(share))
    total: Counter[str] = Counter()
    for own in micros:
        total.update(own)
    *by_thread, overall = (
        [RootTime(n, t / 1000) for n, t in each.most_common()] for each in (*micros, total)
    )
    rows = (
        trace_collector.ThreadRoots(thread, own.total() / 1000, roots[0] if roots else None)
        for thread, (own, roots) in enumerate(zip(micros, by_thread, strict=True))
    )
    record = trace_collector.RootScanTrace(tuple(overall), tuple(rows))
    yield Report(record, text.root_scan(record, view.time_s, by_thread))


def cards(view: VmView[Collector], _: HookEvent) -> Reports:
    if isinstance(view.collector, Balanced):
        increment = view.collector.increment
        count = count_cards(increment.card_objects)
        total_ms = costs.roots_ms(len(increment.card_objects)) + costs.remembered_ms(
            increment.remembered_slots
        )
        rows = tuple(
            trace_collector.ThreadCards(thread, round(total_ms * own / (count or 1), 3), own)
            for thread, own in enumerate(split_evenly(count, view.runtime.options.gc_threads).tolist())
        )
        record = trace_collector.ThreadCardsTrace(round(total_ms, 3), count, rows)
        yield Report(record, collector_text.thread_cards(record, view.time_s))


def copy_forward(view: VmView[Balanced], event: RegionsTraced) -> Reports:
    """Objects not found from a root or a card count as work packets. Overflow, chain and depth stack are 0."""
    increment, objects, threads = view.collector.increment, view.objects, view.runtime.options.gc_threads
    if increment.type == PARTIAL:
        inside = np.append(False, event.chosen[view.collector.regions.of(objects.address[1 : objects.top])])
        rooted = len({*objects.root_rows()[inside[objects.root_rows()]].tolist()})
        counts = len(increment.card_objects), int(inside.sum()) - rooted, 0, 0, 0, rooted
        shares = np.column_stack([split_evenly(count, threads) for count in counts]).tolist()
        record = trace_regions.CopyForwardTrace(
            tuple(trace_regions.ThreadScans(thread, *row) for thread, row in enumerate(shares))
        )
        yield Report(record, text.copy_forward(record))


def compact_timing(view: VmView[Balanced], _: HookEvent) -> Reports:
    shares = view.collector.compacted[1]
    slowest_ms, rows = max(share.move_ms for share in shares), []
    for share in shares:
        steps = {
            "prepare": share.setup_ms,
            "move": slowest_ms,
            "move stall": slowest_ms - share.move_ms,
            "fix packets": share.fixup_ms,
            "fix roots": share.root_fixup_ms,
        }
        times = tuple(round(steps.get(step, 0.0), 3) for step in trace_regions.COMPACT_STEPS)
        rows.append(trace_regions.ThreadSteps(share.thread, times))
    record = trace_regions.CompactTimingTrace(tuple(rows))
    yield Report(record, collector_text.compact_timing(record))
