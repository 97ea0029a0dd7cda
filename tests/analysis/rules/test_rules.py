import pytest

from tests import logs
from tests.analysis.rules.made import MIB, START, found, pause, quiet, severities, snapshot, vm
from tgcview.analysis.advice.options import rounded_up, spelled
from tgcview.events.counters import EarlierPauses, PauseTotal
from tgcview.events.gc import (
    Allocation,
    ClassUnloading,
    Compaction,
    Phase,
    References,
    Resize,
    Safepoint,
    Stall,
    Work,
)
from tgcview.events.vm import Incident, MemoryCategory, MemorySample, ProcessSample
from tgcview.panels.findings import verdict


def test_a_quiet_run_has_no_finding_and_a_brief_one_says_that_it_is_too_brief():
    assert verdict(snapshot(*quiet())) == "Nothing wrong found in 40 pauses in 40.0s"
    assert "little to judge by" in verdict(snapshot(pause(0.01, ms=9), pause(0.02, ms=9)))


@pytest.mark.parametrize(("ms", "severity"), [(45, None), (60, "info"), (110, "warning"), (600, "critical")])
def test_overhead_follows_the_rule_of_thumb(ms, severity):
    assert severities(*(pause(at, ms=ms) for at in range(1, 41))).get("gc-overhead") == severity


def test_a_bad_ten_minutes_in_a_good_day_are_found():
    times = sorted({*range(60, 86_400, 60), *range(40_000, 40_600)})
    finding = found(*(pause(at, ms=700 if 40_000 <= at < 40_600 else 100) for at in times))["gc-overhead"]
    assert finding.severity in ("warning", "critical")
    assert START + 39_300 < finding.span[0] < START + 40_300 < finding.span[1] < START + 41_300


def test_global_collections_that_free_little_back_to_back_exhaust_the_heap():
    row = [pause(41 + n / 10, "global", 950, 970, ms=80) for n in range(8)]
    finding = found(*quiet(), *row, *quiet(50, 60))["heap-exhausted"]
    assert (finding.severity, finding.span) == ("critical", pytest.approx((START + 41, START + 41.78)))
    assert "8 global collections in a row" in finding.evidence and "-Xmx2g" in finding.advice


@pytest.mark.parametrize(
    "events",
    [
        [pause(60 * n, "global", 950, 970, ms=80) for n in range(1, 9)],
        [pause(n / 10, "global", 950, 970, ms=80, cause="explicit") for n in range(8)],
        [vm(max_heap_bytes=8000 * MIB), *(pause(n / 10, "global", 950, 970, ms=80) for n in range(8))],
    ],
    ids=["far apart", "asked for", "in a heap that can grow"],
)
def test_other_global_collections_that_free_little_do_not(events):
    assert "heap-exhausted" not in found(*events)


def test_a_failed_allocation_is_critical_and_stalls_are_a_warning():
    assert severities(*quiet(), pause(41, satisfied=False)) == {"heap-exhausted": "critical"}
    stalled = Work(START + 41, stalls=(Stall("allocation", "main", 80),) * 3)
    assert severities(vm(family="hotspot", policy="ZGC"), *quiet(), stalled) == {"heap-exhausted": "warning"}


@pytest.mark.parametrize(
    ("message", "remedy"),
    [
        ("Java heap space", "-Xmx2g"),
        ("Metaspace", "MaxMetaspaceSize"),
        ("Cannot reserve 9 bytes of direct buffer memory", "MaxDirectMemorySize"),
        ("Failed to create a thread: retVal -1073741830, errno 11", "ulimit -u"),
    ],
)
def test_an_out_of_memory_error_gets_the_advice_for_what_ran_out(message, remedy):
    error = Incident(START + 9, "out-of-memory", f"OutOfMemoryError: {message}", ("/dumps/javacore.txt",))
    finding = found(*quiet(), error)["heap-exhausted"]
    assert (
        finding.severity == "critical"
        and remedy in finding.advice
        and "/dumps/javacore.txt" in finding.evidence
    )


def promoting(mib, freed):
    scavenges = [pause(n, after=100 + mib * n, before=300 + mib * n, tenured=mib) for n in range(1, 13)]
    return [*scavenges, pause(13, "global", 100 + mib * 12 - freed, 100 + mib * 12)]


