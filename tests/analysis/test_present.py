import pytest

from tests.logs import START, events, header, pause, pauses
from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Clock, Span
from tgcview.analysis.snapshot import Status
from tgcview.events.vm import Gap, ProcessSample

LIVE = Status("jvm")


def present(log, now, *later, status=LIVE):
    analyser = Analyser(Span())
    analyser.add(0, [*events(header() + log), *later, ProcessSample(Clock().wall(START) + now)])
    return analyser.snapshot(status).present


def test_the_present_is_the_last_ten_seconds():
    found = present(pauses(1, 100), 100.5)
    assert (found.elapsed_ms, found.pause_count, found.pause_max_ms) == (10_000, 10, 100)
    assert (found.gc_overhead_percent, found.allocation_rate) == (pytest.approx(9.55), 1000)


def test_a_jvm_that_has_gone_quiet_has_no_pause_and_no_known_rate():
    found = present(pauses(1, 100), 200)
    assert (found.gc_overhead_percent, found.pause_max_ms, found.allocation_rate) == (0, None, None)


def test_a_pause_that_began_before_the_ten_seconds_counts_whole():
    found = present(pause(1, 18_000), 21)
    assert (found.elapsed_ms, found.gc_overhead_percent) == (20_000, 90)


def test_a_rare_collections_allocation_is_spread_over_the_time_since_the_one_before():
    assert present(pause(1) + pause(51, serial=12, interval_s=50), 52).allocation_rate == 20


def test_there_is_no_present_of_a_file_of_an_ended_vm_or_after_the_input_broke_off():
    assert present(pauses(1, 3), 4, status=Status("log")) is None
    assert present(pauses(1, 3), 4, status=Status("jvm", state="ended")) is None
    assert present(pauses(1, 3), 4, Gap()) is None
