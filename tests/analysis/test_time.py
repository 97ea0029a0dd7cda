from datetime import datetime

import pytest

from tests import logs
from tests.logs import header, pause, pauses, report, written
from tgcview import TgcviewError

TEN = header() + pauses(1, 10)


@pytest.fixture
def log(tmp_path):
    return written(tmp_path, "gc.xml", TEN)


def test_elapsed_time_runs_from_the_header_to_the_end_of_the_last_pause():
    summary = logs.snapshot(TEN).overall
    assert (summary.start, summary.end) == ("2026-03-01T12:00:00.000", "2026-03-01T12:00:10.010")
    assert (summary.elapsed_ms, summary.gc_overhead_percent) == (10_010, round(100 * 55 / 10_010, 4))


@pytest.mark.parametrize("step", [-3600, -7, 3600])
def test_a_clock_that_steps_changes_no_figure(step):
    found = logs.snapshot(header() + pauses(1, 5) + pauses(6, 10, step))
    assert found.overall.elapsed_ms == pytest.approx(10_010, abs=6)
    assert found.overall.end == logs.stamp(10.01 + step)
    times = [point[0] for point in found.points.floor if point]
    assert times == sorted(times)
    assert (None in found.points.floor) == (step > 0)


def test_a_step_back_shorter_than_the_interval_is_noticed_too():
    text = header() + pause(1) + pause(3601, serial=12, interval_s=7200)
    assert logs.snapshot(text).overall.elapsed_ms == 7_201_002


def test_a_long_quiet_time_is_not_a_gap():
    assert (
        logs.snapshot(header() + pause(1) + pause(90_001, serial=12, interval_s=90_000)).overall.elapsed_ms
        == 90_001_002
    )


@pytest.mark.parametrize(
    ("span", "total", "elapsed"),
    [
        ({"since": "2026-03-01T12:00:08"}, 8 + 9 + 10, 2010),
        ({"until": "12:00:03"}, 1 + 2 + 3, 3000),
        ({"since": "12:00:03.5", "until": "12:00:05.5"}, 4 + 5, 2000),
        ({"since": "1500ms"}, 9 + 10, 1500),
        ({"since": "+2s", "until": "+3.5s"}, 2 + 3, 1500),
        ({"since": "11:00"}, 55, 10_010),
        ({"since": "2026-03-01T11:00:08Z", "tz": "Europe/Paris"}, 27, 2010),
    ],
)
def test_a_span_chooses_the_pauses_and_the_time(log, span, total, elapsed):
    summary = report(log, **span)["summary"]
    assert (summary["pause_total_ms"], summary["elapsed_ms"]) == (total, pytest.approx(elapsed, abs=0.3))
    assert summary["allocated_bytes"] == 1000 * summary["pause_count"]


def test_a_time_of_day_finds_the_morning_after(tmp_path):
    text = header() + pause(1) + pause(15 * 3600, ms=9, serial=12, interval_s=15 * 3600 - 1)
    assert report(written(tmp_path, "gc.xml", text), since="2:30")["summary"]["pause_total_ms"] == 9


def test_trace_records_count_only_with_their_pauses(tmp_path):
    path = written(tmp_path, "stderr", logs.sample("mixed-stderr-start.log"))
    found = report(path, since="+0.25s")
    assert 0 < found["summary"]["pause_count"] == found["trace"]["allocation"]["records"] < 6


def test_a_zone_gives_the_times_an_offset_and_does_not_move_them(log):
    assert report(log, tz="America/New_York")["summary"]["start"] == "2026-03-01T12:00:00.000-05:00"
    assert report(log, tz="+05:30")["summary"]["start"] == "2026-03-01T12:00:00.000+05:30"


def test_the_hour_that_comes_twice_gets_both_its_offsets(tmp_path):
    to_02_59_57 = (datetime(2026, 10, 25, 2, 59, 57) - logs.START).total_seconds()
    text = header(to_02_59_57) + pauses(1, 2, to_02_59_57) + pauses(3, 4, to_02_59_57 - 3600)
    summary = report(written(tmp_path, "gc.xml", text), tz="Europe/Paris")["summary"]
    assert (summary["start"][-6:], summary["end"][-6:]) == ("+02:00", "+01:00")


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ({"since": "yesterday"}, "not a time"),
        ({"since": "25:00"}, "not a time"),
        ({"tz": "Mars/Base"}, "not a time zone"),
        ({"tz": "../etc"}, "not a time zone"),
        ({"since": "2026-03-01T12:00:00Z"}, "--tz"),
        ({"since": "2026-03-02", "until": "2026-03-01"}, "later than"),
        ({"since": "2027-01-01"}, "It runs from 2026-03-01 12:00:00 to 2026-03-01 12:00:10"),
    ],
)
def test_a_span_that_cannot_be_used_says_why(log, span, message):
    with pytest.raises(TgcviewError, match=message):
        report(log, **span)


def test_a_duration_that_runs_off_the_calendar_can_still_be_reported(tmp_path):
    text = pause(1, ms=7).replace('"7.000"', '"9000000000000000.000"')
    for log in (text, text[text.index("<af-start") :]):
        assert report(written(tmp_path, "gc.xml", log))["summary"]["pause_count"] == 1


@pytest.mark.parametrize(
    ("span", "total"),
    [
        ({"since": "2.5s"}, 8 + 9 + 10),
        ({"since": "+7.5s"}, 27),
        ({"until": "+2.5s"}, 1 + 2),
        ({"since": "+3.5s", "until": "+6.5s"}, 15),
    ],
)
@pytest.mark.parametrize("step", [-3600, -8])
def test_a_span_from_either_end_is_not_fooled_by_a_clock_set_back(tmp_path, span, total, step):
    summary = report(written(tmp_path, "gc.xml", header() + pauses(1, 5) + pauses(6, 10, step)), **span)[
        "summary"
    ]
    assert (summary["pause_total_ms"], summary["elapsed_ms"]) == (total, pytest.approx(2750, abs=260))


def test_counting_back_across_a_step_is_refused(tmp_path):
    with pytest.raises(TgcviewError, match="clock was set back"):
        report(written(tmp_path, "gc.xml", header() + pauses(1, 5) + pauses(6, 10, -3600)), since="7s")
