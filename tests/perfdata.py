"""Makes hsperfdata files, and readings of them."""

import struct

from tgcview.formats.perfdata import Counters
from tgcview.sources.jvm.hotspot.state import State

MIB = 1 << 20
STARTED_S = 1_700_000_000.0


def file_of(counters, order="<", accessible=True):
    entries = b""
    for name, value in counters.items():
        label = name.encode() + b"\0"
        label += bytes(-(20 + len(label)) % 8)
        data = struct.pack(f"{order}q", value) if isinstance(value, int) else value.encode() + b"\0junk"
        kind, items = (b"J", 0) if isinstance(value, int) else (b"B", len(data))
        data += bytes(-len(data) % 8)
        at = 20 + len(label)
        entries += struct.pack(f"{order}iiic3xi", at + len(data), 20, items, kind, at) + label + data
    head = struct.pack(
        f"{order}4Biiqii", order == "<", 2, 0, accessible, 32 + len(entries), 0, 0, 32, len(counters)
    )
    return b"\xca\xfe\xc0\xc0" + head + entries


def serial(uptime_s, young=(), full=(), *, old_mib=10, cause="Allocation Failure", running=False):
    """The Serial collector after these pauses, each a start in seconds and a length in milliseconds."""
    numbers = {"sun.os.hrt.frequency": 10**6, "sun.gc.generation.0.spaces": 3, "sun.gc.tlab.alloc": 2 * MIB}
    for number, pauses in enumerate((young, full)):
        start_s, ms = pauses[-1] if pauses else (0, 0)
        begun = running and number == 1
        figures = {
            "invocations": len(pauses) + begun,
            "time": round(1000 * sum(ms for _, ms in pauses)),
            "lastEntryTime": round((uptime_s if begun else start_s) * 10**6),
            "lastExitTime": round(start_s * 10**6 + ms * 1000),
        }
        numbers |= {f"sun.gc.collector.{number}.{name}": value for name, value in figures.items()}
    for space, used, size in (
        ("0.space.0", 3, 16),
        ("0.space.1", 1, 2),
        ("0.space.2", 0, 2),
        ("1.space.0", old_mib, 44),
    ):
        sizes = {"used": used, "capacity": size, "maxCapacity": size}
        numbers |= {f"sun.gc.generation.{space}.{name}": round(mib * MIB) for name, mib in sizes.items()}
    numbers |= {"sun.gc.generation.0.maxCapacity": 20 * MIB, "sun.gc.generation.1.maxCapacity": 44 * MIB}
    texts = {"sun.gc.policy.name": "Copy:MSC", "sun.gc.lastCause": cause}
    return State(Counters(numbers, texts), STARTED_S + uptime_s, STARTED_S)
