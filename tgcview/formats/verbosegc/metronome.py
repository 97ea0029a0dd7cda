"""The stanzas of the metronome policy, which has no exclusive pairs."""

from tgcview.events import gc, vm
from tgcview.formats.verbosegc.elements import Element
from tgcview.formats.verbosegc.modern import references
from tgcview.formats.verbosegc.planner import Planner
from tgcview.formats.verbosegc.slots import Slot


def heartbeat(p: Planner, op: Element) -> list[Slot | None]:
    access = op.find("exclusiveaccess-info")
    return [
        p.make(
            gc.Quanta,
            time_s=p.time(op),
            serial=p.integer(op, "id"),
            text=p.text,
            count=count,
            mean_ms=mean_ms,
            max_ms=p.real(quanta, "maxTimeMs") or mean_ms,
            mean_time_to_stop_ms=p.real(access, "meanTimeMs"),
            max_time_to_stop_ms=p.real(access, "maxTimeMs"),
            free_bytes=p.integer(op.find("free-mem"), "meanBytes"),
        )
        for quanta in op.all("quanta")
        if (count := p.integer(quanta, "quantumCount")) and (mean_ms := p.real(quanta, "meanTimeMs"))
    ]


def synchronous(p: Planner, op: Element) -> list[Slot | None]:
    info, duration, end_s = op.find("syncgc-info"), p.real(op, "timems"), p.time(op)
    collection = p.make(
        gc.Collection,
        type="global",
        duration_ms=duration,
        references=p.several([references(p, child) for child in op.children]),
    )
    pause = p.make(
        gc.Pause,
        time_s=p.call(lambda end_s, ms: end_s - ms / 1000, end_s, duration),
        end_s=end_s,
        serial=p.integer(op, "id"),
        text=p.text,
        collections=p.several([collection]),
        warnings=p.several([warning.get("details") for warning in op.all("warning")]),
        duration_ms=duration,
        cause=cause(info.get("reason")),
        safepoint=p.make(gc.Safepoint, time_to_stop_ms=p.real(info, "exclusiveaccessTimeMs")),
        requested_bytes=p.integer(info, "totalBytesRequested"),
    )
    return [pause]


def cause(reason: str | None) -> str | None:
    return {"system GC": "explicit", "out of memory": "allocation failure"}.get(reason or "", reason)


def out_of_memory(p: Planner, stanza: Element) -> list[Slot | None]:
    return [
        p.call(
            lambda time_s: vm.Incident(time_s, "out-of-memory", "The heap ran out of memory"), p.time(stanza)
        )
    ]
