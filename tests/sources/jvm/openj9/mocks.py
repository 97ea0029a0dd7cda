"""Stand-in JVMs, and text for them to report."""

import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from tests.corpus import DATA, read
from tgcview.events.gc import Pause
from tgcview.formats.stream import read_events
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.openj9.semaphore import open_semaphore

HERE = Path(__file__).parent
needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler is installed")
_HEADER, _, _REST = read(DATA / "gencon.xml.gz").partition(b"</initialized>\n")
HEADER = _HEADER + b"</initialized>\n"
STANZAS = re.findall(rb"<exclusive-start .*?<exclusive-end [^>]*>\n", _REST, re.S)
"""The text of each pause of a real log."""


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def facts(events):
    return [(pause.serial, pause.time_s, pause.duration_ms, pause.collections) for pause in of(Pause, events)]


def facts_in(stanzas):
    return facts(read_events(b"".join(stanzas)))


def remove_semaphore(common):
    ctypes.CDLL(None).semctl(open_semaphore(common / "_notifier"), 0, 0)


class Target:
    """Call it with an expression to have target.py evaluate that."""

    def __init__(self, folder, host, options, deaf):
        self.folder, self.common = folder, folder / "attach"
        self.child = subprocess.Popen(
            [sys.executable, "-S", HERE / "target.py", self.common, host or "", *["deaf"] * deaf],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.own = self.common / str(self.child.pid)
        self.jvm = Jvm(
            process=psutil.Process(self.child.pid),
            family="openj9",
            inner_pid=self.child.pid,
            uid=os.geteuid(),
            gid=os.getegid(),
            root=Path("/"),
            foreign=False,
            arguments=(f"-Dcom.ibm.tools.attach.directory={self.common}", *options),
            environment={"TMPDIR": str(folder / "tmp")},
            utc_offset_s=0,
            started_s=0,
        )
        self("0")

    def __call__(self, expression):
        print(expression, file=self.child.stdin, flush=True)
        return json.loads(self.child.stdout.readline())

    def report(self, stanzas, times=1):
        path = self.folder / f"{time.monotonic_ns()}.txt"
        path.write_bytes(b"".join(stanzas))
        assert self(f"report({str(path)!r}, {times})") == 0

    def assert_tidy(self):
        assert sorted(path.name for path in self.own.iterdir()) == ["attachInfo", "attachNotificationSync"]
        assert not list((self.folder / "tmp").iterdir())
        assert self("posts()") == 0
        for path in (
            self.common / "_attachlock",
            self.common / "_controller",
            self.own / "attachNotificationSync",
        ):
            assert self(f"free({str(path)!r})")

    def end(self):
        with ExitStack() as stack:
            stack.enter_context(self.child)
            self.child.kill()
