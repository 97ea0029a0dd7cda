import pytest

from tests.ti.jvmti.support import fails_with, small
from tests.vm.helpers import WatchedVM
from tgcview.events.gc import Pause
from tgcview.events.trace import NumaTrace
from tgcview.events.vm import HeapSample
from tgcview.ti.jvmti import AllocationSample, Code, JvmtiError, StackSample
from tgcview.vm.execution.profile import SAMPLE_S


@pytest.fixture
def watched():
    return small().run(0.01)


def test_trace_options_change_the_records_and_the_metadata(watched):
    records, env = [], watched.env
    env.register_trace_subscriber("mine", records.extend)
    env.set_vm_trace("maximal={NUMA,omrprof}")
    watched.vm.collect()
    assert env.get_trace_metadata().enabled_options == ("numa", "omrprof")
    assert {NumaTrace, Pause} <= set(map(type, records))
    env.set_vm_trace("none")
    assert env.get_trace_metadata().enabled_options == ()
    for wrong in ("maximal", "loud=numa", "maximal=omrprof,nothing"):
        with fails_with(Code.ILLEGAL_ARGUMENT):
            env.set_vm_trace(wrong)
    assert env.get_trace_metadata().enabled_options == ()


def test_a_flush_delivers_a_sample_for_each_tick_of_each_thread_and_as_many_are_running_as_the_work_takes():
    watched, records = WatchedVM("steady", "-Xmx32m -Xtgc:"), []
    watched.env.register_trace_subscriber("mine", records.extend)
    watched.env.set_vm_trace("maximal=omrprof")
    watched.run(1.0).env.flush_trace_data()
    samples = [record for record in records if isinstance(record, StackSample)]
    total = sum(sample.samples for sample in samples)
    assert isinstance(records[-1], HeapSample) and total == pytest.approx(2 / SAMPLE_S, rel=0.01)
    # A request takes about 1 µs, and each thread starts one every 9.8 µs.
    assert 0.07 < sum(sample.samples for sample in samples if sample.running) / total < 0.14


def test_allocation_samples_split_as_the_objects_do_and_end_with_their_option():
    watched, records = WatchedVM("steady", "-Xmx32m -Xtgc:"), []
    watched.env.register_trace_subscriber("mine", records.extend)
    watched.env.set_vm_trace("maximal=omralloc")
    watched.run(2.0).env.flush_trace_data()
    samples = [record for record in records if isinstance(record, AllocationSample)]
    arrays = sum(sample.total_bytes for sample in samples if sample.class_name == "byte[]")
    # Of a request's 986 bytes, 866 are in its two byte arrays.
    assert arrays / sum(sample.total_bytes for sample in samples) == pytest.approx(866 / 986, abs=0.05)
    watched.env.set_vm_trace("none=omralloc")
    records.clear()
    watched.run(0.2).env.flush_trace_data()
    assert not any(isinstance(record, AllocationSample) for record in records)


@pytest.mark.parametrize("kind", ["trace", "verbose_gc"])
def test_a_subscriber_ends_when_it_is_deregistered_returns_an_error_or_deregisters_itself(watched, kind):
    register, deregister = (
        getattr(watched.env, f"{verb}_{kind}_subscriber") for verb in ("register", "deregister")
    )
    calls, alarms, codes = [], [], []

    def leave(_):
        try:
            deregister(leaving)
        except JvmtiError as error:
            codes.append(error.code)

    steady = register("steady", calls.append)
    register("failing", lambda _: Code.INTERNAL, alarms.append)
    leaving = register("leaving", leave, alarms.append)
    watched.vm.collect()
    deregister(steady)
    watched.vm.collect()
    assert (len(calls), codes) == (2, [Code.NOT_AVAILABLE])
    assert [alarm.description for alarm in alarms] == ["failing", "leaving"]
    with fails_with(Code.ILLEGAL_ARGUMENT):
        deregister(steady)


def test_a_verbose_subscriber_gets_each_pauses_xml_and_may_call_only_what_is_safe(watched):
    seen = []

    def subscriber(xml):
        with fails_with(Code.NOT_AVAILABLE):
            watched.env.get_all_stack_traces_extended()
        seen.append((xml, watched.env.get_heap_free_memory()))

    watched.env.register_verbose_gc_subscriber("mine", subscriber)
    watched.vm.collect()
    for (xml, free_bytes), pause in zip(seen, watched.of(Pause)[-2:], strict=True):
        assert f'durationms="{pause.duration_ms:.3f}"' in xml and f'free="{free_bytes}"' in xml


def test_without_a_trace_engine_there_is_no_trace():
    env = WatchedVM(trace_engine=False).env
    for function in (
        env.flush_trace_data,
        env.get_trace_metadata,
        lambda: env.register_trace_subscriber("a", print),
    ):
        with fails_with(Code.INVALID_ENVIRONMENT):
            function()
    for function in (
        lambda: env.set_vm_trace("none"),
        lambda: env.register_verbose_gc_subscriber("a", print),
    ):
        with fails_with(Code.NOT_AVAILABLE):
            function()
