"""Real HotSpot logs, and made-up ones whose figures are known."""

import re
from datetime import UTC, datetime
from itertools import pairwise

from tests.corpus import DATA
from tests.logs import sample
from tgcview.events.gc import Pause, Work
from tgcview.formats.stream import read_events

NAMES = sorted(path.name.removesuffix(".log.gz") for path in (DATA / "hotspot").iterdir())
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()


def real(name):
    return sample(f"hotspot/{name}.log")


def durations(data):
    """Counted with no help from the product. At debug level, ZGC names a thread after each part of a pause."""
    lines = re.findall(rb"GC\((\d+)\) (?:[YyO]: )?Pause (.*) ([\d.]+)ms$", data, re.MULTILINE)
    # A full collection that ends before the young one that began before it is inside that one.
    inner = {
        a[0] for a, b in pairwise(lines) if a[1][:4] + b[1][:5] == b"FullYoung" and int(b[0]) < int(a[0])
    }
    return [
        float(ms) for n, name, ms in lines if n not in inner and not re.search(rb"ZWorker|VM Thread", name)
    ]


def events_of(data):
    return read_events(data if isinstance(data, bytes) else data.encode())


def pauses_of(data):
    return [event for event in events_of(data) if isinstance(event, Pause)]


def cycles_of(data):
    return [event for event in events_of(data) if type(event) is Work and event.cycles_ended]


def uptime(seconds):
    return f"[{seconds:.3f}s][info][gc] "


def wall(born_s=0, hours=0):
    def decorations(seconds):
        moment = datetime.fromtimestamp(NOON + born_s + seconds + hours * 3600, UTC)
        return f"[{moment:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + f"+{hours:02}00]{uptime(seconds)}"

    return decorations


def collections(first, last, head=uptime):
    """GC(n) ends at n + 1 seconds, takes n + 1 milliseconds, and follows 10 MiB of allocation."""
    return "".join(
        f"{head(n + 1)}GC({n}) Pause Young (Normal) (G1 Evacuation Pause) {12 if n else 10}M->2M(64M) {n + 1}.000ms\n"
        for n in range(first, last + 1)
    )


def life(last, head=uptime):
    return f"{head(0)}Using G1\n{collections(0, last, head)}"
