"""The Java 6 form, where one <af>, <sys> or <con> holds a whole pause."""

from tgcview.events import gc
from tgcview.formats.verbosegc import metronome
from tgcview.formats.verbosegc.elements import MISSING, Element
from tgcview.formats.verbosegc.template import Recorder, Slot

_CAUSES = {"af": "allocation failure", "sys": "explicit", "con": "concurrent mark finished"}
_ACTIONS = {"expansion": "expand", "contraction": "contract"}


def interpret(r: Recorder, stanza: Element) -> list[Slot | None]:
    if stanza.name == "gc":
        return [_realtime(r, stanza)]
    if stanza.name == "con" and stanza.get("event") != "collection":
        reason = stanza.find("kickoff").get("reason")
        return [r.make(gc.Work, time_s=r.time(stanza), kickoff_reason=reason, text=r.TEXT)]
    times = stanza.all("time")
    access = next((time for time in times if "exclusiveaccessms" in time.places), MISSING)
    total_ms = r.real(next((time for time in times if "totalms" in time.places), MISSING), "totalms")
    stop_ms = r.real(access, "exclusiveaccessms")
    everything = list(stanza.walk())
    collections = []
    before = stanza
    for collection in stanza.all("gc"):
        collections.append(_collection(r, collection, before))
        before = collection
    work = {
        "time_s": r.time(stanza),
        "serial": r.integer(before, "totalid"),
        "text": r.TEXT,
        "collections": r.several(collections),
        "cycles_ended": tuple(collection.get("type") or "unknown" for collection in stanza.all("gc")),
        "resizes": r.several([_resize(r, e) for e in everything if e.name in _ACTIONS]),
        "warnings": r.several([e.get("details") for e in everything if e.name == "warning"]),
        "percolate_reason": next(
            (e.get("reason") for e in everything if e.name == "percolating_collect"), None
        ),
    }
    if not total_ms:
        r.problems.append((1, f"<{stanza.name}> gives no total time"))
        return [r.make(gc.Work, **work)]
    safepoint = r.make(
        gc.Safepoint,
        time_to_stop_ms=stop_ms,
        mean_idle_ms=r.real(access, "meanexclusiveaccessms"),
        threads=r.integer(access, "threads"),
        last_thread=r.name(access, "lastthreadname") or r.name(access, "lastthreadtid"),
    )
    pause = r.make(
        gc.Pause,
        **work,
        duration_ms=r.call(lambda total, stop: max(0.0, round(total - stop, 3)), total_ms, stop_ms)
        or total_ms,
        cause=_CAUSES[stanza.name],
        safepoint=safepoint,
        requested_bytes=r.integer(stanza.find("minimum"), "requested_bytes"),
    )
    return [pause]


def _collection(r: Recorder, element: Element, before: Element) -> Slot | None:
    times, moved, unloaded = (
        element.find("timesms"),
        element.find("compaction"),
        element.find("classunloading"),
    )
    duration = r.real(times, "total") or r.real(element.find("time"), "totalms")
    scavenged = element.get("type") == "scavenger"
    phases = {
        "scavenge": duration if scavenged else None,
        "mark": r.real(times, "mark"),
        "classunload": r.real(unloaded, "timetakenms"),
        "sweep": r.real(times, "sweep"),
        "compact": r.real(times, "compact") if moved else None,
    }
    cleared = element.find("refs_cleared")
    references = [
        r.make(gc.References, kind=kind, cleared=r.integer(cleared, kind))
        for kind in ("soft", "weak", "phantom")
        if cleared
    ]
    if queued := r.integer(element.find("finalization"), "objectsqueued"):
        references.append(r.make(gc.References, kind="finalizable", enqueued=queued))
    return r.make(
        gc.Collection,
        type=element.get("type") or "unknown",
        duration_ms=duration,
        before=_heap(r, before),
        after=_heap(r, element),
        copying=_copying(r, element) if scavenged else None,
        compaction=r.make(
            gc.Compaction,
            moved_objects=r.integer(moved, "movecount"),
            moved_bytes=r.integer(moved, "movebytes"),
            duration_ms=phases["compact"],
            reason=moved.get("reason"),
        ),
        phases=r.several([r.make(gc.Phase, name=name, duration_ms=ms) for name, ms in phases.items()]),
        references=r.several(references),
        class_unloading=r.make(
            gc.ClassUnloading,
            loaders=r.integer(unloaded, "classloaders"),
            classes=r.integer(unloaded, "classes"),
        ),
    )


