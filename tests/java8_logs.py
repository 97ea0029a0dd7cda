"""Logs from before Java 9: real ones, and lines to make others from."""

from datetime import UTC, datetime, timedelta

from tests.corpus import DATA, read
from tests.logs import only
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Skipped
from tgcview.formats.stream import read_events

FOLDER = DATA / "java8"
NAMES = sorted(path.name.removesuffix(".log.gz") for path in FOLDER.glob("*.log.gz"))
HEADER = (
    'OpenJDK 64-Bit Server VM (25.402-b06) for linux-amd64 JRE (1.8.0_402-b06), built on Jan 17 2024 by "b"\n'
    "Memory: 4k page, physical 8388608k(1048576k free), swap 0k(0k free)\n"
    "CommandLine flags: -XX:MaxHeapSize=104857600 -XX:NumberOfGCLogFiles=3 -XX:+UseParallelGC \n"
)
_START = datetime(2026, 3, 1, 12, tzinfo=UTC)


def real(name):
    return read(FOLDER / f"{name}.log.gz")


def uptime(seconds):
    return f"{seconds:.3f}: "


def dated(started_s=0, with_uptime=True):
    def stamp(seconds):
        date = f"{_START + timedelta(seconds=started_s + seconds):%Y-%m-%dT%H:%M:%S.%f}"[:-3]
        return f"{date}+0000: {uptime(seconds) if with_uptime else ''}"

    return stamp


def young(first, last, stamp=uptime):
    """Pause n begins at 10n seconds, and takes n ms."""
    return "".join(
        f"{stamp(10 * n)}[GC (Allocation Failure) [PSYoungGen: 9216K->1024K(10240K)] 19456K->11264K(40960K),"
        f" {n / 1000:.7f} secs] [Times: user=0.01 sys=0.00, real=0.01 secs] \n"
        for n in range(first, last + 1)
    )


def rotated(number, first, last, stamp=uptime):
    return (
        f"2026-03-01 12:00:00 GC log file created /logs/gc.log.{number}\n{HEADER}{young(first, last, stamp)}"
    )


def works(events):
    return [event for event in events if isinstance(event, Work)]


def pauses(text):
    return only(Pause, read_events(text.encode() if isinstance(text, str) else text))


def skipped(text):
    return [(each.line, each.reason) for each in only(Skipped, read_events(text.encode()))]