def test_tenuring_is_premature_only_if_what_is_promoted_then_dies():
    assert severities(*promoting(50, freed=590))["premature-tenuring"] == "warning"
    assert "premature-tenuring" not in found(*promoting(50, freed=10))
    assert "premature-tenuring" not in found(*promoting(50, freed=590)[:-1])


def test_a_full_heap_is_not_told_to_enlarge_its_nursery():
    assert "premature-tenuring" not in found(*promoting(50, freed=590), pause(14, satisfied=False))


@pytest.mark.parametrize(
    ("family", "cause", "flag"),
    [("openj9", "explicit", "-Xdisableexplicitgc"), ("hotspot", "System.gc()", "-XX:+DisableExplicitGC")],
)
def test_explicit_collections_are_named_with_the_vms_own_flag(family, cause, flag):
    calls = [pause(41 + n, "global", ms=15, cause=cause) for n in range(8)]
    finding = found(vm(family=family), *quiet(), *calls)["explicit-gc"]
    assert (finding.severity, finding.title) == ("warning", "System.gc() causes 60% of all pause time")
    assert flag in finding.advice


def test_explicit_collections_that_cost_next_to_nothing_are_no_warning():
    calls = [pause(3600 * n, "global", ms=15, cause="explicit") for n in range(1, 9)]
    assert severities(*quiet(), *calls) == {"explicit-gc": "info"}


@pytest.mark.parametrize(("before", "severity"), [(600, "warning"), (995, None)])
def test_a_large_request_shows_fragmentation_only_if_there_was_room(before, severity):
    forced = [pause(41 + n, "global", 500, before, ms=19, requested_bytes=8 * MIB) for n in range(6)]
    assert severities(*quiet(), *forced).get("fragmentation") == severity


def test_a_compaction_to_meet_a_request_shows_fragmentation():
    work = {"compaction": Compaction(1, 1, reason="compact to meet allocation")}
    assert "fragmentation" in found(
        *quiet(), *(pause(41 + n, "global", 500, ms=19, work=work) for n in range(4))
    )


@pytest.mark.parametrize(
    ("reason", "severity"),
    [("insufficient remaining tenure space", "warning"), ("concurrent mark exhausted", "info")],
)
def test_percolation_is_judged_by_its_reason(reason, severity):
    turned = [pause(41 + n, "global", ms=19, percolate_reason=reason) for n in range(6)]
    finding = found(*quiet(), *turned)["percolation"]
    assert finding.severity == severity and f"{reason} (6, 114 ms)" in finding.evidence


def test_a_long_pause_is_split_into_its_parts():
    work = {
        "phases": (Phase("mark", 100), Phase("classunload", 500)),
        "references": (References("weak", 250_000),),
        "class_unloading": ClassUnloading(40, 9000),
    }
    finding = found(*quiet(), pause(41, "global", ms=700, work=work, safepoint=Safepoint(20)))["long-pause"]
    assert finding.title == "A pause of 720 ms at 12:00:41, mostly in class unloading"
    assert (
        "class unloading 500 ms, mark 100 ms, in no phase 100 ms, stopping threads 20.0 ms"
        in finding.evidence
    )
    assert "250,000 weak references" in finding.evidence and "9,000 classes" in finding.evidence


def test_a_report_has_the_phases_that_its_quick_reading_passes_over(tmp_path):
    log = logs.written(tmp_path, "gc.xml", logs.header() + logs.pauses(1, 20) + logs.pause(30, 900, 300, 10))
    assert "in no phase 899 ms, scavenge 1.00 ms" in logs.report(log)["findings"][0]["evidence"]


def test_a_pause_that_is_long_like_all_the_others_is_no_outlier():
    assert found(*(pause(60 * n, ms=300) for n in range(1, 30))) == {}


def test_the_thread_that_serves_tools_is_not_blamed_for_a_slow_stop():
    wait = pause(41, safepoint=Safepoint(150, 1, 9, "Attachment portNumber: 33831"))
    assert "slow-safepoint" not in found(*quiet(), wait)


def test_the_thread_that_is_slow_to_stop_is_named():
    waits = [
        pause(41 + n, safepoint=Safepoint(ms, 1, 9, name))
        for n, (name, ms) in enumerate([("a", 60), ("b", 400)])
    ]
    finding = found(*quiet(), *waits)["slow-safepoint"]
    assert (finding.severity, finding.title) == (
        "warning",
        "Threads took up to 400 ms to stop; the slowest was “b”",
    )


