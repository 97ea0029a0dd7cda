"""`tgcview serve` on 200 logs in one folder, against the same logs in a folder each."""

import re
import resource
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Sequence
from pathlib import Path

import psutil

from benchmarks import hotspot_logs, logs
from benchmarks.result import Result

_SOURCES = 200
_DESCRIPTORS = 1024
_FOLLOWING_S = 10
_TIMEOUT_S = 300
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def run() -> list[Result]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        samples = folder / "openj9", folder / "hotspot"
        logs.write_log(samples[0], 1)
        hotspot_logs.write_log(samples[1], "17-g1", 1)
        texts = [
            # The header and the first few pauses.
            "".join(re.split("(?=<exclusive-start)", samples[0].read_text(encoding="utf-8"))[:6]),
            "".join(samples[1].read_text(encoding="utf-8").splitlines(keepends=True)[:150]),
        ]
        together = [folder / "all" / f"node-{100 + n}.log" for n in range(_SOURCES)]
        apart = [folder / path.stem / path.name for path in together]
        for number, path in [*enumerate(together), *enumerate(apart)]:
            path.parent.mkdir(exist_ok=True)
            path.write_text(texts[number % 2], encoding="utf-8")
        (start_s, share, most), (base_s, base_share, _) = _serve(together), _serve(apart)
    return [
        Result(
            "200 logs in a folder, start",
            start_s / base_s,
            2,
            "× 200 folders",
            f"{start_s:.1f} s against {base_s:.1f} s",
        ),
        Result(
            "200 logs in a folder, following",
            share / base_share,
            2,
            "× 200 folders",
            f"{share:.0%} of a core against {base_share:.0%}",
        ),
        Result("200 logs in a folder, open files", most, _DESCRIPTORS, "descriptors"),
    ]


def _serve(paths: Sequence[Path]) -> tuple[float, float, int]:
    """CPU seconds until every source has figures, the share of a core after that, and the descriptors in use."""
    command = [sys.executable, "-m", "tgcview", "serve", "--listen", "127.0.0.1:0", *map(str, paths)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=_limit) as child:
        try:
            assert child.stderr
            url, process = child.stderr.readline().split()[-1], psutil.Process(child.pid)
            deadline = time.monotonic() + _TIMEOUT_S
            while _scrape(url).count("\ntgcview_gc_pauses_total") < len(paths):
                if time.monotonic() > deadline:
                    raise AssertionError(f"Some sources have no figures after {_TIMEOUT_S} s.")
                time.sleep(1)
            start_s = sum(process.cpu_times()[:2])
            time.sleep(_FOLLOWING_S)
            return start_s, (sum(process.cpu_times()[:2]) - start_s) / _FOLLOWING_S, process.num_fds()
        finally:
            child.terminate()


def _scrape(url: str) -> str:
    with _DIRECT.open(url, timeout=_TIMEOUT_S) as response:
        return str(response.read().decode())


def _limit() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (_DESCRIPTORS, _DESCRIPTORS))
