import re

import numpy as np
import pytest

from tests.vm.helpers import MIB, CheckedHeap, WatchedVM, buffers
from tgcview.events.gc import Work
from tgcview.vm.collectors.lazy_sweep import FreeEstimate
from tgcview.vm.collectors.marker import Marker
from tgcview.vm.heap.batch import reference_array
from tgcview.vm.heap.objects import OLD
from tgcview.vm.spaces.tenure import Tenure
from tgcview.vm.threads import SystemGC


def test_optthruput_collects_the_whole_heap_when_the_small_object_area_is_full():
    watched = WatchedVM("steady", "-Xgcpolicy:optthruput -Xmx32m").run(0.5)
    assert {(pause.cause, pause.cycles_ended) for pause in watched.of(Work)} == {
        ("allocation failure", ("global",))
    }
    before = watched.collections()[0].before
    assert before.free_bytes - before.loa_free_bytes < 2000
    assert before.nursery_total_bytes is None


def test_a_large_object_goes_to_the_large_object_area_without_a_collection():
    def program(thread):
        yield buffers(MIB, 38)
        yield buffers(MIB, 1)

    checked = CheckedHeap("-Xgcpolicy:optthruput -Xmx40m", program).run()
    assert (checked.pauses, checked.collector.tenure.loa.free_bytes) == ([], MIB)


def crowded(thread):
    """Fills the large object area of a 40 MiB heap for good, and goes on with small objects."""
    yield reference_array(0, 20_001)
    yield buffers(64, 20_000, keep_in=range(20_000))
    yield buffers(36 * MIB, 1)
    yield buffers(2 * MIB - 65_536, 1, keep_in=[20_000])
    for _ in range(25):
        yield buffers(1000, 4000)


@pytest.mark.parametrize("policy", ["gencon", "optavgpause"])
def test_a_concurrent_cycle_is_a_kickoff_a_short_pause_the_mark_and_a_final_collection(policy):
    if policy == "gencon":
        works = WatchedVM("midlife", "-Xmx64m -Xmn16m").run(1).of(Work)
    else:
        works = CheckedHeap("-Xgcpolicy:optavgpause -Xmx40m", crowded).run().events
    works = [work for work in works if work.cycles_ended != ("scavenge",)]
    end = next(n for n, work in enumerate(works) if getattr(work, "cause", "") == "concurrent mark finished")
    kickoff, switch, mark, final = works[end - 3 : end + 1]
    assert (type(kickoff), kickoff.kickoff_reason) == (Work, "threshold reached")
    assert (switch.cause, switch.collections, switch.duration_ms < 0.1) == ("concurrent kickoff", (), True)
    assert (type(mark), mark.collections[0].type) == (Work, "concurrent global mark")
    assert [phase.name for phase in final.collections[0].phases][-3:] == ["card-cleaning", "mark", "sweep"]
    assert final.cycles_ended == ("global",)


def test_a_concurrent_mark_shortens_the_pause():
    concurrent, stopped = (
        CheckedHeap(f"-Xgcpolicy:{policy} -Xmx40m", crowded).run().pauses
        for policy in ("optavgpause", "optthruput")
    )
    final = next(pause for pause in concurrent if pause.cause == "concurrent mark finished")
    assert final.duration_ms < 0.7 * min(pause.duration_ms for pause in stopped)


def test_an_object_hidden_behind_the_marker_is_found_by_cleaning_its_card():
    def program(thread):
        yield reference_array(0, 1)
        yield buffers(1000, 1, keep_in=[0])
        marker = Marker(thread.objects)
        marker.start()
        assert marker.trace().objects == 2
        yield buffers(2000, 1, keep_in=[0])
        assert marker.trace().objects == 0
        marker.clean_cards()
        assert marker.trace() == (2, 16)
        # The first buffer is dead by now, and floats until the next cycle.
        assert np.array_equal(thread.objects.size[marker.marked()], [16, 1000, 2000])

    CheckedHeap("-Xgcpolicy:optthruput -Xmx8m", program).run()


def test_an_object_promoted_during_a_concurrent_mark_is_found_from_its_scanned_holder():
    def program(thread):
        objects = thread.objects
        yield reference_array(0, 1)
        while objects.age[thread.locals.rows[0]] != OLD:
            yield buffers(1000, 500)
        yield buffers(888, 1, keep_in=[0])
        checked.collector._concurrent._kick_off("threshold reached")
        checked.collector._concurrent._marker.trace()
        while objects.age[thread.array(0)[0]] != OLD:
            yield buffers(1000, 500)
        assert not objects.remembered
        yield SystemGC()
        assert objects.size[thread.array(0)[0]] == 888

    checked = CheckedHeap("-Xmx16m -Xmn1m", program)
    assert checked.run().pauses[-2].collections[0].phases[-3].name == "card-cleaning"


def test_a_mark_that_a_collection_overtakes_before_it_has_its_roots_is_logged_as_abandoned(tmp_path):
    def program(thread):
        yield buffers(2 * MIB - 65_536, 19)
        yield buffers(2 * MIB - 65_536, 1)
        yield buffers(3 * MIB, 1)

    log = tmp_path / "gc.xml"
    pause = CheckedHeap(f"-Xgcpolicy:optavgpause -Xmx40m -Xverbosegclog:{log}", program).run().pauses[-1]
    assert pause.cycles_ended == ("global", "global")
    assert [phase.name for phase in pause.collections[0].phases] == ["mark", "sweep"]
    names = re.findall(r"<(concurrent-aborted|cycle-start|cycle-end|gc-start) ", log.read_text())
    assert names == ["cycle-start", "concurrent-aborted", "cycle-end", "cycle-start", "gc-start", "cycle-end"]


def test_optavgpause_guesses_at_what_allocation_has_not_reached_and_learns_by_halves():
    tenure = Tenure(40 * MIB)
    estimate = FreeEstimate(tenure)
    estimate.swept(completely=False)
    assert estimate.free_bytes == pytest.approx(0.3 * 40 * MIB)
    estimate.swept(completely=False)
    tenure.take(10 * MIB)
    assert estimate.free_bytes == pytest.approx(0.65 * 30 * MIB)
    estimate.swept(completely=True)
    assert estimate.free_bytes == 30 * MIB


def test_a_mark_that_is_halted_while_cleaning_cards_teaches_how_little_there_is_to_trace():
    works = WatchedVM("steady", "-Xgcpolicy:optavgpause -Xmx48m").run(6).of(Work)
    assert sum(work.kickoff_reason is not None for work in works) == 1