@pytest.mark.parametrize(("user_ms", "severity"), [(30, "warning"), (380, None)])
def test_pauses_that_get_little_cpu_time_are_starved(user_ms, severity):
    pauses = [pause(60 * n, ms=200, work={"user_ms": user_ms}) for n in range(1, 20)]
    assert severities(*pauses).get("gc-starved") == severity


def test_more_gc_threads_than_the_container_has_cpus_are_starved():
    finding = found(vm(gc_threads=16, cpus=16, container_cpus=1.5), *quiet())["gc-starved"]
    assert finding.severity == "warning" and "-Xgcthreads2" in finding.advice


@pytest.mark.parametrize(("samples", "severity"), [(1, None), (8, "warning")])
def test_throttling_counts_when_it_lasts(samples, severity):
    throttled = [ProcessSample(START + n, throttled_percent=90 if n < samples else 0) for n in range(40)]
    assert severities(*quiet(), *throttled).get("gc-starved") == severity


def memory(at, **mib):
    children = tuple(
        MemoryCategory(name.replace("_", " "), size * MIB, size * MIB, 1) for name, size in mib.items()
    )
    return MemorySample(START + at, (MemoryCategory("JRE", sum(mib.values()) * MIB, 0, 1, children),))


def test_a_category_that_keeps_growing_is_named_but_not_the_heap_or_one_that_levels_off():
    samples = [memory(60 * n, Java_Heap=40 * n, Classes=min(200, 40 * n), Threads=3 * n) for n in range(20)]
    finding = found(*samples)["native-growth"]
    assert (finding.severity, finding.title) == ("warning", "Native memory for Threads grows 3 MiB/min")
    assert "Also" not in finding.evidence


def test_three_javacores_show_growth_and_two_do_not():
    samples = [memory(600 * n, Threads=100 * n) for n in range(1, 4)]
    assert "native-growth" in found(*samples) and "native-growth" not in found(*samples[:2])


@pytest.mark.parametrize(
    ("limit", "native", "severity"),
    [(1024, 0, "warning"), (1334, 0, None), (1334, 250, "info"), (1334, 400, "warning"), (4096, 400, None)],
)
def test_the_heap_limit_and_native_memory_must_fit_the_container(limit, native, severity):
    events = [
        vm(container_limit_bytes=limit * MIB),
        memory(1, Java_Heap=1000, JIT_Code_Cache=256, Threads=native),
    ]
    assert severities(*events).get("container-limit") == severity


def test_a_container_at_its_limit_is_critical_although_it_later_shrank():
    samples = [ProcessSample(START + n, container_used_bytes=mib * MIB) for n, mib in enumerate([1990, 900])]
    assert severities(vm(container_limit_bytes=2000 * MIB), *samples) == {"container-limit": "critical"}


def test_findings_name_their_run_and_the_worst_come_first(tmp_path):
    first = logs.header() + logs.pauses(1, 20) + logs.pause(30, 12_000, 300, 10)
    second = logs.header(1000) + logs.pauses(1, 20, 1000) + logs.pause(1030, 900, 300, 10)
    log = logs.written(tmp_path, "gc.xml", first + second)
    pauses = [(f["run"], f["severity"]) for f in logs.report(log)["findings"] if f["id"] == "long-pause"]
    assert pauses == [(0, "critical"), (1, "warning")]
    assert [(f["run"], f["severity"]) for f in logs.report(log, run=2)["findings"]] == [(0, "warning")]


@pytest.mark.parametrize(("mib", "flag"), [(0.1, "1m"), (48, "48m"), (301, "320m"), (2000, "2g")])
def test_advised_sizes_are_round(mib, flag):
    assert spelled(rounded_up(mib * MIB)) == flag


def test_the_advised_initial_heap_is_never_over_the_limit():
    turned = [pause(41 + n, "global", ms=19, percolate_reason="previous scavenge aborted") for n in range(6)]
    assert "-Xms1500m." in found(vm(max_heap_bytes=1500 * MIB), *quiet(), *turned)["percolation"].advice


def test_a_larger_heap_comes_with_the_container_that_it_needs():
    finding = found(vm(container_limit_bytes=2048 * MIB), *quiet(), pause(41, satisfied=False))
    assert finding["heap-exhausted"].options.add == ("-Xmx1536m",)
    assert "a heap of 2 GiB needs a container or host of 2.75 GiB" in finding["heap-exhausted"].advice


