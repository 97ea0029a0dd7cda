"""The detail lines of one GC(n), gathered until the line that ends it."""

import re
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from tgcview.events import gc
from tgcview.events.base import Record

NUMBER = r"\d{1,12}[.,]\d{1,9}"
_N = r"(\d{1,15})"
_NODE = re.compile(rf"{_N}: {_N}->", re.ASCII)


def number(text: str) -> float:
    """Some JVMs write the decimal comma of their locale."""
    return float(text.replace(",", "."))


class Space(Record, frozen=True):
    """In bytes, or for G1 in regions."""

    before: int
    after: int
    capacity_before: int
    capacity: int


class Details(msgspec.Struct, gc=False):
    began_at_line: int = 0
    """The first line of a pause that has not ended yet."""
    cause: str | None = None
    spaces: dict[str, Space] = {}
    eden_by_node: tuple[tuple[int, int], ...] = ()
    phases: dict[str, float] = {}
    cpu_ms: tuple[float, float] | None = None
    threads: int | None = None
    tenure_age: int | None = None
    desired_survivor_bytes: int | None = None
    ages: dict[int, int] = {}
    tlabs: tuple[int, int, int, int] | None = None
    """Threads, refills, allocations outside, and bytes wasted."""
    references: dict[str, gc.References] = {}
    reference_ms: float | None = None
    warnings: list[str] = []
    text: list[str] = []


Fields = tuple[str, ...]
"""The groups of a line's pattern, with "" for one that is absent."""
Take = Callable[[Details, Fields], None]


def _regions(details: Details, fields: Fields) -> None:
    name, before, after, target, nodes = fields
    if nodes and name == "Eden":
        details.eden_by_node = tuple((int(node), int(n)) for node, n in _NODE.findall(nodes)[:64])
    details.spaces[name] = Space(int(before), int(after), 0, int(target) if target else 0)


def _generation(details: Details, fields: Fields) -> None:
    name, before, was, after, capacity = fields
    role = "old" if name in ("ParOldGen", "PSOldGen", "Tenured", "CMS") else "young"
    if name == "Metaspace":
        # With only one size in brackets, as in early releases of Java 11, that is the reserved one.
        role, capacity = "metaspace", capacity if was else "0"
    details.spaces[role] = Space(
        int(before) << 10, int(after) << 10, int(was or capacity) << 10, int(capacity) << 10
    )


def _z_metaspace(details: Details, fields: Fields) -> None:
    details.spaces["metaspace"] = Space(0, int(fields[0]) << 20, 0, int(fields[1] or 0) << 20)


def _phase(details: Details, fields: Fields) -> None:
    details.phases[fields[0]] = float(fields[1].replace(",", "."))


def _numbered_phase(details: Details, fields: Fields) -> None:
    # At debug level, the parts of a phase have its number too, and end before it.
    for part in [name for name in details.phases if name.startswith(fields[0][:8])]:
        del details.phases[part]
    _phase(details, fields)


def _cpu(details: Details, fields: Fields) -> None:
    details.cpu_ms = (round(number(fields[0]) * 1000), round(number(fields[1]) * 1000))


def _workers(details: Details, fields: Fields) -> None:
    details.threads = int(fields[0])


def _threshold(details: Details, fields: Fields) -> None:
    details.tenure_age = int(fields[0])


def _desired(details: Details, fields: Fields) -> None:
    details.desired_survivor_bytes, details.tenure_age = int(fields[0]), int(fields[1])


def _age(details: Details, fields: Fields) -> None:
    details.ages[int(fields[0])] = int(fields[1])


def _tlabs(details: Details, fields: Fields) -> None:
    threads, refills, outside, *wasted = (int(field or 0) for field in fields)
    details.tlabs = (threads, refills, outside, sum(wasted))


def _references(details: Details, fields: Fields) -> None:
    kind = fields[0].lower().replace("final", "finalizable")
    details.references[kind] = gc.References(kind, int(fields[1]), enqueued=int(fields[2]))


def _reference_counts(details: Details, fields: Fields) -> None:
    for kind, count in zip(("soft", "weak", "finalizable", "phantom"), fields[1:], strict=True):
        seen = details.references.get(kind)
        details.references[kind] = (
            gc.References(kind, seen.candidates if seen else None, enqueued=int(count))
            if fields[0] == "Enqueued"
            else gc.References(kind, int(count))
        )


def _reference_time(details: Details, fields: Fields) -> None:
    details.reference_ms = number(fields[0])


def _exhausted(details: Details, fields: Fields) -> None:
    details.warnings.append(gc.EVACUATION_FAILURE)


class DetailPattern(NamedTuple):
    pattern: re.Pattern[str]
    take: Take
    sure: re.Pattern[str] | None
    """A line that starts like this but does not match `pattern` is damaged."""


def _table(*rows: tuple[str, str, Take, str]) -> dict[str, list[DetailPattern]]:
    table: dict[str, list[DetailPattern]] = {}
    for words, pattern, take, sure in rows:
        detail = DetailPattern(re.compile(pattern, re.ASCII), take, re.compile(sure) if sure else None)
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
    (
        "Metaspace:",
        r"Metaspace: (\d{1,9})M used(?:, \d+M capacity)?(?:, (\d{1,9})M committed)?",
        _z_metaspace,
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
    ("Reference", rf"Reference Processing:? ({NUMBER}) ?ms$", _reference_time, ""),
    ("To-space", "To-space exhausted$", _exhausted, ""),
)
"""By the first word of the message."""
