"""Thread dumps from an open pane."""

import asyncio

from tests import jvms
from tests.driver import dashboard, driven
from tests.thread_dumps import FAULTS
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.threads.summary import ThreadSummary
from tgcview.ui.screens import repeated_probe
from tgcview.ui.screens.repeated_probe import RepeatedDumps


def asked_at(seconds, threads=50, answers=True):
    """Each answer takes a second."""
    dumps, times = RepeatedDumps(0), []
    for now in range(seconds):
        summary = ThreadSummary(threads, (), (), (), (), (), dumps=len(times) * answers)
        if dumps.is_due(Snapshot(threads=summary), now):
            times.append(now)
    return times, dumps.ended


def test_dumps_come_less_often_with_many_threads():
    assert (asked_at(20), asked_at(120, threads=5000)) == (([0, 6, 12, 18], None), ([0, 51, 102], None))


def test_a_jvm_that_does_not_answer_is_not_asked_again():
    assert asked_at(60, answers=False) == ([0], "The JVM gave no dump.")


def test_a_pane_that_is_left_open_stops_asking():
    times, ended = asked_at(1000)
    assert (times[-1], ended) == (300, "Stopped after 5 minutes.")


@jvms.each_family
@driven
async def test_an_open_pane_dumps_threads_only_after_y_and_only_while_it_is_open(java, monkeypatch):
    monkeypatch.setattr(repeated_probe, "LEAST_S", 0.1)
    monkeypatch.setattr(repeated_probe, "THREADS_PER_S", 1000)
    with jvms.started(java, work=["monitor", "deadlock"], source=FAULTS) as process:
        async with dashboard(process.pid) as app:
            source, asked = app.app.session.source, []
            probe = source.probe
            monkeypatch.setattr(source, "probe", lambda name: (asked.append(name), probe(name)))
            await app.until(lambda: "housekeeper" in app.pane("threads"))
            await app.press("l")
            await app.until("Press y for a thread dump")
            await app.press("enter")
            await asyncio.sleep(1.2)
            assert asked == []
            await app.press("y")
            await app.until(
                lambda: "held by report-writer" in app.text and app.app.view.snapshot.threads.dumps > 1
            )
            assert "× Deadlock" in app.text
            await app.press("escape")
            before = len(asked)
            await asyncio.sleep(2.5)
            assert asked == ["threads"] * before
