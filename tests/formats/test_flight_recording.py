import gzip
import json
from collections import Counter
from datetime import datetime
from functools import cache
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.flight_oracle import DATA
from tests.flight_writer import START_S, TICKS_PER_S, Writer
from tgcview.errors import TgcviewError
from tgcview.events import codec
from tgcview.events.frames import GAP, line_of, method_of, site_of
from tgcview.events.gc import Pause, Work
from tgcview.events.samples import Samples
from tgcview.events.vm import VmInfo
from tgcview.formats.histogram import source_name
from tgcview.formats.jfr import read_samples
from tgcview.formats.jfr.chunks import Chunks
from tgcview.formats.jfr.reader import JvmReader

NAMES = ["8-parallel", "11-serial", "17-g1", "21-shenandoah", "25-zgc"]


@cache
def fixture(name):
    return gzip.decompress((DATA / f"{name}.gz").read_bytes())


def read(data, piece=1 << 20):
    """The events, and what is wrong."""
    chunks, reader = Chunks((data[at : at + piece] for at in range(0, len(data), piece)), "it"), JvmReader()
    return [event for chunk in chunks for event in reader.read(chunk, 0)], chunks.problem


def rows(data, kind):
    return [
        (each, [samples.frames[n] for n in each.frames])
        for samples in read_samples(data)
        for each in samples.stacks
        if samples.kind == kind
    ]


def as_printed(stack):
    return " ".join(f if f == GAP else f"{method_of(f)}:{line_of(f) or 0}" for f in stack)


def assert_agrees(data, printed):
    events, problem = read(data)
    pauses = [event for event in events if isinstance(event, Pause)]
    assert problem is None and len(pauses) == len(printed["pauses"]) > 0
    for pause, (start, gc_id, ms) in zip(pauses, printed["pauses"], strict=True):
        assert (pause.gc_id, pause.duration_ms) == (gc_id, pytest.approx(ms, abs=1e-5))
        assert pause.time_s == pytest.approx(datetime.fromisoformat(start).timestamp(), abs=1e-4)
    sized = [
        (e.gc_id, c) for e in events if isinstance(e, Work) for c in e.collections if c.before and c.after
    ]
    assert sized
    for gc_id, each in sized:
        used = [printed["used"][f"{gc_id} {when} GC"] for when in ("Before", "After")]
        assert [each.before.used_bytes, each.after.used_bytes] == used
    weighed = any(kind == "allocation" for kind, *_ in printed["samples"])
    for kind, theirs in (("cpu", "cpu"), ("allocation", "allocation" if weighed else "tlab")):
        counts, sizes, their_counts, their_sizes = Counter(), Counter(), Counter(), Counter()
        for each, stack in rows(data, kind):
            counts[key := (each.thread, each.class_name, as_printed(stack))] += each.samples
            sizes[key] += each.bytes
        for _, thread, name, stack, count, size in (row for row in printed["samples"] if row[0] == theirs):
            # jfr print loses the two halves of a character that the JVM wrote apart.
            their_counts[
                key := (thread.replace("\ufffd\ufffd", "😀"), name and source_name(name), stack)
            ] += count
            their_sizes[key] += size
        assert counts and counts == their_counts
        # Only a thread's first weighed sample may differ.
        lighter = Counter(thread for thread, *_ in their_sizes - sizes)
        assert not sizes - their_sizes
        assert all(n <= (theirs == "allocation") for name, n in lighter.items() if "virtual" not in name)


@pytest.mark.parametrize("name", NAMES)
def test_events_and_stacks_agree_with_jfr_print(name):
    assert_agrees(fixture(f"{name}.jfr"), json.loads(fixture(f"{name}.json")))


@pytest.mark.parametrize("name", NAMES)
def test_the_jvm_is_described_with_its_secrets_masked(name):
    events, _ = read(fixture(f"{name}.jfr"))
    vm = next(event for event in events if isinstance(event, VmInfo))
    java, policy = name.split("-")
    assert vm.version.removeprefix("1.").startswith(java) and vm.policy.lower() == policy
    assert vm.max_heap_bytes == 48 << 20 and {"-Xmx48m", "-Ddb.password=***"} <= set(vm.arguments)
    assert vm.workload == "Recorded --token ***"
    assert codec.decode(codec.encode(events)) == events


@pytest.mark.parametrize("name", NAMES)
def test_what_a_thread_allocated_before_the_recording_is_not_blamed(name):
    sizes = Counter()
    for each, stack in rows(fixture(f"{name}.jfr"), "allocation"):
        sizes[each.thread] += each.bytes
        sizes[method_of(site_of(stack))] += each.bytes
    assert 0 < sizes["main"] < 20 << 20 and sizes["Recorded.big"] > sizes["Recorded.small"]


def test_a_truncated_stack_ends_in_a_gap():
    deep = [stack for _, stack in rows(fixture("17-g1.jfr"), "cpu") if len(stack) > 60]
    assert ["Recorded.deep(Recorded.java:14)", GAP] in [stack[-2:] for stack in deep]


def test_samples_are_cut_into_stretches_that_do_not_overlap():
    stretches = [each for each in read_samples(fixture("17-g1.jfr")) if each.kind == "allocation"]
    assert len(stretches) >= 3
    assert all(b.time_s - b.duration_s > a.time_s - 0.001 for a, b in pairwise(stretches))


