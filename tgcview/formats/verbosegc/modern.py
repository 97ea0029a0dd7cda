"""What the stanzas of a pause mean, in the form that VMs have written since Java 7."""

from tgcview.events import gc
from tgcview.formats.verbosegc.elements import MISSING, Element
from tgcview.formats.verbosegc.template import Recorder, Slot

_SYSTEM_CAUSES = {
    None: "explicit",
    "explicit not aggressive": "explicit",
    "vm idle": "idle",
    "native out of memory": "native memory",
    "rasdump": "dump",
    "prepare for checkpoint GC": "checkpoint",
}
_CAUSES = {
    "af-start": "allocation failure",
    "allocation-taxation": "allocation taxation",
    "concurrent-global-final": "concurrent mark finished",
    "concurrent-collection-start": "concurrent mark finished",
}
_COPYING_OPS = ("scavenge", "copy forward")


def interpret(r: Recorder, root: Element) -> list[Slot | None]:
    """A Pause if the stanzas end one, else the Work that they hold."""
    if not r.detail and all(map(_adds_no_figure, root.children)):
        return []
    start, end = root.find("exclusive-start"), root.find("exclusive-end")
    duration = r.real(end, "durationms")
    end_s = next(filter(None, map(r.time, reversed(root.children))), None)
    if duration and not start:
        time_s = r.call(lambda end_s, ms: end_s - ms / 1000, end_s, duration)
    else:
        time_s = next(filter(None, map(r.time, root.children)), None)
    everything = list(root.walk())
    work = {
        "time_s": time_s,
        "end_s": end_s,
        "serial": r.integer(root.children[-1], "id"),
        "collections": r.several(_collections(r, root, paused=bool(duration))),
        "cycles_ended": tuple(cycle.get("type") or "unknown" for cycle in root.all("cycle-end")),
        "resizes": r.several([_resize(r, e) for e in everything if e.name == "heap-resize"]),
        "warnings": r.several([_warning(r, e) for e in everything if e.name == "warning"]),
        "percolate_reason": root.find("percolate-collect").get("reason"),
        "kickoff_reason": root.find("concurrent-kickoff").find("kickoff").get("reason"),
        "text": r.TEXT,
    }
    if not duration:
        return [r.make(gc.Work, **work)]
    response = start.find("response-info")
    safepoint = r.make(
        gc.Safepoint,
        time_to_stop_ms=r.real(response, "timems"),
        mean_idle_ms=r.real(response, "idlems") if r.detail else None,
        threads=r.integer(response, "threads"),
        last_thread=r.name(response, "lastname"),
    )
    pause = r.make(
        gc.Pause,
        **work,
        duration_ms=duration,
        cause=_cause(root),
        safepoint=safepoint,
        requested_bytes=r.integer(root.find("af-start"), "totalBytesRequested"),
        satisfied=_satisfied(root),
        interval_ms=r.real(start, "intervalms"),
    )
    return [pause]


def _adds_no_figure(stanza: Element) -> bool:
    announces = stanza.name.startswith(("concurrent-", "trigger-")) or stanza.name == "cycle-start"
    return announces and not any(
        e.name == "warning" or e.get("type") in _COPYING_OPS or "unloading" in (e.get("reason") or "")
        for e in stanza.walk()
    )


def _cause(root: Element) -> str | None:
    for stanza in root.children:
        if stanza.name == "sys-start":
            return _SYSTEM_CAUSES.get(stanza.get("reason"), stanza.get("reason"))
        if stanza.name in _CAUSES:
            return _CAUSES[stanza.name]
    if root.find("cycle-start") and not root.find("gc-end"):
        return "concurrent kickoff"
    return None


def _satisfied(root: Element) -> bool | None:
    success = [*root.all("af-end")[::-1], MISSING][0].get("success")
    if success:
        return success == "true"
    if root.find("allocation-satisfied"):
        return True
    return False if root.find("allocation-unsatisfied") else None


def _warning(r: Recorder, warning: Element) -> Slot | str | None:
    details = warning.get("details")
    return r.call("{}: {}".format, details, r.name(warning, "threadname")) or details


