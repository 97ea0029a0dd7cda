"""long-pause: the worst outlier, split into its parts."""

from collections import defaultdict

from tgcview import units
from tgcview.analysis.columns import Kind, describe
from tgcview.analysis.evidence import LONG_MS, SLOW_MS
from tgcview.analysis.finding import Severity
from tgcview.analysis.rules.base import Result, RuleInput
from tgcview.events import causes
from tgcview.events.gc import Pause

_STOPPING, _UNEXPLAINED, _UNSPLIT = "stopping threads", "in no phase", "collecting"
_MANY_REFERENCES = 10_000
_SHORTER_GLOBALS = {
    "optthruput": "-Xgcpolicy:gencon needs few of them, and marks while the application runs.",
    **dict.fromkeys(("gencon", "optavgpause"), "-Xgcpolicy:balanced spreads the work over short pauses."),
    **dict.fromkeys(
        ("serial", "parallel", "cms"),
        "-XX:+UseG1GC in place of this collector spreads the work over short pauses.",
    ),
    "g1": "So does starting to mark sooner, with a higher -XX:G1ReservePercent (10 by default).",
    "shenandoah": "So do more -XX:ConcGCThreads.",
}


def check(data: RuleInput) -> Result | None:
    if not data.evidence.longest:
        return None
    length_ms, at, pause = data.evidence.longest
    usual_ms = data.summary.pause_p50_ms if (data.summary.pause_count or 0) >= 5 else None
    outlier = bool(usual_ms and length_ms >= max(SLOW_MS, 10 * usual_ms))
    if not outlier and length_ms < 1000:
        return None
    pause = data.with_phases(pause)
    parts = _parts(pause)
    what = describe(pause)[1] + (f" ({pause.cause})" if pause.cause else "")
    severity: Severity = "critical" if length_ms >= 10_000 else "warning" if length_ms >= LONG_MS else "info"
    main = parts[0][0] if parts and parts[0][1] >= length_ms / 2 else None
    facts = [f"Its type was {what}"]
    if outlier and usual_ms:
        facts[0] += (
            f", and it took {length_ms / usual_ms:,.0f} times the median pause of {units.millis(usual_ms)}"
        )
    if parts:
        facts.append("Its parts: " + ", ".join(f"{name} {units.millis(ms)}" for name, ms in parts[:8]))
    facts += _circumstances(pause)
    if (long := data.evidence.long).count > 1:
        facts.append(f"In all, {long.count:,} pauses took {LONG_MS} ms or more")
    return Result(
        severity,
        f"A pause of {units.millis(length_ms)} at {data.time(at)}{_mostly(pause, main)}",
        ". ".join(facts) + ".",
        _advice(data, pause, (main or "").lower()),
        (at - (length_ms - pause.duration_ms) / 1000, at + pause.duration_ms / 1000),
    )


def _mostly(pause: Pause, main: str | None) -> str:
    if main != _STOPPING and _waited(pause):
        return ", mostly off the CPU"
    if main in (None, _UNSPLIT):
        return ""
    return f", mostly {main}" if main in (_STOPPING, _UNEXPLAINED) else f", mostly in {main}"


def _waited(pause: Pause) -> bool:
    user_ms, system_ms, wall_ms = pause.cpu_times_ms or (0, 0, 0)
    return user_ms + system_ms < 0.5 * wall_ms


def _parts(pause: Pause) -> list[tuple[str, float]]:
    """The longest first."""
    parts: defaultdict[str, float] = defaultdict(float)
    for collection in pause.collections:
        for phase in collection.phases:
            parts["class unloading" if phase.name == "classunload" else phase.name] += phase.duration_ms
    resizing_ms = sum(resize.duration_ms or 0 for resize in pause.resizes)
    # A scavenge expands tenure as it goes, and its own time includes that.
    if parts and (twice_ms := sum(parts.values()) + resizing_ms - pause.duration_ms) > 0:
        parts[max(parts, key=parts.__getitem__)] -= min(twice_ms, resizing_ms)
    parts["resizing the heap"] = resizing_ms
    if any(collection.phases for collection in pause.collections):
        parts[_UNEXPLAINED] = pause.duration_ms - sum(parts.values())
    elif pause.safepoint:
        parts[_UNSPLIT] = pause.duration_ms - sum(parts.values())
    if pause.safepoint:
        parts[_STOPPING] = pause.safepoint.time_to_stop_ms
    return sorted((part for part in parts.items() if part[1] >= 0.001), key=lambda part: -part[1])


