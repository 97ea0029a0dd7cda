import json
import math

import pytest

from scripts.predictions import pairs
from tests import logs
from tests.corpus import CORPUS, DATA, needs_corpus, read
from tgcview.cli import main

MIDLIFE = str(DATA / "midlife-base.xml.gz")
MIB = 1 << 20


@pytest.fixture
def whatif(capfd):
    def whatif(*arguments):
        with pytest.raises(SystemExit) as leaving:
            main(["whatif", *map(str, arguments)])
        return leaving.value.code or 0, *capfd.readouterr()

    return whatif


@pytest.fixture
def data(whatif):
    def data(*arguments):
        status, out, err = whatif("-f", "json", *arguments)
        assert (status, err) == (0, "")
        return json.loads(out)

    return data


@needs_corpus
def test_each_base_run_predicts_the_other_real_runs_of_its_workload():
    found = list(pairs(CORPUS / "openj9" / "tuning"))
    assert len(found) == 8
    assert [(pair.name, pair.missed) for pair in found if pair.missed] == []
    assert [pair.name for pair in found if pair.pause_error is None] == ["steady-optthruput"]


@pytest.mark.parametrize(
    "trace", [[], [DATA / "midlife-base.tgc.gz"]], ids=["alone", "with survival statistics"]
)
def test_a_nursery_that_outlasts_the_objects_ends_their_tenuring(data, trace):
    """The real run with -Xmn160m has 36 scavenges, no global collection, and tenures 1 MiB."""
    found = data(MIDLIFE, *trace, "--", "-Xmn160m")
    baseline, predicted = found["baseline"], found["predicted"]
    assert logs.report(MIDLIFE)["summary"].items() <= baseline.items()
    assert predicted["collections"] == {"scavenge": pytest.approx(36, rel=0.1)}
    assert predicted["tenured_bytes"] < 10 * MIB and not predicted["out_of_memory"]
    assert predicted["allocated_bytes"] == baseline["allocated_bytes"]
    assert found["model"]["tenured_bytes"] == pytest.approx(baseline["tenured_bytes"], rel=0.05)
    assert all(low <= predicted[name] <= high for name, (low, high) in found["ranges"].items())
    assert found["options"]["predicted"] == ["-Xms256m", "-Xmx256m", "-Xmn160m"]
    assert any("Longer lifetimes are inferred" in caveat for caveat in found["caveats"])


def test_a_heap_smaller_than_the_live_data_runs_out_of_memory(whatif):
    status, out, _ = whatif(MIDLIFE, "--", "-Xmx16m", "-Xmn4m")
    assert status == 0 and "It would run out of memory" in out and "Model check" in out


def test_a_leak_that_filled_one_heap_fits_a_larger_one_for_as_long_as_the_log_goes(data):
    found = data(DATA / "leak-to-oom.xml.gz", "--", "-Xms512m", "-Xmx512m")
    assert [found[side]["out_of_memory"] for side in ("baseline", "predicted")] == [True, False]
    assert any("no setting cures a leak" in caveat for caveat in found["caveats"])


def test_explicit_collections_are_kept_unless_they_are_disabled(data):
    found = data(DATA / "explicit-gc.xml.gz", "--", "-Xdisableexplicitgc")
    assert [found[side]["global_collections"] for side in ("baseline", "model", "predicted")] == [48, 48, 0]


def test_a_heap_past_the_simulated_vms_limit_is_scaled_down(data):
    predicted = data(MIDLIFE, "--", "-Xms64g", "-Xmx64g", "-Xmn512m")["predicted"]
    assert predicted["peak_heap_bytes"] == 64 << 30 and 8 <= predicted["scavenges"] <= 14


def test_a_budget_with_little_room_above_the_live_data_still_tries_gencon(data):
    found = data(MIDLIFE, "--budget", "32m", "--until", "+1.5s")
    assert ["-Xms32m", "-Xmx32m", "-Xmn4m"] in [each["options"] for each in found["suggestions"]]


def test_the_peak_heap_is_never_below_the_initial_one(data):
    found = data(MIDLIFE, "--", "-Xmx4t", "-Xmn2g")
    low, high = found["ranges"]["peak_heap_bytes"]
    assert 2054 * MIB <= low <= found["predicted"]["peak_heap_bytes"] <= high


def test_suggestions_keep_to_the_budget_and_are_ranked_by_the_goal(data):
    found = data(MIDLIFE, "--suggest", "--budget", "200m", "--goal", "pause", "--until", "+2s")
    tried = [each["predicted"] for each in found["suggestions"]]
    worst = [float(f"{each['pause_p99_ms']:.2g}") if each["pause_p99_ms"] else math.inf for each in tried]
    assert (
        len(tried) > 8 and worst == sorted(worst) and worst[3] < math.inf and found["predicted"] == tried[0]
    )
    assert max(each["peak_heap_bytes"] for each in tried) == 200 * MIB


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give a gencon log"),
        ([DATA / "metronome.xml.gz"], "-Xgcpolicy:gencon"),
        ([DATA / "tgc" / "javacore.txt.gz"], "has 0 scavenges"),
        ([MIDLIFE, "--until", "+0.3s"], "needs 10 or more"),
        ([MIDLIFE, "--", "-Xgcpolicy:balanced"], "cannot try -Xgcpolicy:balanced"),
        ([MIDLIFE, "--", "-Xmn160"], "with its unit"),
        ([MIDLIFE, "--", "-Xmn300m"], "leaves no tenure"),
        ([MIDLIFE, "--", "-Xmx64m"], "The log's nursery of 64 MiB"),
        ([MIDLIFE, "--suggest", "--", "-Xmn8m"], "--budget"),
        ([MIDLIFE, "--budget", "lots"], "such as 512m"),
        ([MIDLIFE, "-f", "csv"], "no csv form"),
    ],
)
def test_a_refusal_says_what_to_do(whatif, arguments, cause):
    status, out, err = whatif(*arguments)
    assert (status, out) == (2, "") and cause in err and err.count("\n") <= 2


def test_a_hotspot_log_is_refused_by_name(whatif, tmp_path):
    text = "[0.1s][info][gc] Using G1\n"
    text += "[0.5s][info][gc] GC(0) Pause Young (Normal) (G1 Evacuation Pause) 24M->4M(64M) 3.1ms\n"
    status, _, err = whatif(logs.written(tmp_path, "gc.log", text))
    assert status == 2 and "HotSpot" in err and "-Xverbosegclog" in err


def test_a_log_cut_at_both_ends_still_gets_an_estimate(data, tmp_path):
    text = read(DATA / "midlife-base.xml.gz")
    found = data(logs.written(tmp_path, "gc.xml", text[len(text) // 3 : -len(text) // 3]), "--", "-Xmn160m")
    assert found["options"]["baseline"] == ["-Xms256m", "-Xmx256m", "-Xmn64m"]
    # The real run with -Xmn160m has 15 in a third of its allocation.
    assert found["predicted"]["scavenges"] == pytest.approx(15, rel=0.1)
    assert any("mid-run" in caveat for caveat in found["caveats"])
