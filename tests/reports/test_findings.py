import json
import re
from dataclasses import replace

import pytest

from tests.corpus import DATA
from tests.logs import header, pause, pauses, report, snapshot, written
from tgcview import reports
from tgcview.analysis.finding import SEVERITIES, Finding
from tgcview.analysis.snapshot import Window
from tgcview.events.options import OPTIONS
from tgcview.events.vm import ClassCount, ClassHistogram, Incident, MemoryCategory, MemorySample, Notice
from tgcview.reports import as_html, gates, saved
from tgcview.reports.comparison import Comparison
from tgcview.reports.document import Document, Section
from tgcview.session.request import Request
from tgcview.widgets.blocks import Chart, Note, Series, Table

MARKUP = "<b>*x*</b>"


def with_findings(*spans):
    """Over 10.01 s. Spans count from the start."""
    made = snapshot(header() + pauses(1, 10))
    start = made.extent[0]
    findings = [
        Finding(
            "leak",
            "critical",
            f"Title{n}",
            f"Evidence{n} {MARKUP}",
            f"Advice{n}",
            span=(start + a, start + b),
        )
        for n, (a, b) in enumerate(spans)
    ]
    return replace(made, findings=tuple(findings))


def test_json_findings_have_the_schemas_fields_with_the_worst_first():
    findings = report(DATA / "leak-to-oom.xml.gz")["findings"]
    assert {" ".join(finding) for finding in findings} == {
        "id severity run start end title evidence advice options"
    }
    ranks = [SEVERITIES.index(finding["severity"]) for finding in findings]
    assert (ranks[0], ranks) == (2, sorted(ranks, reverse=True))


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_the_verdict_comes_first_then_the_findings_then_the_charts(format):
    text = reports.render(with_findings((0, 1), (2, 3)), format).partition("<body>")[2 * (format == "html")]
    words = ["Title0", "Summary", "Evidence0", "Advice0", "Title1", "Advice1", "Heap", "Longest pauses"]
    assert sorted(words, key=text.index) == words
    assert (MARKUP in text) == (format == "text")


def test_a_span_is_marked_where_it_lies_on_both_charts_and_a_moment_is_still_visible():
    html = reports.render(with_findings((5.005, 7.007), (1.001, 1.001), (-9, -8)), "html")
    marked = re.findall(r'class="lane" x="([\d.]+)" y="\d+" width="([\d.]+)"', html)
    assert [(float(x), float(width)) for x, width in marked] == [(500, 200), (98, 4)] * 2


def test_a_finding_of_another_run_is_listed_but_not_marked_and_a_zoomed_export_leaves_it_out(tmp_path):
    later = written(tmp_path, "gc.xml", (header() + pauses(1, 10)).replace("2026-", "2099-"))
    whole, session = Request([str(DATA / "leak-to-oom.xml.gz"), str(later)]).read()
    html = reports.render(whole, "html")
    assert ("--run 1 charts it" in html, 'class="lane"' in html) == (True, False)
    assert json.loads(reports.render(session.snapshot(window=Window(2)), "json"))["findings"] == []


@pytest.mark.parametrize("format", ["text", "markdown", "html", "json"])
def test_a_notice_is_on_standard_error_once_and_in_the_report(run, monkeypatch, format):
    made = replace(snapshot(pause(1)), readings={Notice: (Notice(1, "Try again"), Notice(2, "Try again"))})
    monkeypatch.setattr(Request, "result", lambda *_: made)
    status, out, err = run("report", DATA / "killed.xml.gz", "--format", format)
    assert (status, "Try again" in out, err) == (0, True, "tgcview: Try again\n")


def test_html_stays_under_two_megabytes_with_too_much_of_everything():
    long = "&" * 3000
    threads = "".join(pause(n, serial=n * 10, thread=f"{n}" + "&amp;" * 700) for n in range(1, 60))
    made = snapshot(header(arguments=[f"-D{n}=" + "&amp;" * 700 for n in range(300)]) + threads)
    leaves = tuple(MemoryCategory(f"{n}{long}", n, n, 1) for n in range(1500))
    memory = MemorySample(None, (MemoryCategory(long, 1 << 30, 1, 1, leaves),))
    run = made.runs[0]._replace(incidents=((None, Incident(None, "crash", long, (long,) * 5)),))
    finding = Finding("leak", "critical", long, long, long, span=made.extent)
    made = replace(made, runs=(run,) * 300, findings=(finding,) * 300, first_memory=memory, memory=memory)
    html = reports.render(made, "html")
    assert len(html.encode()) < 2_000_000
    assert ("left out to keep this file small" in html, "And 270 more" in html, "1499&amp;" in html) == (
        True,
    ) * 3


def test_a_chart_with_too_many_points_keeps_its_spike():
    points = [(n, 100 if n == 54_321 else 1) for n in range(100_000)]
    chart = Chart([Series("pause", points, "first", "•")], 0, 100_000, "ms", ["0", "1"], top=100)
    html = as_html.render(Document("report", "", Note(""), [Section("pauses", "", [chart])]))
    assert (len(html) < 400_000, "M543.2 0.0" in html) == (True, True)


def test_a_crash_is_the_verdict_though_it_is_no_finding():
    made = snapshot(header() + pauses(1, 10))
    made = replace(made, runs=(made.runs[0]._replace(incidents=((None, Incident(None, "crash", "Crash")),)),))
    assert reports.render(made, "text").splitlines()[2] == "× Crash"


def test_a_class_histogram_is_in_the_report_only_where_there_is_one():
    without = snapshot(pause(1))
    made = replace(
        without, readings={ClassHistogram: (ClassHistogram(1, (ClassCount("a.B", 2, 48),), 2, 48),)}
    )
    assert ("a.B" in reports.render(made, "html"), "Heap contents" in reports.render(without, "text")) == (
        True,
        False,
    )
    histograms = [json.loads(reports.render(each, "json"))["class_histogram"] for each in (made, without)]
    assert (histograms[0]["classes"], histograms[1]) == (
        [{"name": "a.B", "objects": 2, "size_bytes": 48}],
        None,
    )


@pytest.mark.parametrize(("format", "form"), [("html", "<code>{}</code>"), ("markdown", "`{}`")])
def test_an_option_in_the_advice_can_be_copied_as_it_is(format, form):
    finding = Finding("leak", "info", "", "", "Try -Xlog:gc*:file=a_b.log. Or (-Da.b), by a half-Day.")
    text = reports.render(replace(snapshot(pause(1)), findings=(finding,)), format)
    assert f"Try {form.format('-Xlog:gc*:file=a_b.log')}. Or ({form.format('-Da.b')}), by a half-Day." in text


def test_html_stays_small_though_every_option_has_a_section_of_nothing_but_long_names():
    table = Table("", ["&" * 50] * 8, [["&" * 50] * 8] * 10)
    sections = [Section(name, name, [table] * 4) for name in OPTIONS]
    assert len(as_html.render(Document("report", "", Note(""), sections)).encode()) < 2_000_000


def test_a_crash_breaks_every_severity_and_makes_a_comparison_worse():
    sound = snapshot(header() + pauses(1, 10))
    crashed = replace(
        sound, runs=(sound.runs[0]._replace(incidents=((None, Incident(None, "crash", "Crash")),)),)
    )
    gate = gates.parse("critical")
    assert (gate.broken(sound), gate.broken(crashed)) == (None, "crash (critical): Crash")
    sides = (saved.parse("r.json", reports.render(side, "json").encode()) for side in (sound, crashed))
    assert Comparison(*sides).verdict == "Worse: crash came."
