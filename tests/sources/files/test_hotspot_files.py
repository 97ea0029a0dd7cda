"""HotSpot's logs as files: rotated, restarted, copied and followed."""

import gzip
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.hotspot_logs import collections, life, real, uptime, wall
from tests.logs import header, pauses, report, written
from tests.sources.files.test_following import append, follow, wait_for  # noqa: F401
from tgcview.sources.files import feeds


def runs(*paths, field="pause_count"):
    return [run["summary"][field] for run in report(*paths)["runs"]]


def test_the_summary_follows_the_definitions(tmp_path):
    found = report(written(tmp_path, "gc.log.gz", gzip.compress(life(9, wall(hours=1)).encode())))
    summary = found["summary"]
    assert (found["vm"]["family"], found["vm"]["policy"], found["skipped"]["lines"]) == ("hotspot", "G1", 0)
    assert (summary["start"], summary["end"]) == (
        "2026-03-01T13:00:00.000+01:00",
        "2026-03-01T13:00:10.000+01:00",
    )
    assert [summary[f"pause_{name}"] for name in ("count", "total_ms", "p50_ms", "p99_ms")] == [10, 55, 5, 10]
    assert (summary["elapsed_ms"], summary["allocated_bytes"], summary["collections"]) == (
        10_000,
        100 << 20,
        {"young": 10},
    )
    assert (summary["tenured_bytes"], summary["time_to_stop_total_ms"]) == (None, None)


def test_a_time_that_the_log_lacks_is_unknown(tmp_path):
    summary = report(written(tmp_path, "a", life(3)))["summary"]
    assert (summary["start"], summary["end"], round(summary["elapsed_ms"])) == (None, None, 4000)
    summary = report(written(tmp_path, "b", life(3, lambda seconds: "")))["summary"]
    assert (summary["pause_count"], summary["elapsed_ms"], summary["gc_overhead_percent"]) == (4, None, None)


