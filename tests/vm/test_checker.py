"""Each test damages the heap inside a collection, as a faulty collector would."""

import numpy as np
import pytest

from tests.vm.checker import HeapChecker, HeapCorrupt
from tests.vm.helpers import WatchedVM
from tgcview.ti.hooks import LocalGCEnd


def lose_an_object(objects, collector):
    objects.slots[np.flatnonzero(objects.slots[: objects.slot_start[objects.top]])[-1]] = 0


def resize_an_object(objects, collector):
    objects.size[objects.top - 1] -= 8


def dangle(objects, collector):
    objects.roots[0].rows[0] = objects.top


def overlap(objects, collector):
    objects.address[objects.top - 1] -= 8


def put_an_object_in_free_memory(objects, collector):
    objects.address[objects.top - 1] = collector.tenure.loa.base


def misalign(objects, collector):
    collector.tenure.loa.take(4)


def leak_memory(objects, collector):
    collector.tenure.soa.take(1024)


def miscount_free_memory(objects, collector):
    collector.tenure.soa.free_bytes += 8


def make_a_young_object_old(objects, collector):
    objects.age[objects.top - 1] = 15


def forget_the_remembered_set(objects, collector):
    assert objects.remembered
    objects.remembered.clear()


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lose_an_object, "lost or changed"),
        (resize_an_object, "lost or changed"),
        (dangle, "outside the heap"),
        (overlap, "overlap"),
        (put_an_object_in_free_memory, r"used \+ free|overlap"),
        (misalign, "not aligned"),
        (leak_memory, r"used \+ free \+ dark matter"),
        (miscount_free_memory, "miscounted"),
        (make_a_young_object_old, "age belies"),
        (forget_the_remembered_set, "remembered set misses"),
    ],
)
def test_the_checker_notices(damage, complaint):
    vm = WatchedVM("midlife", "-Xmx64m -Xmn4m").run(0.06).vm
    collector = vm._collector
    HeapChecker(collector)
    vm.hooks.register(LocalGCEnd, lambda _: damage(collector.runtime.objects, collector))
    with pytest.raises(HeapCorrupt, match=complaint):
        vm.run(0.1)
