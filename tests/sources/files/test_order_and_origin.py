"""Several JVMs in one stream, several logs of one JVM, pages of an export, and logs that are cut early."""

import json
import random
import re
from contextlib import closing
from itertools import islice

import pytest

from tests.logs import header, pauses, report, sample, stamp, written
from tests.sources.files.test_exports import figures, g1, java_8
from tests.wrappers import json_lines, nanos, table, timed, when
from tgcview.errors import TgcviewError
from tgcview.events.gc import Pause
from tgcview.events.vm import Skipped
from tgcview.formats.exports.prefixed_entries import prefix_of
from tgcview.sources.files import feeds, source
from tgcview.sources.files.source import FileSource
from tgcview.sources.files.text import Text

PAIRS = {
    "g1": (g1(20), g1(14, ms=3, pid=4)),
    "java 8": (
        java_8(8),
        [line.replace(":00:", ":20:").replace("0000 secs", "5000 secs") for line in java_8(7)],
    ),
    "openj9": (
        (header() + pauses(1, 12)).splitlines(),
        (header(arguments=["-Xmx9m"]) + pauses(1, 9, shift=0.5)).splitlines(),
    ),
}
PREFIXES = {
    "name": lambda jvm, n: f"shop-{jvm}: ",
    "brackets": lambda jvm, n: f"[shop-{jvm}] ",
    "coloured": lambda jvm, n: f"\x1b[{'1;' * jvm}32mshop-{jvm}\x1b[0m ",
    "grep -Hn": lambda jvm, n: f"logs/{jvm}/gc.log:{n}:",
    "padded": lambda jvm, n: f"{['web', 'checkout'][jvm]:<9}| ",
    "among others": lambda jvm, n: f"{nanos(n)} INFO [worker-{n % 3}] node{jvm}/app ",
    "after a time": lambda jvm, n: f"{when(n)} <web.{jvm}> ",
}
FORMS = {
    "json": lambda rows: json_lines({"time": at, "log": line} for at, line in rows),
    "documents": lambda rows: json.dumps([{"time": at, "log": line} for at, line in rows]) + "\n",
    "csv": lambda rows: table([("time", "message"), *rows]),
}


def text_of(lines):
    return "\n".join(lines) + "\n"


def interleaved(logs, prefix):
    chance, rests, lines = random.Random(1), [list(log) for log in logs], []
    while any(rests):
        jvm, count = chance.choice([n for n, rest in enumerate(rests) if rest]), chance.randint(1, 3)
        lines += [prefix(jvm, len(lines) + n) + line for n, line in enumerate(rests[jvm][:count])]
        del rests[jvm][:count]
    return text_of(lines)


def runs_of(folder, *texts):
    paths = [written(folder, f"{name}.log", text) for name, text in zip("abc", texts, strict=False)]
    return sorted(map(figures, report(*paths)["runs"]))


def warnings_of(folder, text):
    events = [
        event for batch in FileSource([written(folder, "log", text)]).batches() for event in batch.events
    ]
    return [event.reason for event in events if type(event) is Skipped and event.lost]


def undecorated(lines):
    return [re.sub(r"^(?:\[[^]]*\])+ ", "", line) for line in lines]


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("pair", PAIRS)
def test_jvms_under_an_unknown_prefix_are_read_apart(tmp_path, pair, prefix):
    apart = sorted(run for log in PAIRS[pair] for run in runs_of(tmp_path, text_of(log)))
    assert runs_of(tmp_path, interleaved(PAIRS[pair], PREFIXES[prefix])) == apart


def test_spaces_at_the_ends_of_lines_do_not_hide_an_unknown_prefix(tmp_path):
    text = interleaved(PAIRS["g1"], PREFIXES["name"]).replace("\n", "  \n")
    assert [count for count, *_ in runs_of(tmp_path, text)] == [14, 20]


