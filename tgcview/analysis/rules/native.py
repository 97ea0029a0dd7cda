"""native-growth: a memory category, or the rest of the resident size, keeps growing."""

from tgcview import units
from tgcview.analysis.advice.options import MIB
from tgcview.analysis.finding import SEVERITIES
from tgcview.analysis.native_use import is_reserved
from tgcview.analysis.off_heap.unexplained import unexplained
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.analysis.trend import Rise, between, rising

_WARNING_GAIN = 32 * MIB
_WARM_S = 180
_WARM_FACTOR = 8
"""Without times, a category that grows as an application warms up must gain this many times more."""
_FOLLOW_THE_HEAP = frozenset({"Java Heap", "Object Table"})
_BOUNDED = ("code", "jit data cache", "shared class")
"""Caches with a limit of their own, which fill as any application warms up."""
_WARMING = ("jit", "compiler", "arena", "gc", "class", "metaspace", "symbol", "thread")
"""These grow for a while as an application starts, or its load rises."""
_ADVICE = {
    "direct": "Direct buffers are freed only when their objects are collected. Look for what holds them, and cap"
    " them with -XX:MaxDirectMemorySize.",
    "thread": "Threads are started and never end. A thread dump (jcmd PID Thread.print) shows which.",
    "class": "Classes are loaded and never unloaded. Look for class loaders or generated classes that pile up.",
    "metaspace": "Classes are loaded and never unloaded. jcmd PID VM.classloader_stats shows by which loader.",
    "jit": "Compiled code levels off once the application is warm. If it does not, look for generated classes.",
    "code": "Compiled code levels off once the application is warm. If it does not, look for generated classes.",
    "unsafe": "A library allocates through Unsafe or direct buffers. Look for buffers that are never released.",
    "other": "This is mostly direct buffers and Unsafe. Look for buffers that are never released, and cap them"
    " with -XX:MaxDirectMemorySize.",
    "jni": "Native code makes JNI references or buffers and does not release them. -Xcheck:jni helps to find it.",
}


def check(data: RuleInput) -> Result | None:
    """A category names the cause, so it wins unless the resident size shows something worse."""
    found = [
        each for each in (_of_categories(data), _of_resident_size(data), _of_saved_summaries(data)) if each
    ]
    return max(found, key=lambda each: SEVERITIES.index(each.severity), default=None)


def _of_resident_size(data: RuleInput) -> Result | None:
    tracker = data.run.off_heap
    if not (found := unexplained(tracker)):
        return None
    pile = found.pile
    counted, classes = (pile.covered_by(each.points) for each in (tracker.buffers, tracker.metaspace))
    large = found.beyond_bytes >= max(_WARNING_GAIN, pile.first[1] / 4)
    if data.hotspot:
        step = "With -XX:NativeMemoryTracking=summary, tgcview diagnose shows whether the JVM takes it."
        step += " tgcview counts direct buffers if it may trace the JVM, as root may." * (not counted)
    else:
        step = "A javacore's categories (tgcview diagnose, or the dashboard's key M) show whether the JVM takes it."
    return Result(
        "warning" if large and (found.straight or pile.seconds >= _WARM_S) else "info",
        f"Native memory grows ≈{data.rate(pile.per_s)}",
        f"What is resident besides the heap, {'classes, ' * classes}code, stacks"
        f"{', direct buffers' * counted} and files rose from ≈{units.size(max(0, pile.first[1]))} at"
        f" {data.time(pile.first[0])} to ≈{units.size(max(0, pile.last[1]))} at {data.time(pile.last[0])}.",
        Advice(
            f"Look for {'direct buffers that are kept, ' * (not counted)}Inflaters, Deflaters and streams that are"
            f" never closed, and libraries that allocate through Unsafe or JNI. {step} -Xmx does not limit this memory."
        ),
        (pile.first[0], pile.last[0]),
    )


