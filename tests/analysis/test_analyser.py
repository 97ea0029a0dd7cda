import math
import random
import tempfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.logs import events, header, pause, pauses, sample
from tgcview.analysis import analyser as module
from tgcview.analysis import history
from tgcview.analysis import window as windows
from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Span
from tgcview.analysis.columns import Kind
from tgcview.analysis.series import BUCKETS
from tgcview.analysis.snapshot import Status, Window
from tgcview.analysis.spool import Spool
from tgcview.analysis.totals.sums import MAX_NAMES, OTHERS
from tgcview.events.gc import Collection, Heap, Pause, Safepoint

T0 = 1_000_000


def analysed(found, spool=None):
    analyser = Analyser(Span(), spool=spool or Spool())
    analyser.add(0, found)
    return analyser


@given(st.lists(st.lists(st.integers(0, 10**6), min_size=1, max_size=60), min_size=1, max_size=4))
def test_percentiles_are_nearest_rank_however_the_pauses_arrive(batches):
    analyser, seen = Analyser(Span()), []
    for batch in batches:
        analyser.add(0, [Pause(T0 + len(seen) + n, duration_ms=us / 1000) for n, us in enumerate(batch)])
        seen = sorted(seen + batch)
        summary = analyser.snapshot(Status()).overall
        ranks = [math.ceil(len(seen) * percent / 100) for percent in (50, 99, 100)]
        assert [summary.pause_p50_ms, summary.pause_p99_ms, summary.pause_max_ms] == [
            seen[r - 1] / 1000 for r in ranks
        ]


def test_a_snapshot_does_not_change_when_more_comes():
    analyser = analysed(events(header() + pauses(1, 2)))
    before = analyser.snapshot(Status())
    analyser.add(0, events(pauses(3, 9)))
    analyser.snapshot(Status())
    assert (
        before.summary.collections,
        len(before.totals.pauses.recent),
        before.totals.pauses.ms_by_cause.count,
    ) == (
        {"scavenge": 2},
        2,
        2,
    )
    assert len(before.points.floor) == 2


def test_a_long_run_is_reduced_and_its_one_spike_survives():
    rng = random.Random(1)
    found = [Pause(T0 + n, duration_ms=900 if n == 31_337 else rng.uniform(1, 2)) for n in range(50_000)]
    points = analysed(found).snapshot(Status()).points.pauses[Kind.OTHER]
    at, ms = max(points, key=lambda point: point[1])
    assert (len(points) <= 6 * BUCKETS + 3, ms) == (True, 900)
    assert at == pytest.approx(T0 + 31_337, abs=50_000 / BUCKETS)


def test_figures_and_panes_follow_the_window():
    analyser = analysed(events(header() + pauses(1, 100)))
    start = analyser.snapshot(Status()).extent[0]
    found = analyser.snapshot(Status(), window=Window(10, start + 50.5))
    summary = found.summary
    assert (summary.pause_count, summary.pause_total_ms, summary.pause_max_ms, summary.pause_p50_ms) == (
        10,
        455,
        50,
        45,
    )
    assert (summary.elapsed_ms, summary.allocated_bytes, summary.tenured_bytes) == (10_000, 10_000, 1000)
    assert (summary.collections, summary.time_to_stop_total_ms) == ({"scavenge": 10}, 0.5)
    allocated = found.totals.allocation.total_bytes
    assert (allocated, found.per_second(allocated)) == (
        10_000,
        1000,
    )
    assert found.overall.pause_count == 100


@pytest.mark.parametrize("name", ["gencon.xml", "metronome.xml", "tgc/run-concurrentscavenge.xml"])
def test_two_windows_add_up_to_the_whole(name):
    analyser = analysed(events(sample(name)))
    whole = analyser.snapshot(Status())
    middle = sum(whole.extent) / 2 + 0.00001
    halves = [
        analyser.snapshot(Status(), window=Window(middle - whole.extent[0], end)).summary
        for end in (middle, None)
    ]
    for field in (
        "pause_count",
        "pause_total_ms",
        "time_to_stop_total_ms",
        "allocated_bytes",
        "tenured_bytes",
    ):
        assert sum(getattr(half, field) or 0 for half in halves) == pytest.approx(
            getattr(whole.summary, field) or 0, abs=0.01
        )


def test_panes_say_when_they_hold_only_the_end_of_a_window(monkeypatch):
    monkeypatch.setattr(module, "REPLAYED", 5)
    found = analysed(events(header() + pauses(1, 100))).snapshot(Status(), window=Window(50))
    assert (found.totals_are_partial, found.totals.pauses.count, found.summary.pause_count) == (True, 5, 50)
    assert found.per_second(found.totals.allocation.total_bytes) == pytest.approx(1000, rel=0.03)


