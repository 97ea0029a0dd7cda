import re
from dataclasses import replace

from msgspec import structs

from tests import logs
from tests.logs import header, pause, pauses, sample
from tgcview.analysis.clock import Clock
from tgcview.events.trace import ScavengerMemoryTrace
from tgcview.panels import headline, heap
from tgcview.panels.openj9 import free_list, scavenger
from tgcview.panels.pane import remedy
from tgcview.panels.table import record_blocks
from tgcview.reports import as_json
from tgcview.session.request import Request
from tgcview.widgets.draw import plain


def shown(module, snapshot):
    content = module.PANE.content(snapshot)
    return plain([*content.overview, *content.detail], 100)


def test_the_free_lists_figures_are_of_one_moment_and_say_which():
    snapshot = Request(["sim"], duration="10s").read_all()
    content = free_list.PANE.content(snapshot)
    at, swept = snapshot.totals.heap.swept
    largest = max(
        pool.largest_bytes
        for pool in snapshot.totals.traces.recent["freeListSummary"][-1].pools
        if pool.name in ("SOA", "LOA")
    )
    assert content.caption == f"after the global at {snapshot.clock.time(at)}"
    assert largest <= swept.tenure_free_bytes != snapshot.totals.heap.latest.tenure_free_bytes


def test_a_policy_without_a_nursery_says_so():
    assert "metronome policy has no nursery" in shown(scavenger, logs.snapshot(sample("metronome.xml")))


def test_gaps_between_pauses_with_no_heap_sizes_draw_no_heap():
    bare = re.sub(r" *</?mem-info.*\n", "", header() + pauses(1, 2) + pauses(3, 4, shift=999))
    assert "no heap sizes" in shown(heap, logs.snapshot(bare))


def test_the_notice_says_when_the_log_ends_long_before_the_error():
    error = 'JVMDUMP039I Processing dump event "systhrow", detail "java/lang/OutOfMemoryError"'
    error += " at 2026/03/01 12:07:01 - please wait.\n"
    assert (
        "at 12:07:01 (7m00s after the GC log ends)"
        in headline.notice(logs.snapshot(header() + pause(1) + error)).text
    )


def test_the_notice_repeats_the_vms_warning_of_excessive_gc():
    assert "the VM reported excessive GC" in headline.notice(logs.snapshot(sample("leak-to-oom.xml"))).text


def test_an_error_with_no_time_of_its_own_is_given_none():
    found = logs.snapshot(
        header() + pause(1) + 'Exception in thread "main" java.lang.OutOfMemoryError: Java heap space\n'
    )
    assert headline.notice(found).text.endswith("Java heap space after 12:00:01")
    assert as_json.data(found)["incidents"][0]["time"] is None


def test_a_synchronous_collection_is_not_called_the_longest_pause_when_a_quantum_was_longer():
    assert headline.notice(replace(logs.snapshot(sample("metronome.xml")), findings=())) is None


def test_a_pause_with_only_the_scavengers_memory_trace_shows_its_figures():
    blocks = record_blocks({"scavengerMemoryStats": [ScavengerMemoryTrace(3 << 20, 0, 1 << 20, 0)]}, Clock())
    assert re.search(r"kept young 3 MiB +last promoted 1 MiB", plain(blocks, 100))


def test_an_attached_openj9_is_pointed_to_run_unless_run_would_refuse_its_options():
    logged = logs.snapshot(header() + pause(1))

    def advice(kind, *arguments):
        vm, status = structs.replace(logged.vm, arguments=arguments), replace(logged.status, kind=kind)
        return remedy(replace(logged, vm=vm, status=status), "numa")

    assert advice("jvm") == "Start the JVM with tgcview run --trace numa."
    assert advice("jvm", "-Xtgc:freeList,file=/tmp/tgcview-run-a/gc.tgc") == advice("jvm")
    assert advice("jvm", "-Xtgc:freeList") == advice("log") == "Start the JVM with -Xtgc:numa."
