import gzip
import json
import re
import subprocess
import sys

import pytest

import tgcview
from tests.corpus import CORPUS, needs_corpus
from tests.flight_oracle import DATA
from tests.flight_writer import TICKS_PER_S, Writer
from tests.formats.test_flight_recording import NAMES, fixture
from tests.logs import report, written
from tgcview.errors import TgcviewError

G1 = DATA / "17-g1.jfr.gz"


def pauses(*paths, **options):
    return report(*paths, **options)["summary"]["pause_count"]


def printed(name):
    return json.loads(fixture(f"{name}.json"))["pauses"]


@pytest.mark.parametrize("name", NAMES)
def test_a_report_has_the_pauses_the_rate_and_the_site(name):
    found = report(DATA / f"{name}.jfr.gz")
    summary = found["summary"]
    assert summary["pause_count"] == len(printed(name)) and len(found["runs"]) == 1
    assert summary["pause_total_ms"] == pytest.approx(sum(ms for _, _, ms in printed(name)), abs=0.001)
    assert summary["start"].endswith("+05:30") and summary["allocation_bytes_per_s"] > 1 << 20
    assert any("Recorded.big" in each["name"] for each in found["culprits"])
    assert not re.search("hunter2|s3cret", json.dumps(found))


def test_what_a_recording_lacks_is_not_blamed_on_a_log_that_it_does_not_have():
    command = [sys.executable, "-m", "tgcview", "report", str(G1), "-f", "html"]
    page = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "beside the flight recording" in page and "to -Xlog" not in page


@needs_corpus
def test_a_recording_with_only_three_kinds_of_event():
    summary = report(CORPUS / "faults" / "gc-events.jfr")["summary"]
    assert (summary["pause_count"], summary["pause_total_ms"], summary["pause_max_ms"]) == (
        24,
        86.536,
        26.064,
    )


@pytest.mark.parametrize("name", NAMES[1:])
@pytest.mark.parametrize("uptime_only", [False, True])
def test_beside_its_log_it_adds_options_and_samples_but_no_pause(name, uptime_only, tmp_path):
    text = fixture(f"{name}.log")
    log = written(tmp_path, "gc.log", re.sub(rb"(?m)^\[20[^]]*]", b"", text) if uptime_only else text)
    both = report(DATA / f"{name}.jfr.gz", log)
    assert len(both["runs"]) == 1 and both["summary"]["pause_count"] == pauses(log)
    assert "-Xmx48m" in both["vm"]["arguments"] and any(c["kind"] == "allocation" for c in both["culprits"])


@pytest.mark.parametrize("part", ["start", "end"])
def test_it_fills_in_what_a_rotated_log_lacks(part, tmp_path):
    lines = fixture("11-serial.log").splitlines(keepends=True)
    middle = printed("11-serial")[3][1]
    cut = next(n for n, line in enumerate(lines) if b"GC(%d) " % (middle + 1) in line)
    log = written(tmp_path, "gc.log", b"".join(lines[:cut] if part == "start" else lines[cut:]))
    ids = {int(n) for n in re.findall(rb"GC\((\d+)\) Pause.*ms", log.read_bytes())}
    ids |= {gc_id for _, gc_id, _ in printed("11-serial")}
    runs = report(log, DATA / "11-serial.jfr.gz")["runs"]
    assert sum(run["summary"]["pause_count"] for run in runs) == len(ids)


def test_another_jvm_s_log_or_recording_is_another_run():
    assert len(report(G1, DATA / "11-serial.log.gz", DATA / "25-zgc.jfr.gz")["runs"]) == 3


def test_chunks_in_files_of_their_own_and_copies_count_once(tmp_path):
    data = fixture("17-g1.jfr")
    second = data.index(b"FLR\0", 1)
    for name, part in {"b": data[:second], "a": data[second:], "copy": data}.items():
        written(tmp_path, name, part)
    written(tmp_path, "earlier", fixture("17-g1.unfinished.jfr"))
    found, whole = report(tmp_path), report(G1)
    assert found["summary"] == whole["summary"] and found["culprits"] == whole["culprits"]


def test_a_span_selects_pauses_and_samples():
    early, late = report(G1, until="+2s"), report(G1, since="+2s")
    assert 0 < early["summary"]["pause_count"] == len(printed("17-g1")) - late["summary"]["pause_count"]
    sizes = [
        next(c["bytes"] for c in each["culprits"] if "big" in c["name"]) for each in (early, late, report(G1))
    ]
    assert sizes[0] + sizes[1] == sizes[2]
    assert 0 < pauses(G1, since="-1.5s") < len(printed("17-g1"))


def test_a_pipe_gives_the_same():
    command = [sys.executable, "-m", "tgcview", "report", "-", "--format", "json"]
    piped = json.loads(subprocess.check_output(command, input=G1.read_bytes()))
    assert piped["summary"] == report(G1)["summary"]


def test_an_empty_recording_says_where_its_data_is(tmp_path):
    with pytest.raises(TgcviewError, match=r"JFR\.dump"):
        tgcview.report(written(tmp_path, "app.jfr", b""))


def test_a_cut_recording_says_so_and_shows_the_rest(tmp_path):
    data = fixture("11-serial.jfr")
    cut = written(tmp_path, "cut.jfr", data[: data.index(b"FLR\0", 1) + 100])
    assert 0 < pauses(cut) < len(printed("11-serial"))
    assert "cut short" in " ".join(tgcview.report(cut).split())


def test_an_unreadable_recording_is_an_error_only_by_itself(tmp_path):
    bad = written(tmp_path, "bad.jfr", gzip.compress(fixture("11-serial.jfr")[:3000]))
    with pytest.raises(TgcviewError, match=r"bad\.jfr is cut short"):
        report(bad)
    assert pauses(bad, G1) == len(printed("17-g1"))


def test_a_recording_without_gc_events_does_not_claim_that_there_was_no_pause(tmp_path):
    writer = Writer()
    writer.event("jdk.ExecutionSample", 1, sampledThread=writer.thread("main"))
    assert pauses(written(tmp_path, "cpu.jfr", writer.chunk())) is None


def test_collections_stand_in_for_pauses_that_were_not_recorded(tmp_path):
    writer = Writer()
    writer.event("jdk.GarbageCollection", 1, duration=TICKS_PER_S // 50, name="G1New")
    writer.event("jdk.GarbageCollection", 2, duration=TICKS_PER_S, name="G1Old", gcId=1)
    summary = report(written(tmp_path, "gc.jfr", writer.chunk()))["summary"]
    assert (summary["pause_total_ms"], summary["collections"]) == (20, {"young": 1, "concurrent": 1})


def test_beside_a_log_with_no_times_no_pause_counts_twice(tmp_path):
    log = written(tmp_path, "gc.log", re.sub(rb"(?m)^(?:\[\d[^]]*])+", b"", fixture("17-g1.log")))
    assert pauses(G1, log) == pauses(log) > 0
