"""Logs and dumps inside JSON and CSV, in any order and any encoding."""

import codecs
import json
import random
from functools import cache
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import wrappers
from tests.logs import header, pauses, report, sample, written
from tests.wrappers import OTHER, WRAPPERS, json_lines, table, timed, when
from tgcview.errors import TgcviewError
from tgcview.events.gc import Pause
from tgcview.sources.files.source import FileSource
from tgcview.sources.files.text import Text


def g1(count, ms=2.0, pid=0):
    """Pause n lasts n + ms."""
    lines = ["[0.010s][info][gc] Using G1"]
    for n in range(count):
        start, title = f"[{n + 1}.{pid}00s][info]", f"GC({n}) Pause Young (Normal) (G1 Evacuation Pause)"
        lines += (
            f"{start}[gc,start] {title}",
            f"{start}[gc] {title} 40M->10M(64M) {n + ms:.3f}ms",
            f"{start}[gc,cpu] GC({n}) User=0.03s Sys=0.00s Real=0.01s",
        )
    return lines


def java_8(count):
    return [
        f"2026-03-02T09:00:{n + 10}.000+0000: {n + 10}.000: [GC (Allocation Failure)"
        f" [PSYoungGen: 900K->100K(1000K)] 1900K->1100K(4000K), 0.00{n + 2}0000 secs]"
        for n in range(count)
    ]


LOGS = {
    "g1": g1(6),
    "java 8": java_8(6),
    "openj9": (header() + pauses(2, 7)).splitlines(),
}
FIGURES = (6, 27, 7)


@cache
def dump_lines(name):
    return sample(name).decode().splitlines()


def figures(found):
    return tuple(found["summary"][name] for name in ("pause_count", "pause_total_ms", "pause_max_ms"))


def unwrapped(data, cuts=(), encoding=None):
    text, edges = Text("export", encoding), [0, *sorted(cuts), len(data)]
    pieces = [text.feed(data[start:end]) for start, end in pairwise(edges)]
    return b"".join([*pieces, *iter(lambda: text.drain(final=True), b"")])


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_wrapping_never_changes_the_figures(tmp_path, wrapper):
    for name, lines in LOGS.items():
        found = report(written(tmp_path, "export", WRAPPERS[wrapper](lines)))
        assert (name, figures(found), len(found["runs"])) == (name, FIGURES, 1)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.sampled_from(sorted(WRAPPERS)),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
    st.data(),
)
def test_splitting_or_saving_the_bytes_differently_never_changes_the_lines(wrapper, encoding, crlf, data):
    text = WRAPPERS[wrapper]([*g1(4), "grüße 🙂"]).replace("\r\n", "\n")
    saved = text.replace("\n", "\r\n" if crlf else "\n").encode(encoding)
    cuts = data.draw(st.lists(st.integers(0, len(saved)), max_size=8))
    assert unwrapped(saved, cuts) == unwrapped(text.encode())


@pytest.mark.parametrize(
    "wrapper", ["loki", "azure", "gcp", "one field", "csv of several lines", "newest first"]
)
def test_an_export_far_longer_than_the_sample_is_read_in_pieces(wrapper):
    lines = g1(1500)
    data = WRAPPERS[wrapper](lines).encode()
    found = unwrapped(data, range(0, len(data), 50_001)).decode().splitlines()
    assert [line for line in found if "[gc" in line] == lines


@pytest.mark.parametrize("name", ["threads/javacore-deadlock.txt", "threads/plain-8.txt"])
@pytest.mark.parametrize("wrapper", ["journald", "csv of several lines", "newest first behind a prefix"])
def test_a_wrapped_dump_reads_as_a_plain_one(tmp_path, name, wrapper):
    lines = dump_lines(name)
    plain, wrapped = (
        report(written(tmp_path, "dump.txt", text))
        for text in ("\n".join(lines) + "\n", WRAPPERS[wrapper](lines))
    )
    assert wrapped["threads"] == plain["threads"] and plain["threads"]["count"] > 10
    assert wrapped["findings"] == plain["findings"]


def interleaved(one, other):
    """Both JVMs have the same ids and nearly the same uptimes."""
    return [row for a, b in zip(one, other, strict=True) for row in (("shop-1", a), ("shop-2", b))]


TWO_PODS = interleaved(g1(6), g1(6, ms=3, pid=1))


@pytest.mark.parametrize(
    "text",
    [
        json_lines({"k8s": {"pod": {"name": pod}}, "body": line} for pod, line in TWO_PODS),
        json.dumps([{"logStreamName": pod, "message": line} for pod, line in TWO_PODS[::-1]]),
        json_lines({"message": json.dumps({"log": line, "pod_name": pod})} for pod, line in TWO_PODS),
        table([("Pod", "Message"), *TWO_PODS]),
        table((when(0), *row) for row in TWO_PODS),
    ],
    ids=["nested", "newest first", "json in json", "csv", "csv with no header"],
)
def test_the_records_of_two_pods_are_read_apart(tmp_path, text):
    found = report(written(tmp_path, "export", text))
    assert sorted(run["summary"]["pause_total_ms"] for run in found["runs"]) == [27, 33]


