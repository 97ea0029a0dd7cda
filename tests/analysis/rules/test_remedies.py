"""Advice that was wrong or missing when programs were run again with it."""

import pytest

from tests.analysis.rules.made import MIB, START, found, pause, quiet, severities, vm
from tests.hotspot_logs import events_of, uptime
from tgcview.events.counters import CounterSample, Space
from tgcview.events.gc import Allocation, Collection, Heap, Pause, Phase
from tgcview.events.vm import Incident

HEADER = ["Version: 17.0.9+9 (release)", "Heap Max Capacity: 512M"]


def log(collector, *lines, every_s=0.05):
    lines = [f"Using {collector}", *lines]
    return events_of("".join(f"{uptime(n * every_s)}{line}\n" for n, line in enumerate(lines)))


def error(message):
    return Incident(None, "out-of-memory", f"OutOfMemoryError: {message}")


def added(name, *events):
    options = found(*events)[name].options
    return options and options.add


def young(count, sizes, ms=20, cause="Allocation Failure"):
    return [f"GC({n}) Pause Young ({cause}) {sizes} {ms}.000ms" for n in range(count)]


@pytest.mark.parametrize(
    ("sizes", "options"),
    [("6106K(24576K)->6106K(24576K)", ("-XX:MaxMetaspaceSize=48m",)), ("6106K->6106K(1073152K)", None)],
)
def test_a_metaspace_limit_is_raised_from_what_was_committed_and_never_guessed(sizes, options):
    full = "GC(0) Pause Full (Metadata GC Threshold) 9M->9M(64M) 9.000ms"
    assert (
        added("heap-exhausted", *log("G1", f"GC(0) Metaspace: {sizes}", full), error("Metaspace")) == options
    )


def test_no_threshold_is_advised_where_the_room_for_classes_ran_out():
    fulls = [f"GC({n}) Pause Full (Metadata GC Threshold) 9M->9M(64M) 40.000ms" for n in range(40)]
    findings = found(*log("G1", *fulls), error("Compressed class space"))
    assert findings["gc-overhead"].options is None and findings["metaspace-growth"].options is None


@pytest.mark.parametrize(
    ("cause", "first"),
    [("Allocation Failure", "-XX:-DisableExplicitGC"), ("System.gc()", "-XX:MaxDirectMemorySize=64m")],
)
def test_direct_buffers_that_ran_out_with_no_logged_system_gc_show_that_it_is_ignored(cause, first):
    refused = error("Cannot reserve 9 bytes of direct buffer memory (allocated: 33554432, limit: 33554432)")
    assert added("heap-exhausted", *log("Serial", *young(3, "9M->1M(64M)", cause=cause)), refused)[0] == first


def test_a_short_log_of_a_heap_that_stays_full_gets_a_size():
    fulls = [f"GC({n}) Pause Full (Allocation Failure) 63M->62M(64M) 45.000ms" for n in range(9)]
    assert added("heap-exhausted", *log("Serial", *fulls), error("Java heap space")) == ("-Xmx128m",)


def test_a_short_log_of_a_heap_that_may_not_have_grown_gets_no_size():
    finding = found(*log("G1", *young(3, "9M->1M(64M)")), error("Java heap space"))["heap-exhausted"]
    assert finding.options is None and "raise -Xmx" in finding.advice


def test_a_young_generation_that_grows_with_the_heap_is_not_fixed_at_a_small_size():
    lines = []
    for n in range(60):
        old = 1024 + 1000 * (n % 4)
        lines += [
            f"GC({n}) DefNew: 2300K(2560K)->200K(2560K)",
            f"GC({n}) Tenured: {old}K(5632K)->{old + 1000}K(5632K)",
            f"GC({n}) Pause Young (Allocation Failure) 4M->2M(8M) 30.000ms",
        ]
    assert added("gc-overhead", *log("Serial", *HEADER, *lines)) == ("-Xms64m",)


def test_a_young_generation_that_is_fixed_is_raised_though_the_heap_has_not_grown():
    arguments = ("-Xmx4g", "-Xmn10m")
    busy = [pause(n / 10, "young", 10, 18, 50, {"allocation": Allocation(8 * MIB)}) for n in range(1, 40)]
    jvm = vm(family="hotspot", policy="Serial", max_heap_bytes=4096 * MIB, arguments=arguments)
    assert found(jvm, *busy)["gc-overhead"].options.remove == ("-Xmn10m",)


