import mmap
import os
import re
from xml.etree import ElementTree

import pytest

from tests.corpus import CORPUS, needs_corpus
from tests.vm.helpers import MIB, WatchedVM
from tgcview.events.gc import Work
from tgcview.formats.stream import read_events
from tgcview.ti import TIError, hooks
from tgcview.vm_protocol.options import POLICIES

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
    watched = WatchedVM("steady", "-Xmx32m -Xcompactgc")
    heard = listen(watched.vm, *CYCLE_HOOKS)
    watched.run(0.02).vm.collect()
    assert " ".join(type(event).__name__ for event in heard[:12]) == (
        "Initialized FlushCachesForGC GCCycleStart LocalGCStart LocalGCEnd GCCycleEnd "
        "FlushCachesForGC GCCycleStart GlobalGCStart CompactEnd GlobalGCEnd GCCycleEnd"
    )
    assert [event.timestamp_s for event in heard] == sorted(event.timestamp_s for event in heard)
    scavenge, collected = watched.collections()[:2]
    assert (heard[0].gc_policy, heard[0].max_heap_size) == ("-Xgcpolicy:gencon", 32 * MIB)
    assert (heard[2].cycle_type, heard[2].common_data) == ("scavenge", scavenge.before)
    assert (heard[4].flip_bytes, heard[4].backout) == (scavenge.copying.flipped_bytes, False)
    assert (heard[8].global_gc_count, heard[8].local_gc_count, heard[8].system_gc) == (1, 1, True)
    assert heard[10].nursery_free_bytes == collected.after.nursery_free_bytes


@pytest.mark.parametrize("policy", POLICIES)
def test_deletions_and_renames_let_an_agent_follow_every_object(policy):
    vm = WatchedVM("midlife", f"-Xgcpolicy:{policy} -Xmx16m -Xmn2m").vm
    objects = vm._runtime.objects
    known, checked = set(), []

    def addresses():
        return set(objects.address[1 : objects.top].tolist())

    def rename(event):
        known.remove(event.old_object)
        assert event.new_object not in known
        known.add(event.new_object)

    vm.hooks.register(hooks.FlushCachesForGC, lambda _: known.update(addresses()))
    vm.hooks.register(hooks.ObjectDelete, lambda event: known.remove(event.object))
    vm.hooks.register(hooks.ObjectRename, rename)
    vm.hooks.register(hooks.GCCycleEnd, lambda _: checked.append(known == addresses()))
    vm.run(0.04 if policy == "gencon" else 0.08)
    vm.collect()
    assert len(checked) > 2
    assert all(checked)


def test_listening_to_objects_does_not_change_the_run():
    plain, watched = WatchedVM(), WatchedVM()
    deleted = listen(watched.vm, hooks.ObjectDelete)
    assert plain.run(0.05).events == watched.run(0.05).events
    assert deleted


def test_an_unregistered_listener_hears_no_more():
    vm = WatchedVM().vm
    heard = listen(vm, hooks.GlobalGCEnd)
    vm.collect()
    vm.hooks.unregister(hooks.GlobalGCEnd, heard.append)
    vm.collect()
    assert len(heard) == 2


def test_excessive_gc_is_raised_as_aggressive_and_then_as_fatal():
    watched = WatchedVM("leak", "-Xmx4m -Xtgc:")
    heard = listen(watched.vm, hooks.ExcessiveGCRaised)
    watched.run(60)
    assert [event.excessive_level for event in heard[-2:]] == ["aggressive", "fatal"]
    assert heard[-1].reclaimed_percent <= heard[-1].trigger_percent == 3
    assert watched.events[-2].warnings[-1] == "excessive gc activity detected, will fail on allocate"


def test_a_concurrent_cycle_starts_at_its_kickoff_and_scavenges_come_and_go_inside_it():
    watched = WatchedVM("midlife", "-Xmx64m -Xmn16m")
    heard = listen(watched.vm, hooks.GCCycleStart, hooks.GlobalGCStart, hooks.GlobalGCEnd, hooks.GCCycleEnd)
    watched.run(1)
    heard = [event for event in heard if getattr(event, "cycle_type", "global") == "global"][:4]
    assert (
        " ".join(type(event).__name__ for event in heard)
        == "GCCycleStart GlobalGCStart GlobalGCEnd GCCycleEnd"
    )
    assert heard[1].timestamp_s - heard[0].timestamp_s > 0.002


@pytest.mark.parametrize("policy", ["gencon", "optthruput", "balanced"])
def test_softmx_bounds_the_heap_until_a_listener_raises_it(policy):
    watched = WatchedVM("leak", f"-Xgcpolicy:{policy} -Xms4m -Xsoftmx4m -Xmx32m -Xtgc:")
    heard = listen(watched.vm, hooks.OOMDueToSoftmx)
    watched.vm.hooks.register(hooks.OOMDueToSoftmx, lambda _: setattr(watched.vm, "softmx_bytes", 6 * MIB))
    watched.run(60)
    assert [(event.current_softmx, event.max_heap_size) for event in (heard[0], heard[-1])] == [
        (4 * MIB, 32 * MIB),
        (6 * MIB, 32 * MIB),
    ]
    assert watched.vm.out_of_memory
    assert max(c.after.total_bytes for c in watched.collections()) == 6 * MIB


