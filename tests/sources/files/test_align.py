from collections import deque
from functools import cache
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.corpus import CORPUS, needs_corpus, read
from tests.formats.tgc.samples import SAMPLES, lines_in, parse, records_of
from tgcview.events import trace
from tgcview.events.gc import Collection, Pause
from tgcview.events.trace_collector import BackgroundMarkTrace, ExcessiveGcTrace
from tgcview.events.vm import VmInfo
from tgcview.formats.stream import read_events
from tgcview.sources.files.align import LOOKAHEAD, Aligner, can_align
from tgcview.sources.files.head import FileHead
from tgcview.sources.files.ordering import log_of

RUNS = [
    *(
        f"policies/{name}"
        for name in ("gencon", "optthruput", "optavgpause", "balanced", "concurrentscavenge")
    ),
    *(f"problems/{name}" for name in ("fragmentation", "leak-to-oom", "premature-tenuring")),
]
SCAVENGE = Pause(0.0, (Collection("scavenge"),))


@cache
def run(folder, name):
    (log,), (tgc,) = (folder.glob(f"{name}.{suffix}*") for suffix in ("xml", "tgc"))
    return [event for event in read_events(read(log)) if isinstance(event, Pause)], parse(lines_in(tgc))[0]


def aligner_of(records):
    queue = records if isinstance(records, deque) else deque(records)
    return Aligner(lambda: queue.popleft() if queue else None)


def aligned(pauses, records):
    aligner = aligner_of(records)
    groups = [aligner.for_pause(pause) for pause in pauses]
    assert not aligner.mismatches and not list(aligner.rest())
    return groups


def only(kind, records):
    return [record for record in records if isinstance(record, kind)]


def figures(pause, records, concurrent):
    """For each option, the figures of the trace and those of the log."""
    collections = pause.collections
    allocations = [each.allocation.tlh_bytes for each in collections if each.allocation]
    copies = [each.copying for each in collections if each.type == "scavenge"]
    yield (
        trace.ExclusiveAccessTrace,
        [each.total_ms for each in only(trace.ExclusiveAccessTrace, records)],
        [pause.safepoint.time_to_stop_ms],
    )
    yield (
        trace.SurvivalTrace,
        [each.tenure_age for each in only(trace.SurvivalTrace, records)],
        [each.tenure_age for each in copies],
    )
    yield (
        trace.CompactionTrace,
        [sum(thread.moved_bytes for thread in each.threads) for each in only(trace.CompactionTrace, records)],
        [each.compaction.moved_bytes for each in collections if each.compaction],
    )
    if allocations:
        traced = only(trace.AllocationTrace, records)
        yield (
            trace.AllocationTrace,
            [each.tlh_bytes - each.discarded_bytes + each.repeated_tlh_bytes for each in traced],
            allocations,
        )
    # The last pause of a concurrent scavenge also reports the copies made between pauses.
    if not concurrent:
        flipped = [each.flipped_bytes for each in only(trace.ScavengerMemoryTrace, records)]
        yield trace.ScavengerMemoryTrace, flipped, [each.flipped_bytes for each in copies]


def check(pauses, records):
    kinds = set(map(type, records))
    concurrent = any(each.partial for each in only(trace.SurvivalTrace, records))
    compared = 0
    for pause, group in zip(pauses, aligned(pauses, records), strict=True):
        for kind, traced, logged in figures(pause, group, concurrent):
            if kind in kinds:
                assert traced == logged
                compared += len(logged)
    assert compared


@pytest.mark.parametrize("name", ["run-balanced", "run-concurrentscavenge"])
def test_records_go_to_the_pause_that_has_the_same_figures(name):
    check(*run(SAMPLES, name))


@needs_corpus
@pytest.mark.parametrize("name", RUNS)
def test_whole_runs_align(name):
    check(*run(CORPUS / "openj9", name))


@needs_corpus
def test_balanced_allocation_is_counted_once():
    pauses, records = run(CORPUS / "openj9", "policies/balanced")
    logged = sum(
        each.allocation.tlh_bytes for pause in pauses for each in pause.collections if each.allocation
    )
    # The run ends with a mark increment, whose allocation verbose GC never reports.
    *traced, _ = only(trace.AllocationTrace, records)
    assert sum(each.tlh_bytes - each.discarded_bytes for each in traced) == logged


@needs_corpus
def test_excessive_gc_checks_keep_in_step_through_percolates():
    pauses, records = run(CORPUS / "openj9", "problems/leak-to-oom")
    collections = 0
    for pause, group in zip(pauses, aligned(pauses, records), strict=True):
        collections += len(pause.collections)
        # The VM's count also takes in a scavenge that a percolate replaced.
        assert all(0 <= each.gc_count - collections <= 1 for each in only(ExcessiveGcTrace, group))