def test_overhead_from_a_lack_of_cpu_is_not_blamed_on_the_heap():
    advice = found(*(pause(at, ms=200, work={"user_ms": 10}) for at in range(1, 41)))["gc-overhead"].advice
    assert "kept from running" in advice and "-Xmx" not in advice


def test_a_tool_that_asks_for_collections_is_not_taken_for_system_gc():
    calls = [pause(41 + n, "full", ms=15, cause="Diagnostic Command") for n in range(8)]
    finding = found(vm(family="hotspot"), *quiet(), *calls)["explicit-gc"]
    assert finding.title.startswith("A tool") and "jcmd GC.run" in finding.advice


@pytest.mark.parametrize(
    ("family", "policy", "kind", "flag"),
    [
        ("openj9", "gencon", "scavenge", "-Xgc:concurrentScavenge"),
        ("openj9", "balanced", "partial gc", "-Xmn"),
        ("openj9", "optthruput", "global", "-Xgcpolicy:gencon"),
        ("hotspot", "G1", "young", "-XX:MaxNewSize"),
        ("hotspot", "G1", "remark", "-Xlog:gc+phases=debug"),
        ("hotspot", "Serial", "young", "-Xmn"),
        ("hotspot", "Parallel", "full", "-XX:+UseG1GC"),
    ],
)
def test_a_long_pause_gets_the_advice_for_its_kind_and_collector(family, policy, kind, flag):
    usual = [pause(at, "young", work={"allocation": Allocation(200 * MIB)}) for at in range(1, 41)]
    findings = found(
        vm(family=family, policy=policy, arguments=("-Xmx1000m",)), *usual, pause(41, kind, 300, 350, 700)
    )
    assert flag in findings["long-pause"].advice


def test_compiled_code_that_fills_its_cache_is_no_warning():
    assert severities(*(memory(n, CodeHeap=5 * n) for n in range(20))) == {"native-growth": "info"}


def test_what_the_first_collection_promotes_is_not_counted_as_dead():
    start_up = [pause(1, after=300, tenured=300), *(pause(n, after=300, before=310) for n in range(2, 14))]
    assert "premature-tenuring" not in found(*start_up, pause(14, "global", 300, 310))


@pytest.mark.parametrize(("ms", "severity"), [(300, "critical"), (100, "warning"), (5, None)])
def test_a_good_month_does_not_hide_the_seconds_that_a_live_jvm_was_watched(ms, severity):
    month = EarlierPauses(START - 30 * 86_400, (PauseTotal("young", 90_000, 400_000),))
    watched = (pause(n / 2, ms=ms) for n in range(1, 11))
    assert severities(vm(family="hotspot"), month, *watched).get("gc-overhead") == severity


def test_scattered_survivors_are_not_blamed_on_large_arrays():
    work = {"compaction": Compaction(1, 1, reason="heap fragmented")}
    forced = [pause(at, "global", ms=60, work=work, requested_bytes=24) for at in range(41, 45)]
    advice = found(vm(policy="optthruput"), *quiet(), *forced)["fragmentation"].advice
    assert "-Xgcpolicy:gencon" in advice and "arrays" not in advice


def test_a_pause_that_went_to_resizing_is_not_blamed_on_survivors():
    slow = pause(41, ms=300, resizes=(Resize("expand", "nursery", MIB, 200),))
    assert "-Xms" in found(*quiet(), slow)["long-pause"].advice


def test_a_heap_that_has_yet_to_grow_needs_no_higher_limit():
    busy = (pause(at, ms=200) for at in range(1, 40))
    finding = found(vm(max_heap_bytes=1500 * MIB, arguments=("-Xmx1500m",)), *busy)["gc-overhead"]
    assert (finding.options.add, finding.options.remove) == (("-Xms1500m",), ())


def test_a_resize_inside_a_phase_is_counted_once():
    work, resizes = {"phases": (Phase("scavenge", 300),)}, (Resize("expand", "tenure", MIB, 200),)
    evidence = found(*quiet(), pause(41, ms=300, work=work, resizes=resizes))["long-pause"].evidence
    assert "Its parts: resizing the heap 200 ms, scavenge 100 ms." in evidence
