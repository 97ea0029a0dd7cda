import gzip
import itertools
import os
import re
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tgcview
from tests.corpus import DATA
from tests.logs import header, pauses, report, rotated, sample, written
from tgcview import TgcviewError

JAVACORE = sample("tgc/javacore.txt")


def counts(found):
    return [run["summary"]["pause_count"] for run in found["runs"]]


def test_rotated_files_are_ordered_by_time_not_by_number():
    found = report(*sorted(DATA.glob("rotated.xml.*")))
    summary = found["summary"]
    assert (counts(found), summary["pause_total_ms"], summary["elapsed_ms"]) == ([32], 55.898, 1438)
    assert (summary["start"], summary["end"]) == ("2026-12-25T17:07:38.795", "2026-12-25T17:07:40.233")


def test_a_missing_rotated_file_is_not_elapsed_time():
    found = report(DATA / "rotated.xml.002.gz", DATA / "rotated.xml.003.gz")
    assert (counts(found), found["summary"]["elapsed_ms"]) == ([20], 538 + 361)


def test_a_rotated_set_is_one_run_whatever_its_files_are_called(tmp_path):
    for name, first in (("zebra", 1), ("apple.log", 4), ("m.txt", 10)):
        written(tmp_path, name, rotated(first, first + 2))
    assert counts(report(tmp_path)) == [9]


def test_a_clock_set_back_between_rotated_files_keeps_their_order(tmp_path):
    written(tmp_path, "gc.001", rotated(1, 3))
    written(tmp_path, "gc.002", rotated(4, 6, shift=-3600))
    found = report(tmp_path)
    assert (counts(found), found["summary"]["elapsed_ms"]) == ([6], pytest.approx(6006, abs=5))


def test_twin_jvms_that_rotate_side_by_side_stay_apart(tmp_path):
    for name, shift, split in (("a", 0, 3), ("b", 0.4, 5)):
        written(tmp_path, f"{name}.001", rotated(1, split, shift))
        written(tmp_path, f"{name}.002", rotated(split + 1, split * 2, shift))
    assert counts(report(tmp_path)) == [6, 10]


def test_restarts_in_one_file_are_runs_and_the_time_between_them_does_not_count(tmp_path):
    path = written(
        tmp_path, "stderr.log", header() + pauses(1, 3) + header(500, policy="optthruput") + pauses(1, 2, 500)
    )
    found = report(path)
    assert (counts(found), found["vm"]["policy"]) == ([3, 2], "optthruput")
    assert (
        found["summary"]["pause_count"],
        found["summary"]["elapsed_ms"],
        found["summary"]["pause_p50_ms"],
    ) == (5, 5005, 2)
    first = report(path, run=1)
    assert (counts(first), first["summary"]["pause_count"], first["vm"]["policy"]) == ([3], 3, "gencon")
    with pytest.raises(TgcviewError, match="no run 3: the input has 2"):
        report(path, run=3)


def test_an_old_vm_that_repeats_its_first_header_in_every_file_is_one_run(tmp_path):
    written(tmp_path, "gc.002", header() + pauses(1, 3))
    written(tmp_path, "gc.001", header() + pauses(4, 6))
    found = report(tmp_path)
    assert (counts(found), found["summary"]["elapsed_ms"]) == ([6], 6006)


def test_a_file_with_no_header_resumes_the_run_that_it_was_cut_from(tmp_path):
    written(tmp_path, "0.log.1", header() + pauses(1, 3))
    written(tmp_path, "0.log", pauses(4, 6))
    assert counts(report(tmp_path)) == [6]


def test_copies_of_a_log_count_once(tmp_path):
    log = written(tmp_path, "gc.xml", header() + pauses(1, 5))
    written(tmp_path, "backup.xml", header() + pauses(1, 3))
    written(tmp_path, "gc.xml.gz", gzip.compress(log.read_bytes()))
    (tmp_path / "latest").symlink_to(log)
    summary = report(tmp_path, log)["summary"]
    assert (summary["pause_count"], summary["allocated_bytes"]) == (5, 5000)


