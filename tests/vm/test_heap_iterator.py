import threading
from itertools import islice, pairwise

import numpy as np
import pytest

from tests.vm.helpers import MIB, CheckedHeap, buffers
from tgcview.ti import ErrorCode, TIError, hooks
from tgcview.ti.heap import Content, Heap, Scan, SlotKind, Walk
from tgcview.vm import SimulatedVM
from tgcview.vm.heap.batch import Batch, JavaClass, Store, reference_array
from tgcview.vm.heap.iterator import HeapWalker
from tgcview.vm_protocol.options import POLICIES

every_policy = pytest.mark.parametrize("policy", POLICIES)


def walked(policy, *batches):
    """A checked heap in which one thread has allocated these."""
    checked = CheckedHeap(f"-Xgcpolicy:{policy} -Xms16m -Xmx16m", lambda thread: iter(batches))
    heap = HeapWalker(checked.collector)
    return checked.run(), heap


def ten_buffers(policy):
    """A table of four slots holds the first three, and the rest are dead."""
    return walked(policy, reference_array(0, 4), buffers(96, 10, keep_in=[0, 1, 2]))


def single(java_class, slots=(), local=0):
    """A buffer and, in a local variable, an object that may refer to it as 1."""
    classes, stores = (
        np.array([JavaClass.BYTE_ARRAY, java_class]),
        [Store(None, np.array([local]), np.array([2]))],
    )
    starts = np.array([0, 0, len(slots)])
    return Batch(np.array([64, 32]), classes, starts, np.array(slots, int), stores, special=True)


def regions(heap, flags=Walk.NONE):
    return [
        region for one in heap.heaps() for space in heap.spaces(one) for region in heap.regions(space, flags)
    ]


def local(heap):
    return heap.object_at(next(heap.roots(Scan.THREADS)).address)


def dead_buffers(heap):
    held = {slot.target for slot in heap.object_slots(local(heap))}
    return [
        each for each in heap.all_objects() if each.java_class.name == "byte[]" and each.address not in held
    ]


def refusal(call):
    with pytest.raises(TIError) as raised:
        call()
    return raised.value.code


@pytest.mark.parametrize(
    ("policy", "name", "kinds"),
    [
        ("gencon", "Generational", {"tenure", "allocate", "survivor"}),
        ("optthruput", "Flat", {"tenure"}),
        ("optavgpause", "Flat", {"tenure"}),
        ("balanced", "Balanced", {"eden", "free"}),
        ("metronome", "Segregated", {"size class", "free"}),
    ],
)
def test_the_heap_has_one_space_whose_regions_are_what_is_committed(policy, name, kinds):
    checked, heap = ten_buffers(policy)
    (only,) = heap.heaps()
    (space,) = heap.spaces(only)
    found = list(heap.regions(space))
    assert (space.name, space.reference_size, {region.name for region in found}) == (name, 4, kinds)
    assert sum(region.size for region in found) == checked.collector.occupancy().total_bytes == 16 * MIB
    assert all(low.start + low.size <= high.start for low, high in pairwise(found))
    assert refusal(lambda: heap.spaces(Heap("other", 2))) == ErrorCode.ILLEGAL_ARGUMENT
    assert refusal(lambda: heap.regions(space._replace(id=7))) == ErrorCode.ILLEGAL_ARGUMENT


@every_policy
def test_a_pointer_leads_to_its_region(policy):
    _, heap = ten_buffers(policy)
    found = regions(heap)
    for region in (found[0], found[-1]):
        assert heap.region_for(region.start) == heap.region_for(region.start + region.size - 1) == region
    assert heap.region_for(found[0].start - 1) is heap.region_for(found[-1].start + found[-1].size) is None


@every_policy
def test_objects_come_live_or_dead_and_holes_only_when_asked_for(policy):
    _, heap = ten_buffers(policy)
    with heap.exclusive():
        objects = list(heap.all_objects())
        assert sorted(each.java_class.name for each in objects) == ["byte[]"] * 10 + ["java.lang.Object[]"]
        assert objects == [each for region in regions(heap) for each in heap.region_objects(region)]
        assert objects == [heap.object_at(each.address) for each in objects]
        assert sum(each.size for each in heap.all_objects(Walk.INCLUDE_HOLES)) == 16 * MIB
        assert refusal(lambda: heap.object_at(objects[0].address + 8)) == ErrorCode.ILLEGAL_ARGUMENT


