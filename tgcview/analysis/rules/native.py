"""native-growth: a memory category that keeps growing."""

from tgcview import units
from tgcview.analysis.advice.options import MIB
from tgcview.analysis.native_use import is_reserved
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.analysis.trend import rising

_FOLLOW_THE_HEAP = frozenset({"Java Heap", "Object Table"})
_BOUNDED = ("code", "jit data cache", "shared class")
"""Caches with a limit of their own, which fill as any application warms up."""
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
    rises = [
        (rise, path)
        for path, series in data.evidence.categories.items()
        if series.points[-1][1] - series.points[0][1] >= 8 * MIB
        and _FOLLOW_THE_HEAP.isdisjoint(path)
        and (rise := rising(series.points, at_least=3))
        and rise.growth >= 8 * MIB
    ]
    if not rises:
        return None
    (rise, path), *others = sorted(rises, key=lambda found: (_bounded(found[1]), -found[0].growth))
    also = ", ".join(f"{other[-1]} ({units.change(each.growth)})" for each, other in others[:3])
    advice = next(
        (text for name in reversed(path) for word, text in _ADVICE.items() if word in name.lower()),
        "Find what the application does at that rate.",
    )
    reserved = is_reserved(path[-1])
    return Result(
        "warning" if rise.growth >= 32 * MIB and not _bounded(path) else "info",
        f"{'Address space reserved' if reserved else 'Native memory'} for {path[-1]} grows {data.rate(rise.per_s)}",
        f"{' › '.join(path)} rose from {units.size(rise.first[1])} at {data.time(rise.first[0])} to"
        f" {units.size(rise.last[1])} at {data.time(rise.last[0])}.{also and f' Also growing: {also}.'}"
        + " Only the part that has been touched is memory in use."
        * reserved,
        Advice(f"{advice} -Xmx does not limit this memory."),
        (rise.first[0], rise.last[0]),
    )


def _bounded(path: tuple[str, ...]) -> bool:
    return any(word in path[-1].lower() for word in _BOUNDED)
