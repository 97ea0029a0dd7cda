"""One case for each shape of a log from before Java 9."""

import pytest

from tests.java8_logs import HEADER, dated, pauses, real, skipped, uptime, works, young
from tests.logs import only
from tgcview.events import gc
from tgcview.events.vm import VmInfo
from tgcview.formats.java8.vocabulary import NO_END, NO_START
from tgcview.formats.stream import StreamReader, read_events

TIMES = " [Times: user=0.20 sys=0.01, real=0.05 secs]\n"
MARK = "1.1: [CMS-concurrent-mark: 0.300/0.400 secs] [Times: user=9.00 sys=9.00, real=0.40 secs]\n"
PARNEW = "1.000: [ParNew: 90K->10K(100K), 0.0100000 secs]"
FAILED = "1.000: [ParNew (promotion failed): 90K->95K(100K), 0.0100000 secs]"
REMARK = "1.0: [Rescan (parallel) , 0.002 secs][1 CMS-remark: 200K(400K)] 210K(500K), 0.0500000 secs]"
HISTOGRAM = (
    "1.000: [Class Histogram (before full gc): \n num     #instances         #bytes  class name\n"
    "----------------------------------------------\n   1:    20    4000  [Ljava.lang.Object;\n"
    "   2:    10     300  [[C\nTotal    30    4300\n, 0.0200000 secs]"
)
SHAPES = {
    "no details": ("[GC 90K->10K(100K), 0.05 secs]", "young", None, ()),
    "parallel failure": (
        "[GC-- [PSYoungGen: 9K->9K(9K)] 90K->95K(100K), 0.05 secs]",
        *("young", None, (gc.PROMOTION_FAILURE,)),
    ),
    "java 8 parallel failure": (
        "[GC (Allocation Failure) --[PSYoungGen: 9K->9K(9K)] 90K->95K(100K), 0.05 secs]",
        *("young", "Allocation Failure", (gc.PROMOTION_FAILURE,)),
    ),
    "java 6 System.gc()": (
        "[Full GC (System) [PSYoungGen: 1K->0K(9K)] [PSOldGen: 8K->7K(91K)] 9K->7K(100K)"
        " [PSPermGen: 5K->5K(20K)], 0.05 secs]",
        *("full", "System.gc()", ()),
    ),
    "a full GC that only starts a cycle": (
        f"[Full GC (System) {PARNEW} 290K->215K(500K), 0.05 secs]",
        *("young", "System.gc()", ()),
    ),
    "incremental": (f"[GC {PARNEW} 290K->215K(500K) icms_dc=7 , 0.05 secs]", "young", None, ()),
    "java 5 ParNew": ("[ParNew 90K->10K(100K), 0.05 secs]", "young", None, ()),
    "unloading": (
        "[Full GC 1.000: [Tenured[Unloading class a.B]\n[Unloading class a.C]\n: 9K->8K(90K), 0.04 secs]"
        " 12K->8K(100K), [Perm : 5K->4K(20K)], 0.05 secs]",
        *("full", None, ()),
    ),
    "concurrent mode failure": (
        f"[GC {FAILED}1.010: [CMS{MARK} (concurrent mode failure): 390K->100K(400K), 0.03 secs]"
        " 470K->100K(500K), [CMS Perm : 5K->5K(20K)], 0.05 secs]",
        *("full", None, (gc.PROMOTION_FAILURE, gc.CONCURRENT_MODE_FAILURE)),
    ),
    "interrupted": (
        f"[Full GC (System.gc()) 1.000: [CMS{MARK} (concurrent mode interrupted): 90K->80K(400K), 0.03 secs]"
        " 99K->80K(500K), [Metaspace: 5K->5K(1000K)], 0.05 secs]",
        *("full", "System.gc()", ()),
    ),
    "histogram": (
        f"[Full GC {HISTOGRAM}1.020: [CMS: 90K->80K(400K), 0.02 secs] 99K->80K(500K), 0.05 secs]",
        *("full", None, ()),
    ),
    "scavenge before remark": (
        f"[GC[YG occupancy: 90 K (100 K)]1.000: [GC {PARNEW} 290K->210K(500K), 0.011 secs]{TIMES}{REMARK}",
        *("remark", "Concurrent Cycle", ()),
    ),
    "the same without details": (
        "[GC 1.000: [GC 290K->210K(500K), 0.011 secs]\n 210K(500K), 0.05 secs]",
        *("remark", "Concurrent Cycle", ()),
    ),
    "a CMS step without details": ("[GC 210K(500K), 0.05 secs]", "cycle pause", "Concurrent Cycle", ()),
    "initial mark": (
        "[GC [1 CMS-initial-mark: 200K(400K)] 210K(500K), 0.05 secs]",
        *("initial mark", "Concurrent Cycle", ()),
    ),
    "to-space": (
        "[GC pause (G1 Humongous Allocation) (mixed) 1.000: [G1Ergonomics (Heap Sizing) expand, time: 1.0 ms]\n"
        " (to-space exhausted), 0.05 secs]",
        *("mixed", "G1 Humongous Allocation", (gc.EVACUATION_FAILURE,)),
    ),
    "to-space without details": (
        "[GC pause (young)-- 9M->9M(10M), 0.05 secs]",
        *("young", None, (gc.EVACUATION_FAILURE,)),
    ),
    "a concurrent line inside": (
        "[GC pause (young)1.001: [GC concurrent-root-region-scan-end, 0.0130 secs]\n"
        "1.001: [GC concurrent-mark-start]\n 9M->2M(10M), 0.05 secs]",
        *("young", None, ()),
    ),
    "G1 remark": (
        "[GC remark 1.000: [GC ref-proc1.000: [SoftReference, 7 refs, 0.001 secs], 0.002 secs]"
        " 1.002: [Unloading 1.002: [Something New, 0.001 secs], 0.003 secs], 0.05 secs]",
        *("remark", "Concurrent Cycle", ()),
    ),
    "degenerated": (
        "[Pause Degenerated GC (Mark), start]\n    Using 2 of 2 workers for stw degenerated gc\n"
        "1.050: [Pause Degenerated GC (Mark) 121M->19211K(122M), 50.000 ms]",
        *("degenerated", "Allocation Failure", (gc.DEGENERATED,)),
    ),
    "Shenandoah with details inside": (
        "[Pause Init Mark (process weakrefs)\n    Using 2 of 2 workers for init marking\n, 50.000 ms]",
        *("init mark", "Concurrent Cycle", ()),
    ),
}


