"""The same log however it is decorated, wrapped, split or cut."""

import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.hotspot_logs import NOON, durations, events_of, life, pauses_of, real
from tgcview.events import codec
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Incident, Skipped, VmInfo
from tgcview.formats.hotspot import line_shapes
from tgcview.formats.stream import StreamReader

SAMPLES = [
    real(name)[:14_000].rpartition(b"\n")[0] + b"\n"
    for name in ("17-g1", "17-parallel", "25-zgc", "21-shenandoah")
]
G1 = SAMPLES[0]
DECORATORS = {
    "time": lambda s: f"2026-03-01T13:00:{s:06.3f}+0100",
    "utctime": lambda s: f"2026-03-01T12:00:{s:06.3f}+0000",
    "uptime": lambda s: f"{s:.3f}s",
    "timemillis": lambda s: f"{round((NOON + s) * 1000)}ms",
    "uptimemillis": lambda s: f"{round(s * 1000)}ms ",
    "timenanos": lambda s: f"{round((s + 86_400) * 1e9)}ns",
    "uptimenanos": lambda s: f"{round(s * 1e9)}ns",
    "hostname": lambda s: "web-1.example",
    "pid": lambda s: "4711",
    "tid": lambda s: "4720 ",
    "level": lambda s: "info",
    "tags": lambda s: "gc,heap   ",
}


def figures(events):
    return [
        (event.gc_id, event.collections, getattr(event, "safepoint", None))
        for event in events
        if isinstance(event, Work)
    ]


def skipped(events):
    return [(event.line, event.lines, event.reason) for event in events if isinstance(event, Skipped)]


@settings(max_examples=60, deadline=None)
@given(st.sets(st.sampled_from(list(DECORATORS))))
def test_any_decorators_give_the_same_figures(chosen):
    lines = re.findall(r"\]\[([\d.]+)s\]\[info\]\[.*?\] (.*\n)", G1.decode())
    heads = [
        "".join(f"[{write(float(at))}]" for name, write in DECORATORS.items() if name in chosen)
        for at, _ in lines
    ]
    events = events_of(
        "".join(f"{head} {text}" if head else text for head, (_, text) in zip(heads, lines, strict=True))
    )
    assert figures(events) == figures(events_of(G1))
    wall, timed = chosen & {"time", "utctime", "timemillis"}, any("time" in name for name in chosen)
    assert events[0].clock == (None if wall else "uptime" if timed else "none")
    if wall:
        assert events[0].time_s - events[0].utc_offset_s == pytest.approx(NOON + float(lines[0][0]), abs=1e-4)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda line: f"{line}\r",
        lambda line: f"{line}\n",
        lambda line: f"2026-03-01T12:00:00.123456789Z stdout F {line}",
        lambda line: f"Mar  1 12:00:00 host java[12]: {line}",
        lambda line: f"[pod/web-5d/app] 2026-03-01T12:00:00Z {line}",
        lambda line: f"[2026-03-01 12:00:00] {line}",
        lambda line: f"web-1  | {line}",
        lambda line: re.sub(r"(\d)\.(\d+m?s\b)", r"\1,\2", line),
    ],
)
@pytest.mark.parametrize("keep", [r"\0", r"\1"], ids=["decorated", "time only"])
def test_a_wrapped_log_reads_as_a_clean_one(wrap, keep):
    log = re.sub(r"^(\[.*?\])(?:\[.*?\])+", keep.replace(r"\0", r"\g<0>"), G1.decode(), flags=re.MULTILINE)
    clean, events = events_of(log), events_of("".join(f"{wrap(line)}\n" for line in log.splitlines()))
    assert figures(events) == figures(clean) != []
    assert [event.time_s for event in events if isinstance(event, Work)] == [
        e.time_s for e in clean if isinstance(e, Work)
    ]


@settings(max_examples=40, deadline=None)
@given(st.sampled_from(SAMPLES), st.lists(st.integers(0, 14_000), max_size=12))
def test_any_split_of_the_bytes_gives_the_same_events(log, cuts):
    log = b"Starting\n" + log
    whole, reader, edges = StreamReader("log"), StreamReader("log"), [0, *sorted(cuts), len(log)]
    pieces = [event for a, b in pairwise(edges) for event in reader.feed(log[a:b])]
    assert pieces + reader.finish() == whole.feed(log) + whole.finish()


