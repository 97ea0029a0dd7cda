"""A Comparison in each format."""

import json
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

from tgcview import units
from tgcview.analysis.clock import Clock
from tgcview.analysis.finding import MARKS, Finding
from tgcview.analysis.rules.holder_growth import ADVICE
from tgcview.analysis.snapshot import Snapshot
from tgcview.panels import heap, pauses
from tgcview.panels.explorer import holders
from tgcview.panels.explorer.browsed import BrowsedHeap
from tgcview.reports import TEXT_WIDTH
from tgcview.reports.comparison import Comparison, Outcome
from tgcview.reports.document import MAX_FINDINGS, Card, Document, Section, period
from tgcview.reports.heap_changes import HeapChanges, grew
from tgcview.reports.measures import Change, Group
from tgcview.reports.saved import Report
from tgcview.widgets.blocks import Block, Chart, Note, Role, Table, Verbatim
from tgcview.widgets.scale import Scale

FORMATS = ("text", "markdown", "html", "json")
_CLASSES = 15
_ROLES: dict[Outcome, Role] = {"better": "good", "worse": "critical", "mixed": "warning"}
_WORDS: dict[str | None, tuple[str, Role]] = {
    "better": ("▼ better", "good"),
    "worse": ("▲ worse", "critical"),
}
_GROUPS: dict[Group, str] = {
    "pauses": "Length of pauses",
    "time": "For the time covered",
    "allocation": "For each GiB allocated",
    "totals": "Totals, not normalised",
}


def render(
    comparison: Comparison, format: str, snapshots: Sequence[Snapshot | None] = (), width: int = TEXT_WIDTH
) -> str:
    """HTML also has charts, where there is a Snapshot of each side."""
    if format == "json":
        return json.dumps(comparison.data(), indent=2) + "\n"
    before, after = comparison.before, comparison.after
    summary: list[Block] = [
        Table("", ("", "Source", "Period"), [_source("Before", before), _source("After", after)], "<<<"),
        *(Note(text, "warning") for text in comparison.caveats()),
    ]
    if settings := comparison.settings():
        summary.append(Table("Settings that differ", ("", "Before", "After"), settings, "<<<"))
    sections = [
        *_growth(comparison.heaps),
        Section("summary", "Summary", summary),
        *[Section("findings", "Findings", _findings(comparison))]
        * bool(comparison.finding_changes or not comparison.only_heaps),
        *(
            Section(f"by-{group}", title, [_table(rows)])
            for group, title in _GROUPS.items()
            if (rows := [change for change in comparison.changes.values() if change.measure.group == group])
        ),
    ]
    sections += _heaps(comparison)
    if format == "html":
        sections += _charts([snapshot for snapshot in snapshots if snapshot])
    verdict = Note(comparison.verdict, _ROLES.get(comparison.outcome, "strong"))
    title = " → ".join(side.name.rstrip("/").rpartition("/")[2] for side in (before, after))
    text: str = import_module(f"tgcview.reports.as_{format}").render(
        Document("comparison", title, verdict, sections, text_width=width)
    )
    return text


def _source(side: str, report: Report) -> tuple[str, str, str]:
    covered = period(*(time and time[:19] for time in (report.summary.start, report.summary.end)))
    dumped = Clock().stamp(report.contents.time_s) if report.contents else ""
    return side, report.name, covered or dumped


def _findings(comparison: Comparison) -> list[Block | Card]:
    changes = comparison.finding_changes[:MAX_FINDINGS]
    if not changes:
        return [Note("None on either side.")]
    rows = [(change.id, _severity(change.before), _severity(change.after), change.word) for change in changes]
    roles: list[Role] = ["critical" if f.rise > 0 else "good" if f.rise < 0 else "muted" for f in changes]
    new = [change.after for change in changes if change.after and change.word in ("came", "worsened")]
    return [
        Table("", ("Finding", "Before", "After", ""), rows, "<<<<", roles),
        *(
            Note(f"Gone: {change.before.title}", "text")
            for change in changes
            if change.before and not change.after
        ),
        *(Card(str(number), finding, f"{finding.id} · after") for number, finding in enumerate(new, 1)),
    ]


def _growth(heaps: HeapChanges | None) -> list[Section]:
    cards = [
        Card(
            str(number),
            Finding("holder-growth", "warning", grew(each), each.evidence, ADVICE),
            "holder-growth",
            traces=[Verbatim("Path from its root", "\n→ ".join(each.path))],
        )
        for number, each in enumerate(heaps.grown if heaps else (), 1)
    ]
    return [Section("culprits", "Culprits", cards)] if cards else []


def _heaps(comparison: Comparison) -> list[Section]:
    if not (heaps := comparison.heaps):
        return []
    sections = []
    if (old := comparison.before.contents) and (new := comparison.after.contents) and heaps.whole:
        heap = BrowsedHeap(new, old, frozenset(each.path for each in heaps.grown))
        sections.append(Section("holders", "Holders, after", holders.blocks(heap), holders.PANE.help))
    rows = [
        (
            each.name,
            *map(units.size, (each.bytes_before, each.bytes_after)),
            units.change(each.bytes_after - each.bytes_before),
            f"{more:+,}".replace("-", "−") if (more := each.objects_after - each.objects_before) else "0",
        )
        for each in heaps.classes()[:_CLASSES]
    ]
    table = Table("", ("Class", "Before", "After", "Change", "Objects"), rows)
    return sections + [Section("heap-contents", "Classes that changed most", [table])] * bool(rows)


def _severity(finding: Finding | None) -> str:
    return f"{MARKS[finding.severity]} {finding.severity}" if finding else "none"


def _table(changes: Sequence[Change]) -> Table:
    words = [_WORDS.get(change.judgement, ("", "muted")) for change in changes]
    rows = [
        (c.measure.label, c.measure.write(c.before), c.measure.write(c.after), _amount(c), word)
        for c, (word, _) in zip(changes, words, strict=True)
    ]
    return Table("", ("", "Before", "After", "Change", ""), rows, "<>>><", [role for _, role in words])


def _amount(change: Change) -> str:
    percent = change.percent
    if percent is None:
        return "new" if change.before == 0 and change.after else ""
    if percent >= 200:
        return f"×{1 + percent / 100:,.1f}"
    if -100 < percent <= -99.5:
        return "−99.9%" if percent <= -99.9 else f"−{-percent:.1f}%"
    return f"{percent:+.0f}%".replace("-", "−") if round(percent) else "0%"


def _charts(snapshots: Sequence[Snapshot]) -> list[Section]:
    sections = []
    for pane in (heap.PANE, pauses.PANE):
        charts = [block for s in snapshots for block in pane.content(s).overview if isinstance(block, Chart)]
        if len(charts) != 2:
            continue
        # One scale for both, or the eye is misled.
        top, decades = max(Scale(chart).top for chart in charts), max(chart.decades for chart in charts)
        for side, chart, snapshot in zip(("before", "after"), charts, snapshots, strict=True):
            shown = replace(chart, top=top, decades=decades, ticks=chart.ticks[::2])
            run = f" (run {snapshot.run_number} of {len(snapshot.runs)})" * (len(snapshot.runs) > 1)
            sections.append(Section(f"{pane.name}-{side}", f"{pane.title}, {side}{run}", [shown]))
    return sections