def test_standard_error_beside_the_same_jvms_log_adds_its_traces_and_no_pause(tmp_path):
    mixed = sample("mixed-stderr-start.log")
    lines = mixed.splitlines(keepends=True)
    written(
        tmp_path,
        "a.xml",
        b"".join(line for line in lines if line.lstrip().startswith(b"<") and b"TLH" not in line),
    )
    written(tmp_path, "b.log", mixed)
    found = report(tmp_path)
    assert (counts(found), found["trace"]["allocation"]["records"]) == ([6], 6)


def test_a_trace_finds_its_log_among_others_and_a_strange_one_stays_apart(tmp_path):
    written(tmp_path, "first.xml", sample("leak-to-oom.xml"))
    written(tmp_path, "second.xml", sample("explicit-gc.xml"))
    written(tmp_path, "leak-to-oom.tgc", sample("leak-to-oom.tgc"))
    assert report(tmp_path, run=1)["trace"]["compaction"]["records"] == 2
    assert report(tmp_path, run=2)["trace"] == {}
    assert counts(report(tmp_path / "second.xml", tmp_path / "leak-to-oom.tgc")) == [None, 78]


def test_a_trace_of_another_run_is_pointed_out():
    found = report(DATA / "gencon.xml.gz", DATA / "tgc/gencon-allocation.tgc.gz")
    assert "another run" in found["skipped"]["examples"][0]["reason"]


def test_a_trace_alone_has_records_and_claims_no_pause():
    found = report(DATA / "tgc/gencon-exclusiveaccess.tgc.gz")
    assert found["trace"]["exclusiveaccess"]["records"] > 10
    assert (found["summary"]["pause_count"], found["summary"]["elapsed_ms"]) == (None, None)
    assert found["summary"]["time_to_stop_max_ms"] >= 0.134


def test_javacores_fill_the_tree_and_show_what_grew(tmp_path):
    later = JAVACORE.replace(b"17:07:56", b"17:09:56")
    for old, new in (
        (b"627,216,800", b"628,265,376"),
        (b"336,588,808", b"337,637,384"),
        (b"8,309,536", b"9,358,112"),
    ):
        later = later.replace(old, new)
    written(tmp_path, "a-later.txt", later)
    written(tmp_path, "b-earlier.txt", JAVACORE)
    found = report(tmp_path)
    assert (len(found["runs"]), found["memory_categories"][0]["bytes_deep"]) == (1, 628_265_376)
    grown = tgcview.report(tmp_path).partition("What grew")[2].splitlines()[1]
    assert (grown.split()[0], grown[-6:]) == ("Classes", "+1 MiB")


@pytest.mark.parametrize(("start", "runs"), [("17:07:50", 1), ("16:00:00", 2)])
def test_a_javacore_joins_only_the_run_that_started_when_its_jvm_did(tmp_path, start, runs):
    core = re.sub(rb"(1CISTARTTIME .*?at )\d\d:\d\d:\d\d", rb"\g<1>17:07:50", JAVACORE)
    written(tmp_path, "javacore.txt", core)
    log = (header() + pauses(1, 3)).replace("2026-03-01T12:00:0", f"2026-12-25T{start[:-1]}")
    found = report(written(tmp_path, "gc.xml", log), tmp_path / "javacore.txt")
    assert (len(found["runs"]), found["summary"]["elapsed_ms"], bool(found["memory_categories"])) == (
        runs,
        3003,
        runs == 1,
    )


