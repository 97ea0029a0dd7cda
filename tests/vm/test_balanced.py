import numpy as np
import pytest

from tests.vm.checker import HeapChecker, HeapCorrupt
from tests.vm.helpers import MIB, CheckedHeap, WatchedVM, buffers
from tgcview.events import trace
from tgcview.events.gc import Pause
from tgcview.ti import hooks
from tgcview.vm.heap.batch import reference_array
from tgcview.vm.spaces.regions import LEAF, OBJECTS
from tgcview.vm.threads import SystemGC

BALANCED = "-Xgcpolicy:balanced "


def test_survivors_are_copied_twice_and_then_left_alone():
    def program(thread):
        yield reference_array(0, 100)
        yield buffers(1000, 100, keep_in=range(100))
        for _ in range(4):
            yield buffers(1000, 4000)

    pauses = CheckedHeap(BALANCED + "-Xmx32m -Xmn4m", program).run().pauses
    assert {(pause.cause, pause.cycles_ended) for pause in pauses} == {
        ("allocation taxation", ("partial gc",))
    }
    assert [pause.collections[0].copying.flipped_bytes for pause in pauses] == [100_408, 100_408, 0]
    assert pauses[0].collections[0].before.nursery_total_bytes == 4 * MIB


def test_an_old_region_keeps_a_young_object_alive_through_its_listed_card():
    def program(thread):
        yield reference_array(0, 1)
        yield buffers(1000, 13_000)
        yield buffers(5000, 1, keep_in=[0])
        yield buffers(1000, 9000)

    *_, first, second = CheckedHeap(BALANCED + "-Xmx32m -Xmn4m", program).run().pauses
    assert [pause.collections[0].copying.flipped_bytes for pause in (first, second)] == [5000, 5000]
    assert first.collections[0].after.remembered_count == 1


def test_the_checker_notices_a_card_that_is_not_listed():
    vm = WatchedVM("midlife", BALANCED + "-Xmx32m").vm
    cards = vm._collector.cards
    HeapChecker(vm._collector)
    vm.hooks.register(hooks.GlobalGCEnd, lambda _: cards.forget(np.ones(32, bool)))
    with pytest.raises(HeapCorrupt, match="card lists miss"):
        vm.run(0.1)


def test_a_large_array_is_a_spine_and_leaves_that_are_freed_with_it():
    leaves = []

    def program(thread):
        yield reference_array(0, 1)
        yield buffers(3 * MIB + 8, 1, keep_in=[0])
        for _ in range(2):
            yield SystemGC()
            leaves.append(np.flatnonzero(checked.collector.regions.state == LEAF).tolist())
            yield reference_array(0, 1)

    checked = CheckedHeap(BALANCED + "-Xmx32m", program)
    assert checked.run().pauses[0].collections[0].compaction.moved_bytes < 100
    assert leaves == [[1, 2, 3], []]


def test_each_thread_allocates_and_survives_on_its_own_node():
    vm = WatchedVM("steady", BALANCED + "-Xmx64m -Dsim.numaNodes=2").run(0.5).vm
    regions, objects = vm._collector.regions, vm._runtime.objects
    assert (regions.context == regions.node)[regions.state == OBJECTS].all()
    for number, thread in list(enumerate(vm._runtime.threads))[1:]:
        sessions = thread.array(0)
        assert set(regions.node[regions.of(objects.address[sessions[sessions > 0]])]) == {number % 2}


@pytest.fixture(scope="module")
def crowded():
    return WatchedVM("fragment", BALANCED + "-Xms32m -Xmx112m").run(1.5)


def test_global_marks_in_two_increments_keep_a_crowded_heap_from_global_collections(crowded):
    pauses = crowded.of(Pause)
    assert {pause.cause for pause in pauses} == {"allocation taxation"}
    last = next(n for n, pause in enumerate(pauses) if pause.cycles_ended == ("global mark phase",))
    assert [pause.collections[0].type for pause in pauses[last - 2 : last + 2]] == [
        "global mark phase",
        "partial gc",
    ] * 2
    assert pauses[last + 1].collections[0].phases[0].name == "sweep"
    assert any(collection.compaction for collection in crowded.collections("partial gc"))


def test_what_a_mark_increment_has_traced_is_not_traced_again(crowded):
    traced = sum(record.total_bytes for record in crowded.of(trace.AllocationTrace))
    counted = sum(collection.allocation.total_bytes for collection in crowded.collections("partial gc"))
    assert traced == pytest.approx(counted, rel=0.001)


def test_a_global_collection_continues_the_cycle_of_a_global_mark_phase():
    watched, heard = WatchedVM("fragment", BALANCED + "-Xmx96m"), []
    for hook in (hooks.GCCycleStart, hooks.GCCycleContinue, hooks.GCCycleEnd):
        watched.vm.hooks.register(hook, heard.append)
    while not watched.collections("global mark phase"):
        watched.run(0.001)
    heard.clear()
    watched.vm.collect()
    assert (heard[0].old_cycle_type, heard[0].new_cycle_type) == (
        "global mark phase",
        "global garbage collect",
    )
    assert (type(heard[1]), heard[1].cycle_type) == (hooks.GCCycleEnd, "global garbage collect")
