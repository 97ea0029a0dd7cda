"""A report from a 100 MB flight recording, against `jfr view`. It needs Java 21 or later in HOTSPOT_HOME."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.reading import measure
from benchmarks.result import Result

_ROUTES = 20_000
"""Nearly every sample in a chunk then has a stack of its own, of up to 64 frames."""


def run() -> list[Result]:
    tools = f"{home}/bin/" if (home := os.environ.get("HOTSPOT_HOME")) else ""
    if "view" not in subprocess.run([f"{tools}jfr", "help"], capture_output=True, text=True).stdout.split():
        return [Result("Flight recording, not measured", 0, None, "", "Set HOTSPOT_HOME to Java 21 or later")]
    with tempfile.TemporaryDirectory() as folder:
        recording, output = Path(folder, "stacks.jfr"), Path(folder, "report.json")
        options = [
            "-Xmx256m",
            "-XX:TLABSize=4k",
            "-XX:-ResizeTLAB",
            str(Path(__file__).with_name("Stacks.java")),
        ]
        subprocess.check_call([f"{tools}java", *options, recording, "100000000", str(_ROUTES)])
        view = [f"{tools}jfr", "view", "allocation-by-site", str(recording)]
        rounds = [
            (_seconds(view), *measure("-m", "tgcview", "report", recording, "-o", output)) for _ in range(3)
        ]
        culprits, size = json.loads(output.read_text(encoding="utf-8"))["culprits"], recording.stat().st_size
    if not any("Stacks.step" in each["name"] for each in culprits):
        raise AssertionError(f"The report blames {culprits}.")
    view_s, own_s = (median(each[n] for each in rounds) for n in (0, 1))
    return [
        Result(
            "Flight recording, time", own_s / view_s, 1, "× jfr view", f"{own_s:.1f} s against {view_s:.1f} s"
        ),
        Result(
            "Flight recording, peak memory",
            max(each[2] for each in rounds),
            300,
            "MiB",
            f"{size / 1e6:.0f} MB",
        ),
    ]


def _seconds(command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began
