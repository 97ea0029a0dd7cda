"""One stream that holds both a dump and collections gives both."""

import os
import re
import threading
import zipfile

import pytest

from tests.logs import events, only, report, sample, written
from tests.sources.files.test_exports import FIGURES, LOGS, figures, g1
from tests.wrappers import WRAPPERS
from tgcview.events.vm import ClassHistogram, Skipped
from tgcview.formats.stream import StreamReader

JAVACORE = "".join(
    line[line.index(" ") + 1 :] for line in sample("reading/javacore-ci-prefix.txt").decode().splitlines(True)
)
CRASH, OLD_CRASH = (sample(f"crashes/{name}.log").decode() for name in ("25-segv-G1", "8-heap-G1"))
DUMPS = {
    "javacore": JAVACORE,
    "crash": CRASH,
    "crash of Java 8": OLD_CRASH,
    "histograms": "".join(sample(f"answers/histo-25-{n}.txt").decode() for n in (1, 2)),
    "histogram of OpenJ9": sample("answers/histo-j9-1.txt").decode(),
}
APPLICATION = "".join(f"INFO order {n} is paid{'.' * 2000}\n" for n in range(150))


def text_of(lines):
    return "\n".join(lines) + "\n"


def piped(folder, text):
    os.mkfifo(path := folder / "pipe")
    threading.Thread(target=path.write_text, args=[text], daemon=True).start()
    return path


def zipped(folder, text):
    with zipfile.ZipFile(path := folder / "bundle.zip", "w") as archive:
        archive.writestr("out.txt", text)
    return path


WAYS = {
    "file": lambda folder, text: written(folder, "out.txt", text),
    "folder": lambda folder, text: written(folder, "out.txt", text).parent,
    "pipe": piped,
    "zip": zipped,
    "json": lambda folder, text: written(folder, "out.json", WRAPPERS["docker"](text.splitlines())),
    "csv": lambda folder, text: written(folder, "out", WRAPPERS["csv, newest first"](text.splitlines())),
    "prefix": lambda folder, text: written(folder, "out", re.sub("(?m)^(?=.)", "[pod/shop/app] ", text)),
}


def contents(*paths):
    """Of each run: its pauses, and what its dumps gave."""
    runs = [report(*paths, run=n + 1) for n in range(len(report(*paths)["runs"]))]
    return sorted(map(gist, runs), key=repr)


def gist(found):
    return (
        figures(found),
        [each["title"] for each in found["incidents"]],
        (found["class_histogram"] or {}).get("total_bytes"),
        (found["threads"] or {}).get("count"),
        found["memory_categories"],
    )


@pytest.mark.parametrize("log", LOGS)
@pytest.mark.parametrize("dump", DUMPS)
def test_a_dump_above_a_log_reads_as_if_they_were_two_files(tmp_path, dump, log):
    apart = contents(written(tmp_path, "dump", DUMPS[dump]), written(tmp_path, "log", text_of(LOGS[log])))
    assert FIGURES in [run[0] for run in apart]
    assert contents(written(tmp_path, "both", DUMPS[dump] + text_of(LOGS[log]))) == apart


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("between", ["", APPLICATION], ids=["near", "far"])
def test_one_pause_after_a_crash_report_counts_however_they_come(tmp_path, way, between):
    found = report(WAYS[way](tmp_path, CRASH + between + text_of(g1(1))))
    assert sorted(run["summary"]["pause_count"] or 0 for run in found["runs"]) == [0, 1]


@pytest.mark.parametrize("way", WAYS)
def test_a_javacore_in_the_middle_of_verbose_gc_is_read(tmp_path, way):
    lines, rows = LOGS["openj9"], JAVACORE.splitlines()
    half = len(lines) // 2
    text = text_of([*lines[:30], *rows[:50], *lines[30:half], *rows[50:], *lines[half:]])
    text = re.sub(r"2026/12/25 at 17:07:\d\d", "2026/03/01 at 12:00:03", text)
    found = report(WAYS[way](tmp_path, text))
    assert [figures(run) for run in found["runs"]] == [FIGURES]
    assert found["memory_categories"] == report(written(tmp_path, "alone", JAVACORE))["memory_categories"]
    assert found["memory_categories"] and not found["skipped"]["lines"]


