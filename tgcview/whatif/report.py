"""A Prediction as blocks, for the screen and for each format."""

import json
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import msgspec

from tgcview import units
from tgcview.reports.document import Document, Section
from tgcview.vm_protocol.calibration import Workload
from tgcview.whatif.figures import Figures
from tgcview.whatif.gaps import Unknown
from tgcview.whatif.prediction import Prediction
from tgcview.whatif.settings import flags
from tgcview.whatif.suggest import GOAL_FIGURES, Goal, Suggestion
from tgcview.widgets.blocks import Bar, Bars, Block, Note, Role, Table

FORMATS = ("text", "markdown", "html", "json")
_ROWS: dict[str, tuple[str, Callable[[float | None], str]]] = {
    "scavenges": ("Scavenges", units.count),
    "global_collections": ("Global collections", units.count),
    "tenured_bytes": ("Tenured", units.size),
    "pause_total_ms": ("Pause total", units.millis),
    "pause_p99_ms": ("Pause p99", units.millis),
    "gc_overhead_percent": ("GC overhead", units.percent),
    "peak_heap_bytes": ("Peak heap", units.size),
}


def verdict(prediction: Prediction, goal: Goal | None = None) -> Note:
    old, new = prediction.baseline, prediction.predicted
    if new.out_of_memory:
        share = units.share(new.allocated_bytes, prediction.workload.allocated_bytes)
        live = units.size(prediction.workload.peak_live_bytes)
        text = f"× It would run out of memory, after {share} of the log's allocation. Live data reaches about {live}"
        return Note(text, "critical")
    figure = GOAL_FIGURES[goal or "throughput"]
    lacking = next((each for each in prediction.unknown if figure in each.figures), None)
    text, role = _without_pauses(prediction, lacking) if lacking else _with_pauses(prediction, goal)
    if prediction.may_run_out:
        return Note(f"▲ It may run out of memory. If it does not: {text.lstrip('▲▼? ')}", "warning")
    if old.out_of_memory:
        return Note(f"{text}. It gets past where the log ran out of memory, but may run out later", "warning")
    return Note(text, role)


def _with_pauses(prediction: Prediction, goal: Goal | None) -> tuple[str, Role]:
    old, new = prediction.baseline, prediction.predicted
    role, p99_role = (_trend(prediction, name) for name in ("pause_total_ms", "pause_p99_ms"))
    p99 = f"from {units.millis(old.pause_p99_ms)} to about {units.millis(new.pause_p99_ms)}"
    before, after = (units.percent(each.gc_overhead_percent) for each in (old, new))
    overhead = f", and GC overhead from {before} to {after}"
    if goal == "pause" and new.pause_p99_ms:
        words = {"good": "▼ The p99 pause would fall", "warning": "▲ The p99 pause would rise"}
        lead = words.get(p99_role, "No clear change: the p99 pause goes")
        return f"{lead} {p99}{overhead * (new.gc_overhead_percent is not None)}", p99_role
    words = {"good": "▼ Pauses would fall", "warning": "▲ Pauses would rise"}
    total = f"from {units.millis(old.pause_total_ms or 0)} to about {units.millis(new.pause_total_ms)} in all"
    text = f"{words.get(role, 'No clear change: pauses go')} {total}{overhead}"
    if new.pause_p99_ms and p99_role != "strong":
        text += f". The p99 pause would {'fall' if p99_role == 'good' else 'rise'} {p99}"
    return text, role


def _without_pauses(prediction: Prediction, lacking: Unknown) -> tuple[str, Role]:
    new = prediction.predicted
    counts = [units.plural(new.scavenges, "scavenge")] * bool(new.scavenges)
    counts.append(units.plural(new.global_collections, "global collection"))
    return f"? There would be about {' and '.join(counts)}. Their cost is unknown: {lacking.reason}", "strong"


