"""long-pause: the worst stop, split into its parts."""

from collections import defaultdict

from tgcview import units
from tgcview.analysis import stop_causes
from tgcview.analysis.advice.intents import Sizes, Switch
from tgcview.analysis.advice.log_options import log_option
from tgcview.analysis.advice.options import rounded_down
from tgcview.analysis.columns import Kind, describe
from tgcview.analysis.evidence import LONG_MS
from tgcview.analysis.finding import Severity
from tgcview.analysis.rules import heap_remedies, remedies
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.analysis.stop_causes import SLOW_MS, Cause
from tgcview.analysis.totals.stopped import Stop
from tgcview.events.gc import Pause

_STOPPING, _UNEXPLAINED, _UNSPLIT = "stopping threads", "in no phase", "collecting"
_AROUND = "at the safepoint outside the collection"
_MANY_REFERENCES = 10_000
_SLOWEST_COPYING = 50 << 10
"""Bytes a millisecond. One thread copies small objects at about ten times this."""
_MOSTLY = {
    Cause.STARVED: "mostly off the CPU",
    Cause.STOPPING: "mostly stopping threads",
    Cause.LOG: "mostly outside the collection",
    Cause.SAFEPOINT: "mostly outside the collection",
    Cause.REFERENCES: "mostly for references",
    Cause.IDLE: "while idle",
}


def check(data: RuleInput) -> Result | None:
    stopped = data.totals.stopped
    if not (stop := stopped.longest):
        return None
    if stop.cause is Cause.IDLE:
        # Nobody waits for an idle collection, so a shorter pause under load matters more.
        others = (
            each for each in stopped.longest_by_cause.values() if each.cause not in (Cause.IDLE, Cause.OWN)
        )
        stop = max(
            (each for each in others if each.length_ms >= LONG_MS), default=stop, key=lambda s: s.length_ms
        )
    length_ms, at = stop.length_ms, stop.at
    usual_ms = data.summary.pause_p50_ms if (data.summary.pause_count or 0) >= 5 else None
    outlier = bool(usual_ms and length_ms >= max(SLOW_MS, 10 * usual_ms))
    if not outlier and length_ms < 1000:
        return None
    severity: Severity = "critical" if length_ms >= 10_000 else "warning" if length_ms >= LONG_MS else "info"
    if stop.cause is Cause.IDLE and length_ms < 1000:
        severity = "info"
    times = ""
    if outlier and usual_ms:
        times = (
            f", and it took {length_ms / usual_ms:,.0f} times the median pause of {units.millis(usual_ms)}"
        )
    began = at - (stop.safepoint.time_to_stop_ms / 1000 if stop.safepoint else 0)
    span, length = (began, began + length_ms / 1000), f"{units.millis(length_ms)} at {data.time(at)}"
    if not stop.pause:
        operation = stop.safepoint and stop.safepoint.operation
        where = f"the safepoint {operation}" if operation else "a safepoint that the log does not name"
        return Result(
            severity,
            f"The application stood still for {length}, in {where}",
            f"No GC figure includes it{times}. Stopping the threads took"
            f" {units.millis(stop.parts.get(Cause.STOPPING, 0))} of it.",
            remedies.BY_CAUSE[stop.cause](data),
            span,
        )
    pause = data.with_phases(stop.pause)
    parts = _parts(pause, length_ms)
    main = parts[0][0] if parts and parts[0][1] >= length_ms / 2 else ""
    facts = [f"Its type was {describe(pause)[1]}{f' ({pause.cause})' if pause.cause else ''}{times}"]
    if parts:
        facts.append("Its parts: " + ", ".join(f"{name} {units.millis(ms)}" for name, ms in parts[:8]))
    facts += _circumstances(pause)
    if (long := data.evidence.long).count > 1:
        facts.append(f"In all, {long.count:,} pauses took {LONG_MS} ms or more")
    mostly = _MOSTLY.get(stop.cause) or {"": "", _UNSPLIT: "", _UNEXPLAINED: f"mostly {main}"}.get(
        main, f"mostly in {main}"
    )
    title = f"A pause of {length}{mostly and f', {mostly}'}"
    return Result(severity, title, ". ".join(facts) + ".", _advice(data, stop, pause, main.lower()), span)


def _parts(pause: Pause, length_ms: float) -> list[tuple[str, float]]:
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
        parts[_AROUND] = length_ms - pause.duration_ms - parts[_STOPPING]
    return sorted((part for part in parts.items() if part[1] >= 0.001), key=lambda part: -part[1])


def _circumstances(pause: Pause) -> list[str]:
    facts = []
    if many := [
        f"{n:,} {kind}" for kind, n in stop_causes.references(pause).items() if n >= _MANY_REFERENCES
    ]:
        facts.append(f"It handled {', '.join(many)} references")
    if classes := sum(c.class_unloading.classes for c in pause.collections if c.class_unloading):
        facts.append(f"It unloaded {classes:,} {'class' if classes == 1 else 'classes'}")
    if cpu := pause.cpu_times_ms:
        facts.append(f"CPU time was {units.millis(cpu[0])} user and {units.millis(cpu[1])} system")
    return facts