def test_gzip_of_several_members_or_cut_short_is_read_as_far_as_it_goes(tmp_path):
    parts = gzip.compress((header() + pauses(1, 3)).encode()) + gzip.compress(pauses(4, 400).encode())
    assert counts(report(written(tmp_path, "whole", parts))) == [400]
    cut = report(written(tmp_path, "cut", parts[: len(parts) // 2]))
    assert 100 < cut["summary"]["pause_count"] < 300
    assert "the gzip data is cut short" in [example["reason"] for example in cut["skipped"]["examples"]]


def test_a_decompression_bomb_is_refused(tmp_path):
    with pytest.raises(TgcviewError, match="expands more than 200 times"):
        report(written(tmp_path, "gc.xml.gz", gzip.compress(header().encode() + b"a\n" * 20_000_000)))


def test_a_log_after_a_long_preamble_is_found_when_the_file_is_named(tmp_path):
    found = report(
        written(tmp_path, "out.log", "starting up, please wait\n" * 20_000 + header() + pauses(1, 2))
    )
    assert (counts(found), found["skipped"]["lines"]) == ([2], 20_000)


def test_a_named_pipe_is_read_to_its_end(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(
        target=(tmp_path / "pipe").write_bytes, args=[(DATA / "gencon.xml.gz").read_bytes()]
    )
    writer.start()
    assert counts(report(tmp_path / "pipe")) == [213]
    writer.join()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\r\n", "is empty"),
        (b"\x7fELF\0\0\1" * 99, "binary"),
        (b"\0" * 999, "binary"),
        (b"hello\n", "holds no verbose GC"),
        (b"hello\n" * 60_000, "holds no verbose GC"),
        (b"\x1f\x8bnot really", "gzip data is damaged"),
        (b"PK\3\4rest", "cut short or damaged"),
        ("".join(2 * line for line in (header() + pauses(1, 9)).splitlines(keepends=True)), "line twice"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_useless_file_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(TgcviewError, match=rf"gc\.xml .*{cause}"):
        report(written(tmp_path, "gc.xml", content))


def test_a_useless_file_beside_a_log_is_only_listed(tmp_path):
    written(tmp_path, "gc.xml", header() + pauses(1, 2))
    written(tmp_path, "heapdump.phd", b"\0\1\2" * 999)
    found = report(tmp_path)
    assert (counts(found), found["skipped"]["examples"][0]["reason"]) == (
        [2],
        "this file is a binary file, not a GC log",
    )


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(TgcviewError, match=r"Cannot read .*nowhere: no such file"):
        report(tmp_path / "nowhere")
    with pytest.raises(TgcviewError, match="holds no GC log"):
        report(tmp_path)


@pytest.mark.parametrize("order", list(itertools.permutations("123")), ids="".join)
def test_rotated_files_joined_in_any_order_are_one_run(tmp_path, order):
    found = report(written(tmp_path, "all", b"".join(sample(f"rotated.xml.00{n}") for n in order)))
    apart = report(*DATA.glob("rotated.xml.*"))["summary"]
    assert (counts(found), found["summary"]) == (
        [32],
        {
            **apart,
            "elapsed_ms": pytest.approx(1438, abs=3),
            "gc_overhead_percent": pytest.approx(3.88, abs=0.02),
        },
    )


@given(st.integers(0, 30_000), st.integers(0, 30_000))
def test_overlapping_excerpts_count_each_pause_once(tmp_path_factory, start, end):
    folder, whole = tmp_path_factory.mktemp("overlap"), sample("odd-thread-names.xml")
    written(folder, "first-capture", whole[: 18_000 + max(start, end)])
    written(folder, "second-capture", whole[12_000 + min(start, end) :])
    found = report(folder)
    assert (counts(found), found["summary"]["pause_total_ms"]) == ([15], 27.518)


def test_a_stream_that_replays_its_last_pauses_counts_them_once(tmp_path):
    found = report(written(tmp_path, "gc.xml", header() + pauses(1, 6) + pauses(4, 9)))
    assert (counts(found), found["summary"]["elapsed_ms"], found["summary"]["allocated_bytes"]) == (
        [9],
        9009,
        9000,
    )


@pytest.mark.parametrize(
    "name",
    ["killed.xml", "metronome.xml", "mixed-stderr-start.log", "hotspot/17-g1.log", "hotspot/25-zgc.log"],
)
def test_a_file_that_holds_a_run_twice_counts_it_once(tmp_path, name):
    log = sample(name).rpartition(b"\n")[0] + b"\n"
    once, twice = (report(written(tmp_path, "gc.log", log * copies)) for copies in (1, 2))
    assert (twice["runs"], twice["trace"]) == (once["runs"], once["trace"])


@pytest.mark.parametrize("names", [("a", "b"), ("a", "a")], ids=["two files", "one stream"])
def test_a_pause_that_is_cut_and_then_comes_whole_counts_once(tmp_path, names):
    cut = header() + pauses(1, 3).rpartition("<exclusive-end")[0]
    for name, text in zip(names, (cut, pauses(3, 5)), strict=True):
        with (tmp_path / name).open("a") as file:
            file.write(text)
    summary = report(tmp_path)["summary"]
    assert (summary["allocated_bytes"], summary["tenured_bytes"], summary["collections"]) == (
        5000,
        500,
        {"scavenge": 5},
    )


def test_a_pause_that_stays_cut_still_counts_towards_allocation(tmp_path):
    cut = written(tmp_path, "gc.xml", header() + pauses(1, 3).rpartition("<exclusive-end")[0])
    summary = report(cut)["summary"]
    assert (summary["pause_count"], summary["allocated_bytes"]) == (2, 3000)


def test_twin_jvms_that_start_in_the_same_millisecond_stay_apart(tmp_path):
    written(tmp_path, "a.xml", header() + pauses(1, 3))
    written(tmp_path, "b.xml", header() + pauses(1, 4, 0.2))
    assert counts(report(tmp_path)) == [3, 4]


def test_twin_jvms_whose_sets_have_wrapped_unevenly_stay_apart(tmp_path):
    for name, shift, firsts in (("a", 0, (4, 7)), ("b", -0.1, (7, 10))):
        for first in firsts:
            written(tmp_path, f"{name}.xml.{first:03}", rotated(first, first + 2, shift))
    assert counts(report(tmp_path)) == [6, 6]


@pytest.mark.parametrize("prefix", ["web-{}  | ", "[pod/web-{}/app] ", "Mar  1 12:00:00 host java[{}]: "])
def test_two_jvms_interleaved_under_their_prefixes_stay_apart(tmp_path, prefix):
    one, two = (
        (header() + pauses(1, 3) + "hello\n").splitlines(),
        (header(0.5) + pauses(1, 5, 0.5)).splitlines(),
    )
    lines = [
        f"{prefix.format(n)}{line}\n"
        for pair in itertools.zip_longest(one, two)
        for n, line in enumerate(pair)
        if line is not None
    ]
    found = report(written(tmp_path, "compose.log", "".join(lines)))
    (example,) = found["skipped"]["examples"]
    assert (counts(found), found["summary"]["tenured_bytes"], lines[example["line"] - 1][-6:]) == (
        [3, 5],
        800,
        "hello\n",
    )


def test_pauses_after_a_closing_tag_whose_ids_begin_again_are_another_run(tmp_path):
    assert counts(report(written(tmp_path, "gc.xml", rotated(1, 3) + pauses(1, 5, 60)))) == [3, 5]


def test_an_out_of_memory_error_is_not_hidden_by_the_restart_after_it(tmp_path):
    error = 'JVMDUMP039I Processing dump event "systhrow", detail "java/lang/OutOfMemoryError"'
    error += " at 2026/03/01 12:00:04 - please wait.\nJVMDUMP010I Heap dump written to /srv/heap.phd\n"
    log = written(tmp_path, "stderr", header() + pauses(1, 3) + error + header(60) + pauses(1, 2, 60))
    assert [(i["run"], i["time"], i["paths"]) for i in report(log)["incidents"]] == [
        (0, "2026-03-01T12:00:04.000", ["/srv/heap.phd"])
    ]
    assert re.search(r"Run 1: .*OutOfMemoryError(?s:.*)/srv/heap\.phd", tgcview.report(log))


@pytest.mark.parametrize("part", [slice(0, 8), slice(10, 20)])
def test_a_trace_of_more_than_its_log_holds_adds_nothing_to_the_panes(tmp_path, part):
    head, *rest = re.split(rb"(?=<exclusive-start)", sample("tgc/run-concurrentscavenge.xml"))
    log = written(tmp_path, "gc.xml", head + b"".join(rest[part]))
    trace = DATA / "tgc/run-concurrentscavenge.tgc.gz"
    found = report(log, trace)
    by_thread = sum(thread["bytes"] for thread in found["detail"]["allocating_threads"])
    assert by_thread == pytest.approx(found["summary"]["allocated_bytes"], rel=0.01)
    assert found["trace"]["allocation"]["records"] == report(trace)["trace"]["allocation"]["records"]


def test_a_trace_that_lacks_an_option_of_its_logs_vm_is_pointed_out():
    found = report(DATA / "gencon.xml.gz", DATA / "tgc/gencon-scavengerSurvivalStats.tgc.gz")
    assert "lacks -Xtgc:exclusiveaccess" in found["skipped"]["examples"][0]["reason"]