@settings(max_examples=15, deadline=None)
@given(st.sampled_from(["17-parallel", "25-zgc", "21-shenandoah"]), st.data())
def test_rotation_at_any_line_changes_nothing(name, data):
    lines = real(name).splitlines(keepends=True)
    first = next(number for number, line in enumerate(lines) if b"GC(0)" in line)
    one = data.draw(st.integers(first, len(lines) // 2))
    other = data.draw(st.integers(one + 30, len(lines) - 30))
    with tempfile.TemporaryDirectory() as folder:
        parts = {"gc.log.1": lines[:one], "gc.log.0": lines[one:other], "gc.log": lines[other:]}
        rotated = report(*(written(Path(folder), name, b"".join(part)) for name, part in parts.items()))
        whole = report(written(Path(folder), "whole", b"".join(lines)))
    assert (rotated["runs"], rotated["skipped"]["lines"]) == (whole["runs"], 0)


@pytest.mark.parametrize("head", [uptime, wall()])
def test_a_missing_part_is_not_elapsed_time(tmp_path, head):
    parts = [
        written(tmp_path, "gc.log.0", life(9, head)),
        written(tmp_path, "gc.log", collections(50, 59, head)),
    ]
    joined = written(tmp_path, "joined", b"".join(part.read_bytes() for part in parts))
    for paths in (parts, [joined]):
        assert runs(*paths, field="elapsed_ms") == [pytest.approx(10_000 + 9051, abs=0.01)]
        assert runs(*paths, field="allocated_bytes") == [190 << 20]


@pytest.mark.parametrize("heads", [(uptime, uptime), (wall(), wall(60)), (lambda seconds: "",) * 2])
def test_a_restart_is_another_run_and_the_latest_is_last(tmp_path, heads):
    assert runs(
        written(tmp_path, "stdout", life(9, heads[0]) + life(2, heads[1]).replace(".000ms", ".500ms"))
    ) == [10, 3]


def test_restarts_within_a_rotated_set_without_a_wall_clock(tmp_path):
    later = [text.replace(".000ms", ".500ms") for text in (life(4), collections(5, 7))]
    for name, text in zip((".0", ".1", ".2", ""), (life(4), collections(5, 9), *later), strict=True):
        os.utime(written(tmp_path, f"gc.log{name}", text), (0, 0))
    assert runs(tmp_path, field="pause_total_ms") == [55, 40]


def test_jvms_that_ran_side_by_side_stay_apart(tmp_path):
    for name, head in (("a", wall()), ("b", wall(0.5))):
        written(tmp_path, f"{name}.log.0", life(4, head))
        written(tmp_path, f"{name}.log", collections(5, 9, head))
    assert runs(tmp_path) == [10, 10]


@pytest.mark.parametrize("heads", [(wall(), wall(0.001)), (uptime, uptime)], ids=["wall clock", "uptime"])
@pytest.mark.parametrize("firsts", [(10, 10), (10, 15)], ids=["in step", "wrapped unevenly"])
def test_jvms_that_started_together_and_have_lost_their_headers_stay_apart(tmp_path, heads, firsts):
    for name, head, first, digit in zip(("node-101", "node-102"), heads, firsts, "05", strict=True):
        for ending, start in ((".0", first), ("", first + 5)):
            text = collections(start, start + 4, head).replace(".000ms", f".{digit}00ms")
            written(tmp_path, f"{name}.log{ending}", text)
    assert runs(tmp_path) == [10, 10]


@pytest.mark.parametrize(
    ("digit", "counts"), [("5", [4, 4]), ("0", [4])], ids=["two JVMs", "two logs of one"]
)
def test_followed_logs_that_begin_alike_are_told_apart_by_their_pauses(tmp_path, follow, digit, counts):  # noqa: F811
    logs = [written(tmp_path, name, life(-1, wall())) for name in ("a.log", "b.log")]
    session = follow(tmp_path)
    wait_for(session, lambda snapshot: snapshot.runs and snapshot.status.progress is None)
    append(logs[0], collections(0, 3, wall()))
    append(logs[1], collections(0, 3, wall()).replace(".000ms", f".{digit}00ms"))
    append(logs[1], f"{wall()(5)}GC(4) Pause Full (System.gc()) 9M->2M(64M) 99.000ms\n")
    snapshot = wait_for(session, lambda snapshot: snapshot.overall.pause_max_ms == 99)
    assert [run.summary.collections["young"] for run in snapshot.runs] == counts


def test_jvms_that_started_together_stay_apart_in_one_file(tmp_path):
    text = collections(10, 19, wall()) + collections(10, 19, wall(0.05))
    assert runs(written(tmp_path, "all", text)) == [10, 10]


def test_safepoints_that_are_logged_to_a_file_of_their_own_join_their_jvm(tmp_path):
    lines = real("17-g1").splitlines(keepends=True)
    written(tmp_path, "gc.log", b"".join(line for line in lines if b"[safepoint" not in line))
    written(tmp_path, "safepoint.log", b"".join(line for line in lines if b"[safepoint" in line))
    assert runs(tmp_path) == runs(tmp_path / "gc.log")


def test_restarts_whose_first_pauses_are_alike_are_not_taken_for_copies(tmp_path):
    later = life(0) + collections(1, 4).replace(".000ms", ".500ms")
    assert runs(written(tmp_path, "stdout", life(4) + later), field="pause_total_ms") == [15, 17]


@pytest.mark.parametrize("head", [wall, lambda born_s: uptime], ids=["wall clock", "uptime"])
def test_a_file_that_holds_many_runs_twice_counts_each_once(tmp_path, head):
    text = "".join(life(3, head(60 * n)).replace(".000ms", f".{n:03}ms") for n in range(50))
    assert runs(written(tmp_path, "stdout", text * 2)) == [4] * 50


def test_the_overhead_of_several_runs_leaves_out_one_that_has_no_clock(tmp_path):
    written(tmp_path, "timed", life(3, wall()))
    written(tmp_path, "timeless", life(9, lambda seconds: ""))
    assert report(tmp_path)["summary"]["gc_overhead_percent"] == 0.25


def test_a_set_joined_in_the_order_of_its_names_is_one_run(tmp_path):
    assert runs(written(tmp_path, "all", collections(20, 29, wall()) + life(19, wall()))) == [30]


@pytest.mark.parametrize("head", [uptime, wall()])
def test_copies_and_replayed_lines_add_only_what_is_new(tmp_path, head):
    written(tmp_path, "gc.log", life(9, head))
    written(tmp_path, "copy", life(5, head))
    written(tmp_path, "tail", collections(7, 12, head) + collections(10, 14, head))
    assert (runs(tmp_path), round(runs(tmp_path, field="elapsed_ms")[0])) == ([15], 15_000)


def test_summer_time_is_no_gap(tmp_path):
    written(tmp_path, "gc.log.0", life(4, wall(hours=1)) + collections(5, 6, wall(hours=2)))
    written(tmp_path, "gc.log", collections(7, 9, wall(hours=2)) + collections(50, 50, wall(hours=2)))
    assert runs(tmp_path, field="end") == ["2026-03-01T13:00:51.000+01:00"]


def test_each_pod_in_a_stream_is_a_run(tmp_path):
    pairs = zip(life(3).splitlines(), life(3).replace(".000ms", ".500ms").splitlines(), strict=True)
    assert runs(written(tmp_path, "pods", "".join(f"[pod/a/c] {a}\n[pod/b/c] {b}\n" for a, b in pairs))) == [
        4,
        4,
    ]


def test_both_families_in_one_stream(tmp_path):
    found = report(
        written(tmp_path, "stdout", life(2, wall(-60)) + header() + pauses(1, 2) + life(4, wall(60)))
    )
    assert [(run["vm"]["family"], run["summary"]["pause_count"]) for run in found["runs"]] == [
        ("hotspot", 3),
        ("openj9", 2),
        ("hotspot", 5),
    ]


def test_following_through_rotation_and_a_restart(tmp_path, follow, monkeypatch):  # noqa: F811
    monkeypatch.setattr(feeds, "_QUIET_S", 3600)  # The latest pause must not wait for the file to go quiet.
    log = written(tmp_path, "gc.log", life(2))
    session = follow(log)
    wait_for(session, lambda snapshot: snapshot.overall.pause_count == 3)
    append(log, collections(3, 4))
    log.rename(tmp_path / "gc.log.0")
    written(tmp_path, "gc.log", collections(5, 6))
    snapshot = wait_for(session, lambda snapshot: snapshot.overall.pause_count == 7)
    assert (len(snapshot.runs), snapshot.overall.allocated_bytes) == (1, 70 << 20)
    log.rename(tmp_path / "gc.log.1")
    written(tmp_path, "gc.log", life(1).replace(".000ms", ".500ms"))
    snapshot = wait_for(session, lambda snapshot: snapshot.overall.pause_count == 9)
    assert [run.summary.pause_count for run in snapshot.runs] == [7, 2]


@pytest.mark.parametrize(
    ("other", "counts"), [("Using Serial\nGC(3) is over\n", [4]), (life(2, wall(-60)), [3, 4])]
)
def test_an_openj9_log_goes_on_after_what_looks_like_hotspot(tmp_path, other, counts):
    assert runs(written(tmp_path, "stdout", header() + pauses(1, 2) + other + pauses(3, 4))) == counts


def test_a_hotspot_log_keeps_its_last_pause_after_an_openj9_log_that_was_cut_in_a_pause(tmp_path):
    cut = (header() + pauses(1, 3)).rpartition("<exclusive-end")[0]
    assert sorted(runs(written(tmp_path, "stdout", cut + life(4)))) == [2, 5]
