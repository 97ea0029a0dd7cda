"""What the dashboard's own process costs, on a 160x48 terminal."""

import gc
import sys
import time
import tracemalloc
from contextlib import closing
from statistics import median

import msgspec
import psutil

from benchmarks.result import Result
from benchmarks.terminal import Terminal
from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Span
from tgcview.analysis.snapshot import Status
from tgcview.analysis.spool import Spool
from tgcview.events.base import Event
from tgcview.events.gc import Pause
from tgcview.sources.simulated import SimulatedSource

_DASHBOARD = [sys.executable, "-m", "tgcview"]
_EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("first frame")
Empty().run()
"""
_LIVE_S = 60
_SAMPLE_S = 120
_DAY_S = 86_400
_COLUMN_BYTES = 75
"""Bytes for one pause: its row in the pause columns, and its entry in the sorted durations."""
_ARRAY_SLACK = 1.125
"""Python's arrays grow in steps of up to an eighth."""


def run() -> list[Result]:
    return [_first_frame(), *_live(), *_day()]


def _first_frame() -> Result:
    pairs = [
        (
            seconds_until([sys.executable, "-c", _EMPTY_APP], "first frame"),
            seconds_until(_DASHBOARD, "Memory categories"),
        )
        for _ in range(9)
    ]
    empty, own = median(base for base, _ in pairs), median(own for _, own in pairs)
    return Result(
        "First frame", own / empty, 2, "× empty app", f"{own * 1000:.0f} ms against {empty * 1000:.0f} ms"
    )


def seconds_until(command: list[str], text: str) -> float:
    with Terminal(command) as terminal:
        if not terminal.read(20, until=text):
            raise AssertionError(f"{text!r} never came: {terminal.output[-500:]!r}")
        return time.perf_counter() - terminal.began


def _live() -> list[Result]:
    with Terminal(_DASHBOARD) as terminal:
        terminal.read(10)
        viewer = psutil.Process(terminal.process.pid)
        before, began = sum(viewer.cpu_times()[:2]), time.perf_counter()
        resident = 0
        for _ in range(_LIVE_S):
            terminal.read(1)
            resident = max(resident, viewer.memory_info().rss)
        load = (sum(viewer.cpu_times()[:2]) - before) / (time.perf_counter() - began)
    return [
        Result("Viewer CPU while live", 100 * load, 5, "% of a core", f"over {_LIVE_S} s"),
        Result("Viewer memory while live", resident / 2**20, 70, "MiB", "peak resident"),
    ]


def _day() -> list[Result]:
    """Repeats two minutes of the VM's events for a simulated day, with a snapshot after each repeat."""
    with closing(SimulatedSource(speed=None, duration_s=_SAMPLE_S)) as source:
        events = [event for batch in source.batches() for event in batch.events]
    with closing(Spool()) as spool:
        analyser = Analyser(Span(), spool=spool)
        tracemalloc.start()
        marks = []
        for number in range(_DAY_S // _SAMPLE_S):
            analyser.add(0, [_later(event, number * _SAMPLE_S) for event in events])
            pauses = analyser.snapshot(Status()).summary.pause_count or 0
            # By the end of the first half hour, every bounded history is full.
            if number in (15, _DAY_S // _SAMPLE_S - 1):
                gc.collect()
                marks.append((tracemalloc.get_traced_memory()[0], pauses))
        tracemalloc.stop()
        timings = []
        for _ in range(20):
            analyser.add(0, [_later(next(e for e in events if isinstance(e, Pause)), _DAY_S)])
            began = time.perf_counter()
            analyser.snapshot(Status())
            timings.append(time.perf_counter() - began)
    (early_bytes, early_pauses), (late_bytes, late_pauses) = marks
    each = (late_bytes - early_bytes) / (late_pauses - early_pauses)
    detail = f"{each:.0f} B for each of {late_pauses:,} pauses, {(late_bytes - early_bytes) / 2**20:.0f} MiB"
    return [
        Result("Growth over a simulated day", each / _COLUMN_BYTES, _ARRAY_SLACK, "× pause columns", detail),
        Result("One snapshot after that day", median(timings) * 1000, None, "ms"),
    ]


def _later(event: Event, seconds: float) -> Event:
    time_s = getattr(event, "time_s", None)
    return event if time_s is None else msgspec.structs.replace(event, time_s=time_s + seconds)
