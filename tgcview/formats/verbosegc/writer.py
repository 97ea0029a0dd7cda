"""Events as verbose GC. What an event does not hold, such as a thread's address, is left out."""

import itertools
from collections.abc import Iterator

from tgcview.events import gc
from tgcview.events.base import Event
from tgcview.events.masking import COMMAND
from tgcview.events.vm import Incident, VmInfo
from tgcview.formats.verbosegc import parts
from tgcview.formats.verbosegc.header import SIMULATED
from tgcview.formats.verbosegc.tags import Attributes, tag, timestamp

FOOTER = "</verbosegc>\n"
_METRONOME_REASONS = {"explicit": "system GC", "allocation failure": "out of memory"}


class Writer:
    def __init__(self, vm: VmInfo) -> None:
        self._vm = vm
        self._ids = itertools.count(1)
        self._cycles: dict[str, int] = {}
        """The id that began each cycle that has not ended."""
        self._time_s = vm.time_s or 0.0

    def header(self) -> str:
        vm = self._vm
        settings = {
            "gcPolicy": f"-Xgcpolicy:{vm.policy}",
            "maxHeapSize": hex(vm.max_heap_bytes or 0),
            "initialHeapSize": hex(vm.initial_heap_bytes or 0),
            "gcthreads": vm.gc_threads,
            "numaNodes": vm.numa_nodes,
        }
        system = {"physicalMemory": vm.physical_memory_bytes, "numCPUs": vm.cpus}
        arguments = [tag("vmarg", {"name": name}) for name in (*vm.arguments, f"{COMMAND}{vm.workload}")]
        children = [
            *parts.attributes(settings),
            tag("system", {}, parts.attributes(system)),
            tag("vmargs", {}, arguments),
        ]
        return (
            '<?xml version="1.0" ?>\n\n'
            f'<verbosegc xmlns="http://www.ibm.com/j9/verbosegc" version="{SIMULATED}{vm.version}">\n\n'
            f"{tag('initialized', self._stamp(), children)}\n"
        )

    def write(self, event: Event) -> str:
        """Empty for what the log does not hold."""
        if isinstance(event, gc.Work):
            return self._work(event)
        # Only metronome has a stanza for it.
        if isinstance(event, Incident) and event.kind == "out-of-memory" and self._vm.policy == "metronome":
            self._time_s = event.time_s or self._time_s
            return tag("out-of-memory", {**self._stamp(), "memorySpaceName": "Metronome"}) + "\n"
        return ""

    def _work(self, work: gc.Work) -> str:
        self._time_s = work.time_s
        if not isinstance(work, gc.Pause):
            return "".join(self._concurrent(work))
        return "".join(self._metronome(work) if self._vm.policy == "metronome" else self._pause(work)) + "\n"

    def _stamp(self, **attributes: object) -> Attributes:
        return {"id": next(self._ids), **attributes, "timestamp": timestamp(self._time_s)}

    def _concurrent(self, work: gc.Work) -> Iterator[str]:
        if work.kickoff_reason:
            yield tag("concurrent-kickoff", self._stamp(), [tag("kickoff", {"reason": work.kickoff_reason})])
        for collection in work.collections:
            context = self._cycles.get("global", 0)
            stamp = self._stamp(type=collection.type.removeprefix("concurrent "), contextid=context)
            ops = [
                tag("gc-op", self._stamp(type=p.name, timems=p.duration_ms, contextid=context))
                for p in collection.phases
            ]
            yield tag("concurrent-end", stamp, ops, indent=False)

    def _pause(self, pause: gc.Pause) -> Iterator[str]:
        stop = pause.safepoint or gc.Safepoint(0.0)
        response = {
            "timems": stop.time_to_stop_ms,
            "idlems": stop.mean_idle_ms,
            "threads": stop.threads,
            "lastname": stop.last_thread,
        }
        yield tag(
            "exclusive-start",
            {**self._stamp(), "intervalms": pause.interval_ms},
            [tag("response-info", response)],
        )
        yield from self._cause(pause)
        ending = list(pause.cycles_ended)
        for collection in pause.collections:
            if collection.type == "global" and pause.percolate_reason and collection is _globals(pause)[0]:
                percolation = {"from": "nursery", "to": "global", "reason": pause.percolate_reason}
                yield tag("percolate-collect", self._stamp(**percolation))
            if collection.type == "global" and ending.count("global") > len(_globals(pause)):
                reason = tag("reason", {"value": "insufficient progress made"})
                yield tag("concurrent-aborted", self._stamp(), [reason])
                ending.remove("global")
                yield self._end_cycle("global")
            yield from self._collection(
                collection, pause.resizes if collection is pause.collections[-1] else ()
            )
            if collection.type in ending:
                ending.remove(collection.type)
                yield self._end_cycle(collection.type)
        yield from map(self._end_cycle, ending)
        yield from () if pause.collections else map(self._resize, pause.resizes)
        self._time_s = pause.time_s + pause.duration_ms / 1000
        for warning in pause.warnings:
            if warning != parts.ABORTED:
                yield tag("event", self._stamp(), [tag("warning", {"details": warning})])
        if pause.cause == "allocation failure":
            outcome = "allocation-satisfied" if pause.satisfied else "allocation-unsatisfied"
            yield tag(outcome, {"id": next(self._ids), "bytesRequested": pause.requested_bytes})
            yield tag("af-end", {**self._stamp(), "success": pause.satisfied})
        elif pause.cause == "explicit":
            yield tag("sys-end", self._stamp())
        yield tag("exclusive-end", {**self._stamp(), "durationms": float(pause.duration_ms)})

    def _cause(self, pause: gc.Pause) -> Iterator[str]:
        match pause.cause:
            case "allocation failure":
                yield tag("af-start", self._stamp(totalBytesRequested=pause.requested_bytes))
            case "explicit":
                yield tag("sys-start", {"reason": "explicit", **self._stamp()})
            case "allocation taxation":
                yield tag("allocation-taxation", self._stamp())
            case "concurrent mark finished":
                yield tag("concurrent-global-final", self._stamp(contextid=self._cycles.get("global", 0)))
            case "concurrent kickoff":
                self._cycles.pop("global", None)
                yield from self._begin_cycle("global")

    def _begin_cycle(self, kind: str) -> Iterator[str]:
        if kind not in self._cycles:
            self._cycles[kind] = number = next(self._ids)
            yield tag(
                "cycle-start",
                {"id": number, "type": kind, "contextid": 0, "timestamp": timestamp(self._time_s)},
            )

    def _end_cycle(self, kind: str) -> str:
        return tag("cycle-end", self._stamp(type=kind, contextid=self._cycles.pop(kind, 0)))

    def _collection(self, collection: gc.Collection, resizes: tuple[gc.Resize, ...]) -> Iterator[str]:
        yield from self._begin_cycle(collection.type)
        context, began_s = self._cycles[collection.type], self._time_s
        yield tag(
            "gc-start", self._stamp(type=collection.type, contextid=context), self._memory(collection.before)
        )
        if collection.allocation:
            yield parts.allocation(collection.allocation)
        for phase in collection.phases:
            self._time_s += phase.duration_ms / 1000
            stamp = self._stamp(type=phase.name, timems=float(phase.duration_ms), contextid=context)
            yield tag("gc-op", stamp, parts.results(collection, phase.name))
        yield from map(self._resize, resizes)
        self._time_s = max(self._time_s, began_s + (collection.duration_ms or 0) / 1000)
        stamp = self._stamp(type=collection.type, contextid=context, durationms=collection.duration_ms)
        yield tag("gc-end", {**stamp, "activeThreads": collection.gc_threads}, self._memory(collection.after))

    def _resize(self, resize: gc.Resize) -> str:
        stamp = self._stamp(
            type=resize.action,
            space=resize.space,
            amount=resize.amount_bytes,
            timems=resize.duration_ms,
            reason=resize.reason,
        )
        return tag("heap-resize", stamp)

    def _memory(self, heap: gc.Heap | None) -> Iterator[str]:
        if heap:
            remembered = (
                []
                if heap.remembered_count is None
                else [tag("remembered-set", {"count": heap.remembered_count})]
            )
            sizes = {"id": next(self._ids), **parts.sizes(heap.free_bytes, heap.total_bytes)}
            yield tag("mem-info", sizes, [*parts.spaces(heap), *remembered])

    def _metronome(self, pause: gc.Pause) -> Iterator[str]:
        """Each quantum is a heartbeat of its own, where OpenJ9 groups those of a phase."""
        yield from self._begin_cycle("global")
        self._time_s += pause.duration_ms / 1000
        duration_ms, context = float(pause.duration_ms), self._cycles["global"]
        stop_ms = pause.safepoint.time_to_stop_ms if pause.safepoint else 0.0
        last = pause.collections[-1] if pause.collections else gc.Collection("quantum")
        before, after = (heap.free_bytes if heap else None for heap in (last.before, last.after))
        if pause.cause == "quantum":
            kind = last.phases[-1].name if last.phases else None
            children = [
                tag(
                    "quanta",
                    {"quantumCount": 1, "quantumType": kind, **parts.spread("{}TimeMs", duration_ms)},
                ),
                tag("exclusiveaccess-info", parts.spread("{}TimeMs", stop_ms)),
                *parts.references(last),
                "" if after is None else tag("free-mem", {"type": "heap", **parts.spread("{}Bytes", after)}),
            ]
            yield tag("gc-op", self._stamp(type="heartbeat", contextid=context), children)
        else:
            reason = _METRONOME_REASONS.get(pause.cause or "", pause.cause)
            children = [
                tag(
                    "syncgc-info",
                    {
                        "reason": reason,
                        "totalBytesRequested": pause.requested_bytes,
                        "exclusiveaccessTimeMs": stop_ms,
                    },
                ),
                tag("free-mem-delta", {"type": "heap", "bytesBefore": before, "bytesAfter": after}),
                *parts.references(last),
            ]
            yield tag("gc-op", self._stamp(type="syncgc", timems=duration_ms, contextid=context), children)
        yield from map(self._end_cycle, pause.cycles_ended)


def _globals(pause: gc.Pause) -> list[gc.Collection]:
    return [collection for collection in pause.collections if collection.type == "global"]
