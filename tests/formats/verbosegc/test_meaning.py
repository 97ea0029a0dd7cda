import pytest

from tests import logs
from tests.logs import durations, events, header, only, pause, pauses, reasons, sample, stamp
from tgcview.events import gc
from tgcview.events.gc import Pause, Quanta, Work
from tgcview.events.vm import Incident


def test_a_scavenge_keeps_everything_that_explains_it():
    first = only(Pause, events(sample("gencon.xml")))[0]
    assert (first.duration_ms, first.cause, first.requested_bytes, first.satisfied) == (
        17.678,
        "allocation failure",
        131080,
        True,
    )
    assert first.safepoint == gc.Safepoint(0.104, 0.058, 1, "worker-1")
    (scavenge,) = first.collections
    assert scavenge.allocation == gc.Allocation(4362976, 3088720, 20144, "worker-0", 2093960)
    assert scavenge.copying == gc.Copying(1732224, 12075, 0, 0, tenure_age=2, tilt_percent=50)
    assert scavenge.after == gc.Heap(
        27237216,
        33554432,
        2315272,
        8388608,
        4194304,
        24921944,
        25165824,
        1258496,
        1258496,
        None,
        None,
        3399,
        pending_finalizers=316,
    )
    assert scavenge.after.used_bytes == (4194304 - 2315272) + (25165824 - 24921944)
    assert (scavenge.user_ms, scavenge.system_ms, scavenge.stall_ms, scavenge.gc_threads) == (
        1.984,
        4.555,
        0.875,
        2,
    )
    assert scavenge.phases == (gc.Phase("scavenge", 2.801),)
    assert gc.References("weak", 311, 118, 118) in scavenge.references
    assert first.text.startswith('<exclusive-start id="2"')


def test_an_explicit_collection_keeps_its_phases_and_why_it_compacted():
    second = only(Pause, events(sample("explicit-gc.xml")))[1]
    (collection,) = second.collections
    assert second.cause == "explicit"
    assert [phase.name for phase in collection.phases] == ["mark", "classunload", "sweep", "compact"]
    assert collection.compaction == gc.Compaction(14210, 680472, 4.121, "compact on aggressive collection")
    assert collection.class_unloading == gc.ClassUnloading(0, 0)


def test_an_aborted_scavenge_and_the_global_after_it_are_one_pause():
    found = next(
        p
        for p in only(Pause, events(sample("leak-to-oom.xml")))
        if p.percolate_reason == "previous scavenge aborted"
    )
    assert [c.type for c in found.collections] == ["scavenge", "global"]
    assert found.collections[0].copying.aborted
    assert "trace" not in [phase.name for c in found.collections for phase in c.phases]


def test_concurrent_marking_is_work_and_its_pauses_say_so():
    found = events(sample("gencon.xml"))
    assert {p.cause for p in only(Pause, found)} == {
        "allocation failure",
        "concurrent kickoff",
        "concurrent mark finished",
    }
    assert "threshold reached" in {work.kickoff_reason for work in only(Work, found)}
    assert (
        gc.Resize("expand", "nursery", 524288, 0.049, "excessive time being spent scavenging")
        in only(Pause, found)[1].resizes
    )


@pytest.mark.parametrize(
    ("attribute", "cause"),
    [
        ('reason="vm idle" ', "idle"),
        ('reason="native out of memory" ', "native memory"),
        ("", "explicit"),
        ('reason="new" ', "new"),
    ],
)
def test_the_cause_of_a_system_collection(attribute, cause):
    text = pause(1, cause=f'<sys-start {attribute}id="3" timestamp="{stamp(1)}" />')
    assert only(Pause, events(text))[0].cause == cause


def test_what_a_concurrent_scavenge_tenures_between_pauses_counts_but_is_no_pause():
    between = f"""<concurrent-end id="12" type="scavenge" timestamp="{stamp(1.5)}">
<gc-op id="13" type="scavenge" timems="400.000" timestamp="{stamp(1.5)}">
  <memory-copied type="tenure" objects="1" bytes="5000" />
</gc-op>
</concurrent-end>
"""
    summary = logs.snapshot(header() + pauses(1, 1) + between + pauses(2, 2)).overall
    assert (summary.tenured_bytes, summary.pause_count, summary.pause_total_ms) == (5200, 2, 3)


