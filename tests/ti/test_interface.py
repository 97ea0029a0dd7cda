import inspect
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from tests.vm.helpers import MIB, WatchedVM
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
def watched():
    return WatchedVM()


@contextmanager
def fails_with(code):
    with pytest.raises(TIError) as caught:
        yield caught
    assert caught.value.code is code


def call(watched, name, thread):
    """With None for every other argument that has no default."""
    function = getattr(watched.ti, name)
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
        call(WatchedVM(trace_engine=False, method_dictionary=False), name, None)


def test_binds_nest_and_the_last_unbind_frees_the_thread(watched):
    with watched.ti.bound(watched.vm, "other name") as inner:
        assert inner is watched.thread
        assert inner.name == "test"
    assert watched.ti.get_method_properties(watched.thread)
    watched.ti.unbind_current_thread(watched.thread)
    with fails_with(ErrorCode.THREAD_NOT_ATTACHED):
        watched.ti.unbind_current_thread(watched.thread)


def test_binding_needs_this_vm(watched):
    for vm in (None, WatchedVM().vm):
        with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
            watched.ti.bind_current_thread(vm)


def test_a_binding_belongs_to_one_thread(watched):
    with ThreadPoolExecutor(1) as other:
        assert other.submit(watched.ti.bind_current_thread, watched.vm).result() is not watched.thread
        with fails_with(ErrorCode.THREAD_NOT_ATTACHED):
            other.submit(watched.ti.get_method_properties, watched.thread).result()


@pytest.mark.parametrize(
    "name", ["register_record_subscriber", "get_trace_metadata", "set_trace_options", "flush_trace_data"]
)
def test_trace_calls_need_a_trace_engine(name):
    watched = WatchedVM(trace_engine=False)
    with fails_with(ErrorCode.NOT_AVAILABLE):
        call(watched, name, watched.thread)


def test_deregistering_succeeds_without_a_trace_engine():
    watched = WatchedVM(trace_engine=False)
    assert watched.ti.deregister_record_subscriber(watched.thread, None) is None


@pytest.mark.parametrize("arguments", [(None, print), ("description", None)])
def test_a_subscriber_needs_a_description_and_a_function(watched, arguments):
    with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
        watched.ti.register_record_subscriber(watched.thread, *arguments)


def test_deregistering_stops_the_records_calls_the_alarm_and_works_once(watched):
    records, alarms = [], []
    subscription = watched.ti.register_record_subscriber(
        watched.thread, "mine", records.extend, alarms.append
    )
    watched.vm.collect()
    watched.ti.deregister_record_subscriber(watched.thread, subscription)
    watched.vm.collect()
    assert sum(isinstance(record, Pause) for record in records) == 2
    assert [alarm.description for alarm in alarms] == ["mine"]
    with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
        watched.ti.deregister_record_subscriber(watched.thread, subscription)


def test_a_failing_subscriber_raises_its_alarm_once_and_harms_nobody(watched):
    alarms = []
    failing = watched.ti.register_record_subscriber(
        watched.thread, "a", lambda _: ErrorCode.INTERNAL, alarms.append
    )
    watched.ti.register_record_subscriber(watched.thread, "no alarm", lambda _: ErrorCode.INTERNAL)
    watched.vm.collect()
    assert alarms == [failing]
    assert len(watched.of(Pause)) == 2


@pytest.mark.parametrize("name", FUNCTIONS)
def test_neither_a_subscriber_nor_an_alarm_may_call_the_interface(watched, name):
    codes = []

    def callback(_):
        with pytest.raises(TIError) as caught:
            call(watched, name, watched.vm if name == "bind_current_thread" else watched.thread)
        codes.append(caught.value.code)

    subscription = watched.ti.register_record_subscriber(watched.thread, "nosy", callback, callback)
    watched.ti.flush_trace_data(watched.thread)
    watched.ti.deregister_record_subscriber(watched.thread, subscription)
    assert codes == [ErrorCode.NOT_AVAILABLE] * 2