def _of_categories(data: RuleInput) -> Result | None:
    rises = [
        (rise, path)
        for path, series in data.evidence.categories.items()
        if series.points[-1][1] - series.points[0][1] >= 8 * MIB
        and _FOLLOW_THE_HEAP.isdisjoint(path)
        and (rise := rising(series.points, at_least=3))
        and rise.growth >= 8 * MIB
        and not _judged_elsewhere(data, rise, path)
    ]
    if not rises:
        return None
    (rise, path), *others = sorted(rises, key=lambda found: (_may_level_off(*found), -found[0].growth))
    also = ", ".join(f"{other[-1]} ({units.change(each.growth)})" for each, other in others[:3])
    advice = _advice_for(path, "Find what the application does at that rate.")
    reserved = is_reserved(path[-1])
    return Result(
        "warning" if rise.growth >= _WARNING_GAIN and not _may_level_off(rise, path) else "info",
        f"{'Address space reserved' if reserved else 'Native memory'} for {path[-1]} grows {data.rate(rise.per_s)}",
        f"{' › '.join(path)} rose from {units.size(rise.first[1])} at {data.time(rise.first[0])} to"
        f" {units.size(rise.last[1])} at {data.time(rise.last[0])}.{also and f' Also growing: {also}.'}"
        + " Only the part that has been touched is memory in use." * reserved
        + " Direct buffers do not account for it."
        * ("direct" in path[-1] and bool(data.run.off_heap.buffers.points)),
        Advice(f"{advice} -Xmx does not limit this memory."),
        (rise.first[0], rise.last[0]),
    )


def _of_saved_summaries(data: RuleInput) -> Result | None:
    """Files of native memory tracking have no times, so this is the change from the first to the last."""
    first, last = data.run.readings.first_memory, data.run.readings.memory
    if not (data.hotspot and first and last) or None not in (first.time_s, last.time_s):
        return None
    before = {each.name: each.bytes_deep for root in first.roots for each in root.children}
    gains = [
        (gain, each.name)
        for root in last.roots
        for each in root.children
        if each.name not in _FOLLOW_THE_HEAP
        and (gain := each.bytes_deep - before.get(each.name, 0)) >= 8 * MIB
    ]
    if not gains:
        return None
    warming = {name for _, name in gains if any(word in name.lower() for word in (*_WARMING, *_BOUNDED))}
    (gain, name), *others = sorted(gains, key=lambda found: (found[1] in warming, -found[0]))
    also = ", ".join(f"{other} ({units.change(size)})" for size, other in others[:3])
    return Result(
        "warning" if gain >= _WARNING_GAIN * (_WARM_FACTOR if name in warming else 1) else "info",
        f"Native memory for {name} grew by {units.size(gain)}",
        f"It rose from {units.size(before.get(name, 0))} in the baseline or first summary to"
        f" {units.size(before.get(name, 0) + gain)} in the last.{also and f' Also grown: {also}.'} Summaries have no"
        " times, and do not show whether it has levelled off.",
        Advice(
            f"{_advice_for((name,), 'VM.native_memory detail.diff shows where.')} -Xmx does not limit this memory."
        ),
        None,
    )


def _advice_for(path: tuple[str, ...], otherwise: str) -> str:
    found = (text for name in reversed(path) for word, text in _ADVICE.items() if word in name.lower())
    return next(found, otherwise)


def _may_level_off(rise: Rise, path: tuple[str, ...]) -> bool:
    name = " ".join(path[1:] or path).lower().replace("class libraries", "")
    warming = rise.last[0] - rise.first[0] < _WARM_S and any(word in name for word in _WARMING)
    return warming or any(word in path[-1].lower() for word in _BOUNDED)


def _judged_elsewhere(data: RuleInput, rise: Rise, path: tuple[str, ...]) -> bool:
    """The rules for buffers, loaders and threads know more of these, and name the culprit."""
    name, buffers = " ".join(path).lower().replace("class libraries", ""), data.run.off_heap.buffers.points
    if buffers and ("direct" in name or "internal" in name):
        gain = between(buffers, rise.last[0]) - between(buffers, rise.first[0])
        return "direct byte buffers" in name or gain >= rise.growth / 2
    if "thread" in name:
        return "thread-growth" in data.found
    return "loader-growth" in data.found and ("class" in name or "metaspace" in name)
