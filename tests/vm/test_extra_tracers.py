"""Each option beyond the main eight, held against what the same run's other records say."""

import numpy as np
import pytest

from tests.vm.helpers import MIB, WatchedVM
from tgcview.events import trace_collector, trace_heap, trace_regions
from tgcview.events.base import TraceRecord
from tgcview.events.gc import Pause
from tgcview.events.options import OPTION_OF_RECORD, OPTIONS
from tgcview.panels.openj9.options import VIEWS
from tgcview.vm.tracers.large_allocation import _unusable_bytes
from tgcview.widgets.draw import draw

ALL = f"-Xtgc:{','.join(OPTIONS)}"


@pytest.fixture(scope="module")
def gencon():
    return WatchedVM("midlife", f"-Xmx56m -Xmn14m -Xgcthreads3 {ALL}").run(0.7)


@pytest.fixture(scope="module")
def optthruput():
    return WatchedVM("fragment", f"-Xgcpolicy:optthruput -Xmx64m {ALL}").run(0.3)


@pytest.fixture(scope="module")
def balanced():
    watched = WatchedVM("midlife", f"-Xgcpolicy:balanced -Xmx64m {ALL}").run(0.5)
    watched.vm.collect()
    return watched


@pytest.fixture(scope="module")
def metronome():
    return WatchedVM("fragment", f"-Xgcpolicy:metronome -Xmx96m {ALL}").run(0.2)


def beside(records, collections):
    assert records
    return zip(records, collections, strict=True)


def test_every_option_draws_its_pane_from_the_vms_records(gencon, balanced, metronome):
    drawn = set()
    for watched in (gencon, balanced, metronome):
        for name, view in VIEWS.items():
            if records := [each for each in watched.of(TraceRecord) if OPTION_OF_RECORD[type(each)] == name]:
                content = view(records)
                assert len(draw([*content.overview, *content.detail], 100, 40)) > 1
                drawn.add(name)
    assert drawn == {name for name, option in OPTIONS.items() if not option.key}


def test_scavenger_counts_the_flipped_objects_by_class(gencon):
    for record, scavenge in beside(
        gencon.of(trace_heap.ObjectHistogramTrace), gencon.collections("scavenge")
    ):
        assert sum(record.objects_by_age) == scavenge.copying.flipped_objects
        assert {"[B", "[J", "Load$Request"} <= {each.name for each in record.classes}


def test_parallel_has_each_thread_busy_or_stalled_for_the_whole_phase(gencon):
    phases = [p for c in gencon.collections() for p in c.phases if p.name in ("scavenge", "mark", "sweep")]
    for record, phase in beside(gencon.of(trace_collector.ParallelTrace), phases):
        assert record.phase == phase.name
        assert [t.busy_ms + t.stall_ms for t in record.threads] == pytest.approx(
            [phase.duration_ms] * 3, abs=0.002
        )
        assert all(thread.units for thread in record.threads)


def test_parallel_shows_threads_beyond_the_work_as_stalled():
    record = (
        WatchedVM("steady", "-Xmx8m -Xgcthreads32 -Xtgc:parallel")
        .run(0.01)
        .of(trace_collector.ParallelTrace)[0]
    )
    assert (record.threads[-1].units, record.threads[-1].busy_ms) == (0, 0)
    assert record.work_stall_ms > record.end_stall_ms


def test_rootscantime_finds_the_remembered_set_once_something_is_tenured(gencon):
    names = [{root.name for root in record.roots} for record in gencon.of(trace_collector.RootScanTrace)]
    assert all("threads" in each for each in names)
    assert "scavengerememberedset" in set().union(*names) - names[0]


def test_heap_gives_the_allocation_and_what_the_last_collection_left(optthruput):
    free = 0
    for record, collection in beside(optthruput.of(trace_heap.HeapStatsTrace), optthruput.collections()):
        assert (
            record.allocated_bytes
            == collection.allocation.total_bytes + collection.allocation.discarded_bytes
        )
        assert record.free_after_last_gc_bytes == free
        free = collection.after.free_bytes


