"""What the stanzas of a pause mean, in the form that VMs have written since Java 7."""

from tgcview.events import gc
from tgcview.formats.verbosegc.elements import MISSING, Element
from tgcview.formats.verbosegc.planner import Planner
from tgcview.formats.verbosegc.slots import Slot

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


def interpret(p: Planner, root: Element) -> list[Slot | None]:
    """A Pause if the stanzas end one, else the Work that they hold."""
    if not p.detail and all(map(_adds_no_figure, root.children)):
        return []
    start, end = root.find("exclusive-start"), root.find("exclusive-end")
    duration = p.real(end, "durationms")
    end_s = next(filter(None, map(p.time, reversed(root.children))), None)
    time_s: Slot | None
    if not (start or end) and (timed := _by_gc_end(p, root)):
        (time_s, duration), end_s = timed, None
    elif duration and not start:
        time_s = p.call(_started_s, end_s, duration)
    else:
        time_s = next(filter(None, map(p.time, root.children)), None)
    everything = list(root.walk())
    work = {
        "time_s": time_s,
        "end_s": end_s,
        "serial": p.integer(root.children[-1], "id"),
        "collections": p.several(_collections(p, root, paused=bool(duration))),
        "cycles_ended": tuple(cycle.get("type") or "unknown" for cycle in root.all("cycle-end")),
        "resizes": p.several([_resize(p, e) for e in everything if e.name == "heap-resize"]),
        "warnings": p.several([_warning(p, e) for e in everything if e.name == "warning"]),
        "percolate_reason": root.find("percolate-collect").get("reason"),
        "kickoff_reason": root.find("concurrent-kickoff").find("kickoff").get("reason"),
        "text": p.text,
    }
    if not duration:
        return [p.make(gc.Work, **work)]
    response = start.find("response-info")
    safepoint = p.make(
        gc.Safepoint,
        time_to_stop_ms=p.real(response, "timems"),
        mean_idle_ms=p.real(response, "idlems") if p.detail else None,
        threads=p.integer(response, "threads"),
        last_thread=p.name(response, "lastname"),
    )
    pause = p.make(
        gc.Pause,
        **work,
        duration_ms=duration,
        cause=_cause(root),
        safepoint=safepoint,
        requested_bytes=p.integer(root.find("af-start"), "totalBytesRequested"),
        satisfied=_satisfied(root),
        interval_ms=p.real(start, "intervalms"),
    )
    return [pause]


def _by_gc_end(p: Planner, root: Element) -> tuple[Slot, Slot] | None:
    """The start and length of a pause, for an excerpt that has no exclusive-start and exclusive-end."""
    duration = p.total(*(p.real(end, "durationms") for end in root.all("gc-end")))
    last_s = next(filter(None, map(p.time, root.all("gc-end")[::-1])), None)
    time_s = p.time(root.find("gc-start")) or p.call(_started_s, last_s, duration)
    return (time_s, duration) if time_s and duration else None


def _started_s(end_s: float, ms: float) -> float:
    return end_s - ms / 1000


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


def _warning(p: Planner, warning: Element) -> Slot | str | None:
    details = warning.get("details")
    return p.call("{}: {}".format, details, p.name(warning, "threadname")) or details


def _resize(p: Planner, resize: Element) -> Slot | None:
    return p.make(
        gc.Resize,
        action=resize.get("type"),
        space=resize.get("space"),
        amount_bytes=p.integer(resize, "amount"),
        duration_ms=p.real(resize, "timems"),
        reason=resize.get("reason"),
    )


