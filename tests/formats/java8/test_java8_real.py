"""Logs of a real Java 8, against that JVM's own counters."""

import csv
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.corpus import CORPUS, needs_corpus
from tests.java8_logs import FOLDER, NAMES, pauses, real, works
from tests.logs import only, report
from tgcview.events.gc import Pause
from tgcview.events.vm import Skipped, VmInfo
from tgcview.formats.stream import StreamReader, read_events

POLICIES = {"serial": "Serial", "parallel": "Parallel", "cms": "CMS", "icms": "CMS", "g1": "G1"}
SMALL = [name for name in NAMES if not name.endswith("-all")]
quick = settings(max_examples=25, deadline=None)


def counters(name):
    """The count and milliseconds of the young collector, and of the old one."""
    with (FOLDER / "counters.csv").open() as file:
        return [(int(count), int(ms)) for log, _, count, ms in csv.reader(file) if log == name]


def lengths(data):
    return [pause.duration_ms for pause in pauses(data)]


@pytest.mark.parametrize("name", NAMES)
def test_collections_and_their_time_agree_with_the_counters(name):
    events = read_events(real(name))
    (young, young_ms), (old, old_ms) = counters(name)
    ended = Counter(kind for work in works(events) for kind in work.cycles_ended)
    # Without details, a young collection that became a full one is logged only as that.
    hidden = range(ended["full"] + 1 if name.endswith("-short") else 1)
    assert young - ended["young"] - ended["mixed"] in hidden
    assert old == ended["full"] + (ended["concurrent"] if "cms" in name else 0)
    counted = [
        collection.duration_ms
        for pause in only(Pause, events)
        for collection in pause.collections
        if not (name.startswith("g1") and collection.type in ("remark", "cleanup"))
    ]
    if "cms" not in name:
        assert sum(counted) == pytest.approx(young_ms + old_ms, rel=0.02)
    assert only(Skipped, events) == []


@pytest.mark.parametrize("name", NAMES)
def test_the_collector_and_the_allocation_are_the_programs(name):
    events = read_events(real(name))
    vm = only(VmInfo, events)[0]
    assert (vm.policy, vm.version, vm.max_heap_bytes) == (
        POLICIES[name.split("-")[0]],
        "1.8.0_472-b08",
        48 << 20,
    )
    made = sum(c.allocation.total_bytes for p in only(Pause, events) for c in p.collections if c.allocation)
    # It makes 235 MiB. The last eden is never collected, and CMS sweeps between pauses.
    assert (190 if "cms" in name else 220) <= made >> 20 <= 240


@pytest.mark.parametrize("name", ["serial", "parallel", "cms", "g1"])
def test_every_stopped_millisecond_belongs_to_a_pause_or_another_safepoint(name):
    found = works(read_events(real(name)))
    stops = [
        stop for work in found for stop in (getattr(work, "safepoint", None), *work.other_safepoints) if stop
    ]
    logged = re.findall(rb"were stopped: ([\d.]+)", real(name))
    assert sum(stop.stopped_ms for stop in stops) == pytest.approx(1000 * sum(map(float, logged)))


@quick
@given(st.sampled_from(SMALL), st.data())
def test_splitting_the_bytes_differently_changes_nothing(name, data):
    log, reader, events = real(name), StreamReader("input"), []
    cuts = sorted(data.draw(st.lists(st.integers(0, len(log)), max_size=8)))
    for start, end in zip([0, *cuts], [*cuts, len(log)], strict=True):
        events += reader.feed(log[start:end])
    assert works(events + reader.finish()) == works(read_events(log))


@quick
@given(st.sampled_from(SMALL), st.data())
def test_a_log_cut_at_both_ends_gives_only_whole_pauses(name, data):
    log = real(name)
    start = data.draw(st.integers(0, len(log)))
    end = data.draw(st.integers(start, len(log)))
    whole, part = lengths(log), lengths(log[start:end])
    if name == "cms-short":
        # Cut inside a remark, its young collection looks like a pause of its own.
        part = part[1:]
    assert any(whole[at : at + len(part)] == part for at in range(len(whole) + 1))
    assert len(lengths(log[:start])) + len(lengths(log[start:])) >= len(whole) - 1


@quick
@given(st.sampled_from(SMALL), st.data())
def test_other_threads_lines_and_the_applications_change_no_pause(name, data):
    log = real(name)
    concurrent = b"0.500: [GC concurrent-mark-end, 0.0100 secs]\n"
    if "cms" in name:
        concurrent = b"0.500: [CMS-concurrent-mark: 0.1/0.2 secs] [Times: user=0.1 sys=0.0, real=0.2 secs] \n"
    between_writes = [found.end() for found in re.finditer(rb"secs\]|\[ParNew|\(young\)|\n", log)][3:]
    for at in sorted(data.draw(st.sets(st.sampled_from(between_writes), max_size=10)), reverse=True):
        own = data.draw(st.sampled_from([concurrent, b"[CMS] INFO a [b] took 1.5 secs (5->6) [GC]\n"]))
        log = log[:at] + own + log[at:]
    assert lengths(log) == lengths(real(name))


@quick
@given(st.sampled_from(SMALL), st.data())
def test_damage_never_raises_or_makes_a_negative_figure(name, data):
    log = bytearray(real(name)[:6000])
    junk = st.sampled_from(
        [b"", b"[", b"]", b"\n", b"(", b"9" * 30, b", ", b"->", b" secs]", b"[GC", b"\xff"]
    )
    for _ in range(data.draw(st.integers(1, 30))):
        at = data.draw(st.integers(0, len(log)))
        log[at : at + data.draw(st.integers(0, 12))] = data.draw(junk)
    for pause in pauses(bytes(log)):
        heaps = [heap for each in pause.collections for heap in (each.before, each.after) if heap]
        assert min(pause.time_s, pause.duration_ms, *(h.free_bytes for h in heaps)) >= 0


@pytest.mark.parametrize("name", SMALL)
def test_decimal_commas_and_windows_line_ends_change_nothing(name):
    head, _, rest = real(name).partition(b"Memory")
    log = head + b"Memory" + re.sub(rb"(?<=\d)\.(?=\d)", b",", rest).replace(b"\n", b"\r\n")
    figures = [[(p.time_s, p.collections, p.safepoint) for p in pauses(each)] for each in (log, real(name))]
    assert figures[0] == figures[1]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "figures"),
    [("java8-parallel.log", [12, 167.4, 17.8]), ("java8-g1-starts-mid-event.log", [12, 307.2, 31.1])],
)
def test_the_corpus_cases_are_exact(name, figures):
    summary = report(CORPUS / "faults" / name)["summary"]
    assert [summary[f"pause_{figure}"] for figure in ("count", "total_ms", "max_ms")] == figures