@settings(max_examples=80, deadline=None)
@given(st.sampled_from(SAMPLES), st.integers(0, 14_000), st.integers(0, 14_000))
def test_a_cut_at_any_byte_loses_only_the_lines_that_it_cuts(log, one, other):
    start, end = sorted((one, other))
    found = pauses_of(log[start:end])
    whole_lines = log[start:end].partition(b"\n")[2]
    assert [pause.duration_ms for pause in found] in (durations(log[start:end]), durations(whole_lines))
    ends = {pause.end_s for pause in pauses_of(log)}
    assert len(found) < 2 or {pause.end_s for pause in found} <= ends


@settings(max_examples=60, deadline=None)
@given(st.sampled_from(SAMPLES), st.integers(0, 13_000), st.integers(0, 30), st.binary(max_size=8))
def test_damage_costs_no_more_than_its_lines(log, at, length, junk):
    events = events_of(log[:at] + junk + log[at + length :])
    assert sum(isinstance(event, Pause) for event in events) >= len(durations(log)) - 2
    assert codec.decode(codec.encode(events)) == events


@pytest.mark.parametrize("lead", ['Exception in thread "a" ', "Terminating due to "])
def test_the_applications_lines_are_skipped_and_its_error_is_noted(lead):
    first, second = life(1).split("[2.000s]")
    chatter = f"[main] INFO up\n[0.5s][info][class,load] A\n{lead}java.lang.OutOfMemoryError: Metaspace\n"
    events = events_of(f"{first}{chatter}50%[2.000s]{second}")
    assert [type(event) for event in events if isinstance(event, Pause | Incident)] == [
        Pause,
        Incident,
        Pause,
    ]
    assert skipped(events) == [
        (3, 2, "not output of the collector"),
        (6, 1, "other text on a line of HotSpot's log"),
    ]


@pytest.mark.parametrize(
    "damage", ["12M->2M(64M) 2.0", "12M->2M(64M) 2.0x0ms", "12M->(64M) 2.000ms", "2.000ms"]
)
def test_a_damaged_pause_is_skipped_and_not_guessed(damage):
    events = events_of(life(2).replace("12M->2M(64M) 2.000ms", damage))
    assert [event.duration_ms for event in events if isinstance(event, Pause)] == [1, 3]
    assert skipped(events) == [(3, 1, "a damaged line of HotSpot's log")]


def test_a_pause_whose_name_is_garbled_is_not_passed_over():
    assert skipped(events_of(life(2).replace("GC(1) Pause", "GC(1) P@use"))) == [
        (3, 1, "a damaged line of HotSpot's log")
    ]


def test_a_pause_with_no_end_is_not_a_pause():
    events = events_of(life(0) + "[2.000s][info][gc,start] GC(1) Pause Full (System.gc())\n")
    assert (len(figures(events)), skipped(events)) == (1, [(3, 1, "the end of this pause is missing")])


def test_a_first_line_without_its_first_decorations_does_not_take_the_clock_away():
    events = events_of(life(3).partition("[1.000s]")[2])
    assert next(event.clock for event in events if isinstance(event, VmInfo)) == "uptime"
    assert skipped(events) == [(1, 1, "the first line is cut short")]


def test_a_pause_waits_one_tick_for_its_safepoint():
    reader = StreamReader("log")
    steps = [reader.feed(life(0).encode()), reader.tick(), reader.tick()]
    assert [sum(isinstance(event, Pause) for event in events) for events in steps] == [0, 0, 1]


@settings(max_examples=60, deadline=None)
@given(st.sampled_from(SAMPLES), st.integers(0, 13_000), st.integers(0, 30), st.binary(max_size=8))
def test_a_quick_reading_lacks_only_the_text_of_each_pause(log, at, length, junk):
    log = log[:at] + junk + log[at + length :]
    full, quick = StreamReader("log"), StreamReader("log", detail=False)
    assert quick.feed(log) + quick.finish() == [
        replace(event, text=None) if isinstance(event, Work) else event
        for event in full.feed(log) + full.finish()
    ]


