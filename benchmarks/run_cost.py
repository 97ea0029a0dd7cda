"""What the options of `tgcview run` add to the pauses of a JVM with 200 threads, and what each of --trace adds."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.result import Result
from tgcview.events.options import MAIN_OPTIONS
from tgcview.sources.jvm import launch

Command = Callable[[Path], Sequence[str]]
"""Builds a java command from the folder for its logs."""

_PROGRAM = Path(__file__).with_name("Threads.java")
_HEAP = ("-Xms128m", "-Xmx128m", "-Xmn32m")
_OPENJ9_PAUSE = re.compile(r'<exclusive-end .* durationms="([\d.]+)"')
_HOTSPOT_PAUSE = re.compile(r'Safepoint "\w*Collect\w*".* At safepoint: (\d+) ns')
"""Safepoint time, which unlike the logged pause includes the lines that HotSpot writes before threads resume."""


def run() -> list[Result]:
    with tempfile.TemporaryDirectory() as classes:
        subprocess.run(["javac", "-d", classes, _PROGRAM], check=True)
        rest = [*_HEAP, "-cp", classes, _PROGRAM.stem]
        hotspot = [shutil.which("java") or "java", "-XX:+UseG1GC", "-XX:ParallelGCThreads=1", *rest]
        if not (home := os.environ.get("OPENJ9_HOME")):
            print("run_cost: OpenJ9 is left out, because OPENJ9_HOME is not set", file=sys.stderr)
        openj9 = _of_openj9([f"{home}/bin/java", "-Xgcthreads1", *rest]) if home else ()
        return [*openj9, *_of_hotspot(hotspot)]


def _of_openj9(words: Sequence[str]) -> Iterator[Result]:
    under_run, plain = (
        partial(launch.with_logging, words, launch.detect_java(words)),
        _with(words, "-Xverbosegclog:"),
    )
    yield _compare("OpenJ9 under run", under_run, plain, "× GC log", 21, 1.1)
    for name in MAIN_OPTIONS:
        if name not in launch.DEFAULT_TRACES:
            yield _compare(f"With --trace {name}", partial(under_run, traces=[name]), plain, "× GC log", 5)


def _of_hotspot(words: Sequence[str]) -> Iterator[Result]:
    under_run = partial(launch.with_logging, words, launch.detect_java(words))
    yield _compare("HotSpot under run", under_run, _with(words, "-Xlog:gc*,safepoint:"), "× GC log", 11, 1.1)
    yield _compare("HotSpot under run", under_run, _with(words, "-Xlog:safepoint:"), "× no GC log", 11)


def _with(words: Sequence[str], log_option: str) -> Command:
    return lambda folder: [words[0], f"{log_option}{folder}/gc.log", *words[1:]]


def _compare(
    name: str, own: Command, base: Command, unit: str, pairs: int, target: float | None = None
) -> Result:
    """The two of a pair run at once, a core each, so that whatever slows the machine slows both."""
    with ThreadPoolExecutor(2) as pool:
        times = [tuple(pool.map(_median_pause_ms, (own, base))) for _ in range(pairs)]
    ratios = sorted(own_ms / base_ms for own_ms, base_ms in times)
    detail = f"of {median(ms for _, ms in times):.1f} ms; pairs from {ratios[0]:.2f} to {ratios[-1]:.2f}"
    return Result(name, median(ratios), target, unit, detail)


def _median_pause_ms(command: Command) -> float:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command(Path(folder)), check=True)
        text = "".join(path.read_text() for path in Path(folder).iterdir())
    return median(
        [*map(float, _OPENJ9_PAUSE.findall(text)), *(int(ns) / 1e6 for ns in _HOTSPOT_PAUSE.findall(text))]
    )
