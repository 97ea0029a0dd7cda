from statistics import median

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.corpus import DATA
from tgcview.errors import TgcviewError
from tgcview.formats.verbosegc.shapes import in_full
from tgcview.session.request import Request
from tgcview.vm_protocol import options as vm_options
from tgcview.vm_protocol.calibration import Global, Observed, Scavenges, Settings
from tgcview.vm_protocol.replica import arguments, replica
from tgcview.whatif.calibration_input import CalibrationInput
from tgcview.whatif.engine.replica_run import ReplicaRun
from tgcview.whatif.engine.workload import Calibration
from tgcview.whatif.observer import Observers
from tgcview.whatif.settings import changed, flags

MIB = 1 << 20
FIXED = Settings("gencon", 256 * MIB, 256 * MIB, 64 * MIB, 64 * MIB)
GROWING = Settings("gencon", 256 * MIB, 8 * MIB, 2 * MIB, 64 * MIB, default_nursery=True)


def calibrated(name):
    observers = Observers(in_full)
    snapshot, _ = Request([str(DATA / name)]).read(observers)
    return Calibration(CalibrationInput(snapshot, observers.of_run[snapshot.run]).observed).workload("even")


@pytest.fixture(scope="module")
def midlife():
    return calibrated("midlife-base.xml.gz")


def test_it_finds_the_live_set_of_the_real_program(midlife):
    """20,000 requests of 1 KB in flight, and 1,250 sessions."""
    assert median(stage.live_bytes for stage in midlife.stages) == pytest.approx(21 * MIB, rel=0.02)
    assert midlife.large_share == 0


def test_it_finds_large_objects_and_a_growing_live_set():
    assert calibrated("gencon.xml.gz").large_share > 0.1
    live = [stage.live_bytes for stage in calibrated("leak-to-oom.xml.gz").stages]
    assert live[0] < 5 * MIB and live[-1] > 80 * MIB


@pytest.mark.parametrize("options", [["-Xmn64m"], ["-Xgcpolicy:optthruput"]])
def test_a_shortened_run_gives_what_the_whole_one_does(midlife, options):
    whole = replica(midlife, changed(FIXED, options))
    full, short = ReplicaRun(whole).run(), ReplicaRun(replace(whole, shortening=2.5)).run()
    assert short.scavenges == pytest.approx(full.scavenges, rel=0.02)
    assert short.globals == pytest.approx(full.globals, abs=2)
    assert short.tenured_bytes == pytest.approx(full.tenured_bytes, rel=0.03)


def test_a_slower_machine_has_longer_pauses(midlife):
    speeds = midlife.speeds
    doubled = {
        name: 2 * getattr(speeds, name) for name in ("copying", "copying_bytes", "touching_ms_per_byte")
    }
    slow = replace(midlife, speeds=replace(speeds, **doubled))
    usual, longer = (
        ReplicaRun(replica(each, changed(FIXED, ["-Xmn160m"]))).run() for each in (midlife, slow)
    )
    assert 1.7 < longer.pause_total_ms / usual.pause_total_ms < 2


@pytest.mark.parametrize(
    ("base", "options", "expected"),
    [
        (FIXED, "-Xmx1g", "-Xms256m -Xmx1g -Xmn64m"),
        (FIXED, "-Xmx128m", "-Xms128m -Xmx128m -Xmn64m"),
        (FIXED, "-Xmn8m -Xmn24M -Xgc:scvTenureAge=4", "-Xms256m -Xmx256m -Xmn24m -Xgc:scvTenureAge=4"),
        (FIXED, "-Xgcpolicy:optthruput", "-Xgcpolicy:optthruput -Xms256m -Xmx256m"),
        (GROWING, "-Xmn160m", "-Xms166m -Xmx256m -Xmn160m"),
        (GROWING, "-Xmnx100m", "-Xms8m -Xmx256m -Xmns2m -Xmnx100m"),
    ],
)
def test_what_is_not_given_stays_as_in_the_log(base, options, expected):
    assert " ".join(flags(changed(base, options.split()))) == expected


def test_a_nursery_that_no_option_sized_stays_a_quarter_of_the_heap():
    larger = changed(GROWING, ["-Xms1g", "-Xmx2g"])
    assert (larger.initial_nursery_bytes, larger.max_nursery_bytes) == (256 * MIB, 512 * MIB)


SIZES = st.builds(
    "{}{}m".format, st.sampled_from(["-Xmx", "-Xms", "-Xmn", "-Xmns", "-Xmnx"]), st.integers(1, 300_000)
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from([FIXED, GROWING]), st.lists(SIZES, max_size=3))
def test_settings_are_refused_or_fit_the_simulated_vm(midlife, base, options):
    try:
        chosen = changed(base, options)
    except TgcviewError:
        return
    small = replica(midlife, chosen)
    parsed = vm_options.parse("steady", arguments(small))
    most = min(chosen.max_heap_bytes, vm_options.MAX_HEAP_BYTES * small.scale)
    assert parsed.max_heap_bytes * small.scale == pytest.approx(most, rel=0.02)


ROWS = st.tuples(
    st.integers(0, 64 * MIB), st.floats(0, 1), st.floats(0, 1), st.integers(0, 14), st.floats(0, 100)
)
GLOBALS = st.tuples(st.floats(0, 1), st.integers(0, 256 * MIB), st.booleans())


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.lists(ROWS, min_size=10, max_size=40), st.lists(GLOBALS, max_size=3), st.sampled_from([0, 50 * MIB])
)
def test_any_scavenges_give_shares_that_are_possible(rows, collected, old_bytes):
    seen, position = Scavenges(), MIB
    for allocated, survived, tenured, age, ms in rows:
        position += allocated
        seen.position.append(position)
        seen.running_ms.append(position / MIB)
        seen.flipped_bytes.append(int(allocated * survived * (1 - tenured)))
        seen.tenured_bytes.append(int(allocated * survived * tenured))
        seen.overflow_bytes.append(0)
        seen.copied_objects.append(int(allocated * survived) // 64)
        seen.touched_bytes.append(seen.tenured_bytes[-1])
        seen.tenure_age.append(age)
        seen.pause_ms.append(ms)
    found = [
        Global(int(at * position), live, 256 * MIB, explicit, mark_ms=1, sweep_ms=1)
        for at, live, explicit in sorted(collected)
    ]
    observed = Observed(
        seen, found, position, old_at_start_bytes=old_bytes, large_requests=[MIB], large_share=0.1
    )
    workload = Calibration(observed).workload("even")
    assert workload.allocated_bytes == position and workload.speeds.copying >= 0
    assert all(min(stage.shares) >= 0 and sum(stage.shares) <= 1.0001 for stage in workload.stages)


@pytest.mark.parametrize("heap", ["-Xmx1t", "-Xms1t"])
def test_a_vast_heap_leaves_the_scavenges_of_a_small_nursery_as_they_are(midlife, heap):
    usual, vast = (ReplicaRun(replica(midlife, each)).run() for each in (FIXED, changed(FIXED, [heap])))
    assert vast.scavenges == pytest.approx(usual.scavenges, rel=0.02)
    assert vast.tenured_bytes == pytest.approx(usual.tenured_bytes, rel=0.05)
    assert vast.peak_heap_bytes == 1 << 40 if heap == "-Xms1t" else vast.peak_heap_bytes < 1 << 30
