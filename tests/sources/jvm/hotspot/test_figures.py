"""What is shown of a HotSpot that is watched by its counters alone."""

import json
from datetime import datetime
from itertools import pairwise
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from tests import jvms
from tests.perfdata import MIB, STARTED_S
from tgcview import api, units
from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Span
from tgcview.analysis.snapshot import Status, Window
from tgcview.events import codec
from tgcview.events.gc import Allocation, Collection, Work
from tgcview.events.vm import ProcessSample
from tgcview.formats.perfdata import Counters
from tgcview.panels import cpu, headline, heap
from tgcview.panels import jvms as jvm_list
from tgcview.panels.hotspot.counted import from_counters
from tgcview.reports import as_json, metrics
from tgcview.sources.jvm.hotspot import event_stream
from tgcview.sources.jvm.hotspot.state import State

PACED = jvms.CHURN.with_name("Paced.java")
POLICIES = {"Serial": "Copy:MSC", "Parallel": "ParScav:MSC", "G1": "GarbageFirst"}


def reading(uptime_s, policy="Serial", *, java=17, eden=0, eden_size=100, old=10, young=0, full=0, **more):
    """Sizes are in MiB. `at_s` is when the latest collection was, and `extra` has further counters."""
    numbers = {"sun.os.hrt.frequency": 10**6, "sun.gc.generation.0.spaces": 3, "java.threads.live": 1090}
    for number, count in enumerate((young, full)):
        ticks = round(more.get("at_s", 0) * 10**6) if count else 0
        figures = {"invocations": count, "time": count, "lastEntryTime": ticks, "lastExitTime": ticks}
        numbers |= {f"sun.gc.collector.{number}.{name}": value for name, value in figures.items()}
    for space, used, size, limit in (
        ("0.space.0", eden, eden_size, eden_size),
        ("0.space.1", 0, 5, 5),
        ("1.space.0", old, 201, 400),
    ):
        sizes = {"used": used, "capacity": size, "maxCapacity": limit}
        numbers |= {f"sun.gc.generation.{space}.{name}": round(mib * MIB) for name, mib in sizes.items()}
    usual_cause = "G1 Evacuation Pause" if policy == "G1" else "Allocation Failure"
    texts = {
        "sun.gc.policy.name": POLICIES.get(policy, ""),
        "sun.gc.collector.0.name": policy,
        "sun.gc.lastCause": more.get("cause", usual_cause),
        "java.property.java.vm.specification.version": str(java),
        "java.rt.vmArgs": more.get("options", ""),
    }
    return State(Counters(numbers | more.get("extra", {}), texts), STARTED_S + uptime_s, STARTED_S)


def steady(mib_per_s, policy="Serial", *, java=17, start_s=60, seconds=10, fill=100, **more):
    """Readings of a JVM that collects whenever eden holds `fill` MiB."""
    for quarter in range(4 * seconds + 1):
        uptime_s = start_s + quarter / 4
        young, eden = divmod(uptime_s * mib_per_s, fill)
        eden *= java < 25 or policy == "G1"
        yield reading(
            uptime_s, policy, java=java, eden=eden, young=int(young), at_s=young * fill / mib_per_s, **more
        )


def events_of(states):
    no_logs = SimpleNamespace(found=False, behind=False, poll=list, paths=list)
    with (
        mock.patch.object(event_stream, "Logs", return_value=no_logs),
        mock.patch.object(event_stream, "PerfFile"),
    ):
        source = event_stream.EventStream(None)
    events = []
    for state in states:
        source._read = lambda state=state: state
        events += source.poll()
    return codec.decode(codec.encode(events))


def snapshot_of(events, window=None):
    analyser = Analyser(Span())
    analyser.add(0, events)
    return analyser.snapshot(Status("jvm"), window=window)


def watched(states, window=None):
    return snapshot_of(events_of(states), window)


def mib_per_s(states, window=None):
    rate = watched(states, window).summary.allocation_bytes_per_s
    return None if rate is None else rate / MIB


def shown(figures):
    return {figure.label: figure.value for figure in figures.items}


def metrics_of(snapshot):
    samples = [*metrics.of_all_runs(snapshot, [0] * 16), *metrics.of_chosen_run(snapshot)]
    return {sample.family: sample.value for sample in samples if sample.value is not None}


@pytest.mark.parametrize(("policy", "java"), [("Serial", 8), ("Parallel", 21), ("Parallel", 25), ("G1", 25)])
@pytest.mark.parametrize("rate", [33, 1010], ids=["a few collections", "several between two readings"])
def test_the_rate_is_what_eden_gains(policy, java, rate):
    states = steady(rate, policy, java=java, fill=95 if policy == "G1" else 100)
    assert mib_per_s(states) == pytest.approx(rate, rel=0.02)