def test_trace_options_are_set_in_any_case_and_show_in_the_metadata():
    watched = WatchedVM("steady", "-Xtgc:numa")
    watched.ti.set_trace_options(watched.thread, {"FREELIST": True, "numa": False})
    watched.ti.set_trace_options(watched.thread, None)
    metadata = watched.ti.get_trace_metadata(watched.thread)
    assert watched.events == [TraceState(("freeList",))]
    assert (metadata.enabled_options, metadata.vm.workload) == (("freeList",), "steady")


@pytest.mark.parametrize("options", [{"numa": False, "verbose": True}, {"numa": "off"}, ["numa"]])
def test_a_bad_trace_option_changes_nothing(watched, options):
    with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
        watched.ti.set_trace_options(watched.thread, options)
    assert "numa" in watched.ti.get_trace_metadata(watched.thread).enabled_options


def test_a_flush_delivers_the_heaps_occupancy_and_needs_a_subscriber(watched):
    watched.run(0.01).ti.flush_trace_data(watched.thread)
    (sample,) = watched.of(HeapSample)
    assert MIB < sample.used_bytes == sample.nursery_used_bytes < sample.nursery_total_bytes == 4 * MIB
    watched.ti.deregister_record_subscriber(watched.thread, watched.subscription)
    with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
        watched.ti.flush_trace_data(watched.thread)


def test_a_flush_during_another_is_refused(watched):
    entered, release = threading.Event(), threading.Event()
    watched.ti.register_record_subscriber(watched.thread, "slow", lambda _: (entered.set(), release.wait(10)))
    with ThreadPoolExecutor(1) as other:
        first = other.submit(lambda: watched.ti.flush_trace_data(watched.ti.bind_current_thread(watched.vm)))
        entered.wait(10)
        with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
            watched.ti.flush_trace_data(watched.thread)
        release.set()
        first.result()


def test_running_out_of_its_own_memory_is_internal(watched, monkeypatch):
    monkeypatch.setattr(ti, "TraceMetadata", raising(MemoryError()))
    monkeypatch.setattr(memory, "MemoryCategory", raising(MemoryError()))
    for function in (watched.ti.get_trace_metadata, watched.ti.get_memory_categories):
        with fails_with(ErrorCode.INTERNAL):
            function(watched.thread)


@pytest.mark.parametrize("name", LOADS)
def test_the_first_cpu_reading_is_a_retry_and_the_next_sees_work(watched, name):
    with fails_with(ErrorCode.RETRY):
        call(watched, name, watched.thread)
    until = time.process_time() + 0.06
    while time.process_time() < until:
        pass
    assert 0 < call(watched, name, watched.thread) <= 1


@pytest.mark.parametrize("name", LOADS)
def test_a_failed_cpu_query_is_not_available_for_ever(watched, name, monkeypatch):
    with monkeypatch.context() as patch, fails_with(ErrorCode.NOT_AVAILABLE):
        patch.setattr(psutil, "cpu_times", raising(PermissionError()))
        patch.setattr(psutil.Process, "cpu_times", raising(psutil.AccessDenied()))
        call(watched, name, watched.thread)
    with fails_with(ErrorCode.NOT_AVAILABLE):
        call(watched, name, watched.thread)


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


def test_memory_sizes_are_the_processs_own(watched):
    free, physical, private, virtual = (call(watched, name, watched.thread) for name in SIZES)
    assert physical == pytest.approx(psutil.Process().memory_info().rss, rel=0.1)
    assert 0 < private < virtual > physical
    assert 0 < free < psutil.virtual_memory().total


