"""The dashboard's reading of files that change. Each ends by counting every pause exactly once."""

import gzip
import shutil
import time

import pytest

from tests.logs import header, pauses, rotated, sample, written
from tgcview.session.session import Session
from tgcview.sources.files import feeds, open_logs
from tgcview.sources.files import source as files
from tgcview.sources.files.source import FileSource


@pytest.fixture
def follow(monkeypatch):
    monkeypatch.setattr(files, "POLL_S", 0.01)
    monkeypatch.setattr(feeds, "_QUIET_S", 0.05)
    sessions = []

    def start(*paths):
        sessions.append(Session(FileSource(paths, follow=True), detail=True))
        sessions[-1].start()
        return sessions[-1]

    yield start
    for session in sessions:
        session.close()


def wait_for(session, condition):
    deadline = time.monotonic() + 15
    while not condition(snapshot := session.snapshot()):
        assert time.monotonic() < deadline, (snapshot.overall, snapshot.status)
        time.sleep(0.01)
    return snapshot


def expect(session, last, runs=1):
    """Pauses 1 to `last` have come, and none twice."""
    wait_for(session, lambda snapshot: (snapshot.overall.pause_count or 0) >= last)
    time.sleep(0.1)
    snapshot = session.snapshot()
    summary = snapshot.overall
    assert (summary.pause_count, summary.pause_total_ms, len(snapshot.runs)) == (
        last,
        last * (last + 1) / 2,
        runs,
    )
    assert (summary.allocated_bytes, snapshot.status.state) == (1000 * last, "running")


def append(path, text):
    with path.open("ab") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


def test_growth_that_stops_in_mid_line(tmp_path, follow):
    more = pauses(3, 5)
    log = written(tmp_path, "gc.xml", header() + pauses(1, 2) + more[:333])
    session = follow(log)
    expect(session, 2)
    append(log, more[333:])
    expect(session, 5)
    assert session.snapshot().skipped_lines == 0


def test_the_vms_own_rotation_into_new_files_and_round_again(tmp_path, follow):
    first = written(tmp_path, "gc.xml.001", header() + pauses(1, 2))
    session = follow(first)
    expect(session, 2)
    append(first, pauses(3, 3) + "</verbosegc>\n")
    written(tmp_path, "gc.xml.002", rotated(4, 6))
    expect(session, 6)
    # Longer than before, so the size alone does not show the truncation.
    written(tmp_path, "gc.xml.001", rotated(7, 12))
    expect(session, 12)
    written(tmp_path, "gc.xml.002", rotated(13, 13))
    expect(session, 13)


def test_an_old_file_of_the_set_that_was_not_named_counts_only_when_written_anew(tmp_path, follow):
    written(tmp_path, "gc.xml.002", header(-900) + pauses(1, 9, -900))
    session = follow(written(tmp_path, "gc.xml.001", rotated(1, 2)))
    expect(session, 2)
    written(tmp_path, "gc.xml.002", rotated(3, 4))
    expect(session, 4)


def test_rotation_by_renaming_and_then_compressing(tmp_path, follow):
    log = written(tmp_path, "gc.log", header() + pauses(1, 2))
    session = follow(tmp_path)
    expect(session, 2)
    old = log.rename(tmp_path / "gc.log.1")
    append(old, pauses(3, 3))
    written(tmp_path, "gc.log", pauses(4, 5))
    expect(session, 5)
    written(tmp_path, "gc.log.1.gz", gzip.compress(old.read_bytes()))
    old.unlink()
    append(log, pauses(6, 6))
    expect(session, 6)


@pytest.mark.parametrize("hole", [False, True], ids=["appending", "keeping its offset"])
def test_copy_and_truncate(tmp_path, follow, hole):
    log = written(tmp_path, "gc.log", header() + pauses(1, 3))
    session = follow(log)
    expect(session, 3)
    shutil.copy(log, tmp_path / "gc.log.1")
    size = log.stat().st_size
    log.write_bytes(b"")
    time.sleep(0.05)
    append(log, "\0" * size * hole + pauses(4, 9))
    expect(session, 9)


