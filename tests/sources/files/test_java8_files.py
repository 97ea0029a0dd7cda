"""Logs from before Java 9 as files: rotated, restarted and copied."""

import pytest

from tests.java8_logs import HEADER, dated, rotated, uptime, young
from tests.logs import report, written
from tgcview.sources.files.siblings import rotated_set

each_stamp = pytest.mark.parametrize(
    "stamp", [uptime, dated(), dated(with_uptime=False)], ids=["uptime", "both", "date"]
)


def runs(*paths, field="pause_count"):
    return [run["summary"][field] for run in report(*paths)["runs"]]


@each_stamp
def test_a_set_that_has_wrapped_is_one_run_in_order(tmp_path, stamp):
    written(tmp_path, "gc.log.2", rotated(2, 5, 6, stamp))
    written(tmp_path, "gc.log.0", rotated(0, 7, 8, stamp))
    written(tmp_path, "gc.log.1.current", rotated(1, 9, 10, stamp))
    (run,) = report(tmp_path)["runs"]
    assert (run["summary"]["pause_count"], round(run["summary"]["elapsed_ms"])) == (6, 50_010)
    assert len(rotated_set(tmp_path / "gc.log.1.current").paths) == 3


@each_stamp
def test_the_time_of_a_missing_file_is_not_covered(tmp_path, stamp):
    written(tmp_path, "gc.log.2", rotated(2, 5, 6, stamp))
    written(tmp_path, "gc.log.1.current", rotated(1, 9, 10, stamp))
    assert [round(ms) for ms in runs(tmp_path, field="elapsed_ms")] == [20_016]


@each_stamp
def test_rotated_files_joined_in_the_order_of_their_names_are_one_run(tmp_path, stamp):
    log = rotated(0, 7, 8, stamp) + rotated(1, 9, 10, stamp) + rotated(2, 5, 6, stamp)
    assert runs(written(tmp_path, "all.log", log)) == [6]


def test_a_restart_leaves_the_earlier_jvms_files_as_another_run(tmp_path):
    written(tmp_path, "gc.log.1", rotated(1, 5, 6, dated()))
    written(tmp_path, "gc.log.2.current", rotated(2, 7, 8, dated()))
    written(tmp_path, "gc.log.0.current", HEADER + young(1, 3, dated(started_s=100)))
    assert runs(tmp_path) == [4, 3]


def test_a_later_jvm_whose_start_was_rotated_away_is_another_run(tmp_path):
    written(tmp_path, "gc.log.1", rotated(1, 5, 6, dated()))
    written(tmp_path, "gc.log.2.current", rotated(2, 7, 9, dated(started_s=100)))
    assert runs(tmp_path) == [2, 3]


@pytest.mark.parametrize("header", ["", HEADER])
@pytest.mark.parametrize("stamps", [(uptime, uptime), (dated(), dated(started_s=100))])
def test_restarts_in_one_file_are_runs(tmp_path, header, stamps):
    log = header + young(2, 5, stamps[0]) + "starting\n" + header + young(1, 1, stamps[1])
    assert runs(written(tmp_path, "out.log", log)) == [4, 1]


@each_stamp
def test_a_copy_counts_once(tmp_path, stamp):
    written(tmp_path, "gc.log", HEADER + young(1, 9, stamp))
    written(tmp_path, "yesterday.log", HEADER + young(1, 5, stamp))
    assert runs(tmp_path) == [9]


def test_without_stamps_equal_pauses_all_count_and_time_is_unknown(tmp_path):
    summary = report(written(tmp_path, "out.log", young(1, 2, lambda seconds: "") * 4))["summary"]
    assert (summary["pause_count"], summary["elapsed_ms"]) == (8, None)


def test_a_log_with_a_class_histogram_is_still_a_log(tmp_path):
    log = (
        "1.000: [Full GC1.000: [Class Histogram (before full gc):\n num     #instances         #bytes  class name\n"
        "   1:    20    4000  [I\nTotal    20    4000\n, 0.02 secs]\n 11G->2G(12G), 0.05 secs]\n"
    )
    assert runs(written(tmp_path, "gc.log", log), field="pause_total_ms") == [50]


def test_a_header_alone_is_a_run_only_at_the_end(tmp_path):
    assert runs(written(tmp_path, "gc.log", HEADER * 2 + young(1, 2) + HEADER)) == [2, 0]


def test_an_error_among_the_lines_is_found_and_advice_suits_java_8(tmp_path):
    full = "{}.000: [Full GC (Ergonomics)  99000K->98900K(99000K), 0.9000000 secs]\n"
    log = "".join(map(full.format, range(1, 30))) + "java.lang.OutOfMemoryError: Java heap space\n"
    findings = report(written(tmp_path, "out.log", log))["findings"]
    assert "OutOfMemoryError" in str(findings) and "-Xlog" not in str(findings)
