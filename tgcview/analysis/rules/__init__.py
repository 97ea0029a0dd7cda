"""One rule for each finding. The thresholds and their sources are in docs/findings.md."""

from collections.abc import Callable

from tgcview.analysis.finding import SEVERITIES, Finding
from tgcview.analysis.rules import (
    container,
    exhaustion,
    explicit,
    fragmentation,
    leak,
    long_pause,
    native,
    overhead,
    percolation,
    safepoint,
    starvation,
    tenuring,
)
from tgcview.analysis.rules.base import Result, RuleInput

RULES: dict[str, Callable[[RuleInput], Result | None]] = {
    "heap-exhausted": exhaustion.check,
    "container-limit": container.check,
    "leak": leak.check,
    "native-growth": native.check,
    "explicit-gc": explicit.check,
    "fragmentation": fragmentation.check,
    "premature-tenuring": tenuring.check,
    "percolation": percolation.check,
    "gc-starved": starvation.check,
    "slow-safepoint": safepoint.check,
    "long-pause": long_pause.check,
    "gc-overhead": overhead.check,
}
"""Causes come before their symptoms, which is the order of findings of one severity."""
IDS = list(RULES)


def worst_first(finding: Finding) -> tuple[int, int, int]:
    return -SEVERITIES.index(finding.severity), IDS.index(finding.id), -finding.run


def examine(data: RuleInput) -> list[Finding]:
    findings, clock = [], data.run.clock
    for name, check in RULES.items():
        if found := check(data):
            data.found[name] = found.severity
            start, end = map(clock.dated, found.span) if found.span else (None, None)
            findings.append(Finding(name, *found[:4], start=start, end=end, span=found.span))
    return findings
