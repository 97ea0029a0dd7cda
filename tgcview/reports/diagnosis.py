"""The report of `diagnose`. As text or Markdown it fits a screen or two, and as HTML it has every pane too."""

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.frames import blamed_frame, method_of
from tgcview.events.vm import ClassHistogram
from tgcview.reports import document
from tgcview.reports.document import Document, Section
from tgcview.widgets.blocks import Table

_ROWS = 5
_LEAST_PERCENT = 1
_ANSWERS_PROBES = ("Attachment port", "Attach Listener")
"""Their work is the diagnosis's own, whose cost the summary gives."""


def of(snapshot: Snapshot, whole: bool) -> Document:
    report = document.of(snapshot, page=whole, panes=whole)
    leading = [
        each
        for name in ("culprits", "holders", "profile", "findings", "summary")
        for each in report.sections
        if each.name == name
    ]
    rest = [each for each in report.sections if each not in leading] if whole else _extracts(snapshot)
    return report._replace(kind="diagnosis", sections=[*leading, *rest])


def _extracts(snapshot: Snapshot) -> list[Section]:
    cpu = snapshot.profiles.get("cpu")
    sites = {each.name: blamed_frame(each.typical_stack) for each in (cpu.all.threads if cpu else ())}
    busiest = [
        (
            each.name,
            units.percent(each.cpu_percent),
            each.state or "",
            method_of(sites.get(each.name) or blamed_frame(each.stack)),
        )
        for each in (snapshot.threads.busiest if snapshot.threads else ())[:_ROWS]
        if each.cpu_percent >= _LEAST_PERCENT and not each.name.startswith(_ANSWERS_PROBES)
    ]
    classes = [
        (each.name, units.count(each.objects), units.size(each.size_bytes))
        for histogram in snapshot.readings_of(ClassHistogram)[-1:]
        for each in histogram.classes[:_ROWS]
    ]
    tables = {
        ("threads", "Busiest threads"): Table(
            "", ("Thread", "Of a core", "Last seen", "In"), busiest, "<><<"
        ),
        ("classes", "Largest classes"): Table("", ("Class", "Objects", "Size"), classes),
    }
    return [Section(name, title, [table]) for (name, title), table in tables.items() if table.rows]
