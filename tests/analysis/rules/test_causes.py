"""Each part of a stop has one cause, and the advice follows it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import logs
from tests.analysis.rules.made import MIB, START, found, pause, quiet, severities, snapshot, vm
from tests.hotspot_logs import events_of, uptime
from tgcview import reports
from tgcview.analysis.caveats import not_seen
from tgcview.events.counters import CounterSample, EarlierPauses, PauseTotal, Space
from tgcview.events.gc import Allocation, References, Safepoint, Work
from tgcview.events.vm import Incident, MemoryCategory, MemorySample, Probing
from tgcview.panels.findings import verdict

HOTSPOT = {"family": "hotspot", "policy": "G1", "version": "17.0.9"}


def stopped(*events):
    return {
        cause.value: pytest.approx(each.total_ms) for cause, each in snapshot(*events).totals.stopped.ranked()
    }


def log(*lines, collector="G1"):
    return events_of(
        f"{uptime(0)}Using {collector}\n" + "".join(f"{uptime(n)}{x}\n" for n, x in enumerate(lines, 1))
    )


def safepoint(operation, ms):
    ns = int(ms * 1e6)
    times = f"Reaching safepoint: 0 ns, At safepoint: {ns} ns, Total: {ns} ns"
    return f'Safepoint "{operation}", Time since last: 9 ns, {times}'


PAUSES = st.builds(
    lambda kind, ms, cause, user_ms, count, stop_ms: (kind, ms, cause, user_ms, count, stop_ms),
    st.sampled_from(["scavenge", "global", "young", "full", "remark"]),
    st.floats(0.01, 900),
    st.sampled_from([None, "allocation failure", "explicit", "idle", "dump", "Metadata GC Threshold", "new"]),
    st.none() | st.floats(0, 2000),
    st.integers(0, 10**7),
    st.floats(0, 90),
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(PAUSES, min_size=1, max_size=12))
def test_the_causes_add_up_to_the_time_stopped(made):
    events = [
        pause(
            n,
            kind,
            ms=ms,
            cause=cause,
            safepoint=Safepoint(stop_ms),
            work={"user_ms": user_ms, "references": (References("weak", count),)},
        )
        for n, (kind, ms, cause, user_ms, count, stop_ms) in enumerate(made, 1)
    ]
    assert snapshot(*events).totals.stopped.total_ms == pytest.approx(sum(each[1] + each[5] for each in made))


def test_the_steps_of_a_cycle_count_for_what_began_it():
    def cycle(first, cause):
        return [
            f"GC({first}) Pause Young (Concurrent Start) ({cause}) 90M->20M(200M) 5.000ms",
            f"GC({first + 1}) Pause Remark 20M->20M(200M) 7.000ms",
            f"GC({first + 1}) Concurrent Mark Cycle 50.000ms",
        ]

    events = log(*cycle(0, "Metadata GC Threshold"), *cycle(2, "G1 Evacuation Pause"))
    assert stopped(*events) == {"metaspace": 12, "young-allocation": 5, "old-generation-full": 7}


def test_two_pauses_in_one_safepoint_leave_none_of_it_unexplained():
    lines = [
        "GC(0) Pause Young (System.gc()) 9M->1M(61M) 80.000ms",
        "GC(1) Pause Full (System.gc()) 1M->1M(61M) 90.000ms",
    ]
    assert stopped(*log(*lines, safepoint("ParallelGCSystemGC", 170.5), collector="Parallel")) == {
        "system-gc": 170.5
    }


def test_the_walk_after_a_histograms_collection_is_the_tools_too():
    full = "GC(0) Pause Full (Heap Inspection Initiated GC) 9M->1M(61M) 80.000ms"
    assert stopped(*log(full, safepoint("GC_HeapInspection", 300))) == {"tool": 300}


def test_logged_reference_processing_is_taken_out_of_its_pause():
    lines = [
        "GC(0)     Reference Processing: 70.0ms",
        "GC(0) Pause Young (Normal) (G1 Evacuation Pause) 9M->1M(61M) 80.000ms",
    ]
    assert stopped(*log(*lines)) == {"references": 70, "young-allocation": 10}


def test_many_brief_safepoints_are_found_though_no_gc_figure_has_them():
    finding = found(*log(*[safepoint("ThreadDump", 90)] * 20))["slow-safepoint"]
    assert finding.severity == "warning" and "ThreadDump" in finding.evidence


@pytest.mark.parametrize(("probed", "causes"), [(True, {"tgcview"}), (False, {"tool"})])
def test_tgcviews_own_pauses_are_marked_and_raise_no_finding(probed, causes):
    full = pause(41, "full", ms=6000, cause="Heap Inspection Initiated GC")
    dump = Work(START + 47.5, other_safepoints=(Safepoint(1, operation="PrintThreads", stopped_ms=300),))
    asked = [Probing(START + 40.9), full, dump, Probing(START + 48, done=True)] if probed else [full, dump]
    events = [vm(**HOTSPOT), *quiet(), *asked]
    assert stopped(*events).keys() - {"young-allocation", "stopping-threads"} == causes
    assert bool(found(*events)) != probed


def test_an_ordinary_collection_during_a_probe_is_not_tgcviews():
    assert stopped(Probing(START), pause(1, ms=9)) == {"young-allocation": 9}


def test_hourly_calls_are_rmis():
    calls = [pause(3600 * n, "full", ms=400, cause="System.gc()") for n in range(1, 6)]
    options = found(vm(**HOTSPOT), *calls)["explicit-gc"].options
    assert options.add == tuple(f"-Dsun.rmi.dgc.{side}.gcInterval=86400000" for side in ("client", "server"))


@pytest.mark.parametrize("family", ["hotspot", "openj9"])
def test_no_edit_disables_system_gc_on_a_real_jvm(family):
    calls = [pause(n, "full", ms=400, cause="System.gc()") for n in range(1, 20)]
    findings = found(vm(family=family, policy="Serial" if family == "hotspot" else "gencon"), *calls)
    assert [each.options for each in findings.values()] == [None, None]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("Compressed class space", "-XX:CompressedClassSpaceSize=2g"),
        ("Required array size too large", "no heap size helps"),
        ("Required array length 2147483639 + 9 is too large", "no heap size helps"),
        ("Requested array size exceeds VM limit", "no heap size helps"),
        ("UTF16 String size is 1073741824, should be less than 1073741823", "no heap size helps"),
        ("failed to allocate 16777216 byte(s) of direct memory (used: 1, max: 67108864)", "MemorySize=128m"),
        ("unable to create native thread: possibly out of memory", "ulimit -u"),
        ("Map failed", "vm.max_map_count"),
        ("native memory exhausted", "native memory"),
    ],
)
def test_no_heap_size_is_advised_for_what_is_not_the_heap(message, words):
    error = Incident(START + 9, "out-of-memory", f"OutOfMemoryError: {message}")
    advice = found(vm(**HOTSPOT), *quiet(), error)["heap-exhausted"].advice
    assert words in advice and "-Xmx" not in advice


@pytest.mark.parametrize(
    "line",
    [
        "Caused by: java.lang.OutOfMemoryError: Metaspace",
        "java.util.concurrent.ExecutionException: java.lang.OutOfMemoryError: Metaspace",
        "Handler dispatch failed; nested exception is java.lang.OutOfMemoryError: Metaspace] with root cause",
        r'{"trace":"x\nCaused by: java.lang.OutOfMemoryError: Metaspace\n\tat a.B.c"}',
    ],
)
def test_an_error_that_the_application_logged_is_read(line):
    assert [each.title for each in logs.events(line + "\n") if isinstance(each, Incident)] == [
        "OutOfMemoryError: Metaspace"
    ]


def test_all_findings_agree_on_the_heap_that_fits():
    busy = [pause(n, "young", ms=200, work={"allocation": Allocation(550 * MIB)}) for n in range(1, 41)]
    findings = found(vm(container_limit_bytes=1024 * MIB), *busy)
    assert findings["container-limit"].options.add[0] == "-Xmx768m"
    assert findings["gc-overhead"].options is None and "no larger heap" in findings["gc-overhead"].advice


def test_reserved_stacks_are_not_memory_in_use():
    stacks = MemoryCategory("Native Stack", 700 * MIB, 700 * MIB, 700)
    assert severities(vm(container_limit_bytes=1400 * MIB), MemorySample(START, (stacks,))) == {}


def attached(old_mib, policy="G1"):
    spaces = (Space("eden", MIB, 6 * MIB), Space("old", old_mib * MIB, 121 * MIB, 128 * MIB))
    return [
        vm(family="hotspot", policy=policy, max_heap_bytes=128 * MIB),
        EarlierPauses(START - 660, (PauseTotal("young", 49, 700),)),
        *(CounterSample(START + n, 660 + n, spaces=spaces) for n in range(4)),
    ]


@pytest.mark.parametrize(("policy", "severity"), [("G1", "warning"), ("Parallel", "info")])
def test_a_full_old_generation_is_judged_at_once(policy, severity):
    assert severities(*attached(112, policy)) == {"heap-exhausted": severity}


def test_the_verdict_gives_the_time_watched_and_what_was_not_seen():
    seen = snapshot(*attached(40))
    assert verdict(seen) == "No findings, but little to judge by: 0 pauses in 3.0s of watching"
    assert [words.split(",")[0] for words in not_seen(seen)[:2]] == [
        "the pauses before the watching began",
        "live data",
    ]


def test_pauses_that_grow_with_the_heap_or_once_are_no_trend():
    assert "pause-growth" in found(*(pause(600 * n, ms=5 + 4 * n) for n in range(1, 40)))
    assert "pause-growth" not in found(*(pause(600 * n, ms=5 + 150 * (n > 20)) for n in range(1, 40)))


def test_a_title_gives_no_share_that_differs_from_the_breakdown():
    calls = [pause(n, "full", ms=200, cause="System.gc()", work={"user_ms": 50}) for n in range(1, 9)]
    title = found(vm(**HOTSPOT), *calls)["explicit-gc"].title
    assert title == "System.gc() brought on 8 collections, which took 1.60 s"


def test_a_report_says_when_much_of_the_pause_time_is_tgcviews():
    full = pause(41, "full", ms=6000, cause="Heap Dump Initiated GC")
    asked = [Probing(START + 40.9), full, Probing(START + 48, done=True)]
    own, other = (
        reports.render(snapshot(vm(**HOTSPOT), *quiet(), *each), "text") for each in (asked, [full])
    )
    assert "own probes stopped the JVM for 6.00 s" in own and "own probes" not in other
