import gzip
import json
import resource
import signal
import subprocess
import sys
import time
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tgcview
from tests.corpus import DATA
from tests.logs import header, pauses, sample
from tgcview import reports
from tgcview.errors import TgcviewError
from tgcview.events import codec
from tgcview.events.gc import Pause
from tgcview.formats import recording
from tgcview.formats.stream import read_events
from tgcview.session.request import Request

TGCVIEW = [sys.executable, "-m", "tgcview"]


def data(*sources, **options):
    found = json.loads(tgcview.report(*sources, format="json", **options))
    del found["source"]
    return found


def record(path, *sources, **options):
    found = json.loads(
        reports.render(Request([str(s) for s in sources], record=path, **options).read_all(), "json")
    )
    del found["source"]
    return found


@pytest.fixture
def log(tmp_path):
    (tmp_path / "gc.xml").write_text(header() + pauses(1, 120))
    return tmp_path / "gc.xml"


@pytest.fixture
def recorded(tmp_path, log):
    record(tmp_path / "any name", log)
    return tmp_path / "any name"


@pytest.mark.parametrize("name", ["leak-to-oom.xml", "metronome.xml"])
def test_the_recording_of_a_log_gives_its_report(tmp_path, name):
    (tmp_path / name).write_bytes(sample(name))
    assert record(tmp_path / "r", tmp_path / name) == data(tmp_path / "r") == data(tmp_path / name)


@pytest.mark.parametrize("policy", ["gencon", "balanced", "metronome"])
def test_the_recording_of_the_simulated_vm_gives_its_report_and_is_marked_simulated(tmp_path, policy):
    live = record(tmp_path / "r", "sim", duration="2s", vm_options=[f"-Xgcpolicy:{policy}"])
    assert live["summary"]["pause_count"] and data(tmp_path / "r") == live
    assert "simulated VM" in tgcview.report(tmp_path / "r")


def test_a_recording_is_told_by_its_content(recorded):
    assert json.loads(tgcview.report(recorded, format="json"))["source"]["kind"] == "recording"


def test_it_holds_everything_whatever_was_shown(tmp_path, log):
    shown = record(tmp_path / "r", log, since="30s")
    assert shown["summary"]["pause_count"] == 30
    assert data(tmp_path / "r", since="30s") == shown
    assert data(tmp_path / "r")["summary"]["pause_count"] == 120


def test_unpacked_and_saved_by_an_editor_it_is_the_same(tmp_path, recorded):
    text = gzip.decompress(recorded.read_bytes())
    (tmp_path / "saved").write_bytes(b"\xef\xbb\xbf\r\n" + text.replace(b"\n", b"\r\n\r\n").rstrip())
    assert data(tmp_path / "saved") == data(recorded)


def test_a_damaged_line_costs_only_itself(tmp_path, recorded):
    lines = gzip.decompress(recorded.read_bytes()).splitlines(keepends=True)
    lost = lines[2].count(b'"event":"Pause"')
    lines[2] = lines[2].replace(b'"time_s":', b'"time_s":x', 1)
    (tmp_path / "damaged").write_bytes(b"".join(lines))
    found = data(tmp_path / "damaged")
    assert lost and found["summary"]["pause_count"] == 120 - lost
    assert found["skipped"]["examples"][0]["line"] == 3


def test_recordings_and_logs_keep_their_runs_apart(tmp_path, log, recorded):
    (tmp_path / "joined").write_bytes(recorded.read_bytes() * 2)
    assert [run["summary"]["pause_count"] for run in data(tmp_path / "joined", log)["runs"]] == [120] * 3
    assert data(recorded, recorded) == data(recorded)


EVENTS = read_events((header() + pauses(1, 60)).encode(), "gc.xml")[1:]
TEXT = recording.header("log", "gc.xml") + b"".join(
    line for n in range(0, 60, 7) for line in recording.lines(0, EVENTS[n : n + 7])
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(100, len(TEXT)), st.integers(1, 9000))
def test_cut_anywhere_and_read_in_any_pieces_it_gives_its_whole_lines(cut, step):
    reader, text = recording.RecordingReader("r"), TEXT[:cut]
    found = [batch for n in range(0, cut, step) for batch in reader.feed(text[n : n + step])]
    read = [event for _, events in [*found, *reader.finish()] for event in events if isinstance(event, Pause)]
    whole = TEXT[: cut + 1].rpartition(b"\n")[0].count(b'"event":"Pause"')
    assert read == EVENTS[:whole]


