import os
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tgcview.analysis.own_pauses import OwnPauses
from tgcview.events import causes
from tgcview.events.gc import Allocation, Collection, Pause, Safepoint, Work
from tgcview.events.samples import SampledStack, Samples
from tgcview.events.threads import ThreadLoad
from tgcview.events.vm import Probing
from tgcview.sources.jvm.dumping import remover
from tgcview.sources.jvm.sampling.agent_lines import AgentLines
from tgcview.sources.jvm.sampling.agent_weights import Weights
from tgcview.sources.jvm.sampling.by_thread import JavacoreCounts, hotspot_counts
from tgcview.sources.jvm.sampling.flight_room import CannotRecord, check_loads
from tgcview.sources.jvm.sampling.flight_settings import TLAB_EVENTS_PER_S, Plan
from tgcview.sources.jvm.system import opened

MIB = 1 << 20
LINES = [
    b"H 0 1",
    b"A 7 01:02:03.004 0x1 j9mm.394  indexable object allocated out-of-line sampled: class=0A (java/lang/String[]);"
    b" object size=33554432; number of elements=9\tpool-1-thread-1",
    b"A 8 01:02:03.004 0x2 j9mm.395  object allocated out-of-line sampled: class=0B (shop/Row); object size=24\tgone",
    b"F 7 01:02:03.004 0x1 j9trc_aux.  0  jstacktrace:",
    b"F 8 01:02:03.004 0x2 j9trc_aux.  1  [1] shop.Cart.add (Bytecode PC: 4)",
    b"F 7 01:02:03.004 0x1 j9trc_aux.  1  [1] shop.Cart.grow (Cart.java:5) (Compiled Code)",
    b"F 7 01:02:03.004 0x1 j9trc_aux.  1  [2] shop.Cart$$Lambda$3.0x00000000a0b1c2d3.run (Bytecode PC: 0)",
    b"N 7 pool-1-thread-12",
    b"C 7 Lshop/Cart;sum;9;Cart.java\tLjava/lang/Thread;run;0;\t",
    b"C 7 Ljdk/internal/misc/Unsafe;park;-1;Unsafe.java\t",
    b"D 0 3",
]


def rows(samples):
    return [
        (each.thread, [samples.frames[n] for n in each.frames], each.class_name, each.bytes)
        for each in samples.stacks
    ]


def taken(lines):
    reader = AgentLines(16 * MIB)
    for line in lines:
        reader.add(line)
    return reader.take(10, 3, None)


def test_the_agents_interleaved_lines_become_each_threads_stack():
    allocated, ran = taken(LINES)
    grow = ["shop.Cart.grow(Cart.java:5)", "shop.Cart$$Lambda.run(Unknown Source)"]
    assert rows(allocated) == [
        ("pool-1-thread-12", grow, "java.lang.String[]", 32 * MIB),
        ("gone", ["shop.Cart.add(Unknown Source)"], "shop.Row", 16 * MIB),
    ]
    summing = ["shop.Cart.sum(Cart.java:9)", "java.lang.Thread.run(Unknown Source)"]
    assert (rows(ran), allocated.lost) == ([("pool-1-thread-12", summing, None, 0)], 3)


def test_a_skipped_stacks_bytes_go_to_its_threads_other_samples():
    allocated, _ = taken([*LINES, b"S" + LINES[2][1:], b"S" + LINES[2][1:]])
    assert [(each.samples, each.bytes) for each in allocated.stacks] == [(1, 32 * MIB), (1, 48 * MIB)]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(LINES), st.integers(0, 150), st.binary(max_size=4))))
def test_damaged_lines_of_the_agents_give_only_whole_samples(changes):
    for samples in taken(line[:at] + junk + line[at + len(junk) :] for line, at, junk in changes):
        assert all(
            each.samples > 0 and set(each.frames) <= set(range(len(samples.frames)))
            for each in samples.stacks
        )


@pytest.mark.parametrize(("outside_tlh", "share"), [(80, 0.8), (21, 0.2), (0, 0.2)])
def test_large_objects_get_at_least_the_share_that_verbose_gc_counts_outside_the_tlh(outside_tlh, share):
    weights = Weights(16 * MIB)
    weights.note([Pause(0, (Collection("scavenge", allocation=Allocation(100, 100 - outside_tlh)),))])
    large, *small = weights.of([4 * MIB, 24, 24, 24, 24])
    assert (large, large + sum(small)) == pytest.approx((share * 80 * MIB, 80 * MIB))


