"""What a default `diagnose` costs the JVM with 200 threads, and the viewer with 5,000."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.result import Result

DURATION_S = 30
USUAL_DUMPS = 6
_PROGRAM = """
public class Crowd {
    static void nap(int depth) {
        if (depth > 0) nap(depth - 1);
        else while (true) java.util.concurrent.locks.LockSupport.park();
    }

    public static void main(String[] words) throws Exception {
        for (int n = 0; n < Integer.parseInt(words[0]); n++) {
            Thread thread = new Thread(() -> nap(20), "pool-" + n % 10 + "-thread-" + n);
            thread.setDaemon(true);
            thread.start();
        }
        System.out.println("ready");
        System.in.read();
    }
}
"""
_HOTSPOT_STOP = re.compile(r'Safepoint "(?!Cleanup).*Total: (\d+) ns')
_OPENJ9_STOP = re.compile(r"(\d\d):(\d\d):(\d\d\.\d+).*(acquire|Releasing) exclusive VM", re.IGNORECASE)
"""The tracepoints at which a thread asks for exclusive access, and gives it up."""


class _Run(NamedTuple):
    stopped_s: float
    dumps: int
    cpu_percent: float


def run() -> Iterator[Result]:
    if not shutil.which("javac"):
        return
    javas = {"HotSpot": "java"}
    if home := os.environ.get("OPENJ9_HOME"):
        javas["OpenJ9"] = f"{home}/bin/java"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Crowd.java").write_text(_PROGRAM)
        subprocess.run(["javac", "Crowd.java"], cwd=folder, check=True)
        for family, java in javas.items():
            few, many = (_diagnose(family, java, Path(folder), threads) for threads in (200, 5000))
            detail = f"{1000 * few.stopped_s:.0f} ms in {few.dumps} dumps"
            yield Result(f"stopped, 200 threads, {family}", 100 * few.stopped_s / DURATION_S, 1, "%", detail)
            yield Result(
                f"viewer, 5,000 threads, {family}", many.cpu_percent, 10, "% of a core", "with its start"
            )
            detail = f"{1000 * many.stopped_s:.0f} ms stopped"
            yield Result(f"dumps, 5,000 threads, {family}", many.dumps, USUAL_DUMPS - 1, "", detail)


def _diagnose(family: str, java: str, folder: Path, threads: int) -> _Run:
    log = folder / "stops.log"
    option = (
        f"-Xlog:safepoint:file={log}" if family == "HotSpot" else "-Xtrace:none,print={j9vm.361,j9vm.372}"
    )
    command = [java, "-Xmx128m", option, "Crowd", str(threads)]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors
        ) as jvm,
    ):
        assert jvm.stdout
        jvm.stdout.readline()
        before, began, start = os.times(), time.monotonic(), len(log.read_text())
        diagnose = [sys.executable, "-m", "tgcview", "diagnose", str(jvm.pid), "--format", "json"]
        done = subprocess.run(diagnose, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        after, took_s, stops = os.times(), time.monotonic() - began, log.read_text()[start:]
    cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
    dumps = next(
        each["taken"] for each in json.loads(done.stdout)["diagnosis"]["probes"] if each["name"] == "threads"
    )
    stops_s = (
        [int(ns) / 1e9 for ns in _HOTSPOT_STOP.findall(stops)]
        if family == "HotSpot"
        else _openj9_stops_s(stops)
    )
    if len(stops_s) < dumps:
        raise RuntimeError(f"The JVM logged {len(stops_s)} stops for {dumps} dumps.")
    return _Run(sum(stops_s), dumps, 100 * cpu_s / took_s)


def _openj9_stops_s(trace: str) -> list[float]:
    stops, asked = [], []
    for hours, minutes, seconds, step in _OPENJ9_STOP.findall(trace):
        at = 3600 * int(hours) + 60 * int(minutes) + float(seconds)
        if step == "acquire":
            asked.append(at)
        elif asked:
            began = asked.pop()
            # Only the outermost of nested requests counts.
            stops += [] if asked else [(at - began) % 86_400]
    return stops
