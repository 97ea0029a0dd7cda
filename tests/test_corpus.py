"""The product against figures that were counted independently of it."""

import json

import pytest

import tgcview
from tests.corpus import CORPUS, DATA, needs_corpus
from tests.logs import report

EXPECTED = json.loads((CORPUS / "expected.json").read_text()) if CORPUS.is_dir() else {}
TRACES = sorted({*CORPUS.glob("openj9/*/*.tgc*"), *CORPUS.glob("openj9/tgc/*.log")})


@needs_corpus
@pytest.mark.parametrize("name", EXPECTED)
def test_every_log_gives_its_expected_figures(name):
    summary = report(CORPUS / name)["summary"]
    assert {field: summary[field] for field in EXPECTED[name]} == EXPECTED[name]


@needs_corpus
@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.name)
def test_no_line_of_a_trace_is_skipped_but_one_that_was_cut(path):
    found = report(path)
    assert found["trace"]
    cut = path.name.startswith(("killed", "vm-crashed"))
    assert [example["reason"] for example in found["skipped"]["examples"]] in (
        [],
        ["the last line is cut short"] * cut,
    )


@needs_corpus
@pytest.mark.parametrize("name", ["gencon", "balanced", "concurrentscavenge", "optthruput", "optavgpause"])
def test_a_trace_beside_its_log_changes_no_total(name):
    log, trace = (next((CORPUS / "openj9/policies").glob(f"{name}.{kind}*")) for kind in ("xml", "tgc"))
    both = report(trace, log)
    assert (both["summary"], len(both["runs"]), both["skipped"]["lines"]) == (report(log)["summary"], 1, 0)
    assert both["trace"]["exclusiveaccess"]["records"] == both["summary"]["pause_count"]


@needs_corpus
def test_dump_messages_in_another_file_join_the_run_that_was_alive():
    found = report(CORPUS / "public/stderr-twas-oom.log.gz", CORPUS / "public/vgc-twas-oomlab.001.log.gz")
    first = next(incident for incident in found["incidents"] if incident["kind"] == "out-of-memory")
    assert len(found["runs"]) == 1
    assert found["summary"]["start"] < first["time"] < found["summary"]["end"]
    assert any("javacore" in path for path in first["paths"])


@needs_corpus
def test_the_ten_hours_cut_out_of_a_log_are_not_elapsed_time():
    assert report(CORPUS / "public/vgc-r26-j6-was85.log.gz")["summary"]["elapsed_ms"] == pytest.approx(
        2_559_000, abs=500
    )


@needs_corpus
@pytest.mark.parametrize("folder", ["public", "openj9/awkward", "openj9/policies"])
def test_every_run_of_a_folder_can_be_reported_as_html(folder):
    runs = report(CORPUS / folder)["runs"]
    assert len(runs) == {"public": 9, "openj9/awkward": 6, "openj9/policies": 7}[folder]
    assert "<h2>Heap</h2>" in tgcview.report(CORPUS / folder, format="html", run=1)


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("gencon.xml", (213, 984.187, 3.903, 18.516, 1977755648, 685343176, {"scavenge": 158, "global": 29})),
        ("killed.xml", (36, 66.402, 1.534, 4.087, 454272272, 620352, {"scavenge": 36})),
        (
            "leak-to-oom.xml",
            (140, 4166.509, 19.918, 69.96, 1370290104, 97114304, {"scavenge": 111, "global": 74}),
        ),
        ("metronome.xml", (460, 823.63, None, None, None, None, {"global": 163})),
    ],
)
def test_the_samples_give_their_figures_without_the_corpus(name, figures):
    fields = "pause_count pause_total_ms pause_p50_ms pause_p99_ms allocated_bytes tenured_bytes collections".split()
    summary = report(DATA / f"{name}.gz")["summary"]
    assert tuple(summary[field] for field in fields) == figures
