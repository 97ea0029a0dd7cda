"""What the lines of each collector mean."""

import pytest

from tests.hotspot_logs import NAMES, cycles_of, durations, events_of, life, pauses_of, real
from tgcview.events import causes, gc
from tgcview.events.vm import Incident, Skipped, VmInfo

KIB, MIB = 1 << 10, 1 << 20


@pytest.mark.parametrize("name", NAMES)
def test_each_pause_line_counts_once_and_nothing_is_skipped(name):
    events = events_of(real(name))
    assert sorted(e.duration_ms for e in events if isinstance(e, gc.Pause)) == sorted(durations(real(name)))
    assert [event for event in events if isinstance(event, Skipped)] == []


def test_the_header_describes_the_vm():
    vm = events_of(real("17-g1"))[0]
    assert (vm.family, vm.policy, vm.version[:7], vm.max_heap_bytes) == ("hotspot", "G1", "17.0.15", 20 * MIB)
    assert (vm.cpus, vm.gc_threads, vm.numa_nodes, vm.utc_offset_s, vm.clock) == (2, 2, 0, 0, None)


@pytest.mark.parametrize(
    ("name", "policy"),
    [
        ("17-g1", "G1"),
        ("17-parallel", "Parallel"),
        ("11-serial", "Serial"),
        ("25-zgc", "ZGC"),
        ("21-shenandoah", "Shenandoah"),
    ],
)
def test_without_a_header_the_lines_tell_the_collector(name, policy):
    rest = b"".join(line for line in real(name).splitlines(keepends=True) if b" GC(" in line)
    assert [event for event in events_of(rest) if isinstance(event, VmInfo)][-1].policy == policy


def test_a_young_pause_of_g1_in_full():
    pause = next(pause for pause in pauses_of(real("21-g1-debug")) if pause.gc_id == 2)
    (young,) = pause.collections
    assert (pause.cause, pause.cycles_ended, pause.end_s) == ("G1 Evacuation Pause", ("young",), 0.347)
    assert pause.time_s == pytest.approx(0.347 - 0.008643)
    assert (young.before.used_bytes, young.after.used_bytes, young.after.total_bytes) == (
        5 * MIB,
        MIB,
        10 * MIB,
    )
    assert [phase.duration_ms for phase in young.phases] == [0.25, 0.09, 7.02, 0.28, 0.18]
    assert (young.copying.age_bytes, young.copying.tenure_age, young.copying.tenured_bytes) == (
        (184384,),
        15,
        0,
    )
    assert (young.allocation.tlab_refills, young.allocation.discarded_bytes) == (25, 84432 + 8720)
    assert (young.gc_threads, young.user_ms, young.after.metaspace_bytes) == (2, 0, 288 * KIB)
    assert pause.safepoint.operation == "G1CollectForAllocation"
    assert "Eden regions: 4->0(4)" in pause.text


def test_the_parts_of_a_full_collections_phases_are_not_counted_again():
    full = next(pause for pause in pauses_of(real("21-g1-debug")) if pause.cycles_ended == ("full",))
    assert [phase.name[:7] for phase in full.collections[0].phases] == [f"Phase {n}" for n in range(1, 6)]
    assert full.collections[0].phases[0].name == "Phase 1: Mark live objects"


def test_only_a_mixed_pause_is_mixed_and_a_cycle_is_no_pause():
    data = real("17-g1")
    ended = [cycle for event in events_of(data) if isinstance(event, gc.Work) for cycle in event.cycles_ended]
    assert {kind: ended.count(kind) for kind in ended} == {
        "young": 88,
        "mixed": 8,
        "full": 12,
        "concurrent": 16,
    }
    assert (cycles_of(data)[0].collections[0].duration_ms, cycles_of(data)[0].kickoff_reason) == (
        133.592,
        "G1 Evacuation Pause",
    )


@pytest.mark.parametrize(
    ("name", "words"), [("17-g1", b"To-space exhausted"), ("25-g1-short", b"(Evacuation Failure")]
)
def test_both_spellings_of_an_evacuation_failure(name, words):
    failed = [pause for pause in pauses_of(real(name)) if gc.EVACUATION_FAILURE in pause.warnings]
    assert len(failed) == real(name).count(words) > 0
    assert all(pause.cause.startswith("G1 ") for pause in failed)


def test_without_a_header_the_size_of_regions_is_worked_out():
    lines = [
        "Eden regions: 100->0(90)",
        "Survivor regions: 2->3(13)",
        "Old regions: 10->12",
        "Humongous regions: 1->1",
    ]
    lines.append("Pause Young (Normal) (G1 Evacuation Pause) 890M->120M(2048M) 9.000ms")
    (pause,) = pauses_of("".join(f"[9.000s] GC(70) {line}\n" for line in lines))
    young = pause.collections[0]
    assert (young.copying.tenured_bytes, young.after.humongous_bytes, young.allocation) == (
        16 * MIB,
        8 * MIB,
        None,
    )


def test_g1_gives_eden_by_numa_node():
    line = "[0.900s] GC(1) Eden regions: 6->0(9) (0: 4->0, 1: 2->0)\n"
    first, second = life(1).split("[2.000s]")
    assert pauses_of(f"{first}{line}[2.000s]{second}")[1].collections[0].eden_by_node == ((0, 4), (1, 2))