def test_a_g1_log_shows_a_fixed_young_generation_by_its_constant_size():
    lines = []
    for n in range(30):
        lines += [
            f"GC({n}) Eden regions: 62->0(62)",
            f"GC({n}) Survivor regions: 2->2(8)",
            f"GC({n}) Old regions: 3->3",
            f"GC({n}) Pause Young (Normal) (G1 Evacuation Pause) 67M->5M(512M) 40.000ms",
        ]
    assert "-Xmn256m" in added("gc-overhead", *log("G1", *HEADER, *lines))


def test_a_long_young_pause_in_which_little_survived_gets_no_smaller_young_generation():
    lines = [*young(30, "9M->1M(256M)", 2), "GC(30) Pause Young (Allocation Failure) 9M->1M(256M) 300.000ms"]
    finding = found(*log("Serial", *lines, every_s=1))["long-pause"]
    assert finding.options is None and "Too little survived" in finding.advice


@pytest.mark.parametrize(("phase_ms", "options"), [(1, ("-Xlog:async",)), (590, None)])
def test_a_wait_between_the_phases_is_put_down_to_the_log(phase_ms, options):
    work = {"phases": (Phase("Evacuate", phase_ms),), "user_ms": 0, "system_ms": 0}
    jvm = vm(family="hotspot", policy="G1", version="21.0.1")
    assert added("gc-starved", jvm, *quiet(), pause(41, "young", ms=600, work=work)) == options


@pytest.mark.parametrize(("user_ms", "named"), [(200, True), (10, False)])
def test_a_busy_host_does_not_hide_what_would_be_too_much_without_it(user_ms, named):
    work = {"user_ms": user_ms, "system_ms": 0}
    calls = [pause(n, "full", ms=600, cause="System.gc()", work=work) for n in range(1, 20)]
    assert (
        "Find the caller" in found(vm(family="hotspot", policy="G1"), *calls)["gc-overhead"].advice
    ) == named


@pytest.mark.parametrize(
    ("interval_s", "arguments"), [(3600, ()), (60, ("-Dsun.rmi.dgc.server.gcInterval=60000",))]
)
def test_rmis_calls_are_told_by_their_interval_though_openj9_collects_twice_for_each(interval_s, arguments):
    times = [(interval_s + 0.8) * n + second for n in range(1, 6) for second in (0, 0.4)]
    calls = [pause(at, "global", ms=400, cause="explicit") for at in times]
    assert "-Dsun.rmi.dgc.server.gcInterval=86400000" in added("explicit-gc", vm(arguments=arguments), *calls)


@pytest.mark.parametrize(("live", "first"), [(200, "-Xgcpolicy:balanced"), (600, "-Xmx1920m")])
def test_large_arrays_get_the_balanced_policy_only_in_a_heap_with_room(live, first):
    forced = [pause(n, "global", live, 800, 150, requested_bytes=20 * MIB) for n in range(1, 20)]
    findings = found(vm(policy="optthruput"), *forced)
    assert [findings[name].options.add[0] for name in ("fragmentation", "gc-overhead")] == [first, first]


def test_gc_threads_are_counted_from_the_options_where_the_counters_do_not_give_them():
    jvm = vm(family="hotspot", policy="Parallel", cpus=2, arguments=("-XX:ParallelGCThreads=16",))
    assert added("gc-starved", jvm, *quiet()) == ("-XX:ParallelGCThreads=2",)


def test_a_full_heap_of_one_generation_is_reported_at_once_but_may_be_garbage():
    samples = [
        CounterSample(START + n, 60 + n, spaces=(Space("heap", 900 * MIB, 1000 * MIB),)) for n in range(4)
    ]
    assert severities(vm(family="hotspot", policy="Shenandoah"), *samples) == {"heap-exhausted": "info"}


@pytest.mark.parametrize(("live", "expected"), [(700, {"heap-exhausted": "warning"}), (400, {})])
def test_a_live_openj9_with_a_full_tenure_is_judged_by_its_last_global_collection(live, expected):
    free = (750 - live) * MIB
    after = Heap(free + 250 * MIB, 1000 * MIB, 250 * MIB, 250 * MIB, None, free, 750 * MIB)
    last = Pause(START + 9, (Collection("global", 30, after, after),), ("global",), duration_ms=30)
    assert severities(vm(pid=7), last) == expected


def test_a_pause_goal_is_raised_to_one_that_g1_can_meet():
    busy = [pause(n / 10, "young", 10, 18, 50, {"allocation": Allocation(20 * MIB)}) for n in range(1, 40)]
    jvm = vm(family="hotspot", policy="G1", arguments=("-XX:MaxGCPauseMillis=2",))
    assert added("gc-overhead", jvm, *busy) == ("-XX:MaxGCPauseMillis=50",)