def test_a_small_gap_is_dark_matter_a_large_one_free_and_the_rest_of_a_tlh_neither():
    checked, heap = walked("optthruput -Xnocompactgc", reference_array(0, 4), buffers(200, 8, keep_in=[0]))
    with heap.exclusive():
        assert Content.THREAD_CACHE in {each.content for each in heap.all_objects(Walk.INCLUDE_HOLES)}
        table, others = local(heap), dead_buffers(heap)
        slots = list(heap.object_slots(table))
        slots[1].target, slots[2].target = others[1].address, others[6].address
    checked.collector.collect_explicitly()
    with heap.exclusive():
        holes = [
            (each.content, each.size) for each in heap.all_objects(Walk.INCLUDE_HOLES) if not each.is_object
        ]
    assert holes[:2] == [(Content.DARK_MATTER, 200), (Content.FREE, 800)]


def test_under_metronome_an_object_takes_up_its_whole_cell():
    _, heap = walked("metronome", buffers(1000, 1))
    with heap.exclusive():
        (buffer,) = heap.all_objects()
        cells = list(heap.region_objects(heap.region_for(buffer.address), Walk.INCLUDE_HOLES))
        assert 1000 < buffer.size == heap.region_for(buffer.address).object_minimum_size < 1125
    assert {(cell.content, cell.size) for cell in cells[1:-1]} == {(Content.FREE, buffer.size)}
    assert (cells[-1].content, cells[-1].size) == (Content.DARK_MATTER, 65536 % buffer.size)


@pytest.mark.parametrize("policy", ["balanced", "metronome"])
def test_an_arraylet_has_pointers_to_its_leaves_and_its_fields_lie_in_them(policy):
    _, heap = walked(policy, reference_array(0, 600_000), buffers(96, 2, keep_in=[5, 599_999]))
    with heap.exclusive():
        spine = local(heap)
        leaves = [region for region in regions(heap) if region.spine == spine.address]
        flags = Walk.EXCLUDE_NULL_REFS
        first, last, *pointers = heap.object_slots(spine, flags | Walk.INCLUDE_ARRAYLET_LEAVES)
        assert len(list(heap.object_slots(spine, flags))) == 2
        assert [(p.kind, p.target) for p in pointers] == [(SlotKind.ARRAYLET_LEAF, r.start) for r in leaves]
        assert spine.size < leaves[0].size
        assert 2_400_000 < spine.size + sum(leaf.size for leaf in leaves) < 2_410_000
        assert first.field_address == leaves[0].start + 20
        assert spine.address < last.field_address < spine.address + spine.size
        assert list(heap.region_objects(leaves[0], Walk.INCLUDE_HOLES)) == []
        assert refusal(lambda: setattr(pointers[0], "target", None)) == ErrorCode.ILLEGAL_ARGUMENT


@every_policy
def test_slots_come_with_their_nulls_unless_those_are_excluded(policy):
    _, heap = ten_buffers(policy)
    with heap.exclusive():
        table = local(heap)
        slots = list(heap.object_slots(table))
        assert [slot.field_address - table.address for slot in slots] == [8, 12, 16, 20]
        assert [slot.target and heap.object_at(slot.target).size >= 96 for slot in slots] == [True] * 3 + [
            None
        ]
        assert [slot.index for slot in heap.object_slots(table, Walk.EXCLUDE_NULL_REFS)] == [0, 1, 2]


@every_policy
def test_a_slot_that_is_written_back_decides_what_survives(policy):
    checked, heap = walked(policy, reference_array(0, 2), buffers(96, 1, keep_in=[0]), buffers(4000, 1))
    with heap.exclusive():
        (young,) = dead_buffers(heap)
        held, empty = heap.object_slots(local(heap))
        held.target, empty.target = None, young.address
        assert refusal(lambda: setattr(held, "target", young.address + 8)) == ErrorCode.ILLEGAL_ARGUMENT
    checked.collector.collect_explicitly()
    with heap.exclusive():
        (survivor,) = (each for each in heap.all_objects() if each != local(heap))
        assert survivor.size == young.size
        assert [slot.target for slot in heap.object_slots(local(heap))] == [None, survivor.address]


