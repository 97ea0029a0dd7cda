"""The Java lock monitor."""

from tgcview.ti.jvmti import Code, JvmtiError, ThreadState, jlm
from tgcview.vm.execution.monitors import Monitor
from tgcview.vm.tooling.jvmti.base import EnvironmentPart, member
from tgcview.vm.tooling.stacks import ThreadDump, monitor_object, monitor_pointer, thread_pointer


class Locks(EnvironmentPart):
    def set_vm_jlm(self, option: jlm.Option) -> None:
        # OpenJ9 gives INTERNAL for an option that it does not know.
        option, execution = member(jlm.Option, option, Code.INTERNAL), self._execution
        if option in (jlm.Option.START, jlm.Option.START_TIME_STAMP):
            execution.profile.start_counting(timed=option is jlm.Option.START_TIME_STAMP)
        else:
            execution.profile.stop_counting()

    def set_vm_jlm_dump(self) -> bytes:
        thread_dump = self._thread_dump()
        return jlm.pack_monitors(
            self._state(monitor, thread_dump) for monitor in self._execution.profile.monitors.values()
        )

    def jlm_dump_stats(self, dump_format: jlm.Format = jlm.Format.OBJECT_ID) -> bytes:
        dump_format, thread_dump = member(jlm.Format, dump_format), self._thread_dump()
        self._execution.profile.catch_up()
        tagged = dump_format is jlm.Format.TAGS and self._services.tagger is self
        monitors = self._execution.profile.monitors.values()
        return jlm.pack_statistics((self._statistics(m, thread_dump, tagged) for m in monitors), dump_format)

    def _thread_dump(self) -> ThreadDump:
        if not self._execution.profile.has_counted:
            raise JvmtiError(Code.NOT_AVAILABLE, "the lock monitor has never been started")
        return ThreadDump(self._runtime, self._execution)

    def _state(self, monitor: Monitor, thread_dump: ThreadDump) -> jlm.MonitorState:
        runtime, owner = self._runtime, thread_dump.owners.get(monitor.name)
        entering, waiting = (
            tuple(thread_pointer(runtime, thread) for thread in thread_dump.waiting(monitor, how))
            for how in (ThreadState.BLOCKED_ON_MONITOR_ENTER, ThreadState.IN_OBJECT_WAIT)
        )
        return jlm.MonitorState(
            name=monitor.name if monitor.raw else None,
            address=monitor_pointer(monitor) if monitor.raw else monitor_object(runtime, monitor),
            owner=thread_pointer(runtime, owner) if owner else 0,
            entry_count=thread_dump.entry_count(monitor),
            waiting_to_enter=entering,
            waiting_to_be_notified=waiting,
        )

    def _statistics(self, monitor: Monitor, thread_dump: ThreadDump, tagged: bool) -> jlm.MonitorStatistics:
        counts, address = monitor.counts, monitor_object(self._runtime, monitor)
        name = monitor.name if monitor.raw else f"{monitor.name}@{address:016X} (Class)"
        return jlm.MonitorStatistics(
            raw=monitor.raw,
            held=monitor.name in thread_dump.owners,
            enters=counts.enters,
            slow=counts.slow,
            recursive=counts.recursive,
            spins=counts.spins,
            yields=counts.yields,
            held_ns=round(counts.held_s * 1e9),
            tag=address if tagged and address in self._services.tags else 0,
            name=f"[{monitor_pointer(monitor):016X}] {name}",
        )
