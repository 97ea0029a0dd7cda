"""One rule for each finding. The thresholds and their sources are in docs/findings.md."""

from collections.abc import Callable

from tgcview.analysis.finding import SEVERITIES, Finding
from tgcview.analysis.rules import (
    buffers,
    code_cache,
    container,
    crash,
    exhaustion,
    explicit,
    finalizers,
    fragmentation,
    holder_growth,
    jni,
    leak,
    loaders,
    long_pause,
    metaspace,
    native,
    native_gc,
    overhead,
    pause_growth,
    percolation,
    safepoint,
    starvation,
    tenuring,
    threads,
)
from tgcview.analysis.rules.base import Result, RuleInput
from tgcview.analysis.rules.sites import with_site
from tgcview.analysis.rules.wording import written

RULES: dict[str, Callable[[RuleInput], Result | None]] = {
    "crash": crash.check,
    "deadlock": threads.deadlock,
    "heap-exhausted": exhaustion.check,
    "container-limit": container.check,
    "lock-contention": threads.contention,
    "thread-growth": threads.growth,
    "busy-thread": threads.busy_thread,
    "loader-growth": loaders.check,
    "buffer-growth": buffers.check,
    "metaspace-growth": metaspace.check,
    "finalizer-backlog": finalizers.check,
    "holder-growth": holder_growth.check,
    "leak": leak.check,
    "native-growth": native.check,
    "native-memory-gc": native_gc.check,
    "code-cache-full": code_cache.check,
    "explicit-gc": explicit.check,
    "jni-critical": jni.check,
    "fragmentation": fragmentation.check,
    "premature-tenuring": tenuring.check,
    "percolation": percolation.check,
    "gc-starved": starvation.check,
    "slow-safepoint": safepoint.check,
    "pause-growth": pause_growth.check,
    "long-pause": long_pause.check,
    "gc-overhead": overhead.check,
}
"""Causes come before their symptoms, which is the order of findings of one severity."""
IDS = list(RULES)


def worst_first(finding: Finding) -> tuple[int, int, int]:
    return -SEVERITIES.index(finding.severity), IDS.index(finding.id), -finding.run


def examine(data: RuleInput) -> list[Finding]:
    results = {}
    for name, check in RULES.items():
        if found := check(data):
            data.found[name], results[name] = found.severity, with_site(data, found)
    names = sorted(results, key=lambda name: -SEVERITIES.index(results[name].severity))
    findings = []
    for name, (advice, options) in zip(names, written(data, [results[n].advice for n in names]), strict=True):
        severity, title, evidence, _, span, culprits = results[name]
        start, end = map(data.run.clock.dated, span) if span else (None, None)
        findings.append(
            Finding(name, severity, title, evidence, advice, 0, start, end, span, options, culprits)
        )
    return findings
