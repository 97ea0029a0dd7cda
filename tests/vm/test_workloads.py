import numpy as np
import pytest

from scripts import fidelity
from tests.corpus import CORPUS, needs_corpus
from tests.vm.helpers import MIB, Probe
from tgcview.events import trace
from tgcview.events.gc import Pause
from tgcview.events.options import MAIN_OPTIONS, OPTION_OF_RECORD
from tgcview.vm.workloads.java_random import SplittableRandom


def live_mib(probe):
    probe.vm.collect()
    return probe.collections()[-1].after.used_bytes / MIB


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
    assert live_mib(Probe(workload, "").run(seconds)) == pytest.approx(expected_mib, rel=0.06)


def test_batches_build_up_and_are_dropped_whole():
    probe = Probe("batch", "-Dsim.rate=20")
    assert live_mib(probe.run(3.8)) > 18
    assert live_mib(probe.run(0.3)) < 4


@pytest.mark.parametrize(("options", "mb_per_s"), [("", 200), ("-Dsim.rate=50 -Dsim.threads=5", 50)])
def test_requests_of_about_986_bytes_come_at_the_given_rate(options, mb_per_s):
    probe = Probe("steady", f"-Xgcpolicy:optthruput {options}")

    # The log's figure for allocation would add the unused ends of TLHs.
    def allocated_by(seconds):
        with (heap := probe.run(seconds).vm.heap).exclusive():
            return probe.vm.time_s, sum(int(batch.sizes.sum()) for batch in heap.object_batches())

    (start_s, before), (end_s, after) = allocated_by(0.05), allocated_by(0.4)
    assert (after - before) / (end_s - start_s) == pytest.approx(mb_per_s * 1024 * 986, rel=0.01)


def test_a_seed_gives_the_same_run_whatever_is_traced_and_however_it_is_cut_up():
    whole = Probe("service", "-Xmx32m", seed=7).run(2).of(Pause)
    pieces = Probe("service", "-Xmx32m -Xtgc:", seed=7)
    while pieces.vm.time_s < 2.1:
        pieces.run(0.0137).ti.flush_trace_data(pieces.thread)
        pieces.ti.set_trace_options(pieces.thread, {"numa": len(pieces.events) % 2 == 0})
    assert pieces.of(Pause)[: len(whole)] == whole
    other = Probe("service", "-Xmx32m", seed=8).run(0.3).of(Pause)
    assert other != whole[: len(other)]


def test_the_service_feeds_every_pane_within_eight_seconds_and_stays_healthy():
    probe = Probe("service", "").run(8)
    assert {OPTION_OF_RECORD.get(type(event)) for event in probe.events} >= set(MAIN_OPTIONS)
    assert probe.of(trace.CompactionTrace)[0].reason == "micro fragmentation"
    assert max(sum(pool.counts) for s in probe.of(trace.FreeListSummaryTrace) for pool in s.pools) > 1000
    assert len({pause.safepoint.last_thread for pause in probe.of(Pause)}) >= 3

    probe.events.clear()
    pauses = probe.run(20).of(Pause)
    assert 2 <= len(pauses) / 20 <= 6
    assert 1 <= sum(pause.duration_ms for pause in pauses) / 200 <= 5
    assert not any(pause.warnings or pause.percolate_reason for pause in pauses)
    assert [collection.compaction for collection in probe.collections("global")][:2] == [None, None]


def test_the_vms_own_memory_stops_growing():
    probe = Probe("service", "-Xmx16m -Dsim.rate=20")

    def own_bytes():
        categories = {c.name: c.live_bytes_deep for c in probe.ti.get_memory_categories(probe.thread)}
        return categories["JRE"] - categories["Java Heap"]

    probe.run(10)
    settled = own_bytes()
    probe.run(25)
    assert own_bytes() < 1.6 * settled < 8 * MIB


@pytest.fixture(scope="module")
def real_runs():
    return list(fidelity.real_runs(CORPUS / "openj9" / "tuning"))


@needs_corpus
@pytest.mark.parametrize("number", range(10))
def test_collections_and_promotion_match_real_openj9(real_runs, number):
    row = fidelity.compare(*real_runs[number])
    assert abs(row.collections_error) < 0.05, row
    tenured_gap = abs(row.simulated.tenured_bytes - row.real.tenured_bytes)
    assert abs(row.tenured_error or 0) < 0.15 or tenured_gap < 0.005 * row.real.allocated_bytes, row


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
    pauses = Probe("fragment", "-Xmx128m -Xmn10m").run(0.25).of(Pause)
    first, second = (n for n, pause in enumerate(pauses) if (pause.requested_bytes or 0) > 6 * MIB)
    assert second == first + 1
    assert pauses[second].collections[0].allocation.tlh_bytes < MIB


def test_the_start_up_leaves_over_a_megabyte_of_garbage():
    copying = Probe("midlife", "-Xmx32m -Xmn4m").run(0.01).collections()[0].copying
    # Of two megabytes of requests, a third would survive.
    assert 435_000 < copying.flipped_bytes < 650_000
