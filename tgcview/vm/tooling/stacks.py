"""Every thread's state and stack at one moment, and the owner of each monitor."""

from typing import NamedTuple

from tgcview.ti.heap import Scan
from tgcview.ti.jvmti import ThreadState
from tgcview.vm.execution.code import Action, Frame
from tgcview.vm.execution.engine import Execution
from tgcview.vm.execution.monitors import EXCLUSIVE_ACCESS, Monitor
from tgcview.vm.runtime import Runtime
from tgcview.vm.threads import Thread

_THREADS, _THREAD_BYTES = 0x10000, 0x1000
_MONITORS, _MONITOR_BYTES = 0x7E00_0000_0000, 0xB0
_RESTING = ThreadState.ALIVE | ThreadState.WAITING | ThreadState.WAITING_WITH_TIMEOUT


class ThreadStatus(NamedTuple):
    state: ThreadState
    frames: tuple[Frame, ...] = ()
    monitor: str | None = None
    """The monitor that it owns, is blocked on or waits on, according to `state`."""
    entry_count: int = 0


class ThreadDump:
    def __init__(self, runtime: Runtime, execution: Execution) -> None:
        self._runtime, self._execution = runtime, execution
        self.threads = dict.fromkeys(runtime.threads, ThreadStatus(ThreadState.TERMINATED))
        self.owners: dict[str, Thread] = {}
        places = {thread: execution.place(thread) for thread in runtime.running}
        # Among threads in code synchronized on one monitor, the first to ask owns it and the rest block.
        for thread, (step, _) in sorted(places.items(), key=lambda entry: -entry[1].locked_ns):
            frames, locks = step.stack, step.locks
            if step.action is Action.REST:
                how = ThreadState.IN_OBJECT_WAIT if thread.code.waits_on else ThreadState.PARKED
                self.threads[thread] = ThreadStatus(_RESTING | how, frames, thread.code.waits_on)
            elif locks and self.owners.setdefault(locks[0], thread) is not thread:
                entered = max(depth for depth, frame in enumerate(frames) if frame.locks)
                outside = (frames[entered]._replace(location=0), *frames[entered + 1 :])
                state = ThreadState.ALIVE | ThreadState.BLOCKED_ON_MONITOR_ENTER
                self.threads[thread] = ThreadStatus(state, outside, locks[0])
            else:
                state = ThreadState.ALIVE | ThreadState.RUNNABLE | ThreadState.IN_NATIVE * step.method.native
                self.threads[thread] = ThreadStatus(state, frames, next(iter(locks), None), len(locks))
        if execution.profile.stopped_at_s is not None:
            self.owners[EXCLUSIVE_ACCESS] = runtime.thread

    def entry_count(self, monitor: Monitor) -> int:
        owner = self.owners.get(monitor.name)
        return 0 if owner is None else 1 if monitor.raw else self.threads[owner].entry_count

    def waiting(self, monitor: Monitor, how: ThreadState) -> list[Thread]:
        return [
            t for t, status in self.threads.items() if status.monitor == monitor.name and how in status.state
        ]


def thread_pointer(runtime: Runtime, thread: Thread) -> int:
    return _THREADS + _THREAD_BYTES * runtime.threads.index(thread)


def monitor_pointer(monitor: Monitor) -> int:
    return _MONITORS + _MONITOR_BYTES * monitor.number


def monitor_object(runtime: Runtime, monitor: Monitor) -> int:
    """A Java monitor belongs to one of the last class objects of start-up. 0 until they exist."""
    objects = runtime.objects
    classes = next((roots.rows for roots in objects.roots if roots.kind is Scan.CLASSES), None)
    row = 0 if monitor.raw or classes is None else classes[-1 - monitor.number]
    return int(objects.address[row]) if row else 0
