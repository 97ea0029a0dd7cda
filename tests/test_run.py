"""`tgcview run`, with and without a terminal."""

import json
import signal
import subprocess
import sys
import tempfile
from contextlib import closing

import psutil
import pytest

from benchmarks.terminal import Terminal
from tests import jvms
from tests.jvms import each_family, needs_hotspot, wait_until
from tgcview import report
from tgcview.diagnose.consent import Consent
from tgcview.diagnose.diagnosis import Diagnosis
from tgcview.errors import TgcviewError
from tgcview.session.session import Session
from tgcview.sources.jvm import program as module
from tgcview.sources.jvm import program_output
from tgcview.sources.jvm.launched import LaunchedSource
from tgcview.sources.jvm.program import Program
from tgcview.sources.jvm.program_output import MAX_LINE, MAX_LINES, ProgramOutput

RUN = [sys.executable, "-m", "tgcview", "run"]


@pytest.fixture(autouse=True)
def _own_temporary_folder(tmp_path, monkeypatch):
    """For the programs that a test starts. This process has chosen its own by then."""
    tempfile.gettempdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path))


@pytest.fixture
def output(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with closing(ProgramOutput()) as output:
        yield output


def fake_java(folder, script):
    path = folder / "java"
    path.write_text(f'#!/bin/sh\n[ "$2" = -version ] && exec echo \'openjdk version "17"\'\n{script}\n')
    path.chmod(0o755)
    return str(path)


@each_family
def test_without_a_terminal_the_program_keeps_its_output_and_status_and_is_recorded(java, tmp_path):
    words = jvms.command(java, "-Dchurn.status=7", work=("steady", 100, 0, 1))
    files = ("--record", tmp_path / "run.rec", "-o", tmp_path / "run.json")
    done = subprocess.run([*RUN, *files, "--", *words], capture_output=True, text=True)
    summary = json.loads((tmp_path / "run.json").read_text())["summary"]
    assert (done.returncode, done.stdout) == (7, "ready\n")
    assert summary["pause_count"] > 2 and f"tgcview: {summary['pause_count']} pauses" in done.stderr
    assert json.loads(report(tmp_path / "run.rec", format="json"))["summary"] == summary


@pytest.mark.parametrize(("prefix", "fatal"), [([], signal.SIGHUP), (["nohup"], signal.SIGTERM)])
def test_a_signal_is_passed_on_unless_it_is_ignored_and_so_is_death_by_it(tmp_path, prefix, fatal):
    words = [*prefix, *RUN, "--", fake_java(tmp_path, "echo up; exec sleep 90")]
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"up\n"
        process.send_signal(signal.SIGHUP)
        if prefix:
            process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 128 + fatal


def test_a_signal_that_comes_while_the_program_starts_is_not_lost(tmp_path):
    with closing(Program([fake_java(tmp_path, "exec sleep 9")])) as program:
        program.send(signal.SIGTERM)
        program.start()
        assert program.wait() == 128 + signal.SIGTERM


@needs_hotspot
def test_quitting_asks_first_and_then_ends_the_program():
    with Terminal([*RUN, "--", *jvms.command(jvms.HOTSPOT)]) as terminal:
        assert terminal.read(90, until="Longest pause")
        (child,) = psutil.Process(terminal.process.pid).children()
        terminal.type("o")
        assert terminal.read(60, until="ready")
        terminal.type("q")
        assert terminal.read(60, until="end the program?") and child.is_running()
        terminal.type("y")
        terminal.read(60)
        assert (terminal.process.wait(60), child.is_running()) == (128 + signal.SIGTERM, False)


def test_a_fault_in_the_dashboard_does_not_end_the_program(tmp_path):
    broken = "from tgcview import app, cli; app.Dashboard.action_help = lambda _: 1 / 0; cli.main()"
    with Terminal(
        [sys.executable, "-c", broken, "run", "--", fake_java(tmp_path, "exec sleep 300")]
    ) as terminal:
        assert terminal.read(60, until="quit")
        (child,) = psutil.Process(terminal.process.pid).children()
        terminal.type("?")
        assert terminal.read(60, until="the program goes on") and child.status() != psutil.STATUS_ZOMBIE
        terminal.process.send_signal(signal.SIGINT)
        terminal.read(60)
        assert (terminal.process.wait(60), child.is_running()) == (130, False)


def test_a_run_of_which_nothing_was_seen_says_so(tmp_path):
    done = subprocess.run([*RUN, "--", fake_java(tmp_path, "exit 0")], capture_output=True, text=True)
    assert (done.returncode, "Nothing was seen of the collector" in done.stderr) == (0, True)


def test_a_program_that_fails_at_once_leaves_its_last_words_as_text(tmp_path):
    java = fake_java(tmp_path, r"printf 'bad \033]0;title\007 option\n' >&2; exit 3")
    with Terminal([*RUN, "--", java]) as terminal:
        assert terminal.read(60, until="exited with status 3")
        terminal.type("q")
        assert terminal.read(60, until="bad \ufffd]0;title\ufffd option\r\n")
        assert (terminal.process.wait(60), b"\x1b]0;title" in terminal.output) == (3, False)


def on_a_terminal(java, redirects=""):
    """What the terminal shows once the dashboard has been left."""
    with Terminal(["sh", "-c", f'exec "$@" {redirects}', "sh", *RUN, "--", java]) as terminal:
        assert terminal.read(60, until="exited with status 0")
        terminal.type("q")
        terminal.read(60)
        assert terminal.process.wait(60) == 0
        return terminal.output.decode(errors="replace")


def test_on_a_terminal_all_output_is_kept_in_a_private_file_that_is_named(tmp_path):
    shown = on_a_terminal(fake_java(tmp_path, "seq 5000; echo oops >&2"))
    (kept,) = tmp_path.glob("tgcview-*")
    assert f"output is in {kept}" in shown and kept.stat().st_mode & 0o777 == 0o600
    assert kept.read_text().split() == [*map(str, range(1, 5001)), "oops"]


def test_on_a_terminal_redirects_are_honoured_and_an_error_in_one_is_still_seen(tmp_path):
    error = 'Exception in thread "a" java.lang.OutOfMemoryError: Java heap space'
    java = fake_java(tmp_path, f"echo '{error}' >&2; echo third >&3")
    shown = on_a_terminal(java, f"2>{tmp_path}/err.log 3>{tmp_path}/third")
    assert (tmp_path / "err.log").read_text().startswith(f"{error}\ntgcview: critical")
    assert (tmp_path / "third").read_text() == "third\n"
    assert "Exception in thread" not in shown.rpartition("\x1b[?1049l")[2]
    assert "output is in" not in shown and not list(tmp_path.glob("tgcview-*"))


def test_a_flood_of_output_is_bounded_in_memory_and_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(program_output, "KEPT_BYTES", 1 << 19)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    java = fake_java(tmp_path, r"seq 500000; printf '\033[31mred\033[0m\r\n%09999d'")
    output = ProgramOutput()
    with closing(Program([java], output)) as program:
        program.start()
        program.wait()
        program.incidents()
        lines = program.lines()
        assert (len(lines), lines[-3:]) == (MAX_LINES, ("500000", "red", "0" * MAX_LINE))
        assert output.path.stat().st_blocks * 512 < 1 << 20
    assert "less its first 2.7" in output.close()
    kept = output.path.read_bytes()
    assert b"\0" not in kept and b"\n499999\n500000\n" in kept and len(kept) >= 1 << 19


def test_a_program_that_ignores_sigterm_is_killed(tmp_path, monkeypatch, output):
    monkeypatch.setattr(module, "GRACE_S", 0.1)
    with closing(Program([fake_java(tmp_path, "trap '' TERM; echo up; exec sleep 600")], output)) as program:
        program.start()
        wait_until(program.lines)
    assert program.wait() == 128 + signal.SIGKILL


@pytest.mark.parametrize(
    ("words", "remedy"),
    [([], "after --"), (["mvn", "test"], "tgcview PID"), (["/no/java"], "no program /no/java")],
)
def test_a_command_that_is_no_java_is_refused_before_anything_starts(words, remedy):
    with pytest.raises(TgcviewError, match=remedy):
        Program(words)


@pytest.mark.parametrize("before", ["", "[0.003s][info][gc] Using G1"])
def test_an_error_that_the_program_survives_is_marked_while_it_runs(tmp_path, output, before):
    error = 'Exception in thread "a" java.lang.OutOfMemoryError: Java heap space'
    java = fake_java(tmp_path, f"echo '{before}'; echo '{error}'; exec sleep 600")
    with closing(Program([java], output)) as program:
        program.start()
        assert [incident.kind for incident in wait_until(program.incidents)] == ["out-of-memory"]


@needs_hotspot
def test_a_launched_jvm_takes_a_whole_diagnosis(output):
    with closing(Program(jvms.command(jvms.HOTSPOT), output)) as program:
        source = LaunchedSource(program)
        with closing(Session(source)) as session:
            source.start()
            session.start()
            try:
                # Probes are offered a moment before the JVM can answer them.
                wait_until(lambda: session.snapshot().overall.pause_count)
                diagnosis = Diagnosis(session, 1, Consent(can_ask=False))
                wait_until(lambda: diagnosis.step() or diagnosis.result)
            finally:
                program.end()
    assert {"threads", "sample"} <= {probe.name for probe in diagnosis.result.probes if probe.taken}
