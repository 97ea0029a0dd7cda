"""Runs made to order, as events."""

from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Span
from tgcview.analysis.snapshot import Status
from tgcview.events.gc import Collection, Copying, Heap, Pause
from tgcview.events.vm import VmInfo

MIB = 1 << 20
START = 1_772_366_400
"""12:00:00."""


def vm(**more):
    return VmInfo(
        **{"family": "openj9", "time_s": START, "policy": "gencon", "max_heap_bytes": 1000 * MIB, **more}
    )


def heap(used_mib):
    return Heap(int((1000 - used_mib) * MIB), 1000 * MIB)


def pause(at, kind="scavenge", after=100, before=None, ms=2.0, work=None, tenured=0, **more):
    copying = Copying(tenured_bytes=int(tenured * MIB)) if kind == "scavenge" else None
    before = min(1000, after + 200) if before is None else before
    collection = Collection(kind, ms, heap(before), heap(after), copying=copying, **(work or {}))
    return Pause(
        START + at, (collection,), (kind,), duration_ms=ms, **{"cause": "allocation failure", **more}
    )


def quiet(first=1, last=40):
    return [pause(at) for at in range(first, last + 1)]


def snapshot(*events):
    analyser = Analyser(Span())
    analyser.add(0, events if isinstance(events[0], VmInfo) else (vm(), *events))
    return analyser.snapshot(Status())


def found(*events):
    return {finding.id: finding for finding in snapshot(*events).findings}


def severities(*events):
    return {name: finding.severity for name, finding in found(*events).items()}
