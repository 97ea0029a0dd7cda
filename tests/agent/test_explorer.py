from pathlib import Path

import numpy as np
import pytest

from tests.vm.helpers import MIB, WatchedVM, buffers
from tests.vm.test_heap_iterator import single, walked
from tgcview.agent.explorer import walk
from tgcview.analysis.heap_culprits import holders_of
from tgcview.events import codec
from tgcview.events.gc import Pause
from tgcview.events.survey import FULL_CELL, Holder
from tgcview.vm import SimulatedVM
from tgcview.vm.heap.batch import Batch, JavaClass, Store, reference_array
from tgcview.vm_protocol.options import POLICIES


def survey(heap, time_s):
    return walk(heap, time_s).survey


@pytest.mark.parametrize("policy", POLICIES)
def test_the_holder_of_the_leak_is_the_variable_with_the_list(policy):
    vm = SimulatedVM("leak", ["-Xmx32m", f"-Xgcpolicy:{policy}"])
    vm.run(0.2)
    contents, found = walk(vm.heap, 0.0)
    holder = holders_of(contents)[0]
    assert (holder.name, holder.path[1]) == ("variable “kept”", "2 × ArrayList")
    assert holder.path[2].endswith(" × Load$Request")
    assert {each.name: (each.objects, each.shallow_bytes) for each in contents.classes} == {
        each.name: (each.objects, each.size_bytes) for each in found.live
    }


def test_what_only_a_soft_reference_reaches_is_live_but_not_held():
    _, heap = walked("gencon", single(JavaClass.SOFT_REFERENCE, [1]))
    contents = walk(heap, 0.0).contents
    assert [group.class_name for group in contents.groups] == ["java.lang.ref.SoftReference"]
    assert contents.held_bytes < contents.size_bytes


@pytest.mark.parametrize("policy", POLICIES)
def test_the_path_on_the_leak_leads_to_the_list_that_grows(policy):
    vm = SimulatedVM("leak", ["-Xmx32m", f"-Xgcpolicy:{policy}"])
    vm.run(0.2)
    found = survey(vm.heap, 0.0)
    path = next(path for path in found.paths if path.class_name == found.live[0].name)
    assert (
        path.holder == found.holdings[0].holder == Holder("thread stacks", "kept", ("worker-0", "worker-1"))
    )
    assert [step.class_name for step in path.steps] == [
        *("java.util.ArrayList", "java.lang.Object[]", "Load$Request", "byte[]")
    ]
    assert (path.steps[1].via, path.steps[3].via) == (".elementData", ".body")
    with vm.heap.exclusive():
        for holder, held in zip(path.steps, path.steps[1:], strict=False):
            assert held.address in {s.target for s in vm.heap.object_slots(vm.heap.object_at(holder.address))}
    assert codec.decode(codec.encode([found])) == [found]


@pytest.mark.parametrize("policy", POLICIES)
def test_walking_never_changes_the_run(policy):
    watched, alone = (WatchedVM("fragment", f"-Xmx64m -Xmn8m -Xgcpolicy:{policy}") for _ in range(2))
    for _ in range(3):
        survey(watched.run(0.07).vm.heap, 0.0)
        alone.run(0.07)
    assert watched.of(Pause) == alone.of(Pause) != []
    assert survey(watched.vm.heap, 0.0) == survey(alone.vm.heap, 0.0)


def test_the_map_shows_holes_that_a_compaction_clears():
    vm = SimulatedVM("fragment", ["-Xmx96m", "-Xgcpolicy:optthruput"])
    vm.run(0.25)
    while (before := survey(vm.heap, 0.0)).regions[0].holes < 100 and vm.time_s < 2:
        vm.run(0.03)
    vm.collect()
    after = survey(vm.heap, 0.0)
    assert before.regions[0].holes >= 100 > 2 >= after.regions[0].holes
    assert before.regions[0].dark_bytes > after.regions[0].dark_bytes == after.regions[0].dead_bytes == 0
    assert before.live == after.live
    assert len(after.maps[0].live.strip(bytes([0, FULL_CELL]))) <= 1 < len(set(before.maps[0].live))
    for found in (before, after):
        mapped = sum(found.maps[0].live) / FULL_CELL / len(found.maps[0].live) * 96 * MIB
        assert mapped == pytest.approx(found.regions[0].live_bytes, rel=0.01)


@pytest.mark.parametrize("policy", ["balanced", "metronome"])
def test_an_array_counts_with_its_leaves_whether_it_is_live_or_dead(policy):
    _, heap = walked(policy, reference_array(0, 1), buffers(3 * MIB, 1, keep_in=[0]), buffers(2 * MIB, 1))
    found = survey(heap, 0.0)
    leaves = next(use for use in found.regions if use.name == "arraylet leaf")
    assert (leaves.live_bytes, leaves.dead_bytes) == (3 * MIB, 2 * MIB)
    assert (found.live[0].size_bytes // MIB, found.dead[0].size_bytes // MIB) == (3, 2)


def test_a_path_through_a_referent_says_that_it_is_not_strong():
    _, heap = walked("gencon", single(JavaClass.SOFT_REFERENCE, [1]))
    path = next(path for path in survey(heap, 0.0).paths if path.class_name == "byte[]")
    assert [(step.via, step.weak) for step in path.steps] == [("", False), (".referent", True)]


def test_a_long_list_is_one_path_with_its_middle_left_out():
    head = [Store(None, np.array([0]), np.array([300]))]
    classes = np.append(JavaClass.BYTE_ARRAY, np.full(299, JavaClass.MAP_NODE))
    _, heap = walked("gencon", Batch(np.full(300, 24), classes, np.arange(301), np.arange(300), head))
    links, tail = survey(heap, 0.0).paths
    assert (links.objects, links.size_bytes) == (299, 299 * 24)
    assert (len(tail.steps), tail.omitted_steps, tail.steps[-1].class_name) == (8, 292, "byte[]")


@pytest.mark.parametrize("policy", POLICIES)
def test_a_heap_in_which_nothing_has_run_is_all_free(policy):
    found = survey(SimulatedVM("steady", ["-Xms8m", "-Xmx8m", f"-Xgcpolicy:{policy}"]).heap, 0.0)
    assert (found.live, found.paths, sum(use.free_bytes for use in found.regions)) == ((), (), 8 * MIB)


def test_the_example_in_the_manual_runs():
    manual = (Path(__file__).parents[2] / "docs" / "heap-explorer.md").read_text(encoding="utf-8")
    names = {}
    exec(manual.split("```python")[1].split("```")[0], names)
    assert names["counts"]["Load$Request"] > 1000 < names["dark_bytes"]
    with (heap := names["heap"]).exclusive():
        assert not heap.slot_batch([names["sessions"].address]).targets.any()
