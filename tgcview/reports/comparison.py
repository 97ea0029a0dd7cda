"""What changed from one report to another."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

import msgspec

from tgcview import units
from tgcview.analysis.evidence import LONG_MS
from tgcview.analysis.finding import SEVERITIES, Finding
from tgcview.reports.as_json import SCHEMA
from tgcview.reports.heap_changes import heap_changes
from tgcview.reports.measures import NOISE_PERCENT, Change, changes
from tgcview.reports.saved import Report

Outcome = Literal["better", "worse", "mixed", "same", "unknown"]
_FEW_PAUSES = 100
_VERDICT_WORDS: dict[Outcome, str] = {"better": "Better", "worse": "Worse", "mixed": "Mixed"}


class FindingChange(NamedTuple):
    """The worst finding of one id on each side."""

    id: str
    before: Finding | None
    after: Finding | None

    @property
    def word(self) -> str:
        if not self.before or not self.after:
            return "went" if self.before else "came"
        return "worsened" if self.rise > 0 else "eased" if self.rise < 0 else "stayed"

    @property
    def rise(self) -> int:
        """Steps of severity gained. An info finding counts the same as none."""
        return _rank(self.after) - _rank(self.before)


class Comparison:
    def __init__(self, before: Report, after: Report) -> None:
        self.before, self.after = before, after
        self.changes = {change.measure.id: change for change in changes(before.summary, after.summary)}
        self.heaps = heap_changes(before, after)
        self.only_heaps = bool(self.heaps) and None in (before.summary.pause_count, after.summary.pause_count)
        """The heaps decide. Where there are pauses too, a holder's growth is shown but not judged."""
        old, new = _worst(before), _worst(after)
        finding_changes = (FindingChange(id, old.get(id), new.get(id)) for id in {**new, **old})
        self.finding_changes = sorted(
            finding_changes, key=lambda change: (change.word == "stayed", -abs(change.rise))
        )

    @cached_property
    def _deciding(self) -> tuple[list[Change], list[FindingChange]]:
        fewest = min(side.summary.pause_count or 0 for side in (self.before, self.after))
        length = "pause_p50_ms" if fewest < _FEW_PAUSES else "pause_p99_ms"
        names = [
            "gc_overhead_percent",
            length if self._judgement(length) else "pause_max_ms",
            "pause_ms_per_gib",
        ]
        moved = [self.changes[name] for name in names if self._judgement(name) in ("better", "worse")]
        judged = self.before.judged and self.after.judged
        return moved, [change for change in self.finding_changes if change.rise and judged]

    @property
    def outcome(self) -> Outcome:
        if (heaps := self.heaps) and self.only_heaps:
            unknown = not (heaps.whole and heaps.has_trees)
            return "unknown" if unknown else "worse" if heaps.grown else "better" if heaps.shrunk else "same"
        moved, finding_changes = self._deciding
        ways = {change.judgement == "worse" for change in moved} | {
            change.rise > 0 for change in finding_changes
        }
        if not ways:
            return "same" if self._judgement("gc_overhead_percent") else "unknown"
        if len(ways) > 1 and (worse := self._overhead_decides()) is not None:
            ways = {worse}
        return "mixed" if len(ways) > 1 else "worse" if True in ways else "better"

    def _overhead_decides(self) -> bool | None:
        """Whether it got worse, if the time paused moved so far that only a failure or long pauses outweigh it."""
        moved, finding_changes = self._deciding
        overhead = self.changes.get("gc_overhead_percent")
        if not overhead or overhead not in moved:
            return None
        low, high = sorted((overhead.before or 0, overhead.after or 0))
        worse = overhead.judgement == "worse"
        failure = any(
            (change.rise > 0) != worse
            and max(_rank(change.before), _rank(change.after)) == len(SEVERITIES) - 1
            for change in finding_changes
        )
        long = any(
            change.judgement != overhead.judgement
            and change.measure.id != "pause_ms_per_gib"
            and max(lengths := (change.before or 0, change.after or 0)) >= max(LONG_MS, 3 * min(lengths))
            for change in moved
        )
        return worse if high >= max(2 * low, low + 5) and not failure and not long else None

    @property
    def verdict(self) -> str:
        if self.heaps and self.only_heaps:
            return self.heaps.verdict
        if self.outcome == "unknown":
            return "There are no pause figures that both sides have."
        if self.outcome == "same":
            return (
                f"About the same: time paused and the pauses' length are within {NOISE_PERCENT}% or too close to"
                " matter, and no warning came or went."
            )
        moved, finding_changes = self._deciding
        parts = [f"{c.measure.label} {c.measure.write(c.before)} → {c.measure.write(c.after)}" for c in moved]
        findings = [f"{change.id} {change.word}" for change in finding_changes]
        return f"{_VERDICT_WORDS[self.outcome]}: {'; '.join(filter(None, (', '.join(findings), ', '.join(parts))))}."

    def settings(self) -> list[tuple[str, str, str]]:
        """The settings that both sides give, and that differ."""
        before, after = self.before.vm, self.after.vm
        rows = [
            (label, write(old), write(new))
            for label, field, write in _SETTINGS
            if (old := getattr(before, field)) is not None
            and (new := getattr(after, field)) is not None
            and not _same(old, new, write)
        ]
        if before.arguments and after.arguments:
            gone, come = _only(before.arguments, after.arguments), _only(after.arguments, before.arguments)
            for option in {**gone, **come}:
                rows.append((option, gone.get(option, units.ABSENT), come.get(option, units.ABSENT)))
        return rows

    def caveats(self) -> Iterator[str]:
        sides = (("Before", self.before), ("After", self.after))
        load = self.changes.get("allocated_bytes_per_s")
        if load and abs(load.percent or 0) > 2 * NOISE_PERCENT:
            yield (
                f"The load differs: allocation went from {units.rate(load.before)} to {units.rate(load.after)}."
                " To judge the collector's settings, go by the figures per GiB allocated."
            )
        families = [side.vm.family for _, side in sides]
        if "simulated" in families:
            which = (
                "Both sides come"
                if families[0] == families[1]
                else f"{sides[families.index('simulated')][0]} comes"
            )
            yield f"{which} from the simulated VM, not from a real JVM."
        elif all(families) and families[0] != families[1]:
            differently = (
                "lay out and dump objects" if self.only_heaps else "log pauses and count collections"
            )
            yield f"The two VMs {differently} in different ways."
        yield from self.heaps.caveats() if self.heaps else ()
        if few := [name for name, side in sides if 0 < (side.summary.pause_count or 0) < _FEW_PAUSES]:
            which = "Both sides have" if len(few) > 1 else f"{few[0]} has"
            yield f"{which} under {_FEW_PAUSES} pauses, so p99 is just the longest, and the verdict goes by p50."
        for name, side in sides:
            if side.summary.pause_count is None and not self.heaps:
                yield f"{name} has no pause times. Give its GC log."
            if not side.judged:
                yield f"{name} was written by a tgcview that had no findings, so they are left out of the verdict."

    def data(self) -> dict[str, object]:
        return {
            "schema": SCHEMA,
            "outcome": self.outcome,
            "verdict": self.verdict,
            "changes": {
                id: {
                    "before": _short(change.before),
                    "after": _short(change.after),
                    "percent": _short(change.percent),
                    "judgement": change.judgement,
                }
                for id, change in self.changes.items()
            },
            "findings": {
                word: [change.id for change in self.finding_changes if change.word == word]
                for word in ("came", "went", "worsened", "eased", "stayed")
            },
            "culprits": msgspec.to_builtins(self.heaps.grown if self.heaps else ()),
            "heap": self.heaps.data() if self.heaps else None,
            "caveats": list(self.caveats()),
            "before": self.before.data,
            "after": self.after.data,
        }

    def _judgement(self, id: str) -> str | None:
        return self.changes[id].judgement if id in self.changes else None


