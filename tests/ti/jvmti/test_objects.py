import pytest

from tests.ti.jvmti.support import small
from tgcview.events.gc import Pause
from tgcview.ti.heap import Content
from tgcview.ti.jvmti import Capability, events, jlm
from tgcview.vm_protocol.options import POLICIES


def objects_of(probe):
    heap = probe.vm.heap
    with heap.exclusive():
        return {
            found.address: found.java_class.name
            for found in heap.all_objects()
            if found.content is Content.OBJECT
        }


@pytest.mark.parametrize("policy", POLICIES)
def test_an_agent_that_follows_the_tags_knows_every_object_of_the_heap(policy):
    probe = small("midlife", f"-Xgcpolicy:{policy} -Xcompactgc")
    probe.env.add_can_auto_tag_objects_capability()
    heard, known = probe.listen(events.AutotaggedObjectAllocated, events.ObjectsRenamed), {}
    probe.run(0.3).vm.collect()
    for event in heard:
        if isinstance(event, events.AutotaggedObjectAllocated):
            known[event.tag] = event.class_name
        for old, new in getattr(event, "renames", ()):
            known[new] = known.pop(old)
    del known[0]
    assert known == objects_of(probe)


def test_objects_whose_tags_were_removed_are_not_followed():
    probe = small()
    probe.env.add_can_auto_tag_objects_capability()
    heard = probe.run(0.05).listen(events.ObjectsRenamed)
    probe.env.remove_all_tags()
    probe.vm.collect()
    assert heard == []
    probe.run(0.1).vm.collect()
    assert heard


def test_allocation_events_add_up_to_what_the_collector_counts():
    probe = small()
    probe.env.add_extended_capabilities(Capability.INSTRUMENTABLE_OBJECT_ALLOC)
    heard = probe.listen(events.InstrumentableObjectAlloc)
    probe.run(0.3).vm.collect()
    counted = sum(c.allocation.total_bytes for pause in probe.of(Pause) for c in pause.collections)
    # The collector counts whole TLHs, less what it discards.
    assert sum(event.size for event in heard) == pytest.approx(counted, rel=0.2)
    assert sum(event.class_name == "Load$Request" for event in heard) == pytest.approx(0.3 * 2048, abs=80)


def test_each_array_class_is_loaded_once_by_the_thread_that_first_needs_it():
    probe = small()
    heard = probe.listen(events.ArrayClassLoad)
    probe.run(0.2)
    loaders = {event.class_name: event.thread.name for event in heard}
    assert len(heard) == 3 and loaders.keys() == {"java.lang.Object[]", "byte[]", "long[]"}
    assert (loaders["byte[]"], loaders["long[]"][:6]) == ("main", "worker")


def test_a_monitors_object_is_in_the_heap_and_has_its_tag_in_the_dump():
    probe = small("service", "-Xmx16m")
    probe.env.add_can_auto_tag_objects_capability()
    probe.env.set_vm_jlm(jlm.Option.START)
    probe.run(0.06).vm.collect()
    addresses = [
        state.address for state in jlm.unpack_monitors(probe.env.set_vm_jlm_dump()) if state.name is None
    ]
    dump = probe.env.jlm_dump_stats(jlm.Format.TAGS)
    assert dump[:8] == bytes([0, 0, 0, 1, 0, 0, 0, 1])
    assert [found.tag for found in jlm.unpack_statistics(dump, jlm.Format.TAGS) if not found.raw] == addresses
    heap = objects_of(probe)
    assert [heap[address] for address in set(addresses)] == ["java.lang.Class"] * 5
