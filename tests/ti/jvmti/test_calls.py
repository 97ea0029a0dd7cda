import threading
from collections import Counter

import pytest

from tests.ti.jvmti.support import fails_with, small
from tests.vm.helpers import Probe
from tgcview.events.vm import Notice
from tgcview.ti import hooks
from tgcview.ti.jvmti import (
    Capability,
    Code,
    ControlOption,
    EntryType,
    FrameType,
    JavaThread,
    StackData,
    ThreadState,
    events,
)
from tgcview.vm_protocol.options import WORKLOADS

CALLS = events.MethodEntryExtended, events.MethodExitNoRc


def watching(probe):
    probe.env.add_extended_capabilities(Capability.METHOD_EVENTS | Capability.INSTRUMENTABLE_OBJECT_ALLOC)
    return probe


def entry_types(probe, heard):
    return {
        (probe.name(method).rpartition("/")[2], kind) for method, kind in {(e.method, e.type) for e in heard}
    }


@pytest.mark.parametrize("workload", WORKLOADS)
def test_entries_and_exits_nest_and_each_object_is_allocated_inside_them(workload):
    probe = watching(small(workload, "-Xmx16m -Xmn2m" if workload == "service" else ""))
    heard, stacks, sites = probe.listen(*CALLS, events.InstrumentableObjectAlloc), {}, Counter()
    probe.run(0.001 if workload == "service" else 0.1)
    for event in heard:
        stack = stacks.setdefault(event.thread, [])
        if isinstance(event, events.MethodEntryExtended):
            stack.append(event.method)
        elif isinstance(event, events.MethodExitNoRc):
            assert stack.pop() == event.method
        elif event.class_name in ("long[]", "Load$Request", "shop.Request"):
            sites[stack[-1]] += 1
    ((constructor, objects),) = sites.items()
    entered = sum(isinstance(e, events.MethodEntryExtended) and e.method == constructor for e in heard)
    assert probe.name(constructor).endswith("Request.<init>")
    assert objects // 2 in (entered, entered - 1)


def test_a_method_is_compiled_once_after_a_thousand_calls():
    probe = watching(small())
    constructor = probe.method("Load$Request.<init>")
    heard = probe.listen(events.CompilingStart, events.CompilingEnd, events.MethodEntryExtended)
    probe.run(0.6)
    story = [getattr(e, "type", type(e)) for e in heard if e.method == constructor]
    at = story.index(events.CompilingStart)
    assert 1000 <= at < 1040 and set(story[:at]) == {EntryType.INTERPRETED}
    assert story[at + 1] is events.CompilingEnd and set(story[at + 2 :]) == {EntryType.COMPILED}


def test_nothing_is_compiled_under_xint():
    probe = small(options="-Xint")
    heard = probe.listen(events.CompilingEnd)
    probe.run(0.6)
    assert heard == []


@pytest.mark.parametrize("allowed", [False, True])
def test_inlining_and_direct_native_calls_are_off_under_method_events_unless_allowed(allowed):
    probe = watching(small(options="-Dsim.rate=200 -Xmx32m -Xmn8m"))
    if allowed:
        probe.env.allow_method_inlining_with_method_enter_exit()
        probe.env.allow_direct_jni_with_method_enter_exit()
    heard = probe.run(1.3).listen(events.MethodEntryExtended)
    types = entry_types(probe.run(0.001), heard)
    assert ("SplittableRandom.nextInt", EntryType.IN_LINE if allowed else EntryType.COMPILED) in types
    assert ("Load$Request.<init>", EntryType.PARTIAL_IN_LINE if allowed else EntryType.COMPILED) in types
    assert (("System.nanoTime", EntryType.NATIVE) in types) is not allowed


def test_selective_notification_is_for_the_chosen_methods_alone():
    probe = watching(small())
    env, chosen = probe.env, probe.method("Load$Request.<init>")
    with fails_with(Code.NOT_AVAILABLE):
        env.set_method_selective_entry_exit_notification(chosen)
    with fails_with(Code.ILLEGAL_ARGUMENT):
        env.set_vm_and_compiling_control_options(7)
    env.set_vm_and_compiling_control_options(ControlOption.SELECTIVE_METHOD_ENTRY_EXIT)
    with fails_with(Code.INVALID_METHODID):
        env.set_method_selective_entry_exit_notification(999)
    env.set_method_selective_entry_exit_notification(chosen)
    heard = probe.listen(*CALLS)
    probe.run(0.05)
    assert {event.method for event in heard} == {chosen}
    env.clear_method_selective_entry_exit_notification(chosen)
    heard.clear()
    probe.run(0.05)
    assert heard == []


def test_names_are_given_as_far_as_they_fit():
    probe = small()
    serve, pause = (probe.env.get_j9method(probe.method(name)) for name in ("Load.serve", "Load.pauseUntil"))
    names, needed = probe.env.get_method_and_class_names([pause, pause + 1, serve], name_bytes=20)
    assert names[0] == (Code.NONE, "Load", "pauseUntil(J)V")
    assert [found.reason_code for found in names[1:]] == [Code.INVALID_METHODID, Code.OUT_OF_MEMORY]
    assert probe.env.get_method_and_class_names([pause, serve], needed)[0][1].reason_code is Code.NONE
    with fails_with(Code.ILLEGAL_ARGUMENT):
        probe.env.get_method_and_class_names([])


