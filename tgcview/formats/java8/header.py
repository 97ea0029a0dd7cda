"""The lines that begin a log file from Java 7u40 on: the JVM's version, the machine's memory and the flags."""

import re
from typing import Any, Literal

from tgcview.events.masking import mask_argument
from tgcview.events.vm import VmInfo
from tgcview.units import last_size

UNKNOWN_VERSION = "1.8 or earlier"
LINE = re.compile(
    r"VM \(\S{1,60}\) for \S{1,40} JRE (?:\([^()]{1,80}\) )?\((?P<version>1\.[4-8]\.[^()]{1,80})\)"
    r"|Memory: \d+k page, physical (?P<memory_kib>\d{1,13})k"
    r"|CommandLine flags: (?P<flags>-XX:.*)"
    r"|GC log file created (?:.*\.(?P<file_number>\d{1,9})$)?",
    re.ASCII,
)
_POLICIES = {
    "-XX:+UseG1GC": "G1",
    "-XX:+UseShenandoahGC": "Shenandoah",
    "-XX:+UseConcMarkSweepGC": "CMS",
    "-XX:+UseParallelGC": "Parallel",
    "-XX:+UseParallelOldGC": "Parallel",
    "-XX:+UseSerialGC": "Serial",
    "-XX:+UseParNewGC": "Serial",
}
"""The first that is given decides."""
_FIGURES = {
    "max_heap_bytes": "-XX:MaxHeapSize=",
    "initial_heap_bytes": "-XX:InitialHeapSize=",
    "gc_threads": "-XX:ParallelGCThreads=",
    "concurrent_threads": "-XX:ConcGCThreads=",
    "region_bytes": "-XX:G1HeapRegionSize=",
}
_MAX_FLAGS = 1000


class Header:
    def __init__(self) -> None:
        self.facts: dict[str, Any] = {}
        """Fields of VmInfo."""
        self.rotated = False
        """The JVM says that it began this file because the one before was full."""
        self.file_number: int | None = None

    @property
    def at_startup(self) -> bool:
        return "version" in self.facts and not self.rotated

    @property
    def previous_file_number(self) -> int | None:
        if self.file_number is None:
            return None
        count = last_size(self.facts.get("arguments", ()), "-XX:NumberOfGCLogFiles=")
        return self.file_number - 1 if self.file_number else count - 1 if count else None

    def is_ended_by(self, line: re.Match[str]) -> bool:
        """Whether that line begins the header of another file."""
        return not (line["memory_kib"] or line["flags"] or (line["version"] and not self.facts))

    def read(self, line: re.Match[str]) -> None:
        if line["version"]:
            self.facts["version"] = line["version"]
        elif line["memory_kib"]:
            self.facts["physical_memory_bytes"] = int(line["memory_kib"]) << 10
        elif line["flags"]:
            self._read_flags(re.split(" (?=-XX:)", line["flags"].strip())[:_MAX_FLAGS])
        else:
            self.rotated, self.file_number = True, int(line["file_number"]) if line["file_number"] else None

    def _read_flags(self, flags: list[str]) -> None:
        self.facts["arguments"] = tuple(map(mask_argument, flags))
        if policy := next((policy for flag, policy in _POLICIES.items() if flag in flags), None):
            self.facts["policy"] = policy
        for name, prefix in _FIGURES.items():
            if figure := last_size(flags, prefix):
                self.facts[name] = figure

    def vm(
        self,
        time_s: float | None,
        offset_s: int | None,
        clock: Literal["uptime", "none"] | None,
        policy: str | None,
    ) -> VmInfo:
        """`policy` is what the pauses show. It counts only where the flags are not known."""
        facts: dict[str, Any] = {"version": UNKNOWN_VERSION, "policy": policy, **self.facts}
        return VmInfo("hotspot", time_s, utc_offset_s=offset_s, clock=clock, **facts)
