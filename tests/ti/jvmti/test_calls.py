from collections import Counter

import pytest

from tests.ti.jvmti.support import fails_with, small
from tests.vm.helpers import WatchedVM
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


def watching(watched):
    watched.env.add_extended_capabilities(Capability.METHOD_EVENTS | Capability.INSTRUMENTABLE_OBJECT_ALLOC)
    return watched


def entry_types(watched, heard):
    return {
        (watched.name(method).rpartition("/")[2], kind)
        for method, kind in {(e.method, e.type) for e in heard}
    }


@pytest.mark.parametrize("workload", WORKLOADS)
def test_entries_and_exits_nest_and_each_object_is_allocated_inside_them(workload):
    watched = watching(small(workload, "-Xmx16m -Xmn2m" if workload == "service" else ""))
    heard, stacks, sites = watched.listen(*CALLS, events.InstrumentableObjectAlloc), {}, Counter()
    watched.run(0.001 if workload == "service" else 0.1)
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
    assert watched.name(constructor).endswith("Request.<init>")
    assert objects // 2 in (entered, entered - 1)


def test_a_method_is_compiled_once_after_a_thousand_calls():
    watched = watching(small())
    constructor = watched.method("Load$Request.<init>")
    heard = watched.listen(events.CompilingStart, events.CompilingEnd, events.MethodEntryExtended)
    watched.run(0.6)
    story = [getattr(e, "type", type(e)) for e in heard if e.method == constructor]
    at = story.index(events.CompilingStart)
    assert 1000 <= at < 1040 and set(story[:at]) == {EntryType.INTERPRETED}
    assert story[at + 1] is events.CompilingEnd and set(story[at + 2 :]) == {EntryType.COMPILED}


def test_nothing_is_compiled_under_xint():
    watched = small(options="-Xint")
    heard = watched.listen(events.CompilingEnd)
    watched.run(0.6)
    assert heard == []


@pytest.mark.parametrize("allowed", [False, True])
def test_inlining_and_direct_native_calls_are_off_under_method_events_unless_allowed(allowed):
    watched = watching(small(options="-Dsim.rate=200 -Xmx32m -Xmn8m"))
    if allowed:
        watched.env.allow_method_inlining_with_method_enter_exit()
        watched.env.allow_direct_jni_with_method_enter_exit()
    heard = watched.run(1.3).listen(events.MethodEntryExtended)
    types = entry_types(watched.run(0.001), heard)
    assert ("SplittableRandom.nextInt", EntryType.IN_LINE if allowed else EntryType.COMPILED) in types
    assert ("Load$Request.<init>", EntryType.PARTIAL_IN_LINE if allowed else EntryType.COMPILED) in types
    assert (("System.nanoTime", EntryType.NATIVE) in types) is not allowed


def test_selective_notification_is_for_the_chosen_methods_alone():
    watched = watching(small())
    env, chosen = watched.env, watched.method("Load$Request.<init>")
    with fails_with(Code.NOT_AVAILABLE):
        env.set_method_selective_entry_exit_notification(chosen)
    with fails_with(Code.ILLEGAL_ARGUMENT):
        env.set_vm_and_compiling_control_options(7)
    env.set_vm_and_compiling_control_options(ControlOption.SELECTIVE_METHOD_ENTRY_EXIT)
    with fails_with(Code.INVALID_METHODID):
        env.set_method_selective_entry_exit_notification(999)
    env.set_method_selective_entry_exit_notification(chosen)
    heard = watched.listen(*CALLS)
    watched.run(0.05)
    assert {event.method for event in heard} == {chosen}
    env.clear_method_selective_entry_exit_notification(chosen)
    heard.clear()
    watched.run(0.05)
    assert heard == []


def test_names_are_given_as_far_as_they_fit():
    watched = small()
    serve, pause = (
        watched.env.get_j9method(watched.method(name)) for name in ("Load.serve", "Load.pauseUntil")
    )
    names, needed = watched.env.get_method_and_class_names([pause, pause + 1, serve], name_bytes=20)
    assert names[0] == (Code.NONE, "Load", "pauseUntil(J)V")
    assert [found.reason_code for found in names[1:]] == [Code.INVALID_METHODID, Code.OUT_OF_MEMORY]
    assert watched.env.get_method_and_class_names([pause, serve], needed)[0][1].reason_code is Code.NONE
    with fails_with(Code.ILLEGAL_ARGUMENT):
        watched.env.get_method_and_class_names([])


