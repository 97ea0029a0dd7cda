"""Runs Problems.java on a real JVM, and gets tgcview's JSON report of it."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

PROBLEMS = Path(__file__).with_name("Problems.java")
Way = Literal["log", "short log", "debug log", "slow log", "run"]
"""From the output and a log, which if slow is on a disk that stalls, or under `tgcview run`."""
_TAGS = {"short log": "gc", "debug log": "gc*,gc+ref=debug,gc+phases=debug,safepoint"}
_TGCVIEW = (sys.executable, "-m", "tgcview")
_PATIENCE_S = 120


class Jvm(NamedTuple):
    java: Path
    name: str
    """The release of a HotSpot, or "j9"."""


class Outcome(NamedTuple):
    report: dict[str, Any]
    output: str
    """What the JVM and the program printed."""
    log: str
    seconds: float


def identified(home: Path) -> Jvm:
    java = home / "bin" / "java"
    text = subprocess.run([java, "-version"], capture_output=True, text=True, check=True).stderr
    release = re.findall(r'version "(?:1\.)?(\d+)', text)[0]
    return Jvm(java, "j9" if "OpenJ9" in text else release)


def compile_into(folder: Path) -> None:
    subprocess.run(["javac", "-Xlint:-options", "--release", "8", "-d", folder, PROBLEMS], check=True)


def run(jvm: Jvm, options: Sequence[str], steps: str, way: Way, classes: Path) -> Outcome:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        log, output, report = folder / "gc.log", folder / "output.txt", folder / "report.json"
        target = _stalling(log) if way == "slow log" else log
        logging = (
            [f"-Xverbosegclog:{target}", "-Xdump:heap:none", "-Xdump:system:none", "-Xdump:snap:none"]
            if jvm.name == "j9"
            else [f"-Xlog:{_TAGS.get(way, 'gc*,safepoint')}:file={target}:time,uptime,level,tags:filecount=0"]
        )
        command = [str(jvm.java), *logging, *options, "-cp", str(classes), PROBLEMS.stem, *steps.split()]
        if way == "run":
            command = [*_TGCVIEW, "run", "-o", str(report), "--", *command]
        began = time.monotonic()
        with output.open("wb") as file:
            subprocess.run(command, stdout=file, stderr=file, cwd=folder, timeout=_PATIENCE_S, check=False)
        seconds = time.monotonic() - began
        for thread in threading.enumerate():
            if thread.name == str(log):
                thread.join(_PATIENCE_S)
        if not log.exists():
            raise SystemExit(f"{' '.join(command)} did not start:\n{output.read_text()}")
        if way != "run":
            printed = [output] if re.search("Error|is full", output.read_text()) else []
            subprocess.run(
                [*_TGCVIEW, "report", "-o", report, log, *printed], capture_output=True, check=True
            )
        return Outcome(json.loads(report.read_text()), output.read_text(), log.read_text(), seconds)


def _stalling(log: Path) -> Path:
    """A pipe to the log, which takes nothing for 0.3 s after each 64 KiB."""
    pipe = log.with_suffix(".pipe")
    os.mkfifo(pipe)

    def copy() -> None:
        with pipe.open("rb") as source, log.open("wb") as target:
            while chunk := source.read(64 << 10):
                target.write(chunk)
                time.sleep(0.3)

    threading.Thread(target=copy, name=str(log), daemon=True).start()
    return pipe