@every_policy
def test_a_referent_is_a_slot_that_keeps_nothing_alive(policy):
    checked, heap = walked(policy, single(JavaClass.WEAK_REFERENCE, [1]))
    with heap.exclusive():
        (referent,) = heap.object_slots(local(heap))
        assert (referent.kind, heap.object_at(referent.target).java_class.name) == (
            SlotKind.REFERENT,
            "byte[]",
        )
    checked.collector.collect_explicitly()
    with heap.exclusive():
        (referent,) = heap.object_slots(local(heap))
        assert referent.target is None
        referent.target = local(heap).address
        assert next(heap.object_slots(local(heap))).target == local(heap).address


@every_policy
def test_an_abandoned_object_is_dark_matter_and_a_reachable_one_is_refused(policy):
    checked, heap = ten_buffers(policy)
    with heap.exclusive():
        dead, table = dead_buffers(heap)[0], local(heap)
        home, elsewhere = heap.region_for(dead.address), regions(heap)[-1]._replace(start=8)
        assert refusal(lambda: heap.abandon_object(elsewhere, dead)) == ErrorCode.ILLEGAL_ARGUMENT
        assert refusal(lambda: heap.abandon_object(heap.region_for(table.address), table))
        heap.abandon_object(home, dead)
        assert dead not in heap.all_objects()
        assert refusal(lambda: heap.abandon_object(home, dead)) == ErrorCode.ILLEGAL_ARGUMENT
    with heap.exclusive():
        assert (dead.address, dead.size, Content.DARK_MATTER, None) in heap.all_objects(Walk.INCLUDE_HOLES)
    checked.collector.collect_explicitly()
    with heap.exclusive():
        assert len(list(heap.all_objects())) == 4


def test_each_scan_flag_gives_its_own_roots():
    vm = SimulatedVM("service", ["-Xmx16m", "-Xmn2m", "-Xgc:scvTenureAge=1"])
    vm.run(0.1)
    while not len(vm._runtime.objects.references.unfinalized):
        vm.run(1e-6)
    with vm.heap.exclusive():
        every = list(vm.heap.roots())
        for kind in Scan:
            assert list(vm.heap.roots(kind)) == [root for root in every if root.kind is kind]
        named = {root.kind: (vm.heap.object_at(root.address).java_class.name, root.strong) for root in every}
    assert named[Scan.CLASSES] == named[Scan.VM_CLASS_SLOTS] == ("java.lang.Class", True)
    assert named[Scan.CLASS_LOADERS] == named[Scan.JNI_GLOBAL] == ("java.lang.ClassLoader", True)
    assert (named[Scan.STRING_TABLE], named[Scan.UNFINALIZED]) == (
        ("java.lang.String", False),
        ("shop.ImageFile", False),
    )
    assert (named[Scan.REMEMBERED_SET][1], named[Scan.MONITORS]) == (False, ("java.lang.Class", False))
    assert {root.kind for root in every if root.is_class} == {Scan.CLASSES, Scan.VM_CLASS_SLOTS}
    assert {root.thread for root in every if root.name == "sessions"} == {"http-1", "http-2", "http-3"}


@every_policy
def test_an_object_is_unfinalized_and_then_a_root_until_its_finalizer_has_run(policy):
    checked, heap = walked(policy, single(JavaClass.FINALIZABLE), reference_array(0, 1))
    kinds = []
    for _ in range(2):
        with heap.exclusive():
            kinds += [(root.kind, root.strong) for root in heap.roots(Scan.ALL & ~Scan.THREADS)]
        checked.collector.collect_explicitly()
    assert kinds == [(Scan.UNFINALIZED, False), (Scan.FINALIZABLE_OBJECTS, True)]


@every_policy
@pytest.mark.parametrize("kind", [Scan.JNI_WEAK, Scan.STRING_TABLE])
def test_a_weak_root_follows_its_object_and_ends_with_it(policy, kind):
    checked, heap = walked(policy, buffers(96, 3), reference_array(0, 4))
    checked.objects.new_roots(2, kind).rows[:] = 2, 4
    checked.collector.collect_explicitly()
    with heap.exclusive():
        assert [(root.address, root.strong) for root in heap.roots(kind)] == [(local(heap).address, False)]


@every_policy
def test_a_synchronizer_is_listed_until_it_is_collected(policy):
    checked, heap = walked(policy, single(JavaClass.LOCK), single(JavaClass.LOCK))
    with heap.exclusive():
        assert len(list(heap.ownable_synchronizers())) == 2
    checked.collector.collect_explicitly()
    with heap.exclusive():
        assert list(heap.ownable_synchronizers()) == [local(heap)]


