import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analysis.rules.made import MIB, START, found, heap, pause, vm
from tgcview.analysis.trend import BoundedSeries
from tgcview.events.gc import Allocation, Collection, Compaction, Heap, Pause
from tgcview.events.vm import Incident

SCALES = pytest.mark.parametrize("length_s", [10, 3600, 14 * 86_400])


def run(live, length_s=3600, count=600, every=15, litter=8, noise=0, seed=0):
    """`live` gives MiB from the share of the run that has passed. Each scavenge leaves litter in tenure."""
    rng, events = random.Random(seed), []
    for n in range(1, count + 1):
        used = live(n / count) + rng.uniform(0, noise) + litter * (n % every)
        events.append(pause(length_s * n / count, "scavenge" if n % every else "global", used, ms=0.01))
    return events


def leak(*events):
    return found(*events).get("leak")


@SCALES
def test_a_steady_rise_is_a_leak_at_any_time_scale(length_s):
    assert leak(*run(lambda x: 100 + 300 * x, length_s, noise=20)).severity == "warning"


def test_it_gives_the_rate_the_time_until_full_and_the_span():
    finding = leak(*run(lambda x: 100 + 300 * x))
    assert finding.title == "Live data grows 5 MiB/min; the heap fills in about 2 h"
    assert finding.span == (START + 90, START + 3600)
    assert (finding.start, finding.end) == ("2026-03-01T12:01:30.000", "2026-03-01T13:00:00.000")


@pytest.mark.parametrize(
    "live",
    [
        lambda x: min(300, 3000 * x) + 200 * x,
        lambda x: 100 + 600 * max(0, x - 0.5),
        lambda x: 100 + 50 * int(8 * x - 0.01),
        lambda x: 100 + 300 * x + 150 * (x * 20 % 1),
    ],
    ids=["after a start-up", "from halfway", "in steps", "under a sawtooth"],
)
def test_a_leak_is_found_in_disguise(live):
    assert leak(*run(live, count=1500, every=5)).severity == "warning"


@SCALES
@pytest.mark.parametrize(
    "live",
    [
        lambda x: 400 * (1 - math.exp(-5 * x)),
        lambda x: min(400, 550 * x),
        lambda x: 100 + 400 * (x * 7.9 % 1),
        lambda x: 100 + 400 * (x * 1.95 % 1),
        lambda x: 100 if x < 0.5 else 400,
        lambda x: 300 + 150 * math.sin(x * 2 * math.pi * 3.2),
    ],
    ids=["cache", "cache with a bound", "sawtooth", "second tooth", "one step", "daily load"],
)
def test_what_levels_off_or_comes_back_is_no_leak(live, length_s):
    assert leak(*run(live, length_s, noise=10)) is None


def test_noise_is_no_leak_however_few_the_cycles():
    runs = (run(lambda _: 100, count=15 * (4 + seed % 12), noise=300, seed=seed) for seed in range(120))
    assert [finding for events in runs if (finding := leak(*events)) and finding.severity != "info"] == []


def test_before_a_global_collection_it_is_only_suspected_however_full_the_heap():
    finding = leak(*run(lambda x: 950 * x, every=10_000, litter=0))
    assert (finding.severity, finding.title[:26]) == ("info", "Use after collection grows")


@pytest.mark.parametrize(("after", "severity"), [(495, "warning"), (60, None)])
def test_the_first_global_collection_confirms_or_clears_the_suspicion(after, severity):
    finding = leak(*run(lambda x: 50 + 450 * x, every=10_000, litter=0), pause(3606, "global", after))
    assert (finding and finding.severity) == severity


def test_a_start_up_is_no_leak_once_hours_pass_without_growth():
    later = [pause(60 * n, after=310 + n / 100) for n in range(2, 300)]
    assert leak(*run(lambda x: 300 * x, 60), *later) is None


