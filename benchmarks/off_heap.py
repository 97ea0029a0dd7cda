"""What it costs to read the memory outside the heap."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.result import Result
from tgcview.sources.jvm.discovery import identify
from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher
from tgcview.sources.jvm.resident import ResidentReader

_PROGRAM = Path(__file__).parent.parent / "tests" / "java" / "OffHeap.java"
_HEAP_BYTES = 4 << 30
_LOADERS = 50_000


def run() -> Iterator[Result]:
    if not shutil.which("javac"):
        return
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["javac", "-d", folder, _PROGRAM], check=True)
        with _started(folder, "-Xms4g", "-Xmx4g", "-XX:+AlwaysPreTouch", "OffHeap", "threads=200") as pid:
            yield from _resident(pid)
        with _started(folder, "-XX:MetaspaceSize=1g", "OffHeap", f"loaders={_LOADERS}") as pid:
            yield _loaders(pid)


def _resident(pid: int) -> Iterator[Result]:
    reader = ResidentReader(pid)
    first_ms = _cpu_ms(lambda: ResidentReader(pid).sample(0, _HEAP_BYTES, _HEAP_BYTES))
    own_ms = _cpu_ms(lambda: reader.sample(0, _HEAP_BYTES, _HEAP_BYTES))
    # smaps_rollup leaves out the text, so its time is the walk that smaps makes under the lock.
    walk_ms = _cpu_ms(Path(f"/proc/{pid}/smaps_rollup").read_bytes)
    detail = f"{own_ms:.0f} ms of CPU with a touched heap of 4 GiB; the first {first_ms:.0f}; smaps {walk_ms:.0f} ms"
    yield Result("a sample of the resident size", own_ms / walk_ms, 0.5, "times smaps", detail)


def _loaders(pid: int) -> Result:
    with closing(HotSpotWatcher(identify(pid))) as watcher:
        watcher.command("VM.uptime")
        stops_ms = []
        for _ in range(3):
            before_ms = _stopped_ms(watcher)
            watcher.command("VM.classloader_stats", 60)
            stops_ms.append(_stopped_ms(watcher) - before_ms)
    detail = f"the least of {len(stops_ms)}, with a load of {os.getloadavg()[0]:.1f}"
    return Result(f"pause to count {_LOADERS:,} loaders", min(stops_ms), None, "ms", detail)


def _stopped_ms(watcher: HotSpotWatcher) -> float:
    watcher.poll()
    assert watcher.state
    return watcher.state.sample().stopped_ms


def _cpu_ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        began = time.thread_time()
        work()
        times.append(1000 * (time.thread_time() - began))
    return min(times)


@contextmanager
def _started(folder: str, *arguments: str) -> Iterator[int]:
    with subprocess.Popen(["java", "-cp", folder, *arguments], stdout=subprocess.PIPE) as jvm:
        try:
            assert jvm.stdout
            jvm.stdout.readline()
            yield jvm.pid
        finally:
            jvm.terminate()