def test_regions_that_are_read_only_or_out_of_date_cannot_be_walked():
    checked, heap = ten_buffers("balanced")
    eden = regions(heap)[0]
    with heap.exclusive():
        listed = regions(heap, Walk.REGIONS_READ_ONLY)[0]
        assert listed[:6] == eden[:6]
        assert refusal(lambda: heap.region_objects(listed)) == ErrorCode.ILLEGAL_ARGUMENT
    checked.collector.collect_explicitly()
    with heap.exclusive():
        assert refusal(lambda: heap.region_objects(eden)) == ErrorCode.ILLEGAL_ARGUMENT


def test_all_that_touches_objects_needs_exclusive_access_to_its_end():
    _, heap = ten_buffers("gencon")
    with heap.exclusive():
        table, dead, unfinished = local(heap), dead_buffers(heap)[0], heap.all_objects()
        slot, region = next(heap.object_slots(table)), heap.region_for(table.address)
        assert len(list(islice(unfinished, 2))) == 2
    calls = [
        *(heap.roots, heap.all_objects, heap.ownable_synchronizers, heap.object_batches),
        lambda: heap.region_objects(region),
        lambda: heap.object_at(table.address),
        lambda: heap.object_slots(table),
        lambda: heap.slot_batch([table.address]),
        lambda: heap.abandon_object(region, dead),
    ]
    assert {refusal(call) for call in calls} == {ErrorCode.NOT_AVAILABLE}
    with heap.exclusive():
        assert refusal(lambda: next(unfinished)) == ErrorCode.NOT_AVAILABLE
        assert refusal(lambda: setattr(slot, "target", None)) == ErrorCode.NOT_AVAILABLE


def test_a_listener_may_walk_at_either_end_of_a_collection_and_not_in_the_middle():
    checked, heap = ten_buffers("gencon")
    seen = []
    for hook in (hooks.GlobalGCStart, hooks.GlobalGCEnd):
        checked.runtime.hooks.register(hook, lambda _: seen.append(len(list(heap.all_objects()))))
    checked.runtime.hooks.register(hooks.CompactEnd, lambda _: seen.append(refusal(heap.all_objects)))
    with heap.access.running():
        checked.collector.collect_explicitly()
    assert seen == [11, 4, 4, ErrorCode.NOT_AVAILABLE, 4]


def test_the_vm_is_stopped_while_another_thread_has_exclusive_access():
    vm, done = SimulatedVM("steady", ["-Xmx8m"]), threading.Event()

    def run():
        while not done.is_set():
            vm.run(0.001)

    runner = threading.Thread(target=run)
    runner.start()
    times = set()
    try:
        while len(times) < 4:
            with vm.heap.exclusive():
                before = vm.time_s
                done.wait(0.01)
                assert vm.time_s == before
                times.add(before)
    finally:
        done.set()
        runner.join()
    with vm.heap.exclusive():
        assert refusal(lambda: vm.run(0.1)) == refusal(vm.collect) == ErrorCode.NOT_AVAILABLE


def test_the_tag_table_lists_the_objects_that_an_agent_has_tagged():
    class Tagger:
        def on_load(self, ti, vm, options, callbacks):
            vm.jvmti.add_can_auto_tag_objects_capability()

    vm = SimulatedVM("steady", ["-Xmx16m", "-Xgcpolicy:optthruput"])
    vm.run(0.001)
    with vm.heap.exclusive():
        earlier = set(vm.heap.all_objects())
    vm.load_agent(Tagger())
    vm.run(0.001)
    with vm.heap.exclusive():
        later = {each.address for each in set(vm.heap.all_objects()) - earlier}
        assert {root.address for root in vm.heap.roots(Scan.OBJECT_TAG_TABLE)} == later != set()


@pytest.mark.parametrize(
    ("function", "argument"),
    [("object_at", None), ("region_for", None), ("region_objects", None), ("object_slots", 1 << 32)],
)
def test_what_is_no_address_or_no_descriptor_is_an_illegal_argument(function, argument):
    _, heap = ten_buffers("gencon")
    with heap.exclusive(), pytest.raises(TIError) as caught:
        getattr(heap, function)(argument)
    assert caught.value.code is ErrorCode.ILLEGAL_ARGUMENT