def test_a_leak_that_filled_the_heap_is_reported_although_the_vm_recovered():
    error = Incident(START + 3601, "out-of-memory", "OutOfMemoryError: Java heap space")
    after = [pause(3600 + 60 * n, "global", 50) for n in range(1, 200)]
    finding = leak(*run(lambda x: min(900, 1200 * x), litter=0), error, *after)
    assert (finding.severity, finding.title) == (
        "critical",
        "Live data grew 20 MiB/min until the heap was full",
    )


def test_a_policy_that_never_collects_does_not_leak():
    assert leak(vm(policy="nogc"), *run(lambda x: 900 * x)) is None


@pytest.mark.parametrize(("family", "command"), [("openj9", "Dump.heap"), ("hotspot", "GC.heap_dump")])
def test_the_advice_is_for_the_vm_at_hand(family, command):
    assert command in leak(vm(family=family), *run(lambda x: 100 + 300 * x)).advice


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 1e5), st.integers(0, 1000 * MIB)), min_size=1, max_size=80))
def test_a_thinned_series_is_bounded_and_keeps_its_lowest_point(steps):
    series, at, points = BoundedSeries(lowest=True, most=8), START, []
    for gap, value in steps:
        at += gap
        points.append((at, value))
        series.add(at, value)
    assert len(series.points) <= 8 and set(series.points) <= set(points)
    assert min(value for _, value in series.points) == min(value for _, value in points)


def test_dark_matter_that_builds_up_is_no_leak():
    heaps = (Heap((900 - 10 * n) * MIB, 1000 * MIB, dark_matter_bytes=10 * n * MIB) for n in range(30))
    sweeps = (Collection("global", after=heap) for heap in heaps)
    assert leak(*(Pause(START + 60 * n, (each,), ("global",)) for n, each in enumerate(sweeps, 1))) is None


def sweeps(levels, times=None, freed=200):
    """Global collections with the same allocation between each two."""
    times = times or range(1, len(levels) + 1)
    return [pause(at, "global", used, used + freed) for at, used in zip(times, levels, strict=True)]


def test_a_cache_is_no_leak_though_the_jvm_speeds_up_as_fast_as_the_cache_slows():
    levels = [300 * (1 - math.exp(-n / 10)) for n in range(1, 41)]
    assert leak(*sweeps(levels, [used / 10 for used in levels])) is None


def test_a_leak_is_found_though_the_jvm_slows_down_as_its_heap_fills():
    finding = leak(*sweeps(range(20, 741, 20), [1.1**n for n in range(37)]))
    assert finding.severity == "warning"


def test_a_timers_leak_is_found_though_the_load_rises():
    loads = [pause(60 * n, "global", 100 + 5 * n, 100 + 5 * n + 5 * 1.08**n) for n in range(1, 60)]
    assert leak(*loads).severity == "warning"


def test_a_load_phase_is_no_leak_once_the_application_idles():
    idle = [pause(20 + 3600 * n, "global", 400, 401, cause="idle") for n in range(1, 9)]
    assert leak(*sweeps(range(20, 401, 20)), *idle) is None


def test_a_rise_that_slows_is_called_a_cache_and_is_no_warning():
    finding = leak(*sweeps([600 * (1 - math.exp(-n / 25)) for n in range(1, 41)]))
    assert finding.severity == "info" and "cache" in finding.title


def test_the_title_of_a_brief_rise_says_how_brief():
    assert leak(*sweeps(range(100, 401, 10))).title == (
        "Live data grows 600 MiB/min (seen for 30.0s); the heap would fill in about 60 s"
    )


@pytest.mark.parametrize(
    ("levels", "severity"),
    [([80, 160], None), ([80, 160, 235], "info"), ([80, 160, 235, 315], "warning"), ([80, 220, 235], None)],
)
def test_a_few_collections_of_a_large_heap_count_if_they_lie_on_a_line(levels, severity):
    finding = leak(*sweeps(levels, freed=600))
    assert (finding and finding.severity) == severity


def test_a_young_collection_that_failed_does_not_hide_what_the_full_one_confirms():
    young = [pause(n, after=20 * n) for n in range(1, 31)]
    assert (
        leak(*young, pause(31, after=950, before=800), pause(31.1, "global", 620, 950)).severity == "warning"
    )


