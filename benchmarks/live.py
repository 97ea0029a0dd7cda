"""How long a real JVM's collection takes to reach the screen."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.result import Result
from benchmarks.terminal import Terminal

ROUNDS = 8
TARGET_S = 1.5
_PROGRAM = """
public class OnCue {
    public static void main(String[] words) throws Exception {
        System.out.println("ready");
        while (System.in.read() >= 0) {
            System.gc();
            System.out.println("collected");
        }
    }
}
"""


def run() -> Iterator[Result]:
    if not shutil.which("javac"):
        return
    cases: list[tuple[str, str, list[str], list[str]]] = [
        ("HotSpot counters", "java", [], []),
        ("HotSpot gc", "java", ["-Xlog:gc:file=plain.log"], []),
        ("HotSpot gc*", "java", ["-Xlog:gc*:file=gc.log"], []),
    ]
    if home := os.environ.get("OPENJ9_HOME"):
        cases += [
            ("OpenJ9 log", f"{home}/bin/java", ["-Xverbosegclog:gc.xml"], []),
            ("OpenJ9 agent", f"{home}/bin/java", [], ["--agent"]),
        ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "OnCue.java").write_text(_PROGRAM)
        subprocess.run(["javac", "OnCue.java"], cwd=folder, check=True)
        for name, java, options, flags in cases:
            delays = _delays([java, "-Xmx64m", *options, "OnCue"], folder, flags)
            detail = f"the worst of {ROUNDS}; mean {sum(delays) / ROUNDS:.2f} s"
            yield Result(f"collection to screen, {name}", max(delays), TARGET_S, "s", detail)


def _delays(command: list[str], folder: str, flags: list[str]) -> list[float]:
    """From the end of System.gc() until the list of collections counts it."""
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as jvm:
        assert jvm.stdin and jvm.stdout
        jvm.stdout.readline()
        with Terminal([sys.executable, "-m", "tgcview", str(jvm.pid), *flags]) as terminal:
            terminal.read(30, until="resident")
            terminal.type("c")
            # For its first seconds the dashboard draws more often than it will later.
            terminal.read(5)
            delays = []
            for number in range(ROUNDS):
                before = _count(terminal)
                jvm.stdin.write(b"\n")
                jvm.stdout.readline()
                began = time.perf_counter()
                while _count(terminal) <= before:
                    terminal.read(0.01)
                    if time.perf_counter() > began + 30:
                        raise RuntimeError(f"Collection {number + 1} never reached the screen.")
                delays.append(time.perf_counter() - began)
                # Vary the wait, so that each round falls at another phase of the viewer's timers.
                terminal.read(1.5 + number / ROUNDS)
            terminal.type("q")
            terminal.read(10)
        return delays


def _count(terminal: Terminal) -> int:
    return max(map(int, re.findall(rb" (\d+) in the window", terminal.output)), default=0)
