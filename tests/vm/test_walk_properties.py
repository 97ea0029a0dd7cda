from itertools import islice

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.vm.checker import reachable_graph
from tests.vm.helpers import CheckedHeap
from tests.vm.test_heap_properties import tangle
from tgcview.agent.explorer import walk
from tgcview.ti import TIError
from tgcview.ti.heap import Content, Scan, SlotKind, Walk
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.heap.iterator import HeapWalker
from tgcview.vm_protocol.options import POLICIES

heaps = st.sampled_from(["-Xmx6m -Xmn1m -Xgc:scvTenureAge=1", "-Xms4m -Xmx12m", "-Xmx8m -Xnocompactgc"])
runs = given(seed=st.integers(0, 2**32), options=heaps, large_share=st.sampled_from([0, 0.004]))


def stops(policy, options, large_share, seed, every):
    """The heap, under exclusive access, between steps of a checked run."""
    checked = CheckedHeap(f"-Xgcpolicy:{policy} {options}", tangle(40, large_share), seed=seed)
    heap, steps = HeapWalker(checked.collector), 0
    while not checked.scheduler.ended:
        checked.scheduler.step()
        steps += 1
        if steps % every == 0:
            with heap.exclusive():
                yield checked, heap
    checked.collector.collect_explicitly()
    assert checked.checker.checks > 0


def columns(heap):
    return [
        np.concatenate(column) for column in zip(*heap.object_batches(None, Walk.INCLUDE_HOLES), strict=True)
    ]


def graph_by_walking(heap):
    """Classes and references in the order in which the checker meets them."""
    queue = list(dict.fromkeys(root.address for root in heap.roots(Scan.THREADS)))
    numbers = {None: 0} | {address: number for number, address in enumerate(queue, 1)}
    graph = []
    for address in queue:
        found = heap.object_at(address)
        targets = [None if s.kind is SlotKind.REFERENT else s.target for s in heap.object_slots(found)]
        for target in targets:
            if target not in numbers:
                numbers[target] = len(numbers)
                queue.append(target)
        graph.append((heap.classes.index(found.java_class), [numbers[target] for target in targets]))
    return graph


@pytest.mark.parametrize("policy", POLICIES)
@settings(max_examples=2, phases=[Phase.generate])
@runs
def test_the_walks_agree_with_the_checker_and_with_the_collectors_totals(policy, seed, options, large_share):
    for checked, heap in stops(policy, options, large_share, seed, every=13):
        graph = reachable_graph(checked.objects)
        slots = iter(graph.slots)
        expected = [
            (kind, list(islice(slots, n))) for kind, n in zip(graph.classes, graph.slot_counts, strict=True)
        ]
        assert graph_by_walking(heap) == expected

        starts, sizes, contents, _ = columns(heap)
        regions = list(heap.regions(*heap.spaces(*heap.heaps())))
        assert (sizes > 0).all()
        for region in regions:
            inside = (starts >= region.start) & (starts < region.start + region.size)
            ends = [*starts[inside].tolist(), region.start + region.size]
            assert [region.start, *(starts + sizes)[inside].tolist()] == (
                [region.start] if region.spine else ends
            )
        assert np.count_nonzero(contents == Content.OBJECT) == checked.objects.top - 1
        free, dark = (sizes[contents == content].sum() for content in (Content.FREE, Content.DARK_MATTER))
        if isinstance(checked.collector, Standard):
            assert free == sum(space.free_bytes for space in checked.collector.spaces)
            assert dark == sum(space.dark_bytes for space in checked.collector.spaces)
        elif policy == "metronome":
            assert free == checked.collector.occupancy().free_bytes

        contents, found = walk(heap, 0.0)
        assert sum(use.size_bytes for use in found.regions) == checked.collector.occupancy().total_bytes
        assert sum(use.live_bytes for use in found.regions) == sum(each.size_bytes for each in found.live)
        assert sum(each.objects for each in found.live) == contents.objects >= len(expected)
        assert sum(each.size_bytes for each in found.live) == contents.size_bytes >= contents.held_bytes


@pytest.mark.parametrize("policy", POLICIES)
@settings(max_examples=2, phases=[Phase.generate])
@runs
def test_the_checker_passes_whatever_is_written_back_or_abandoned(policy, seed, options, large_share):
    random, abandoned = np.random.default_rng(seed), 0
    for _, heap in stops(policy, options, large_share, seed, every=1):
        starts, _, contents, _ = columns(heap)
        if len(addresses := starts[contents == Content.OBJECT]) < 2:
            continue
        table = next(heap.roots(Scan.THREADS)).address
        for holder, target in [(table, random.choice(addresses)), *random.choice(addresses, (3, 2))]:
            for slot in heap.object_slots(heap.object_at(holder)):
                slot.target = target
                break
        for address in set(random.choice(addresses, 4).tolist()):
            try:
                heap.abandon_object(heap.region_for(address), heap.object_at(address))
                abandoned += 1
            except TIError as error:
                assert "reachable" in str(error)
    assert abandoned
