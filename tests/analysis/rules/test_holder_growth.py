import pytest

from tgcview.agent.dashboard import DashboardAgent
from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Span
from tgcview.analysis.heap_culprits import lasting_growth
from tgcview.analysis.snapshot import Status
from tgcview.events.heap_contents import TOP, ClassSize, HeapContents, ObjectGroup
from tgcview.vm import SimulatedVM


def heap(time_s, mib, complete=True):
    size, count = mib << 20, 1000 * mib
    groups = (
        ObjectGroup(TOP, TOP, "Audit.ENTRIES", "java.util.ArrayList", 1, 0, size),
        ObjectGroup(0, 0, "", "app.Entry", count, size, size),
    )
    classes = (ClassSize("app.Entry", count, size, size),)
    return HeapContents(time_s, count + 1, size, size, classes, groups, complete=complete)


@pytest.mark.parametrize(
    ("series", "grows"),
    [
        ({0: 10, 60: 50}, True),
        ({0: 10, 30: 30, 60: 50}, True),
        ({0: 10, 30: 10, 60: 50}, True),
        ({0: 10, 59: 50, 60: 50}, True),
        ({0: 10, 30: 50, 60: 50}, False),
        ({0: 10, 30: 90, 60: 50}, False),
        ({0: 10}, False),
    ],
)
def test_a_holder_that_levelled_off_in_the_first_half_is_no_growth(series, grows):
    found = lasting_growth([heap(*each) for each in series.items()])
    assert [each.name for each in found] == ["Audit.ENTRIES"] * grows


def test_a_dump_that_was_cut_short_does_not_hide_the_growth_between_whole_ones():
    assert lasting_growth([heap(0, 10), heap(30, 30), heap(60, 5, complete=False)])[0].bytes == 20 << 20


def walked(workload, walks, every_s):
    """The Snapshot after each walk."""
    vm, analyser = SimulatedVM(workload), Analyser(Span())
    vm.load_agent(agent := DashboardAgent(lambda events: analyser.add(0, events)))
    for _ in range(walks):
        vm.run(every_s)
        agent.walk_heap()
        yield analyser.snapshot(Status("simulated"))


def growth(snapshot):
    return [each for each in snapshot.culprits if each.kind == "growth"]


def test_the_simulated_leak_is_named():
    *_, last = walked("leak", 4, 1)
    assert [each.name for each in growth(last)] == ["variable “kept”"]


@pytest.mark.parametrize("workload", ["warmup", "batch", "steady", "service"])
def test_a_healthy_simulated_workload_has_no_growth_at_any_walk(workload):
    snapshots = list(walked(workload, 6, 0.6))
    assert not any(map(growth, snapshots))
    # The walks alone would have raised it.
    assert any(lasting_growth(each.heaps) for each in snapshots) == (workload != "steady")
