import os
import pty
import select
from types import SimpleNamespace

import pytest

from tgcview.commands import status_line


@pytest.fixture
def terminal(monkeypatch):
    """Gives what has been drawn, once it contains the given text."""
    main, side = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(status_line.os, "isatty", lambda _: True)
    monkeypatch.setattr(status_line, "write", lambda text: os.write(side, text.encode()))
    monkeypatch.setattr(status_line, "_owns_terminal", lambda: True)

    def drawn(until, wait_s=30):
        text = b""
        while until.encode() not in text and select.select([main], [], [], wait_s)[0]:
            text += os.read(main, 4096)
        return text.decode()

    yield drawn
    os.close(main)
    os.close(side)


def test_long_reading_shows_a_bar_and_clears_it(terminal):
    with status_line.reading_bar(SimpleNamespace(progress=0.5, name="a\x1b[2J.hprof")):
        assert "50%  a\ufffd[2J.hprof" in terminal(".hprof")
    assert terminal("\x1b[K") == "\r\x1b[K"


def test_short_reading_shows_nothing(terminal, monkeypatch):
    monkeypatch.setattr(status_line, "_QUIET_S", 60)
    with status_line.reading_bar(SimpleNamespace(progress=0.5, name="a.hprof")):
        pass
    assert terminal("Reading", wait_s=0) == ""