@pytest.mark.parametrize("name", ["run-balanced", "run-concurrentscavenge"])
def test_each_option_aligns_without_the_others(name):
    pauses, records = run(SAMPLES, name)
    groups = aligned(pauses, records)
    for kind in set(map(type, records)):
        assert aligned(pauses, only(kind, records)) == [only(kind, group) for group in groups]


@pytest.mark.parametrize("lost", [slice(0, 8), slice(3, 8)])
def test_the_place_is_found_again_when_the_log_lacks_pauses(lost):
    pauses, records = run(SAMPLES, "run-balanced")
    groups, kept = aligned(pauses, records), list(pauses)
    del kept[lost]
    assert aligned(kept, records)[lost.start + 2 :] == groups[lost.stop + 2 :]


def after_a_hole(pauses, records):
    aligner, groups = aligner_of(records), []
    for pause in pauses:
        aligner.follow(replace(pause, serial=pause.serial + 1_000_000))
        groups.append(aligner.for_pause(pause))
    return aligner, groups


@pytest.mark.parametrize("kinds", [None, (trace.AllocationTrace,)])
def test_after_a_hole_of_any_length_a_figure_that_came_before_by_chance_is_not_taken_for_the_place(kinds):
    pauses, records = run(SAMPLES, "run-concurrentscavenge")
    records = only(kinds, records) if kinds else records
    groups = aligned(pauses, records)
    alike = [replace(r, non_tlh_bytes=8) if isinstance(r, trace.AllocationTrace) else r for r in records]
    earlier = alike * (2 * LOOKAHEAD // len(alike) + 1)
    aligner, found = after_a_hole(pauses, earlier + records)
    assert (found, aligner.dropped.total(), aligner.mismatches) == (groups, len(earlier), 0)


def test_after_a_hole_records_with_no_figure_are_not_given_to_the_wrong_pauses():
    pauses, records = run(SAMPLES, "run-concurrentscavenge")
    aligner, found = after_a_hole(pauses, only(trace.SurvivalTrace, records))
    assert aligner.unmatchable and not any(found)


def test_after_a_hole_a_trace_of_another_run_is_noticed():
    aligner, found = after_a_hole(run(SAMPLES, "run-balanced")[0], run(SAMPLES, "run-concurrentscavenge")[1])
    assert aligner.mismatches and not any(found)


def test_a_trace_of_another_run_is_noticed():
    aligner = aligner_of(run(SAMPLES, "run-concurrentscavenge")[1])
    for pause in run(SAMPLES, "run-balanced")[0]:
        aligner.for_pause(pause)
    assert aligner.mismatches


def test_records_that_come_late_do_not_shift_the_rest():
    pauses, records = run(SAMPLES, "run-concurrentscavenge")
    groups = aligned(pauses, records)
    queue = deque(groups[0][:-1])
    aligner = aligner_of(queue)
    assert [aligner.for_pause(pause) for pause in pauses[:3]] == [groups[0][:-1], [], []]
    queue.extend(records[len(groups[0]) - 1 :])
    assert aligner.for_pause(pauses[3]) == [groups[0][-1], *groups[1], *groups[2], *groups[3]]
    assert [aligner.for_pause(pause) for pause in pauses[4:]] == groups[4:]


def test_what_prints_between_pauses_goes_with_the_next():
    stop, marks = trace.ExclusiveAccessTrace(1, 0, 0), [BackgroundMarkTrace(1, 1)] * 200
    assert aligned([SCAVENGE] * 2, [stop, *marks, stop]) == [[stop], [*marks, stop]]


def test_irregular_options_alone_are_not_pinned_on_the_first_pause():
    records = records_of("gencon-concurrent")
    assert not any(map(can_align, records))
    aligner = aligner_of(records)
    assert (aligner.for_pause(SCAVENGE), list(aligner.rest())) == ([], records)


def test_a_trace_that_two_wrapped_sets_name_is_the_later_ones():
    vm = VmInfo("openj9", arguments=("-Xtgc:allocation,file=gc.tgc",))
    logs = [
        FileHead(Path(f"gc.{pid}.00{n}.xml"), "log", vm=vm, serial=500 * n)
        for pid in (4711, 4712)
        for n in (2, 3)
    ]
    assert log_of(FileHead(Path("gc.tgc"), "trace"), logs, only_trace=True).path.name == "gc.4712.002.xml"
