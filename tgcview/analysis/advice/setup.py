"""The facts about a JVM that decide which options it takes."""

import math
import re
from dataclasses import dataclass

from tgcview.analysis.advice.options import GIB, rounded_down
from tgcview.events.vm import VmInfo

_COMPRESSED_HEAP_BYTES = {"hotspot": 31 * GIB, "openj9": 56 * GIB}
"""Above this, references take twice the room, so a somewhat larger heap holds less."""


@dataclass(frozen=True)
class Setup:
    vm: VmInfo
    native_bytes: int = 0
    """What the process uses outside the heap, if that is known."""
    young_bytes: int | None = None
    committed_bytes: int | None = None
    """The most that the heap was seen to take."""

    @property
    def heap_bytes(self) -> int | None:
        """The limit. A short HotSpot log does not give it, and it is then at least this."""
        return self.vm.max_heap_bytes or self.committed_bytes

    @property
    def hotspot(self) -> bool:
        return self.vm.family == "hotspot"

    @property
    def collector(self) -> str:
        return (self.vm.policy or "").lower()

    @property
    def java(self) -> int:
        """HotSpot's release. Where it is unknown, as in Java 11's log, advice keeps to what Java 8 has."""
        found = re.match(r"(?:1\.)?(\d{1,3})", self.vm.version or "")
        return int(found[1]) if found else 8

    @property
    def before_java_15(self) -> bool:
        """Whether that is certain. From Java 15, a log that gives the heap's limit gives the version too."""
        return self.java < 15 and bool(self.vm.version or self.vm.max_heap_bytes)

    @property
    def cpus(self) -> int | None:
        return min(
            (math.ceil(count) for count in (self.vm.cpus, self.vm.container_cpus) if count), default=None
        )

    @property
    def memory_bytes(self) -> int | None:
        """The container's limit, or else the machine's memory. A HotSpot log does not say which it gives."""
        return min(filter(None, (self.vm.container_limit_bytes, self.vm.physical_memory_bytes)), default=None)

    @property
    def fitting_heap_bytes(self) -> int | None:
        """The largest heap that leaves room for the rest of the process."""
        memory = self.memory_bytes
        return rounded_down(max(0, min(0.75 * memory, 0.9 * memory - self.native_bytes))) if memory else None

    def larger_heap(self, wanted_bytes: int) -> int | None:
        """As near to the wanted size as this JVM can go. None if that gains too little to be worth a restart."""
        now, compressed = self.heap_bytes or 0, _COMPRESSED_HEAP_BYTES.get(self.vm.family, math.inf)
        size = min(wanted_bytes, wanted_bytes if self.fitting_heap_bytes is None else self.fitting_heap_bytes)
        if now <= compressed + GIB and compressed < size < 1.5 * compressed and self.collector != "zgc":
            size = int(compressed)
        return size if size >= 1.1 * now else None