def _advice(data: RuleInput, stop: Stop, pause: Pause, main: str) -> Advice:
    user_ms, system_ms, _ = pause.cpu_times_ms or (pause.duration_ms, 0, 0)
    whole = (Sizes(initial=data.vm.max_heap_bytes),)
    if remedy := remedies.BY_CAUSE.get(stop.cause):
        return remedy(data)
    if system_ms > max(user_ms, pause.duration_ms / 2):
        return Advice(
            "The time went to the kernel, as with swapping or the first touch of new heap pages. Check swap.",
            (*whole, Switch.PRE_TOUCH),
            "Then take all of the heap at start-up: {}.",
        )
    if data.exhausted_at is not None:
        return heap_remedies.HEAP_WAS_FULL
    if sum(resize.duration_ms or 0 for resize in pause.resizes) >= pause.duration_ms / 3:
        return Advice("Much of it went to resizing the heap.", whole, "A fixed size prevents that: {}.")
    if main == _UNEXPLAINED:
        return Advice(
            "The collector was mostly waiting. Check the host for CPU limits, swapping and a slow disk."
        )
    if "unloading" in main:
        return Advice("Class loaders are created and dropped in large numbers. Reuse them.")
    kind = describe(pause)[0]
    if kind is Kind.OTHER:
        more = data.for_vm("-Xtgc:rootscantime", log_option(data.vm, "gc+phases=debug"))
        return Advice(
            f"Such a pause is brief unless there are very many threads, classes or references. {more} shows which."
        )
    return _shorter_copying(data, pause) if stop.cause is Cause.YOUNG else _shorter_globals(data)


def _survived_bytes(pause: Pause, young_bytes: float | None) -> float | None:
    last = pause.collections[-1] if pause.collections else None
    if last and last.copying and (copied := last.copying.flipped_bytes + (last.copying.tenured_bytes or 0)):
        return copied
    if last and last.before and last.after and young_bytes:
        return max(0, young_bytes - (last.before.used_bytes - last.after.used_bytes))
    return None


def _shorter_copying(data: RuleInput, pause: Pause) -> Advice:
    text, now = f"Much survived at once.{_one_cpu(data)}", heap_remedies.young_bytes(data)
    survived = _survived_bytes(pause, now)
    if survived is not None and survived < _SLOWEST_COPYING * pause.duration_ms:
        roots = data.for_vm("-Xtgc:rootscantime", log_option(data.vm, "gc*,gc+phases=debug"))
        return Advice(
            f"Too little survived to explain it, so no size helps.{_one_cpu(data)} Check the host for CPU limits and"
            f" swapping. If it recurs, {roots} shows whether the time goes to threads, classes or old objects."
        )
    if (
        data.policy == "gencon"
        and data.vm.family == "openj9"
        and not data.vm.concurrent_scavenge
        and data.setup.cpus != 1
    ):
        return Advice(
            text, (Switch.CONCURRENT_COPYING,), "{} does most of the copying while the application runs."
        )
    # Where collections already cost too much in all, more of them is no cure.
    affordable = (
        now and (data.summary.gc_overhead_percent or 0) < 5 and "premature-tenuring" not in data.found
    )
    return Advice(
        text,
        (Sizes(young=rounded_down(now / 4)),) if now and affordable and (survived or 0) > now / 3 else (),
        "A smaller young generation bounds the copying, at the price of more collections: {}.",
        "Look for a large structure that is built in one go.",
    )


def _shorter_globals(data: RuleInput) -> Advice:
    text = f"A collection of the whole heap takes as long as there is live data.{_one_cpu(data)}"
    if data.policy in ("g1", "shenandoah", "balanced", "metronome"):
        return heap_remedies.lack_of_room(data) or Advice(
            f"{text} It came because the concurrent cycle did not finish in time.",
            (Switch.MORE_CONCURRENT_THREADS,),
        )
    unseen = " Leave out the options that tuned this one, such as -Xmn." * (not data.options.known)
    return Advice(
        text,
        (Switch.SHORTER_PAUSE_COLLECTOR,),
        f"Another collector spreads the work over short pauses: {{}}.{unseen}",
        "Other sizes make it rarer, but only less live data or another collector makes it shorter.",
    )


def _one_cpu(data: RuleInput) -> str:
    if data.setup.cpus != 1:
        return ""
    of = f"1 of {data.vm.host_cpus} CPUs" if (data.vm.host_cpus or 1) > 1 else "1 CPU"
    chose = ", and with fewer than 2 it chooses the Serial collector" * (data.policy == "serial")
    return f" The JVM may use only {of}, so one thread does it all{chose}. Give it 2 or more."