def _resize(r: Recorder, resize: Element) -> Slot | None:
    return r.make(
        gc.Resize,
        action=resize.get("type"),
        space=resize.get("space"),
        amount_bytes=r.integer(resize, "amount"),
        duration_ms=r.real(resize, "timems"),
        reason=resize.get("reason"),
    )


def _collections(r: Recorder, root: Element, paused: bool) -> list[Slot | None]:
    """One for each pair of gc-start and gc-end, even if damage has removed one of the two."""
    found: list[Slot | None] = []
    group = Element("", root.pieces)

    def close() -> None:
        if group.children:
            found.append(_collection(r, group))
            group.children.clear()

    ended = False
    for stanza in root.children:
        # After class unloading, a heap-fixup follows the gc-end of the collection that it belongs to.
        if ended and stanza.name in ("concurrent-end", "gc-start", "allocation-stats", "gc-op", "gc-end"):
            close()
            ended = False
        if stanza.name == "concurrent-end":
            for op in stanza.all("gc-op"):
                copying = _copying(r, op) if op.get("type") in _COPYING_OPS else None
                # This op is logged inside the pause but ran before it, so it is not one of its phases.
                if copying or not paused:
                    phases = r.several([] if paused else [_phase(r, op)])
                    found.append(
                        r.make(
                            gc.Collection,
                            type=f"concurrent {stanza.get('type')}",
                            copying=copying,
                            phases=phases,
                        )
                    )
        elif stanza.name in ("gc-start", "allocation-stats", "gc-op", "heap-fixup", "gc-end"):
            once = stanza.name == "allocation-stats" or (
                stanza.name == "gc-op" and stanza.get("type") in _COPYING_OPS
            )
            if stanza.name == "gc-start" or (once and group.find(stanza.name, stanza.get("type"))):
                close()
            group.children.append(stanza)
            ended = ended or stanza.name == "gc-end"
    close()
    return found


def _collection(r: Recorder, group: Element) -> Slot | None:
    start, end = group.find("gc-start"), group.find("gc-end")
    copier = next((op for op in group.all("gc-op") if op.get("type") in _COPYING_OPS), MISSING)
    compact = group.find("gc-op", "compact")
    moved = compact.find("compact-info")
    return r.make(
        gc.Collection,
        type=start.get("type") or end.get("type") or copier.get("type") or "unknown",
        duration_ms=r.real(end, "durationms"),
        before=_heap(r, start.find("mem-info"), spaces=r.detail),
        after=_heap(r, end.find("mem-info"), spaces=True),
        allocation=_allocation(r, group.find("allocation-stats")),
        copying=_copying(r, copier) if copier else None,
        compaction=r.make(
            gc.Compaction,
            moved_objects=r.integer(moved, "movecount"),
            moved_bytes=r.integer(moved, "movebytes"),
            duration_ms=r.real(compact, "timems"),
            reason=moved.get("reason"),
        ),
        user_ms=r.real(end, "usertimems"),
        system_ms=r.real(end, "systemtimems"),
        stall_ms=r.real(end, "stalltimems"),
        **(_detail(r, group) if r.detail else {"references": _many_references(r, group)}),
    )


def _many_references(r: Recorder, group: Element) -> Slot | None:
    """A quick reading keeps only the counts that are large enough to explain a pause."""
    found = [e for op in group.all("gc-op") for e in op.children if e.name in ("references", "finalization")]
    counts = {e.get("type") or "finalizable": n for e in found if (n := r.integer(e, "candidates"))}
    return r.call(_if_many, tuple(counts), r.several(list(counts.values()))) if counts else None


def _if_many(kinds: tuple[str, ...], counts: tuple[int, ...]) -> tuple[gc.References, ...]:
    return tuple(map(gc.References, kinds, counts)) if sum(counts) >= gc.MANY_REFERENCES else ()


