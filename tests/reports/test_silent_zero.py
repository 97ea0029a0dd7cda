"""Input that was not understood is an error, and a gate that could not be checked is no pass."""

import gzip
import html
import re
import time

import pytest

import tgcview
from tests.hotspot_logs import real
from tests.logs import header, pauses, written
from tgcview.commands.fleet import ServedSource
from tgcview.errors import TgcviewError
from tgcview.session.request import Request

GATES = ("--fail-on", "critical", "--fail-on", "pause_count>1000")
OPENJ9 = header() + pauses(1, 12)
HOTSPOT = "[0.010s][info][gc] Using G1\n" + "".join(
    f"[{n + 1}.000s][info][gc] GC({n}) Pause Young (Normal) (G1 Evacuation Pause) 40M->10M(64M) 2.000ms\n"
    for n in range(12)
)
APPLICATION = "".join(f"12:00:00 INFO served request {n}\n" for n in range(500))


def after(text, count, change):
    lines = text.splitlines(keepends=True)
    return "".join(lines[:count]) + change("".join(lines[count:]))


NOT_UNDERSTOOD = {
    "escaped": (html.escape(OPENJ9), "looks like a GC log"),
    "escaped after its header": (header() + html.escape(pauses(1, 12)), "no pause could be read"),
    "no ends": (re.sub(r"<exclusive-end.*\n", "", OPENJ9), "no pause could be read.*end of this pause"),
    "most ends lost": (
        after(OPENJ9, 60, lambda rest: re.sub(r"<exclusive-end.*\n", "", rest)),
        "of its 12 pauses",
    ),
    "cut at a column": (re.sub(r"(?m)^(.{60}).+", r"\1", HOTSPOT), "no pause could be read"),
    "mostly garbled": (
        after(HOTSPOT, 3, lambda rest: rest.replace("2.000ms", "2.0?0ms")),
        "mostly not understood",
    ),
    "only the heap's lines": (
        "".join(f"[{n}.000s][info][gc,heap] GC({n}) Eden regions: 3->0(4)\n" for n in range(9)),
        "no line with a pause's length",
    ),
}


@pytest.mark.parametrize("case", NOT_UNDERSTOOD)
def test_a_log_that_was_not_understood_is_an_error_that_names_the_cause(run, tmp_path, case):
    text, cause = NOT_UNDERSTOOD[case]
    log, good = written(tmp_path, "gc.log", text), written(tmp_path, "good.log", HOTSPOT)
    for arguments in (("report", log), ("report", log, *GATES), ("compare", good, log)):
        status, output, errors = run(*arguments)
        assert (status, output) == (2, "") and re.search(cause, errors), errors
    with pytest.raises(TgcviewError, match=cause):
        tgcview.report(log)


def test_a_followed_log_that_is_not_understood_fails_its_source(tmp_path):
    log = written(tmp_path, "gc.log", NOT_UNDERSTOOD["no ends"][0])
    served = ServedSource("gc.log", Request([str(log)]))
    served.open()
    deadline = time.monotonic() + 20
    while served.session.status.state == "running" and time.monotonic() < deadline:
        time.sleep(0.01)
    served.session.close()
    assert "no pause could be read" in served.session.status.error


@pytest.mark.parametrize(
    ("text", "span", "cause"),
    [
        (header(), (), "had not collected yet"),
        (APPLICATION + HOTSPOT.partition("\n")[0] + "\n", (), "had not collected yet"),
        (real("17-zgc-short"), (), "-Xlog:gc*"),
        (OPENJ9, ("--until", "+500ms"), "no pause between"),
    ],
    ids=["openj9", "hotspot", "zgc", "span"],
)
def test_a_log_that_truly_has_no_pause_gives_a_report_but_passes_no_gate(run, tmp_path, text, span, cause):
    log = written(tmp_path, "gc.log", text)
    assert run("report", log, *span)[0] == 0
    for rule in GATES[1::2]:
        status, _, errors = run("report", log, *span, "--fail-on", rule)
        assert status == 2 and "Cannot check" in errors
    assert cause in run("report", log, *span, *GATES)[2]


def test_a_few_pauses_among_an_applications_output_pass(run, tmp_path):
    log = written(tmp_path, "nohup.out", APPLICATION + after(HOTSPOT, 2, lambda _: APPLICATION))
    assert run("report", log, *GATES)[0] == 0


@pytest.mark.parametrize(
    "data",
    [
        NOT_UNDERSTOOD["escaped"][0],
        NOT_UNDERSTOOD["cut at a column"][0],
        gzip.compress(OPENJ9.encode())[:-30],
    ],
    ids=["unrecognised", "damaged", "cut short"],
)
def test_a_lost_log_among_good_ones_is_named_and_no_gate_passes(run, tmp_path, data):
    written(tmp_path, "good.xml", header(at=900) + pauses(1, 90, shift=900))
    written(tmp_path, "bad.log", data)
    status, output, errors = run("report", tmp_path)
    assert status == 0 and "bad.log" in errors and "figures are of what" in " ".join(output.split())
    assert run("report", tmp_path, *GATES)[0] == 2
    assert run("report", tmp_path, "--fail-on", "pause_count>1")[0] == 1


@pytest.mark.parametrize("name", ["earlier.json", "earlier.html", "earlier.txt", "earlier.csv"])
def test_an_earlier_report_in_the_folder_is_no_lost_log(run, tmp_path, name):
    log = written(tmp_path, "gc.log", real("17-g1"))
    before = run("report", log, "-f", "csv")[1]
    assert run("report", log, "-o", name)[0] == 0
    assert run("report", tmp_path, "-f", "csv", "--fail-on", "pause_count>100000")[:2] == (0, before)


def test_a_recording_of_a_log_with_no_pause_passes_no_gate_either(run, tmp_path):
    assert run("report", written(tmp_path, "gc.xml", header()), "--record", "idle.rec")[0] == 0
    assert run("report", "idle.rec", *GATES)[0] == 2
