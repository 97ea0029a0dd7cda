"""Samples the threads' methods and allocations, counts their locking, and passes on what other agents print."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from tgcview import ti
from tgcview.agent.output import Output
from tgcview.agent.stretches import Stretch
from tgcview.events.base import Event
from tgcview.events.profile import CallPath, HotMethods, LockCounts, Locks, MethodSamples, ThreadSamples
from tgcview.ti.jvmti import AllocationSample, StackSample, jlm

_MAX_ROWS = 200
_ADDRESSES = re.compile(r"^\[\w+\] |@\w+ \(\w+\)$")
_WRAP = 2**32
_STRETCH_S = 1.0
"""Of the VM's time, which can run far faster than `sample` is called."""


class ProfilerAgent:
    """Call its methods only from the thread that loaded it."""

    def __init__(self, send: Callable[[Sequence[Event]], None]) -> None:
        self._send = send
        self.output = Output()
        self._stacks: Counter[tuple[int, ...]] = Counter()
        self._threads: Counter[tuple[str, bool]] = Counter()
        self._modes: dict[int, str] = {}
        self._names: dict[int, str] = {}
        self._dumped: dict[str, tuple[int, ...]] = {}
        self._counts: dict[str, tuple[int, ...]] = {}

    def on_load(
        self, tooling: ti.ToolingInterface, vm: ti.VM, options: str, callbacks: ti.AgentCallbacks
    ) -> None:
        self._ti, self._vm = tooling, vm
        self._thread = tooling.bind_current_thread(vm, "tgcview profiler")
        self._epoch_s = tooling.get_trace_metadata(self._thread).vm.time_s or 0.0
        self._start_s = vm.time_s
        self._stretches = [Stretch(vm.time_s)]
        vm.jvmti.register_trace_subscriber("tgcview profiler", self._receive)
        vm.jvmti.set_vm_trace("maximal={omrprof,omralloc}")
        vm.jvmti.set_vm_jlm(jlm.Option.START_TIME_STAMP)

    def on_unload(self, tooling: ti.ToolingInterface, vm: ti.VM) -> None:
        vm.jvmti.flush_trace_data()
        self._end_stretch(0)
        self.sample()
        tooling.unbind_current_thread(self._thread)

    def sample(self) -> None:
        """Send the lock counts, the samples delivered so far, and any new agent output."""
        if self._vm.time_s > self._start_s:
            self._send([*self._samples(), self._hot_methods(), self._locks()])
        if printed := self.output.new_events(self._epoch_s + self._vm.time_s):
            self._send(printed)

    def _receive(self, records: Sequence[object]) -> None:
        for record in records:
            if isinstance(record, StackSample):
                self._count(record)
            elif isinstance(record, AllocationSample):
                self._stretches[-1].add(record)
        self._end_stretch(_STRETCH_S)

    def _count(self, sample: StackSample) -> None:
        self._threads[sample.thread.name, sample.running] += sample.samples
        if sample.running:
            self._stretches[-1].add(sample)
            self._stacks[sample.methods] += sample.samples
            # Samples come in no order, and a method that has been compiled stays so.
            if self._modes.get(sample.methods[0]) != "compiled":
                self._modes[sample.methods[0]] = sample.type.name.lower()

    def _end_stretch(self, least_s: float) -> None:
        if (now_s := self._vm.time_s) >= self._stretches[-1].start_s + least_s:
            self._stretches[-1].end_s = now_s
            self._stretches.append(Stretch(now_s))

    def _samples(self) -> list[Event]:
        ended, self._stretches = self._stretches[:-1], self._stretches[-1:]
        self._name(list({method for each in ended for method in each.methods} - self._names.keys()))
        return [event for each in ended for event in each.events(self._epoch_s, self._names.__getitem__)]

    def _hot_methods(self) -> HotMethods:
        own, total = Counter[int](), Counter[int]()
        for stack, samples in self._stacks.items():
            own[stack[0]] += samples
            total.update(dict.fromkeys(stack, samples))
        self._name([method for method in total if method not in self._names])
        names = self._names
        paths = Counter[tuple[str, ...]]()
        for stack, samples in self._stacks.items():
            paths[tuple(names[method] for method in reversed(stack))] += samples
        hottest = sorted(total, key=lambda method: (-own[method], -total[method], method))[:_MAX_ROWS]
        threads = sorted({name for name, _ in self._threads})
        return HotMethods(
            self._epoch_s + self._vm.time_s,
            tuple(MethodSamples(names[m], own[m], total[m], self._modes.get(m)) for m in hottest),
            tuple(
                CallPath(*entry) for entry in sorted(paths.items(), key=lambda e: (-e[1], e[0]))[:_MAX_ROWS]
            ),
            tuple(
                ThreadSamples(name, self._threads[name, True], self._threads[name, False]) for name in threads
            ),
        )

    def _name(self, methods: list[int]) -> None:
        """A description can be fetched only once, so the names are kept."""
        properties = self._ti.get_method_properties(self._thread)
        for method, found in zip(
            methods, self._ti.get_method_descriptions(self._thread, methods), strict=True
        ):
            values = dict(zip(properties, found.property_values, strict=True))
            self._names[method] = f"{values['className'].replace('/', '.')}.{values['methodName']}"

    def _locks(self) -> Locks:
        locks = []
        for monitor in jlm.unpack_statistics(self._vm.jvmti.jlm_dump_stats()):
            name = _ADDRESSES.sub("", monitor.name).replace("/", ".")
            enters, slow, recursive, spins, yields, held_ns = self._accumulate(name, monitor)
            if enters:
                locks.append(
                    LockCounts(name, monitor.raw, enters, slow, recursive, spins, yields, held_ns / 1e6)
                )
        locks.sort(key=lambda lock: (-lock.contended, -lock.enters))
        now_s = self._vm.time_s
        return Locks(self._epoch_s + now_s, now_s - self._start_s, tuple(locks[:_MAX_ROWS]))

    def _accumulate(self, name: str, monitor: jlm.MonitorStatistics) -> tuple[int, ...]:
        """The 32-bit counts wrap, and another agent can reset them. The 64-bit time falls only on a reset."""
        now = monitor.enters, monitor.slow, monitor.recursive, monitor.spins, monitor.yields, monitor.held_ns
        zero = (0,) * len(now)
        before = self._dumped.get(name, zero)
        restarted = now[-1] < before[-1] or now[0] < before[0] < _WRAP // 2
        gains = (
            new - old + _WRAP * (new < old)
            for new, old in zip(now, zero if restarted else before, strict=True)
        )
        self._dumped[name] = now
        self._counts[name] = tuple(map(sum, zip(self._counts.get(name, zero), gains, strict=True)))
        return self._counts[name]
