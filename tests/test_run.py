"""`tgcview run`, with and without a terminal."""

import json
import signal
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from benchmarks.terminal import Terminal
from tests import jvms
from tests.jvms import each_family, needs_hotspot, wait_until
from tgcview import report
from tgcview.errors import TgcviewError
from tgcview.sources.jvm import program as module
from tgcview.sources.jvm.program import MAX_LINE, MAX_LINES, Program

RUN = [sys.executable, "-m", "tgcview", "run"]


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


def test_a_program_that_fails_at_once_leaves_its_last_words_as_text(tmp_path):
    java = fake_java(tmp_path, r"printf 'bad \033]0;title\007 option\n' >&2; exit 3")
    with Terminal([*RUN, "--", java]) as terminal:
        assert terminal.read(60, until="exited with status 3")
        terminal.type("q")
        assert terminal.read(60, until="bad \ufffd]0;title\ufffd option\r\n")
        assert (terminal.process.wait(60), b"\x1b]0;title" in terminal.output) == (3, False)


def test_a_flood_of_output_is_bounded_in_memory_and_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_KEPT_ON_DISK", 1 << 19)
    java = fake_java(tmp_path, r"seq 500000; printf '\033[31mred\033[0m\r\n%09999d'")
    with closing(Program([java], capture=True)) as program:
        program.start()
        program.wait()
        program.incidents()
        lines = program.lines()
        assert (len(lines), lines[-3:]) == (MAX_LINES, ("500000", "red", "0" * MAX_LINE))
        assert program._output.stat().st_blocks * 512 < 1 << 20
    assert not program._output.parent.exists()


def test_a_program_that_ignores_sigterm_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "GRACE_S", 0.1)
    with closing(
        Program([fake_java(tmp_path, "trap '' TERM; echo up; exec sleep 600")], capture=True)
    ) as program:
        program.start()
        wait_until(program.lines)
    assert program.wait() == 128 + signal.SIGKILL


@pytest.mark.parametrize(
    ("words", "remedy"),
    [([], "after --"), (["mvn", "test"], "tgcview PID"), (["/no/java"], "no program /no/java")],
)
def test_a_command_that_is_no_java_is_refused_before_anything_starts(words, remedy):
    with pytest.raises(TgcviewError, match=remedy):
        Program(words, capture=False)


@pytest.mark.parametrize("before", ["", "[0.003s][info][gc] Using G1"])
def test_an_error_that_the_program_survives_is_marked_while_it_runs(tmp_path, before):
    error = 'Exception in thread "a" java.lang.OutOfMemoryError: Java heap space'
    java = fake_java(tmp_path, f"echo '{before}'; echo '{error}'; exec sleep 600")
    with closing(Program([java], capture=True)) as program:
        program.start()
        assert [incident.kind for incident in wait_until(program.incidents)] == ["out-of-memory"]