@pytest.mark.parametrize("events_per_s", [0, 500, 4000, 100_000])
def test_unthrottled_allocation_events_are_kept_to_a_budget(events_per_s):
    plan, now, on_s = Plan(11), 0.0, 0.0
    while now < 600:
        name, stretch_s = plan.next(3, now)
        now += stretch_s
        if name == "both.jfc":
            on_s += stretch_s
            stack = SampledStack("t", (), round(events_per_s * stretch_s))
            plan.note([Samples(now, stretch_s, "allocation", (), (stack,), "")], now)
    assert on_s / now == pytest.approx(min(1, TLAB_EVENTS_PER_S / max(1, events_per_s)), rel=0.1)
    assert "OldObjectSample" not in str(plan.files)


def test_hotspots_counts_have_units():
    text = '"a "b" #1" #12 [77] daemon cpu=1ms allocated=17577K defined_classes=9\n"c" #13 prio=5 allocated=0B tid=0x1'
    assert dict(hotspot_counts(text, 0).bytes_of) == {("12", 'a "b" #1'): 17577 << 10, ("13", "c"): 0}


def test_a_javacores_counts_begin_at_the_last_collection_in_any_time_zone():
    lines = [
        "1TIDATETIME    Date: 2026/12/25 at 01:00:00:199",
        "3STHSTTYPE     23:59:59:900000000 GMT j9mm.560 -   LocalGC end: rememberedsetoverflow=0",
        "3STHSTTYPE     23:59:50:000000000 GMT j9mm.560 -   LocalGC end: rememberedsetoverflow=0",
        '3XMTHREADINFO      "main" J9VMThread:0x14E00, omrthread_t:0x7F, state:R',
        "3XMHEAPALLOC             Heap bytes allocated since last GC cycle=442696 (0x6C148)",
    ]
    reader = JavacoreCounts()
    assert list(reader.passing(lines)) == lines
    counts = reader.counts(SimpleNamespace(utc_offset_s=3600), 50)
    assert (dict(counts.bytes_of), counts.since_s) == ({("0x14E00", "main"): 442696}, pytest.approx(49.7))


def test_only_what_the_recorder_causes_is_tgcviews_own():
    own = OwnPauses()
    for began_s in (10, 20):
        own.add(Probing(began_s, recorder=True))
        own.add(Probing(began_s + 1, done=True, recorder=True))
    metaspace, explicit = "Metadata GC Threshold", "System.gc()"
    pauses = [Pause(10.5, cause=metaspace), Pause(20.5, cause=metaspace), Pause(10.5, cause=explicit)]
    assert [own.marked(each).cause for each in pauses] == [causes.OWN, metaspace, explicit]
    stops = tuple(Safepoint(time_to_stop_ms=0, operation=name) for name in ("JFRCheckpoint", "PrintThreads"))
    marked = own.marked(Work(20.5, other_safepoints=stops))
    assert [each.operation for each in marked.other_safepoints] == [causes.OWN, "PrintThreads"]


def test_only_a_crowd_of_starved_threads_keeps_the_recorder_from_starting():
    def waiting(threads, cpu_percent):
        return [ThreadLoad(n, "t", "application", cpu_percent, 95) for n in range(threads)]

    check_loads(waiting(2, 1.5))
    check_loads(waiting(24, 6))
    with pytest.raises(CannotRecord, match="of a core each"):
        check_loads(waiting(24, 1))


def test_a_recording_that_starts_while_its_folder_is_removed_is_waited_for(tmp_path, monkeypatch):
    (place := tmp_path / "private").mkdir()
    (place / "both.jfc").write_text("settings")
    recording, written = place / "0.jfr", []

    def start_late(*_):
        if not written:
            recording.touch()
        return False

    monkeypatch.setattr(remover, "_is_written", start_late)
    monkeypatch.setattr(remover.time, "sleep", lambda _: written.append(recording.write_text("events")))
    with opened(tmp_path, os.O_RDONLY) as parent, opened(place, os.O_RDONLY) as folder:
        remover.remove(place.name, str(os.getpid()), parent, folder, answered=False)
    assert written and not place.exists()