def test_a_heap_shrinks_to_a_lowered_softmx():
    watched = WatchedVM("batch", "-Xgcpolicy:optthruput -Xms8m -Xmx128m").run(0.5)
    assert watched.collections()[-1].after.total_bytes > 32 * MIB
    watched.vm.softmx_bytes = 32 * MIB
    assert 24 * MIB < watched.run(0.5).collections()[-1].after.total_bytes <= 32 * MIB
    assert ("contract", "tenure", "satisfy softmx") in watched.resizes()
    with pytest.raises(TIError, match="from -Xms to -Xmx"):
        watched.vm.softmx_bytes = 4 * MIB


def test_verbose_gc_output_is_every_record_of_verbose_gc():
    watched = WatchedVM()
    heard = listen(watched.vm, hooks.VerboseGCOutput)
    watched.run(0.1)
    read_back = read_events("".join(event.string for event in heard).encode())
    assert [p.duration_ms for p in read_back] == [p.duration_ms for p in watched.of(Work)] != []


@needs_corpus
def test_each_hook_has_every_field_of_its_definition_and_its_number():
    def plain(name):
        name = name.replace("omrVMThread", "currentThread").replace("Occured", "Occurred")
        return re.sub(r"_(s|ms)$|_", "", name).lower()

    events = ElementTree.parse(CORPUS.parent / "spec" / "omrmm.hdf").findall("event")
    for number, (event, hook) in enumerate(zip(events, hooks.HOOKS, strict=True), 1):
        assert plain(event.findtext("name").removeprefix("J9HOOK_MM_OMR_")) == hook.__name__.lower()
        assert {plain(data.get("name")) for data in event.iter("data")} <= {*map(plain, dir(hook))}
        assert hook(*[None] * len(hook.__struct_fields__)).eventid == number


@pytest.mark.parametrize("policy", POLICIES)
def test_every_policy_brackets_its_increments_in_cycles_after_a_flush(policy):
    watched = WatchedVM("midlife", f"-Xgcpolicy:{policy} -Xmx40m -Xtgc:")
    heard = listen(watched.vm, *CYCLE_HOOKS, hooks.GCCycleContinue)
    watched.run(0.3).vm.collect()
    letters = dict(zip((*CYCLE_HOOKS, hooks.GCCycleContinue), "IF(lLgcG)>", strict=True))
    order = "".join(letters[type(event)] for event in heard)
    # A concurrent cycle begins in a pause of its own, and a global collection can take over a mark phase's.
    assert re.fullmatch(r"I(F\(lL\)|\(|>?F\(?gc?G\)?)+", order)
    assert order.count("(") == order.count(")") > 2


@pytest.mark.parametrize("policy", POLICIES)
def test_initialized_describes_the_heap_of_the_policy(policy):
    vm = WatchedVM("steady", f"-Xgcpolicy:{policy} -Xmx64m -Xgcthreads3").vm
    heard = listen(vm, hooks.Initialized)
    vm.run(0.001)
    (event,) = heard
    assert (event.region_size * event.region_count, event.gc_threads) == (64 * MIB, 3)
    assert (event.heap_page_size, event.gc_policy) == (mmap.PAGESIZE, f"-Xgcpolicy:{policy}")
    objects = vm._runtime.objects
    assert objects.address[: objects.top].max() >> event.compressed_pointers_shift < 1 << 32
    timetable = event.beat, event.time_window, event.target_utilization, event.gc_trigger
    assert timetable == ((3000, 60_000, 70, 32 * MIB) if policy == "metronome" else (None,) * 4)
    assert event.arraylet_leaf_size == {"balanced": MIB, "metronome": 65536}.get(policy)


def test_a_global_collection_takes_over_the_cycle_of_a_global_mark_phase():
    watched = WatchedVM("midlife", "-Xgcpolicy:balanced -Xmx40m -Xtgc:")
    heard = listen(watched.vm, hooks.GCCycleContinue, hooks.GCCycleEnd)
    while not watched.collections("global mark phase"):
        watched.run(1e-6)
    heard.clear()
    watched.vm.collect()
    assert (heard[0].old_cycle_type, heard[0].new_cycle_type) == (
        "global mark phase",
        "global garbage collect",
    )
    assert heard[0].common_data == watched.collections("global garbage collect")[-2].before
    assert heard[1].cycle_type == "global garbage collect"


@pytest.mark.parametrize(("policy", "answers"), [("metronome", {False, True}), ("optthruput", {False})])
def test_only_a_metronome_pause_past_its_beat_asks_a_listener_to_yield(policy, answers):
    watched, told = WatchedVM("midlife", f"-Xgcpolicy:{policy} -Xmx64m -Xtgc:"), set()
    watched.vm.hooks.register(hooks.GCCycleEnd, lambda event: told.add(event.cond_yield_from_gc_function()))
    watched.run(0.3).vm.collect()
    assert told == answers


def test_a_hook_is_named_by_its_class():
    with pytest.raises(TIError, match="not a class"):
        WatchedVM().vm.hooks.register("LocalGCEnd", print)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_vm_is_reinitialized_in_the_child_of_a_fork_alone():
    vm = WatchedVM().vm
    heard = listen(vm, hooks.Reinitialized)
    if not (pid := vm.fork()):
        os._exit(len(heard))
    assert (os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), heard) == (1, [])
