import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.vm.checker import HeapChecker
from tests.vm.helpers import MIB, CheckedHeap, WatchedVM
from tgcview.vm.heap.batch import Batch, JavaClass, Store, reference_array
from tgcview.vm.threads import SystemGC
from tgcview.vm_protocol.options import POLICIES, WORKLOADS


def tangle(kept, large_share):
    """Random objects and references: shared, cyclic, and from old to young."""

    def program(thread):
        random = thread.random
        yield reference_array(0, kept)
        for _ in range(25):
            count = int(random.integers(1, 250))
            sizes = 8 * random.integers(3, 700, count)
            sizes[random.random(count) < large_share] = 8 * random.integers(8_000, 90_000)
            slot_counts = random.integers(0, 3, count)
            owners = np.repeat(np.arange(count), slot_counts)
            slots = np.maximum(0, owners - random.integers(0, 12, len(owners)))
            slots[random.random(len(slots)) < 0.3] = 0
            stored = np.flatnonzero(random.random(count) < 0.1) + 1
            classes = random.integers(1, len(JavaClass) + 1, count)
            classes[slot_counts == 0] = JavaClass.BYTE_ARRAY
            yield Batch(
                sizes,
                classes,
                np.cumsum(np.append(0, slot_counts)),
                slots,
                [Store(0, random.integers(0, kept, len(stored)), stored)],
                duration_s=0.002,
                special=True,
            )
            for holder, value in random.choice(thread.array(0), (4, 2)):
                if holder and len(thread.objects.slots_of(holder)):
                    thread.objects.store(int(holder), np.array([0]), np.array([value]))
            if random.random() < 0.03:
                yield SystemGC()

    return program


@pytest.mark.parametrize("policy", POLICIES)
@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**32),
    heap=st.sampled_from(["-Xmx4m", "-Xmx6m -Xmn512k", "-Xms4m -Xmx24m", "-Xmx4m -Xmn3m", "-Xmx8m -Xmns1m"]),
    extra=st.sampled_from(["", "-Xcompactgc", "-Xnocompactgc", "-Xgc:scvTenureAge=1", "-Xgcthreads5"]),
    kept=st.sampled_from([1, 20, 150, 1500]),
    large_share=st.sampled_from([0, 0.002, 0.02]),
    threads=st.integers(1, 2),
)
def test_any_object_graph_survives_every_collection(policy, seed, heap, extra, kept, large_share, threads):
    checked = CheckedHeap(
        f"-Xgcpolicy:{policy} {heap} {extra}", *[tangle(kept, large_share)] * threads, seed=seed
    ).run()
    assert checked.checker.checks == sum(len(pause.collections) for pause in checked.pauses) > 0
    assert all(
        c.after.total_bytes <= checked.runtime.options.max_heap_bytes
        for p in checked.pauses
        for c in p.collections
        if c.after
    )
    assert checked.scheduler.out_of_memory == (checked.pauses[-1].satisfied is False)


@pytest.mark.parametrize(
    ("workload", "policy"),
    [*((workload, "gencon") for workload in WORKLOADS), *(("service", policy) for policy in POLICIES[1:])],
)
def test_the_checker_passes_on_every_workload(workload, policy):
    watched = WatchedVM(workload, f"-Xgcpolicy:{policy} -Xms12m -Xmx24m -Xmn4m")
    checker = HeapChecker(watched.vm._collector)
    watched.run(0.03 if policy == "gencon" else 0.2).vm.collect()
    assert checker.checks == len(watched.collections()) >= 3


def test_a_long_chain_is_traced_to_its_end():
    length = 30_000

    def chain(thread):
        yield Batch(
            np.full(length, 64),
            np.full(length, JavaClass.MAP_NODE),
            np.arange(length + 1),
            np.arange(length),
            [Store(None, np.array([0]), np.array([length]))],
        )
        yield SystemGC()

    checked = CheckedHeap("-Xmx8m -Xmn2m", chain).run()
    assert checked.pauses[0].cycles_ended == ("scavenge",)
    assert checked.pauses[-1].collections[0].after.used_bytes == 64 * length < 2 * MIB
