"""The detail lines that are understood. The digits are limited, so that any sum fits in 64 bits."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tgcview.formats.hotspot import details
from tgcview.formats.hotspot.details import NUMBER, Details
from tgcview.formats.hotspot.line_shapes import LineShape

Take = Callable[[Details, str, LineShape], None]
_N = r"(\d{1,15})"
_KIB = r"(\d{1,12})K"
_COUNT = r"(\d{1,8})"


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
        rf"(\w+) regions: {_COUNT}->{_COUNT}(?:\({_COUNT}\))?( \(.*\))?$",
        details.take_regions,
        r"\w+ regions:",
    ),
    (
        "PSYoungGen: ParOldGen: PSOldGen: DefNew: Tenured: ParNew: CMS: Metaspace:",
        rf"(\w+): {_KIB}(?:\({_KIB}\))?->{_KIB}\({_KIB}\)",
        details.take_generation,
        r"\w+: \d+K",
    ),
    (
        "Pre Merge Evacuate Post Other:",
        rf"((?:Pre |Post )?Evacuate (?:Optional )?Collection Set|Merge (?:Optional )?Heap Roots|Other)"
        rf": ({NUMBER}) ?ms$",
        details.take_phase,
        "",
    ),
    (
        "Pre Marking Summary Adjust Compaction Post Forward Scavenge",
        rf"((?:Pre|Post) Compact|\w+ Phase|Adjust Roots|Adjust Pointers|Forward|Scavenge) ({NUMBER})ms$",
        details.take_phase,
        "",
    ),
    (
        "Metaspace:",
        r"Metaspace: (\d{1,9})M used(?:, \d+M capacity)?(?:, (\d{1,9})M committed)?",
        details.take_z_metaspace,
        "",
    ),
    ("Phase", rf"(Phase \d: [\w -]{{1,60}}) ({NUMBER})ms$", details.take_numbered_phase, ""),
    ("User=", rf"User=({NUMBER})s Sys=({NUMBER})s Real={NUMBER}s$", details.take_cpu, "User="),
    ("Using", rf"Using {_N} (?:of \d+ )?[Ww]orkers(?! of \d+ for marking)", details.take_workers, ""),
    ("Using New", r"(?:Using|New) tenuring threshold:? (\d\d?) ", details.take_threshold, ""),
    ("Desired", rf"Desired survivor size {_N} bytes, new threshold (\d\d?) ", details.take_desired, ""),
    ("-", rf"- age +(\d\d?): +{_N} bytes,", details.take_age, ""),
    (
        "TLAB",
        rf"TLAB totals: thrds: {_N} +refills: {_N} max: \d+ slow allocs: {_N} max \d+ waste: +\S+"
        rf" gc: {_N}B max: \d+B slow: {_N}B max: \d+B(?: fast: {_N}B)?",
        details.take_tlabs,
        "TLAB totals",
    ),
    (
        "Soft: Weak: Final: Phantom:",
        rf"(\w+): {_N} encountered, \d+ discovered, {_N} enq",
        details.take_references,
        "",
    ),
    ("Soft Weak Final Phantom", rf"(\w+) References: +{_N} +\d+ +{_N}$", details.take_references, ""),
    (
        "Encountered Enqueued Ref",
        rf"(\w+) +(?:references|Counts): Soft: {_N},? Weak: {_N},? Final: {_N},? Phantom: {_N}$",
        details.take_reference_counts,
        "",
    ),
    ("Reference", rf"Reference Processing:? ({NUMBER}) ?ms$", details.take_reference_time, ""),
    ("To-space", "To-space exhausted$", details.take_exhausted, ""),
)
"""By the first word of the message."""
