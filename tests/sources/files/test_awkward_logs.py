"""Logs on which a plausible reading gives a wrong figure."""

import subprocess
import sys

import pytest

import tgcview
from tests.corpus import DATA
from tests.logs import report

FAULTS = DATA / "faults"


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("hs-serial11-nested-full.log", (11, 1003.329, 900.1)),
        ("hs-async-drops.log", (16, 164.356, 11.979)),
        ("j9-one-pause.xml", (1, 45.9, 45.9)),
    ],
)
def test_each_pause_counts_once(name, figures):
    summary = report(FAULTS / name)["summary"]
    assert (summary["pause_count"], summary["pause_total_ms"], summary["pause_max_ms"]) == figures


def test_lines_that_the_jvm_dropped_are_reported_with_the_remedy():
    found = report(FAULTS / "hs-async-drops.log")
    (notice,), (skipped,) = found["notices"], found["skipped"]["examples"]
    assert ("AsyncLogBufferSize" in notice["text"], skipped["line"]) == (True, 29)
    assert "AsyncLogBufferSize" in tgcview.report(FAULTS / "hs-async-drops.log")


def test_an_excerpt_of_one_pause_is_paused_for_no_more_than_all_its_time():
    assert report(FAULTS / "j9-one-pause.xml")["summary"]["gc_overhead_percent"] == 100


def test_4000_restarts_are_4000_runs():
    found = report(FAULTS / "hotspot-4000-restarts.log.gz")
    assert (len(found["runs"]), found["summary"]["pause_count"]) == (4000, 12_000)


def test_three_jvms_that_started_within_a_tenth_of_a_second_are_three_runs():
    found = report(FAULTS / "three-jvms")
    summaries = [run["summary"] for run in found["runs"]]
    assert [summary["pause_count"] for summary in summaries] == [279] * 3
    assert max(summary["gc_overhead_percent"] for summary in summaries) < 3.5
    assert "gc-overhead" not in [finding["id"] for finding in found["findings"]]


def test_a_gate_on_the_newest_file_of_a_set_names_the_files_that_it_did_not_see(tmp_path):
    def gate(*names):
        command = [sys.executable, "-m", "tgcview", "report", *names, "--fail-on", "warning"]
        command += ["-o", tmp_path / "report.txt"]
        return subprocess.run(command, cwd=FAULTS / "rotated-gate", capture_output=True, text=True)

    assert "leave out gc.log.0, gc.log.1, gc.log.2, gc.log.3" in gate("gc.log").stderr
    assert "rotated set" in (tmp_path / "report.txt").read_text()
    whole = gate("gc.log", *(f"gc.log.{number}" for number in range(4)))
    assert (whole.returncode, "rotated set" in whole.stderr) == (1, False)