@pytest.mark.parametrize(("text", "kind", "cause", "warnings"), SHAPES.values(), ids=SHAPES)
def test_a_pause_is_one_event_with_its_outer_time(text, kind, cause, warnings):
    log = f"1.000: {text}\n"
    (pause,) = pauses(log)
    assert (pause.time_s, pause.duration_ms, pause.collections[-1].type) == (1, 50, kind)
    assert (pause.cause, pause.warnings, skipped(log)) == (cause, warnings, [])


def test_a_failed_promotion_counts_what_was_in_each_generation_before_it():
    (pause,) = pauses(f"1.000: {SHAPES['concurrent mode failure'][0]}{TIMES}")
    (full,) = pause.collections
    assert (full.before.tenure_used_bytes, full.after.tenure_used_bytes) == (380 << 10, 100 << 10)
    assert (full.after.metaspace_bytes, full.after.metaspace_committed_bytes) == (5 << 10, 20 << 10)
    assert (pause.cycles_ended, full.user_ms, full.system_ms) == (("young", "full"), 200, 10)


def test_the_details_of_a_g1_pause_follow_its_end():
    (pause,) = pauses(
        "1.000: [GC pause (young) (initial-mark)\nDesired survivor size 512 bytes, new threshold 3 (max 15)\n"
        "- age   1:   100 bytes,   100 total\n- age   3:    50 bytes,   150 total\n, 0.05 secs]\n"
        "   [Parallel Time: 40.0 ms, GC Workers: 4]\n"
        "      [Object Copy (ms): Min: 1,0, Avg: 32,5, Max: 39,0, Diff: 2,9, Sum: 4,9]\n"
        "   [Other: 9.0 ms]\n      [Ref Proc: 7.5 ms]\n"
        f"   [Eden: 1.5G(1.5G)->0.0B(1.0G) Survivors: 0.0B->8192.0K Heap: 2.0G(4.0G)->540.0M(4.0G)]\n{TIMES}"
    )
    (done,) = pause.collections
    assert (done.before.used_bytes, done.after.used_bytes) == (2 << 30, 540 << 20)
    assert (done.copying.tenured_bytes, done.copying.age_bytes) == (20 << 20, (100, 0, 50))
    assert (done.copying.tenure_age, done.gc_threads, done.reference_ms) == (3, 4, 7.5)
    assert done.phases == (gc.Phase("Object Copy", 32.5), gc.Phase("Other", 9))
    assert pause.text.count("\n") == 11


@pytest.mark.parametrize(
    "mixed",
    [
        "{date}{date}{up}{up}[GC concurrent-mark-start]\n{pause}",
        "{date}{up}{date}{up}{pause}[GC concurrent-mark-start]\n",
        "{date}{date}{up}[GC concurrent-mark-start]\n{up}{pause}",
        "{date}{date}20.00020.000: : {pause}",
        "{date}{up}#7: {pause}",
        "no line end{date}{up}{pause}",
    ],
)
def test_stamps_that_two_threads_mixed_still_give_the_time(mixed):
    pause = "[GC pause (young) 9M->2M(10M), 0.05 secs]\n"
    text = mixed.format(date=dated(with_uptime=False)(20), up=uptime(20), pause=pause)
    found = pauses(young(1, 1, dated()) + text + young(3, 3, dated()))
    assert [round(each.time_s - found[0].time_s, 3) for each in found] == [0, 10, 20]


