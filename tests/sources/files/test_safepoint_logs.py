"""Logs with only -Xlog:safepoint, alone and beside the gc lines."""

import re

import pytest

from tests.hotspot_logs import real, uptime, wall
from tests.logs import report, written
from tgcview.analysis.stop_causes import Cause, named
from tgcview.events.gc import Pause
from tgcview.formats.stream import read_events
from tgcview.sources.base import Batch
from tgcview.sources.files import safepoint_pauses

LINES = real("17-g1").splitlines(keepends=True)
SAFEPOINTS = b"".join(line for line in LINES if b"[safepoint" in line)
COLLECTIONS = b"".join(line for line in LINES if b"[safepoint" not in line)
OPERATIONS = """G1CollectForAllocation G1CollectFull G1IncCollectionPause G1TryInitiateConcMark G1Concurrent
    G1PauseRemark ParallelGCFailedAllocation ParallelGCSystemGC ParallelCollectForAllocation SerialGCCollect
    GenCollectFull CMS_Final_Remark CollectForMetadataAllocation ZOperation ZMarkStartYoungAndOld XRelocateStart
    CGC_Operation ShenandoahFinalMarkStartEvac""".split()
OTHERS = ["ThreadDump", "RevokeBias", "Cleanup", "GetAllStackTraces", "ZVerifyOld"]


def java_17(head, name):
    return (
        f'{head}Safepoint "{name}", Time since last: 9 ns, Reaching safepoint: 500000 ns, Cleanup: 100000 ns,'
        " At safepoint: 2000000 ns, Total: 2600000 ns\n"
    )


def java_11(head, name):
    return (
        f"{head}Entering safepoint region: {name}\n{head}Leaving safepoint region\n{head}Total time for which"
        " application threads were stopped: 0.0025000 seconds, Stopping threads took: 0.0005000 seconds\n"
    )


def log(form, names, head=uptime):
    return "".join(form(head(n + 1).replace("[gc]", "[safepoint]"), name) for n, name in enumerate(names))


def totals(*paths):
    summary = report(*paths)["summary"]
    return summary["pause_count"], summary["pause_total_ms"], summary["pause_max_ms"]


@pytest.mark.parametrize("form", [java_11, java_17])
@pytest.mark.parametrize("head", [wall(), lambda seconds: f"[{seconds}.000s] ", lambda seconds: ""])
def test_the_collectors_safepoints_are_the_pauses(tmp_path, form, head):
    count = len(OPERATIONS)
    assert totals(written(tmp_path, "log", log(form, OPERATIONS + OTHERS, head))) == (count, 2 * count, 2)


def test_an_operation_gives_the_kind_of_collection_but_not_who_asked_for_it(tmp_path):
    names = ["G1CollectForAllocation", "G1PauseRemark", "G1CollectFull", "G1CollectFull"]
    summary = report(written(tmp_path, "log", log(java_17, names)))["summary"]
    assert summary["collections"] == {"young": 1, "full": 2}
    assert named("G1CollectFull") is Cause.UNKNOWN


def test_a_real_log_gives_the_time_at_each_safepoint(tmp_path):
    lengths = [int(ns) / 1e6 for ns in re.findall(rb'"G1.*At safepoint: (\d+)', SAFEPOINTS)]
    expected = (len(lengths), sum(lengths), max(lengths))
    assert totals(written(tmp_path, "log", SAFEPOINTS)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("form", [java_11, java_17])
def test_a_clock_that_goes_back_is_a_restart(tmp_path, form):
    found = report(written(tmp_path, "log", log(form, OPERATIONS[:5]) + log(form, OPERATIONS[5:8])))
    assert [run["summary"]["pause_count"] for run in found["runs"]] == [5, 3]


@pytest.mark.parametrize("dates", [rb"$^", rb"(?m)^\[2.*?\]"], ids=["wall clock", "uptime"])
@pytest.mark.parametrize("skip", [0, 400], ids=["from the start", "without a header"])
def test_pauses_count_once_wherever_their_gc_lines_are(tmp_path, dates, skip):
    collections = re.sub(dates, b"", COLLECTIONS.split(b"\n", skip)[-1])
    own, other = written(tmp_path, "gc.log", collections), written(tmp_path, "a.log", SAFEPOINTS)
    joined = written(tmp_path, "joined", re.sub(dates, b"", SAFEPOINTS) + collections)
    assert totals(own, other) == totals(joined) == totals(own)


def test_the_safepoints_of_another_day_are_counted_beside_a_gc_log(tmp_path):
    other = written(tmp_path, "a.log", log(java_17, OPERATIONS[:3], wall()))
    own = written(tmp_path, "gc.log", COLLECTIONS)
    assert totals(own, other)[0] == totals(own)[0] + 3


def test_followed_input_gives_its_pauses_before_it_ends_and_none_twice(monkeypatch):
    monkeypatch.setattr(safepoint_pauses, "WAIT_S", 0)
    later = [Pause(time_s, duration_ms=1.5) for time_s in (1.998, 2.998)]
    batches = (Batch(events) for events in (read_events(log(java_17, OPERATIONS[:2]).encode()), later))
    events = [
        e for batch in safepoint_pauses.with_safepoint_pauses(batches, lambda: True) for e in batch.events
    ]
    assert [event.duration_ms for event in events if isinstance(event, Pause)] == [2, 2, 1.5]


def test_safepoints_from_before_gc_logging_was_switched_on_are_pauses(tmp_path):
    early = log(java_17, ["G1CollectForAllocation"] * 5)
    late = f"{uptime(9)}GC(5) Pause Young (Normal) (G1 Evacuation Pause) 40M->10M(64M) 1.500ms\n"
    late += java_17(uptime(9).replace("[gc]", "[safepoint]"), "G1CollectForAllocation")
    assert totals(written(tmp_path, "log", early + late)) == (6, 11.5, 2)
