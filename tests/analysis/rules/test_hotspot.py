"""The ways of HotSpot's collectors, in the lines that they write."""

import pytest

from tests.analysis.rules.made import snapshot
from tests.hotspot_logs import events_of, uptime


def found(collector, lines, every_s=0.05):
    log = "".join(f"{uptime(1 + n * every_s)}GC({n}) {line}\n" for n, line in enumerate(lines))
    events = events_of(f"{uptime(0)}Using {collector}\n{log}")
    return {finding.id: finding for finding in snapshot(*events).findings}


def test_one_call_is_one_collection_though_parallel_pauses_twice():
    call = ["Pause Young (System.gc()) 5M->1M(61M) 2.000ms", "Pause Full (System.gc()) 1M->1M(61M) 20.000ms"]
    assert found("Parallel", call * 7)["explicit-gc"].evidence.startswith(
        "7 explicit collections took 154 ms"
    )


def test_a_full_heap_is_seen_while_parallel_resizes_it():
    row = [f"Pause Full (Ergonomics) 150M->150M({160 + n % 2 * 20}M) 45.000ms" for n in range(21)]
    recovered = ["Pause Young (Allocation Failure) 60M->20M(190M) 1.000ms"]
    assert found("Parallel", row + recovered)["heap-exhausted"].severity == "critical"


def test_degenerated_cycles_that_free_nothing_exhaust_the_heap():
    row = ["Pause Degenerated GC (Outside of Cycle) 180M->180M(200M) 45.000ms"] * 8
    assert found("Shenandoah", row)["heap-exhausted"].severity == "critical"


@pytest.mark.parametrize(
    ("second", "title"),
    [
        ("(Allocation Failure) 9M->9M", "A very large allocation probably failed"),
        ("(Metadata GC Clear Soft References) 9M->9M", "Metaspace probably ran out"),
        ("(Allocation Failure) 200M->9M", None),
        ("(System.gc()) 9M->9M", None),
    ],
)
def test_a_last_resort_in_a_heap_with_room_points_to_an_error_that_the_log_lacks(second, title):
    pair = ["Pause Full (Allocation Failure) 30M->9M(247M) 40.000ms", f"Pause Full {second}(247M) 40.000ms"]
    finding = found("Serial", pair).get("heap-exhausted")
    assert (finding and finding.title.partition(" at ")[0]) == title


def young(*sizes, kind="Normal"):
    return [f"Pause Young ({kind}) (G1 Evacuation Pause) {mib + 10}M->{mib}M(900M) 1.000ms" for mib in sizes]


def cycle(top, after_remark, during):
    return [
        *young(*range(10, top + 1, 10)),
        f"Pause Remark {top}M->{after_remark}M(900M) 1.000ms",
        *young(*during),
        "Concurrent Mark Cycle 500.000ms",
    ]


@pytest.mark.parametrize(
    ("lines", "leaks"),
    [
        ([*cycle(400, 100, range(150, 401, 50)), *young(400, 400, 405, 410, 410)], False),
        ([*cycle(400, 400, ()), *young(*range(390, 99, -25), kind="Mixed")[:5]], False),
        ([*cycle(400, 400, ()), *young(410, 420, 430, 440, 450)], True),
    ],
    ids=["freed at the remark", "still being freed", "live"],
)
def test_g1_confirms_only_what_its_whole_cycle_leaves(lines, leaks):
    leak = found("G1", lines, every_s=1).get("leak")
    assert bool(leak and leak.severity != "info") == leaks


@pytest.mark.parametrize(("cycle", "severity"), [("Minor", "info"), ("Major", "warning")])
def test_only_zgcs_major_cycles_confirm_a_leak(cycle, severity):
    lines = [f"{cycle} Collection (Timer) 500M(50%)->{10 * n}M({n}%) 0.010s" for n in range(1, 31)]
    assert found("The Z Garbage Collector", lines)["leak"].severity == severity