def test_the_time_in_an_unknown_prefix_does_not_divide_a_jvm_that_restarts(tmp_path):
    lives = [line for life in range(5) for line in g1(6, ms=life)]
    text = text_of(f"Mon 09:{n // 10:02}:{n % 10:02} app> {line}" for n, line in enumerate(lives))
    assert [count for count, *_ in runs_of(tmp_path, text)] == [6] * 5
    assert not warnings_of(tmp_path, text)


def test_a_word_that_alternates_does_not_divide_a_jvm_for_one_pause_out_of_order(tmp_path):
    lines = java_8(30)
    lines[5] = lines[5].replace(": 15.000:", ": 14.000:")
    text = text_of(f"app (thread-{n % 3}) {line}" for n, line in enumerate(lines))
    assert prefix_of(text) is None


@pytest.mark.parametrize("pair", PAIRS)
def test_jvms_that_nothing_tells_apart_get_a_warning_that_says_so(tmp_path, pair):
    logs = {"g1": (g1(200)[300:], g1(40, ms=3, pid=4)), "java 8": (java_8(40)[20:], java_8(20))}
    text = interleaved(logs.get(pair, PAIRS[pair]), lambda *_: "")
    try:
        (said,) = warnings_of(tmp_path, text)
    except TgcviewError as error:
        said = str(error)
    assert "several JVMs write to one stream" in said


@pytest.mark.parametrize("log", [g1(30), java_8(8), (header() + pauses(1, 12)).splitlines()])
def test_overlapping_copies_in_one_stream_are_no_disorder(tmp_path, log):
    starts = [n for n, line in enumerate(log) if re.search(r"gc,start|\[GC|<exclusive-start", line)]
    parts = [log[: starts[3]], *(log[starts[n] : starts[n + 3]] for n in range(1, 5)), log[starts[5] :]]
    assert not warnings_of(tmp_path, text_of(line for part in parts for line in part))


def dated(line):
    return re.sub(r"^\[(\d+)\.(\d+)s\]", lambda at: f"[{stamp(float(f'{at[1]}.{at[2]}'))}+0000]{at[0]}", line)


def java_8_file(number, lines):
    return [f"2026-03-02 09:00:00 GC log file created gc.log.{number}", *lines]


@pytest.mark.parametrize("order", [(5, 4, 3, 2, 1, 0), (4, 2, 5, 3, 1, 0)])
@pytest.mark.parametrize(
    "files",
    [
        [[dated(line) for line in g1(48)[1 + 24 * n : 25 + 24 * n]] for n in range(6)],
        [java_8_file(n, java_8(48)[8 * n : 8 * n + 8]) for n in range(6)],
    ],
    ids=["g1", "java 8"],
)
def test_rotated_files_that_are_joined_in_any_order_are_no_disorder(tmp_path, files, order):
    text = text_of(line for number in order for line in files[number])
    assert [count for count, *_ in runs_of(tmp_path, text)] == [48]
    assert not warnings_of(tmp_path, text)


def test_a_date_that_is_set_back_while_the_uptime_goes_on_is_no_disorder(tmp_path):
    lines = [line.replace("T09:00", f"T09:{50 - n // 4}") for n, line in enumerate(java_8(20))]
    assert not warnings_of(tmp_path, text_of(lines))


def test_restarts_in_a_log_that_was_filtered_by_grep_are_no_disorder(tmp_path):
    text = text_of(line for life in range(5) for line in g1(8, ms=life) if line.endswith("ms"))
    assert not warnings_of(tmp_path, text)


@pytest.mark.parametrize("decorations", [r"(?:\[[^]]*\])+ ", r"(?:\[\d[^]]*\])+", r"\[\d{4}-[^]]*\]"])
def test_two_logs_of_one_jvm_on_different_clocks_count_once(tmp_path, decorations):
    text = sample("hotspot/17-g1.log").decode()
    other = re.sub(f"(?m)^{decorations}", "", text) + "java.lang.OutOfMemoryError: Metaspace\n"
    alone = report(written(tmp_path, "gc.log", text))
    both = report(written(tmp_path, "a.out", other), tmp_path / "gc.log")
    assert [run["summary"] for run in both["runs"]] == [alone["summary"]]
    assert [incident["title"] for incident in both["incidents"]] == ["OutOfMemoryError: Metaspace"]


