"""report and compare on heap dumps."""

import json
import os

import pytest

from tests import logs
from tests.heap.made_dumps import hprof, phd

PATH = "Audit.ENTRIES → Entry[] → 12,000 × Entry"
FORMATS = ("text", "markdown", "html")


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    """All the HPROF files give the same time."""
    folder, large = tmp_path_factory.mktemp("dumps"), hprof(entries=12_000)
    made = {"small.hprof": hprof(entries=1000), "large.hprof": large, "again.hprof": large}
    made |= {"cut.hprof": large[: len(large) // 2], "small.phd": phd(1000), "large.phd": phd(12_000)}
    for seconds, (name, content) in enumerate(made.items()):
        (folder / name).write_bytes(content)
        os.utime(folder / name, (1e9, 1e9 + 60 * seconds))
    return lambda *names: [folder / (name if "." in name else f"{name}.hprof") for name in names]


@pytest.mark.parametrize("format", FORMATS)
def test_a_report_leads_with_growth_and_holders_and_has_no_empty_panes(run, dumps, format):
    status, out, _ = run("report", *dumps("small", "large"), "--format", format)
    text = out.replace("\\", "")
    order = ("Audit.ENTRIES grew by", "Culprits", "Holders", PATH, "Dominator tree", "The largest classes")
    places = [text.index(words) for words in order]
    assert (status, places) == (0, sorted(places))
    assert not [words for words in ("Pauses", "NUMA", "top secret") if words in text]


def test_the_verdict_on_one_dump_names_its_largest_holder_and_says_that_growth_was_not_seen(run, dumps):
    out = run("report", *dumps("large"))[1]
    assert out.splitlines()[2].startswith("Audit.ENTRIES holds the most: ")
    assert "growth, which needs two whole heap dumps" in out
    assert "only by soft, weak or final references" in " ".join(out.split())


def test_dumps_given_with_a_log_show_their_holders_beside_its_pauses(run, dumps, tmp_path):
    log = logs.written(tmp_path, "gc.xml", logs.header() + logs.pauses(1, 3))
    assert PATH in run("report", log, *dumps("large"))[1]
    found = json.loads(run("report", log, *dumps("large"), "--format", "json")[1])
    assert found["heap"]["objects"] > 12_000
    assert [each["name"] for each in found["culprits"]] == ["Audit.ENTRIES"]


def test_the_offer_of_a_dump_has_no_time_on_a_clock_of_uptime(run, tmp_path):
    pause = "[1.000s][info][gc] GC(0) Pause Young (Allocation Failure) 9M->1M(24M) 1.000ms"
    log = logs.written(tmp_path, "gc.log", f"[0.004s][info][gc] Using Serial\n{pause}\n")
    (tmp_path / "java_pid7.hprof").write_bytes(hprof())
    assert "▲ java_pid7.hprof is a heap dump" in run("report", log)[1]


def test_compare_names_a_dump_that_was_cut_short_once(run, dumps):
    assert run("compare", *dumps("small", "cut"))[2].count("cut.hprof") == 1


def test_a_report_says_what_a_portable_dump_lacks(run, dumps):
    out = run("report", *dumps("small.phd", "large.phd"))[1]
    assert "Audit grew by" in out.splitlines()[2]
    assert "no names of fields" in out


@pytest.mark.parametrize(
    ("names", "status", "words"),
    [
        (("large",), 0, "holds the most"),
        (("large", "again"), 0, "No holder keeps growing in 2 heap dumps"),
        (("small", "large"), 1, "holder-growth (warning)"),
        (("small", "cut"), 2, "cut.hprof was cut short"),
    ],
)
def test_fail_on_warning_judges_dumps_alone(run, dumps, names, status, words):
    got, out, err = run("report", *dumps(*names), "--fail-on", "warning")
    assert (got, words in out + err) == (status, True)


@pytest.mark.parametrize("format", FORMATS)
def test_compare_names_the_holder_that_grew_and_the_classes(run, dumps, format):
    status, out, err = run("compare", *dumps("small", "large"), "--format", format)
    assert (status, err) == (0, "")
    assert all(words in out.replace("\\", "") for words in ("Worse: Audit.ENTRIES grew", PATH, "+11,000"))
    assert "GC log" not in out


@pytest.mark.parametrize(
    ("names", "outcome", "culprits"),
    [
        (("small", "large"), "worse", ["Audit.ENTRIES"]),
        (("large", "small"), "better", []),
        (("large", "again"), "same", []),
        (("small", "cut"), "unknown", []),
    ],
)
def test_compare_goes_by_the_order_of_its_arguments(run, dumps, names, outcome, culprits):
    found = json.loads(run("compare", *dumps(*names), "--format", "json")[1])
    assert (found["outcome"], [each["name"] for each in found["culprits"]]) == (outcome, culprits)


def test_a_json_report_of_a_dump_compares_by_classes_and_says_that_it_names_no_holder(run, dumps, tmp_path):
    run("report", *dumps("small"), "-o", saved := tmp_path / "small.json")
    found = json.loads(run("compare", saved, *dumps("large"), "--format", "json")[1])
    entry = next(each for each in found["heap"]["classes"] if each["name"] == "app.Entry")
    assert (found["outcome"], entry["objects_before"], entry["objects_after"]) == ("unknown", 1000, 12_000)
    assert found["caveats"][0].startswith("Before is a JSON report")

    saved.write_text(saved.read_text().replace('"shallow_bytes": ', f'"shallow_bytes": {"9" * 400}', 1))
    status, _, err = run("compare", saved, *dumps("large"))
    assert (status, "is damaged" in err) == (2, True)


def test_a_recording_of_dumps_keeps_their_growth(run, dumps, tmp_path):
    run("report", *dumps("small", "large"), "--record", recording := tmp_path / "dumps.tgcv")
    assert PATH in run("report", recording)[1]
