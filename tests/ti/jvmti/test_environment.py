import inspect

import pytest

from tests.ti.jvmti.support import another_agent, fails_with, small
from tgcview.events.gc import Pause
from tgcview.ti.jvmti import Capability, CategoriesTruncated, Code, JvmtiError, Phase, events
from tgcview.ti.jvmti.environment import DECLARATIONS


@pytest.fixture
def watched():
    return small()


def with_nones(function):
    return function(*[None for p in inspect.signature(function).parameters.values() if p.default is p.empty])


def code_of(function):
    try:
        with_nones(function)
    except JvmtiError as error:
        return error.code
    return Code.NONE


def test_there_are_55_extensions_and_each_is_found_by_its_id(watched):
    functions, kinds = watched.env.get_extension_functions(), watched.env.get_extension_events()
    assert (len(functions), len(kinds)) == (42, 13)
    assert functions["com.ibm.GetHeapTotalMemory"].function() == 8 << 20
    assert kinds["com.ibm.AsyncEvent"] is events.AsyncEvent
    assert all(found.description for found in functions.values())


def test_every_function_checks_its_phase_and_its_environment(watched):
    def refused(code):
        return {name for name in DECLARATIONS if code_of(getattr(watched.env, name)) is code}

    assert watched.env.get_phase() is Phase.LOAD
    early = refused(Code.WRONG_PHASE)
    assert {"trigger_vm_dump", "jlm_dump_stats", "get_stack_trace_extended", "destroy_shared_cache"} < early
    assert watched.run(0.01).env.get_phase() is Phase.LIVE
    for name in ("allow_direct_jni_with_method_enter_exit", "set_vm_and_compiling_control_options"):
        assert name not in early
        assert code_of(getattr(watched.env, name)) is Code.WRONG_PHASE
    watched.vm.unload_agent(watched)
    assert refused(Code.INVALID_ENVIRONMENT) == set(DECLARATIONS)


@pytest.mark.parametrize(
    "name", ["set_vm_trace", "set_vm_dump", "trigger_vm_dump", "register_trace_subscriber", "get_j9method"]
)
def test_none_is_a_null_pointer(watched, name):
    with fails_with(Code.NULL_POINTER):
        with_nones(getattr(watched.run(0.01).env, name))


def test_capabilities_of_code_generation_can_be_had_only_while_loading(watched):
    env = watched.env
    assert env.get_potential_extended_capabilities() == ~Capability(0)
    env.add_extended_capabilities(Capability.METHOD_EVENTS)
    watched.run(0.01)
    assert env.get_potential_extended_capabilities() == Capability.METHOD_EVENTS | Capability.AUTO_TAG_OBJECTS
    with fails_with(Code.NOT_AVAILABLE):
        env.add_extended_capabilities(Capability.INSTRUMENTABLE_OBJECT_ALLOC | Capability.AUTO_TAG_OBJECTS)
    assert env.get_extended_capabilities() == Capability.METHOD_EVENTS


def test_an_event_needs_its_capability_and_stops_when_that_is_given_up(watched):
    with fails_with(Code.MUST_POSSESS_CAPABILITY):
        watched.listen(events.MethodExitNoRc)
    watched.env.add_extended_capabilities(Capability.METHOD_EVENTS)
    heard = watched.listen(events.MethodExitNoRc)
    watched.run(0.02).env.relinquish_extended_capabilities(Capability.METHOD_EVENTS)
    count = len(heard)
    watched.run(0.1)
    assert len(heard) == count > 0


def test_one_environment_at_a_time_can_tag(watched):
    other = another_agent(watched)
    watched.env.add_can_auto_tag_objects_capability()
    with fails_with(Code.NOT_AVAILABLE):
        other.env.add_can_auto_tag_objects_capability()
    watched.vm.unload_agent(watched)
    other.env.add_can_auto_tag_objects_capability()
    assert other.env.get_extended_capabilities() == Capability.AUTO_TAG_OBJECTS


def test_an_event_can_be_on_for_one_thread_alone(watched):
    env, kind = watched.env, events.MethodExitNoRc
    env.add_extended_capabilities(Capability.METHOD_EVENTS)
    heard, worker = watched.listen(kind), env.get_all_threads()[-1]
    env.set_extended_event_notification_mode(False, kind.id)
    env.set_extended_event_notification_mode(True, kind.id, worker)
    watched.run(0.1)
    assert {event.thread for event in heard} == {worker}
    with fails_with(Code.ILLEGAL_ARGUMENT):
        env.set_extended_event_notification_mode(True, events.CompilingEnd.id, worker)
    with fails_with(Code.INVALID_EVENT_TYPE):
        env.set_extended_event_notification_mode(True, "com.ibm.Nothing")


def test_cycle_events_surround_each_cycle_and_the_totals_are_the_heaps(watched):
    seen, env = [], watched.env
    for kind in (events.GarbageCollectionCycleStart, events.GarbageCollectionCycleFinish):
        env.set_extension_event_callback(
            kind.id, lambda e: seen.append((e.cycle_type, env.get_heap_free_memory()))
        )
    watched.run(0.4).vm.collect()
    expected = [(c.type, heap.free_bytes) for c in watched.collections() for heap in (c.before, c.after)]
    assert seen == expected and {"scavenge", "global"} == dict(seen).keys()
    env.set_extension_event_callback(events.GarbageCollectionCycleStart.id, None)
    watched.vm.collect()
    assert len(seen) == len(expected) + 2


def test_the_total_follows_the_heap_as_it_grows():
    watched = small("leak", "-Xms4m -Xmx32m -Dsim.rate=200")
    assert watched.env.get_heap_total_memory() == 4 << 20
    assert (
        watched.run(0.2).env.get_heap_total_memory()
        == watched.of(Pause)[-1].collections[-1].after.total_bytes
        > 4 << 20
    )


def test_memory_categories_grow_with_compiled_code(watched):
    def code_bytes():
        return {c.name: c.live_bytes_deep for c in watched.env.get_memory_categories()}["JIT Code Cache"]

    assert code_bytes() == 0
    watched.run(0.6)
    assert code_bytes() > 0
    with fails_with(Code.UNSUPPORTED_VERSION):
        watched.env.get_memory_categories(2)
    with pytest.raises(CategoriesTruncated) as caught:
        watched.env.get_memory_categories(1, 3)
    assert len(caught.value.written) == 3 < caught.value.total
