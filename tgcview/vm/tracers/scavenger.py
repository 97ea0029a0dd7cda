"""scavengerSurvivalStats, scavengerMemoryStats, and the object histogram of scavenger."""

from collections import deque

import numpy as np

from tgcview.events import trace
from tgcview.events.trace_heap import ClassAges, ObjectHistogramTrace
from tgcview.formats.tgc.writing import scavenger as text
from tgcview.ti.hooks import HookEvent
from tgcview.vm.collectors.gencon import Gencon
from tgcview.vm.heap.objects import OLD
from tgcview.vm.tracers.view import Report, Reports, VmView
from tgcview.vm.tracers.walks import NAMES


def survival(view: VmView[Gencon], _: HookEvent) -> Reports:
    scavenge = view.collector.last_scavenge
    history = view.state.setdefault("history", deque(maxlen=text.HISTORY + 1))
    history.appendleft(trace.SurvivalTrace(scavenge.ages, scavenge.tenure_age))
    yield Report(history[0], text.survival(history))


def memory(view: VmView[Gencon], _: HookEvent) -> Reports:
    scavenge = view.collector.last_scavenge
    survivor, tenure = scavenge.survivor_caches, scavenge.tenure_caches
    record = trace.ScavengerMemoryTrace(
        flipped_bytes=scavenge.copying.flipped_bytes,
        flip_discarded_bytes=survivor.discarded_bytes,
        tenured_bytes=scavenge.copying.tenured_bytes or 0,
        tenure_discarded_bytes=tenure.discarded_bytes,
        flip_remainder_reuses=survivor.remainder_reuses,
        tenure_remainder_reuses=tenure.remainder_reuses,
        survivor_large_allocations=survivor.large_allocations,
        survivor_small_allocations=survivor.small_allocations,
        tenure_large_allocations=tenure.large_allocations,
        tenure_small_allocations=tenure.small_allocations,
    )
    yield Report(record, text.memory(record))


def histogram(view: VmView[Gencon], _: HookEvent) -> Reports:
    objects = view.objects
    rows = slice(objects.settled, objects.top)
    cells = objects.java_class[rows].astype(np.intp) * (OLD + 1) + objects.age[rows]
    table = np.bincount(cells, minlength=len(NAMES) * (OLD + 1)).reshape(len(NAMES), -1)[:, :OLD].tolist()
    found = [(sum(ages), name, ages) for name, ages in zip(NAMES, table, strict=True) if name and any(ages)]
    classes = tuple(ClassAges(name, tuple(ages)) for _, name, ages in sorted(found, reverse=True))
    by_age = tuple(sum(each.objects_by_age[age] for each in classes) for age in range(OLD))
    record = ObjectHistogramTrace(by_age, len(classes), classes)
    yield Report(record, text.histogram(record))
