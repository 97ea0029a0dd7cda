import re
from xml.etree import ElementTree

import pytest

import tgcview
from tests.logs import report, sample
from tgcview import TgcviewError
from tgcview.formats.verbosegc.tags import tag

CASES = [
    ("service", "gencon", "64m"),
    ("leak", "gencon", "4m"),
    ("explicit", "optthruput", "64m"),
    ("midlife", "optavgpause", "64m"),
    ("midlife", "balanced", "64m"),
    ("explicit", "balanced", "64m"),
    ("midlife", "metronome", "64m"),
    ("explicit", "metronome", "64m"),
]


def vocabulary(text):
    return {
        (name, key)
        for name, rest in re.findall(r"<([a-z-]+) ([^\n]*)>", text)
        for key in re.findall(r'([\w-]+)="', rest)
    }


@pytest.fixture(scope="module")
def real_vocabulary():
    names = ("gencon.xml", "leak-to-oom.xml", "explicit-gc.xml", "metronome.xml", "tgc/run-balanced.xml")
    real = vocabulary("".join(sample(name).decode() for name in names))
    # No sample has these, which OpenJ9 writes when an allocation fails for good.
    return real | {
        ("allocation-unsatisfied", "id"),
        ("allocation-unsatisfied", "bytesRequested"),
        ("syncgc-info", "totalBytesRequested"),
    }


@pytest.mark.parametrize(("workload", "policy", "heap"), CASES)
def test_the_log_read_back_gives_the_figures_of_the_run_in_openj9s_own_elements(
    tmp_path, real_vocabulary, workload, policy, heap
):
    log = tmp_path / "gc.xml"
    live = report(
        f"sim:{workload}",
        duration="2s",
        vm_options=[f"-Xgcpolicy:{policy}", f"-Xmx{heap}", f"-Xverbosegclog:{log}"],
    )
    read = report(log)
    # The log ends at its last collection, which changes the elapsed time and the rates over it.
    # Metronome's has neither allocation nor single quanta.
    lost = {"end", "elapsed_ms", "gc_overhead_percent", "allocation_bytes_per_s"}
    lost |= {"pause_p50_ms", "pause_p99_ms", "allocated_bytes"} if policy == "metronome" else set()
    assert {k: v for k, v in read["summary"].items() if k not in lost} == {
        k: v for k, v in live["summary"].items() if k not in lost
    }
    assert (live["summary"]["pause_count"] > 5, read["skipped"]["lines"], read["vm"]["policy"]) == (
        True,
        0,
        policy,
    )
    if policy != "metronome":
        for field in (
            "causes",
            "compactions",
            "percolations",
            "resizes",
            "last_responders",
            "heap_used_bytes",
            "flipped_bytes",
        ):
            assert read["detail"][field] == live["detail"][field]
    assert ElementTree.parse(log).getroot().tag.endswith("verbosegc")
    written = vocabulary(log.read_text())
    assert (len(written) > 20, written - real_vocabulary) == (True, set())


def test_a_rotated_set_wraps_and_reads_back_as_one_simulated_run(tmp_path):
    live = report(
        "sim:steady", duration="3s", vm_options=["-Xmx32m", f"-Xverbosegclog:{tmp_path}/gc.#.xml,3,10"]
    )
    read = report(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gc.001.xml", "gc.002.xml", "gc.003.xml"]
    assert live["summary"]["pause_count"] > 30
    assert (len(read["runs"]), read["summary"]["pause_count"]) == (
        1,
        20 + live["summary"]["pause_count"] % 10,
    )
    assert (read["vm"]["family"], "not from a real JVM" in tgcview.report(tmp_path)) == ("simulated", True)


def test_logging_does_not_change_the_run(tmp_path):
    logged = report("sim", duration="1s", vm_options=[f"-Xverbosegclog:{tmp_path}/gc.%pid"])
    assert logged["summary"] == report("sim", duration="1s")["summary"]
    assert re.fullmatch(r"gc\.\d+", next(tmp_path.iterdir()).name)


@pytest.mark.parametrize(
    ("option", "cause"),
    [("{}/no/gc.xml", "Cannot write the verbose GC log"), ("{}/gc.xml,3", "FILE,FILES,PAUSES")],
)
def test_a_log_that_cannot_be_written_says_why(tmp_path, option, cause):
    with pytest.raises(TgcviewError, match=cause):
        report("sim", duration="1s", vm_options=[f"-Xverbosegclog:{option.format(tmp_path)}"])


def test_values_are_escaped_as_openj9_does():
    assert (
        tag("a", {"b": "<\"'&\n\x1b", "c": None, "d": 1.5})
        == '<a b="&lt;&quot;&apos;&amp;&#xA;&#xFFFD;" d="1.500" />\n'
    )


def test_metronomes_log_tells_of_running_out_of_memory(tmp_path):
    log = tmp_path / "gc.xml"
    report(
        "sim:leak", duration="10s", vm_options=["-Xgcpolicy:metronome", "-Xmx24m", f"-Xverbosegclog:{log}"]
    )
    read = report(log)
    assert [incident["kind"] for incident in read["incidents"]] == ["out-of-memory"]
    assert (read["findings"][0]["id"], read["findings"][0]["severity"]) == ("heap-exhausted", "critical")