def _trend(prediction: Prediction, name: str) -> Role:
    if not (ends := prediction.ranges[name]):
        return "strong"
    low, high = ends
    before = getattr(prediction.baseline, name) or 0
    return "good" if high < before else "warning" if low > before else "strong"


def comparison(prediction: Prediction, narrow: bool = False) -> list[Block]:
    """`narrow` leaves out the Change column."""
    old, model, new = prediction.baseline, prediction.model, prediction.predicted
    rows = []
    for name, (label, write) in _ROWS.items():
        low, high = map(write, prediction.ranges[name] or (None, None))
        before, after = getattr(old, name), getattr(new, name)
        spread = "" if low == high else f"{low} to {high}"
        change = (
            ""
            if new.out_of_memory or prediction.settings == prediction.logged.settings
            else _change(before, after)
        )
        rows.append(
            (
                label,
                write(before),
                _cell(name, new, prediction.unknown),
                change,
                spread,
                write(getattr(model, name)),
            )
        )
    risk = "possibly" if prediction.may_run_out and not new.out_of_memory else ""
    rows.append(("Out of memory", _yes(old), _yes(new), "", risk, _yes(model)))
    table = [("", "Log", "Predicted", "Change", "Likely range", "Model check"), *rows]
    headers, *body = [row[:3] + row[4:] if narrow else row for row in table]
    settings = [
        ("Log", " ".join(flags(prediction.logged.settings))),
        ("Predicted", " ".join(flags(prediction.settings))),
    ]
    return [
        Table("", headers, body),
        Note(
            "Predicted counts only until memory runs out. " * new.out_of_memory
            + "Model check is the simulation under the log's own settings: the nearer it is to Log, the better."
        ),
        Table("", ("", "Settings"), settings, "<<"),
    ]


def _cell(name: str, figures: Figures, unknown: Sequence[Unknown]) -> str:
    lacking = any(name in each.figures for each in unknown)
    return "unknown" if lacking else _ROWS[name][1](getattr(figures, name))


def to_collect(unknown: Sequence[Unknown]) -> list[Block]:
    return [Note(f"? {each.text}", "warning") for each in unknown]


def caveats(prediction: Prediction) -> list[Block]:
    return [Note(f"• {text}", "text") for text in prediction.caveats]


def calibrated(workload: Workload) -> list[Block]:
    """What was learnt about the application."""
    total, between = workload.allocated_bytes, workload.per_scavenge_bytes
    running_s = sum(stage.running_ms for stage in workload.stages) / 1000
    bars = []
    for age in (between * times for times in (1, 2, 4, 16, 64, 256) if between * times <= total / 4):
        outliving = sum(
            stage.allocated_bytes
            * share
            * (1 if high is None else min(1, max(0, (high - age) / (high - low))))
            for stage in workload.stages
            for share, low, high in zip(
                stage.shares, workload.lifetimes, (*workload.lifetimes[1:], None), strict=True
            )
        )
        bars.append(Bar(units.size(age), outliving, units.share(outliving, total)))
    rate = f" at {units.rate(total / running_s)} between pauses" if running_s else ""
    facts = (
        f"It allocates {units.size(total)}{rate},"
        f" {units.percent(100 * workload.large_share)} of it in large objects. Live data peaks at about"
        f" {units.size(workload.peak_live_bytes)} and ends at {units.size(workload.stages[-1].live_bytes)}."
    )
    return [Note(facts, "text"), Bars("Bytes still alive after this much more allocation", bars)]


