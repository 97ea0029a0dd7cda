"""metaspace-growth: classes pile up, or loading them brings on collections."""

from tgcview import units
from tgcview.analysis.advice.options import MIB
from tgcview.analysis.finding import Severity
from tgcview.analysis.rules import remedies
from tgcview.analysis.rules.base import Advice, Result, RuleInput, about
from tgcview.analysis.stop_causes import Cause
from tgcview.analysis.trend import rising

STARTING_S = 180
"""An application server may load classes for this long after its start."""


def check(data: RuleInput) -> Result | None:
    grows, collects = growth(data), _collections(data)
    # loader-growth says the same, and names the culprit. Only this rule knows how near the limit is.
    repeats = grows and data.found.get("loader-growth") in ("warning", grows.severity)
    if repeats and not data.options.number("-XX:MaxMetaspaceSize="):
        grows = None
    if not (grows and collects) or grows.severity != "info":
        return grows or collects
    # The rise may be only a start-up's, but the pauses are certain.
    return collects._replace(
        title=f"{collects.title}; m{grows.title[1:]}",
        evidence=f"{collects.evidence} Metaspace{grows.evidence.removeprefix('It')}",
        advice=collects.advice._replace(after=f"If it keeps growing: {grows.advice.text}"),
    )


def growth(data: RuleInput) -> Result | None:
    rise = rising(data.evidence.trends.metaspace.points, at_least=5)
    if not rise or rise.growth < 16 * MIB or rise.slowing:
        return None
    limit = data.options.number("-XX:MaxMetaspaceSize=")
    near_limit = bool(limit and rise.last[1] >= 0.8 * limit)
    starting = data.uptime_s(rise.last[0]) < STARTING_S
    severity: Severity = "warning" if near_limit or (rise.growth >= 32 * MIB and not starting) else "info"
    left_s = (limit - rise.last[1]) / rise.per_s if limit and data.timed else 0
    forced = data.stopped_for(Cause.METASPACE)
    return Result(
        severity,
        f"Metaspace grows {data.rate(rise.per_s)}"
        + f"; it would reach its limit in about {about(left_s)}" * (left_s > 0),
        f"It rose from {units.size(rise.first[1])} at {data.time(rise.first[0])} to {units.size(rise.last[1])} at"
        f" {data.time(rise.last[0])}"
        + (
            f", of {units.size(limit)}."
            if limit
            else ". It ends at any -XX:MaxMetaspaceSize, or when memory does."
        )
        + f" It caused {units.plural(forced.count, 'pause')}." * bool(forced)
        + " A start-up looks the same until it levels off." * starting,
        Advice(
            "Classes are loaded and never unloaded, which no heap size helps. Look for class loaders or generated"
            " classes that pile up: jcmd PID VM.classloader_stats counts them by loader."
        ),
        (rise.first[0], rise.last[0]),
    )


def _collections(data: RuleInput) -> Result | None:
    forced = data.stopped_for(Cause.METASPACE)
    share = data.share(forced.total_ms)
    if (
        not data.hotspot
        or forced.count < 3
        or share < 0.25
        or not data.matters(forced)
        or forced.total_ms < 100
    ):
        return None
    starting = data.uptime_s(forced.last) < STARTING_S
    return Result(
        "info" if starting and forced.total_ms < 0.1 * 1000 * max(10, data.run.covered_s()) else "warning",
        f"Loading classes caused {units.plural(forced.count, 'pause')}{' during start-up' * starting}",
        f"The JVM collects each time that metaspace reaches a threshold, and then raises it. That took"
        f" {data.cost(forced.total_ms)}.",
        remedies.metaspace(data),
        forced.span,
    )