def test_heap_and_dump_find_the_sweeps_free_space_and_dark_matter(optthruput):
    records = [
        *zip(
            optthruput.of(trace_heap.FragmentationTrace), optthruput.of(trace_heap.FreeGapsTrace), strict=True
        )
    ]
    for (ranges, gaps), collection in beside(records, optthruput.collections()):
        assert sum(gaps.sizes_bytes) == ranges.free_bytes + ranges.dark_matter_bytes
        assert sum(each.free_bytes for each in ranges.ranges) == pytest.approx(
            ranges.free_bytes, abs=32 << 10
        )
        if not collection.compaction:
            after = collection.after
            assert sum(gaps.sizes_bytes) == after.free_bytes + after.dark_matter_bytes
            assert ranges.dark_matter_bytes == pytest.approx(after.dark_matter_bytes, abs=1024)


def test_terse_accounts_for_every_byte_before_and_after_a_collection(optthruput):
    walks = optthruput.of(trace_heap.HeapWalkTrace)
    for before, after, collection in zip(walks[::2], walks[1::2], optthruput.collections(), strict=True):
        assert before.object_bytes + before.hole_bytes == after.object_bytes + after.hole_bytes == 64 * MIB
        assert after.hole_bytes == collection.after.free_bytes + collection.after.dark_matter_bytes
        assert (after.objects < before.objects, after.classes[0].name) == (True, "[B")


def test_excessivegc_sums_the_pauses_and_ends_in_the_alarm():
    watched = WatchedVM("leak", "-Xmx4m -Xtgc:excessivegc").run(9)
    first, second, *_, last = watched.of(trace_collector.ExcessiveGcTrace)
    assert second.gc_ms == pytest.approx(
        sum(p.duration_ms + p.safepoint.time_to_stop_ms for p in watched.of(Pause)[:2]), abs=0.01
    )
    assert (first.raised, first.average_percent) == (False, pytest.approx(first.gc_percent / 20, abs=0.01))
    assert watched.vm.out_of_memory
    assert (last.raised, last.average_percent > 95, last.reclaimed_percent <= 3) == (True, True, True)


def test_backtrace_names_the_thread_that_failed_to_allocate_or_asked(balanced):
    threads = [record.thread for record in balanced.of(trace_collector.BacktraceTrace)]
    assert (set(threads[:-2]), threads[-2:]) == ({"worker-0", "worker-1"}, ["main", "main"])


def test_concurrent_has_the_helper_wake_and_then_report_its_tracing(gencon):
    records = gencon.of(trace_collector.BackgroundMarkTrace)
    assert {record.traced_bytes for record in records[::2]} == {None}
    assert 0 < sum(record.traced_bytes for record in records[1::2]) < 56 * MIB


def test_cardcleaning_counts_the_cards_of_the_few_arrays_that_are_written_to(gencon, balanced):
    marks = [c for c in gencon.collections("global") if "card-cleaning" in {p.name for p in c.phases}]
    for record, _ in beside(gencon.of(trace_collector.CardCleaningTrace), marks):
        assert 0 < record.concurrent_cards + record.final_cards < 20
    cycles = balanced.of(trace_collector.ThreadCardsTrace)
    assert (cycles[0].cards, max(cycle.cards for cycle in cycles) > 0) == (0, True)
    assert all(sum(thread.cards for thread in cycle.threads) == cycle.cards for cycle in cycles)


def test_large_allocation_estimates_from_what_each_collection_leaves_free(optthruput):
    estimates = {each.free_bytes for each in optthruput.of(trace_heap.LargeAllocationTrace)}
    assert {each.after.free_bytes for each in optthruput.collections()} <= estimates != set()


@pytest.mark.parametrize(
    ("shares", "unusable"),
    [({}, 0), ({1000: 0.5}, 0), ({8000: 0.75}, 4000), ({12_000: 0.5}, 8000), ({12_000: 0.1}, 0)],
)
def test_free_space_is_unusable_once_the_large_sizes_have_no_entry_left(shares, unusable):
    assert _unusable_bytes(np.array([1000] * 10 + [10_000]), shares) == unusable


