import inspect
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from tests.vm.helpers import MIB, Probe
from tgcview import ti
from tgcview.events.gc import Pause
from tgcview.events.vm import HeapSample, TraceState
from tgcview.ti import ErrorCode, TIError, ToolingInterface
from tgcview.vm.tooling import memory, methods
from tgcview.vm.tooling.cpu import CpuMeter

FUNCTIONS = sorted(ToolingInterface.__abstractmethods__)
SIZES = [name for name in FUNCTIONS if name.endswith("_size")]
LOADS = [name for name in FUNCTIONS if name.endswith("_load")]


@pytest.fixture
def probe():
    return Probe()


@contextmanager
def fails_with(code):
    with pytest.raises(TIError) as caught:
        yield caught
    assert caught.value.code is code


def call(probe, name, thread):
    """With None for every other argument that has no default."""
    function = getattr(probe.ti, name)
    parameters = inspect.signature(function).parameters.values()
    return function(thread, *[None for p in parameters if p.default is p.empty][1:])


def raising(error):
    def function(*args, **kwargs):
        raise error

    return function


def test_there_are_sixteen_functions():
    assert len(FUNCTIONS) == 16


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "bind_current_thread"])
def test_no_thread_is_reported_before_any_other_fault(name):
    with fails_with(ErrorCode.THREAD_NOT_ATTACHED):
        call(Probe(trace_engine=False, method_dictionary=False), name, None)


def test_binds_nest_and_the_last_unbind_frees_the_thread(probe):
    with probe.ti.bound(probe.vm, "other name") as inner:
        assert inner is probe.thread
        assert inner.name == "probe"
    assert probe.ti.get_method_properties(probe.thread)
    probe.ti.unbind_current_thread(probe.thread)
    with fails_with(ErrorCode.THREAD_NOT_ATTACHED):
        probe.ti.unbind_current_thread(probe.thread)


def test_binding_needs_this_vm(probe):
    for vm in (None, Probe().vm):
        with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
            probe.ti.bind_current_thread(vm)


def test_a_binding_belongs_to_one_thread(probe):
    with ThreadPoolExecutor(1) as other:
        assert other.submit(probe.ti.bind_current_thread, probe.vm).result() is not probe.thread
        with fails_with(ErrorCode.THREAD_NOT_ATTACHED):
            other.submit(probe.ti.get_method_properties, probe.thread).result()


@pytest.mark.parametrize(
    "name", ["register_record_subscriber", "get_trace_metadata", "set_trace_options", "flush_trace_data"]
)
def test_trace_calls_need_a_trace_engine(name):
    probe = Probe(trace_engine=False)
    with fails_with(ErrorCode.NOT_AVAILABLE):
        call(probe, name, probe.thread)


def test_deregistering_succeeds_without_a_trace_engine():
    probe = Probe(trace_engine=False)
    assert probe.ti.deregister_record_subscriber(probe.thread, None) is None


@pytest.mark.parametrize("arguments", [(None, print), ("description", None)])
def test_a_subscriber_needs_a_description_and_a_function(probe, arguments):
    with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
        probe.ti.register_record_subscriber(probe.thread, *arguments)


def test_deregistering_stops_the_records_calls_the_alarm_and_works_once(probe):
    records, alarms = [], []
    subscription = probe.ti.register_record_subscriber(probe.thread, "mine", records.extend, alarms.append)
    probe.vm.collect()
    probe.ti.deregister_record_subscriber(probe.thread, subscription)
    probe.vm.collect()
    assert sum(isinstance(record, Pause) for record in records) == 2
    assert [alarm.description for alarm in alarms] == ["mine"]
    with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
        probe.ti.deregister_record_subscriber(probe.thread, subscription)


def test_a_failing_subscriber_raises_its_alarm_once_and_harms_nobody(probe):
    alarms = []
    failing = probe.ti.register_record_subscriber(
        probe.thread, "a", lambda _: ErrorCode.INTERNAL, alarms.append
    )
    probe.ti.register_record_subscriber(probe.thread, "no alarm", lambda _: ErrorCode.INTERNAL)
    probe.vm.collect()
    assert alarms == [failing]
    assert len(probe.of(Pause)) == 2


@pytest.mark.parametrize("name", FUNCTIONS)
def test_neither_a_subscriber_nor_an_alarm_may_call_the_interface(probe, name):
    codes = []

    def callback(_):
        with pytest.raises(TIError) as caught:
            call(probe, name, probe.vm if name == "bind_current_thread" else probe.thread)
        codes.append(caught.value.code)

    subscription = probe.ti.register_record_subscriber(probe.thread, "nosy", callback, callback)
    probe.ti.flush_trace_data(probe.thread)
    probe.ti.deregister_record_subscriber(probe.thread, subscription)
    assert codes == [ErrorCode.NOT_AVAILABLE] * 2