@pytest.mark.parametrize("name", SIZES)
def test_a_size_that_the_system_withholds_is_not_available(watched, name, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", raising(OSError()))
    monkeypatch.setattr(psutil.Process, "memory_info", raising(psutil.AccessDenied()))
    with fails_with(ErrorCode.NOT_AVAILABLE):
        call(watched, name, watched.thread)


def test_categories_come_depth_first_and_follow_the_vms_structures():
    watched = WatchedVM("warmup", "-Xms4m -Xmx64m")
    before = {c.name: c for c in watched.ti.get_memory_categories(watched.thread)}
    after = {c.name: c for c in watched.run(0.3).ti.get_memory_categories(watched.thread)}
    assert list(before)[:4] == ["JRE", "VM", "Memory Manager (GC)", "Java Heap"]
    assert before["Java Heap"].parent is before["Memory Manager (GC)"]
    assert before["Java Heap"].live_bytes_deep == 4 * MIB
    assert after["Java Heap"].live_bytes_deep == watched.collections()[-1].after.total_bytes > 4 * MIB
    assert after["Object Table"].live_bytes_deep > 10 * before["Object Table"].live_bytes_deep
    assert after["JRE"].live_bytes_deep == sum(c.live_bytes_shallow for c in after.values())


@pytest.mark.parametrize(("limit", "deep_bytes"), [(0, []), (5, [8 * MIB])])
def test_truncated_categories_count_only_what_was_written(watched, limit, deep_bytes):
    with fails_with(ErrorCode.OUT_OF_NATIVE_MEMORY) as caught:
        watched.ti.get_memory_categories(watched.thread, limit)
    assert len(caught.value.written) == limit
    assert [root.live_bytes_deep for root in caught.value.written[:1]] == deep_bytes
    assert len(watched.ti.get_memory_categories(watched.thread, caught.value.total)) == caught.value.total


def test_a_negative_number_of_categories_is_illegal(watched):
    with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
        watched.ti.get_memory_categories(watched.thread, -1)


def test_a_method_description_can_be_fetched_once(watched):
    serve = watched.method("Load.serve")
    first, second, unknown = watched.ti.get_method_descriptions(watched.thread, [serve, serve, 999])
    properties = dict(
        zip(watched.ti.get_method_properties(watched.thread), first.property_values, strict=True)
    )
    assert (properties["className"], properties["methodName"]) == ("Load", "serve")
    assert (second.reason_code, unknown.reason_code) == (ErrorCode.NOT_AVAILABLE,) * 2


def test_after_one_description_overflows_all_later_known_ones_must_be_retried(watched):
    serve, long, short = map(watched.method, ("Load.serve", "Load$Request.<init>", "Load.pauseUntil"))
    with fails_with(ErrorCode.RETRY) as caught:
        watched.ti.get_method_descriptions(watched.thread, [serve, long, 999, short], name_bytes=60)
    error = caught.value
    assert [d.reason_code.name for d in error.descriptions] == ["NONE", "RETRY", "NOT_AVAILABLE", "RETRY"]
    assert (error.first_retry_method, error.name_bytes_remaining) == (1, 73)
    rest = watched.ti.get_method_descriptions(watched.thread, [long, short], error.name_bytes_remaining)
    assert [d.property_values[1] for d in rest] == ["<init>", "pauseUntil"]


@pytest.mark.parametrize("arguments", [(None,), ([1], -1)])
def test_method_descriptions_need_a_list_and_a_size(watched, arguments):
    with fails_with(ErrorCode.ILLEGAL_ARGUMENT):
        watched.ti.get_method_descriptions(watched.thread, *arguments)


def test_an_internal_error_names_the_method_where_it_happened(watched, monkeypatch):
    monkeypatch.setattr(methods, "name_bytes", raising(MemoryError()))
    with fails_with(ErrorCode.INTERNAL) as caught:
        watched.ti.get_method_descriptions(watched.thread, [999, 1])
    assert caught.value.first_retry_method == 1


@pytest.mark.parametrize("name", ["get_method_descriptions", "get_method_properties"])
def test_method_calls_need_the_dictionary(name):
    watched = WatchedVM(method_dictionary=False)
    with fails_with(ErrorCode.NOT_AVAILABLE):
        call(watched, name, watched.thread)