def _detail(r: Recorder, group: Element) -> dict[str, object]:
    unloaded = group.find("gc-op", "classunload").find("classunload-info")
    return {
        "phases": r.several([_phase(r, e) for e in group.children if e.name in ("gc-op", "heap-fixup")]),
        "references": r.several([references(r, e) for op in group.all("gc-op") for e in op.children]),
        "class_unloading": r.make(
            gc.ClassUnloading,
            loaders=r.integer(unloaded, "classloadersunloaded"),
            classes=r.integer(unloaded, "classesunloaded"),
        ),
        "gc_threads": r.integer(group.find("gc-end"), "activeThreads"),
    }


def _phase(r: Recorder, op: Element) -> Slot | None:
    return r.make(gc.Phase, name=op.get("type") or op.name, duration_ms=r.real(op, "timems"))


def references(r: Recorder, element: Element) -> Slot | None:
    if element.name not in ("references", "finalization"):
        return None
    return r.make(
        gc.References,
        kind=element.get("type") or "finalizable",
        candidates=r.integer(element, "candidates"),
        cleared=r.integer(element, "cleared"),
        enqueued=r.integer(element, "enqueued"),
    )


def _heap(r: Recorder, info: Element, spaces: bool) -> Slot | None:
    nursery = info.find("mem", "nursery") or info.find("mem", "eden")
    totals = {
        "free_bytes": r.integer(info, "free"),
        "total_bytes": r.integer(info, "total"),
        "survivor_total_bytes": r.integer(nursery.find("mem", "survivor"), "total"),
    }
    if not spaces:
        return r.make(gc.Heap, **totals)
    tenure, pending = info.find("mem", "tenure"), info.find("pending-finalizers")
    loa = tenure.find("mem", "loa")
    return r.make(
        gc.Heap,
        **totals,
        nursery_free_bytes=r.integer(nursery, "free"),
        nursery_total_bytes=r.integer(nursery, "total"),
        tenure_free_bytes=r.integer(tenure, "free"),
        tenure_total_bytes=r.integer(tenure, "total"),
        loa_free_bytes=r.integer(loa, "free"),
        loa_total_bytes=r.integer(loa, "total"),
        dark_matter_bytes=r.integer(tenure, "micro-fragmented"),
        macro_fragmented_bytes=r.integer(tenure, "macro-fragmented"),
        remembered_count=r.integer(info.find("remembered-set"), "count"),
        pending_finalizers=r.total(r.integer(pending, "system"), r.integer(pending, "default")),
    )


def _allocation(r: Recorder, stats: Element) -> Slot | None:
    consumer = stats.find("largest-consumer")
    return r.make(
        gc.Allocation,
        total_bytes=r.integer(stats, "totalBytes"),
        tlh_bytes=r.integer(stats.find("allocated-bytes"), "tlh"),
        discarded_bytes=r.integer(stats, "discardedBytes"),
        top_thread=r.name(consumer, "threadName"),
        top_thread_bytes=r.integer(consumer, "bytes"),
    )


def _copying(r: Recorder, op: Element) -> Slot | None:
    flipped = [copied for copied in op.all("memory-copied") if copied.get("type") != "tenure"]
    tenured = op.find("memory-copied", "tenure")
    nothing_tenured = 0 if op.get("type") == "scavenge" else None
    info = op.find("scavenger-info")
    return r.make(
        gc.Copying,
        flipped_bytes=r.total(*(r.integer(copied, "bytes") for copied in flipped)),
        flipped_objects=r.total(*(r.integer(copied, "objects") for copied in flipped)),
        tenured_bytes=r.integer(tenured, "bytes") or nothing_tenured,
        tenured_objects=r.integer(tenured, "objects") or nothing_tenured,
        failed_flip_bytes=r.integer(op.find("copy-failed", "nursery"), "bytes"),
        failed_tenure_bytes=r.integer(op.find("copy-failed", "tenure"), "bytes"),
        tenure_age=r.integer(info, "tenureage"),
        tilt_percent=r.integer(info, "tiltratio"),
        aborted=any("aborted collection" in (w.get("details") or "") for w in op.all("warning")) or None,
    )