@settings(max_examples=30, deadline=None)
@given(st.sampled_from(SAMPLES), st.permutations(b"0123456789"))
def test_lines_with_other_digits_that_were_read_before_change_nothing(log, digits):
    line_shapes.known.clear()
    alone = events_of(log)
    line_shapes.known.clear()
    events_of(log.translate(bytes.maketrans(b"0123456789", bytes(digits))))
    assert events_of(log) == alone


def test_endless_kinds_of_line_take_bounded_memory(monkeypatch):
    monkeypatch.setattr(line_shapes, "MAX_SHAPES", 20)
    line_shapes.known.clear()
    noise = "".join(f"[1.000s][info][gc] {'x' * n}\n" for n in range(100))
    assert len(pauses_of(life(0) + noise)) == 1 and len(line_shapes.known) <= 20


@pytest.mark.parametrize("log", SAMPLES, ids=["g1", "parallel", "zgc", "shenandoah"])
@pytest.mark.parametrize(
    "prefix",
    [
        "    ",
        "gc.log.0:",
        "{n}:",
        "{n:6}\t",
        "> ",
        "[INFO] ",
        "INFO | jvm 1 | ",
        "shop-7d9f app[web.1]: ",
    ],
)
def test_tagged_lines_are_read_behind_any_prefix(log, prefix):
    lines = log.decode().splitlines(keepends=True)
    assert events_of("".join(prefix.format(n=n) + line for n, line in enumerate(lines))) == events_of(log)


def test_an_applications_logger_called_gc_is_not_hotspots():
    chatter = "12:00:01 INFO [main] [gc] Using the cache\nshop [INFO][gc] swept 3 sessions\n"
    assert {type(event) for event in events_of(chatter)} == {Skipped}
    assert skipped(events_of(life(1) + chatter)) == [(4, 2, "not output of the collector")]


@pytest.mark.parametrize("log", SAMPLES, ids=["g1", "parallel", "zgc", "shenandoah"])
@pytest.mark.parametrize("everything", [True, False], ids=["gc*", "gc"])
def test_a_second_log_of_the_jvm_in_the_same_stream_counts_once(log, everything):
    lines = re.findall(r"(.*?\]\[([\d.]+s)\]\[info\]\[(\S+?) *\] (.*\n))", log.decode())
    both = (whole + f"[{at}] {text}" * (everything or tags == "gc") for whole, at, tags, text in lines)
    events = events_of("".join(both))
    assert figures(events) == figures(events_of(log))
    assert "a second log of the same JVM, with other decorators" in {why for *_, why in skipped(events)}


def test_a_restart_with_only_the_second_log_is_read():
    both = "".join(f"{line}\n{line.replace('[info][gc]', '')}\n" for line in life(2).splitlines())
    assert len(pauses_of(both + life(4).replace("[info][gc]", ""))) == 3 + 5


@pytest.mark.parametrize("between", [" ", ""])
def test_a_log_without_its_line_ends_is_read_and_the_cause_is_named(between):
    events = events_of(between.join(G1.decode().splitlines()) + "\n")
    assert figures(events) == figures(events_of(G1))
    assert (1, 1, "lines of HotSpot's log have run together") in skipped(events)


@pytest.mark.parametrize(
    "message", ["Pause Young (Normal) 9M->2M(64M) 2.000ms", "GC(1) Old: Pause Mark Start 0.010ms"]
)
def test_text_like_a_pause_is_never_passed_over(message):
    events = events_of(f"{life(0)}[2.000s][info][gc] {message}\n")
    assert skipped(events) == [(3, 1, "a damaged line of HotSpot's log")]


def test_early_shenandoahs_comma_before_the_duration_is_read():
    pauses = pauses_of("[10.478s][info][gc] GC(0) Pause Full 158M->100M(169M), 407.274 ms\n")
    assert [pause.duration_ms for pause in pauses] == [407.274]


def test_an_uptime_may_have_ten_digits():
    assert [pause.end_s for pause in pauses_of(life(0).replace("[1.", "[1772442001."))] == [1772442001]


@pytest.mark.parametrize("digits", [9, 10, 19, 40])
def test_a_huge_size_is_exact_or_skipped(digits):
    size = int("9" * digits)
    events = events_of(life(0).replace("(64M)", f"({size}M)"))
    totals = [event.collections[0].after.total_bytes for event in events if isinstance(event, Pause)]
    assert (totals, len(skipped(events))) == (([size << 20], 0) if digits == 9 else ([], 1))
