from tests.vm.helpers import MIB, Probe
from tgcview.ti import hooks

CYCLE_HOOKS = (
    hooks.Initialized,
    hooks.FlushCachesForGC,
    hooks.GCCycleStart,
    hooks.LocalGCStart,
    hooks.LocalGCEnd,
    hooks.GlobalGCStart,
    hooks.CompactEnd,
    hooks.GlobalGCEnd,
    hooks.GCCycleEnd,
)


def listen(vm, *kinds):
    heard = []
    for kind in kinds:
        vm.hooks.register(kind, heard.append)
    return heard


def test_hooks_fire_in_order_with_the_collections_figures():
    probe = Probe("steady", "-Xmx32m -Xcompactgc")
    heard = listen(probe.vm, *CYCLE_HOOKS)
    probe.run(0.03).vm.collect()
    assert " ".join(type(event).__name__ for event in heard[:12]) == (
        "Initialized FlushCachesForGC GCCycleStart LocalGCStart LocalGCEnd GCCycleEnd "
        "FlushCachesForGC GCCycleStart GlobalGCStart CompactEnd GlobalGCEnd GCCycleEnd"
    )
    assert [event.timestamp_s for event in heard] == sorted(event.timestamp_s for event in heard)
    scavenge, collected = probe.collections()[:2]
    assert (heard[0].gc_policy, heard[0].max_heap_size) == ("-Xgcpolicy:gencon", 32 * MIB)
    assert (heard[2].cycle_type, heard[2].common_data) == ("scavenge", scavenge.before)
    assert (heard[4].flip_bytes, heard[4].backout) == (scavenge.copying.flipped_bytes, False)
    assert (heard[8].global_gc_count, heard[8].local_gc_count, heard[8].system_gc) == (1, 1, True)
    assert heard[10].nursery_free_bytes == collected.after.nursery_free_bytes


def test_deletions_and_renames_let_an_agent_follow_every_object():
    vm = Probe("midlife", "-Xmx32m -Xmn2m").vm
    objects = vm._runtime.objects
    known, checked = set(), []

    def addresses():
        return set(objects.address[1 : objects.top].tolist())

    def rename(event):
        known.remove(event.old_object)
        assert event.new_object not in known
        known.add(event.new_object)

    vm.hooks.register(hooks.GCCycleStart, lambda _: known.update(addresses()))
    vm.hooks.register(hooks.ObjectDelete, lambda event: known.remove(event.object))
    vm.hooks.register(hooks.ObjectRename, rename)
    vm.hooks.register(hooks.GCCycleEnd, lambda _: checked.append(known == addresses()))
    vm.run(0.04)
    vm.collect()
    assert len(checked) > 4
    assert all(checked)


def test_listening_to_objects_does_not_change_the_run():
    plain, watched = Probe(), Probe()
    deleted = listen(watched.vm, hooks.ObjectDelete)
    assert plain.run(0.05).events == watched.run(0.05).events
    assert deleted


def test_an_unregistered_listener_hears_no_more():
    vm = Probe().vm
    heard = listen(vm, hooks.GlobalGCEnd)
    vm.collect()
    vm.hooks.unregister(hooks.GlobalGCEnd, heard.append)
    vm.collect()
    assert len(heard) == 2


def test_excessive_gc_is_raised_as_aggressive_and_then_as_fatal():
    probe = Probe("leak", "-Xmx32m")
    heard = listen(probe.vm, hooks.ExcessiveGCRaised)
    probe.run(60)
    assert [event.excessive_level for event in heard[-2:]] == ["aggressive", "fatal"]
    assert heard[-1].reclaimed_percent <= heard[-1].trigger_percent == 3
    assert probe.events[-2].warnings[-1] == "excessive gc activity detected, will fail on allocate"
