"""The Java 6 form, where one <af>, <sys> or <con> holds a whole pause."""

from tgcview.events import gc
from tgcview.formats.verbosegc import metronome
from tgcview.formats.verbosegc.elements import MISSING, Element
from tgcview.formats.verbosegc.planner import Planner
from tgcview.formats.verbosegc.slots import Slot

_CAUSES = {"af": "allocation failure", "sys": "explicit", "con": "concurrent mark finished"}
_ACTIONS = {"expansion": "expand", "contraction": "contract"}


def interpret(p: Planner, stanza: Element) -> list[Slot | None]:
    if stanza.name == "gc":
        return [_realtime(p, stanza)]
    if stanza.name == "con" and stanza.get("event") != "collection":
        reason = stanza.find("kickoff").get("reason")
        return [p.make(gc.Work, time_s=p.time(stanza), kickoff_reason=reason, text=p.text)]
    times = stanza.all("time")
    access = next((time for time in times if "exclusiveaccessms" in time.places), MISSING)
    total_ms = p.real(next((time for time in times if "totalms" in time.places), MISSING), "totalms")
    stop_ms = p.real(access, "exclusiveaccessms")
    everything = list(stanza.walk())
    collections = []
    before = stanza
    for collection in stanza.all("gc"):
        collections.append(_collection(p, collection, before))
        before = collection
    work = {
        "time_s": p.time(stanza),
        "serial": p.integer(before, "totalid"),
        "text": p.text,
        "collections": p.several(collections),
        "cycles_ended": tuple(collection.get("type") or "unknown" for collection in stanza.all("gc")),
        "resizes": p.several([_resize(p, e) for e in everything if e.name in _ACTIONS]),
        "warnings": p.several([e.get("details") for e in everything if e.name == "warning"]),
        "percolate_reason": next(
            (e.get("reason") for e in everything if e.name == "percolating_collect"), None
        ),
    }
    if not total_ms:
        p.problems.add((stanza.line, f"<{stanza.name}> gives no total time"))
        return [p.make(gc.Work, **work)]
    safepoint = p.make(
        gc.Safepoint,
        time_to_stop_ms=stop_ms,
        mean_idle_ms=p.real(access, "meanexclusiveaccessms"),
        threads=p.integer(access, "threads"),
        last_thread=p.name(access, "lastthreadname") or p.name(access, "lastthreadtid"),
    )
    pause = p.make(
        gc.Pause,
        **work,
        duration_ms=p.call(lambda total, stop: max(0.0, round(total - stop, 3)), total_ms, stop_ms)
        or total_ms,
        cause=_CAUSES[stanza.name],
        safepoint=safepoint,
        requested_bytes=p.integer(stanza.find("minimum"), "requested_bytes"),
    )
    return [pause]


def _collection(p: Planner, element: Element, before: Element) -> Slot | None:
    times, moved, unloaded = (
        element.find("timesms"),
        element.find("compaction"),
        element.find("classunloading"),
    )
    duration = p.real(times, "total") or p.real(element.find("time"), "totalms")
    scavenged = element.get("type") == "scavenger"
    phases = {
        "scavenge": duration if scavenged else None,
        "mark": p.real(times, "mark"),
        "classunload": p.real(unloaded, "timetakenms"),
        "sweep": p.real(times, "sweep"),
        "compact": p.real(times, "compact") if moved else None,
    }
    cleared = element.find("refs_cleared")
    references = [
        p.make(gc.References, kind=kind, cleared=p.integer(cleared, kind))
        for kind in ("soft", "weak", "phantom")
        if cleared
    ]
    if queued := p.integer(element.find("finalization"), "objectsqueued"):
        references.append(p.make(gc.References, kind="finalizable", enqueued=queued))
    return p.make(
        gc.Collection,
        type=element.get("type") or "unknown",
        duration_ms=duration,
        before=_heap(p, before),
        after=_heap(p, element),
        copying=_copying(p, element) if scavenged else None,
        compaction=p.make(
            gc.Compaction,
            moved_objects=p.integer(moved, "movecount"),
            moved_bytes=p.integer(moved, "movebytes"),
            duration_ms=phases["compact"],
            reason=moved.get("reason"),
        ),
        phases=p.several([p.make(gc.Phase, name=name, duration_ms=ms) for name, ms in phases.items()]),
        references=p.several(references),
        class_unloading=p.make(
            gc.ClassUnloading,
            loaders=p.integer(unloaded, "classloaders"),
            classes=p.integer(unloaded, "classes"),
        ),
    )