def test_header_pane_json_and_metrics_have_one_figure_though_the_jvm_had_collected_before():
    snapshot = watched(steady(40))
    summary = json.loads(as_json.render(snapshot))["summary"]
    assert summary["allocation_bytes_per_s"] == pytest.approx(40 * MIB, rel=0.001)
    assert (summary["allocation_is_estimate"], summary["allocated_bytes"]) == (True, None)
    written = f"≈{units.rate(summary['allocation_bytes_per_s'])}"
    assert shown(headline.key_figures(snapshot.summary, "covers"))["alloc"] == written
    assert shown(from_counters("allocation", snapshot).overview[0]) == {"rate": written}
    assert metrics_of(snapshot)["allocated_bytes"] == pytest.approx(400 * MIB, rel=0.001)


def test_with_no_collection_at_all_the_total_goes_back_to_the_jvms_start():
    overall = watched(steady(2, start_s=20)).overall
    assert (overall.elapsed_ms, overall.allocation_bytes_per_s) == (30_000, 2 * MIB)
    assert overall.allocated_bytes == (60 + 10) * MIB


def test_a_full_collection_of_a_part_filled_eden_does_not_count_the_rest_of_it():
    states = [
        reading(n / 4, eden=n % 12 * 2, full=n // 12, at_s=n // 12 * 3, cause="System.gc()")
        for n in range(41)
    ]
    assert mib_per_s(states) == pytest.approx(8)


def test_a_burst_that_fills_eden_between_two_readings_counts():
    states = [reading(n / 4, eden=10, young=int(n > 20), at_s=5.1) for n in range(41)]
    assert watched(states).summary.allocated_bytes == 100 * MIB


def test_full_collections_that_cannot_empty_eden_are_not_taken_for_allocation():
    states = [reading(n / 4, eden=99, old=399, full=2 * n + 1, at_s=n / 4) for n in range(41)]
    assert mib_per_s(states) is None


def humongous(per_collection):
    """20 MiB between readings, in arrays of 5 MiB."""
    for n in range(41):
        young, arrays = divmod(4 * n, per_collection)
        yield reading(
            n / 4, "G1", old=5 + 5 * arrays, young=young, at_s=n / 4, cause="G1 Humongous Allocation"
        )


def test_humongous_objects_count_unless_collections_hide_them_all():
    assert mib_per_s(humongous(per_collection=30)) == pytest.approx(80)
    assert mib_per_s(humongous(per_collection=3)) is None


def test_the_unused_ends_of_regions_and_tlabs_do_not_count():
    three_to_a_region = {"sun.gc.tlab.alloc": 1, "sun.gc.tlab.slowAlloc": 3 * 95}
    states = steady(35, "G1", fill=95, extra=three_to_a_region)
    assert mib_per_s(states) == pytest.approx(30, rel=0.03)
    half_wasted = {"sun.gc.tlab.alloc": 100 * MIB // 8, "sun.gc.tlab.gcWaste": 50 * MIB // 8}
    assert mib_per_s(steady(40, start_s=61, seconds=40, extra=half_wasted)) == pytest.approx(20, rel=0.03)


def test_a_window_has_its_own_rate_however_long_the_run():
    slow = list(steady(1, start_s=0, seconds=1500))[::4]
    fast = [reading(1500 + n / 4, eden=2 * n, young=15, at_s=1500) for n in range(1, 41)]
    events = events_of([*slow, *fast])
    for window, rate in ((Window(10), 8), (Window(100, STARTED_S + 200), 1)):
        assert snapshot_of(events, window).summary.allocation_bytes_per_s == pytest.approx(
            rate * MIB, rel=0.01
        )


@pytest.mark.parametrize("policy", ["Z", "Shenandoah"])
def test_the_counters_of_concurrent_collectors_give_no_rate(policy):
    snapshot = watched(steady(40, policy))
    assert (snapshot.overall.allocation_bytes_per_s, snapshot.overall.allocated_bytes) == (None, None)
    assert "allocated_bytes" not in metrics_of(snapshot)


def test_a_log_that_is_switched_on_under_zgc_gives_the_rate_of_its_own_time():
    events = events_of(reading(60 + second, "Z") for second in range(31))
    cycle = (Collection("concurrent", allocation=Allocation(20 * MIB)),)
    cycles = [
        Work(STARTED_S + at, cycle, ("concurrent",), gc_id=at, is_cycle=True) for at in range(70, 91, 2)
    ]
    assert snapshot_of([*events, *cycles]).summary.allocation_bytes_per_s == 10 * MIB
    assert snapshot_of([*events, *cycles[-2:]]).summary.allocation_bytes_per_s is None


def test_where_eden_is_never_shown_an_idle_jvm_is_not_taken_to_go_on_allocating():
    busy = list(steady(100, java=25))
    idle = [reading(70 + second, java=25, young=70, at_s=70) for second in range(1, 91)]
    assert 10 <= mib_per_s([*busy, *idle]) <= 11
    assert mib_per_s(idle) is None


def test_the_allocation_counter_never_falls():
    events = events_of(steady(33, java=25))
    scrapes = [metrics_of(snapshot_of(events[:n])) for n in range(3, len(events))]
    totals = [scrape["allocated_bytes"] for scrape in scrapes if "allocated_bytes" in scrape]
    assert len(set(totals)) > 2
    assert totals == sorted(totals)


def test_where_eden_is_never_shown_the_heap_is_drawn_from_collections_and_has_no_present_use():
    snapshot = watched(steady(40, java=25))
    chart, gauges = heap.build(snapshot).overview
    assert {point[1] / MIB for point in chart.series[1].points} == {10, 110}
    assert [bar.label for bar in gauges.rows] == ["young at GC", "old at GC"]
    figures = metrics_of(snapshot)
    assert "heap_used_bytes" not in figures
    assert (figures["heap_after_gc_bytes"], figures["heap_committed_bytes"]) == (10 * MIB, 306 * MIB)
    assert heap.build(watched(steady(1, java=25))).empty


@pytest.mark.parametrize("seconds", [10, 1000])
def test_the_first_collection_leaves_the_chart_before_it(seconds):
    snapshot = watched(steady(100 / (seconds - 2.1), start_s=0, seconds=seconds))
    used = heap.build(snapshot).overview[0].series[1].points
    assert used[0] == (STARTED_S, 10 * MIB)
    assert max(b[0] - a[0] for a, b in pairwise(used)) <= max(1, seconds / 100)
    assert len(used) < 700


@pytest.mark.parametrize(
    ("options", "limits"),
    [("-Xmx1g", {}), ("-XX:MaxMetaspaceSize=1g -XX:MaxMetaspaceSize=64m", {"metaspace": 64})],
)
def test_a_gauge_is_drawn_only_against_a_real_limit(options, limits):
    metaspace = {"sun.gc.metaspace.used": 50 * MIB, "sun.gc.metaspace.capacity": 60 * MIB}
    gauges = from_counters("free-list", watched(steady(40, options=options, extra=metaspace))).overview[1]
    assert {bar.label: bar.whole / MIB for bar in gauges.rows} == {"old": 400, **limits}


def test_the_list_of_jvms_and_the_cpu_pane_each_say_what_a_load_is_a_share_of():
    gauges = cpu.build(snapshot_of([ProcessSample(STARTED_S, cpu_percent=16)])).overview[0]
    assert gauges.rows[0].text == "16% of all CPUs"
    assert "% OF 1 CPU" in jvm_list.rows([], None)[0]


@jvms.needs_hotspot
@pytest.mark.parametrize("collector", ["G1", "Serial"])
def test_the_rate_of_a_real_jvm_agrees_with_its_own_count(collector):
    options = (f"-XX:+Use{collector}GC", "-Xms128m", "-Xmx128m", "-Xmn40m", "-XX:TieredStopAtLevel=1")
    with jvms.hotspot(*options, work=(65536, 40, 1), source=PACED) as process:
        jvms.wait_until(lambda: process.output.read_text().count("\n") > 30)
        summary = json.loads(api.report(str(process.pid), duration="4s", format="json"))["summary"]
        lines = [line.split() for line in process.output.read_text().splitlines()[1:-1]]
    end_ms = datetime.fromisoformat(summary["end"]).timestamp() * 1000
    times_ms, totals, _ = np.array(lines, float).T
    first, last = np.interp([end_ms - 4000, end_ms], times_ms, totals)
    assert summary["allocation_bytes_per_s"] == pytest.approx((last - first) / 4, rel=0.15)


@jvms.needs_hotspot
def test_a_log_without_pauses_leaves_the_totals_to_the_counters():
    with jvms.hotspot("-XX:+UseSerialGC", "-Xmn2m", "-Xlog:safepoint:file=s.log") as process:
        log = process.output.with_name("s.log")
        jvms.wait_until(lambda: log.read_text().count("Collect") >= 30)
        earlier = log.read_text().count("Collect")
        summary = json.loads(api.report(str(process.pid), duration="2s", format="json"))["summary"]
        assert earlier < summary["pause_count"] <= log.read_text().count("Collect")
