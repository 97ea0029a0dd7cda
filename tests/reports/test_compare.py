import gzip
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus import DATA
from tests.logs import header, pause, report, written
from tgcview.errors import TgcviewError
from tgcview.events.masking import mask_argument
from tgcview.reports import saved, side_by_side
from tgcview.reports.comparison import Comparison

FIRST = DATA / "reports/schema-1-first.json"
KILLED, EXPLICIT = DATA / "killed.xml.gz", DATA / "explicit-gc.xml.gz"


def log(folder, name, count, ms, every_s=1, arguments=()):
    """Each pause follows 1000 bytes of allocation."""
    body = "".join(pause(n * every_s, ms, n * 10 - 8, every_s) for n in range(1, count + 1))
    return written(folder, name, header(arguments=("-Xmx64m", *arguments)) + body)


@pytest.fixture
def compare(run):
    def compare(*arguments):
        status, out, err = run("compare", *arguments, "--format", "json")
        assert (status, err) == (0, "")
        return json.loads(out)

    return compare


def test_a_longer_run_of_the_same_work_is_the_same(compare, tmp_path):
    found = compare(log(tmp_path, "a.xml", 10, 8), log(tmp_path, "b.xml", 40, 8))
    assert (found["schema"], found["outcome"], found["changes"]["pause_total_ms"]["percent"]) == (
        1,
        "same",
        300,
    )
    assert found["changes"]["pause_ms_per_gib"]["after"] == pytest.approx(8 * 2**30 / 1000)
    assert found["changes"]["pauses_per_min"]["after"] == pytest.approx(60, rel=0.01)
    assert found["after"] == report(tmp_path / "b.xml")


def test_twice_the_load_costs_the_same_for_each_gib_and_says_so(compare, tmp_path):
    found = compare(log(tmp_path, "a.xml", 10, 8, every_s=2), log(tmp_path, "b.xml", 10, 8))
    judged = [found["changes"][name]["judgement"] for name in ("gc_overhead_percent", "pause_ms_per_gib")]
    assert (judged, found["caveats"][0][:16]) == (["worse", "same"], "The load differs")


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        ((20, 1), (10, 1), "better"),
        ((10, 1), (20, 1), "worse"),
        ((10, 1), (20, 4), "mixed"),
        ((10, 1), (10.9, 1), "same"),
    ],
)
def test_the_verdict_goes_by_time_paused_and_the_slow_pauses(compare, tmp_path, before, after, outcome):
    assert (
        compare(log(tmp_path, "a.xml", 9, *before), log(tmp_path, "b.xml", 9, *after))["outcome"] == outcome
    )


def test_the_text_leads_with_what_changed_and_lists_the_options_that_did(run, tmp_path):
    before = log(tmp_path, "a.xml", 9, 20, arguments=["-Xmn8m", "-XX:+Idle", "-Xverbosegclog:a.xml"])
    after = log(tmp_path, "b.xml", 9, 10, arguments=["-Xmn32m", "-XX:-Idle", "-Xverbosegclog:b.xml"])
    lines = [" ".join(line.split()) for line in run("compare", before, after)[1].splitlines()]
    assert lines[2].startswith("Better: time paused 2.0% → 1.0%, p50 pause 20.0 ms → 10.0 ms")
    assert [line for line in lines if line.startswith("-X")] == [
        "-Xmn -Xmn8m -Xmn32m",
        "-XX:Idle -XX:+Idle -XX:-Idle",
    ]


@pytest.mark.parametrize(("count", "outcome"), [(50, "same"), (100, "worse")])
def test_the_tail_decides_only_with_enough_pauses_to_have_one(compare, tmp_path, count, outcome):
    before = log(tmp_path, "a.xml", count, 10)
    after = written(tmp_path, "b.xml", before.read_text().replace('"10.000"', '"15.000"', 2))
    assert compare(before, after)["outcome"] == outcome


def test_findings_come_and_go(compare, run):
    assert "explicit-gc" in compare(KILLED, EXPLICIT)["findings"]["came"]
    assert "explicit-gc" in compare(EXPLICIT, KILLED)["findings"]["went"]
    assert "explicit-gc" in compare(EXPLICIT, EXPLICIT)["findings"]["stayed"]
    html = run("compare", KILLED, EXPLICIT, "--format", "html")[1]
    assert ("explicit-gc came" in html, html.count('role="img"')) == (True, 4)


def test_what_one_side_lacks_is_not_zero_and_not_judged(compare):
    found = compare(KILLED, DATA / "tgc/javacore.txt.gz")
    assert (found["outcome"], {change["after"] for change in found["changes"].values()}) == (
        "unknown",
        {None},
    )


