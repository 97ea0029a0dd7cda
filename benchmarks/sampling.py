"""What sampling costs a JVM: its whole process's CPU time for the same work, with sampling on and off in turn."""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.result import Result
from tgcview.events.base import Event
from tgcview.events.samples import Samples
from tgcview.sources.jvm.source import JvmSource

_PAIRS = 9
_WINDOW_S = 6.0
"""Two whole flight recordings, with their starts and stops."""
_WARM_UP_S = 10.0


def run() -> Iterator[Result]:
    if not shutil.which("javac"):
        return
    javas = {"HotSpot": f"{home}/bin/java" if (home := os.environ.get("HOTSPOT_HOME")) else "java"}
    if home := os.environ.get("OPENJ9_HOME"):
        javas["OpenJ9"] = f"{home}/bin/java"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["javac", "--release", "11", "-d", folder, Path(__file__).with_name("Work.java")], check=True
        )
        for family, java in javas.items():
            yield from _measure(family, [java, "-Xms256m", "-Xmx256m", "-cp", folder, "Work"])


def _measure(family: str, command: list[str]) -> Iterator[Result]:
    pipe, events = subprocess.PIPE, list[Event]()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, bufsize=0) as jvm:
        _work_done(jvm)
        with closing(JvmSource(jvm.pid, agent=family == "OpenJ9")) as source:
            batches = (event for batch in source.batches() for event in batch.events)
            threading.Thread(target=events.extend, args=(batches,), daemon=True).start()
            time.sleep(_WARM_UP_S)
            before, first, after = (_cost_s(jvm, source, sampled) for sampled in (False, True, False))
            pairs = []
            for _ in range(_PAIRS):
                with_it, before_it = _cost_s(jvm, source, True), after
                after = _cost_s(jvm, source, False)
                pairs.append(2 * with_it / (before_it + after))
    sampled = [each for each in events if isinstance(each, Samples)]
    counts = {
        kind: sum(stack.samples for each in sampled if each.kind == kind for stack in each.stacks)
        for kind in ("allocation", "cpu")
    }
    if not all(counts.values()):
        raise RuntimeError(f"{family} gave too few samples: {counts}")
    detail = f"from {min(pairs):.3f} to {max(pairs):.3f}; samples: {counts}"
    yield Result(f"CPU for the same work, {family}", median(pairs), 1.03, "× unsampled", detail)
    yield Result(f"in the first {_WINDOW_S:g} s, {family}", first / before, None, "× unsampled")


def _cost_s(jvm: "subprocess.Popen[bytes]", source: JvmSource, sampled: bool) -> float:
    """CPU time for one unit of work."""
    process = source.jvm.process
    work, cpu_s = _work_done(jvm), sum(process.cpu_times()[:2])
    if sampled and (error := source.probe_for("sample", _WINDOW_S).result().error):
        raise RuntimeError(error)
    time.sleep(_WINDOW_S)
    source.probe_for("sample", 0).result()
    return (sum(process.cpu_times()[:2]) - cpu_s) / (_work_done(jvm) - work)


def _work_done(jvm: "subprocess.Popen[bytes]") -> int:
    assert jvm.stdin and jvm.stdout
    jvm.stdin.write(b"?")
    return int(jvm.stdout.readline())
