import pytest

from tests.ti.jvmti.support import small
from tgcview.events.gc import Pause
from tgcview.ti.heap import Content
from tgcview.ti.jvmti import Capability, events, jlm
from tgcview.vm_protocol.options import POLICIES


def objects_of(watched):
    heap = watched.vm.heap
    with heap.exclusive():
        return {
            found.address: found.java_class.name
            for found in heap.all_objects()
            if found.content is Content.OBJECT
        }


@pytest.mark.parametrize("policy", POLICIES)
def test_an_agent_that_follows_the_tags_knows_every_object_of_the_heap(policy):
    watched = small("midlife", f"-Xgcpolicy:{policy} -Xcompactgc")
    watched.env.add_can_auto_tag_objects_capability()
    heard, known = watched.listen(events.AutotaggedObjectAllocated, events.ObjectsRenamed), {}
    watched.run(0.3).vm.collect()
    for event in heard:
        if isinstance(event, events.AutotaggedObjectAllocated):
            known[event.tag] = event.class_name
        for old, new in getattr(event, "renames", ()):
            known[new] = known.pop(old)
    del known[0]
    assert known == objects_of(watched)


def test_objects_whose_tags_were_removed_are_not_followed():
    watched = small()
    watched.env.add_can_auto_tag_objects_capability()
    heard = watched.run(0.05).listen(events.ObjectsRenamed)
    watched.env.remove_all_tags()
    watched.vm.collect()
    assert heard == []
    watched.run(0.1).vm.collect()
    assert heard


def test_allocation_events_add_up_to_what_the_collector_counts():
    watched = small()
    watched.env.add_extended_capabilities(Capability.INSTRUMENTABLE_OBJECT_ALLOC)
    heard = watched.listen(events.InstrumentableObjectAlloc)
    watched.run(0.3).vm.collect()
    counted = sum(c.allocation.total_bytes for pause in watched.of(Pause) for c in pause.collections)
    # The collector counts whole TLHs, less what it discards.
    assert sum(event.size for event in heard) == pytest.approx(counted, rel=0.05)
    assert sum(event.class_name == "Load$Request" for event in heard) == pytest.approx(0.3 * 2048, abs=80)


def test_each_array_class_is_loaded_once_by_the_thread_that_first_needs_it():
    watched = small()
    heard = watched.listen(events.ArrayClassLoad)
    watched.run(0.2)
    loaders = {event.class_name: event.thread.name for event in heard}
    assert len(heard) == 3 and loaders.keys() == {"java.lang.Object[]", "byte[]", "long[]"}
    assert (loaders["byte[]"], loaders["long[]"][:6]) == ("main", "worker")


def test_a_monitors_object_is_in_the_heap_and_has_its_tag_in_the_dump():
    watched = small("service", "-Xmx16m")
    watched.env.add_can_auto_tag_objects_capability()
    watched.env.set_vm_jlm(jlm.Option.START)
    watched.run(0.06).vm.collect()
    addresses = [
        state.address for state in jlm.unpack_monitors(watched.env.set_vm_jlm_dump()) if state.name is None
    ]
    dump = watched.env.jlm_dump_stats(jlm.Format.TAGS)
    assert dump[:8] == bytes([0, 0, 0, 1, 0, 0, 0, 1])
    assert [found.tag for found in jlm.unpack_statistics(dump, jlm.Format.TAGS) if not found.raw] == addresses
    heap = objects_of(watched)
    assert [heap[address] for address in set(addresses)] == ["java.lang.Class"] * 5
