"""The lines of detail that one GC(n) gathers before the line that ends it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tgcview.events import gc

NUMBER = r"\d{1,12}[.,]\d{1,9}"
_N = r"(\d{1,15})"
_NODE = re.compile(rf"{_N}: {_N}->", re.ASCII)


def number(text: str) -> float:
    """Some JVMs write the decimal comma of their locale."""
    return float(text.replace(",", "."))


class Space(NamedTuple):
    """In bytes, or for G1 in regions."""

    before: int
    after: int
    capacity_before: int
    capacity: int


@dataclass(slots=True)
class Notes:
    began_at_line: int = 0
    """Of a pause whose end has not come."""
    cause: str | None = None
    spaces: dict[str, Space] = field(default_factory=dict)
    eden_by_node: tuple[tuple[int, int], ...] = ()
    phases: dict[str, float] = field(default_factory=dict)
    cpu_ms: tuple[float, float] | None = None
    threads: int | None = None
    tenure_age: int | None = None
    desired_survivor_bytes: int | None = None
    ages: dict[int, int] = field(default_factory=dict)
    tlabs: tuple[int, int, int, int] | None = None
    """Threads, refills, allocations outside, and bytes wasted."""
    references: dict[str, gc.References] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)


Take = Callable[[Notes, re.Match[str]], None]


def _regions(notes: Notes, found: re.Match[str]) -> None:
    name, before, after, target, nodes = found.groups("0")
    if name == "Eden" and nodes != "0":
        notes.eden_by_node = tuple((int(node), int(n)) for node, n in _NODE.findall(nodes)[:64])
    notes.spaces[name] = Space(int(before), int(after), 0, int(target))


def _generation(notes: Notes, found: re.Match[str]) -> None:
    name, before, was, after, capacity = found.groups()
    role = "old" if name in ("ParOldGen", "PSOldGen", "Tenured", "CMS") else "young"
    notes.spaces["metaspace" if name == "Metaspace" else role] = Space(
        int(before) << 10, int(after) << 10, int(was or capacity) << 10, int(capacity) << 10
    )


def _phase(notes: Notes, found: re.Match[str]) -> None:
    notes.phases[found[1]] = number(found[2])


def _numbered_phase(notes: Notes, found: re.Match[str]) -> None:
    # At debug level, the parts of a phase have its number too, and end before it.
    for part in [name for name in notes.phases if name.startswith(found[1][:8])]:
        del notes.phases[part]
    _phase(notes, found)


def _cpu(notes: Notes, found: re.Match[str]) -> None:
    notes.cpu_ms = (round(number(found[1]) * 1000), round(number(found[2]) * 1000))


def _workers(notes: Notes, found: re.Match[str]) -> None:
    notes.threads = int(found[1])


def _threshold(notes: Notes, found: re.Match[str]) -> None:
    notes.tenure_age = int(found[1])


def _desired(notes: Notes, found: re.Match[str]) -> None:
    notes.desired_survivor_bytes, notes.tenure_age = int(found[1]), int(found[2])


def _age(notes: Notes, found: re.Match[str]) -> None:
    notes.ages[int(found[1])] = int(found[2])


def _tlabs(notes: Notes, found: re.Match[str]) -> None:
    threads, refills, outside, *wasted = map(int, found.groups("0"))
    notes.tlabs = (threads, refills, outside, sum(wasted))


def _references(notes: Notes, found: re.Match[str]) -> None:
    kind = found[1].lower().replace("final", "finalizable")
    notes.references[kind] = gc.References(kind, int(found[2]), enqueued=int(found[3]))


def _reference_counts(notes: Notes, found: re.Match[str]) -> None:
    for kind, count in zip(("soft", "weak", "finalizable", "phantom"), found.groups()[1:], strict=True):
        seen = notes.references.get(kind)
        notes.references[kind] = (
            gc.References(kind, seen.candidates if seen else None, enqueued=int(count))
            if found[1] == "Enqueued"
            else gc.References(kind, int(count))
        )


def _exhausted(notes: Notes, found: re.Match[str]) -> None:
    notes.warnings.append(gc.EVACUATION_FAILURE)


class Detail(NamedTuple):
    pattern: re.Pattern[str]
    take: Take
    sure: re.Pattern[str] | None
    """A line that begins so and does not fit the pattern is damaged."""


def _table(*rows: tuple[str, str, Take, str]) -> dict[str, list[Detail]]:
    table: dict[str, list[Detail]] = {}
    for words, pattern, take, sure in rows:
        detail = Detail(re.compile(pattern, re.ASCII), take, re.compile(sure) if sure else None)
        for word in words.split():
            table.setdefault(word, []).append(detail)
    return table


DETAILS = _table(
    (
        "Eden Survivor Old Archive Humongous",
        rf"(\w+) regions: {_N}->{_N}(?:\({_N}\))?( \(.*\))?$",
        _regions,
        r"\w+ regions:",
    ),
    (
        "PSYoungGen: ParOldGen: PSOldGen: DefNew: Tenured: ParNew: CMS: Metaspace:",
        rf"(\w+): {_N}K(?:\({_N}K\))?->{_N}K\({_N}K\)",
        _generation,
        r"\w+: \d+K",
    ),
    (
        "Pre Merge Evacuate Post Other:",
        rf"((?:Pre |Post )?Evacuate (?:Optional )?Collection Set|Merge (?:Optional )?Heap Roots|Other)"
        rf": ({NUMBER}) ?ms$",
        _phase,
        "",
    ),
    (
        "Pre Marking Summary Adjust Compaction Post Forward Scavenge",
        rf"((?:Pre|Post) Compact|\w+ Phase|Adjust Roots|Adjust Pointers|Forward|Scavenge) ({NUMBER})ms$",
        _phase,
        "",
    ),
    ("Phase", rf"(Phase \d: [\w -]{{1,60}}) ({NUMBER})ms$", _numbered_phase, ""),
    ("User=", rf"User=({NUMBER})s Sys=({NUMBER})s Real={NUMBER}s$", _cpu, "User="),
    ("Using", rf"Using {_N} (?:of \d+ )?[Ww]orkers(?! of \d+ for marking)", _workers, ""),
    ("Using New", r"(?:Using|New) tenuring threshold:? (\d\d?) ", _threshold, ""),
    ("Desired", rf"Desired survivor size {_N} bytes, new threshold (\d\d?) ", _desired, ""),
    ("-", rf"- age +(\d\d?): +{_N} bytes,", _age, ""),
    (
        "TLAB",
        rf"TLAB totals: thrds: {_N} +refills: {_N} max: \d+ slow allocs: {_N} max \d+ waste: +\S+"
        rf" gc: {_N}B max: \d+B slow: {_N}B max: \d+B(?: fast: {_N}B)?",
        _tlabs,
        "TLAB totals",
    ),
    ("Soft: Weak: Final: Phantom:", rf"(\w+): {_N} encountered, \d+ discovered, {_N} enq", _references, ""),
    ("Soft Weak Final Phantom", rf"(\w+) References: +{_N} +\d+ +{_N}$", _references, ""),
    (
        "Encountered Enqueued Ref",
        rf"(\w+) +(?:references|Counts): Soft: {_N},? Weak: {_N},? Final: {_N},? Phantom: {_N}$",
        _reference_counts,
        "",
    ),
    ("To-space", "To-space exhausted$", _exhausted, ""),
)
"""By the first word of the message."""
