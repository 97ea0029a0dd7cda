import json
import re
from html import escape
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

import tgcview
from tests.corpus import DATA
from tests.logs import header, pause, report, written
from tgcview import reports
from tgcview.panels.table import OVERVIEW
from tgcview.session.request import Request

HOSTILE = "<script>x</script> | *b* [a](http://e.test) ``` ![i](j) @you &amp; {{7*7}}"
SAMPLES = sorted(
    path
    for path in DATA.rglob("*.gz")
    if not path.name.startswith(("rotated", "run-", "j9-ebcdic")) and not path.name.endswith(".json.gz")
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def hostile(tmp_path):
    name = escape(HOSTILE) + "\x1b[2J&#10;# x"
    return written(
        tmp_path, "<img>.xml", header(arguments=[name, "-Ddb.password=hunter2"]) + pause(1, thread=name)
    )


def test_the_json_has_the_whole_schema_with_null_for_what_is_unknown():
    found = report(DATA / "killed.xml.gz")
    assert {
        "schema",
        "source",
        "vm",
        "summary",
        "runs",
        "trace",
        "process",
        "memory_categories",
        "findings",
        "skipped",
    } <= set(found)
    assert (found["schema"], found["source"]["kind"], found["trace"], found["memory_categories"]) == (
        1,
        "log",
        {},
        [],
    )
    assert list(found["vm"].values())[:4] == ["openj9", "2e3166f7a_CMPRSS", "gencon", 64 << 20]
    assert found["runs"] == [{"vm": found["vm"], "summary": found["summary"]}]
    assert " ".join(found["summary"]) == (
        "start end elapsed_ms gc_overhead_percent pause_count pause_total_ms pause_max_ms pause_p50_ms pause_p99_ms"
        " time_to_stop_total_ms time_to_stop_max_ms allocated_bytes tenured_bytes collections"
        " allocation_bytes_per_s allocation_is_estimate watched_allocated_bytes"
    )
    assert set(found["process"].values()) == {None}
    assert found["skipped"]["examples"][0] == {
        "file": str(DATA / "killed.xml.gz"),
        "line": 1727,
        "reason": "the last line is cut short",
    }


def test_the_time_to_stop_is_summed_apart_from_the_pauses(tmp_path):
    summary = report(written(tmp_path, "gc.xml", pause(1) + pause(2, serial=12)))["summary"]
    assert (summary["pause_total_ms"], summary["time_to_stop_total_ms"], summary["time_to_stop_max_ms"]) == (
        4,
        0.1,
        0.05,
    )


def test_a_simulated_report_has_every_main_option_the_process_and_the_tree():
    found = report("sim", duration="10s")
    assert (found["source"]["kind"], found["vm"]["family"], len(found["trace"])) == (
        "simulated",
        "simulated",
        8,
    )
    assert found["trace"]["exclusiveaccess"]["records"] == found["summary"]["pause_count"]
    assert found["process"]["rss_bytes"] > 10 << 20
    assert (found["hot_methods"]["methods"][0]["own"] > 0, found["detail"]["run"]) == (True, 0)
    assert (found["locks"]["elapsed_s"] > 0, found["agent_output"]) == (True, None)
    (root,) = found["memory_categories"]
    assert root["bytes_deep"] == root["bytes_shallow"] + sum(
        child["bytes_deep"] for child in root["children"]
    )


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_a_report_has_every_pane_and_marks_a_simulation(format):
    text = tgcview.report("sim:steady", duration="1s", format=format)
    assert [pane.title for pane in OVERVIEW if pane.title not in text] == []
    assert ("Hot methods" in text, "Agent output" in text) == (True, False)
    assert "simulated VM, not from a real JVM" in text


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_every_sample_has_a_text_report_that_fits_and_names_its_options(path):
    snapshot, session = Request([str(path)]).read()
    text, data = (reports.render(snapshot, format, session) for format in ("text", "json"))
    assert max(map(len, text.splitlines()[1:])) <= 100
    extra = set(json.loads(data)["trace"]) - {option for pane in OVERVIEW for option in pane.options}
    assert set(re.findall(r"── -Xtgc:(\w+)", text)) == extra


def test_html_is_self_contained_and_keeps_text_as_text(hostile):
    html = tgcview.report(hostile, format="html")
    page = Page(html)
    assert ("svg" in page.tags, page.tags & {"script", "img", "link", "a"}) == (True, set())
    assert (page.attributes & {"src", "href"}, "url(" in html, "\x1b" in html) == (set(), False, False)
    assert page.text.count(HOSTILE) >= 3


def test_markdown_keeps_text_as_text(hostile):
    page = Page(MarkdownIt("commonmark").enable("table").render(tgcview.report(hostile, format="markdown")))
    assert page.tags <= {
        "h1",
        "h2",
        "p",
        "strong",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "pre",
        "code",
    }
    assert page.text.count(HOSTILE) >= 3


@pytest.mark.parametrize("format", ["text", "markdown", "html", "json"])
def test_no_report_holds_a_secret_or_a_control_character(hostile, format):
    text = tgcview.report(hostile, format=format)
    assert ("db.password" in text, "hunter2" in text, "\x1b" in text) == (True, False, False)
