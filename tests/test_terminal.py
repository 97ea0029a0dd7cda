"""The real program, on a pseudo-terminal."""

import os
import re
import signal
import sys

import psutil
import pytest

from benchmarks.terminal import Terminal
from tests.corpus import DATA
from tests.logs import header, pauses, written

TGCVIEW = [sys.executable, "-m", "tgcview"]
LEAVES_THE_SCREEN = "\x1b[?1049l"


def test_a_piped_log_is_followed_and_the_keys_still_work():
    reading, writing = os.pipe()
    with Terminal([*TGCVIEW, "-"], stdin=reading) as terminal, os.fdopen(writing, "w") as pipe:
        os.close(reading)
        print(header() + pauses(1, 3), file=pipe, flush=True)
        assert terminal.read(30, until="Longest pause 3.00 ms")
        print(pauses(4, 7), file=pipe, flush=True)
        assert terminal.read(30, until="Longest pause 7.00 ms")
        terminal.type("c")
        assert terminal.read(30, until="7 in the window")
        terminal.type("q")
        assert terminal.read(30, until=LEAVES_THE_SCREEN)
        assert terminal.process.wait(30) == 0


@pytest.mark.parametrize("how", ["q", "\x03", signal.SIGTERM, signal.SIGKILL])
def test_no_child_outlives_the_viewer(how):
    with Terminal(TGCVIEW) as terminal:
        assert terminal.read(30, until="Top threads")
        children = psutil.Process(terminal.process.pid).children(recursive=True)
        if isinstance(how, str):
            terminal.type(how)
        else:
            terminal.process.send_signal(how)
        assert how == signal.SIGKILL or terminal.read(30, until=LEAVES_THE_SCREEN)
        terminal.process.wait(30)
        _, alive = psutil.wait_procs(children, timeout=3)
        assert (len(children), [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]) == (
            1,
            [],
        )


def test_the_viewer_and_its_child_end_when_the_terminal_goes_away():
    with Terminal(TGCVIEW) as terminal:
        assert terminal.read(30, until="Top threads")
        children = psutil.Process(terminal.process.pid).children()
        terminal.hang_up()
        terminal.process.wait(30)
        assert psutil.wait_procs(children, timeout=10)[1] == []


@pytest.mark.parametrize(("setting", "coloured"), [("1", False), ("", True)])
def test_no_color_means_no_colour(setting, coloured):
    with Terminal([*TGCVIEW, str(DATA / "gencon.xml.gz")], environment={"NO_COLOR": setting}) as terminal:
        assert terminal.read(30, until="findings")
        terminal.type("c")
        assert terminal.read(30, until="in the window")
    codes = {code for codes in re.findall(rb"\x1b\[([\d;]*)m", terminal.output) for code in codes.split(b";")}
    assert bool(codes - {b"", b"0", b"1", b"2", b"7", b"39", b"49"}) == coloured


def test_the_dashboard_runs_with_standard_error_sent_elsewhere(tmp_path):
    with Terminal(
        ["sh", "-c", 'exec "$@" 2>"$0"', str(tmp_path / "errors"), *TGCVIEW, str(DATA / "gencon.xml.gz")]
    ) as terminal:
        assert terminal.read(30, until="findings")
    assert (tmp_path / "errors").read_text() == ""


@pytest.mark.parametrize(
    ("setting", "cause"), [({"TERM": "dumb"}, "TERM=dumb"), ({"PYTHONIOENCODING": "latin-1"}, "UTF-8 locale")]
)
def test_a_terminal_that_cannot_show_it_is_named(setting, cause):
    with Terminal(TGCVIEW, environment=setting) as terminal:
        assert terminal.read(30, until=cause)
        assert terminal.process.wait(30) == 2


@pytest.mark.parametrize(("columns", "width"), [(80, 80), (160, 100)])
@pytest.mark.parametrize("command", ["report LOG", "compare LOG LOG", "diagnose sim --duration 1s --yes"])
def test_a_text_report_fits_the_terminal(tmp_path, command, columns, width):
    log = str(written(tmp_path, "gc.xml", header() + pauses(1, 30)))
    arguments = [log if word == "LOG" else word for word in command.split()]
    with Terminal([*TGCVIEW, *arguments], (columns, 24)) as terminal:
        terminal.read(60)
        assert terminal.process.wait(30) == 0
    text = terminal.output.decode()
    assert max(map(len, text[text.index("── ") :].splitlines())) == width