@pytest.mark.parametrize("log", [*LOGS.values(), [line.partition("] ")[2] for line in g1(6)]])
@pytest.mark.parametrize("first", [[], g1(2, ms=50, pid=5)])
def test_a_crash_report_that_is_cut_short_takes_no_pause_of_the_next_jvm(tmp_path, first, log):
    text = text_of([*first, *CRASH.splitlines()[:60], *log])
    crashed, restarted = sorted(contents(written(tmp_path, "out", text)), key=lambda run: run[0][0] or 0)
    assert (restarted[0], restarted[1]) == (FIGURES, [])
    assert crashed[0][0] == (2 if first else None) and crashed[1]


@pytest.mark.parametrize(
    "line",
    [
        "[0x00007f768c0133d0] Threads_lock - owner thread: 0x00007f768c0b3800",
        "[6.100s][warning][os] Loading hsdis library failed",
        "[6.100s][info][gc,marking] GC(5) Concurrent Mark From Roots 71.872ms",
    ],
)
def test_a_crash_report_goes_on_after_a_line_that_is_like_the_logs(tmp_path, line):
    rows = CRASH.splitlines()
    whole = contents(written(tmp_path, "whole", text_of([*g1(6), *rows])))
    path = written(tmp_path, "out", text_of([*g1(6), *rows[:30], line, *rows[30:]]))
    assert contents(path) == whole
    # The first is the lone # above the banner.
    assert report(path)["skipped"]["lines"] == 1 + ("hsdis" in line)


@pytest.mark.parametrize("at", [0, 7])
def test_a_log_survives_another_that_has_begun_and_emitted_nothing(tmp_path, at):
    """Each log ends the other as it emits. That once freed compiled objects while they were in use."""
    lines = g1(6)
    lines.insert(
        at, "OpenJDK 64-Bit Server VM (25.4) for linux-amd64 JRE (1.8.0_472-b08), built on Oct 22 2025"
    )
    assert [run[0] for run in contents(written(tmp_path, "out", text_of(lines))) if run[0][0]] == [FIGURES]


def test_a_crash_report_stays_with_the_jvm_before_it(tmp_path):
    path = written(tmp_path, "out", text_of(g1(2, ms=50, pid=5)) + CRASH + text_of(g1(6)))
    runs = {(found := report(path, run=n))["summary"]["pause_count"]: found for n in (1, 2)}
    assert "SIGSEGV" in runs[2]["findings"][0]["title"]
    assert "crash" not in [finding["rule"] for finding in runs[6]["findings"]]


@pytest.mark.parametrize("name", ["8-parallel", "17-g1", "25-parallel-no-tags"])
def test_histograms_around_full_collections_show_what_grew_among_live_objects(tmp_path, name):
    data = sample(f"answers/log-{name}.log")
    found = only(ClassHistogram, events(data))
    assert [each.live_only for each in found] == [False, True] * 4
    assert [each.total_bytes for each in found] == [int(n) for n in re.findall(rb"Total +\d+ +(\d+)", data)]
    assert not only(Skipped, events(data))
    result = report(written(tmp_path, "gc.log", data))
    assert result["summary"]["pause_count"] == len(re.findall(rb"Pause .*ms\n|: \[(?:Full )?GC", data))
    assert ("warning", "Objects of H$Order grew by 20.6 MiB") in [
        (finding["severity"], finding["title"]) for finding in result["findings"]
    ]


@pytest.mark.parametrize("name", ["8-g1-signal", "17-g1-signal"])
@pytest.mark.parametrize("size", [61, 1 << 20])
def test_the_histogram_that_a_signal_prints_is_read_in_pieces_of_any_size(name, size):
    data, reader = sample(f"answers/log-{name}.log"), StreamReader("gc.log")
    found = [event for at in range(0, len(data), size) for event in reader.feed(data[at : at + size])]
    (histogram,) = only(ClassHistogram, found + reader.finish())
    assert histogram.whole and len(histogram.classes) == 12
    assert (histogram.classes[0].name, histogram.classes[0].objects) == ("H$Order", 300_000)
