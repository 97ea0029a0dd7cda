"""The JVM's version, collector and sizes, from the first lines of its log."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from tgcview.events.vm import VmInfo

SIZE = r"(?:\d{1,9}M|\d{1,12}K|\d{1,6}G|\d{1,15}B|\d{1,3}T)"
"""Small enough that any sum of sizes fits in 64 bits."""
_POLICIES = {
    "G1": "G1",
    "Parallel": "Parallel",
    "Serial": "Serial",
    "The Z Garbage Collector": "ZGC",
    "Shenandoah": "Shenandoah",
    "Concurrent Mark Sweep": "CMS",
    "Epsilon": "Epsilon",
    "Epsilon GC": "Epsilon",
}
STARTUP = re.compile(
    rf"Using ({'|'.join(_POLICIES)})$|Initializing The Z Garbage Collector$|CardTable entry size: \d+$"
    rf"|Heap region size: {SIZE}$|Heuristics ergonomically sets -XX|Min heap equals to max heap"
)
"""Messages that a JVM logs only at startup."""

SAFEPOINT_STARTS = ('Safepoint "', "Total time for which application threads")

_FACTS = re.compile(
    r"Version: (?P<version>\d\S{0,100}) \(\w+\)$|CPUs: (?P<host_cpus>\d{1,6}) total, (?P<cpus>\d{1,6}) available$"
    rf"|Memory: (?P<physical_memory_bytes>{SIZE})$|(?:Heap )?Max Capacity: (?P<max_heap_bytes>{SIZE})(?:\(100%\))?$"
    rf"|(?:Heap )?Initial Capacity: (?P<initial_heap_bytes>{SIZE})$|Heap [Rr]egion [Ss]ize: (?P<region>{SIZE})$"
    r"|(?:Parallel Workers|GC Workers(?: Max)?): (?P<gc_threads>\d{1,6})\b|NUMA Nodes: (?P<numa_nodes>\d{1,6})$"
    r"|(?:Concurrent Workers|GC Workers for Young Generation): (?P<concurrent_threads>\d{1,6})\b"
    r"|NUMA Support: (?P<no_numa>Disabled)$|Heap address: \w+, size: (?P<reserved>\d{1,12}) MB",
    re.ASCII,
)


_SHIFTS = {"B": 0, "K": 10, "M": 20, "G": 30, "T": 40}


def size(text: str) -> int:
    return int(text[:-1]) << _SHIFTS[text[-1]]


def is_about_the_jvm(message: str) -> bool:
    """Whether this message, or one that differs only in its digits, describes the JVM or its startup."""
    return message.startswith("Using ") or bool(_FACTS.match(message) or STARTUP.match(message))


@dataclass
class Header:
    facts: dict[str, Any] = field(default_factory=dict)
    """Fields of VmInfo."""
    region_bytes: int | None = None
    changed: bool = False
    has_gc_tag: bool = False
    """The line that names the collector was logged, and it has the same tag as the line of each pause."""

    def read(self, message: str) -> bool:
        if policy := message.startswith("Using ") and _POLICIES.get(message[6:]):
            self.learn("policy", policy)
            self.has_gc_tag = True
        elif not (found := _FACTS.match(message)) or not (name := found.lastgroup):
            return False
        elif name == "region":
            self.region_bytes = size(found[name])
            self.learn("region_bytes", self.region_bytes)
        elif name == "no_numa":
            self.learn("numa_nodes", 0)
        elif name == "reserved":
            self.learn("max_heap_bytes", int(found[name]) << 20)
        else:
            value = found[name]
            if name == "cpus":
                self.learn("host_cpus", int(found["host_cpus"]))
            self.learn(name, value if name == "version" else size(value) if "bytes" in name else int(value))
        return True

    def learn(self, name: str, value: object) -> None:
        if name not in self.facts:
            self.facts[name], self.changed = value, True

    def vm(
        self, time_s: float | None, offset_s: int | None, clock: Literal["uptime", "none"] | None
    ) -> VmInfo:
        self.changed = False
        return VmInfo(
            "hotspot",
            time_s,
            utc_offset_s=offset_s,
            clock=clock,
            may_lack_pauses=not self.has_gc_tag,
            **self.facts,
        )
