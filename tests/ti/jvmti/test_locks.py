import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ti.jvmti.support import fails_with, small
from tests.vm.helpers import WatchedVM
from tgcview.events.gc import Pause
from tgcview.events.trace import AllocationTrace
from tgcview.ti.jvmti import Capability, Code, ThreadState, events, jlm
from tgcview.vm.execution.monitors import Monitor


def counts(watched, name):
    return next(found for found in jlm.unpack_statistics(watched.env.jlm_dump_stats()) if name in found.name)


def counting(options, option=jlm.Option.START_TIME_STAMP):
    watched = WatchedVM("service", f"-Xmx32m -Xtgc: {options}")
    watched.env.set_vm_jlm(option)
    return watched


def test_there_is_no_dump_until_the_lock_monitor_has_been_started():
    env = small().run(0.01).env
    for function in (env.set_vm_jlm_dump, env.jlm_dump_stats):
        with fails_with(Code.NOT_AVAILABLE):
            function()
    with fails_with(Code.INTERNAL):
        env.set_vm_jlm(4)
    with fails_with(Code.ILLEGAL_ARGUMENT):
        env.jlm_dump_stats(2)


def test_enters_are_the_calls_of_synchronized_methods():
    watched = counting("-Dsim.rate=5")
    watched.env.add_extended_capabilities(Capability.METHOD_EVENTS)
    save, evict, snapshot = (
        watched.method(f"shop/Sessions.{name}") for name in ("save", "evict", "snapshot")
    )
    watched.env.set_vm_and_compiling_control_options(0)
    for method in (save, evict, snapshot):
        watched.env.set_method_selective_entry_exit_notification(method)
    heard = watched.listen(events.MethodEntryExtended)
    sessions = counts(watched.run(0.06), "shop/Sessions")
    assert sessions.enters == len(heard) > 50
    assert sessions.recursive == sum(event.method == evict for event in heard)


def test_the_vms_own_locks_count_tlh_refreshes_and_pauses():
    watched = WatchedVM("steady", "-Xmx32m -Xtgc:allocation")
    watched.env.set_vm_jlm(jlm.Option.START_TIME_STAMP)
    watched.run(0.2)
    # A thread's enters are counted when it has finished its batch.
    while any(thread.batch for thread in watched.vm._runtime.threads):
        watched.run(1e-6)
    watched.vm.collect()
    refreshes = sum(trace.tlh_count + trace.non_tlh_count for trace in watched.of(AllocationTrace))
    assert counts(watched, "_heapLock").enters == refreshes
    exclusive, pauses = counts(watched, "exclusive"), watched.of(Pause)
    assert exclusive.enters == len(pauses)
    assert exclusive.held_ns / 1e6 == pytest.approx(sum(pause.duration_ms for pause in pauses), abs=0.1)


def test_contention_grows_with_the_load_and_needs_a_second_thread():
    def contended(options):
        log = counts(counting(options).run(0.4), "AccessLog")
        return log.slow / log.enters

    assert 0 == contended("-Dsim.threads=1 -Dsim.rate=30") < contended("-Dsim.rate=300 -Dsim.threads=6")


def test_stopping_keeps_the_counts_starting_clears_them_and_times_are_optional():
    watched = counting("-Dsim.rate=20", jlm.Option.START).run(0.1)
    watched.env.set_vm_jlm(jlm.Option.STOP)
    stopped = counts(watched, "Sessions")
    assert stopped.enters > 0 == stopped.held_ns
    assert counts(watched.run(0.1), "Sessions")[2:8] == stopped[2:8]
    watched.env.set_vm_jlm(jlm.Option.START_TIME_STAMP)
    assert counts(watched, "Sessions").enters == 0 < counts(watched.run(0.1), "Sessions").held_ns


def test_the_monitor_dump_agrees_with_the_stacks_on_owners_and_waiters():
    watched = counting("-Dsim.rate=400 -Dsim.threads=16 -Xint")
    env = watched.env
    for _ in range(1000):
        watched.run(1e-6)
        monitors = jlm.unpack_monitors(env.set_vm_jlm_dump())
        if queued := [monitor for monitor in monitors if monitor.waiting_to_enter]:
            break
    stacks = {env.get_j9vm_thread(info.thread): info for info in env.get_all_stack_traces_extended()}
    assert ThreadState.RUNNABLE in stacks[queued[0].owner].state and queued[0].entry_count >= 1
    assert ThreadState.BLOCKED_ON_MONITOR_ENTER in stacks[queued[0].waiting_to_enter[0]].state
    watched.run(0.1)
    (waiter,) = (
        t for monitor in jlm.unpack_monitors(env.set_vm_jlm_dump()) for t in monitor.waiting_to_be_notified
    )
    assert stacks[waiter].thread.name == "report-writer"


@given(
    st.lists(st.tuples(st.integers(0, 400), st.integers(1, 20)), min_size=1, unique_by=lambda hold: hold[0]),
    st.integers(0, 400),
)
def test_those_who_wait_are_those_of_a_first_come_queue_however_it_is_settled(holds, cut):
    free = waiters = 0
    for asked, held in sorted(holds):
        waiters += asked < free
        free = max(free, asked) + held
    monitor = Monitor("m", 0)
    monitor.enter(*np.array(holds).T * 1e-6, timed=True)
    monitor.settle(cut * 1e-6)
    monitor.settle(1.0)
    assert monitor.counts.slow == waiters


def test_the_dumps_are_packed_big_endian():
    state = jlm.MonitorState("a", 1, 2, 3, (4,), ())
    packed = bytes.fromhex(
        "02 6100 0000000000000001 0000000000000002 00000003 00000001 0000000000000004 00000000"
    )
    assert jlm.pack_monitors([state]) == packed and jlm.unpack_monitors(packed) == [state]
    counted = jlm.MonitorStatistics(False, True, 2**32 + 1, 2, 3, 4, 5, 6, 0, "a")
    packed = bytes.fromhex(
        "01 01 00000001 00000002 00000003 00000004 00000005 0000000000000006 0000000000000000 6100"
    )
    assert jlm.pack_statistics([counted], jlm.Format.OBJECT_ID) == packed