def test_a_stack_taken_in_a_callback_is_where_the_event_happened():
    probe, stacks = watching(small()).run(0.01), set()

    def allocated(event):
        if event.class_name == "java.lang.String":
            stacks.add(tuple(probe.name(frame.method) for frame in probe.env.get_stack_trace_extended()))

    probe.env.set_extension_event_callback(events.InstrumentableObjectAlloc.id, allocated)
    probe.run(0.03)
    assert stacks == {
        (
            "java/lang/StringConcatHelper.simpleConcat",
            "Load$Request.<init>",
            "Load.serve",
            "java/lang/Thread.run",
        )
    }


def test_the_thread_that_causes_a_collection_is_allocating_or_in_system_gc():
    probe, tops = small("explicit", "-Dsim.rate=20"), {}

    def starting(event):
        tops[event.cycle_type] = probe.name(probe.env.get_stack_trace_extended(max_frames=1)[0].method)

    probe.vm.hooks.register(hooks.GCCycleStart, starting)
    probe.run(0.15)
    assert tops["global"] == "java/lang/Runtime.gc"
    assert tops["scavenge"].endswith(("<init>", "simpleConcat"))


def test_a_stack_can_be_cut_from_either_end_and_tells_of_compiled_and_native_frames():
    probe = small().run(1.1)
    env, worker = probe.env, probe.env.get_all_threads()[0]
    (info,) = env.get_thread_list_stack_traces_extended([worker])
    park, _, serve, run = info.frames
    assert ThreadState.PARKED in info.state and (park.location, serve.type) == (-1, None)
    assert env.get_stack_trace_extended(worker, start_depth=1, max_frames=2) == info.frames[1:3]
    assert env.get_stack_trace_extended(worker, start_depth=-1) == (run,)
    park, _, serve, run = env.get_stack_trace_extended(
        worker, StackData.EXTRA_FRAME_INFO | StackData.ENTRY_LOCAL_STORAGE
    )
    assert (serve.type, run.type, run.machine_pc) == (FrameType.JITTED, FrameType.NOT_JITTED, None)
    assert serve.machine_pc and park.native_frame_address and serve.native_frame_address is None
    for wrong in ({"start_depth": 4}, {"start_depth": -5}, {"max_frames": -1}, {"data": 8}):
        with fails_with(Code.ILLEGAL_ARGUMENT):
            env.get_stack_trace_extended(worker, **wrong)


def test_pruning_drops_a_native_method_that_compiled_code_called_directly():
    probe = Probe("service", "-Xmx32m -Xtgc:")
    for _ in range(2000):
        whole = probe.run(1e-6).env.get_all_stack_traces_extended()
        pruned = probe.env.get_all_stack_traces_extended(StackData.PRUNE_UNREPORTED_METHODS)
        if changed := [(a, b) for a, b in zip(whole, pruned, strict=True) if a != b]:
            break
    before, after = changed[0]
    assert ThreadState.IN_NATIVE in before.state and after.frames == before.frames[1:]


def test_a_thread_that_has_ended_has_no_stack_and_no_ids():
    probe = small()
    env, main = probe.env, probe.env.get_all_threads()[0]
    probe.run(0.1)
    assert [info.thread.name for info in env.get_all_stack_traces_extended()] == ["worker-0", "worker-1"]
    assert env.get_thread_list_stack_traces_extended([main]) == [(main, ThreadState.TERMINATED, ())]
    for function in (
        env.get_stack_trace_extended,
        env.get_os_thread_id,
        env.get_j9vm_thread,
        env.signal_async_event,
    ):
        with fails_with(Code.THREAD_NOT_ALIVE):
            function(main)
        with fails_with(Code.INVALID_THREAD):
            function(JavaThread("worker-0"))
    assert len({env.get_j9vm_thread(thread) for thread in env.get_all_threads()}) == 2


def test_the_os_thread_is_the_one_that_ran_the_vm():
    probe = small()
    runner = threading.Thread(target=probe.run, args=(0.1,))
    runner.start()
    runner.join()
    assert probe.env.get_os_thread_id(probe.env.get_all_threads()[0]) == runner.native_id
    assert probe.run(0.1).env.get_os_thread_id() == threading.get_native_id()


def test_a_signalled_thread_sends_one_async_event_unless_that_is_cancelled():
    probe = small().run(0.1)
    heard, (first, second) = probe.listen(events.AsyncEvent), probe.env.get_all_threads()
    probe.env.signal_async_event()
    probe.env.cancel_async_event(first)
    probe.run(0.2).env.signal_async_event(first)
    assert heard == [events.AsyncEvent(second)]
    probe.run(0.2).env.signal_async_event()
    probe.env.cancel_async_event()
    probe.run(0.2)
    assert [event.thread for event in heard] == [second, first]


def test_async_events_find_threads_in_java_code_and_most_often_where_the_time_goes():
    probe, tops = Probe("service", "-Xmx32m -Xtgc: -Dsim.rate=30").run(0.2), []

    def sample(event):
        (stack,) = probe.env.get_thread_list_stack_traces_extended([event.thread])
        if event.thread.name.startswith("http"):
            tops.append(probe.name(stack.frames[0].method))
        assert stack.frames[0].location >= 0 and ThreadState.WAITING not in stack.state

    probe.env.set_extension_event_callback(events.AsyncEvent.id, sample)
    for _ in range(150):
        probe.env.signal_async_event()
        probe.run(0.005)
    assert probe.of(Notice) == [] and len(set(tops)) > 4
    assert "shop/Template.render" in dict(Counter(tops).most_common(3))