@pytest.mark.parametrize(
    "prefix", ["[INFO] ", "INFO   | jvm 1    | 2026/03/01 12:00:00 | ", "[12:00:00] [java] "]
)
@pytest.mark.parametrize("name", ["cms", "g1"])
def test_unknown_text_before_every_line_changes_no_pause(prefix, name):
    log = "".join(prefix + line for line in real(name).decode().splitlines(keepends=True))
    found, clean = (
        [(p.time_s, p.duration_ms, p.collections) for p in pauses(each)] for each in (log, real(name))
    )
    assert found == clean


def test_a_change_to_summer_time_does_not_move_the_timeline():
    line = "2026-03-29T{}: [GC 9K->1K(10K), 0.05 secs]\n"
    first, second = pauses(line.format("01:59:59.000+0100") + line.format("03:00:01.000+0200"))
    assert second.time_s - first.time_s == 2


def test_input_that_begins_inside_a_stamp_keeps_the_wall_clock():
    events = read_events(young(1, 3, dated())[31:].encode())
    assert (only(VmInfo, events)[0].clock, len(only(gc.Pause, events))) == (None, 3)


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ("15.000: [GC 15.000: [ParNew: 90K->\n", NO_END),
        ("15.000: [GC (CMS Final Remark) [YG occupancy: 9 K (10 K)]\n", NO_END),
        ("15.000: [Full GC \n (concurrent mode failure): 9K->8K(10K), 0.03 secs]\n", NO_END),
        ("15.000: [Pause Init Mark\n", NO_END),
        (": 90K->10K(100K), 0.01 secs] 290K->215K(500K), 0.05 secs]\n", NO_START),
        (f"{PARNEW} 290K->215K(500K), 0.05 secs]\n", NO_START),
        ("15.000: [A New Kind Of Pause 9K->1K(10K), 0.05 secs]\n", "not output of the collector"),
    ],
)
def test_what_may_be_a_pause_but_cannot_be_read_is_listed(broken, reason):
    log = young(1, 1) + broken + young(2, 2)
    assert ([pause.duration_ms for pause in pauses(log)], skipped(log)) == ([1, 2], [(2, reason)])


def test_a_safepoint_that_arrives_after_its_pause_was_shown_is_still_the_collectors():
    reader, line = StreamReader("live"), "Total time for which application threads were stopped:"
    stopped = f"{line} 0.0012 seconds, Stopping threads took: 0.0001 seconds\n"
    events = reader.feed(young(1, 1).encode()) + reader.tick() + reader.tick()
    assert len(only(gc.Pause, events)) == 1
    later = only(gc.Work, reader.feed(f"10.001: {stopped}11.000: {stopped}".encode()))
    assert [stop.for_collector for work in later for stop in work.other_safepoints] == [True, False]


def test_the_flags_are_masked():
    flags = HEADER.replace("-XX:+Use", "-XX:OnOutOfMemoryError=notify -p hunter2 -XX:+Use")
    (vm,) = only(VmInfo, read_events((flags + young(1, 1)).encode()))
    assert vm.arguments[2:] == ("-XX:OnOutOfMemoryError=***", "-XX:+UseParallelGC")
    assert (vm.physical_memory_bytes, vm.max_heap_bytes) == (8 << 30, 100 << 20)


def test_a_cycle_has_its_phases_and_length():
    log = (
        f"1.000: {SHAPES['initial mark'][0]}\n{MARK}1.500: [GC{REMARK}\n"
        "2.500: [CMS-concurrent-reset: 0.001/0.002 secs]\n"
    )
    (cycle,) = [work for work in only(gc.Work, read_events(log.encode())) if work.is_cycle]
    assert (cycle.time_s, cycle.collections[0].duration_ms) == (2.5, 1500)
    assert cycle.collections[0].phases == (gc.Phase("Mark", 400), gc.Phase("Reset", 2))


def test_a_shenandoah_cycle_frees_the_heap_in_its_cleanups():
    steps = [
        "Pause Init Mark",
        "Pause Final Mark",
        "Concurrent cleanup 90M->70M(99M)",
        "Pause Final Update Refs",
    ]
    steps += ["Concurrent cleanup 75M->20M(99M)"]
    log = "".join(f"{n}.000: [{step}, 1.000 ms]\n" for n, step in enumerate(steps, 1))
    *stops, cycle = works(read_events(log.encode()))
    (done,) = cycle.collections
    assert (len(stops), done.before.used_bytes, done.after.used_bytes) == (3, 90 << 20, 20 << 20)


def test_a_later_javas_log_in_the_same_stream_is_its_own():
    unified = (
        "[0.004s][info][gc] Using G1\n[1.000s][info][gc] GC(0) Pause Young (Normal) (G1 Evacuation Pause)"
        " 9M->1M(32M) 7.000ms\n[1.000s][info][safepoint] Total time for which application threads were stopped:"
        " 0.0071 seconds, Stopping threads took: 0.0001 seconds\n"
    )
    found = pauses(young(1, 1) + unified + young(2, 2))
    assert [(pause.duration_ms, bool(pause.safepoint)) for pause in found] == [
        (1, False),
        (7, True),
        (2, False),
    ]
