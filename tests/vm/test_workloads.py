import numpy as np
import pytest

from scripts import fidelity
from tests.corpus import CORPUS, needs_corpus
from tests.vm.helpers import MIB, WatchedVM
from tgcview.events import trace
from tgcview.events.gc import Pause
from tgcview.events.options import MAIN_OPTIONS, OPTION_OF_RECORD
from tgcview.vm.workloads.java_random import SplittableRandom


def live_mib(watched):
    watched.vm.collect()
    return watched.collections()[-1].after.used_bytes / MIB


@pytest.mark.parametrize(
    ("workload", "seconds", "expected_mib"),
    [
        ("steady", 1, 1.67),
        ("leak", 1, 17.7),
        ("warmup", 4, 30.9),
        ("midlife", 1, 20.1),
        ("fragment", 2, 48.3),
    ],
)
def test_a_workload_keeps_what_load_java_keeps(workload, seconds, expected_mib):
    assert live_mib(WatchedVM(workload, "").run(seconds)) == pytest.approx(expected_mib, rel=0.025)


def test_batches_build_up_and_are_dropped_whole():
    watched = WatchedVM("batch", "-Dsim.rate=20")
    assert live_mib(watched.run(3.8)) > 18
    assert live_mib(watched.run(0.3)) < 4


@pytest.mark.parametrize(("options", "mb_per_s"), [("", 200), ("-Dsim.rate=50 -Dsim.threads=5", 50)])
def test_requests_of_about_986_bytes_come_at_the_given_rate(options, mb_per_s):
    watched = WatchedVM("steady", f"-Xgcpolicy:optthruput {options}")

    # The log's figure for allocation would add the unused ends of TLHs.
    def allocated_by(seconds):
        with (heap := watched.run(seconds).vm.heap).exclusive():
            return watched.vm.time_s, sum(int(batch.sizes.sum()) for batch in heap.object_batches())

    (start_s, before), (end_s, after) = allocated_by(0.05), allocated_by(0.4)
    assert (after - before) / (end_s - start_s) == pytest.approx(mb_per_s * 1024 * 986, rel=0.01)


def test_a_seed_gives_the_same_run_whatever_is_traced_and_however_it_is_cut_up():
    whole = WatchedVM("service", "-Xmx32m", seed=7).run(2).of(Pause)
    pieces = WatchedVM("service", "-Xmx32m -Xtgc:", seed=7)
    while pieces.vm.time_s < 2.1:
        pieces.run(0.0137).ti.flush_trace_data(pieces.thread)
        pieces.ti.set_trace_options(pieces.thread, {"numa": len(pieces.events) % 2 == 0})
    assert pieces.of(Pause)[: len(whole)] == whole
    other = WatchedVM("service", "-Xmx32m", seed=8).run(0.3).of(Pause)
    assert other != whole[: len(other)]


def test_the_service_feeds_every_pane_within_eight_seconds_and_stays_healthy():
    watched = WatchedVM("service", "").run(8)
    assert {OPTION_OF_RECORD.get(type(event)) for event in watched.events} >= set(MAIN_OPTIONS)
    assert watched.of(trace.CompactionTrace)[0].reason == "micro fragmentation"
    assert max(sum(pool.counts) for s in watched.of(trace.FreeListSummaryTrace) for pool in s.pools) > 1000
    assert len({pause.safepoint.last_thread for pause in watched.of(Pause)}) >= 3

    watched.events.clear()
    pauses = watched.run(20).of(Pause)
    assert 2 <= len(pauses) / 20 <= 6
    assert 1 <= sum(pause.duration_ms for pause in pauses) / 200 <= 5
    assert not any(pause.warnings or pause.percolate_reason for pause in pauses)
    assert [collection.compaction for collection in watched.collections("global")][:2] == [None, None]


def test_the_vms_own_memory_stops_growing():
    watched = WatchedVM("service", "-Xmx16m -Dsim.rate=20")

    def own_bytes():
        categories = {c.name: c.live_bytes_deep for c in watched.ti.get_memory_categories(watched.thread)}
        return categories["JRE"] - categories["Java Heap"]

    watched.run(10)
    settled = own_bytes()
    watched.run(25)
    assert own_bytes() < 1.6 * settled < 8 * MIB


@pytest.fixture(scope="module")
def real_runs():
    return list(fidelity.real_runs(CORPUS / "openj9" / "tuning"))


@needs_corpus
@pytest.mark.parametrize("number", range(10))
def test_collections_and_promotion_match_real_openj9(real_runs, number):
    """The limits, and the one exception, are those that docs/simulated-vm.md states."""
    row = fidelity.compare(*real_runs[number])
    assert abs(row.collections_error) < 0.03, row
    if row.name == "midlife-large-nursery":
        assert row.real.tenured_bytes < row.simulated.tenured_bytes < 1_650_000, row
    elif row.real.tenured_bytes:
        assert abs(row.tenured_error) < 0.02, row
    else:
        assert not row.simulated.tenured_bytes, row


def test_splittable_random_draws_what_java_does_also_where_it_draws_again():
    bounds = [1150, 8, (1 << 30) + 1, (1 << 30) + 1, (1 << 30) + 1, 1_000_000]
    assert SplittableRandom(1).next_ints(np.array(bounds)).tolist() == [
        926,
        5,
        317000881,
        898013737,
        612578211,
        951132,
    ]


def test_the_threads_of_fragment_ask_for_their_huge_arrays_together():
    pauses = WatchedVM("fragment", "-Xmx128m -Xmn10m").run(0.25).of(Pause)
    first, second = (n for n, pause in enumerate(pauses) if (pause.requested_bytes or 0) > 6 * MIB)
    assert second == first + 1
    assert pauses[second].collections[0].allocation.tlh_bytes < MIB


def test_the_start_up_leaves_over_a_megabyte_of_garbage():
    copying = WatchedVM("midlife", "-Xmx32m -Xmn4m").run(0.01).collections()[0].copying
    # Of two megabytes of requests, a third would survive.
    assert 435_000 < copying.flipped_bytes < 650_000
