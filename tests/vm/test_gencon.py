from itertools import pairwise

import numpy as np
import pytest

from tests.vm.helpers import MIB, CheckedHeap, WatchedVM, buffers
from tgcview.events.gc import Pause
from tgcview.events.vm import Incident
from tgcview.vm.heap.batch import Store, reference_array
from tgcview.vm.heap.objects import OLD
from tgcview.vm.threads import SystemGC


def test_a_scavenge_comes_when_the_allocate_space_is_full_and_copies_just_what_is_live():
    def program(thread):
        yield reference_array(0, 100)
        yield buffers(1000, 1100, keep_in=range(100))

    (pause,) = CheckedHeap("-Xmx8m -Xmn2m", program).run().pauses
    (scavenge,) = pause.collections
    assert (pause.cause, pause.requested_bytes, pause.satisfied) == ("allocation failure", 1000, True)
    assert scavenge.before.nursery_free_bytes < 1000
    assert (scavenge.copying.flipped_objects, scavenge.copying.flipped_bytes) == (101, 100_408)
    assert scavenge.after.used_bytes == 100_408


def test_a_dead_tenured_array_keeps_its_young_contents_alive_until_a_global_collection():
    def program(thread):
        yield reference_array(0, 10)
        yield buffers(1000, 30_000)
        assert thread.objects.age[thread.locals.rows[0]] == OLD
        yield buffers(4000, 10, keep_in=range(10))
        yield reference_array(0, 0)
        yield buffers(1000, 2000)
        yield SystemGC()

    *_, scavenge, first_global, _ = CheckedHeap("-Xmx8m -Xmn2m", program).run().pauses
    assert scavenge.collections[0].copying.flipped_bytes == 40_016
    assert scavenge.collections[0].after.remembered_count == 1
    assert first_global.collections[0].after.remembered_count == 0


def test_an_object_larger_than_the_nursery_is_born_in_tenure():
    def program(thread):
        yield reference_array(0, 1)
        yield buffers(3 * MIB, 1, keep_in=[0])
        yield buffers(1000, 1200)

    assert (
        CheckedHeap("-Xmx8m -Xmn2m", program).run().pauses[-1].collections[0].after.tenure_free_bytes
        == 3 * MIB
    )


def fragmenting(thread):
    yield reference_array(0, 5)
    yield buffers(MIB, 5, keep_in=range(5))
    thread.objects.store(int(thread.locals.rows[0]), np.array([0, 2]), np.array([0, 0]))
    yield buffers(2 * MIB, 1)


def test_a_request_that_fits_no_free_entry_causes_a_compaction():
    pause = CheckedHeap("-Xmx7m -Xmn1m", fragmenting).run().pauses[-1]
    compaction = pause.collections[-1].compaction
    assert (pause.satisfied, compaction.reason) == (True, "compact to meet allocation")
    assert compaction.moved_bytes >= 3 * MIB


def test_the_same_request_runs_out_of_memory_under_nocompactgc():
    checked = CheckedHeap("-Xmx7m -Xmn1m -Xnocompactgc", fragmenting).run()
    assert checked.scheduler.out_of_memory
    assert checked.pauses[-1].cycles_ended == ("scavenge", "global", "global")


def test_a_scavenge_with_nowhere_to_copy_backs_out_and_percolates():
    def program(thread):
        yield buffers(1000, 40_000)
        yield reference_array(0, 2600)
        yield buffers(1000, 2600, keep_in=range(2600))
        yield buffers(1000, 1000)

    pause = next(p for p in CheckedHeap("-Xmx4m -Xmn3m", program).run().pauses if p.warnings)
    assert pause.percolate_reason == "previous scavenge aborted"
    assert pause.warnings == ("aborted collection due to insufficient free space",)
    assert pause.cycles_ended == ("scavenge", "global")
    assert pause.collections[0].copying.aborted


def test_system_gc_is_two_pauses_of_which_the_second_compacts():
    pauses = [p for p in WatchedVM("explicit").run(0.2).of(Pause) if p.cause == "explicit"]
    assert [[phase.name for phase in p.collections[0].phases] for p in pauses] == [
        ["mark", "sweep"],
        ["mark", "sweep", "compact"],
    ]
    assert pauses[1].collections[0].compaction.reason == "compact on aggressive collection"
    assert pauses[1].collections[0].after.dark_matter_bytes == 0


