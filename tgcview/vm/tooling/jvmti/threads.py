"""Threads: their ids, their stacks, and the asynchronous event."""

from collections.abc import Sequence

from tgcview.ti.jvmti import Code, Frame, FrameType, JavaThread, JvmtiError, StackData, StackInfo, events
from tgcview.vm.execution.events import ThreadResumed
from tgcview.vm.threads import Thread
from tgcview.vm.tooling.guard import Guard
from tgcview.vm.tooling.jvmti.base import count
from tgcview.vm.tooling.jvmti.calls import Calls
from tgcview.vm.tooling.jvmti.notification import HookListener
from tgcview.vm.tooling.services import Services
from tgcview.vm.tooling.stacks import ThreadDump, ThreadStatus, thread_pointer

_FIRST_THREAD_ID = 1 << 22
"""Linux's ids are all below this, so an agent cannot signal a real thread with a simulated one's id."""
_FRAME_BYTES = 64
_CODE_BYTES_PER_BYTECODE = 16


class Threads(Calls):
    def __init__(self, services: Services, guard: Guard) -> None:
        super().__init__(services, guard)
        self._signalled: set[Thread] = set()

    def get_all_threads(self) -> list[JavaThread]:
        return [self._services.handles[thread] for thread in self._runtime.running]

    def get_os_thread_id(self, thread: JavaThread | None = None) -> int:
        return _FIRST_THREAD_ID + self._runtime.threads.index(self._thread(thread))

    def get_j9vm_thread(self, thread: JavaThread | None = None) -> int:
        return thread_pointer(self._runtime, self._thread(thread))

    def signal_async_event(self, thread: JavaThread | None = None) -> None:
        self._signalled.update(self._runtime.running if thread is None else [self._thread(thread)])
        self._connect()

    def cancel_async_event(self, thread: JavaThread | None = None) -> None:
        self._signalled.difference_update(self._runtime.threads if thread is None else [self._thread(thread)])
        self._connect()

    def get_stack_trace_extended(
        self,
        thread: JavaThread | None = None,
        data: StackData = StackData.PLAIN,
        start_depth: int = 0,
        max_frames: int | None = None,
    ) -> tuple[Frame, ...]:
        target, limit = self._thread(thread), count(max_frames, "max_frames")
        frames = self._frames(target, ThreadDump(self._runtime, self._execution).threads[target], data)
        if not isinstance(start_depth, int) or (
            start_depth and not -len(frames) <= start_depth < len(frames)
        ):
            raise JvmtiError(Code.ILLEGAL_ARGUMENT, f"the stack has {len(frames)} frames")
        return frames[start_depth:][:limit]

    def get_all_stack_traces_extended(
        self, data: StackData = StackData.PLAIN, max_frames: int | None = None
    ) -> list[StackInfo]:
        return self.get_thread_list_stack_traces_extended(self.get_all_threads(), data, max_frames)

    def get_thread_list_stack_traces_extended(
        self, threads: Sequence[JavaThread], data: StackData = StackData.PLAIN, max_frames: int | None = None
    ) -> list[StackInfo]:
        if not isinstance(threads, Sequence) or None in threads:
            raise JvmtiError(Code.INVALID_THREAD, "give a sequence of threads")
        limit, statuses = count(max_frames, "max_frames"), ThreadDump(self._runtime, self._execution).threads
        targets = [self._thread(handle, alive=False) for handle in threads]
        return [
            StackInfo(handle, statuses[thread].state, self._frames(thread, statuses[thread], data)[:limit])
            for handle, thread in zip(threads, targets, strict=True)
        ]

    def _frames(self, thread: Thread, status: ThreadStatus, data: StackData) -> tuple[Frame, ...]:
        if not isinstance(data, int) or data not in range(2 * max(StackData)):
            raise JvmtiError(Code.ILLEGAL_ARGUMENT, f"{data!r} is not a StackData")
        stack, frames = status.frames, []
        for depth, (method, location, _) in enumerate(stack):
            direct = method.native and self._called_directly(method, stack[depth + 1].method)
            if direct and data & StackData.PRUNE_UNREPORTED_METHODS:
                continue
            frame = Frame(self._services.method_ids[method], -1 if method.native else location)
            if data & StackData.EXTRA_FRAME_INFO:
                body = self._execution.compiler.bodies.get(method)
                machine_pc = body.address + _CODE_BYTES_PER_BYTECODE * location if body else None
                frame = frame._replace(machine_pc=machine_pc, type=FrameType(body is not None))
            if method.native and data & StackData.ENTRY_LOCAL_STORAGE:
                address = thread_pointer(self._runtime, thread) + _FRAME_BYTES * (len(stack) - depth)
                frame = frame._replace(native_frame_address=address)
            frames.append(frame)
        return tuple(frames)

    def _listeners(self) -> list[HookListener]:
        listeners = super()._listeners()
        if self._signalled and not self._guard.closed:
            listeners.append((ThreadResumed, self._resumed))
        return listeners

    def _resumed(self, _: ThreadResumed) -> None:
        if self._runtime.thread in self._signalled:
            self._signalled.remove(self._runtime.thread)
            with self._execution.interrupted(self._runtime.thread):
                self._send(events.AsyncEvent(self._current))
            self._connect()
