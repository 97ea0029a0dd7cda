"""The rules of --fail-on."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import asdict

from tgcview.analysis.caveats import latest_diagnosis
from tgcview.analysis.finding import SEVERITIES, Severity
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.summary import Summary
from tgcview.errors import TgcviewError

_NOT_NUMBERS = ("start", "end", "collections", "allocation_is_estimate")
FIELDS = [name for name in Summary.__struct_fields__ if name not in _NOT_NUMBERS]
_CYCLES = {
    "gencon": ("scavenge", "global"),
    "optthruput": ("global",),
    "optavgpause": ("global",),
    "balanced": ("partial gc", "global mark phase", "global garbage collect"),
    "hotspot": ("young", "mixed", "full", "concurrent"),
}
"""The cycles that each collector has. One that never ran counts as zero, and any other name is an error."""
_OPERATORS: dict[str, Callable[[float, float], bool]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_BOUND = re.compile(r"([^<>=]+)([<>]=?)\s*((?:\d+\.?\d*|\.\d+)(?:e\d\d?)?)", re.ASCII | re.IGNORECASE)
_EXAMPLE = "'pause_p99_ms>50'"


@dataclass(frozen=True)
class SeverityGate:
    text: str
    severity: Severity

    def broken(self, snapshot: Snapshot) -> str | None:
        """Says why the gate fails. Raises TgcviewError if there is no finding and no GC data to judge by."""
        least = SEVERITIES.index(self.severity)
        found = [finding for finding in snapshot.findings if SEVERITIES.index(finding.severity) >= least]
        # A crash is a finding only with its hs_err file, but it always counts as critical.
        for run in snapshot.runs:
            for crash in (incident for _, incident in run.incidents if incident.kind == "crash"):
                also = ", ".join(dict.fromkeys(finding.id for finding in found if finding.id != "crash"))
                return f"crash (critical): {crash.title}{also and f'; also {also}'}"
        diagnosed = latest_diagnosis(snapshot)
        if not found and diagnosed and diagnosed.unanswered:
            raise TgcviewError(f"Cannot check --fail-on '{self.text}': the VM answered no probe.")
        no_gc_data = snapshot.overall.pause_count is None and snapshot.overall.collections is None
        if not found and no_gc_data and not diagnosed and not _has_whole_dumps(self, snapshot):
            raise TgcviewError(
                f"Cannot check --fail-on '{self.text}': the source showed nothing of the collector."
                " Give a GC log, or a JVM whose log or counters you may read."
            )
        if not found:
            _refuse_to_pass_unseen(self.text, snapshot, needs_pauses=not diagnosed and not no_gc_data)
            return None
        others = ", ".join(dict.fromkeys(finding.id for finding in found if finding.id != found[0].id))
        return f"{found[0].id} ({found[0].severity}): {found[0].title}{others and f'; also {others}'}"


@dataclass(frozen=True)
class Bound:
    text: str
    field: str
    sign: str
    limit: float

    def broken(self, snapshot: Snapshot) -> str | None:
        """Says why the gate fails. Raises TgcviewError if the source lacks the figure."""
        value = self._value(snapshot)
        if _OPERATORS[self.sign](value, self.limit):
            return f"{self.field} is {value}"
        _refuse_to_pass_unseen(self.text, snapshot, needs_pauses=not snapshot.overall.collections)
        return None

    def _value(self, snapshot: Snapshot) -> float:
        summary = snapshot.overall
        known: dict[str, float]
        if self.field in FIELDS:
            known = {name: value for name in FIELDS if (value := getattr(summary, name)) is not None}
            # A diagnosis is about the time that it watched, so the pauses before its log may be unknown.
            if snapshot.logged_pauses and latest_diagnosis(snapshot):
                known = asdict(snapshot.logged_pauses) | known
        else:
            known = {f"collections.{cycle}": count for cycle, count in cycles(snapshot).items()}
        if self.field not in known:
            instead = f" It has {', '.join(list(known)[:12])}." if known else " Give a GC log."
            raise TgcviewError(
                f"Cannot check --fail-on '{self.text}': the source has no {self.field}.{instead}"
            )
        return known[self.field]


def _refuse_to_pass_unseen(rule: str, snapshot: Snapshot, needs_pauses: bool) -> None:
    """A JVM that is watched can show that it had no pause. A log with none shows only that it has none."""
    watched = snapshot.status.traits.live or bool(snapshot.process or snapshot.counters)
    if lost := snapshot.lost:
        cause = f"not all of {lost.file} could be read."
    elif not needs_pauses or watched or snapshot.overall.pause_count:
        return
    elif snapshot.overall.pause_count is None:
        cause = "the log's tags leave out the pauses. Start the JVM with -Xlog:gc*"
    elif snapshot.limited:
        cause = "there is no pause between --since and --until."
    else:
        cause = "the log has no pause. The JVM had not collected yet, or logs its collections elsewhere."
    raise TgcviewError(f"Cannot check --fail-on '{rule}': {cause}")


def _has_whole_dumps(gate: SeverityGate, snapshot: Snapshot) -> bool:
    """Whether there are heap dumps to judge by. One that was cut short may have lost the holder that grew."""
    if cut := [heap.name for heap in snapshot.heaps if not heap.complete]:
        raise TgcviewError(f"Cannot check --fail-on '{gate.text}': {cut[0]} was cut short.")
    return bool(snapshot.heaps)


def parse(text: str) -> SeverityGate | Bound:
    word = text.strip()
    for severity in SEVERITIES:
        if word.lower() == severity:
            return SeverityGate(text, severity)
    if word in FIELDS or re.fullmatch(r"collections\.[\w ]+", word):
        raise TgcviewError(
            f"--fail-on {word} has no limit. Quote the rule, or the shell takes the >: {_EXAMPLE}."
        )
    match = _BOUND.fullmatch(word)
    if not match:
        raise TgcviewError(
            f"--fail-on '{text}' is not a rule. Give info, warning, critical, or a figure, one of > >= < <= and"
            f" a plain number, as in {_EXAMPLE}."
        )
    field = match[1].strip().removeprefix("summary.")
    if field not in FIELDS and not re.fullmatch(r"collections\..+", field):
        raise TgcviewError(
            f"--fail-on '{text}' names no figure. Choose from {', '.join(FIELDS)}, collections.TYPE."
        )
    return Bound(text, field, match[2], float(match[3]))


def cycles(snapshot: Snapshot) -> dict[str, int]:
    """Finished cycles by type, with a zero for each that could have happened."""
    possible = [
        cycle
        for run in snapshot.runs
        if run.vm and run.summary.collections is not None
        for cycle in _CYCLES.get(run.vm.family) or _CYCLES.get(run.vm.policy or "", ())
    ]
    return dict.fromkeys(possible, 0) | (snapshot.overall.collections or {})