_SETTINGS: tuple[tuple[str, str, Any], ...] = (
    ("VM", "family", str),
    ("version", "version", str),
    ("policy", "policy", str),
    ("heap limit", "max_heap_bytes", units.size),
    ("initial heap", "initial_heap_bytes", units.size),
    ("region size", "region_bytes", units.size),
    ("GC threads", "gc_threads", str),
    ("CPUs", "cpus", str),
    ("container limit", "container_limit_bytes", units.size),
)
_NOT_COMPARED = (
    "-Xverbosegclog",
    "-Xtgc",
    "-Xlog",
    "-XX:+PrintGC",
    "-Xmx",
    "-Xms",
    "-XX:MaxHeapSize",
    "-XX:InitialHeapSize",
)
"""Logging options do not matter here, and the heap's sizes have rows of their own."""


def _same(old: Any, new: Any, write: Any) -> bool:
    """Each collector rounds the same -Xmx in its own way."""
    return bool(write(old) == write(new) or (write is units.size and abs(new - old) <= 0.02 * old))


def _only(these: tuple[str, ...], others: tuple[str, ...]) -> dict[str, str]:
    """The -X options that the others lack, by name. The last of a name is the one that counts."""
    known = set(others)
    return {
        re.sub(r"(?<=^-XX:)[+-]|=.*|(?<!^-XX):.*|\d+[kmgtKMGT]?$", "", argument): argument
        for argument in these
        if argument.startswith("-X") and argument not in known and not argument.startswith(_NOT_COMPARED)
    }


def _rank(finding: Finding | None) -> int:
    return SEVERITIES.index(finding.severity) if finding else 0


def _worst(report: Report) -> dict[str, Finding]:
    worst: dict[str, Finding] = {}
    if report.crash:
        worst["crash"] = Finding(
            "crash",
            "critical",
            report.crash,
            "The figures cover only the time before it.",
            "Read the VM's dumps.",
        )
    for finding in sorted(report.findings, key=_rank, reverse=True):
        worst.setdefault(finding.id, finding)
    return worst


def _short(value: float | None) -> float | None:
    return None if value is None else round(value, 6)
