import pytest

from tests.vm.helpers import MIB, WatchedVM
from tgcview.events import trace
from tgcview.events.base import TraceRecord
from tgcview.events.gc import Pause
from tgcview.events.options import OPTION_OF_RECORD, OPTIONS
from tgcview.vm.tracers import TRACERS
from tgcview.vm_protocol import options as vm_options
from tgcview.vm_protocol.options import POLICIES, TRACE_OPTIONS


@pytest.fixture(scope="module")
def watched():
    watched = WatchedVM("midlife", "-Xmx64m -Xcompactgc -Xgcthreads3 -Dsim.numaNodes=4").run(1)
    assert watched.collections("global")
    return watched


def test_every_option_that_is_accepted_has_a_tracer():
    assert set(TRACERS) == set(TRACE_OPTIONS)


@pytest.mark.parametrize("name", TRACE_OPTIONS)
def test_an_option_gives_its_own_records_and_has_a_listener_only_while_it_is_on(name):
    concurrent = name in ("concurrent", "cardcleaning")
    options = f"-Xmx{56 if concurrent else 8}m -Xgcpolicy:{OPTIONS[name].policies[0]} -Xtgc:"
    watched = WatchedVM("midlife" if concurrent else "steady", options)
    listeners = {hook: watched.vm._runtime.hooks.wanted(hook) for hook in TRACERS[name]}
    for on in (True, False):
        watched.ti.set_trace_options(watched.thread, {name: on})
        watched.events.clear()
        watched.run(0.7 if concurrent else 0.015).vm.collect()
        assert {OPTION_OF_RECORD[type(record)] for record in watched.of(TraceRecord)} == (
            {name} if on else set()
        )
    assert {hook: watched.vm._runtime.hooks.wanted(hook) for hook in TRACERS[name]} == listeners


@pytest.mark.parametrize("policy", POLICIES)
def test_an_option_prints_only_under_its_policies_and_never_changes_the_run(policy):
    traced, plain = (
        WatchedVM("explicit", f"-Xmx16m -Xgcpolicy:{policy} -Xtgc:{names}").run(0.1)
        for names in (",".join(TRACE_OPTIONS), "")
    )
    printed = {OPTION_OF_RECORD[type(record)] for record in traced.of(TraceRecord)}
    # This run is too short for a concurrent mark.
    silent = {"concurrent", "cardcleaning"} if policy != "balanced" else set()
    assert printed == {name for name in TRACE_OPTIONS if policy in OPTIONS[name].policies} - silent
    assert (traced.of(Pause), traced.vm.time_s) == (plain.of(Pause), plain.vm.time_s)
    assert plain.of(Pause)


def test_scavenger_and_verbose_large_allocation_bring_their_companions():
    assert set(vm_options.parse("steady", ["-Xtgc:SCAVENGER,largeAllocationVerbose"]).traces) == {
        "scavenger",
        "scavengerSurvivalStats",
        "scavengerMemoryStats",
        "largeAllocation",
        "largeAllocationVerbose",
    }


def test_records_come_in_openj9s_order_and_before_their_pause(watched):
    names = " ".join(type(event).__name__.removesuffix("Trace") for event in watched.events)
    start = "ExclusiveAccess Allocation FreeList"
    assert {f"{stanza.strip()}" for stanza in names.split("Pause")[:-1]} - {
        f"{start} FreeListSummary Numa Compaction FreeListSummary"
    } == {
        f"{start} Numa Survival ScavengerMemory Numa",
        "Work ExclusiveAccess",
        f"Work {start} FreeListSummary Numa Compaction FreeListSummary",
    }


def test_the_threads_allocation_adds_up_to_the_collections(watched):
    for record, collection in zip(watched.of(trace.AllocationTrace), watched.collections(), strict=True):
        assert sum(t.total_bytes for t in record.threads) == collection.allocation.total_bytes
        assert max(record.threads, key=lambda t: t.total_bytes).name == collection.allocation.top_thread


def test_survival_by_age_adds_up_and_each_cohort_is_the_previous_scavenges_flips(watched):
    previous = None
    for record, scavenge in zip(
        watched.of(trace.SurvivalTrace), watched.collections("scavenge"), strict=True
    ):
        assert sum(age.flipped_bytes for age in record.ages) == scavenge.copying.flipped_bytes
        assert sum(age.tenured_bytes for age in record.ages) == scavenge.copying.tenured_bytes
        assert record.ages[0].cohort_bytes == scavenge.allocation.total_bytes
        assert record.ages[1].cohort_bytes == (previous.ages[0].flipped_bytes if previous else 0)
        previous = record


def test_copies_and_their_waste_are_what_fills_the_new_allocate_space(watched):
    records = watched.of(trace.ScavengerMemoryTrace)
    for record, scavenge in zip(records, watched.collections("scavenge"), strict=True):
        after = scavenge.after
        taken = after.nursery_total_bytes - after.survivor_total_bytes - after.nursery_free_bytes
        assert record.flipped_bytes + record.flip_discarded_bytes == taken


def test_gc_threads_share_a_compaction(watched):
    record, collection = watched.of(trace.CompactionTrace)[0], watched.collections("global")[0]
    assert (record.gc_count, len(record.threads)) == (1, 3)
    assert sum(t.moved_bytes for t in record.threads) == collection.compaction.moved_bytes > MIB


def test_after_a_compaction_each_pool_has_one_free_entry(watched):
    summary = next(s for s in watched.of(trace.FreeListSummaryTrace) if s.at_end)
    for pool in summary.pools:
        assert pool.counts[pool.largest_bytes.bit_length() - 10] == sum(pool.counts) == 1


def test_numa_nodes_share_the_regions_and_the_threads(watched):
    record, scavenge = watched.of(trace.NumaTrace)[1], watched.collections()[0]
    assert [node.node for node in record.nodes] == [0, 1, 2, 3, 4]
    assert sum(node.regions for node in record.nodes) == 64 * MIB // 65536
    assert sum(node.gc_threads for node in record.nodes) == 3
    free = scavenge.after.free_bytes + scavenge.after.survivor_total_bytes
    assert sum(node.free_regions for node in record.nodes) == free // 65536
    assert record.nodes[1].free_regions < record.nodes[4].free_regions


def test_exclusive_access_is_the_pauses_time_to_stop(watched):
    times = [record.total_ms for record in watched.of(trace.ExclusiveAccessTrace)]
    assert times == [pause.safepoint.time_to_stop_ms for pause in watched.of(Pause)]
    assert len(set(times)) > 5
