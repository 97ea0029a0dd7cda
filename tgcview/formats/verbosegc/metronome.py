"""The stanzas of the metronome policy, which has no exclusive pairs."""

from tgcview.events import gc, vm
from tgcview.formats.verbosegc.elements import Element
from tgcview.formats.verbosegc.modern import references
from tgcview.formats.verbosegc.template import Recorder, Slot


def heartbeat(r: Recorder, op: Element) -> list[Slot | None]:
    access = op.find("exclusiveaccess-info")
    return [
        r.make(
            gc.Quanta,
            time_s=r.time(op),
            serial=r.integer(op, "id"),
            text=r.TEXT,
            count=count,
            mean_ms=mean_ms,
            max_ms=r.real(quanta, "maxTimeMs") or mean_ms,
            mean_time_to_stop_ms=r.real(access, "meanTimeMs"),
            max_time_to_stop_ms=r.real(access, "maxTimeMs"),
            free_bytes=r.integer(op.find("free-mem"), "meanBytes"),
        )
        for quanta in op.all("quanta")
        if (count := r.integer(quanta, "quantumCount")) and (mean_ms := r.real(quanta, "meanTimeMs"))
    ]


def synchronous(r: Recorder, op: Element) -> list[Slot | None]:
    info, duration, end_s = op.find("syncgc-info"), r.real(op, "timems"), r.time(op)
    collection = r.make(
        gc.Collection,
        type="global",
        duration_ms=duration,
        references=r.several([references(r, child) for child in op.children]),
    )
    pause = r.make(
        gc.Pause,
        time_s=r.call(lambda end_s, ms: end_s - ms / 1000, end_s, duration),
        end_s=end_s,
        serial=r.integer(op, "id"),
        text=r.TEXT,
        collections=r.several([collection]),
        warnings=r.several([warning.get("details") for warning in op.all("warning")]),
        duration_ms=duration,
        cause=cause(info.get("reason")),
        safepoint=r.make(gc.Safepoint, time_to_stop_ms=r.real(info, "exclusiveaccessTimeMs")),
        requested_bytes=r.integer(info, "totalBytesRequested"),
    )
    return [pause]


def cause(reason: str | None) -> str | None:
    return {"system GC": "explicit", "out of memory": "allocation failure"}.get(reason or "", reason)


def out_of_memory(r: Recorder, stanza: Element) -> list[Slot | None]:
    return [
        r.call(
            lambda time_s: vm.Incident(time_s, "out-of-memory", "The heap ran out of memory"), r.time(stanza)
        )
    ]