def test_a_killed_recorder_loses_nothing_that_it_had_seen(tmp_path, log):
    path = tmp_path / "r"
    with subprocess.Popen([*TGCVIEW, "report", "-", "--record", path], stdin=subprocess.PIPE) as recorder:
        try:
            recorder.stdin.write(log.read_bytes())
            recorder.stdin.flush()
            deadline = time.monotonic() + 60
            while time.monotonic() < deadline and _pauses_in(path) < 120:
                time.sleep(0.05)
        finally:
            recorder.kill()
    assert data(path) == data(log)


def _pauses_in(path):
    packed = path.read_bytes() if path.exists() else b""
    return zlib.decompressobj(31).decompress(packed).count(b'"event":"Pause"')


def test_when_the_disk_fills_the_report_is_whole_and_the_recording_opens(tmp_path):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    (tmp_path / "gc.xml").write_text(header() + pauses(1, 1500))
    command = [*TGCVIEW, "report", tmp_path / "gc.xml", "--record", tmp_path / "r", "-f", "json"]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert json.loads(done.stdout)["summary"]["pause_count"] == 1500
    assert "Cannot write the recording" in done.stderr
    kept = data(tmp_path / "r")
    count = kept["summary"]["pause_count"]
    assert 0 < count < 1500 and kept["summary"]["pause_total_ms"] == count * (count + 1) / 2
    assert kept["skipped"]["examples"][0]["reason"] == "the recording is cut short"


def test_it_never_replaces_a_file(log):
    before = log.read_bytes()
    with pytest.raises(TgcviewError, match="never replaces"):
        record(log, log)
    assert log.read_bytes() == before


def test_a_place_that_cannot_be_written_is_refused_at_once(tmp_path, log):
    with pytest.raises(TgcviewError, match=r"Cannot write the recording .*no such file"):
        record(tmp_path / "no" / "r", log)


def test_a_dashboard_that_cannot_start_leaves_no_recording(tmp_path, log):
    refused = subprocess.run([*TGCVIEW, log, "--record", tmp_path / "new.rec"], capture_output=True)
    assert b"needs a terminal" in refused.stderr
    assert not (tmp_path / "new.rec").exists()


def test_an_event_from_a_later_tgcview_costs_only_itself(tmp_path, recorded):
    text = gzip.decompress(recorded.read_bytes()).replace(b'"events":[', b'"events":[{"event":"Later"},')
    (tmp_path / "later").write_bytes(text)
    found = data(tmp_path / "later")
    assert found["summary"] == data(recorded)["summary"]
    assert "later tgcview" in found["skipped"]["examples"][0]["reason"]


def test_a_newer_version_is_refused(tmp_path):
    (tmp_path / "r").write_bytes(TEXT.replace(b'"version":1', b'"version":2', 1))
    with pytest.raises(TgcviewError, match=r"version 2.*Upgrade"):
        data(tmp_path / "r")


def test_a_pause_from_a_quick_reading_opens_with_its_phases(recorded):
    session = Request([str(recorded)]).session(live=False, detail=True)
    session.run()
    assert session.entry(0, 0)[-1].collections[0].phases[0].name == "scavenge"
    session.close()


def _holds(now, stored):
    if isinstance(stored, dict):
        return all(name in now and _holds(now[name], value) for name, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(_holds, now, stored))
    # The values of arguments are masked as they are read.
    return now == stored or (isinstance(now, str) and now.endswith("***") and stored.startswith(now[:-4]))


RELEASED = [DATA / "recordings" / name for name in ("version-1.rec", "version-1-second.rec")]


def _stored_events(path):
    lines = gzip.decompress(path.read_bytes()).splitlines()
    return [event for line in lines for event in json.loads(line).get("events", ())]


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.name)
def test_a_recording_of_version_1_opens_whole(path):
    text = gzip.decompress(path.read_bytes())
    read = [event for _, events in recording.RecordingReader("r").feed(text) for event in events]
    assert _holds(json.loads(codec.encode(read)), _stored_events(path))
    assert data(path)["summary"]["pause_count"] > 20


def test_the_recordings_of_version_1_hold_every_event_class_of_that_release():
    released = json.loads((DATA / "released-names.json").read_text())["events"]
    assert {event["event"] for path in RELEASED for event in _stored_events(path)} == set(released)
