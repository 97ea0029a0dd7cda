"""Runs `tgcview diagnose` as a user does."""

import json
import subprocess
import sys
import zlib
from contextlib import contextmanager

from tests import jvms
from tests.corpus import ROOT

DIAGNOSE = [sys.executable, "-m", "tgcview", "diagnose"]
FAULTS, DEPOT = (ROOT / "tests" / "java" / f"{name}.java" for name in ("Faults", "Depot"))


@contextmanager
def diagnosing(source, *options, vm_options=()):
    command = [
        *DIAGNOSE,
        str(source),
        "--format",
        "json",
        *map(str, options),
        *["--"] * bool(vm_options),
        *vm_options,
    ]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def outcome(process):
    """The exit status, the report and standard error."""
    output, errors = process.communicate(timeout=120)
    assert "Traceback" not in errors and output, errors
    return process.returncode, json.loads(output), errors


def probe(report, name):
    return next((each for each in report["diagnosis"]["probes"] if each["name"] == name), None)


def wait_for_event(recording, name, count=1):
    """Until a recording that is still being written has so many events of that class."""

    def written():
        return zlib.decompressobj(31).decompress(recording.read_bytes()) if recording.exists() else b""

    jvms.wait_until(lambda: written().count(f'"event":"{name}"'.encode()) >= count)
