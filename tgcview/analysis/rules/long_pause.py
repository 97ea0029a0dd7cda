"""long-pause: the worst outlier, split into its parts."""

from collections import defaultdict

from tgcview import units
from tgcview.analysis.columns import describe
from tgcview.analysis.evidence import SLOW_MS
from tgcview.analysis.finding import Severity
from tgcview.analysis.rules.case import Case, Result
from tgcview.events.gc import EXPLICIT_CAUSES, Pause

_STOPPING, _UNEXPLAINED = "stopping threads", "in no phase"
_MANY_REFERENCES = 10_000


def check(case: Case) -> Result | None:
    if not case.evidence.longest:
        return None
    length_ms, at, pause = case.evidence.longest
    usual_ms = case.summary.pause_p50_ms if (case.summary.pause_count or 0) >= 5 else None
    outlier = bool(usual_ms and length_ms >= max(SLOW_MS, 10 * usual_ms))
    if not outlier and length_ms < 1000:
        return None
    pause = case.in_full(pause)
    parts = _parts(pause)
    what = describe(pause)[1] + (f" ({pause.cause})" if pause.cause else "")
    severity: Severity = "critical" if length_ms >= 10_000 else "warning" if length_ms >= 200 else "info"
    main = parts[0][0] if parts and parts[0][1] >= length_ms / 2 else None
    facts = [f"It was a {what}"]
    if outlier and usual_ms:
        facts[0] += f", {length_ms / usual_ms:,.0f} times the median pause of {units.millis(usual_ms)}"
    if parts:
        facts.append("Its parts: " + ", ".join(f"{name} {units.millis(ms)}" for name, ms in parts[:8]))
    return Result(
        severity,
        f"A pause of {units.millis(length_ms)} at {case.time(at)}"
        + (
            f", mostly {main}" if main in (_STOPPING, _UNEXPLAINED) else f", mostly in {main}" if main else ""
        ),
        ". ".join([*facts, *_circumstances(pause)]) + ".",
        _advice(case, pause, (main or "").lower()),
        (at - (length_ms - pause.duration_ms) / 1000, at + pause.duration_ms / 1000),
    )


def _parts(pause: Pause) -> list[tuple[str, float]]:
    """The longest first."""
    parts: defaultdict[str, float] = defaultdict(float)
    for collection in pause.collections:
        for phase in collection.phases:
            parts["class unloading" if phase.name == "classunload" else phase.name] += phase.duration_ms
    for resize in pause.resizes:
        parts["resizing the heap"] += resize.duration_ms or 0
    if any(collection.phases for collection in pause.collections):
        parts[_UNEXPLAINED] = pause.duration_ms - sum(parts.values())
    elif pause.safepoint:
        parts["collecting"] = pause.duration_ms - sum(parts.values())
    if pause.safepoint:
        parts[_STOPPING] = pause.safepoint.time_to_stop_ms
    return sorted((part for part in parts.items() if part[1] >= 0.001), key=lambda part: -part[1])


def _references(pause: Pause) -> dict[str, int]:
    found = ((each.kind, each.candidates or 0) for c in pause.collections for each in c.references)
    return {kind: count for kind, count in found if count >= _MANY_REFERENCES}


def _cpu_ms(pause: Pause) -> tuple[float, float] | None:
    timed = [c for c in pause.collections if c.user_ms is not None]
    return (sum(c.user_ms or 0 for c in timed), sum(c.system_ms or 0 for c in timed)) if timed else None


def _circumstances(pause: Pause) -> list[str]:
    facts = []
    if references := _references(pause):
        facts.append(f"It handled {', '.join(f'{n:,} {kind}' for kind, n in references.items())} references")
    if classes := sum(c.class_unloading.classes for c in pause.collections if c.class_unloading):
        facts.append(f"It unloaded {classes:,} {'class' if classes == 1 else 'classes'}")
    if cpu := _cpu_ms(pause):
        facts.append(f"CPU time was {units.millis(cpu[0])} user and {units.millis(cpu[1])} system")
    return facts


def _advice(case: Case, pause: Pause, main: str) -> str:
    user_ms, system_ms = _cpu_ms(pause) or (pause.duration_ms, 0)
    if main == _STOPPING:
        return "The collection was not the problem: see the finding on threads that are slow to stop."
    if system_ms > max(user_ms, pause.duration_ms / 2):
        return (
            "The time went to the kernel, as with swapping or the first touch of new heap pages. Check swap,"
            f" and make -Xms equal to -Xmx{case.say('', ' with -XX:+AlwaysPreTouch')}."
        )
    if user_ms + system_ms < 0.6 * pause.duration_ms or main == _UNEXPLAINED:
        return (
            "The collector was mostly waiting, not working. Check the host for CPU limits, swapping and a slow"
            " disk under the GC log."
        )
    if pause.cause in EXPLICIT_CAUSES:
        flag = case.say("-Xdisableexplicitgc", "-XX:+DisableExplicitGC")
        return f"System.gc() asked for it. {flag} ignores such calls."
    if case.exhausted_at is not None:
        return "The heap was full: see that finding first."
    if "unloading" in main:
        return "Class loaders are made and dropped in numbers. Reuse them."
    if "ref" in main or _references(pause):
        flag = case.say("", ", or try -XX:+ParallelRefProcEnabled")
        return f"Each reference object is work for the collector. Use fewer of them and no finalizers{flag}."
    if any(collection.compaction for collection in pause.collections) and not case.hotspot:
        return "Compaction moves all live data. A larger -Xmx makes it rarer; -Xgcpolicy:balanced does it in steps."
    if all(collection.copying for collection in pause.collections):
        return case.say(
            "Much survived at once. -Xgc:concurrentScavenge does most of the copying while the application runs.",
            "Much survived at once. A smaller young generation (-XX:MaxGCPauseMillis under G1) bounds the copying.",
        )
    return case.say(
        "A global collection takes as long as there is live data to mark. -Xgcpolicy:gencon marks concurrently,"
        " and -Xgcpolicy:balanced spreads the work over short pauses.",
        "A full collection takes as long as there is live data. More room (-Xmx) makes it rarer, and"
        " -XX:+UseZGC does the work concurrently.",
    )