def test_a_stack_taken_in_a_callback_is_where_the_event_happened():
    watched, stacks = watching(small()).run(0.01), set()

    def allocated(event):
        if event.class_name == "java.lang.String":
            stacks.add(tuple(watched.name(frame.method) for frame in watched.env.get_stack_trace_extended()))

    watched.env.set_extension_event_callback(events.InstrumentableObjectAlloc.id, allocated)
    watched.run(0.03)
    assert stacks == {
        (
            "java/lang/StringConcatHelper.simpleConcat",
            "Load$Request.<init>",
            "Load.serve",
            "java/lang/Thread.run",
        )
    }


def test_the_thread_that_causes_a_collection_is_allocating_or_in_system_gc():
    watched, tops = small("explicit", "-Dsim.rate=20"), {}

    def starting(event):
        tops[event.cycle_type] = watched.name(watched.env.get_stack_trace_extended(max_frames=1)[0].method)

    watched.vm.hooks.register(hooks.GCCycleStart, starting)
    watched.run(0.15)
    assert tops["global"] == "java/lang/Runtime.gc"
    assert tops["scavenge"].endswith(("<init>", "simpleConcat"))


def test_a_stack_can_be_cut_from_either_end_and_tells_of_compiled_and_native_frames():
    watched = small().run(1.1)
    env, worker = watched.env, watched.env.get_all_threads()[0]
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
    watched = WatchedVM("service", "-Xmx32m -Xtgc:")
    for _ in range(2000):
        whole = watched.run(1e-6).env.get_all_stack_traces_extended()
        pruned = watched.env.get_all_stack_traces_extended(StackData.PRUNE_UNREPORTED_METHODS)
        if changed := [(a, b) for a, b in zip(whole, pruned, strict=True) if a != b]:
            break
    before, after = changed[0]
    assert ThreadState.IN_NATIVE in before.state and after.frames == before.frames[1:]


def test_a_thread_that_has_ended_has_no_stack_and_no_ids():
    watched = small()
    env, main = watched.env, watched.env.get_all_threads()[0]
    watched.run(0.1)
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


def test_each_thread_has_its_own_os_thread_id_which_is_fixed_and_is_no_real_threads():
    watched = WatchedVM("service").run(0.1)
    threads = watched.env.get_all_threads()
    ids = [watched.env.get_os_thread_id(thread) for thread in threads]
    assert len(set(ids)) == len(threads) == 7
    assert min(ids) >= 1 << 22
    watched.run(0.1)
    assert [watched.env.get_os_thread_id(thread) for thread in threads] == ids


def test_a_signalled_thread_sends_one_async_event_unless_that_is_cancelled():
    watched = small().run(0.1)
    heard, (first, second) = watched.listen(events.AsyncEvent), watched.env.get_all_threads()
    watched.env.signal_async_event()
    watched.env.cancel_async_event(first)
    watched.run(0.2).env.signal_async_event(first)
    assert heard == [events.AsyncEvent(second)]
    watched.run(0.2).env.signal_async_event()
    watched.env.cancel_async_event()
    watched.run(0.2)
    assert [event.thread for event in heard] == [second, first]


def test_async_events_find_threads_in_java_code_and_most_often_where_the_time_goes():
    watched, tops = WatchedVM("service", "-Xmx32m -Xtgc: -Dsim.rate=30").run(0.2), []

    def sample(event):
        (stack,) = watched.env.get_thread_list_stack_traces_extended([event.thread])
        if event.thread.name.startswith("http"):
            tops.append(watched.name(stack.frames[0].method))
        assert stack.frames[0].location >= 0 and ThreadState.WAITING not in stack.state

    watched.env.set_extension_event_callback(events.AsyncEvent.id, sample)
    for _ in range(150):
        watched.env.signal_async_event()
        watched.run(0.005)
    assert watched.of(Notice) == [] and len(set(tops)) > 4
    assert "shop/Template.render" in dict(Counter(tops).most_common(3))
