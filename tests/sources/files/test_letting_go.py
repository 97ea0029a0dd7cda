"""Following holds few files open, and none that is deleted and no longer written."""

import os
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.hotspot_logs import collections, life, wall
from tests.jvms import poll_until
from tests.logs import header, only, pauses, report, rotated, written
from tests.sources.files.test_following import append, expect, follow, wait_for  # noqa: F401
from tests.sources.jvm.test_logs import following
from tgcview.events.gc import Pause
from tgcview.session.request import Request
from tgcview.sources.files import closing, descriptors
from tgcview.sources.files.inputs import Input

# ruff: noqa: F811


def held(folder):
    """The names of the files in it that this process has open for reading."""
    names = []
    for link in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if link.readlink().parent == folder and not link.lstat().st_mode & 0o200:
                names.append(link.readlink().name)
    return sorted(names)


def counted(session, count):
    return wait_for(session, lambda snapshot: snapshot.overall.pause_count == count)


def rotate(folder, number):
    """As HotSpot does with filecount=2. Each file holds three pauses."""
    (older := folder / f"gc.log.{number % 2}").unlink(missing_ok=True)
    (folder / "gc.log").rename(older)
    written(folder, "gc.log", collections(3 * number, 3 * number + 2, wall()))


@pytest.mark.parametrize("name", ["gc.log", "."])
def test_hotspots_rotated_files_are_closed_and_nothing_is_lost(tmp_path, follow, name):
    written(tmp_path, "gc.log", life(2, wall()))
    session = follow(tmp_path / name)
    for number in range(1, 20):
        counted(session, 3 * number)
        rotate(tmp_path, number)
    snapshot = counted(session, 60)
    wait_for(session, lambda _: held(tmp_path) == ["gc.log"])
    assert (len(snapshot.runs), snapshot.overall.allocated_bytes) == (1, 600 << 20)


def test_a_live_jvms_rotated_files_are_closed(tmp_path):
    written(tmp_path, "gc.log", life(2, wall()))
    with following(tmp_path, "-Xlog:gc:gc.log:time,uptime", family="hotspot") as logs:
        found = []
        for number in range(1, 10):
            events = poll_until(logs, lambda events: len(only(Pause, events)) == 3 and not logs.behind)
            found += only(Pause, events)
            assert held(tmp_path) == ["gc.log"]
            rotate(tmp_path, number)
    assert [pause.gc_id for pause in found] == list(range(27))


def test_openj9s_finished_files_are_closed_and_read_again_when_it_comes_round(tmp_path, follow):
    session = follow(written(tmp_path, "gc.xml.001", rotated(1, 2)))
    for number in range(1, 7):
        expect(session, 2 * number)
        written(tmp_path, f"gc.xml.00{number % 3 + 1}", rotated(2 * number + 1, 2 * number + 2))
    expect(session, 14)
    wait_for(session, lambda _: held(tmp_path) == ["gc.xml.001"])


def test_a_deleted_log_is_followed_for_as_long_as_it_is_written(tmp_path, follow):
    log = written(tmp_path, "gc.xml", header() + pauses(1, 2))
    with log.open("a") as writer:
        session = follow(log)
        expect(session, 2)
        log.unlink()
        time.sleep(0.2)
        writer.write(pauses(3, 3))
        writer.flush()
        expect(session, 3)
        writer.write(pauses(4, 4))
    expect(session, 4)
    wait_for(session, lambda _: not held(tmp_path))


def test_a_deleted_log_whose_writer_cannot_be_seen_is_closed_once_it_is_long_quiet(
    tmp_path, follow, monkeypatch
):
    monkeypatch.setattr(descriptors, "has_writer", lambda fd: None)
    log = written(tmp_path, "gc.xml", header() + pauses(1, 2))
    session = follow(log)
    expect(session, 2)
    log.unlink()
    time.sleep(0.2)
    assert held(tmp_path) == ["gc.xml (deleted)"]
    monkeypatch.setattr(closing, "_ABANDONED_S", 0)
    wait_for(session, lambda _: not held(tmp_path))


def test_a_deleted_trace_and_a_deleted_recording_are_closed(tmp_path):
    log = written(tmp_path, "gc.xml", header() + pauses(1, 2))
    line = 'ExclusiveAccess Time(ms): total="0.001", preAcquire="0.000", postAcquire="0.000"\n'
    trace, recording = written(tmp_path, "gc.tgc", line * 2), tmp_path / "night.rec"
    Request([str(log)], record=recording).read()
    session = Request([str(log), str(trace), str(recording)]).session(live=True)
    session.start()
    try:
        counted(session, 4)
        trace.unlink()
        recording.unlink()
        wait_for(session, lambda _: held(tmp_path) == ["gc.xml"])
    finally:
        session.close()


def test_a_folder_of_many_jvms_keeps_few_open_and_follows_all(tmp_path, follow):
    logs = [written(tmp_path, f"{n}.log", life(1, wall(10 * n))) for n in range(40)]
    session = follow(tmp_path)
    counted(session, 80)
    for n, log in enumerate(logs):
        append(log, collections(2, 2, wall(10 * n)))
    assert len(counted(session, 120).runs) == 40
    wait_for(session, lambda _: len(held(tmp_path)) == closing.MAX_DESCRIPTORS)


def test_a_parked_file_is_found_under_its_new_name(tmp_path):
    source = Input(log := written(tmp_path, "gc.log", "first\n"))
    assert source.read() == b"first\n"
    source.suspend()
    append(log, "second\n")
    log.rename(tmp_path / "gc.log.0")
    written(tmp_path, "gc.log", "first\nof another file\n")
    assert source.read() == b"second\n"
    source.close()


def test_a_parked_file_is_not_confused_with_a_new_one_that_has_its_inode(tmp_path):
    source = Input(log := written(tmp_path, "gc.log", "first\n"))
    source.read()
    source.suspend()
    log.write_text("other and longer\n")
    assert (source.read(), source.closed) == (None, True)


def test_a_report_on_many_files_needs_few_descriptors(tmp_path, monkeypatch):
    for n in range(100):
        written(tmp_path, f"{n}.log", life(1, wall(10 * n)))
    most, opening = [], os.open
    monkeypatch.setattr(os, "open", lambda *given: most.append(len(held(tmp_path))) or opening(*given))
    assert (len(report(tmp_path)["runs"]), max(most)) == (100, 0)
