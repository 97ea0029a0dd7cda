"""A signal ends the watching of what cannot be read again, and the report is still written."""

import json
import signal
import subprocess
import sys
import zlib

import pytest

from tests import jvms
from tests.logs import header, pauses

REPORT = [sys.executable, "-m", "tgcview", "report", "-o", "out.json", "--record", "seen.rec"]


def interrupted(process, folder, number):
    def seen():
        path = folder / "seen.rec"
        return path.exists() and b"Pause" in zlib.decompressobj(31).decompress(path.read_bytes())

    try:
        jvms.wait_until(seen)
        process.send_signal(number)
        return process.wait(60), json.loads((folder / "out.json").read_text())
    finally:
        process.kill()


@jvms.needs_hotspot
@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGINT, 0)]
)
def test_a_jvm_is_reported_as_far_as_it_was_watched(tmp_path, number, status):
    with (
        jvms.hotspot("-Xlog:gc:gc.log") as jvm,
        subprocess.Popen([*REPORT, str(jvm.pid), "--duration", "1h"], cwd=tmp_path) as process,
    ):
        got, report = interrupted(process, tmp_path, number)
    assert (got, report["source"]["kind"], report["process"]["rss_bytes"] > 0) == (status, "jvm", True)


def test_a_pipe_is_reported_as_far_as_it_was_read_and_is_no_success(tmp_path):
    with subprocess.Popen([*REPORT, "-"], cwd=tmp_path, stdin=subprocess.PIPE) as process:
        process.stdin.write((header() + pauses(1, 10)).encode())
        process.stdin.flush()
        status, report = interrupted(process, tmp_path, signal.SIGINT)
    assert (status, report["summary"]["pause_count"]) == (130, 10)
    assert "stopped by a signal" in report["source"]["error"]