def test_unknown_elements_and_attributes_are_passed_over():
    future = '  <future kind="x">\n    <memory-copied type="tenure" objects="1" bytes="9" />\n  </future>\n'
    text = pause(1, inside=future).replace(
        "<exclusive-end ", '<cpu-util total="1.0" />\n<exclusive-end novel="7" '
    )
    assert (
        logs.snapshot(text + '<novel a="1" />\n').overall.tenured_bytes,
        durations(text),
        reasons(text),
    ) == (100, [2], [])


@pytest.mark.parametrize(
    ("lost", "allocated", "tenured", "pause_count"),
    [
        ("</gc-op>\n", 2000, 100, 2),
        ("</allocation-stats>\n", 1000, 200, 2),
        ("</exclusive-start>\n", 2000, 200, 2),
        ("</gc-end>\n", 2000, 200, 2),
    ],
)
def test_damage_costs_only_the_damaged_stanza(lost, allocated, tenured, pause_count):
    found = logs.snapshot(pauses(1, 2).replace(lost, "", 1))
    assert (found.overall.allocated_bytes, found.overall.tenured_bytes, found.overall.pause_count) == (
        allocated,
        tenured,
        pause_count,
    )
    assert found.skipped[0].reason == f"<{lost[2:-2]}> is damaged or cut short"


def test_a_pause_with_no_end_is_no_pause_but_its_allocation_counts():
    text = pauses(1, 1).rpartition("<exclusive-end")[0] + pauses(2, 2)
    summary = logs.snapshot(text).overall
    assert (summary.pause_count, summary.allocated_bytes, summary.collections) == (1, 2000, {"scavenge": 2})
    assert reasons(text) == [(1, "the end of this pause is missing")]


@pytest.mark.parametrize("common", [0, 250], ids=["a new shape", "a common shape"])
@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("18446744073709550655", "has wrapped past 2^63"),
        *((bad, "is not a valid number") for bad in ("1x", "-5", "1,2", "", "1.5", "null")),
    ],
)
def test_a_bad_number_is_unknown_and_reported(common, value, problem):
    before = pauses(1, common + 1)
    text = before + pause(999).replace('totalBytes="1000"', f'totalBytes="{value}"')
    summary = logs.snapshot(text).overall
    assert (summary.allocated_bytes, summary.pause_count) == (1000 * (common + 1), common + 2)
    assert reasons(text) == [(before.count("\n") + 9, f"totalBytes of <allocation-stats> {problem}")]


@pytest.mark.parametrize("value", ["nan", "inf", "1e999", "18446744073709551.615"])
def test_an_impossible_duration_is_never_a_pause(value):
    text = pauses(1, 1) + pause(2, ms=7).replace('"7.000"', f'"{value}"')
    assert (durations(text), len(reasons(text))) == ([1], 1)


def test_a_familiar_shape_with_other_words_is_read_afresh():
    text = pauses(1, 250) + pause(300).replace('type="tenure"', 'type="nursery"')
    assert logs.snapshot(text).overall.tenured_bytes == 250 * 100


def test_metronome_quanta_come_in_groups_and_a_synchronous_collection_alone():
    found = events(sample("metronome.xml"))
    first = only(Quanta, found)[0]
    assert (first.count, first.mean_ms, first.max_ms, first.free_bytes) == (2, 2.529, 3.077, 56883319)
    assert [(p.duration_ms, p.cause) for p in only(Pause, found)] == [(3.687, "VM shut down")]


def test_metronome_running_out_of_memory_is_an_incident():
    (incident,) = only(
        Incident, events(f'<out-of-memory id="9" timestamp="{stamp(1)}" memorySpaceName="Metronome" />\n')
    )
    assert incident.kind == "out-of-memory"


