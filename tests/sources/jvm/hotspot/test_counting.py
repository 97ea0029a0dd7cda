"""From readings of the counters, and logs beside them, to the figures of a run."""

import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.perfdata import MIB, STARTED_S, serial
from tgcview import reports
from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Span
from tgcview.analysis.snapshot import Status
from tgcview.errors import TgcviewError
from tgcview.events import codec
from tgcview.events.counters import CountedPauses, EarlierPauses
from tgcview.events.diagnosis import Diagnosed
from tgcview.events.gc import Collection, Pause
from tgcview.events.vm import Notice, TraceState
from tgcview.formats.perfdata import Counters
from tgcview.panels import pauses as pause_pane
from tgcview.reports import as_json, gates
from tgcview.sources.jvm.hotspot.counted_pauses import between
from tgcview.sources.jvm.hotspot.pause_merger import LOG_TIMEOUT_S, PauseMerger
from tgcview.sources.jvm.hotspot.state import State


def watched(*states):
    events = [states[0].vm_info(), EarlierPauses(STARTED_S, states[0].totals()), states[0].sample()]
    for old, new in pairwise(states):
        events += [*between(old, new), new.heap_sample(), new.sample()]
    analyser = Analyser(Span())
    analyser.add(0, codec.decode(codec.encode(events)))
    return analyser.snapshot(Status("jvm"))


def test_totals_go_back_to_the_jvms_start_and_the_charts_to_the_first_reading():
    before = [(10, 30), (20, 10)]
    snapshot = watched(serial(90, before), serial(100, [*before, (95, 20)], [(96, 40)]))
    overall = snapshot.overall
    assert (overall.pause_count, overall.pause_total_ms, overall.collections) == (
        4,
        100,
        {"young": 3, "full": 1},
    )
    assert (overall.elapsed_ms, overall.gc_overhead_percent) == (100_000, 0.1)
    assert (overall.pause_max_ms, overall.pause_p50_ms, overall.pause_p99_ms, overall.allocated_bytes) == (
        None,
    ) * 4
    assert snapshot.extent == (STARTED_S + 90, STARTED_S + 100)


@given(st.lists(st.lists(st.integers(1, 200), max_size=4), min_size=1, max_size=6).filter(any))
def test_totals_are_exact_there_are_no_percentiles_and_the_longest_is_right_or_absent(polls):
    states, young = [serial(0)], []
    for second, lengths in enumerate(polls):
        young += [(second + (place + 0.1) / 4, ms) for place, ms in enumerate(lengths)]
        states.append(serial(second + 1, young))
    snapshot, lengths = watched(*states), [ms for _, ms in young]
    overall = snapshot.overall
    assert (overall.pause_count, overall.pause_total_ms) == (len(lengths), pytest.approx(sum(lengths)))
    assert overall.pause_p50_ms is overall.pause_p99_ms is None
    assert overall.pause_max_ms == (max(lengths) if max(map(len, polls)) <= 2 else None)
    assert max(ms for marks in snapshot.points.pauses.values() for _, ms in marks) <= max(lengths) + 1e-6
    shown = {figure.label: figure.value for figure in pause_pane.build(snapshot).overview[1].items}
    assert (shown.get("p50"), shown["p99"]) == (None, "needs a log")


def test_with_counted_pauses_logged_cycles_are_not_taken_for_all():
    old, new = serial(1), serial(2, [(1.5, 10)])
    logged = Pause(STARTED_S + 3, (Collection("cycle pause"),), ("concurrent",), duration_ms=1)
    analyser = Analyser(Span())
    analyser.add(0, [old.vm_info(), old.sample(), *between(old, new), TraceState(("allocation",)), logged])
    snapshot = analyser.snapshot(Status("jvm"))
    assert snapshot.overall.collections == {"young": 1}


@pytest.mark.parametrize("while_watched", [True, False])
def test_the_pauses_after_the_counted_ones_have_percentiles_of_their_own(while_watched):
    old, new = serial(1), serial(2, [(1.5, 90)])
    first = [old.sample(), *between(old, new)] if while_watched else [EarlierPauses(STARTED_S, new.totals())]
    logged = [Pause(STARTED_S + 3 + n, (Collection("young"),), duration_ms=n + 1) for n in range(4)]
    analyser = Analyser(Span())
    analyser.add(0, [old.vm_info(), *first, new.sample(), TraceState(("allocation",))])
    assert analyser.snapshot(Status("jvm")).logged_pauses is None
    analyser.add(0, logged)
    snapshot, gate = analyser.snapshot(Status("jvm")), gates.parse("pause_p99_ms>3")
    data = as_json.data(snapshot)
    assert data["summary"]["pause_p99_ms"] is None
    assert data["logged_pauses"] == {
        "pause_count": 4,
        "pause_max_ms": 4,
        "pause_p50_ms": 2,
        "pause_p99_ms": 4,
    }
    assert "p99 4" in reports.render(snapshot, "text")
    with pytest.raises(TgcviewError, match="has no pause_p99_ms"):
        gate.broken(snapshot)
    analyser.add(0, [Diagnosed(STARTED_S + 7, 6, (), None)])
    assert gate.broken(analyser.snapshot(Status("jvm"))) == "pause_p99_ms is 4.0"