names = st.text(min_size=1, max_size=8)
frames = st.lists(
    st.tuples(st.sampled_from(["a/B", "C$D"]), names, st.sampled_from([-1, 0, 7, 70_000])), max_size=4
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.integers(0, 1 << 30),
    st.booleans(),
    names,
    frames,
    st.booleans(),
    st.integers(1, 1 << 62),
    st.integers(1, 3000),
)
def test_ids_field_order_encodings_and_pieces_do_not_matter(
    seed, compressed, thread, stack, truncated, weight, piece
):
    data = b""
    for number in range(2):
        writer, at = Writer(seed + number, compressed), 10 * number + 1
        writer.thread("old"), writer.thread("older")
        sample = {"stackTrace": writer.stack(stack, truncated), "objectClass": writer.class_named("[[I")}
        if number:
            writer.event(
                "jdk.ObjectAllocationSample", at, eventThread=writer.thread(thread), weight=weight, **sample
            )
        else:
            writer.event("jdk.ObjectAllocationSample", at, weight=0, **sample)
        writer.event("jdk.GCPhasePause", at, duration=TICKS_PER_S // 100, gcId=number, name="GC Pause")
        writer.event("jdk.GarbageCollection", at, gcId=number, name="G1Full", cause=thread)
        data += writer.chunk(10 * number)
    events, problem = read(data, piece)
    pauses = [(e.time_s, e.duration_ms, e.cause, e.cycles_ended) for e in events if isinstance(e, Pause)]
    assert (problem, pauses) == (None, [(START_S + at, 10, thread, ("full",)) for at in (1, 11)])
    sources = {-1: "Native Method", 0: "{}.java", 7: "{}.java:7", 70_000: "{}.java:70000"}
    spelled = [
        f"{o.replace('/', '.')}.{m}({sources[line].format('B' if '/' in o else 'C')})" for o, m, line in stack
    ]
    each, found = rows(data, "allocation")[-1]
    assert (each.thread, each.class_name, each.bytes, found) == (
        thread,
        "int[][]",
        weight,
        spelled + [GAP] * truncated,
    )


def weights(samples, virtual):
    """Each sample is a thread's number and a weight. Threads 0 and 1 are older than the recording."""
    writer = Writer()
    threads = [writer.thread(str(n), virtual) for n in range(1 + max(n for n, _ in samples))]
    for at, (thread, weight) in enumerate(samples):
        writer.event("jdk.ObjectAllocationSample", at / 100, eventThread=threads[thread], weight=weight)
    found = Counter()
    for each, _ in rows(writer.chunk(), "allocation"):
        found[int(each.thread)] += each.bytes
    return found


def test_an_old_thread_s_first_sample_weighs_as_its_others_do():
    assert weights([(0, 10**10), (1, 10**9), (0, 4000), (0, 6000)], virtual=False) == {0: 15_000, 1: 2048}


def test_virtual_threads_keep_their_only_sample_but_not_their_carrier_s_backlog():
    found = weights([(0, 10**10), *((n, 1000 + n) for n in range(1, 10))], virtual=True)
    assert found[0] < 1010 and found[9] == 1009


def test_an_unfinished_chunk_gives_what_was_flushed():
    events, problem = read(fixture("17-g1.unfinished.jfr"))
    pauses = [event.duration_ms for event in events if isinstance(event, Pause)]
    whole = [event.duration_ms for event in read(fixture("17-g1.jfr"))[0] if isinstance(event, Pause)]
    assert "killed" in read_samples(fixture("17-g1.unfinished.jfr"))[0].lacks
    assert "killed" in problem and pauses and pauses == whole[: len(pauses)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: fixture("11-serial.jfr")[:8] + bytes(60) + fixture("11-serial.jfr")[68:5000], "killed"),
        (lambda: fixture("11-serial.jfr")[:5000], "cut short"),
        (lambda: fixture("17-g1.jfr")[:30], "cut short"),
        (lambda: b"FLR\0\0\0\0\x09" + bytes(100), "Oracle's Java 8"),
        (lambda: b"FLR\0\0\3\0\0" + bytes(100), "format 3.0"),
        (lambda: b"", "empty"),
    ],
)
def test_a_recording_with_nothing_to_read_names_the_cause(data, cause):
    with pytest.raises(TgcviewError, match=cause):
        read_samples(data())


@pytest.mark.parametrize("piece", [50, 1 << 20])
def test_a_cut_chunk_is_read_up_to_its_last_flush(piece):
    flushed = fixture("17-g1.unfinished.jfr")
    expected = [each for each in read(flushed)[0] if isinstance(each, Pause | Samples)]
    for data in (fixture("17-g1.jfr")[: len(flushed) + 900], flushed + b"\x05\x63half"):
        events, problem = read(data, piece)
        assert problem and [each for each in events if isinstance(each, Pause | Samples)] == expected


def test_the_chunk_after_a_cut_one_is_read():
    data = fixture("11-serial.jfr")
    second = data.index(b"FLR\0", 1)
    events, problem = read(data[:5000] + data[second:])
    assert "cut short" in problem and events == read(data[second:])[0]


@settings(max_examples=120, derandomize=True, deadline=None)
@given(
    st.booleans(),
    st.lists(st.tuples(st.floats(0, 1), st.binary(min_size=1, max_size=9)), min_size=1, max_size=4),
)
def test_damage_gives_events_or_a_message(compressed, changes):
    writer = Writer(1, compressed)
    sample = {"stackTrace": writer.stack([("A", "b", 1)] * 3), "sampledThread": writer.thread("main")}
    for at in range(9):
        writer.event("jdk.ExecutionSample", at, **sample)
        writer.event("jdk.GCPhasePause", at, duration=10, gcId=at, name="GC Pause")
    data = bytearray(writer.chunk())
    for share, raw in changes:
        at = int(share * share * (len(data) - len(raw)))
        data[at : at + len(raw)] = raw
    try:
        events, _ = read(bytes(data))
    except TgcviewError as error:
        assert str(error).startswith("it ")
    else:
        assert codec.decode(codec.encode(events)) == events