def test_trace_options_are_set_in_any_case_and_show_in_the_metadata():
    probe = Probe("steady", "-Xtgc:numa")
    probe.ti.set_trace_options(probe.thread, {"FREELIST": True, "numa": False})
    probe.ti.set_trace_options(probe.thread, None)
    metadata = probe.ti.get_trace_metadata(probe.thread)
    assert probe.events == [TraceState(("freeList",))]
    assert (metadata.enabled_options, metadata.vm.workload) == (("freeList",), "steady")


@pytest.mark.parametrize("options", [{"numa": False, "verbose": True}, {"numa": "off"}, ["numa"]])
def test_a_bad_trace_option_changes_nothing(probe, options):
    with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
        probe.ti.set_trace_options(probe.thread, options)
    assert "numa" in probe.ti.get_trace_metadata(probe.thread).enabled_options


def test_a_flush_delivers_the_heaps_occupancy_and_needs_a_subscriber(probe):
    probe.run(0.01).ti.flush_trace_data(probe.thread)
    (sample,) = probe.of(HeapSample)
    assert MIB < sample.used_bytes == sample.nursery_used_bytes < sample.nursery_total_bytes == 4 * MIB
    probe.ti.deregister_record_subscriber(probe.thread, probe.subscription)
    with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
        probe.ti.flush_trace_data(probe.thread)


def test_a_flush_during_another_is_refused(probe):
    entered, release = threading.Event(), threading.Event()
    probe.ti.register_record_subscriber(probe.thread, "slow", lambda _: (entered.set(), release.wait(10)))
    with ThreadPoolExecutor(1) as other:
        first = other.submit(lambda: probe.ti.flush_trace_data(probe.ti.bind_current_thread(probe.vm)))
        entered.wait(10)
        with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
            probe.ti.flush_trace_data(probe.thread)
        release.set()
        first.result()


def test_running_out_of_its_own_memory_is_internal(probe, monkeypatch):
    monkeypatch.setattr(ti, "TraceMetadata", raising(MemoryError()))
    monkeypatch.setattr(memory, "MemoryCategory", raising(MemoryError()))
    for function in (probe.ti.get_trace_metadata, probe.ti.get_memory_categories):
        with fails_with(ErrorCode.INTERNAL):
            function(probe.thread)


@pytest.mark.parametrize("name", LOADS)
def test_the_first_cpu_reading_is_a_retry_and_the_next_sees_work(probe, name):
    with fails_with(ErrorCode.RETRY):
        call(probe, name, probe.thread)
    until = time.process_time() + 0.06
    while time.process_time() < until:
        pass
    assert 0 < call(probe, name, probe.thread) <= 1


@pytest.mark.parametrize("name", LOADS)
def test_a_failed_cpu_query_is_not_available_for_ever(probe, name, monkeypatch):
    with monkeypatch.context() as patch, fails_with(ErrorCode.NOT_AVAILABLE):
        patch.setattr(psutil, "cpu_times", raising(PermissionError()))
        patch.setattr(psutil.Process, "cpu_times", raising(psutil.AccessDenied()))
        call(probe, name, probe.thread)
    with fails_with(ErrorCode.NOT_AVAILABLE):
        call(probe, name, probe.thread)


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ([(0, 0), (0.0009, 0)], ErrorCode.RETRY),
        ([(0, 0), (1, 1), (2, 3)], 0.5),
        ([(0, 0), (1, 1), (1.0005, 1.0005)], 0.25),
        ([(0, 0), (1, 9)], 1.0),
        ([(0, 0), (1, 3), (2, 2)], 0.25),
        ([(0, 5), (1, 6), (2, 4)], ErrorCode.INTERNAL),
    ],
    ids=["too soon", "by cpu count", "soon uses older", "capped", "regress uses older", "regress twice"],
)
def test_cpu_load_comes_from_two_kept_readings(readings, expected, monkeypatch):
    monkeypatch.setattr(psutil, "cpu_count", lambda: 4)
    times, used = map(iter, zip(*readings, strict=True))
    meter = CpuMeter(lambda: next(used), lambda: next(times))
    for _ in readings:
        try:
            outcome = meter.load()
        except TIError as error:
            outcome = error.code
    assert outcome == expected