def test_verbose_large_allocation_ranks_the_workloads_buffers(optthruput):
    current, average = optthruput.of(trace_heap.LargeSizesTrace)[:2]
    assert current.sizes[0].size_bytes == average.sizes[0].size_bytes == 8 + (128 << 10)
    free, after = optthruput.of(trace_heap.FreeSizesTrace)[-1], optthruput.collections()[-1].after
    assert 0.84 * after.free_bytes < sum(each.total_bytes for each in free.free) <= after.free_bytes


def test_allocation_contexts_hold_the_regions_that_are_not_free(balanced):
    for record, collection in beside(
        balanced.of(trace_regions.AllocationContextTrace)[::2], balanced.collections()
    ):
        assert record.regions * MIB == collection.before.used_bytes
        assert [context.numa_node for context in record.contexts] == [1, 2]


def test_copy_forward_scans_each_survivor_once(balanced):
    for record, partial in beside(
        balanced.of(trace_regions.CopyForwardTrace), balanced.collections("partial gc")
    ):
        found = sum(thread.packets + thread.roots for thread in record.threads)
        assert found == partial.copying.flipped_objects or partial.compaction


def test_the_collection_set_keeps_what_the_partial_collection_copies(balanced):
    record, partial = balanced.of(trace_regions.CollectionSetTrace)[0], balanced.collections()[0]
    assert record.regions_by_age[0] * MIB == partial.before.nursery_total_bytes
    assert sum(group.bytes_after for group in record.groups) == partial.copying.flipped_bytes
    assert all(50 < group.return_percent < 70 for group in record.groups)


def test_projections_learn_how_much_of_eden_survives(balanced):
    records = balanced.of(trace_regions.ProjectedStatsTrace)
    first, later = records[0].groups[0], records[5].groups[0]
    assert (first.survival_percent, later.survival_percent < 60) == (100, True)
    assert later.error_regions < first.error_regions / 2


def test_intelligent_compact_scores_a_heap_that_was_just_compacted_as_full(balanced):
    *_, fragmented, packed = balanced.of(trace_regions.CompactScoresTrace)
    assert sum(packed.all_regions) * MIB == balanced.collections()[-1].before.used_bytes
    assert sum(packed.chosen_regions[1:]) <= 2 < sum(fragmented.chosen_regions[1:])


def test_the_steps_of_a_compaction_add_up_to_its_time(balanced):
    compactions = [each.compaction for each in balanced.collections() if each.compaction]
    for record, compaction in beside(balanced.of(trace_regions.CompactTimingTrace), compactions):
        stall = trace_regions.COMPACT_STEPS.index("move stall")
        slowest = max(sum(thread.steps_ms) - thread.steps_ms[stall] for thread in record.threads)
        assert slowest == pytest.approx(compaction.duration_ms, abs=0.005)


def test_references_that_leave_a_region_are_what_the_card_lists_hold(balanced):
    total = balanced.of(trace_regions.RegionReferencesTrace)[0].total
    lists, partial = balanced.of(trace_regions.CardListTrace)[0], balanced.collections()[0]
    assert total.objects == partial.copying.flipped_objects
    assert (
        0
        < total.cards
        <= lists.cards
        == partial.after.remembered_count
        <= total.out_slots + total.beyond_slots
    )
    assert sum(lists.regions) == 64


def test_demographics_find_the_arrays_that_hold_the_requests(balanced):
    first, *_, last = balanced.of(trace_regions.DemographicsTrace)
    assert first.classes == ()
    assert "[Ljava/lang/Object;" in {each.name for each in last.classes}


def test_size_classes_account_for_the_whole_metronome_heap(metronome):
    swept = [each for each in metronome.of(trace_heap.SizeClassTrace) if each.moment == "after sweep"]
    records = [*zip(metronome.of(trace_heap.CellsTrace), swept, strict=True)]
    for (cells, regions), collection in beside(records, metronome.collections("global")):
        assert (
            sum(each.regions for each in cells.classes) + regions.free_regions + regions.arraylet_regions
            == 96 * 16
        )
        in_cells = sum(each.free_cells * each.cell_bytes for each in cells.classes)
        assert in_cells + regions.free_regions * 65536 == collection.after.free_bytes
        assert all(
            each.used_cells + each.free_cells == each.regions * (65536 // each.cell_bytes)
            for each in cells.classes
        )
        assert 0 < regions.dark_matter_bytes < collection.after.used_bytes / 8
