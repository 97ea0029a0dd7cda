import pytest

from tgcview.agent.profiler import ProfilerAgent
from tgcview.analysis.snapshot import Snapshot, Status
from tgcview.events import codec
from tgcview.events.profile import Locks
from tgcview.panels.simulated import locks
from tgcview.ti.jvmti import jlm
from tgcview.vm import SimulatedVM
from tgcview.vm.execution import monitors
from tgcview.widgets.blocks import Note


def profile(options="", sample_every_s=1.0):
    vm, events = SimulatedVM("service", f"-Xmx32m -Xtgc: {options}".split()), []
    vm.load_agent(agent := ProfilerAgent(events.extend))
    while vm.time_s < 0.5:
        vm.run(1e-6)
        if vm.time_s > sample_every_s * (sum(isinstance(each, Locks) for each in events) + 1):
            agent.sample()
    vm.shut_down()
    return codec.decode(codec.encode(events[-2:]))


@pytest.fixture(scope="module")
def readings():
    return profile()


def content(pane, readings):
    return pane.content(
        Snapshot(Status("simulated", state="ended"), readings={type(r): (r,) for r in readings})
    )


def test_a_seed_gives_the_same_counts_however_often_they_are_read(readings):
    methods, counts = profile(sample_every_s=0.03)
    assert methods == readings[0]
    assert [lock.contended for lock in counts.locks] == [lock.contended for lock in readings[1].locks]


def test_every_running_sample_is_in_one_method_and_on_one_path(readings):
    hot = readings[0]
    running = sum(thread.running for thread in hot.threads)
    assert sum(m.own for m in hot.methods) == sum(path.samples for path in hot.paths) == running > 100
    assert {m.name: m.total for m in hot.methods}["java.lang.Thread.run"] == running


def test_under_xint_no_hot_method_is_compiled():
    assert {method.mode for method in profile("-Xint")[0].methods if method.own} == {"interpreted", "native"}


def test_the_pane_names_the_monitor_most_waited_for(readings):
    worst = max(readings[1].locks, key=lambda lock: lock.contended)
    assert worst.contended and worst.name.startswith("shop.") and "@" not in worst.name
    assert content(locks.PANE, readings).overview[0].items[-1].value == worst.name


@pytest.mark.parametrize(
    ("dumped", "expected"), [([2**32 - 5, 7], 2**32 + 7), ([100, 30], 130)], ids=["wrap", "restart"]
)
def test_counts_go_on_past_a_wrap_or_a_restart(dumped, expected):
    agent = ProfilerAgent(print)
    totals = [
        agent._accumulate("a", jlm.MonitorStatistics(False, False, n, 0, 0, 0, 0, 9, 0, "a")) for n in dumped
    ]
    assert totals[-1][0] == expected


@pytest.mark.parametrize(
    ("kind", "why"), [("log", "GC log gives no"), ("jvm", "live JVM"), ("recording", "recording")]
)
def test_on_other_sources_the_locks_pane_says_why_it_is_empty(kind, why):
    shown = locks.PANE.content(Snapshot(Status(kind)))
    assert shown.empty and why in shown.overview[0].text and "tgcview sim" in shown.overview[1].text


def test_the_locks_pane_gives_the_constants_that_spins_and_yields_are_modelled_from(readings):
    (note,) = (block.text for block in content(locks.PANE, readings).detail if isinstance(block, Note))
    assert note.startswith("Spins and yields are modelled, not measured")
    assert f"every {monitors._SPIN_S * 1e9:.0f} ns" in note
    assert f"every {monitors._SPINS_PER_YIELD} spins" in note
