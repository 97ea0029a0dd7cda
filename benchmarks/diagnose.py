"""What a default `diagnose` costs the JVM with 200 threads, and the viewer with 5,000."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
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
    options = ["-Xlog:safepoint:stderr"] if family == "HotSpot" else []
    command, pipe = [java, "-Xmx128m", *options, "Crowd", str(threads)], subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as jvm:
        assert jvm.stdin and jvm.stdout and jvm.stderr
        printed: list[tuple[float, str]] = []
        reader = threading.Thread(
            target=printed.extend, args=(((time.monotonic(), line) for line in jvm.stderr),)
        )
        reader.start()
        jvm.stdout.readline()
        before, began = os.times(), time.monotonic()
        diagnose = [sys.executable, "-m", "tgcview", "diagnose", str(jvm.pid), "--format", "json"]
        done = subprocess.run(diagnose, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        after, ended = os.times(), time.monotonic()
        jvm.stdin.close()
        reader.join()
    cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
    probes = json.loads(done.stdout)["diagnosis"]["probes"]
    dumps = next(each["taken"] for each in probes if each["name"] == "threads")
    stops_s = _stops_s([(at, line) for at, line in printed if began < at < ended])
    if len(stops_s) < dumps:
        raise RuntimeError(f"The JVM told of {len(stops_s)} stops for {dumps} dumps.")
    return _Run(sum(stops_s), dumps, 100 * cpu_s / (ended - began))


def _stops_s(printed: list[tuple[float, str]]) -> list[float]:
    """HotSpot logs its safepoints. OpenJ9 logs no stop for a javacore, but prints a line at each end of it."""
    logged = [int(found[1]) / 1e9 for _, line in printed if (found := _HOTSPOT_STOP.search(line))]
    starts, ends = ([at for at, line in printed if code in line] for code in ("JVMDUMP034I", "JVMDUMP010I"))
    return logged + [end - start for start, end in zip(starts, ends, strict=True)]