def test_a_restart_that_overwrites_the_log_is_a_new_run(tmp_path, follow):
    log = written(tmp_path, "gc.xml", header() + pauses(1, 3))
    session = follow(log)
    expect(session, 3)
    written(tmp_path, "gc.xml", header(100) + pauses(4, 5, 100))
    expect(session, 5, runs=2)
    assert session.snapshot().summary.pause_count == 2


def test_a_log_that_was_closed_for_being_old_can_still_grow(tmp_path, follow, monkeypatch):
    monkeypatch.setattr(open_logs, "MAX_OPEN", 1)
    old = written(tmp_path, "a.xml", header() + pauses(1, 2))
    written(tmp_path, "b.xml", header(50, arguments=["-Xmx1g"]) + pauses(4, 5, 50))
    session = follow(tmp_path)
    wait_for(session, lambda snapshot: snapshot.overall.pause_count == 4)
    append(old, pauses(3, 3))
    expect(session, 5, runs=2)


def test_a_javacore_that_appears_in_the_folder_is_read(tmp_path, follow):
    written(tmp_path, "gc.xml", header() + pauses(1, 1))
    session = follow(tmp_path)
    expect(session, 1)
    written(tmp_path, "javacore.txt", sample("tgc/javacore.txt"))
    runs = wait_for(session, lambda snapshot: len(snapshot.runs) == 2).runs
    assert session.snapshot(runs[1].key).memory.roots[0].name == "JRE"


def test_a_trace_that_grows_beside_its_log_stays_with_its_pauses(tmp_path, follow):
    line = 'ExclusiveAccess Time(ms): total="0.00{}", preAcquire="0.000", postAcquire="0.000"\n'.format
    log = written(tmp_path, "gc.xml", header(arguments=["-Xtgc:exclusiveaccess,file=t.tgc"]) + pauses(1, 1))
    trace = written(tmp_path, "t.tgc", line(1))
    session = follow(log, trace)
    for number in (2, 3):
        append(trace, line(number))
        append(log, pauses(number, number))
        expect(session, number)
    assert [[getattr(e, "total_ms", None) for e in session.entry(0, row)] for row in range(3)] == [
        [0.001, None],
        [0.002, None],
        [0.003, None],
    ]


def test_input_past_a_limit_fails_the_session_and_keeps_its_data(tmp_path, follow):
    log = written(tmp_path, "gc.xml", header() + pauses(1, 2))
    session = follow(log)
    expect(session, 2)
    append(log, "<a>\n" * 20_000)
    snapshot = wait_for(session, lambda snapshot: snapshot.status.state == "failed")
    assert ("nested" in snapshot.status.error, snapshot.overall.pause_count) == (True, 2)


def test_a_compressed_log_that_is_cut_short_says_so_on_the_dashboard_too(tmp_path, follow):
    session = follow(
        written(tmp_path, "gc.xml.gz", gzip.compress((header() + pauses(1, 99)).encode())[:-200])
    )
    wait_for(
        session,
        lambda snapshot: "the gzip data is cut short" in [skipped.reason for skipped in snapshot.skipped],
    )
    count = session.snapshot().overall.pause_count
    time.sleep(0.1)
    assert 80 < count == session.snapshot().overall.pause_count < 99


def test_a_file_of_the_set_that_is_still_being_written_is_read_although_it_was_there_before(tmp_path, follow):
    first = written(tmp_path, "gc.xml.001", header() + pauses(1, 3) + "</verbosegc>\n")
    second = written(tmp_path, "gc.xml.002", rotated(4, 5))
    session = follow(first)
    expect(session, 3)
    append(second, pauses(6, 7))
    expect(session, 7)
