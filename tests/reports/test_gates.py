import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus import DATA
from tests.logs import header, pauses, written
from tgcview.errors import TgcviewError
from tgcview.reports import gates


@pytest.fixture
def log(tmp_path):
    """Ten scavenges, of 1 to 10 ms."""
    return written(tmp_path, "gc.xml", header() + pauses(1, 10))


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("pause_max_ms>9.5", 1),
        ("pause_max_ms>10", 0),
        (" pause_max_ms >= 10 ", 1),
        ("pause_count<10", 0),
        ("summary.pause_count<=1e1", 1),
        ("collections.scavenge>9", 1),
        ("collections.global>0", 0),
        ("WARNING", 0),
    ],
)
def test_a_rule_sets_the_exit_status_and_the_report_is_written_either_way(run, log, rule, status):
    got, out, err = run("report", log, "--format", "json", "--fail-on", rule)
    assert (got, json.loads(out)["summary"]["pause_count"], rule in err) == (status, 10, bool(status))


def test_each_broken_rule_is_named_with_its_figure(run, log, tmp_path):
    rules = ("pause_p99_ms>5", "pause_count>99", "pause_total_ms>1")
    assert run("report", log, "-o", "r.html", *(f"--fail-on={rule}" for rule in rules)) == (
        1,
        "",
        "tgcview: --fail-on 'pause_p99_ms>5' failed: pause_p99_ms is 10.0\n"
        "tgcview: --fail-on 'pause_total_ms>1' failed: pause_total_ms is 55.0\n",
    )
    assert (tmp_path / "r.html").read_text().endswith("</html>")


@pytest.mark.parametrize(
    ("name", "rule", "status", "named"),
    [
        ("leak-to-oom", "critical", 1, "heap-exhausted (critical)"),
        ("leak-to-oom", "info", 1, "heap-exhausted (critical)"),
        ("explicit-gc", "warning", 1, "explicit-gc"),
        ("killed", "critical", 0, ""),
        ("metronome", "pause_p99_ms>1000", 2, "the source has no pause_p99_ms"),
        ("killed", "collections.full>0", 2, "It has collections.scavenge, collections.global"),
        ("tgc/run-balanced", "collections.global>0", 2, "collections.global garbage collect"),
    ],
)
def test_a_severity_covers_the_worse_ones_and_a_lacking_figure_is_no_pass(run, name, rule, status, named):
    got, out, err = run("report", DATA / f"{name}.xml.gz", "--fail-on", rule, "--fail-on", "pause_count<1")
    assert (got, named in err, out[:14]) == (status, True, "tgcview report")


def test_a_severity_with_nothing_seen_of_the_collector_is_no_pass(run):
    status, _, err = run("report", DATA / "midlife-base.tgc.gz", "--fail-on", "warning")
    assert (status, "nothing of the collector" in err) == (2, True)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("[gc] Using G1", 2),
        ("[gc,init] Version: 17.0.2+8 (release)", 2),
        ("[gc,heap] GC(0) Eden regions: 3->0(4)", 2),
    ],
)
@pytest.mark.parametrize("rule", ["warning", "pause_total_ms>1"])
def test_a_log_whose_tags_leave_out_the_pauses_is_no_pass(run, tmp_path, line, rule, status):
    log = written(tmp_path, "gc.log", f"[0.500s][info]{line}\n")
    assert run("report", log, "--fail-on", rule)[0] == status


def test_a_lacking_figure_outranks_a_broken_rule(run):
    rules = ("--fail-on=pause_p50_ms>1", "--fail-on=pause_count>1")
    status, _, err = run("report", DATA / "metronome.xml.gz", *rules)
    assert (status, err.count("\n")) == (2, 2)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("fatal", "is not a rule"),
        ("", "is not a rule"),
        ("pause_p99_ms", "the shell takes the >"),
        ("pause_p99_ms>nan", "plain number"),
        ("pause_p99_ms>1s", "plain number"),
        ("pause_p99_ms>1,5", "plain number"),
        ("pause_p99>50", "Choose from elapsed_ms"),
        ("start>5", "names no figure"),
    ],
)
def test_a_bad_rule_is_refused_before_the_source_is_looked_at(run, rule, cause):
    status, out, err = run("report", "missing.xml", "--fail-on", rule)
    assert (status, out, cause in err) == (2, "", True)


@given(st.sampled_from(["", *gates.FIELDS]), st.text("<>=.e0123456789 -_n"))
def test_a_bound_is_refused_or_means_what_python_takes_it_to(field, rest):
    try:
        bound = gates.parse(field + rest)
    except TgcviewError:
        return
    assert (bound.field, bound.limit) == (field, float(rest.strip().removeprefix(bound.sign)))
