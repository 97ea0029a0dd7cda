"""The seven scenarios of Load.java, with its object sizes, lifetimes and default rate."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tgcview.vm.execution.code import Call, Method
from tgcview.vm.heap.batch import MAX_GROUPS, Batch, Groups, JavaClass, Member, Shape, reference_array
from tgcview.vm.heap.objects import Array
from tgcview.vm.threads import Program, SystemGC, Thread, ThreadSpec
from tgcview.vm.workloads import library
from tgcview.vm.workloads.java_random import SplittableRandom
from tgcview.vm.workloads.requests import (
    MEMBERS,
    PLAIN,
    REQUEST,
    REQUESTS_PER_MB,
    below,
    every,
    new_request,
    requests,
)
from tgcview.vm_protocol.options import VmOptions

_SESSIONS, _IN_FLIGHT, _BUFFERS, _CACHE, _LIST, _KEPT, _GROWN = range(7)
_KEY, _NODE = _BUFFER, _HUGE = len(MEMBERS), len(MEMBERS) + 1
_SHAPES = {
    "warmup": Shape(
        *MEMBERS, Member(JavaClass.INTEGER, 0), Member(JavaClass.MAP_NODE, 0, (_KEY, REQUEST, None))
    ),
    "fragment": Shape(*MEMBERS, Member(JavaClass.BYTE_ARRAY, 0), Member(JavaClass.BYTE_ARRAY, 0)),
}
_MAX_BATCH_S = 0.04
_HUGE_PERIOD = 20_000
_SERVE = Method("Load", "serve", "(LLoad$Scenario;IIJD)V")
_PACE = Call(Method("Load", "pauseUntil", "(J)V"), 15, library.NANO_TIME, when="pace")
_ADD = Call(library.ADD, 12, when="keep")
_PUT = Call(library.PUT_VAL, 120, Call(library.NEW_NODE, 8, _NODE, when="absent"))
_CALLS: dict[str, tuple[Call | int, ...]] = {
    "leak": (_ADD,),
    "batch": (_ADD,),
    "warmup": (
        Call(library.VALUE_OF, 5, _KEY, when="cache"),
        Call(library.PUT_IF_ABSENT, 10, library.HASH, _PUT, when="cache"),
    ),
    "fragment": (_BUFFER, _HUGE),
}


def threads(options: VmOptions) -> list[ThreadSpec]:
    calls = (new_request("Load$Request"), *_CALLS.get(options.workload, ()), _PACE)
    return [
        ThreadSpec(f"worker-{number}", partial(_serve, options, number), calls, loop=(_SERVE,))
        for number in range(options.threads or 2)
    ]


def _serve(options: VmOptions, number: int, thread: Thread) -> Program:
    return _Worker(options, number, thread).serve()


class _Worker:
    def __init__(self, options: VmOptions, number: int, thread: Thread) -> None:
        self._scenario, self._number, self._thread = options.workload, number, thread
        self._threads = options.threads or 2
        rate = 200 if options.rate_mb_per_s is None else options.rate_mb_per_s
        self._request_s = self._threads / (rate * REQUESTS_PER_MB) if rate else 0.0
        # Batches much smaller than the nursery keep the threads' objects about equally old.
        between_collections = (
            options.max_nursery_bytes if options.policy == "gencon" else options.max_heap_bytes // 4
        )
        batch_size = min(MAX_GROUPS, between_collections // 1024 // (4 * self._threads))
        self._batch_size = max(
            16, min(batch_size, int(_MAX_BATCH_S / self._request_s)) if rate else batch_size
        )
        self._java_random = SplittableRandom(number + (thread.seed - 1 << 32))
        self._served = 0
        self._kept = 0

    def serve(self) -> Program:
        thread, scenario = self._thread, self._scenario
        sessions = 1250 // self._threads
        thread.locals.names = ("sessions", "inFlight", "buffers", "cache", "kept")
        yield reference_array(_SESSIONS, sessions)
        yield reference_array(_IN_FLIGHT, 20_000 // self._threads)
        yield reference_array(_BUFFERS, 1500 // self._threads)
        yield from self._new_list()
        if scenario == "warmup":
            yield reference_array(_CACHE, 30_000 // self._threads)
        while True:
            count = self._batch_size
            if scenario == "explicit" and self._number == 0:
                period = 50 * REQUESTS_PER_MB // self._threads
                if self._served % period == 1001 and period > 1001:
                    yield SystemGC()
                count = min(count, (1000 - self._served) % period + 1)
            elif scenario == "fragment":
                # Paced threads keep in step, and so ask for their huge arrays one straight after the other.
                count = min(count, -(self._served + 1) % _HUGE_PERIOD or 1)
            elif scenario == "batch":
                period = 4 * (20_000 // self._threads)
                if self._served % period == 0:
                    yield from self._new_list()
                count = min(count, period - self._served % period)

            groups = requests(thread, count, _SHAPES.get(scenario, PLAIN))
            chosen = every(20, self._served, count)
            groups.store(_SESSIONS, below(thread, sessions, len(chosen)), chosen, REQUEST)
            when = {"pace": every(256, self._served, count if self._request_s else 0)}
            if scenario in ("leak", "batch"):
                when["keep"] = every(12 if scenario == "leak" else 4, self._served, count)
                yield from self._keep(groups, when["keep"])
            elif scenario == "warmup":
                when["cache"] = every(6, self._served, count)
                when["absent"] = self._cache(groups, when["cache"])
            elif scenario == "midlife":
                chosen = every(3, self._served, count)
                places = (self._served + chosen) // 3 % len(thread.array(_IN_FLIGHT))
                groups.store(_IN_FLIGHT, places, chosen, REQUEST)
            elif scenario == "fragment":
                self._replace_buffers(groups, count)
            self._served += count
            yield thread.run(groups, count * self._request_s, **when)

    def _new_list(self) -> Iterator[Batch]:
        """The list is an object of its own: once tenured, it keeps its array alive even when it is dead."""
        self._kept = 0
        yield reference_array(_LIST, 1, JavaClass.ARRAY_LIST)
        yield reference_array(_KEPT, 0)

    def _keep(self, groups: Groups, chosen: Array) -> Iterator[Batch]:
        """ArrayList.add, whose array grows by half."""
        thread = self._thread
        while (capacity := len(thread.array(_KEPT))) < self._kept + len(chosen):
            yield reference_array(_GROWN, max(10, capacity + capacity // 2))
            thread.copy_array(_KEPT, _GROWN)
            rows = thread.locals.rows
            thread.objects.store(rows.item(_LIST), np.array([0]), rows[[_GROWN]])
            rows[[_KEPT, _GROWN]] = rows[_GROWN], 0
        groups.store(_KEPT, self._kept + np.arange(len(chosen)), chosen, REQUEST)
        self._kept += len(chosen)

    def _cache(self, groups: Groups, chosen: Array) -> Array:
        """HashMap.putIfAbsent, on a table that has a bucket for each key from the start. Gives those added."""
        table = self._thread.array(_CACHE)
        keys = below(self._thread, len(table), len(chosen))
        groups.sizes[chosen, _KEY] = 16
        absent = np.flatnonzero(table[keys] == 0)
        added = np.sort(absent[np.unique(keys[absent], return_index=True)[1]])
        groups.sizes[chosen[added], _NODE] = 24
        groups.store(_CACHE, keys[added], chosen[added], _NODE)
        groups_added: Array = chosen[added]
        return groups_added

    def _replace_buffers(self, groups: Groups, count: int) -> None:
        """With so few buffers, chance moves the live size by megabytes, so seed 1 repeats Load.java's draws."""
        thread, chosen = self._thread, every(40, self._served, count)
        # A request draws its body and path, and then may draw a session, a buffer and that buffer's size.
        bounds = np.tile([1150, 1_000_000, 0, 0, 0], (count, 1))
        bounds[every(20, self._served, count), 2] = len(thread.array(_SESSIONS))
        bounds[chosen, 3:] = len(thread.array(_BUFFERS)), 8
        draws = np.zeros_like(bounds)
        draws[bounds > 0] = self._java_random.next_ints(bounds[bounds > 0])
        groups.sizes[chosen, _BUFFER] = 8 + (1024 << draws[chosen, 4])
        groups.store(_BUFFERS, draws[chosen, 3], chosen, _BUFFER)
        groups.sizes[every(_HUGE_PERIOD, self._served + 1, count), _HUGE] = 8 + (6 << 20)