def _references(pause: Pause) -> dict[str, int]:
    found = ((each.kind, each.candidates or 0) for c in pause.collections for each in c.references)
    return {kind: count for kind, count in found if count >= _MANY_REFERENCES}


def _circumstances(pause: Pause) -> list[str]:
    facts = []
    if references := _references(pause):
        facts.append(f"It handled {', '.join(f'{n:,} {kind}' for kind, n in references.items())} references")
    if classes := sum(c.class_unloading.classes for c in pause.collections if c.class_unloading):
        facts.append(f"It unloaded {classes:,} {'class' if classes == 1 else 'classes'}")
    if cpu := pause.cpu_times_ms:
        facts.append(f"CPU time was {units.millis(cpu[0])} user and {units.millis(cpu[1])} system")
    return facts


def _advice(data: RuleInput, pause: Pause, main: str) -> str:
    user_ms, system_ms, _ = pause.cpu_times_ms or (pause.duration_ms, 0, 0)
    if main == _STOPPING:
        return "The collection was not the problem: see the finding on threads that are slow to stop."
    if system_ms > max(user_ms, pause.duration_ms / 2):
        return (
            "The time went to the kernel, as with swapping or the first touch of new heap pages. Check swap,"
            f" and make -Xms equal to -Xmx{data.for_vm('', ' with -XX:+AlwaysPreTouch')}."
        )
    if _waited(pause) or main == _UNEXPLAINED:
        return (
            "The collector was mostly waiting, not working. Check the host for CPU limits, swapping and a slow"
            " disk under the GC log."
        )
    if pause.cause in causes.BY_TOOL:
        return "A tool asked for it, as jcmd and jmap do for GC.run, a class histogram or a heap dump."
    if pause.cause in causes.EXPLICIT:
        flag = data.for_vm("-Xdisableexplicitgc", "-XX:+DisableExplicitGC")
        return f"System.gc() asked for it. {flag} ignores such calls."
    if data.exhausted_at is not None:
        return "The heap was full: see that finding first."
    if pause.cause in causes.METASPACE:
        return "Metaspace reached its threshold, not the heap. A higher -XX:MetaspaceSize puts that off."
    if sum(resize.duration_ms or 0 for resize in pause.resizes) >= pause.duration_ms / 3:
        return "Much of it went to resizing the heap, which an -Xms equal to -Xmx prevents."
    if "unloading" in main:
        return "Class loaders are created and dropped in large numbers. Reuse them."
    if "ref" in main or _references(pause):
        flag = ", and keep -XX:+ParallelRefProcEnabled on" * (data.policy in ("g1", "parallel", "cms"))
        return f"Each reference object is work for the collector. Use fewer of them and no finalizers{flag}."
    kind = describe(pause)[0]
    if kind is Kind.MINOR:
        return f"Much survived at once. {_shorter_copying(data)}"
    if kind is Kind.OTHER:
        more = data.for_vm("-Xtgc:rootscantime", "-Xlog:gc+phases=debug")
        return f"Such a pause is brief unless there are very many threads, classes or references. {more} shows which."
    better = _SHORTER_GLOBALS.get(data.policy, "")
    if kind is Kind.COMPACTING and not data.hotspot:
        return f"Compaction moves all live data. A larger -Xmx makes it rarer. {better}".strip()
    why = "A collection of the whole heap takes as long as there is live data."
    return f"{why} A larger -Xmx makes it rarer. {better}".strip()


def _shorter_copying(data: RuleInput) -> str:
    if data.policy == "g1":
        return "A lower -XX:MaxGCPauseMillis, with no -Xmn, makes G1 copy less at a time."
    if data.policy == "balanced":
        return "A lower -Xgc:targetPausetime, with no -Xmn, makes it copy less at a time."
    if data.hotspot or data.vm.concurrent_scavenge or data.vm.family == "simulated":
        return "A smaller -Xmn bounds the copying, at the price of more collections."
    return "-Xgc:concurrentScavenge does most of the copying while the application runs."
