"""Fitting costs to made-up logs whose costs are known."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.whatif.test_estimates import MIB, log_of
from tgcview.vm_protocol.calibration import Global, Settings
from tgcview.vm_protocol.replica import replica
from tgcview.whatif.engine.replica_run import ReplicaRun
from tgcview.whatif.engine.speeds import fitted, regressed
from tgcview.whatif.engine.workload import Calibration

FLAT = Settings("optthruput", 256 * MIB, 256 * MIB, 0, 0)


def timed_log(object_bytes=200, slower=1, globals_at=(600, 1200, 1800), concurrent=True):
    """A tenth of the allocation lives for 200 MiB."""
    log = log_of(lambda _, age: 0.1 * (age < 200), globals_at=globals_at)
    objects = (np.add(log.scavenges.flipped_bytes, log.scavenges.tenured_bytes) // object_bytes).tolist()
    rows = replace(
        log.scavenges, copied_objects=objects, pause_ms=[slower * (1 + count * 1e-4) for count in objects]
    )
    mark_ms = slower * (2 if concurrent else 1 + 20 * MIB / object_bytes * 45e-6)
    found = [
        replace(each, young_bytes=3 * MIB, concurrent=concurrent, mark_ms=mark_ms, sweep_ms=slower)
        for each in log.globals
    ]
    return replace(log, scavenges=rows, globals=found)


def outcome(log, settings=FLAT):
    return ReplicaRun(replica(Calibration(log).workload("even"), settings)).run()


def test_costs_that_vary_apart_are_told_apart_whatever_is_usual():
    random = np.random.default_rng(1)
    parts = np.c_[np.ones(300), random.exponential(3, 300)]
    measured = parts @ [4, 0.5] * random.gamma(25, 1 / 25, 300)
    assert regressed(parts, measured, (1, 1), (0.6, 0.6, 0.7)) == pytest.approx([4, 0.5], rel=0.2)


def test_costs_that_never_vary_keep_their_usual_proportion():
    first, second = regressed(np.ones((50, 2)), np.full(50, 9.0), (1, 2), (0.5, 0.5, 2))
    assert first + second == pytest.approx(9, rel=0.01) and second / first == pytest.approx(2, rel=0.1)


def test_page_faults_of_the_first_fill_of_tenure_are_not_taken_for_copying():
    log = timed_log()
    rows = log.scavenges
    touched = [size * (row < 20) for row, size in enumerate(rows.tenured_bytes)]
    slowed = [ms + 2 * size / MIB for ms, size in zip(rows.pause_ms, touched, strict=True)]
    faulting = replace(log, scavenges=replace(rows, touched_bytes=touched, pause_ms=slowed))
    usual, found = (fitted(each, 200, 1)[0] for each in (log, faulting))
    assert found.copying == pytest.approx(usual.copying, rel=0.1)
    assert found.touching_ms_per_byte * MIB == pytest.approx(2, rel=0.15)


def test_one_slow_collection_of_a_nearly_empty_heap_does_not_set_the_cost_of_marking():
    log = timed_log()
    at_start = Global(MIB, MIB // 2, 256 * MIB, False, mark_ms=25, sweep_ms=8)
    usual, found = (outcome(each) for each in (log, replace(log, globals=[at_start, *log.globals])))
    assert found.pause_total_ms == pytest.approx(usual.pause_total_ms, rel=0.1)


def test_a_machine_that_is_three_times_slower_is_so_under_optthruput_too():
    usual, slow = (outcome(timed_log(slower=slower)).pause_total_ms for slower in (1, 3))
    assert slow / usual == pytest.approx(3, rel=0.15)


@pytest.mark.parametrize(
    ("log", "gaps"),
    [
        ({}, None),
        ({"globals_at": ()}, ("global",)),
        ({"globals_at": (1800,)}, ("live data",)),
        ({"object_bytes": 32}, ("mark",)),
        ({"object_bytes": 32, "concurrent": False}, None),
        ({"slower": 0}, ("scavenge",)),
    ],
)
def test_the_pause_total_of_optthruput_is_unknown_where_the_log_lacks_its_costs(log, gaps):
    assert outcome(timed_log(**log)).unknown.get("pause_total_ms") == gaps


def test_live_data_that_swings_between_global_collections_leaves_their_cost_unknown():
    log = timed_log(globals_at=range(400, 1900, 50))
    found = [replace(each, live_bytes=(35 if n % 2 else 5) * MIB) for n, each in enumerate(log.globals)]
    assert outcome(replace(log, globals=found)).unknown["pause_total_ms"] == ("swings",)


def test_a_rare_global_collection_of_unknown_cost_leaves_the_total_known_but_not_the_longest_pause():
    found = outcome(timed_log(globals_at=()), Settings("gencon", 160 * MIB, 160 * MIB, 16 * MIB, 16 * MIB))
    assert found.globals and "pause_max_ms" in found.unknown and "pause_total_ms" not in found.unknown


def test_medium_objects_among_small_survivors_leave_only_a_flat_heaps_pauses_unknown():
    log = replace(timed_log(), medium_share=0.1)
    assert outcome(log).unknown["pause_total_ms"] == ("fragmentation",)
    assert outcome(log, Settings("gencon", 160 * MIB, 160 * MIB, 16 * MIB, 16 * MIB)).unknown == {}


def test_a_whole_mark_visits_the_jvms_own_objects_however_large_the_applications_are():
    log = timed_log(object_bytes=4000)
    first, *rest = log.scavenges.copied_objects
    rows = replace(
        log.scavenges, copied_objects=[first + 20_000, *rest], pause_ms=[0, *log.scavenges.pause_ms[1:]]
    )
    workload = Calibration(replace(log, scavenges=rows)).workload("even")
    assert workload.flat_speeds.startup_objects == pytest.approx(20_000, rel=0.02)
    without = replace(workload, flat_speeds=replace(workload.flat_speeds, startup_objects=0))
    slower, quicker = (ReplicaRun(replica(each, FLAT)).run() for each in (workload, without))
    assert slower.pause_p50_ms - quicker.pause_p50_ms > 20_000 * 30e-6