def test_disableexplicitgc_silences_the_workload_but_not_the_user():
    watched = WatchedVM("explicit", "-Xmx32m -Xdisableexplicitgc").run(0.2)
    assert not watched.collections("global")
    watched.vm.collect()
    assert len(watched.collections("global")) == 2


def test_compactgc_compacts_in_every_global_collection():
    watched = WatchedVM("explicit", "-Xmx32m -Xcompactgc").run(0.2)
    assert {c.compaction.reason for c in watched.collections("global")} == {"forced compaction"}


def test_a_small_initial_heap_grows_but_never_past_the_maximum():
    watched = WatchedVM("warmup", "-Xms4m -Xmx48m").run(1.5)
    assert ("expand", "nursery", "excessive time being spent scavenging") in watched.resizes()
    assert ("expand", "tenure", "insufficient free space following gc") in watched.resizes()
    assert 30 * MIB < max(c.after.total_bytes for c in watched.collections()) <= 48 * MIB
    assert max(c.after.nursery_total_bytes for c in watched.collections()) <= 12 * MIB


@pytest.mark.parametrize("mib", [4, 6, 8])
def test_a_leak_soon_ends_in_out_of_memory_although_pauses_are_short_and_then_nothing_more_happens(mib):
    watched = WatchedVM("leak", f"-Xmx{mib}m -Xtgc:").run(2)
    assert len(watched.collections("global")) < 100
    *_, pause, incident = watched.events
    assert pause.satisfied is False
    assert pause.collections[-1].after.used_bytes > 0.75 * mib * MIB
    assert (type(incident), incident.title) == (Incident, "java.lang.OutOfMemoryError: Java heap space")
    watched.vm.run(1)
    watched.vm.collect()
    assert watched.vm.out_of_memory
    assert watched.events[-1] is incident


def test_more_gc_threads_shorten_a_scavenge():
    one, eight = (WatchedVM("midlife", f"-Xgcthreads{n}").run(0.2).collections()[0] for n in (1, 8))
    assert one.copying == eight.copying
    assert eight.duration_ms < one.duration_ms / 2


def test_pauses_do_not_overlap_and_hold_their_phases():
    pauses = WatchedVM("midlife", "-Xmx48m").run(1).of(Pause)
    assert any("global" in pause.cycles_ended for pause in pauses)
    for pause, following in pairwise(pauses):
        assert pause.time_s + pause.duration_ms / 1000 < following.time_s
        assert following.interval_ms == pytest.approx(1000 * (following.time_s - pause.time_s), abs=0.01)
        assert pause.duration_ms > sum(phase.duration_ms for c in pause.collections for phase in c.phases)


def test_what_one_table_holds_is_promoted_side_by_side():
    def program(thread):
        yield reference_array(0, 500)
        yield reference_array(1, 500)
        batch = buffers(200, 1000, keep_in=range(500))
        batch.stores[:] = [Store(table, np.arange(500), np.arange(1 + table, 1001, 2)) for table in (0, 1)]
        yield batch
        yield buffers(1000, 8000)
        thread.locals.rows[0] = 0
        yield SystemGC()

    pauses = CheckedHeap("-Xmx16m -Xmn2m -Xgc:scvTenureAge=1", program).run().pauses
    assert sum(c.copying.tenured_bytes for p in pauses for c in p.collections if c.copying) > 200_000
    # In order of birth, each dead buffer would be a gap too small to use.
    assert pauses[-2].collections[0].after.dark_matter_bytes < 2000


def test_a_percolated_collection_does_not_move_the_large_object_area_for_the_nurserys_request():
    def program(thread):
        yield buffers(1000, 100_000)
        yield reference_array(0, 6000)
        yield buffers(1000, 6000, keep_in=range(6000))
        yield buffers(100_000, 100)

    pauses = CheckedHeap("-Xmx12m -Xmn10m", program).run().pauses
    percolated = [p for p in pauses if p.percolate_reason and p.requested_bytes == 100_000]
    assert percolated
    assert "loa expand" not in {resize.action for pause in percolated for resize in pause.resizes}
