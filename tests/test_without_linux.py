"""Files and the simulated VM on a system that has nothing of Linux's own, as tests/other_system makes it."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from benchmarks.terminal import Terminal
from tests.corpus import DATA
from tests.heap.made_dumps import hprof

TGCVIEW = [sys.executable, "-m", "tgcview"]
OTHER_SYSTEM = {"PYTHONPATH": str(Path(__file__).with_name("other_system"))}


def run(*arguments, command=TGCVIEW):
    return subprocess.run(
        [*command, *map(str, arguments)], env=os.environ | OTHER_SYSTEM, capture_output=True, text=True
    )


def json_of(*arguments):
    done = run(*arguments, "-f", "json")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_the_stand_in_has_no_proc():
    assert "FileNotFoundError" in run("open('/proc/self/maps')", command=[sys.executable, "-c"]).stderr


def test_the_simulated_vm_runs_and_its_recording_opens(tmp_path):
    first = json_of("report", "sim", "--duration", "2s", "--record", tmp_path / "sim.rec")
    assert (
        first["summary"]["pause_count"]
        == json_of("report", tmp_path / "sim.rec")["summary"]["pause_count"]
        > 0
    )


def test_a_log_and_a_dump_are_read_from_an_archive(tmp_path):
    (tmp_path / "heap.hprof").write_bytes(hprof())
    with tarfile.open(tmp_path / "bundle.tar.gz", "w:gz") as bundle:
        bundle.add(tmp_path / "heap.hprof", "heap.hprof")
        bundle.add(DATA / "gencon.xml.gz", "gencon.xml.gz")
    assert json_of("report", tmp_path / "heap.hprof")["heap"]["objects"] > 50
    assert json_of("report", tmp_path / "bundle.tar.gz")["summary"]["pause_count"] == 213


def test_what_if_predicts():
    assert json_of("whatif", DATA / "midlife-base.xml.gz", "--run", "1")["schema"] == 1


@pytest.mark.parametrize("words", ["ps", "report 1", "diagnose 1", "run -- java -version"])
def test_a_live_jvm_is_refused_with_the_reason(words):
    done = run(*words.split())
    assert done.returncode == 2
    assert done.stderr.startswith("tgcview: Live JVMs need Linux")


def test_the_dashboard_starts_and_says_why_it_lists_no_jvms():
    with Terminal(TGCVIEW, environment=OTHER_SYSTEM) as terminal:
        assert terminal.read(60, until="nursery")
        terminal.type("p")
        assert terminal.read(60, until="Live JVMs need Linux")