def render(
    prediction: Prediction, format: str, tried: Sequence[Suggestion] = (), goal: Goal | None = None
) -> str:
    if format == "json":
        return json.dumps(_data(prediction, tried), indent=2) + "\n"
    first = verdict(prediction, goal if tried else None)
    sections = [Section("prediction", "The best of them" if tried else "Prediction", comparison(prediction))]
    if tried:
        sections.insert(
            0,
            Section(
                "suggestions", f"Settings tried, the best for {goal} first", [_ranking(prediction, tried)]
            ),
        )
        first = Note(_advice(prediction, tried, goal or "throughput", first.text), first.role)
    if unknown := _unknown_in(prediction, tried):
        sections.append(Section("unknown", "What to collect", to_collect(unknown)))
    if prediction.caveats:
        sections.append(Section("caveats", "Caveats", caveats(prediction)))
    sections.append(Section("workload", "The application, as calibrated", calibrated(prediction.workload)))
    name = prediction.logged.name.rstrip("/").rpartition("/")[2]
    text: str = import_module(f"tgcview.reports.as_{format}").render(
        Document("what-if", f"{name} · simulated", first, sections)
    )
    return text


def _advice(prediction: Prediction, tried: Sequence[Suggestion], goal: Goal, verdict_text: str) -> str:
    if prediction.predicted.out_of_memory:
        return "× Every setting tried within the budget runs out of memory. Give a larger --budget"
    unjudged = [each for each in tried if any(GOAL_FIGURES[goal] in gap.figures for gap in each.unknown)]
    if tried[0] in unjudged:
        return f"? This log cannot tell which settings are best for {goal}: {tried[0].unknown[0].reason}"
    if prediction.settings != prediction.logged.settings:
        return f"Try {' '.join(flags(prediction.settings))}. {verdict_text}"
    if unjudged:
        return f"No settings are known to beat the log's for {goal}. {len(unjudged)} could not be judged"
    return f"Keep the log's settings: none that was tried is better for {goal}"


def _unknown_in(prediction: Prediction, tried: Sequence[Suggestion]) -> list[Unknown]:
    """Each reason once: for the prediction, or else for the first suggestion that it holds for."""
    others = [gap for each in tried for gap in each.unknown if not each.figures.out_of_memory]
    found = {each.reason: each for each in reversed([*prediction.unknown, *others])}
    return list(reversed(found.values()))


def _ranking(prediction: Prediction, tried: Sequence[Suggestion]) -> Table:
    rows = []
    for settings, figures, risky, unknown in tried:
        cells = [
            _cell(name, figures, unknown)
            for name in ("gc_overhead_percent", "pause_p99_ms", "scavenges", "global_collections")
        ]
        own = " (the log's)" if settings == prediction.logged.settings else ""
        risk = " (may run out)" if risky and not figures.out_of_memory else ""
        rows.append(
            (
                " ".join(flags(settings)) + own + risk,
                *(["no memory", "", "", ""] if figures.out_of_memory else cells),
            )
        )
    return Table("", ("Settings", "Overhead", "p99", "Scavenges", "Globals"), rows)


def _data(prediction: Prediction, tried: Sequence[Suggestion]) -> Any:
    found = {
        "schema": 1,
        "baseline": prediction.baseline,
        "predicted": prediction.predicted,
        "ranges": prediction.ranges,
        "unknown": [each._asdict() for each in prediction.unknown],
        "caveats": [*(each.text for each in prediction.unknown), *prediction.caveats],
        "model": prediction.model,
        "may_run_out_of_memory": prediction.may_run_out,
        "options": {"baseline": flags(prediction.logged.settings), "predicted": flags(prediction.settings)},
    }
    if tried:
        found["suggestions"] = [
            {
                "options": flags(each.settings),
                "predicted": each.known,
                "unknown": [gap._asdict() for gap in each.unknown],
                "may_run_out_of_memory": each.risky or each.figures.out_of_memory,
            }
            for each in tried
        ]
    return msgspec.to_builtins(found)


def _change(before: float | None, after: float | None) -> str:
    if not before or after is None or abs(after / before - 1) < 0.005:
        return ""
    return (
        f"×{after / before:,.0f}" if after >= 10 * before else f"{after / before - 1:+.0%}".replace("-", "−")
    )


def _yes(figures: Figures) -> str:
    return "yes" if figures.out_of_memory else "no"
