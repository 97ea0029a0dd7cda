import math
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

import psutil
import pytest

from tests.corpus import ROOT
from tgcview.errors import TgcviewError
from tgcview.events.gc import Pause
from tgcview.events.options import MAIN_OPTIONS
from tgcview.events.trace import NumaTrace
from tgcview.events.vm import HeapSample, Incident, MemorySample, ProcessSample, TraceState, VmInfo
from tgcview.sources.simulated import SimulatedSource

EPOCH_S = 946_684_800


def events_of(source):
    return (event for batch in source.batches() for event in batch.events)


def next_of(events, kind, wanted=lambda event: True):
    return next(event for event in events if isinstance(event, kind) and wanted(event))


def has_ended(process):
    for _ in range(1000):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


def test_a_timed_run_counts_from_the_fixed_epoch_and_ends_on_the_dot():
    info, state, *rest = events_of(SimulatedSource("steady", ["-Xmx32m"], speed=None, duration_s=0.5))
    assert (info.family, info.time_s, info.utc_offset_s) == ("simulated", EPOCH_S, None)
    assert (info.workload, info.arguments, info.max_heap_bytes) == ("steady", ("-Xmx32m",), 32 << 20)
    assert state == TraceState(MAIN_OPTIONS)
    assert [type(event) for event in rest[-3:]] == [HeapSample, ProcessSample, MemorySample]
    assert {event.time_s for event in rest[-3:]} == {EPOCH_S + 0.5}
    assert rest[-2].cpu_percent > 0


def test_speed_does_not_change_the_run():
    def pauses(speed):
        source = SimulatedSource("service", ["-Xmx32m"], seed=-3, speed=speed, duration_s=0.6)
        return [event for event in events_of(source) if isinstance(event, Pause)]

    assert pauses(None) == pauses(3.0) != []


def test_a_live_run_starts_at_the_local_time(monkeypatch):
    monkeypatch.setenv("TZ", "XYZ-5:30")
    with closing(SimulatedSource()) as source:
        before = time.time()
        info = next_of(events_of(source), VmInfo)
    assert info.utc_offset_s == 19_800
    assert before <= info.time_s - 19_800 <= time.time()


@pytest.mark.parametrize("speed", [0.001, 1e6])
def test_commands_are_obeyed_before_the_start_and_at_any_speed(speed):
    with closing(SimulatedSource("steady", ["-Xtgc:"], speed=speed)) as source:
        source.set_trace({"numa": True})
        events = events_of(source)
        assert [next_of(events, TraceState).enabled for _ in range(2)] == [(), ("numa",)]
        source.collect()
        assert [node.node for node in next_of(events, NumaTrace).nodes] == [0, 1, 2]
        assert next_of(events, Pause, lambda pause: pause.cause == "explicit").cycles_ended == ("global",)
        source.set_trace({"numa": False})
        assert next_of(events, TraceState).enabled == ()


def test_a_slow_vm_waits_and_samples_until_it_is_sped_up():
    with closing(SimulatedSource("steady", speed=1e-6, duration_s=1)) as source:
        events = events_of(source)
        assert [next_of(events, HeapSample).time_s - EPOCH_S for _ in range(3)][-1] < 0.1
        source.set_speed(1000)
        assert source.speed == 1000
        assert list(events)[-1].time_s == EPOCH_S + 1


def test_out_of_memory_ends_the_stream_normally():
    events = list(events_of(SimulatedSource("leak", ["-Xmx8m"], speed=None)))
    pause, incident = [event for event in events if isinstance(event, Pause | Incident)][-2:]
    assert (pause.satisfied, incident.kind) == (False, "out-of-memory")
    assert [type(event) for event in events[-3:]] == [HeapSample, ProcessSample, MemorySample]


def test_closing_from_another_thread_ends_the_stream_and_the_child():
    source = SimulatedSource()
    events = events_of(source)
    next(events)
    child = psutil.Process(source._child.pid)
    assert os.getsid(child.pid) == child.pid
    threading.Thread(target=source.close).start()
    list(events)
    assert not child.is_running()
    source.close()
    source.collect()


def test_a_source_closed_before_its_start_starts_nothing():
    source = SimulatedSource()
    source.close()
    assert list(source.batches()) == []


def test_a_killed_child_is_reported_by_its_signal():
    source = SimulatedSource()
    events = events_of(source)
    next(events)
    os.kill(source._child.pid, signal.SIGKILL)
    with pytest.raises(TgcviewError, match="was killed by SIGKILL"):
        list(events)


def test_a_crashed_child_is_reported_by_its_last_words(monkeypatch):
    monkeypatch.setattr("tgcview.children._BOOTSTRAP", "raise MemoryError('no room')")
    with pytest.raises(TgcviewError, match=r"died with status 1: MemoryError: no room$"):
        list(SimulatedSource().batches())


def test_modules_in_the_current_folder_are_not_imported(tmp_path, monkeypatch):
    for name in ("numpy", "tgcview", "select"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('shadowed')")
    monkeypatch.chdir(tmp_path)
    assert isinstance(list(events_of(SimulatedSource(duration_s=0)))[-1], MemorySample)


VIEWER = """
import threading, time
from tgcview.sources.simulated import SimulatedSource
source = SimulatedSource("steady", speed={speed})
batches = source.batches()
starter = threading.Thread(target=next, args=(batches,))
starter.start()
starter.join()
for _ in range(4):
    next(batches)
print(source._child.pid, flush=True)
time.sleep(60)
"""


@pytest.mark.parametrize("speed", [0.001, None])
def test_the_child_outlives_the_thread_that_started_it_but_not_a_killed_viewer(speed):
    command = [sys.executable, "-c", VIEWER.format(speed=speed)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as viewer:
        child = psutil.Process(int(viewer.stdout.readline()))
        assert child.status() != psutil.STATUS_ZOMBIE
        viewer.kill()
    try:
        assert has_ended(child)
    finally:
        with suppress(psutil.NoSuchProcess):
            child.kill()


@pytest.mark.parametrize(
    "settings",
    [{"workload": "x"}, {"vm_options": ["-Xmx9g"]}, {"speed": 0}, {"speed": math.nan}, {"duration_s": -1}],
)
def test_bad_settings_are_refused_by_the_constructor(settings):
    with pytest.raises(TgcviewError):
        SimulatedSource(**settings)


def test_an_option_that_the_vm_lacks_cannot_be_switched():
    with pytest.raises(TgcviewError, match="-Xtgc:verbose"):
        SimulatedSource().set_trace({"verbose": True})