JAVA_6 = """<verbosegc version="200911">
<af type="nursery" id="7" timestamp="Feb 03 09:10:11 2011" intervalms="10.000">
  <minimum requested_bytes="48" />
  <time exclusiveaccessms="0.250" meanexclusiveaccessms="0.100" threads="2" lastthreadtid="0x1F" />
  <nursery freebytes="0" totalbytes="500" percent="0" />
  <tenured freebytes="900" totalbytes="1000" percent="90" />
  <gc type="scavenger" id="7" totalid="9" intervalms="10.000">
    <flipped objectcount="4" bytes="80" />
    <tenured objectcount="2" bytes="40" />
    <scavenger tiltratio="70" />
    <nursery freebytes="420" totalbytes="500" percent="84" tenureage="5" />
    <tenured freebytes="860" totalbytes="1000" percent="86" />
    <time totalms="8.000" />
  </gc>
  <time totalms="10.250" />
</af>
<con event="kickoff" timestamp="Feb 03 09:10:12 2011">
  <kickoff reason="Kickoff threshold reached" />
</con>
<con event="collection" id="1" timestamp="Thu Feb 03 09:10:13 2011" intervalms="0.000">
  <time exclusiveaccessms="1.000" />
  <con event="final card cleaning">
    <stats cardscleaned="1" traced="2" durationms="0.300" />
  </con>
  <gc type="global" id="3" totalid="10" intervalms="5.000">
    <compaction movecount="5" movebytes="64" reason="low free space" />
    <timesms mark="11.000" sweep="2.000" compact="6.000" total="19.500" />
  </gc>
  <time totalms="21.000" />
</con>
"""


def test_a_java_6_pause_is_its_outer_total_less_the_time_to_stop():
    scavenge, concurrent = only(Pause, events(JAVA_6))
    assert (scavenge.duration_ms, concurrent.duration_ms, concurrent.time_s - scavenge.time_s) == (10, 20, 2)
    assert scavenge.collections[0].copying == gc.Copying(80, 4, 40, 2, tenure_age=5, tilt_percent=70)
    assert (scavenge.collections[0].before.used_bytes, scavenge.collections[0].after.used_bytes) == (600, 220)
    assert concurrent.collections[0].compaction == gc.Compaction(5, 64, 6, "low free space")
    assert (concurrent.cause, reasons(JAVA_6)) == ("concurrent mark finished", [])
    assert logs.snapshot(JAVA_6).overall.allocated_bytes is None


def test_java_6_metronome_heartbeats_are_quanta():
    text = """<gc type="heartbeat" id="1" timestamp="Feb 03 09:10:11 2011" intervalms="1000.000">
  <summary quantumcount="4">
    <quantum minms="0.400" meanms="0.500" maxms="0.700" />
  </summary>
</gc>
<gc type="synchgc" id="1" timestamp="Feb 03 09:10:12 2011" intervalms="5.000">
  <details reason="out of memory" />
  <duration timems="30.000" />
</gc>
"""
    summary = logs.snapshot(text).overall
    assert (summary.pause_count, summary.pause_total_ms, summary.pause_p99_ms) == (5, 32, None)


def test_a_pause_of_thousands_of_parts_is_read():
    many = (
        '<memory-copied type="nursery" objects="1" bytes="2" />\n<warning details="\'); raise SystemExit #" />\n'
        * 4000
    )
    (found,) = only(Pause, events(pause(1, inside=many)))
    assert (found.collections[0].copying.flipped_bytes, set(found.warnings)) == (
        8000,
        {"'); raise SystemExit #"},
    )


def test_a_fix_up_after_the_end_of_a_collection_is_one_of_its_phases():
    fixup = '<heap-fixup timems="12.046" reason="class unloading" timestamp="2026-03-01T12:00:01.002" />\n'
    text = logs.pause(1, 20).replace("<exclusive-end", f"{fixup}<exclusive-end")
    (collection,) = logs.events(logs.header() + text)[-1].collections
    assert [(phase.name, phase.duration_ms) for phase in collection.phases] == [
        ("scavenge", 1),
        ("heap-fixup", 12.046),
    ]
