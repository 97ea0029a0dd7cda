"""Javacores: the VM's settings, heap, native memory by category, threads and loaders, and why it dumped."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from tgcview.events.masking import COMMAND, mask_argument
from tgcview.events.vm import HeapSample, Incident, MemoryCategory, MemorySample, VmInfo
from tgcview.formats.base import Dump
from tgcview.formats.dump_messages import incident_of, time_in, time_in_name
from tgcview.formats.javacore_history import JavacoreHistory
from tgcview.formats.javacore_off_heap import JavacoreOffHeap
from tgcview.formats.threads.javacore import JavacoreThreads
from tgcview.formats.threads.reader import DAMAGED
from tgcview.formats.verbosegc.header import SIMULATED
from tgcview.units import last_size

MAX_ROWS = 2000
"""The most memory categories, VM arguments or problems that are kept."""
MAX_DEPTH = 32
MAX_ARGUMENT = 4096
"""Characters kept of an argument."""

_HEADER = re.compile(r"^[ \t\ufeff]{0,16}0SECTION[ \t]++TITLE subcomponent", re.M)
_CATEGORY = re.compile(
    r"[| ]*+(?:\+--)?(.{1,200}?): (\d{1,3}(?:,\d{3}){0,6}) bytes? / (\d{1,20}) allocations?", re.A
)
_REGION = re.compile(r"(?:0x\w++\s++){3}0x([0-9A-Fa-f]{1,16})\s++.{0,40}(Nursery|Tenured) Region")
_SINGLE_ROWS = {
    *("1TISIGINFO", "1TIDATETIME", "1TIDATETIMEUTC", "1TIFILENAME", "3XHNUMCPUS", "2CITARGETCPU"),
    *("1CIJAVAVERSION", "1CISTARTTIME", "1CIPROCESSID", "1STHEAPSPACE", "1STHEAPTOTAL", "1STHEAPINUSE"),
}
_LIMITS = ("Memory Limit", "CPU Quota", "CPU Period")


def is_javacore(head: bytes) -> bool:
    return _HEADER.search(head[: 1 << 16].decode(errors="replace")) is not None


def read_javacore(lines: Iterable[str]) -> Dump:
    reader = JavacoreReader()
    for line in lines:
        reader.feed(line)
    return reader.finish()


@dataclass
class _Node:
    line: int
    name: str
    size: int
    allocations: int
    children: list["_Node"] = field(default_factory=list)


class _Damaged(Exception):
    """A line number and a reason."""


def _category(node: _Node) -> MemoryCategory:
    if not node.children:
        return MemoryCategory(node.name, node.size, node.size, node.allocations)
    # Threads go on allocating while the rows are written, so the sum may be off by a little.
    listed = sum(child.size for child in node.children) % 2**64
    if abs(node.size - listed) > max(2**16, node.size // 100):
        raise _Damaged(node.line, f"the memory categories under {node.name} do not add up")
    *named, last = node.children
    if last.name != "Other" or last.children:
        return MemoryCategory(node.name, node.size, 0, node.allocations, (*map(_category, node.children),))
    return MemoryCategory(node.name, node.size, last.size, node.allocations, (*map(_category, named),))


class JavacoreReader:
    def __init__(self) -> None:
        self._line = 0
        self._titles = 0
        self._section = ""
        self._rows: dict[str, tuple[int, str]] = {}
        self._arguments: list[str] = []
        self._argument: str | None = None
        self._regions: dict[str, list[int]] = {"Nursery": [], "Tenured": []}
        self._path: list[_Node] = []
        self._roots: list[_Node] = []
        self._categories = 0
        self._tree_ended = self._tree_damaged = False
        self._threads, self._threads_ended = JavacoreThreads(), False
        self._off_heap, self._history = JavacoreOffHeap(), JavacoreHistory()
        self._problems: list[tuple[int, str]] = []

    def feed(self, line: str) -> None:
        self._line += 1
        tag, _, text = line.strip(" \t\r\ufeff").partition(" ")
        text = text.lstrip()
        if tag == "0SECTION":
            self._tree_ended |= self._section == "NATIVEMEMINFO"
            self._threads_ended |= self._section == "THREADS" and self._titles == 1 and "TITLE" not in text
            self._section = text[:32].partition(" ")[0]
            self._titles += self._section == "TITLE"
            if self._titles > 1 and self._section == "TITLE":
                self._problem(self._line, "another javacore starts here; give each as a file of its own")
        if self._titles != 1:
            return
        if self._section == "THREADS":
            self._threads.feed(self._line, line, tag, text)
        elif self._section in ("MEMINFO", "CLASSES"):
            self._off_heap.feed(line)
        # The file may end in the middle of an argument, so one counts only when a line follows it.
        if self._argument is not None and len(self._arguments) < MAX_ROWS:
            masked = mask_argument(self._argument)
            self._arguments.append(masked if len(masked) <= MAX_ARGUMENT else f"{masked[:MAX_ARGUMENT]}...")
        self._argument = text if tag == "2CIUSERARG" else None
        if tag in _SINGLE_ROWS:
            self._rows.setdefault(tag, (self._line, text[:MAX_ARGUMENT]))
        elif tag == "3CICGRPINFO" and (name := text.partition(" : ")[0]) in _LIMITS:
            self._rows[name] = self._line, text[:MAX_ARGUMENT]
        elif tag == "3STHSTTYPE":
            self._history.add_row(text)
        elif tag == "1STHEAPREGION" and (region := _REGION.match(text)):
            if len(self._regions[region[2]]) < MAX_ROWS:
                self._regions[region[2]].append(int(region[1], 16))
        elif tag.endswith("MEMUSER") and text.strip("| ") and not self._tree_damaged:
            self._category_row(tag.removesuffix("MEMUSER"), text)

    def _category_row(self, level: str, text: str) -> None:
        depth = int(level) - 1 if re.fullmatch(r"[1-9][0-9]?", level) else MAX_DEPTH
        row = _CATEGORY.fullmatch(text)
        self._categories += 1
        if row is None or depth > len(self._path) or depth >= MAX_DEPTH or self._categories > MAX_ROWS:
            limits = f"at most {MAX_ROWS:,} rows, {MAX_DEPTH} deep"
            self._problem(self._line, f"damaged memory category ({limits}); the tree is left out")
            self._tree_damaged = True
            return
        node = _Node(self._line, row[1], int(row[2].replace(",", "")), int(row[3]))
        (self._path[depth - 1].children if depth else self._roots).append(node)
        self._path[depth:] = [node]

    def _problem(self, line: int, reason: str) -> None:
        if len(self._problems) < MAX_ROWS:
            self._problems.append((line, reason))

    def finish(self) -> Dump:
        time_s = self._time("1TIDATETIME")
        path = self._text("1TIFILENAME").partition(":")[2].strip()
        pid = self._number("1CIPROCESSID", r": (\d{1,20}) \(")
        if pid is None and (named := re.search(r"\.\d{8}\.\d{6}\.(\d{1,10})\.\d{4}\.txt$", path)):
            pid = int(named[1])
        started_s = self._time("1CISTARTTIME")
        memory = self._memory(time_s)
        events = self._vm(time_s), self._heap(time_s), memory, self._incident(time_s, path)
        # The simulated VM's waits are modelled, and a ThreadDump does not mark that.
        real = not self._text("1CIJAVAVERSION").startswith(SIMULATED)
        threads = self._threads.event(time_s, self._threads_ended) if real else None
        for line in self._threads.damaged_lines:
            self._problem(line, DAMAGED)
        off_heap = self._off_heap.events(time_s, memory) if real else ()
        found = tuple(
            event for event in (*events, self._history.event(time_s), threads, *off_heap) if event is not None
        )
        return Dump(found, time_s, pid, started_s, tuple(sorted(set(self._problems))))

    def _text(self, tag: str) -> str:
        return self._rows.get(tag, (0, ""))[1]

    def _time(self, tag: str) -> float | None:
        time_s = time_in(self._text(tag))
        if time_s is None and tag in self._rows:
            self._problem(self._rows[tag][0], "damaged date")
        return time_s

    def _number(self, tag: str, pattern: str) -> int | None:
        found = re.search(pattern, self._text(tag), re.ASCII)
        return int(found[1]) if found else None

    def _last(self, prefix: str) -> str | None:
        values = (text.removeprefix(prefix) for text in reversed(self._arguments) if text.startswith(prefix))
        return next(values, None)

    def _vm(self, time_s: float | None) -> VmInfo:
        limit = self._number("Memory Limit", r": (\d{1,20}) bytes")
        quota, period = (self._number(name, r": (\d{1,20}) micro") for name in _LIMITS[1:])
        utc_s = self._time("1TIDATETIMEUTC")
        offset_s = None if time_s is None or utc_s is None else round(time_s - utc_s)
        generational = self._text("1STHEAPSPACE").endswith("Generational")
        command = self._last(COMMAND)
        version = self._text("1CIJAVAVERSION")
        return VmInfo(
            "simulated" if version.startswith(SIMULATED) else "openj9",
            version=version.removeprefix(SIMULATED) or None,
            policy="gencon" if generational else self._last("-Xgcpolicy:"),
            max_heap_bytes=last_size(self._arguments, "-Xmx", "-XX:MaxHeapSize="),
            initial_heap_bytes=last_size(self._arguments, "-Xms", "-XX:InitialHeapSize="),
            cpus=self._number("2CITARGETCPU", r": (\d{1,6})$") or self._number("3XHNUMCPUS", r": (\d{1,6})$"),
            # Without a limit, cgroup v1 gives a number just under 2^63.
            container_limit_bytes=limit if limit and limit < 2**62 else None,
            container_cpus=quota / period if quota and period else None,
            arguments=tuple(self._arguments),
            workload=command,
            utc_offset_s=offset_s if offset_s is not None and abs(offset_s) < 86_400 else None,
        )

    def _heap(self, time_s: float | None) -> HeapSample | None:
        tags = ("1STHEAPTOTAL", "1STHEAPINUSE")
        total, used = (self._number(tag, r":\s*+(\d{1,20}) \(0x") for tag in tags)
        if total is None or used is None or used > total:
            for tag in self._rows.keys() & tags[:1]:
                self._problem(self._rows[tag][0], "damaged heap totals")
            return None
        if time_s is None:
            return None
        nursery, tenure = self._regions["Nursery"], self._regions["Tenured"]
        if len(nursery) != 2 or sum(nursery) + sum(tenure) != total:
            return HeapSample(time_s, used, total)
        # The VM counts the empty survivor space, the smaller half of the nursery, as in use.
        used = max(0, used - min(nursery))
        return HeapSample(
            time_s, used, total, nursery_total_bytes=sum(nursery), tenure_total_bytes=sum(tenure)
        )

    def _memory(self, time_s: float | None) -> MemorySample | None:
        # A category's own bytes come after its children, so part of a tree would show them wrong.
        if not self._tree_ended:
            # Java 6 has no such section; its javacores go on to the heap.
            if self._section in ("", "TITLE", "GPINFO", "ENVINFO", "NATIVEMEMINFO"):
                self._problem(self._line, "the javacore ends before its memory categories are complete")
            return None
        if self._tree_damaged or not self._roots:
            return None
        try:
            return MemorySample(time_s, tuple(map(_category, self._roots)))
        except _Damaged as damage:
            self._problem(*damage.args)
            return None

    def _incident(self, time_s: float | None, path: str) -> Incident | None:
        cause = self._text("1TISIGINFO")
        if not cause:
            return None
        time_s = time_in_name(path) or time_s
        requested = cause.startswith("Dump Requested By User")
        incident = Incident(time_s, "dump", "Dump on request") if requested else incident_of(cause, time_s)
        return replace(incident, paths=(path,) if path else ())
