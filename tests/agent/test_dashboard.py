from dataclasses import replace

import psutil

from tgcview.agent import DashboardAgent
from tgcview.analysis.snapshot import Snapshot, Status
from tgcview.events.gc import Pause
from tgcview.events.survey import HeapSurvey, WalkRefused
from tgcview.events.vm import HeapSample, MemorySample, ProcessSample, TraceState, VmInfo
from tgcview.panels import explorer
from tgcview.vm import SimulatedVM
from tgcview.vm.heap import stopped_index

EPOCH_S = 946_684_800


def observe(seconds, duration_s=None, policy="gencon"):
    events = []
    vm, agent = (
        SimulatedVM("steady", ["-Xmx32m", f"-Xgcpolicy:{policy}"]),
        DashboardAgent(events.extend, duration_s),
    )
    vm.load_agent(agent)
    vm.run(seconds)
    vm.unload_agent(agent)
    return events


def test_even_an_empty_run_has_an_identity_and_every_kind_of_sample():
    events = observe(0)
    assert [type(event) for event in events] == [
        *(VmInfo, TraceState, HeapSample, MemorySample),
        *(HeapSample, ProcessSample, MemorySample),
    ]
    assert events[-2].cpu_percent is not None
    assert events[-2].rss_bytes > 0
    (root,) = events[-1].roots
    assert root.bytes_deep == root.children[0].bytes_deep > 32 << 20


def test_a_pause_that_has_not_ended_by_the_duration_is_left_out():
    first, second = [event for event in observe(0.1) if isinstance(event, Pause)][:2]
    duration_s = second.time_s - EPOCH_S + second.duration_ms / 2000
    *events, sample, _, _ = observe(0.1, duration_s)
    assert events[-1] == first
    assert sample.time_s == EPOCH_S + duration_s
    assert sample.used_bytes == second.collections[0].before.used_bytes
    assert sample.nursery_used_bytes + sample.tenure_used_bytes == sample.used_bytes


def test_a_stream_that_ends_inside_a_metronome_cycle_has_no_later_quantum():
    first, second = [event for event in observe(0.2, policy="metronome") if isinstance(event, Pause)][:2]
    *events, sample, _, _ = observe(0.2, second.time_s - EPOCH_S, "metronome")
    assert events[-1] == first
    assert sample.used_bytes > 16 << 20
    assert (sample.nursery_used_bytes, sample.tenure_used_bytes) == (None, None)


def test_a_figure_that_the_interface_refuses_is_absent(monkeypatch):
    def denied(_):
        raise psutil.AccessDenied

    monkeypatch.setattr(psutil.Process, "memory_info", denied)
    sample = observe(0)[-2]
    assert sample.rss_bytes is None
    assert sample.free_physical_bytes > 0


def test_a_heap_with_too_many_objects_is_not_walked_until_a_collection_has_thinned_it(monkeypatch):
    monkeypatch.setattr(stopped_index, "MAX_OBJECTS", 20_000)
    events = []
    vm, agent = SimulatedVM("steady"), DashboardAgent(events.extend)
    vm.load_agent(agent)
    vm.run(0.03)
    agent.walk_heap()
    readings = {WalkRefused: (events[-1],)}
    snapshot = Snapshot(Status("simulated"), readings=readings)
    assert "the limit for a walk is 20,000" in explorer.build(snapshot).overview[0].text
    vm.collect()
    agent.walk_heap()
    assert explorer.refusal(replace(snapshot, readings=readings | {HeapSurvey: (events[-1],)})) is None
    assert events[-1].live


def test_an_unloaded_agent_sends_nothing():
    events = []
    vm, agent = SimulatedVM("steady"), DashboardAgent(events.extend)
    vm.load_agent(agent)
    vm.unload_agent(agent)
    events.clear()
    vm.collect()
    assert events == []
