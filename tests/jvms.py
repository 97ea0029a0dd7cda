"""Real JVMs to watch. Each is started by a test, and ended by it."""

import atexit
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import pytest

from tests.corpus import ROOT

HOTSPOT = (os.environ.get("HOTSPOT_HOME") and f"{os.environ['HOTSPOT_HOME']}/bin/java") or shutil.which(
    "java"
)
OPENJ9 = os.environ.get("OPENJ9_HOME") and f"{os.environ['OPENJ9_HOME']}/bin/java"
JAVA_8 = os.environ.get("JAVA8_HOME") and f"{os.environ['JAVA8_HOME']}/bin/java"
CHURN = ROOT / "tests" / "java" / "Churn.java"
LOAD = ROOT / "tests" / "data" / "Load.java"
FOR_EVER = ("steady", "100000000", "20", "1")
"""A scenario, megabytes in all, megabytes a second, and threads."""

needs_hotspot = pytest.mark.skipif(not (HOTSPOT and shutil.which("javac")), reason="no JDK is installed")
needs_openj9 = pytest.mark.skipif(not (OPENJ9 and shutil.which("javac")), reason="OPENJ9_HOME is not set")
each_family = pytest.mark.parametrize(
    "java",
    [
        pytest.param(HOTSPOT, marks=needs_hotspot, id="hotspot"),
        pytest.param(OPENJ9, marks=needs_openj9, id="openj9"),
    ],
)


@cache
def classes(source=CHURN):
    """The folder of a compiled program. Any user may read it."""
    folder = Path(tempfile.mkdtemp(prefix="classes-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    folder.chmod(0o755)
    subprocess.run(
        ["javac", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "--release", "11", "-d", folder, source],
        check=True,
    )
    return folder


def command(java, *options, work=FOR_EVER, source=CHURN):
    """A later -Xmx among the options wins."""
    return [java, "-Xmx32m", *map(str, options), "-cp", str(classes(source)), source.stem, *map(str, work)]


@contextmanager
def started(java, *options, work=FOR_EVER, source=CHURN, prefix=(), **popen):
    """Yields the Popen once the program is at work. Its `output` is the file of its stdout and stderr."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output")
        with output.open("wb") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file, "cwd": folder}
            process = subprocess.Popen(
                [*prefix, *command(java, *options, work=work, source=source)], **streams | popen
            )
        process.output = output
        try:
            wait_until(lambda: process.poll() is not None or _is_ready(process, source))
            assert process.poll() in (None, 0), output.read_text()
            yield process
        finally:
            # An orderly exit removes the JVM's files in /tmp.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()
            process.wait()


def hotspot(*options, **how):
    return started(HOTSPOT, *options, **how)


def openj9(*options, **how):
    return started(OPENJ9, *options, **how)


def wait_until(condition, patience_s=90):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def poll_until(watcher, condition):
    """Polls a Watcher or Logs until `condition` holds of all its events so far, and gives those."""
    events = []
    wait_until(lambda: events.extend(watcher.poll()) or condition(events))
    return events


def thread_names(pid):
    names = []
    for path in Path(f"/proc/{pid}/task").glob("*"):
        with suppress(OSError):  # The thread has ended.
            names.append((path / "comm").read_text(errors="replace").strip())
    return names


def _is_ready(process, source):
    """Load prints nothing. The others print a line once their faults are in place."""
    if source == LOAD:
        return any(name.startswith("worker-") for name in thread_names(process.pid))
    return b"ready\n" in process.output.read_bytes()
