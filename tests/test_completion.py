"""Completion, as each shell asks for it."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.terminal import Terminal
from tests import jvms
from tgcview.cli import main

PATH = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))


@pytest.fixture
def offered(monkeypatch, capfd, tmp_path):
    monkeypatch.chdir(tmp_path)

    def offered(line):
        """The last word is the one begun. A file is offered by leaving it to the shell."""
        words = ["tgcview", *line.split(" ")]
        monkeypatch.setenv("_TGCVIEW_COMPLETE", "bash_complete")
        monkeypatch.setenv("COMP_WORDS", "\n".join(words))
        monkeypatch.setenv("COMP_CWORD", str(len(words) - 1))
        with pytest.raises(SystemExit) as leaving:
            main([])
        assert not leaving.value.code
        items = (row.split(",", 1) for row in capfd.readouterr().out.splitlines())
        return [value if kind == "plain" else kind for kind, value in items]

    return offered


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("di", ["diagnose"]),
        ("co", ["compare", "completion"]),
        ("gc.log di", ["file"]),
        ("diagnose sim:l", ["sim:leak"]),
        ("report sim : s", ["service", "steady"]),
        ("--theme li", ["light"]),
        ("whatif --theme = hi", ["high-contrast"]),
        ("report -f m", ["markdown"]),
        ("ps -f ", ["text", "json"]),
        ("report --fai", ["--fail-on"]),
        ("report -o sim", ["file"]),
        ("compare s", ["file"]),
        ("run -- java -jar a", ["file"]),
        ("completion z", ["zsh"]),
    ],
)
def test_a_begun_word_is_completed(offered, line, expected):
    assert offered(line) == expected


def test_files_are_offered_beside_commands_that_begin_alike(offered):
    Path("server.log").touch()
    assert offered("se") == ["serve", "server.log"]


@jvms.needs_hotspot
def test_the_pids_of_jvms_are_offered_and_no_others(offered):
    with jvms.hotspot() as jvm:
        pids = offered("diagnose ")
    assert str(jvm.pid) in pids
    assert str(os.getpid()) not in pids


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        ("bash --norc -i", 'eval "$(tgcview completion bash)"'),
        ("zsh -f -i", 'autoload compinit; compinit -u -D; eval "$(tgcview completion zsh)"'),
    ],
)
def test_tab_completes_a_workload_in_a_real_shell(shell, setup, tmp_path):
    words = shlex.split(shell)
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    with Terminal(words, environment={"PATH": PATH, "HOME": str(tmp_path)}) as terminal:
        terminal.type(f"{setup}; echo is-''ready\n")
        assert terminal.read(60, until="is-ready")
        terminal.type("tgcview diagnose sim:fra\t")
        assert terminal.read(60, until="gment")


@pytest.mark.skipif(not shutil.which("fish"), reason="fish is not installed")
def test_fish_completes_a_workload(tmp_path):
    script = "tgcview completion fish | source; complete -C 'tgcview diagnose sim:fra'"
    said = subprocess.check_output(["fish", "-c", script], env={"PATH": PATH, "HOME": tmp_path}, text=True)
    assert said == "sim:fragment\tthe simulated VM\n"