def test_the_first_released_report_opens_and_its_lack_of_findings_is_no_clean_bill(compare):
    found = compare(FIRST, KILLED)
    assert {change["judgement"] for change in found["changes"].values()} == {"same"}
    stored = json.loads(FIRST.read_text())
    for vm in (stored["vm"], stored["runs"][0]["vm"]):
        vm["arguments"] = [mask_argument(argument) for argument in vm["arguments"]]
    assert found["before"] == stored
    assert "explicit-gc" not in compare(FIRST, EXPLICIT)["verdict"]


SAVED = {
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.encode("utf-16"),
    "one line, sorted": lambda text: json.dumps(json.loads(text), sort_keys=True, separators=(",", ":")),
    "with standard error": lambda text: f"tgcview: a notice\n\n{text}tgcview: --fail-on 'info' is broken\n",
    "gzip": lambda text: gzip.compress(text.encode()),
    "later fields": lambda text: text.replace('"pause_count"', '"new": [1], "pause_count"'),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_report_opens_as_users_save_it(compare, tmp_path, how):
    path = written(tmp_path, "saved.txt", SAVED[how](FIRST.read_text()))
    assert compare(path, FIRST)["changes"] == compare(FIRST, FIRST)["changes"]


@pytest.mark.parametrize("source", [FIRST, KILLED])
def test_a_side_may_be_piped_in(source):
    command = [sys.executable, "-m", "tgcview", "compare", "-", KILLED, "-f", "json"]
    done = subprocess.run(command, input=source.read_bytes(), capture_output=True, check=True)
    assert json.loads(done.stdout)["outcome"] == "same"


BROKEN = {
    "is cut short": lambda text: text[:900],
    "damaged at line 2": lambda text: text.replace('"schema": 1', '"schema": one'),
    "more than one report": lambda text: text + text,
    "Upgrade it": lambda text: text.replace('"schema": 1', '"schema": 2'),
    "is a comparison": lambda text: f'{{"schema": 1, "before": {text}, "after": {text}}}',
    "not a whole tgcview report": lambda text: json.dumps(json.loads(text)["summary"]),
    "summary.pause_count": lambda text: text.replace('"pause_count": 36', '"pause_count": "n/a"'),
    "pause_count is out of range": lambda text: text.replace('"pause_count": 36', '"pause_count": -36'),
    "nested too deeply": lambda _: '{"schema": ' + "[" * 200_000,
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_report_is_refused_with_the_cause(run, tmp_path, cause):
    status, out, err = run("compare", written(tmp_path, "r.json", BROKEN[cause](FIRST.read_text())), KILLED)
    assert (status, out, cause in err, "r.json" in err) == (2, "", True, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([KILLED], "Missing argument 'AFTER'"),
        ([KILLED, "missing.xml"], "Cannot read missing.xml"),
        (["-", "-"], "Only one"),
        ([KILLED, KILLED, "-o", "c.csv"], "no csv form"),
        ([FIRST, KILLED, "--since", "+1s"], "cannot narrow"),
    ],
)
def test_bad_usage_is_refused(run, arguments, cause):
    status, out, err = run("compare", *arguments)
    assert (status, out, cause in err) == (2, "", True)


VALUES = (
    st.none() | st.floats() | st.integers() | st.just("1") | st.dictionaries(st.just("global"), st.integers())
)


@given(st.dictionaries(st.sampled_from(list(json.loads(FIRST.read_text())["summary"])), VALUES, max_size=2))
def test_any_summary_is_refused_or_compares_to_valid_json(edits):
    data = json.loads(FIRST.read_text())
    data["summary"] |= edits
    try:
        edited = saved.parse("r.json", json.dumps(data).encode())
    except TgcviewError:
        return
    comparison = Comparison(edited, saved.parse("first.json", FIRST.read_bytes()))
    assert json.dumps(comparison.data(), allow_nan=False)
    assert comparison.verdict[:20] in side_by_side.render(comparison, "text")


@pytest.mark.parametrize(("after_ms", "outcome"), [(79, "better"), (790, "mixed")])
def test_a_large_fall_in_time_paused_outweighs_all_but_long_pauses(compare, tmp_path, after_ms, outcome):
    before = log(tmp_path, "before.xml", 60, 25, every_s=0.05)
    after = log(tmp_path, "after.xml", 30, after_ms, every_s=after_ms / 79)
    assert compare(before, after)["outcome"] == outcome
