import numpy as np
import pytest

from tests.vm.helpers import MIB, CheckedHeap, WatchedVM, buffers
from tgcview.events.gc import References
from tgcview.vm.heap.batch import Groups, JavaClass, Member, Shape, reference_array
from tgcview.vm.threads import SystemGC
from tgcview.vm_protocol.options import POLICIES

policies = pytest.mark.parametrize("policy", POLICIES)


def referring(kind, count, size=1000, referent=JavaClass.BYTE_ARRAY, strong=0):
    """References in local 0, and the first `strong` referents in local 1."""
    yield reference_array(0, count)
    yield reference_array(1, count)
    groups = Groups(Shape(Member(referent, size), Member(kind, 32, (0,))), count)
    groups.store(0, np.arange(count), np.arange(count), 1)
    groups.store(1, np.arange(strong), np.arange(strong), 0)
    yield groups.batch(0.0)


def run(policy, program):
    checked = CheckedHeap(f"-Xgcpolicy:{policy} -Xmx16m", program).run()
    return checked, [c.references for pause in checked.pauses for c in pause.collections]


@policies
def test_a_weak_reference_is_cleared_unless_its_referent_is_strongly_held(policy):
    def program(thread):
        yield from referring(JavaClass.WEAK_REFERENCE, 10, strong=3)
        yield SystemGC()
        assert thread.objects.references.read(thread.array(0)).tolist() == [True] * 3 + [False] * 7

    assert run(policy, program)[1] == [(References("weak", 10, 7, 0),), (References("weak", 3, 0, 0),)]


@policies
def test_a_soft_reference_is_cleared_when_it_has_long_gone_unread(policy):
    def program(thread):
        yield from referring(JavaClass.SOFT_REFERENCE, 10)
        for _ in range(17):
            yield SystemGC()
            assert thread.objects.references.read(thread.array(0)[:4]).all()

    cleared = [soft.cleared for (soft,) in run(policy, program)[1]]
    assert (sum(cleared[:24]), sum(cleared)) == (0, 6)


@policies
def test_soft_references_give_way_before_the_vm_runs_out_of_memory(policy):
    def program(thread):
        yield from referring(JavaClass.SOFT_REFERENCE, 150, size=60_000)
        yield buffers(9 * MIB, 1)

    checked, references = run(policy, program)
    assert not checked.scheduler.out_of_memory
    assert references[-1] == (References("soft", 150, 150, 0),)


@policies
def test_a_finalizable_object_outlives_its_weak_references_until_its_finalizer_has_run(policy):
    sizes = []

    def program(thread):
        yield from referring(JavaClass.WEAK_REFERENCE, 10, referent=JavaClass.FINALIZABLE, strong=3)
        for _ in range(2):
            yield SystemGC()
            sizes.append(int((thread.objects.size[: thread.objects.top] == 1000).sum()))
            yield buffers(64, 1000)

    assert run(policy, program)[1][0] == (
        References("finalizable", 10, enqueued=7),
        References("weak", 10, 7, 0),
    )
    assert sizes == [10, 3]


def test_the_service_uses_every_kind():
    counts = [r for c in WatchedVM("service", "-Xmx32m").run(3).collections() for r in c.references]
    assert {r.kind for r in counts if r.cleared or r.enqueued} >= {"weak", "finalizable"}
    assert any(r.kind == "soft" for r in counts)