def test_two_pauses_in_one_safepoint_stop_the_threads_once():
    young, full, later, *_ = pauses_of(real("17-parallel"))
    assert (young.safepoint, full.safepoint.time_to_stop_ms) == (None, 0.094778)
    assert {young.cause, full.cause} <= causes.EXPLICIT
    assert young.collections[0].copying.tenured_bytes == 8 * KIB
    assert [pause.collections[0].allocation.total_bytes for pause in (young, full, later)] == [
        5906 * KIB,
        0,
        16 * MIB,
    ]


def test_a_full_collection_inside_a_young_one_is_part_of_that_pause():
    pause, following = pauses_of(real("11-serial"))[7:9]
    (full,) = pause.collections
    assert (pause.duration_ms, pause.cycles_ended, following.gc_id) == (25.617, ("young", "full"), 9)
    assert (full.type, full.after.used_bytes, full.user_ms) == ("full", (2080 + 13695) * KIB, 20)
    assert (len(full.phases), pause.text.count("Pause Full"), pause.text.count("Pause Young")) == (4, 2, 2)


def test_zgc_has_its_heap_in_cycles_and_stalls_are_not_pauses():
    events = events_of(real("17-zgc"))
    first, second = (work.collections[0] for work in cycles_of(real("17-zgc"))[:2])
    assert (first.before.used_bytes, first.after.used_bytes, first.after.total_bytes) == (
        2 * MIB,
        4 * MIB,
        20 * MIB,
    )
    assert (first.allocation.total_bytes, second.allocation.total_bytes) == (4 * MIB, MIB)
    stalls = [stall for event in events if type(event) is gc.Work for stall in event.stalls]
    assert next(stall for stall in stalls if stall.kind == "allocation") == gc.Stall(
        "allocation", "worker-0", 41.172
    )
    assert sum(stall.kind == "allocation" for stall in stalls) == 33
    assert any(isinstance(event, Incident) and event.kind == "out-of-memory" for event in events)


def test_zgcs_short_log_gives_no_allocation_and_no_committed_size():
    cycles = [work.collections[0] for work in cycles_of(real("17-zgc-short"))]
    assert len(cycles) == 5
    assert {(cycle.allocation, cycle.after.total_is_estimate) for cycle in cycles} == {(None, True)}


def test_zgcs_minor_cycles_overlap_its_major_ones():
    cycles = cycles_of(real("25-zgc"))[:5]
    assert [(w.gc_id, w.collections[0].type, w.collections[0].duration_ms) for w in cycles[1:]] == [
        (1, "concurrent", 119),
        (3, "concurrent young", 13),
        (4, "concurrent young", 42),
        (2, "concurrent", 153),
    ]
    assert cycles[0].kickoff_reason == "System.gc()"


def test_a_cycle_of_shenandoah_ends_at_its_last_cleanup():
    first, second, *_ = cycles_of(real("21-shenandoah"))
    assert (first.kickoff_reason, second.kickoff_reason) == ("System.gc()", "Learning")
    assert (first.collections[0].before.used_bytes, first.collections[0].after.used_bytes) == (
        11 * MIB,
        7 * MIB,
    )


def test_a_cycle_that_degenerates_is_not_a_concurrent_one():
    data = real("25-shenandoah-generational")
    assert [work.gc_id for work in cycles_of(data)] == [0, 7, 9, 14, 20, 23]
    assert sum(gc.DEGENERATED in pause.warnings for pause in pauses_of(data)) == data.count(
        b"Pause Degenerated"
    )


def test_a_safepoint_that_holds_no_collection_is_kept_apart():
    line = (
        '[1.500s][info][safepoint] Safepoint "ThreadDump", Time since last: 5 ns, Reaching safepoint: 2000 ns,'
        " At safepoint: 3000 ns, Total: 5000 ns\n"
    )
    pause, other = (event for event in events_of(life(0) + line) if isinstance(event, gc.Work))
    assert (pause.safepoint, other.other_safepoints[0].operation) == (None, "ThreadDump")


@pytest.mark.parametrize(
    ("old", "ages", "old_kib"),
    [(1, "", 512), (1, "- age   1:    1126400 bytes,    1126400 total", 948), (0, "", 0)],
    ids=["by regions", "by ages", "no old region"],
)
def test_g1s_old_generation_is_not_lost_in_the_rounding_of_a_small_heap(old, ages, old_kib):
    lines = [
        ages,
        "Eden regions: 36->0(36)",
        "Survivor regions: 2->2(5)",
        f"Old regions: {old}->{old}",
        "Pause Young (Normal) (G1 Evacuation Pause) 38M->2M(64M) 3.557ms",
    ]
    log = "[0.100s][gc] Heap Region Size: 1M\n" + "".join(f"[1.000s][gc] GC(0) {line}\n" for line in lines)
    after = pauses_of(log)[0].collections[0].after
    young_used = after.nursery_total_bytes - after.nursery_free_bytes
    assert (after.tenure_used_bytes, young_used) == (old_kib * KIB, (2048 - old_kib) * KIB)
