import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.corpus import DATA, ROOT
from tests.logs import written
from tgcview.cli import main

LOG = str(DATA / "killed.xml.gz")


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as leaving:
            main(arguments)
        return leaving.value.code or 0, *capfd.readouterr()

    return run


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--colour"], "No such option"),
        (["-Xmx1g"], "VM options go after --"),
        (["--", "-Xmx1"], "-Xmx"),
        (["--", "-Xfoo"], "-Xfoo"),
        (["sim:nothing"], "nothing"),
        (["sim", LOG], "cannot be combined"),
        (["--speed", "nan"], "speed"),
        (["missing.xml"], "Cannot read missing.xml"),
        (["bad\x1b[2Jname"], "Cannot read bad?[2Jname"),
        (["99999999"], "There is no process"),
        (["99999999", LOG], "cannot be combined"),
        ([LOG, "--agent"], "for a live OpenJ9"),
        ([LOG, "--seed", "3"], "Only the simulated VM takes --seed"),
        (["--theme", "neon"], "Choose from colour-blind, dark"),
        ([LOG], "needs a terminal"),
        (["diagnoze", "4711"], "Did you mean tgcview diagnose?"),
        (["reports"], "Did you mean tgcview report?"),
        (["diagnose", "tomcat"], "tgcview ps lists the pids"),
        (["diagnose", LOG], "For files, use: tgcview report"),
        (["completion"], "Choose from: bash, zsh, fish. See"),
        (["report"], "Give a source"),
        (["report", LOG, "--format", "pdf"], "not a report format"),
        (["report", LOG, "-o", "out.pdf"], "End it in .html"),
        (["report", LOG, "-o", "no/out.txt"], "its folder does not exist"),
        (["report", LOG, "-o", "."], "it is a folder"),
        (["report", LOG, "-o", "/dev/full", "--format", "text"], "no space left"),
        (["report", "sim", "--duration", "soon"], "not a duration"),
        (["report", "sim", "--duration", "0s"], "not a duration"),
    ],
)
def test_an_error_is_a_line_or_two_that_name_the_cause(run, arguments, cause):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n") in (1, 2), err[:9]) == (2, "", True, "tgcview: ")
    assert cause in err


@pytest.mark.parametrize(
    ("name", "start"),
    [("r.txt", "tgcview report"), ("r.md", "# tgcview"), ("r.JSON", "{"), ("r.html", "<!doctype")],
)
def test_the_extension_picks_the_format(run, tmp_path, name, start):
    assert run("report", LOG, "-o", name) == (0, "", "")
    assert [(path.name, path.read_text()[: len(start)]) for path in tmp_path.iterdir()] == [(name, start)]


def test_a_report_never_replaces_its_input_and_a_failed_one_replaces_nothing(run, tmp_path):
    log = written(tmp_path, "verbosegc.txt", (DATA / "killed.xml.gz").read_bytes())
    old = written(tmp_path, "old.txt", "precious")
    assert "is the input" in run("report", "verbosegc.txt", "-o", "./verbosegc.txt")[2]
    assert run("report", "missing", "-o", "old.txt")[0] == 2
    assert (log.read_bytes(), old.read_text()) == ((DATA / "killed.xml.gz").read_bytes(), "precious")


def test_a_name_that_cannot_be_looked_up_is_no_obstacle_to_the_simulated_vm(run, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    # As in a working folder that is another user's. Root cannot be locked out of one.
    monkeypatch.setattr(Path, "is_fifo", refuse)
    assert run("report", "sim", "--duration", "1s")[0] == 0


def test_a_seed_gives_the_same_report_and_another_seed_another(run):
    def summary(seed):
        return json.loads(
            run("report", "sim", "--duration", "2s", "--seed", seed, "--format", "json", "--", "-Xmx128m")[1]
        )["summary"]

    first = summary("7")
    assert first == summary("7") != summary("8")
    assert (first["start"], first["elapsed_ms"]) == ("2000-01-01T00:00:00.000", 2000)


def test_a_report_reads_standard_input_and_loads_neither_textual_nor_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "tgcview", "report", "-", "--format", "json"]
    done = subprocess.run(
        command, input=(DATA / "killed.xml.gz").read_bytes(), capture_output=True, check=True
    )
    assert json.loads(done.stdout)["summary"]["pause_count"] == 36
    assert (b"msgspec" in done.stderr, b"textual" in done.stderr, b"numpy" in done.stderr) == (
        True,
        False,
        False,
    )


def test_the_librarys_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)[1])
    assert int(capsys.readouterr().out) > 0


def test_the_wheel_runs_outside_the_checkout_with_its_themes_styles_and_template(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        # Compiling takes a minute. `make dist` does it, and fails if its wheel lacks a library.
        env=os.environ | {"CC": "false"},
        check=True,
        capture_output=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    script = """
import asyncio, sys, tgcview
from tgcview import app
from tgcview.session import request
from tgcview.ui import themes
async def start():
    session = request.Request().session(live=True)
    async with app.Dashboard(session, themes.load("light")).run_test():
        print(tgcview.__file__, *themes.available().values(), sep="\\n")
    session.close()
asyncio.run(start())
from tgcview.heap import summary
assert not summary.COMPILED
assert tgcview.report(sys.argv[1], format="json").count('"pause_count": 213')
assert "<svg" in tgcview.report("sim", duration="1s", format="html")
"""
    done = subprocess.run(
        [sys.executable, "-c", script, DATA / "gencon.xml.gz"],
        cwd=tmp_path / "site",
        capture_output=True,
        text=True,
        check=True,
    )
    assert [line.startswith(str(tmp_path)) for line in done.stdout.splitlines()] == [True] * 5