def _tenured(element: Element, attribute: str) -> Element:
    """<tenured> names both the space and what a scavenge promoted."""
    return next((child for child in element.all("tenured") if attribute in child.places), MISSING)


def _heap(r: Recorder, holder: Element) -> Slot | None:
    nursery, tenure = holder.find("nursery"), _tenured(holder, "freebytes")
    nursery_free, nursery_total = r.integer(nursery, "freebytes"), r.integer(nursery, "totalbytes")
    tenure_free, tenure_total = r.integer(tenure, "freebytes"), r.integer(tenure, "totalbytes")
    return r.make(
        gc.Heap,
        free_bytes=tenure_free and r.total(nursery_free, tenure_free),
        total_bytes=tenure_total and r.total(nursery_total, tenure_total),
        nursery_free_bytes=nursery_free,
        nursery_total_bytes=nursery_total,
        tenure_free_bytes=tenure_free,
        tenure_total_bytes=tenure_total,
        loa_free_bytes=r.integer(tenure.find("loa"), "freebytes"),
        loa_total_bytes=r.integer(tenure.find("loa"), "totalbytes"),
    )


def _copying(r: Recorder, element: Element) -> Slot | None:
    flipped, tenured = element.find("flipped"), _tenured(element, "objectcount")
    return r.make(
        gc.Copying,
        flipped_bytes=r.integer(flipped, "bytes"),
        flipped_objects=r.integer(flipped, "objectcount"),
        tenured_bytes=r.integer(tenured, "bytes") or 0,
        tenured_objects=r.integer(tenured, "objectcount") or 0,
        failed_flip_bytes=r.integer(element.find("failed", "flipped"), "bytes"),
        failed_tenure_bytes=r.integer(element.find("failed", "tenured"), "bytes"),
        tenure_age=r.integer(element.find("nursery"), "tenureage"),
        tilt_percent=r.integer(element.find("scavenger"), "tiltratio"),
        aborted=any("aborted collection" in (w.get("details") or "") for w in element.all("warning")) or None,
    )


def _resize(r: Recorder, element: Element) -> Slot | None:
    return r.make(
        gc.Resize,
        action=_ACTIONS[element.name],
        space=element.get("type"),
        amount_bytes=r.integer(element, "amount"),
        duration_ms=r.real(element, "timetaken"),
        reason=element.get("reason"),
    )


def _realtime(r: Recorder, stanza: Element) -> Slot | None:
    """Metronome wrote its <gc> elements outside any pause."""
    summary = stanza.find("summary")
    quantum, access = summary.find("quantum"), summary.find("exclusiveaccess")
    common = {"time_s": r.time(stanza), "text": r.TEXT}
    if (count := r.integer(summary, "quantumcount")) and (mean_ms := r.real(quantum, "meanms")):
        return r.make(
            gc.Quanta,
            **common,
            count=count,
            mean_ms=mean_ms,
            max_ms=r.real(quantum, "maxms") or mean_ms,
            mean_time_to_stop_ms=r.real(access, "meanms"),
            max_time_to_stop_ms=r.real(access, "maxms"),
            free_bytes=r.integer(summary.find("heap"), "meanfree"),
        )
    if duration := r.real(stanza.find("duration"), "timems"):
        return r.make(
            gc.Pause,
            **common,
            duration_ms=duration,
            cause=metronome.cause(stanza.find("details").get("reason")),
        )
    return r.make(gc.Work, **common, cycles_ended=("global",) if stanza.get("type") == "cycle end" else None)