@pytest.mark.parametrize(("first", "last"), [(0, 12), (8, 20), (5, 15), (0, 20)])
def test_the_pauses_that_only_the_log_without_times_has_still_count(tmp_path, first, last):
    runs = runs_of(tmp_path, text_of(g1(20)[1 + 3 * first : 1 + 3 * last]), text_of(undecorated(g1(20))))
    assert [sum(run[n] for run in runs) for n in (0, 1)] == [20, 230]


@pytest.mark.parametrize("lead", [1, 5])
def test_a_followed_second_log_that_is_ahead_of_the_first_counts_once(tmp_path, monkeypatch, lead):
    monkeypatch.setattr(source, "POLL_S", 0)
    monkeypatch.setattr(feeds, "_QUIET_S", 1e9)
    paths, found = [tmp_path / "wall.log", tmp_path / "uptime.log"], []
    logs = [list(map(dated, g1(30))), g1(30)]

    def write_up_to(count):
        for path, lines, more in zip(paths, logs, (0, lead), strict=True):
            with path.open("a") as file:
                file.write(text_of(lines[: 1 + 3 * (count + more)])[file.tell() :])

    write_up_to(2)
    with closing(FileSource(paths, follow=True).batches_with_breaks()) as batches:
        for step, batch in enumerate(islice(batches, 500)):
            found += [(batch.run, event.gc_id) for event in batch.events if type(event) is Pause]
            write_up_to(2 + step // 10)
    assert found == [(0, n) for n in range(30)]


def test_another_jvms_log_without_times_counts_although_a_pause_is_alike(tmp_path):
    other = undecorated([*g1(1), *g1(6, ms=9)[4:]])
    assert [count for count, *_ in runs_of(tmp_path, text_of(g1(6)), text_of(other))] == [6, 6]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("turned", ["11111", "01", "10", "0110"])
@pytest.mark.parametrize("piece", [1500, 1 << 20])
def test_pages_are_put_in_order_whichever_of_them_are_newest_first(form, turned, piece):
    lines = g1(1000 if turned == "01" else 100)
    rows, size = timed(lines), len(lines) // len(turned) + 1
    pages = [rows[n * size : (n + 1) * size][:: -1 if turn == "1" else 1] for n, turn in enumerate(turned)]
    data, text = "".join(map(FORMS[form], pages)).encode(), Text("export", None)
    read = b"".join(text.feed(data[at : at + piece]) for at in range(0, len(data), piece))
    read += b"".join(iter(lambda: text.drain(final=True), b""))
    text.close()
    assert [line for line in read.decode().splitlines() if "[gc" in line] == lines


def test_pages_without_times_get_a_warning(tmp_path):
    lines = g1(60)
    text = text_of(line for at in range(0, len(lines), 20) for line in lines[at : at + 20][::-1])
    assert "pages of an export" in warnings_of(tmp_path, text)[0]


@pytest.mark.parametrize("name", ["hotspot/17-g1.log", "java8/parallel.log", "gencon.xml"])
def test_a_log_that_is_cut_inside_its_first_pause_says_so(tmp_path, name):
    text = sample(name).decode()
    start = re.search(r"Pause Young|\[GC \(|<exclusive-start id=", text).end()
    end = re.compile(r"\dms\n| secs\]|<gc-end ").search(text, start).start()
    for cut in range(start, end, (end - start) // 7):
        with pytest.raises(TgcviewError, match="cut off inside its only pause"):
            report(written(tmp_path, "gc.log", text[:cut]))