def test_a_report_says_that_keys_are_the_dashboards():
    states = serial(1), serial(2, [(1.5, 10)])
    analyser = Analyser(Span())
    events = [states[0].vm_info(), states[0].sample(), *between(*states), states[1].sample()]
    analyser.add(0, [*events, TraceState(()), Notice(STARTED_S, "No log. Press A to get one.")])
    text = " ".join(reports.render(analyser.snapshot(Status("jvm")), "html").split())
    mentions = re.findall(r"(.{18})\b(?:[Pp]ress \w|[Kk]ey \w|[Aa]ny of the keys)\b", text)
    assert len(mentions) > 3 and set(mentions) == {"In the dashboard, "}


def test_a_pause_that_is_under_way_counts_once_it_has_ended():
    states = [serial(1), serial(2, running=True), serial(3, full=[(2, 900)])]
    assert between(*states[:2]) == []
    assert [(group.count, group.total_ms) for group in between(*states[1:])] == [(1, 900)]


def test_the_floor_leaves_out_what_was_allocated_since_and_promotion_is_the_old_generations_growth():
    snapshot = watched(serial(1, old_mib=10), serial(2, [(1.5, 5)], old_mib=12))
    assert snapshot.points.floor == [(STARTED_S + 1.5, 13 * MIB)]
    assert snapshot.overall.tenured_bytes == 2 * MIB


def shenandoah(uptime_s, safepoints, stopped_ms, *, at_work):
    numbers = {
        "sun.os.hrt.frequency": 1000,
        "sun.rt.safepoints": safepoints,
        "sun.rt.safepointTime": stopped_ms,
        "sun.rt.safepointSyncTime": 7,
        "sun.gc.collector.1.invocations": safepoints,
        "sun.gc.collector.1.lastEntryTime": at_work,
    }
    texts = {
        "sun.gc.collector.1.name": "Shenandoah full",
        "java.property.java.vm.specification.version": "17",
    }
    return State(Counters(numbers, texts), STARTED_S + uptime_s, STARTED_S)


def test_a_pause_of_shenandoah_that_spans_readings_keeps_its_time():
    during = shenandoah(2, 5, 10, at_work=True)
    assert between(shenandoah(1, 4, 10, at_work=False), during) == []
    assert [(g.count, g.total_ms) for g in between(during, shenandoah(4, 5, 2010, at_work=False))] == [
        (1, 2000)
    ]


def logged(number):
    return Pause(STARTED_S + number + 0.5, (Collection("young"),), gc_id=number, duration_ms=5)


def counted(number):
    return CountedPauses(STARTED_S + number + 0.5, count=1, total_ms=5)


@given(st.lists(st.sets(st.sampled_from(["own", "private"])), max_size=12))
def test_each_pause_counts_once_whichever_logs_start_and_stop(logs_of_each_pause):
    merger, events, time_s = PauseMerger(), [], 0
    for logs in logs_of_each_pause:
        time_s += 2 * int(LOG_TIMEOUT_S)
        events += merger.counted([counted(time_s)], STARTED_S + time_s + 1)
        for name in ("private", "own"):
            events += merger.from_log(name, [logged(time_s)] * (name in logs))
        events += merger.counted([], STARTED_S + time_s + 2 + LOG_TIMEOUT_S)
    assert len({event.time_s for event in events}) == len(events) == len(logs_of_each_pause)


def test_a_log_that_is_a_little_late_still_gives_the_pause():
    merger = PauseMerger()
    merger.from_log("own", [logged(0)])
    merger.counted([], STARTED_S + 1)
    assert merger.counted([counted(1)], STARTED_S + 2) == merger.counted([], STARTED_S + 3) == []
    assert merger.from_log("own", [logged(1)]) == [logged(1)]
    assert merger.counted([], STARTED_S + 60) == []


def test_a_pause_that_the_log_gave_before_the_counters_did_is_not_counted_again():
    merger = PauseMerger()
    merger.counted([], STARTED_S + 1)
    assert merger.from_log("own", [logged(1)]) == [logged(1)]
    assert merger.counted([counted(1)], STARTED_S + 2) == merger.counted([], STARTED_S + 60) == []


def test_as_a_log_is_left_a_pause_after_the_last_reading_goes_to_the_counters():
    merger = PauseMerger()
    merger.logged = True
    merger.counted([counted(1)], STARTED_S + 2)
    assert merger.from_log("private", [logged(1), logged(2)], last=True) + merger.to_counters() == [logged(1)]
    assert merger.counted([counted(2)], STARTED_S + 3) == [counted(2)]


def findings(states):
    return {finding.id for finding in watched(*states).findings}


def test_counters_show_a_heap_that_is_exhausted_and_the_time_that_it_costs():
    full = [(second + part / 4, 200) for second in range(60) for part in range(4)]
    states = [serial(second, full=full[: 4 * second], old_mib=43.9) for second in range(61)]
    assert findings(states) >= {"heap-exhausted", "gc-overhead"}


def test_counters_show_a_leak():
    full = [(5 * number + 1, 20) for number in range(60)]
    assert "leak" in findings([serial(5 * n, full=full[:n], old_mib=5 + n / 2) for n in range(61)])


def test_counters_show_explicit_collections_and_nothing_in_a_healthy_run():
    pauses = [(2 * number + 1, 50) for number in range(60)]
    assert "explicit-gc" in findings([serial(2 * n, full=pauses[:n], cause="System.gc()") for n in range(61)])
    assert not findings([serial(2 * n, pauses[:n]) for n in range(61)])
