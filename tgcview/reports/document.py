"""What the text, Markdown and HTML reports all say, apart from how each draws it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tgcview import units
from tgcview.analysis.caveats import other_notices
from tgcview.analysis.finding import MARKS, Finding, Severity
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.stop_causes import Cause
from tgcview.events.samples import SampleKind
from tgcview.panels import culprits, headline, profile
from tgcview.panels.explorer import holders
from tgcview.panels.findings import limits, marked, verdict, without_repeats
from tgcview.panels.pane import figures
from tgcview.panels.pauses import of_logged
from tgcview.panels.table import report_sections
from tgcview.reports import TEXT_WIDTH
from tgcview.reports.wording import outside_the_dashboard
from tgcview.widgets.blocks import Bars, Block, Columns, Content, Figures, Note, Role, Table, Verbatim
from tgcview.widgets.flame import Flame

MAX_FINDINGS = 30
_OWN_SHARE = 0.1
"""Of the time paused. Below it, tgcview's probes hardly change the summary."""
ROLES: dict[Severity, Role] = {"info": "accent", "warning": "warning", "critical": "critical"}
_FLAG = re.compile(r"(?<![^\s(])(-(?:X|D\w)[^\s`]*[^\s`.,;:)])")


class Card(NamedTuple):
    """A finding, as a report sets it out."""

    label: str
    """The number that marks it on a chart."""
    finding: Finding
    where: str
    span: tuple[float, float] | None = None
    """Only for the run that the charts show."""
    traces: Sequence[Verbatim] = ()
    """The stacks or the path of its worst culprit."""
    others: Sequence[str] = ()
    """Its other culprits."""

    @property
    def heading(self) -> str:
        severity = self.finding.severity
        return f"{self.label}. {MARKS[severity]} {severity.capitalize()}: {self.finding.title}"

    @property
    def advice(self) -> list[str]:
        """Alternating prose and JVM options, so that an option can be kept in one piece."""
        return _FLAG.split(self.finding.advice)


class Section(NamedTuple):
    name: str
    title: str
    blocks: Sequence[Block | Card | Flame]
    help: str = ""


class Document(NamedTuple):
    kind: str
    title: str
    verdict: Note
    sections: Sequence[Section]
    period: str = ""
    text_width: int = TEXT_WIDTH


def of(snapshot: Snapshot, page: bool = False, panes: bool = True) -> Document:
    """A `page` scrolls, so it has long stacks and flame graphs."""
    first, *remarks = _verdicts(snapshot)
    summary, found = (
        Section("summary", "Summary", _summary(snapshot, remarks)),
        _findings(snapshot, culprits.LONG if page else culprits.SHORT),
    )
    if not (held := holders.PANE.content(snapshot)).empty:
        place = sum(section.name == "culprits" for section in found)
        found.insert(place, Section("holders", holders.PANE.title, held.overview, holders.PANE.help))
    leads = any(section.name != "findings" for section in found)
    sections = [*found, summary] if leads else [summary, *found]
    if "allocation" in snapshot.profiles:
        sections.append(_profile(snapshot, "allocation", page, panes))
    # A GC log's empty pane says what would fill it. Dumps would have pages of those.
    of_dumps = snapshot.summary.pause_count is None and any(
        (
            snapshot.threads,
            snapshot.heaps,
            snapshot.sampled,
            snapshot.memory,
            snapshot.heap_samples,
            snapshot.readings,
        )
    )
    for pane, content in report_sections(snapshot) if panes else ():
        if (of_dumps and content.empty) or pane in (holders.PANE, profile.ALLOCATION):
            continue
        if pane is profile.CPU:
            sections.append(_profile(snapshot, "cpu", page, panes))
        else:
            sections.append(Section(pane.name, pane.title, _blocks(content), pane.help))
    return Document(
        "report",
        " · ".join(headline.identity(snapshot)),
        first,
        list(map(_reworded, sections)),
        period(snapshot.summary.start, snapshot.summary.end),
    )


def _reworded(section: Section) -> Section:
    blocks = [
        Note(outside_the_dashboard(block.text), block.role) if isinstance(block, Note) else block
        for block in section.blocks
    ]
    return section._replace(blocks=blocks, help=outside_the_dashboard(section.help))


def _blocks(content: Content, detail: bool = True) -> list[Block]:
    caption = [Note(f"{content.caption[0].upper()}{content.caption[1:]}.")] if content.caption else []
    return list(filter(_has_data, (*content.overview, *caption, *(content.detail if detail else ()))))


def _profile(snapshot: Snapshot, kind: SampleKind, page: bool, detail: bool) -> Section:
    pane = profile.BY_KIND[kind]
    blocks: list[Block | Flame] = [*_blocks(pane.content(snapshot), detail)]
    if page and snapshot.profiles[kind].has_stacks:
        from tgcview.panels.profile.flame import for_a_report

        blocks.insert(2, for_a_report(snapshot.profiles[kind]))
    return Section(pane.name, pane.title, blocks, pane.help)


