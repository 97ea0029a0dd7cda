"""The lines of -Xlog:safepoint, which come when the threads run again."""

import re

from msgspec.structs import replace

from tgcview.events import causes
from tgcview.events.gc import Safepoint
from tgcview.formats.hotspot.details import NUMBER

SAFEPOINT = re.compile(
    r'Safepoint "(\w{1,80})", Time since last: -?\d+ ns, Reaching safepoint: (\d{1,16}) ns,'
    r" (?:Cleanup: \d+ ns, )?(?:At safepoint: (\d{1,16}) ns, )?(?:[A-Za-z ]+: \d+ ns, ){0,3}"
    r"Total: (\d{1,16}) ns(?:, Threads: (\d{1,9}) runnable, \d+ total)?",
    re.ASCII,
)
STOPPED = re.compile(
    rf"Total time for which application threads were stopped: ({NUMBER}) seconds,"
    rf" Stopping threads took: ({NUMBER}) seconds$",
    re.ASCII,
)
ENTERING = re.compile("Entering safepoint region: (.{0,80})")
"""Before Java 13, this names the operation of the next STOPPED line."""
_OF_A_COLLECTOR = (
    "G1",
    "Parallel",
    "Serial",
    "Gen",
    "CGC",
    "CMS",
    "Collect",
    "Z",
    "XMark",
    "XReloc",
    "Shenandoah",
)
_CHECKS = re.compile("Verify|Rendezvous|Zombie")
"""These operations of a collector are not logged as pauses."""
_TYPES = {
    "CollectForAllocation": "young",
    "FailedAllocation": "young",
    "G1IncCollectionPause": "young",
    "G1TryInitiateConcMark": "young",
    "FullConcurrent": "young",
    "FullGC": "full",
    "Degenerated": "degenerated",
    "Metadata": "metadata",
    "Remark": "remark",
    "Cleanup": "cleanup",
}
"""By a part of the operation's name."""


def collection_type(operation: str) -> str:
    """What the operation sets out to do. A young collection may turn out mixed or full, which it does not show."""
    if operation in causes.ON_REQUEST:
        return "full"
    return next((kind for part, kind in _TYPES.items() if part in operation), "cycle step")


def without_pause(safepoint: Safepoint, stood_still_ms: float | None = None) -> Safepoint:
    """A collector's safepoint has no pause in the log if another thread had just collected, or tags are off."""
    operation = safepoint.operation or ""
    if not operation.startswith(_OF_A_COLLECTOR):
        return safepoint
    collects = not _CHECKS.search(operation)
    return replace(safepoint, for_collector=True, pause_ms=stood_still_ms if collects else None)
