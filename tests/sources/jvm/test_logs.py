"""An idle process stands in for the JVM: it holds the files open."""

import os
import subprocess
import time
from contextlib import closing, contextmanager
from datetime import UTC
from pathlib import Path

import psutil
import pytest

from tests.jvms import poll_until
from tests.logs import START, header, only, pauses, rotated, written
from tgcview.events.gc import Pause
from tgcview.events.vm import VmInfo
from tgcview.sources.jvm import logs as module
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.logs import Logs

STARTED_S = START.replace(tzinfo=UTC).timestamp()


@contextmanager
def following(folder, *arguments, family="openj9", offset_s=0, holding=(), stdout=subprocess.PIPE):
    """Not this process, as any file that it has open could pass for a log."""
    streams = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": subprocess.PIPE}
    with psutil.Popen(["cat"], pass_fds=[file.fileno() for file in holding], **streams) as cat:
        jvm = Jvm(
            cat, family, 777, 0, 0, Path("/"), False, arguments, {}, offset_s, STARTED_S, directory=folder
        )
        with closing(Logs(jvm)) as logs:
            yield logs


def lengths(logs, count):
    events = poll_until(logs, lambda events: len(only(Pause, events)) >= count and not logs.behind)
    return [pause.duration_ms for pause in only(Pause, events)]


def unified(*numbers, clock="[{n}.000s]"):
    line = clock + "[info][gc] GC({id}) Pause Young (Allocation Failure) 9M->1M(32M) {n}.000ms\n"
    first = (clock + "[info][gc] Using Serial\n").format(n=0)
    return first + "".join(line.format(n=n, id=number) for number, n in enumerate(numbers))


def test_the_backlog_of_rotated_files_comes_first_and_then_what_is_added(tmp_path):
    written(tmp_path, "gc.xml.002", rotated(1, 2))
    written(tmp_path, "gc.xml.001", rotated(3, 4))
    with following(tmp_path, "-Xverbosegclog:gc.xml,2,2") as logs:
        assert (lengths(logs, 4), logs.found) == ([1, 2, 3, 4], True)
        written(tmp_path, "gc.xml.002", rotated(5, 6))
        assert lengths(logs, 2) == [5, 6]


def test_a_file_that_an_earlier_jvm_left_is_not_read(tmp_path):
    old = written(tmp_path, "gc.log.0", unified(7, 8))
    os.utime(old, (STARTED_S - 60,) * 2)
    written(tmp_path, "gc.log", unified(1, 2))
    with following(tmp_path, "-Xlog:gc:gc.log", family="hotspot") as logs:
        assert lengths(logs, 2) == [1, 2]


def test_earlier_runs_in_the_same_file_are_left_out(tmp_path):
    earlier = header(-100, policy="balanced") + pauses(1, 3, shift=-100)
    written(tmp_path, "gc.xml", earlier + header() + pauses(1, 2))
    with following(tmp_path, "-Xverbosegclog:gc.xml") as logs:
        events = poll_until(logs, lambda events: len(only(Pause, events)) >= 2)
    assert ([vm.policy for vm in only(VmInfo, events)], len(only(Pause, events))) == (["gencon"], 2)


def test_of_uptimes_appended_to_standard_output_the_last_run_counts_from_the_jvms_start(tmp_path):
    with (
        written(tmp_path, "nohup.out", unified(5, 6, 7) + unified(1, 2)).open("a") as file,
        following(tmp_path, "-Xlog:gc", family="hotspot", stdout=file) as logs,
    ):
        found = only(Pause, poll_until(logs, lambda events: len(only(Pause, events)) >= 2))
    assert [(pause.duration_ms, round(pause.time_s - STARTED_S)) for pause in found] == [(1, 1), (2, 2)]


def test_a_log_in_utc_is_moved_to_the_jvms_own_clock(tmp_path):
    written(tmp_path, "gc.log", unified(1, clock="[2026-03-01T03:00:0{n}.000+0000]"))
    with following(tmp_path, "-Xlog:gc:gc.log:utctime", family="hotspot", offset_s=9 * 3600) as logs:
        (pause,) = only(Pause, poll_until(logs, lambda events: only(Pause, events)))
    assert round(pause.time_s - STARTED_S) == 1


def test_a_name_with_a_time_in_it_is_settled_by_the_open_file(tmp_path):
    written(tmp_path, "gc.120000.001.xml", rotated(1, 2))
    written(tmp_path, "gc.120001.001.xml", rotated(1, 9, policy="balanced"))
    with (
        written(tmp_path, "gc.120000.002.xml", rotated(3, 3)).open("a") as file,
        following(tmp_path, "-Xverbosegclog:gc.%H%M%S.#.xml,5,2", holding=[file]) as logs,
    ):
        assert lengths(logs, 3) == [1, 2, 3]
        assert sorted(path.name for path in logs.paths()) == ["gc.120000.001.xml", "gc.120000.002.xml"]


def test_an_open_log_that_no_argument_names_is_found_even_when_deleted(tmp_path):
    path, read_only = written(tmp_path, "x", rotated(1, 2)), written(tmp_path, "y", rotated(1, 9, 50))
    with path.open("a") as own, read_only.open() as other, following(tmp_path, holding=[own, other]) as logs:
        path.unlink()
        assert lengths(logs, 2) == [1, 2]


def test_a_long_backlog_is_read_in_turns(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_POLL_BUDGET_S", 0)
    written(tmp_path, "gc.xml", rotated(1, 300))
    with following(tmp_path, "-Xverbosegclog:gc.xml") as logs:
        first = len(only(Pause, logs.poll()))
        assert logs.behind and first < 300
        assert lengths(logs, 300 - first) == list(range(first + 1, 301))


@pytest.mark.parametrize("fuller", ["-Xlog:gc*:stderr", "-Xlog:gc*:/dev/stdout", "-Xlog:gc*:all.log:none"])
def test_a_log_that_can_be_followed_is_preferred_to_a_fuller_one_that_cannot(tmp_path, fuller):
    written(tmp_path, "gc.log", unified(1, 2))
    with following(tmp_path, fuller, "-Xlog:gc:gc.log", family="hotspot") as logs:
        assert lengths(logs, 2) == [1, 2]


def test_timenanos_counts_from_the_machines_start_and_not_the_jvms(tmp_path):
    clock = f"[{time.monotonic_ns() // 10}{{n}}ns]"
    written(tmp_path, "gc.log", unified(1, 2, clock=clock))
    before_s = time.time()
    with following(tmp_path, "-Xlog:gc:gc.log:timenanos,level,tags", family="hotspot") as logs:
        first, _ = only(Pause, poll_until(logs, lambda events: len(only(Pause, events)) == 2))
    assert first.time_s == pytest.approx(before_s, abs=30)
