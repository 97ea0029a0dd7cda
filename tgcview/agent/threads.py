"""The threads' CPU, stacks and locks, as the events that a real JVM gives."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from tgcview import ti
from tgcview.events.base import Event
from tgcview.events.thread_names import stem_of
from tgcview.events.threads import KindTotal, ThreadCpuSample, ThreadFamily, ThreadLoad, ThreadState
from tgcview.formats.threads.event import dump_event
from tgcview.formats.threads.parsed import LockId, ParsedThread
from tgcview.ti import jvmti
from tgcview.ti.jvmti import Frame, JavaThread, StackSample, jlm

_CLASS = re.compile(r"^\[\w+\] (.*)@\w+ \(\w+\)$")
_STATES: dict[jvmti.ThreadState, ThreadState] = {
    jvmti.ThreadState.BLOCKED_ON_MONITOR_ENTER: "blocked",
    jvmti.ThreadState.WAITING: "waiting",
    jvmti.ThreadState.RUNNABLE: "running",
}


class ThreadsAgent:
    """Call its methods only from the thread that loaded it. The lock monitor must have been started."""

    def __init__(self, send: Callable[[Sequence[Event]], None]) -> None:
        self._send = send
        self._samples: Counter[tuple[JavaThread, bool]] = Counter()

    def on_load(
        self, tooling: ti.ToolingInterface, vm: ti.VM, options: str, callbacks: ti.AgentCallbacks
    ) -> None:
        self._vm, self._jvmti = vm, vm.jvmti
        self._epoch_s = self._jvmti.get_trace_metadata().vm.time_s or 0.0
        self._sampled_s = vm.time_s
        self._jvmti.register_trace_subscriber("tgcview threads", self._receive)
        self._jvmti.set_vm_trace("maximal=omrprof")

    def on_unload(self, tooling: ti.ToolingInterface, vm: ti.VM) -> None:
        pass

    def sample(self) -> None:
        """A thread's load is the share of the method sampler's ticks that found it running."""
        self._jvmti.flush_trace_data()
        interval_s, threads = self._vm.time_s - self._sampled_s, self._jvmti.get_all_threads()
        if interval_s <= 0 or not self._samples or not threads:
            return
        samples, self._samples, self._sampled_s = self._samples, Counter(), self._vm.time_s
        loads = [
            ThreadLoad(
                self._jvmti.get_os_thread_id(thread),
                thread.name,
                "application",
                round(100 * running / (running + samples[thread, False]), 2),
            )
            for thread in threads
            if (running := samples[thread, True])
        ]
        loads.sort(key=lambda load: -load.cpu_percent)
        total = KindTotal("application", len(threads), round(sum(load.cpu_percent for load in loads), 2))
        examples = {stem_of(thread.name): thread.name for thread in threads}
        sizes = Counter(stem_of(thread.name) for thread in threads).most_common()
        families = tuple(ThreadFamily(stem, count, examples[stem]) for stem, count in sizes)
        self._send([ThreadCpuSample(self._now_s, len(threads), interval_s, (total,), tuple(loads), families)])

    def dump(self) -> None:
        threads = {
            self._jvmti.get_j9vm_thread(info.thread): ParsedThread(
                info.thread.name,
                next((state for flag, state in _STATES.items() if flag in info.state), "unknown"),
                native_id=self._jvmti.get_os_thread_id(info.thread),
                frames=[self._frame(frame) for frame in info.frames],
            )
            for info in self._jvmti.get_all_stack_traces_extended()
        }
        # Only the statistics name a monitor's class. Both dumps list the monitors in one order.
        monitors = jlm.unpack_monitors(self._jvmti.set_vm_jlm_dump())
        for monitor, counts in zip(
            monitors, jlm.unpack_statistics(self._jvmti.jlm_dump_stats()), strict=True
        ):
            if named := _CLASS.match(counts.name):
                lock = LockId(named[1].replace("/", "."), f"{monitor.address:#x}")
                if monitor.owner in threads:
                    threads[monitor.owner].hold(lock)
                for waiter in monitor.waiting_to_enter:
                    threads[waiter].entering = lock
        self._send([dump_event(list(threads.values()), self._now_s, complete=True, lists_synchronizers=True)])

    @property
    def _now_s(self) -> float:
        return self._epoch_s + self._vm.time_s

    def _receive(self, records: Sequence[object]) -> None:
        for sample in (record for record in records if isinstance(record, StackSample)):
            self._samples[sample.thread, sample.running] += sample.samples

    def _frame(self, frame: Frame) -> str:
        (names,), _ = self._jvmti.get_method_and_class_names([self._jvmti.get_j9method(frame.method)])
        method = f"{names.class_name}.{names.method_name}".partition("(")[0].replace("/", ".")
        return f"{method}({'Native Method' if frame.location < 0 else 'simulated'})"