def period(start: str | None, end: str | None) -> str:
    if not start or not end or start == end:
        return (start or end or "").replace("T", " ")
    return f"{start} to {end[11:] if end[:11] == start[:11] else end}".replace("T", " ")


def _verdicts(snapshot: Snapshot) -> list[Note]:
    """The worst first. A crash is not a finding, but "nothing wrong" must not come before it."""
    worst = snapshot.findings[0] if snapshot.findings else None
    judged = Note(verdict(snapshot), ROLES[worst.severity] if worst else "strong")
    notice = headline.notice(snapshot)
    if notice is None or (worst and notice == marked(snapshot, worst)):
        return [judged]
    return [notice] if notice.role == "critical" else [judged, notice]


def _findings(snapshot: Snapshot, stack_lines: int) -> list[Section]:
    """Those that name a culprit come first."""
    named: list[Block | Card] = []
    rest: list[Block | Card] = []
    shown = sorted(snapshot.findings[:MAX_FINDINGS], key=lambda finding: not finding.culprits)
    for number, finding in enumerate(without_repeats(shown), 1):
        charted = finding.run + 1 == snapshot.run_number
        run = f"run {finding.run + 1}{'' if charted else f' (--run {finding.run + 1} charts it)'}"
        when = period(finding.start, finding.end)
        if finding.span and not when:
            when = " to ".join(dict.fromkeys(map(snapshot.runs[finding.run].clock.precise, finding.span)))
        where = (finding.id, run * (len(snapshot.runs) > 1), when)
        (named if finding.culprits else rest).append(
            Card(
                str(number),
                finding,
                " · ".join(filter(None, where)),
                finding.span if charted else None,
                culprits.traces(snapshot, finding, stack_lines),
                culprits.others(finding),
            )
        )
    if more := len(snapshot.findings[MAX_FINDINGS:]):
        rest.append(Note(f"And {more:,} more, none of them worse. The JSON report has them all."))
    sections = Section("culprits", "Culprits", named), Section("findings", "Findings", rest)
    return [section for section in sections if section.blocks]


def _summary(snapshot: Snapshot, remarks: Sequence[Note]) -> list[Block]:
    summary, threads = snapshot.summary, snapshot.threads
    dump = snapshot.heaps[-1] if snapshot.only_heaps else None
    sample = snapshot.heap_samples[-1][1] if snapshot.heap_samples and summary.pause_count is None else None
    more = figures(
        ("heap in use", units.size(sample.used_bytes if sample else None)),
        ("pauses", units.count(summary.pause_count)),
        ("paused", units.millis(summary.pause_total_ms)),
        ("allocated", summary.marked(units.size(summary.allocated_bytes))),
        ("tenured", units.size(summary.tenured_bytes)),
        ("threads", units.count(threads.count if threads else None)),
        ("blocked", units.count(threads.blocked if threads else None)),
        ("heap dump", units.size(dump.size_bytes if dump else None)),
        ("objects", units.count(dump.objects if dump else None)),
        ("held strongly", units.size(dump.held_bytes if dump else None)),
    )
    key = headline.key_figures(summary, "window" if snapshot.zoomed else "covers")
    blocks: list[Block] = [Figures([*key.items, *more.items])]
    blocks += [*of_logged(snapshot), *_own_share(snapshot), *remarks, *limits(snapshot)]
    if snapshot.simulated:
        blocks.append(Note("These figures come from the simulated VM, not from a real JVM.", "warning"))
    if len(snapshot.runs) > 1:
        overall = snapshot.overall
        blocks.append(
            Note(
                f"This is run {snapshot.run_number} of {len(snapshot.runs)}; --run chooses another. Together they have"
                f" {units.count(overall.pause_count)} pauses, {units.millis(overall.pause_total_ms)} in all.",
                "warning",
            )
        )
    if snapshot.status.progress is not None:
        blocks.append(Note(f"Only {snapshot.status.progress:.0%} of the input had been read.", "warning"))
    blocks += [Note(notice.text, "warning") for notice in other_notices(snapshot) if notice.warning]
    if snapshot.lost:
        blocks.append(Note(snapshot.lost.warning, "warning"))
    if snapshot.skipped_lines:
        blocks.append(
            Note(
                f"Not understood: {units.plural(snapshot.skipped_lines, 'line')}. The last section says where."
            )
        )
    return list(filter(_has_data, blocks))


def _own_share(snapshot: Snapshot) -> list[Note]:
    """A heap dump's collection is often the longest pause of a diagnosis."""
    own, paused_ms = snapshot.totals.stopped.by_cause.get(Cause.OWN), snapshot.summary.pause_total_ms
    if not (own and paused_ms and own.total_ms >= _OWN_SHARE * paused_ms):
        return []
    return [
        Note(
            f"tgcview's own probes stopped the JVM for {units.millis(own.total_ms)} in all. Any collections"
            " that they caused are among these pauses."
        )
    ]


def _has_data(block: Block) -> bool:
    if isinstance(block, Bars | Table):
        return bool(block.rows)
    return bool(
        block.items if isinstance(block, Figures) else block.values if isinstance(block, Columns) else True
    )