def test_memory_sizes_are_the_processs_own(probe):
    free, physical, private, virtual = (call(probe, name, probe.thread) for name in SIZES)
    assert physical == pytest.approx(psutil.Process().memory_info().rss, rel=0.1)
    assert 0 < private < virtual > physical
    assert 0 < free < psutil.virtual_memory().total


@pytest.mark.parametrize("name", SIZES)
def test_a_size_that_the_system_withholds_is_not_available(probe, name, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", raising(OSError()))
    monkeypatch.setattr(psutil.Process, "memory_info", raising(psutil.AccessDenied()))
    with fails_with(ErrorCode.NOT_AVAILABLE):
        call(probe, name, probe.thread)


def test_categories_come_depth_first_and_follow_the_vms_structures():
    probe = Probe("warmup", "-Xms4m -Xmx64m")
    before = {c.name: c for c in probe.ti.get_memory_categories(probe.thread)}
    after = {c.name: c for c in probe.run(0.3).ti.get_memory_categories(probe.thread)}
    assert list(before)[:4] == ["JRE", "VM", "Memory Manager (GC)", "Java Heap"]
    assert before["Java Heap"].parent is before["Memory Manager (GC)"]
    assert before["Java Heap"].live_bytes_deep == 4 * MIB
    assert after["Java Heap"].live_bytes_deep == probe.collections()[-1].after.total_bytes > 4 * MIB
    assert after["Object Table"].live_bytes_deep > 10 * before["Object Table"].live_bytes_deep
    assert after["JRE"].live_bytes_deep == sum(c.live_bytes_shallow for c in after.values())


@pytest.mark.parametrize(("limit", "deep_bytes"), [(0, []), (5, [8 * MIB])])
def test_truncated_categories_count_only_what_was_written(probe, limit, deep_bytes):
    with fails_with(ErrorCode.OUT_OF_NATIVE_MEMORY) as caught:
        probe.ti.get_memory_categories(probe.thread, limit)
    assert len(caught.value.written) == limit
    assert [root.live_bytes_deep for root in caught.value.written[:1]] == deep_bytes
    assert len(probe.ti.get_memory_categories(probe.thread, caught.value.total)) == caught.value.total


def test_a_negative_number_of_categories_is_illegal(probe):
    with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
        probe.ti.get_memory_categories(probe.thread, -1)


def test_a_method_description_can_be_fetched_once(probe):
    serve = probe.method("Load.serve")
    first, second, unknown = probe.ti.get_method_descriptions(probe.thread, [serve, serve, 999])
    properties = dict(zip(probe.ti.get_method_properties(probe.thread), first.property_values, strict=True))
    assert (properties["className"], properties["methodName"]) == ("Load", "serve")
    assert (second.reason_code, unknown.reason_code) == (ErrorCode.NOT_AVAILABLE,) * 2


def test_after_one_description_overflows_all_later_known_ones_must_be_retried(probe):
    serve, long, short = map(probe.method, ("Load.serve", "Load$Request.<init>", "Load.pauseUntil"))
    with fails_with(ErrorCode.RETRY) as caught:
        probe.ti.get_method_descriptions(probe.thread, [serve, long, 999, short], name_bytes=60)
    error = caught.value
    assert [d.reason_code.name for d in error.descriptions] == ["NONE", "RETRY", "NOT_AVAILABLE", "RETRY"]
    assert (error.first_retry_method, error.name_bytes_remaining) == (1, 73)
    rest = probe.ti.get_method_descriptions(probe.thread, [long, short], error.name_bytes_remaining)
    assert [d.property_values[1] for d in rest] == ["<init>", "pauseUntil"]


@pytest.mark.parametrize("arguments", [(None,), ([1], -1)])
def test_method_descriptions_need_a_list_and_a_size(probe, arguments):
    with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
        probe.ti.get_method_descriptions(probe.thread, *arguments)


def test_an_internal_error_names_the_method_where_it_happened(probe, monkeypatch):
    monkeypatch.setattr(methods, "name_bytes", raising(MemoryError()))
    with fails_with(ErrorCode.INTERNAL) as caught:
        probe.ti.get_method_descriptions(probe.thread, [999, 1])
    assert caught.value.first_retry_method == 1


@pytest.mark.parametrize("name", ["get_method_descriptions", "get_method_properties"])
def test_method_calls_need_the_dictionary(name):
    probe = Probe(method_dictionary=False)
    with fails_with(ErrorCode.NOT_AVAILABLE):
        call(probe, name, probe.thread)