def _collections(p: Planner, root: Element, paused: bool) -> list[Slot | None]:
    """One for each pair of gc-start and gc-end, even if damage has removed one of the two."""
    found: list[Slot | None] = []
    group = Element("", root.text)

    def close() -> None:
        if group.children:
            found.append(_collection(p, group))
            group.children.clear()

    ended = False
    for stanza in root.children:
        # After class unloading, a heap-fixup follows the gc-end of the collection that it belongs to.
        if ended and stanza.name in ("concurrent-end", "gc-start", "allocation-stats", "gc-op", "gc-end"):
            close()
            ended = False
        if stanza.name == "concurrent-end":
            for op in stanza.all("gc-op"):
                copying = _copying(p, op) if op.get("type") in _COPYING_OPS else None
                # This op is logged inside the pause but ran before it, so it is not one of its phases.
                if copying or not paused:
                    phases = p.several([] if paused else [_phase(p, op)])
                    found.append(
                        p.make(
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


def _collection(p: Planner, group: Element) -> Slot | None:
    start, end = group.find("gc-start"), group.find("gc-end")
    copier = next((op for op in group.all("gc-op") if op.get("type") in _COPYING_OPS), MISSING)
    compact = group.find("gc-op", "compact")
    moved = compact.find("compact-info")
    return p.make(
        gc.Collection,
        type=start.get("type") or end.get("type") or copier.get("type") or "unknown",
        duration_ms=p.real(end, "durationms"),
        before=_heap(p, start.find("mem-info"), spaces=p.detail),
        after=_heap(p, end.find("mem-info"), spaces=True),
        allocation=_allocation(p, group.find("allocation-stats")),
        copying=_copying(p, copier) if copier else None,
        compaction=p.make(
            gc.Compaction,
            moved_objects=p.integer(moved, "movecount"),
            moved_bytes=p.integer(moved, "movebytes"),
            duration_ms=p.real(compact, "timems"),
            reason=moved.get("reason"),
        ),
        user_ms=p.real(end, "usertimems"),
        system_ms=p.real(end, "systemtimems"),
        stall_ms=p.real(end, "stalltimems"),
        **(_detail(p, group) if p.detail else {"references": _many_references(p, group)}),
    )


def _many_references(p: Planner, group: Element) -> Slot | None:
    """A quick reading keeps only the counts that are large enough to explain a pause."""
    found = [e for op in group.all("gc-op") for e in op.children if e.name in ("references", "finalization")]
    counts = {e.get("type") or "finalizable": n for e in found if (n := p.integer(e, "candidates"))}
    return p.call(_if_many, tuple(counts), p.several(list(counts.values()))) if counts else None


def _if_many(kinds: tuple[str, ...], counts: tuple[int, ...]) -> tuple[gc.References, ...]:
    return tuple(map(gc.References, kinds, counts)) if sum(counts) >= gc.MANY_REFERENCES else ()


def _detail(p: Planner, group: Element) -> dict[str, object]:
    unloaded = group.find("gc-op", "classunload").find("classunload-info")
    return {
        "phases": p.several([_phase(p, e) for e in group.children if e.name in ("gc-op", "heap-fixup")]),
        "references": p.several([references(p, e) for op in group.all("gc-op") for e in op.children]),
        "class_unloading": p.make(
            gc.ClassUnloading,
            loaders=p.integer(unloaded, "classloadersunloaded"),
            classes=p.integer(unloaded, "classesunloaded"),
        ),
        "gc_threads": p.integer(group.find("gc-end"), "activeThreads"),
    }


def _phase(p: Planner, op: Element) -> Slot | None:
    return p.make(gc.Phase, name=op.get("type") or op.name, duration_ms=p.real(op, "timems"))


def references(p: Planner, element: Element) -> Slot | None:
    if element.name not in ("references", "finalization"):
        return None
    return p.make(
        gc.References,
        kind=element.get("type") or "finalizable",
        candidates=p.integer(element, "candidates"),
        cleared=p.integer(element, "cleared"),
        enqueued=p.integer(element, "enqueued"),
    )


def _heap(p: Planner, info: Element, spaces: bool) -> Slot | None:
    nursery = info.find("mem", "nursery") or info.find("mem", "eden")
    totals = {
        "free_bytes": p.integer(info, "free"),
        "total_bytes": p.integer(info, "total"),
        "survivor_total_bytes": p.integer(nursery.find("mem", "survivor"), "total"),
    }
    if not spaces:
        return p.make(gc.Heap, **totals)
    tenure, pending = info.find("mem", "tenure"), info.find("pending-finalizers")
    loa = tenure.find("mem", "loa")
    return p.make(
        gc.Heap,
        **totals,
        nursery_free_bytes=p.integer(nursery, "free"),
        nursery_total_bytes=p.integer(nursery, "total"),
        tenure_free_bytes=p.integer(tenure, "free"),
        tenure_total_bytes=p.integer(tenure, "total"),
        loa_free_bytes=p.integer(loa, "free"),
        loa_total_bytes=p.integer(loa, "total"),
        dark_matter_bytes=p.integer(tenure, "micro-fragmented"),
        macro_fragmented_bytes=p.integer(tenure, "macro-fragmented"),
        remembered_count=p.integer(info.find("remembered-set"), "count"),
        pending_finalizers=p.total(p.integer(pending, "system"), p.integer(pending, "default")),
    )


def _allocation(p: Planner, stats: Element) -> Slot | None:
    consumer = stats.find("largest-consumer")
    return p.make(
        gc.Allocation,
        total_bytes=p.integer(stats, "totalBytes"),
        tlh_bytes=p.integer(stats.find("allocated-bytes"), "tlh"),
        discarded_bytes=p.integer(stats, "discardedBytes"),
        top_thread=p.name(consumer, "threadName"),
        top_thread_bytes=p.integer(consumer, "bytes"),
    )


def _copying(p: Planner, op: Element) -> Slot | None:
    flipped = [copied for copied in op.all("memory-copied") if copied.get("type") != "tenure"]
    tenured = op.find("memory-copied", "tenure")
    nothing_tenured = 0 if op.get("type") == "scavenge" else None
    info = op.find("scavenger-info")
    return p.make(
        gc.Copying,
        flipped_bytes=p.total(*(p.integer(copied, "bytes") for copied in flipped)),
        flipped_objects=p.total(*(p.integer(copied, "objects") for copied in flipped)),
        tenured_bytes=p.integer(tenured, "bytes") or nothing_tenured,
        tenured_objects=p.integer(tenured, "objects") or nothing_tenured,
        failed_flip_bytes=p.integer(op.find("copy-failed", "nursery"), "bytes"),
        failed_tenure_bytes=p.integer(op.find("copy-failed", "tenure"), "bytes"),
        tenure_age=p.integer(info, "tenureage"),
        tilt_percent=p.integer(info, "tiltratio"),
        aborted=any("aborted collection" in (w.get("details") or "") for w in op.all("warning")) or None,
    )