def test_records_in_no_order_are_sorted_by_their_times(tmp_path):
    records = [{"@timestamp": at, "message": line} for at, line in timed(LOGS["openj9"])]
    random.Random(1).shuffle(records)
    assert figures(report(written(tmp_path, "export", json_lines(records)))) == FIGURES


def test_a_log_among_an_applications_own_json_keeps_its_lines_and_their_numbers():
    text = "".join(f'{line}\n{{"level": "INFO", "message": "started"}}\n{{\n' for line in LOGS["g1"])
    assert unwrapped(text.encode()).count(b"Pause Young") == 12
    text = text.replace("{\n", "")
    assert unwrapped(text.encode()).decode() == text


@pytest.mark.parametrize("wrapper", ["fluent bit", "csv"])
def test_a_log_that_begins_after_much_other_output_is_found(tmp_path, wrapper):
    text = WRAPPERS[wrapper]([OTHER * 8] * 700 + LOGS["g1"])
    assert figures(report(written(tmp_path, "export", text))) == FIGURES


def test_a_damaged_record_costs_only_its_own_line(tmp_path):
    records = WRAPPERS["fluent bit"](LOGS["g1"]).splitlines(keepends=True)
    records[4] = records[4][:50] + "\n"
    found = report(written(tmp_path, "export", "".join(records)))
    assert figures(found) == FIGURES and found["skipped"]["examples"][0]["line"] == 5


def test_a_document_that_is_cut_short_gives_what_came_before_the_cut(tmp_path):
    text = json.dumps(wrappers.azure(LOGS["g1"]))
    found = report(written(tmp_path, "export", text[: text.index("GC(4)")]))
    assert figures(found) == (4, 14, 5)
    assert "the JSON is cut short or damaged" in [each["reason"] for each in found["skipped"]["examples"]]


@pytest.mark.parametrize(
    "text", ["[" * 5000, '{"a":' * 5000, '{"a": 1' + "0" * 9000 + "}", '{"a": "\\ud800 GC(1) "}']
)
def test_json_that_python_cannot_hold_is_passed_over(tmp_path, text):
    assert figures(report(written(tmp_path, "gc.log", "\n".join([text, *LOGS["g1"], ""])))) == FIGURES


def test_a_growing_export_is_followed_through_a_half_written_record(tmp_path):
    text = WRAPPERS["docker"](g1(8))
    cut = text.index("GC(4)")
    source = FileSource([log := written(tmp_path, "app-json.log", text[:cut])], follow=True)
    seen = []
    for polls, batch in enumerate(source.batches_with_breaks()):
        seen += [event.duration_ms for event in batch.events if isinstance(event, Pause)]
        if source.progress is None and log.stat().st_size == cut:
            with log.open("a") as file:
                file.write(text[cut:])
        if len(seen) == 8 or polls > 100:
            source.close()
    assert seen == [2, 3, 4, 5, 6, 7, 8, 9]


@pytest.mark.parametrize(
    ("mark", "codec", "named", "end"),
    [
        (codecs.BOM_UTF16_LE, "utf-16-le", None, "\r\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "cp500", "\n"),
        (b"", "utf-16-le", "UTF-16", "\r\n"),
        (b"", "cp500", "cp500", "\x85"),
        (b"", "cp037", "IBM-037", "\x85"),
        (b"", "cp1252", "windows-1252", "\r\n"),
    ],
)
def test_a_byte_order_mark_or_else_the_option_gives_the_encoding(tmp_path, mark, codec, named, end):
    log = written(tmp_path, "gc.log", mark + "".join(line + end for line in LOGS["g1"]).encode(codec))
    assert figures(report(log, encoding=named)) == FIGURES


@pytest.mark.parametrize("name", ["IBM-1047", "ibm1047", "Cp1047", "1047"])
def test_the_code_page_of_z_os_has_its_own_brackets(name):
    assert unwrapped(b"\xad\x87\x83\xbd\x15", encoding=name) == b"[gc]\n"


@pytest.mark.parametrize("name", ["klingon", "base64", "", "rot13", "a\0"])
def test_a_name_that_is_no_encoding_is_refused(tmp_path, name):
    with pytest.raises(TgcviewError, match="is not an encoding"):
        report(written(tmp_path, "gc.log", header()), encoding=name)


@pytest.mark.parametrize("wrapper", ["tabs without quoting", "csv", "csv, newest first", "json strings"])
def test_a_path_of_windows_and_an_indent_are_kept(wrapper):
    lines = (header(arguments=[rf"-Dp{n}=C:\tools\new" for n in range(70)]) + pauses(1, 3)).splitlines()
    found = unwrapped(WRAPPERS[wrapper](lines).encode()).decode()
    assert found.strip().splitlines() == "\n".join(lines).strip().splitlines()
