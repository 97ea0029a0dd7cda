import numpy as np
import pytest

from tests.vm.checker import HeapChecker, HeapCorrupt
from tests.vm.helpers import MIB, CheckedHeap, WatchedVM, buffers
from tgcview.events.gc import Pause
from tgcview.ti import hooks
from tgcview.vm.heap.batch import Groups, JavaClass, Member, Shape, reference_array
from tgcview.vm.spaces.cells import CELL_BYTES, LEAF, Cells

METRONOME = "-Xgcpolicy:metronome "


def test_the_size_classes_are_openj9s():
    assert len(CELL_BYTES) == 63
    assert CELL_BYTES[[0, 7, 8, 24, 38, 61, 62]].tolist() == [16, 72, 88, 760, 4088, 61_664, 65_536]


def test_an_object_takes_a_whole_cell_and_a_large_array_takes_leaves():
    cells = Cells(MIB)
    first, second, _ = cells.place(np.array([1000, 1096, 131_080]))
    assert (second - first, np.count_nonzero(cells.kind == LEAF)) == (1096, 2)
    # Two cells, the end of their region that no cell fills, and the leaves with their spine.
    assert MIB - cells.free_bytes == 2 * 1096 + 65_536 % 1096 + 2 * 65_536 + 32
    assert len(cells.place(np.full(20, 40_000))) == 12


def test_a_cycle_starts_at_half_the_heap_and_marks_and_sweeps_in_separate_quanta():
    watched, heard = WatchedVM("steady", METRONOME + "-Xms8m -Xmx64m"), []
    for hook in (hooks.Initialized, hooks.GCCycleStart):
        watched.vm.hooks.register(hook, heard.append)
    pauses = watched.run(0.25).of(Pause)
    assert (heard[0].initial_heap_size, heard[0].beat, heard[0].gc_trigger) == (64 * MIB, 3000, 32 * MIB)
    assert 32 * MIB < heard[1].common_data.used_bytes < 33 * MIB
    assert [[phase.name for phase in pause.collections[0].phases] for pause in pauses] == [
        ["mark"],
        ["mark"],
        ["sweep"],
    ]
    assert [pause.cycles_ended for pause in pauses] == [(), (), ("global",)]


def test_no_quantum_is_longer_than_a_beat_and_the_application_keeps_70_percent_of_every_window():
    pauses = WatchedVM("warmup", METRONOME + "-Xmx80m -Dsim.rate=100").run(2.5).of(Pause)
    assert {pause.cause for pause in pauses} == {"quantum"}
    assert max(pause.duration_ms for pause in pauses) == 3
    starts = np.array([1000 * (pause.time_s - pauses[0].time_s) for pause in pauses])
    ends = starts + [pause.duration_ms for pause in pauses]
    busiest_ms = max(
        (ends.clip(start, start + 60) - starts.clip(start, start + 60)).sum() for start in starts
    )
    assert 14 < busiest_ms <= 18


def test_an_application_that_outruns_the_quanta_is_stopped_until_the_cycle_ends():
    pauses = WatchedVM("midlife", METRONOME + "-Xmx40m -Dsim.rate=1000").run(0.2).of(Pause)
    stopped = [pause for pause in pauses if pause.cause == "allocation failure"]
    assert {pause.cycles_ended for pause in stopped} == {("global",)}
    assert max(pause.duration_ms for pause in stopped) > 3


def test_an_object_that_is_moved_behind_the_marker_stays_in_the_snapshot():
    def program(thread):
        yield reference_array(0, 30_001)
        yield buffers(64, 30_000, keep_in=range(30_000))
        # The holder is the last object that the marker comes to.
        groups = Groups(Shape(Member(JavaClass.BYTE_ARRAY, 888), Member(JavaClass.STRING, 24, (0,))), 1)
        groups.store(0, np.array([30_000]), np.array([0]), 1)
        yield groups.batch(0.0)
        while not checked.pauses:
            yield buffers(1000, 100)
        holder = int(thread.array(0)[-1])
        thread.locals.rows[1] = thread.objects.slots_of(holder)[0]
        thread.objects.store(holder, np.array([0]), np.array([0]))
        while not checked.pauses[-1].cycles_ended:
            yield buffers(1000, 100)
        assert thread.objects.size[thread.locals.rows[1]] == 888

    checked = CheckedHeap(METRONOME + "-Xmx16m -Xgcthreads1", program)
    assert checked.run().pauses[-1].cycles_ended == ("global",)


def test_the_checker_notices_a_free_cell_that_holds_an_object():
    vm = WatchedVM("steady", METRONOME + "-Xmx8m").run(0.005).vm
    objects, free_cells = vm._runtime.objects, vm._collector.cells.free_cells
    HeapChecker(vm._collector)
    vm.hooks.register(hooks.GlobalGCStart, lambda _: np.put(objects.address, 1, free_cells[1][-1]))
    with pytest.raises(HeapCorrupt, match="cell"):
        vm.run(0.1)
