"""The pauses between two readings of the counters."""

from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Collection, Copying, Heap
from tgcview.sources.jvm.hotspot.allocation import eden_fill
from tgcview.sources.jvm.hotspot.state import Collector, State


def between(old: State, new: State, *, sizes: bool = True) -> list[CountedPauses]:
    """In time order. Pass `sizes=False` if a log has the heap's sizes but not the pauses, as ZGC's can."""
    if new.policy == "Shenandoah" and new.invocations == old.invocations and not old.in_shenandoah_pause:
        return []
    advanced = [
        (was, now) for was, now in zip(old.collectors, new.collectors, strict=False) if now.count > was.count
    ]
    advanced.sort(key=lambda pair: pair[1].last_start_ms or 0)
    counts = {now.kind: now.count - was.count for was, now in advanced}
    # Sizes are known before the first of these pauses and after the last, not between them.
    sized = [now for _, now in advanced if now.kind != "concurrent"] or [now for _, now in advanced]
    groups = []
    for was, now in advanced:
        first, last = now is sized[0], now is sized[-1]
        kind = "concurrent" if now.kind == "full" and new.in_cms_cycle else now.kind
        count, total_ms = now.count - was.count, max(0, now.total_ms - was.total_ms)
        collection = Collection(
            "cycle pause" if kind == "concurrent" else kind,
            before=_before(old, new) if first and sizes else None,
            after=_after(new, kind) if last else None,
            copying=_copying(old, new, count) if list(counts) == ["young"] else None,
        )
        start_s = new.time_s if now.last_start_ms is None else new.started_s + now.last_start_ms / 1000
        longest_ms, known = _longest(now, count, total_ms)
        groups.append(
            CountedPauses(
                # The wall clock may have been set since the JVM started.
                min(new.time_s, max(old.time_s, start_s)),
                (collection,),
                () if kind == "concurrent" else (kind,) * count,
                count=count,
                total_ms=total_ms,
                longest_ms=longest_ms,
                longest_known=known,
                cause=_cause(new, kind, last),
            )
        )
    return groups


def _longest(now: Collector, count: int, total_ms: float) -> tuple[float, bool]:
    """The longest pause or a lower bound on it, and whether it is exact."""
    if count == 1 or now.last_ms is None:
        return total_ms / count, count == 1
    last_ms = min(now.last_ms, total_ms)
    return max(last_ms, (total_ms - last_ms) / (count - 1)), count == 2


def _cause(new: State, kind: str, last: bool) -> str | None:
    if kind == "concurrent" and new.has_eden:
        return "concurrent cycle"
    if new.collecting and not new.has_eden:
        return new.counters.texts["sun.gc.cause"]
    return new.cause if last else None


def _before(old: State, new: State) -> Heap | None:
    used, total = old.used_bytes, old.committed_bytes
    if not new.has_eden:
        used, total = max(used, new.used_bytes), max(total, new.committed_bytes)
    elif fill := eden_fill(old, new):
        used += round(fill.likely_bytes) - old.spaces["eden"].used_bytes
    elif new.sizes_are_stale:
        return None
    return Heap(total - used, total)


def _after(new: State, kind: str) -> Heap | None:
    total = new.committed_bytes
    if not new.has_eden:
        # ZGC updates its sizes in its pauses, and frees memory after the last of them.
        return None if new.policy == "ZGC" or new.collecting else Heap(total - new.used_bytes, total)
    if kind == "concurrent":
        return None
    eden, survivor, old = new.spaces.values()
    # Eden's content was allocated after the collection, unless a full one had no room to move it.
    young_bytes = survivor.used_bytes + eden.used_bytes * (kind == "full" and new.eden_holds_live_data)
    young_total = eden.committed_bytes + survivor.committed_bytes
    return Heap(
        total - old.used_bytes - young_bytes,
        total,
        nursery_free_bytes=young_total - young_bytes,
        nursery_total_bytes=young_total,
        tenure_free_bytes=old.committed_bytes - old.used_bytes,
        tenure_total_bytes=old.committed_bytes,
    )


def _copying(old: State, new: State, count: int) -> Copying | None:
    if not new.has_eden:
        return None
    return Copying(
        flipped_bytes=new.spaces["survivor"].used_bytes * count,
        tenured_bytes=max(0, new.spaces["old"].used_bytes - old.spaces["old"].used_bytes),
        tenure_age=new.tenure_age,
    )
