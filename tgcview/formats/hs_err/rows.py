"""Keeps the few lines of a crash report that are needed. Its environment variables are never among them."""

import re

from tgcview.formats.hs_err.heap import HeapRows
from tgcview.formats.nmt import SummaryReader

_MAX_LINE, _MAX_OPTIONS_LINE, _MAX_BANNER, _MAX_FRAMES = 1000, 1 << 16, 100, 100
_NAMED = re.compile(
    r"(Command Line|jvm_args|java_command|[Tt]ime|timezone|elapsed time|Current thread|siginfo|Stack|Memory|CPU"
    r"|rlimit|MemAvailable|SwapFree|CommitLimit|Committed_AS|Virtual Size|Resident Set Size|TotalPageFile size"
    r"|Heap address|heap address|CPUs|Heap Initial Capacity|Heap Max Capacity|Heap Region Size|Parallel Workers"
    r"|Total number of mappings|active_processor_count|cpu_quota|cpu_period|memory_limit|memory_usage|cache_usage"
    r"|/proc/sys/vm/max_map_count)(?:_in_bytes)?[: ]"
)
_OPTIONS = ("Command Line", "jvm_args", "java_command")
_PARTS = {
    "Native frames:": "native",
    "Java frames:": "java",
    "Current CompileTask:": "compiling",
    "Java Threads:": "threads",
    "Dynamic libraries:": "mappings",
    "Environment Variables:": "environment",
    "/proc/sys/vm/max_map_count": "max_map_count",
}
_MAPPING = re.compile(r"[0-9a-f]{8,16}-[0-9a-f]{8,16} ")


class Rows:
    def __init__(self) -> None:
        self.banner: list[str] = []
        self.named: dict[str, list[str]] = {}
        """The first few lines that begin with each name, without it."""
        self.parts: dict[str, list[str]] = {}
        self.java_threads = self.mappings = 0
        self.heap, self.native_memory = HeapRows(), SummaryReader()
        self.has_system_part = False
        self._part = "banner"

    def add(self, line: str) -> None:
        text = line.strip()
        part = next((name for start, name in _PARTS.items() if text.startswith(start)), None)
        if self._part == "banner" and (text.startswith("#") or not text):
            self.banner += [text[1:_MAX_LINE].strip()][: _MAX_BANNER - len(self.banner)]
        # Some log shippers drop blank lines.
        elif part or not text or text.startswith("-----") or self._part == "banner":
            self._part = part or ""
        elif self._part == "environment":
            return
        elif self._part == "threads":
            self.java_threads += " JavaThread " in text
        elif self._part == "mappings":
            self.mappings += bool(_MAPPING.match(text))
        elif self._part and len(kept := self.parts.setdefault(self._part, [])) < _MAX_FRAMES:
            kept.append(text[:_MAX_LINE])
        if (found := _NAMED.match(text)) and len(values := self.named.setdefault(found[1], [])) < 3:
            values.append(
                text[found.end() : _MAX_OPTIONS_LINE if found[1] in _OPTIONS else _MAX_LINE].strip()
            )
        self.has_system_part |= text.startswith("---------------  S Y S T E M")
        self.heap.add(text[:_MAX_LINE])
        self.native_memory.read_line(0, text)

    def find(self, name: str, pattern: str = "(.*)") -> str | None:
        """The pattern's group, in the first line of that name which has it."""
        found = (re.search(pattern, text, re.ASCII) for text in self.named.get(name, ()))
        return next((each[1] for each in found if each), None)

    def number(self, name: str, pattern: str = r"^(\d{1,19})$") -> int | None:
        text = self.find(name, pattern)
        return None if text is None else int(text)

    def size(self, name: str, before: str = "^") -> int | None:
        """Without a unit it is in bytes."""
        if (text := self.find(name, rf"{before}(\d{{1,19}} ?[kKMG]?)")) is None:
            return None
        return int(text.rstrip(" kKMG")) << {"k": 10, "K": 10, "M": 20, "G": 30}.get(text[-1], 0)