def test_zooming_and_panning_stay_within_the_run():
    analyser, window = analysed(events(header() + pauses(1, 100))), Window()

    def after(move, by):
        nonlocal window
        window = move(analyser.snapshot(Status(), window=window), window, by)
        found = analyser.snapshot(Status(), window=window)
        return tuple(round(at - found.extent[0]) for at in found.window)

    assert after(windows.zoomed, 0.5) == (50, 100)
    assert [after(windows.panned, -1) for _ in range(6)][-3:] == [(0, 50)] * 3
    assert after(windows.zoomed, 0.5) == (13, 38)
    assert [after(windows.panned, 1) for _ in range(20)][-1] == (75, 100)
    assert window.end is None
    after(windows.zoomed, 8)
    assert window == Window()


def test_a_full_spool_forgets_the_oldest_detail_and_no_figure():
    analyser = analysed(events(header() + pauses(1, 1000)), Spool(20_000))
    kept = [row for row in range(1000) if analyser.entry(0, row)]
    assert 32 < len(kept) < 500
    assert kept == list(range(1000 - len(kept), 1000))
    assert [analyser.entry(0, row)[-1].duration_ms for row in kept] == [row + 1 for row in kept]
    assert analyser.snapshot(Status()).overall.pause_count == 1000


def test_no_temporary_folder_costs_only_detail(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    analyser = analysed(events(pauses(1, 100)))
    assert (analyser.entry(0, 0), analyser.snapshot(Status()).overall.pause_count) == (None, 100)


def test_endless_thread_names_are_summed_together():
    found = [Pause(T0 + n, safepoint=Safepoint(1, last_thread=f"t{n}")) for n in range(MAX_NAMES + 50)]
    responders = analysed(found).snapshot(Status()).totals.safepoints.ms_by_last_thread
    assert (len(responders), responders.of(OTHERS).count) == (MAX_NAMES + 1, 50)


def test_the_thread_that_asked_is_not_blamed_when_there_was_none_to_wait_for():
    found = [Pause(T0, safepoint=Safepoint(1, threads=0, last_thread="asker"))]
    assert not analysed(found).snapshot(Status()).totals.safepoints.ms_by_last_thread


def test_a_rate_over_time_is_spread_over_the_time_that_it_built_up_in():
    slow = "".join(pause(100 + 10 * n, serial=2000 + 10 * n, interval_s=10) for n in range(1, 11))
    found = analysed(events(header() + pauses(1, 100) + slow)).snapshot(Status())
    rates = history.rates(found.points.steps, found.window, lambda step: step.allocated_bytes)
    assert (rates[10], rates[70], rates[90], rates[-1]) == pytest.approx((1000, 1000, 100, 100))


def test_the_history_of_free_memory_spans_the_whole_of_a_leak():
    found = analysed(events(sample("leak-to-oom.xml"))).snapshot(Status())
    frees = [
        free
        for free in history.peaks(found.points.steps, found.window, lambda s: s.least_free_bytes, level=True)
        if free
    ]
    assert (frees[0] > 95 << 20, frees[-1] < 9 << 20, len(frees) > 150) == (True, True, True)


def test_a_gap_has_no_rate():
    found = analysed(events(header() + pauses(1, 10) + pauses(11, 20, shift=980))).snapshot(Status())
    assert (
        history.rates(found.points.steps, found.window, lambda step: step.allocated_bytes)[5:150]
        == [None] * 145
    )


@pytest.mark.parametrize("count", [255, 256, 257, 700])
def test_every_row_of_a_large_batch_keeps_its_own_figures(count):
    def made(n):
        heaps = Heap(n, 10**12), Heap(2 * n, 10**12 + n)
        young = Collection("full" if n % 3 else "young", n, *heaps)
        return Pause(T0 + n, (young,), duration_ms=n / 8, safepoint=Safepoint(n / 4))

    columns = analysed([made(n) for n in range(count)]).run(0).columns
    rows = [columns.row(n) for n in range(len(columns))]
    assert [(r.at, r.duration_ms, r.time_to_stop_ms, r.label.what) for r in rows] == [
        (T0 + n, n / 8, n / 4, "full" if n % 3 else "young") for n in range(count)
    ]
    assert [(r.used_before_bytes, r.used_after_bytes, r.total_bytes) for r in rows] == [
        (10**12 - n, 10**12 - n, 10**12 + n) for n in range(count)
    ]
    assert list(columns.kind) == [Kind.GLOBAL if n % 3 else Kind.MINOR for n in range(count)]