def test_a_rise_of_which_most_stayed_is_still_suspected():
    young = [pause(n, after=20 * n) for n in range(1, 31)]
    assert leak(*young, pause(31, "global", 400)).title.startswith("Use after collection")


def test_a_sweep_that_goes_on_after_its_pause_is_corrected_by_the_next():
    def cycle(n):
        allocation = Allocation((950 - 40 * (n - 1)) * MIB)
        collection = Collection("global", 1, heap(950), heap(700), allocation)
        return Pause(START + n, (collection,), ("global",))

    finding = leak(vm(policy="optavgpause"), *map(cycle, range(1, 9)))
    assert finding.severity == "warning" and "from 40 MiB" in finding.evidence


def test_under_shenandoah_the_lowest_floors_raise_a_suspicion():
    events = sweeps([50, 300, 100, 480, 150, 420, 200, 600, 250])
    assert leak(vm(family="hotspot", policy="Shenandoah"), *events).title.startswith("Use after collection")
    assert leak(vm(family="hotspot", policy="Serial"), *events) is None


@pytest.mark.parametrize(("cycles", "severity"), [(12, "critical"), (120, None)])
def test_a_leak_stays_while_a_nearly_full_heap_swings_unless_much_work_gets_done(cycles, severity):
    finding = leak(*sweeps([*range(20, 981, 20), *[720, 990] * (cycles // 2), 720]))
    assert (finding and finding.severity) == severity


def test_an_exhausted_heap_points_to_the_leak_only_if_there_is_one():
    error = Incident(START + 46, "out-of-memory", "OutOfMemoryError: Java heap space")
    assert "see that finding" in found(*sweeps(range(20, 901, 20)), error)["heap-exhausted"].advice
    assert "see that finding" not in found(*sweeps([900] * 45), error)["heap-exhausted"].advice


def test_a_tight_heap_that_filled_at_once_is_no_leak_where_allocation_is_unknown():
    assert leak(*sweeps([200, 350, 500, 650, 800, *[810, 780] * 40], freed=0)) is None


@pytest.mark.parametrize(("dark_mib", "severity"), [(70, "warning"), (0, None)])
def test_a_compaction_that_drops_only_waste_does_not_end_a_leak(dark_mib, severity):
    def sweep(at, used, dark=0, compaction=None):
        after = Heap((1000 - used - dark) * MIB, 1000 * MIB, dark_matter_bytes=dark * MIB)
        return Pause(
            START + at, (Collection("global", 1, heap(950), after, compaction=compaction),), ("global",)
        )

    levels = [70, 145, 210, 270, 330, 380, 430, 470, 510, 540, 570, 595]
    before = [sweep(n, used, dark_mib) for n, used in enumerate(levels, 1)]
    finding = leak(*before, sweep(13, 535, 0, Compaction(1, 1)), sweep(14, 565), sweep(15, 595))
    assert (finding and finding.severity) == severity


def test_a_start_up_that_loads_classes_is_no_warning_and_has_no_forecast():
    cycles = [pause(n, "full", 30 * n, 30 * n + 100, cause="Metadata GC Threshold") for n in range(1, 7)]
    finding = leak(vm(family="hotspot", policy="Parallel"), *cycles)
    assert finding.severity == "info" and "fill" not in finding.title


def test_the_same_rise_is_a_warning_long_after_the_start():
    cycles = [pause(n, "full", 30 * n, 30 * n + 100, cause="Metadata GC Threshold") for n in range(1, 7)]
    assert (
        leak(vm(family="hotspot", policy="Parallel", started_s=START - 3600), *cycles).severity == "warning"
    )


@pytest.mark.parametrize(("length_s", "forecast"), [(3, False), (60, True)])
def test_an_unconfirmed_rise_of_a_few_seconds_has_no_forecast(length_s, forecast):
    finding = leak(*run(lambda x: 700 * x, length_s, every=10_000, litter=0))
    assert ("would fill" in finding.title) == forecast
