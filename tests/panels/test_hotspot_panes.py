import re
from dataclasses import replace

import pytest
from msgspec import structs

from tests import logs
from tests.hotspot_logs import NAMES, real
from tgcview.events.vm import HeapSample
from tgcview.panels import heap, table
from tgcview.panels.openj9 import allocation, compaction, exclusive_access, free_list, numa, scavenger
from tgcview.widgets.draw import plain


def shown(pane, name):
    content = pane.content(logs.snapshot(real(name)))
    return " ".join(plain([*content.overview, *content.detail], 120).split())


@pytest.mark.parametrize("name", NAMES)
def test_no_pane_speaks_of_openj9(name):
    snapshot = logs.snapshot(real(name))
    for pane in (*table.CHARTS, *table.TRACED):
        content = pane.content(snapshot)
        text = pane.of(snapshot).title + plain([*content.overview, *content.detail], 120)
        assert not re.search(r"(?i)-Xtgc|verbose|nursery|tenure\b|scaveng|TLH", text), text


@pytest.mark.parametrize(
    ("module", "name", "words"),
    [
        (allocation, "17-zgc", "stalls 33"),
        (allocation, "17-zgc-short", "Add gc+heap to -Xlog"),
        (scavenger, "21-g1-debug", "Survivors by age"),
        (scavenger, "17-g1", "Add gc+age=trace to -Xlog"),
        (compaction, "17-parallel", "Marking Phase"),
        (compaction, "25-shenandoah-generational", "degenerated cycle"),
        (free_list, "17-g1", "cycles 16"),
        (exclusive_access, "17-parallel", "ParallelGCSystemGC 3"),
        (exclusive_access, "25-g1-short", "Add safepoint to -Xlog"),
    ],
)
def test_a_pane_shows_its_figures_or_names_the_flag(module, name, words):
    assert words in shown(module.PANE, name)


@pytest.mark.parametrize(("name", "cycles"), [("17-zgc-short", 5), ("17-zgc", 24), ("21-shenandoah", 10)])
def test_concurrent_cycles_draw_the_floor(name, cycles):
    snapshot = logs.snapshot(real(name))
    assert len(snapshot.points.floor) == cycles
    assert not heap.PANE.content(snapshot).empty


def test_the_old_generation_of_a_live_jvm_is_as_its_counters_have_it():
    sample = HeapSample(0, 9 << 20, 64 << 20, tenure_used_bytes=7 << 20, tenure_total_bytes=32 << 20)
    snapshot = replace(logs.snapshot(real("17-g1")), heap_samples=((0, sample),))
    assert "used 7 MiB" in plain(free_list.PANE.content(snapshot).overview, 120)


@pytest.mark.parametrize("policy", ["G1", "Serial", "Parallel", "ZGC"])
def test_only_g1_gets_g1s_advice_on_numa(policy):
    snapshot = logs.snapshot(real("17-g1"))
    vm = structs.replace(snapshot.vm, policy=policy, numa_nodes=None)
    text = plain(numa.PANE.content(replace(snapshot, vm=vm)).overview, 120)
    assert ("-Xlog:gc+heap" in text) == (policy == "G1") and policy in text