def _tenured(element: Element, attribute: str) -> Element:
    """<tenured> names both the space and what a scavenge promoted."""
    return next((child for child in element.all("tenured") if attribute in child.places), MISSING)


def _heap(p: Planner, holder: Element) -> Slot | None:
    nursery, tenure = holder.find("nursery"), _tenured(holder, "freebytes")
    nursery_free, nursery_total = p.integer(nursery, "freebytes"), p.integer(nursery, "totalbytes")
    tenure_free, tenure_total = p.integer(tenure, "freebytes"), p.integer(tenure, "totalbytes")
    return p.make(
        gc.Heap,
        free_bytes=tenure_free and p.total(nursery_free, tenure_free),
        total_bytes=tenure_total and p.total(nursery_total, tenure_total),
        nursery_free_bytes=nursery_free,
        nursery_total_bytes=nursery_total,
        tenure_free_bytes=tenure_free,
        tenure_total_bytes=tenure_total,
        loa_free_bytes=p.integer(tenure.find("loa"), "freebytes"),
        loa_total_bytes=p.integer(tenure.find("loa"), "totalbytes"),
    )


def _copying(p: Planner, element: Element) -> Slot | None:
    flipped, tenured = element.find("flipped"), _tenured(element, "objectcount")
    return p.make(
        gc.Copying,
        flipped_bytes=p.integer(flipped, "bytes"),
        flipped_objects=p.integer(flipped, "objectcount"),
        tenured_bytes=p.integer(tenured, "bytes") or 0,
        tenured_objects=p.integer(tenured, "objectcount") or 0,
        failed_flip_bytes=p.integer(element.find("failed", "flipped"), "bytes"),
        failed_tenure_bytes=p.integer(element.find("failed", "tenured"), "bytes"),
        tenure_age=p.integer(element.find("nursery"), "tenureage"),
        tilt_percent=p.integer(element.find("scavenger"), "tiltratio"),
        aborted=any("aborted collection" in (w.get("details") or "") for w in element.all("warning")) or None,
    )


def _resize(p: Planner, element: Element) -> Slot | None:
    return p.make(
        gc.Resize,
        action=_ACTIONS[element.name],
        space=element.get("type"),
        amount_bytes=p.integer(element, "amount"),
        duration_ms=p.real(element, "timetaken"),
        reason=element.get("reason"),
    )


def _realtime(p: Planner, stanza: Element) -> Slot | None:
    """Metronome wrote its <gc> elements outside any pause."""
    summary = stanza.find("summary")
    quantum, access = summary.find("quantum"), summary.find("exclusiveaccess")
    common = {"time_s": p.time(stanza), "text": p.text}
    if (count := p.integer(summary, "quantumcount")) and (mean_ms := p.real(quantum, "meanms")):
        return p.make(
            gc.Quanta,
            **common,
            count=count,
            mean_ms=mean_ms,
            max_ms=p.real(quantum, "maxms") or mean_ms,
            mean_time_to_stop_ms=p.real(access, "meanms"),
            max_time_to_stop_ms=p.real(access, "maxms"),
            free_bytes=p.integer(summary.find("heap"), "meanfree"),
        )
    if duration := p.real(stanza.find("duration"), "timems"):
        return p.make(
            gc.Pause,
            **common,
            duration_ms=duration,
            cause=metronome.cause(stanza.find("details").get("reason")),
        )
    return p.make(gc.Work, **common, cycles_ended=("global",) if stanza.get("type") == "cycle end" else None)
