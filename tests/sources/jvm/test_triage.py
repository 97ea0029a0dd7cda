import pytest

from tests import jvms
from tests.logs import START, header, pauses
from tests.perfdata import serial
from tgcview.analysis.clock import Clock
from tgcview.events.vm import RunningJvm
from tgcview.panels import jvms as table
from tgcview.sources.jvm.listing import JvmLister
from tgcview.sources.jvm.triage import Triage, from_log_end, read_pauses, share_between

BEGAN_S = Clock().wall(START)


def share(first, last):
    return pytest.approx(share_between(*(read_pauses(each, each.time_s) for each in (first, last))), abs=1e-4)


def test_a_jvm_that_collected_long_ago_has_spent_none_of_the_last_ten_seconds_on_it():
    assert share(serial(100, [(50, 900)]), serial(100.25, [(50, 900)])) == (0, 10)


def test_a_long_pause_just_before_the_readings_is_not_missed():
    assert share(serial(100, full=[(96, 3000)]), serial(100.25, full=[(96, 3000)])) == (3, 4.25)


def test_only_the_part_of_a_pause_in_the_last_ten_seconds_counts():
    assert share(serial(100, full=[(80, 15_000)]), serial(101, full=[(80, 15_000)])) == (4, 10)


def test_a_pause_in_progress_counts():
    first, last = serial(100, running=True), serial(100, running=True)
    later = type(last)(last.counters, last.time_s + 2, last.started_s)
    assert share(first, later) == (2, 2)


def test_frequent_pauses_are_judged_by_the_readings_alone():
    young = [(99.9 + n / 10, 20) for n in range(6)]
    assert share(serial(99.95, young[:1]), serial(100.45, young)) == (0.1, 0.5)


def test_the_end_of_a_verbose_gc_log_gives_both_from_wherever_it_was_cut():
    log = (header() + pauses(1, 100)).encode()
    assert from_log_end(log[-30_001:], BEGAN_S, BEGAN_S + 100.5) == Triage(2000, True, 9.55, 10)
    assert from_log_end(log, BEGAN_S, BEGAN_S + 500) == Triage(2000, True, 0, 10)


def test_the_log_of_an_earlier_jvm_gives_nothing():
    assert from_log_end((header() + pauses(1, 5)).encode(), BEGAN_S + 60, BEGAN_S + 70) == Triage()


def test_a_narrow_list_keeps_the_figures_for_triage_and_the_programs_name():
    jvm = RunningJvm(4194000, "tomcat", "hotspot", "org.shop.Main", "", 9, 12, 1 << 30, 1 << 30, False)
    busy = RunningJvm(
        7, "app", "openj9", "Batch", "", 9, 99, 1 << 30, 1 << 30, False, 900 << 20, True, 42, 10
    )
    heading, unknown, known = table.rows([jvm, busy], 78)
    assert "IN GC" in heading and "HEAP USED" in heading and unknown.endswith("org.shop.Main")
    assert (unknown.count("–"), "▲ 42%" in known, "≈900 MiB" in known) == (2, True, True)


@pytest.mark.parametrize(
    ("main", "narrow"),
    [("org.apache.catalina.startup.Bootstrap", "Bootstrap"), ("orders.service.all-1.jar", "orders.serv")],
)
def test_a_main_class_that_does_not_fit_loses_its_package_and_not_its_name(main, narrow):
    jvm = RunningJvm(4194000, "tomcat", "hotspot", main, "***", 9, 12, 1 << 30, 1 << 30, False)
    assert f"  {narrow}" in table.rows([jvm], 78)[1] and f"  {main} ***" in table.rows([jvm], 200)[1]


@jvms.each_family
def test_a_jvm_that_only_collects_is_listed_with_its_heap_and_much_time_in_gc(java):
    options = ["-Xverbosegclog:gc.xml"] * (java == jvms.OPENJ9)
    lister = JvmLister()
    with jvms.started(java, *options, work=("explicit", "100000000", "0", "1")) as process:

        def busy():
            return [jvm for jvm in lister() if jvm.pid == process.pid and (jvm.gc_percent or 0) > 5]

        (found,) = jvms.wait_until(busy, 30)
    assert 0 < found.heap_used_bytes <= found.max_heap_bytes and 0 < found.gc_window_s <= 11
