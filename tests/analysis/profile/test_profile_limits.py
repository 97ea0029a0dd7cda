"""A profile stays small whatever it is given, and follows time."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.analysis.rules.made import START, quiet, vm
from tests.samples import COPIES, PARSES, RUN, allocating, samples
from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Bound, Span
from tgcview.analysis.profile import tracker
from tgcview.analysis.profile.tally import Limits, Tally
from tgcview.analysis.snapshot import Status, Window
from tgcview.analysis.spool import BASE_CAPACITY, Spool
from tgcview.events.frames import GAP


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 9), st.integers(0, 10**6)), max_size=200))
def test_a_tally_keeps_its_limits_and_its_totals(rows):
    tally = Tally(Limits(12, 40))
    for site, depth, weight in rows:
        tally.add(("t", None, (f"app.A.m{site}",) * depth), weight, 1, 0)
    assert len(tally.rows) <= 12 and sum(len(stack) for _, _, stack in tally.rows) <= 40
    assert [sum(sums[n] for sums in tally.rows.values()) for n in (0, 1)] == [
        sum(r[2] for r in rows),
        len(rows),
    ]


def test_thinning_keeps_the_shares_of_sites_and_of_their_callers():
    tally, random = Tally(Limits(1000, 10**6)), Random(1)
    for n in range(20_000):
        site, root = (
            "app.A.big" if n % 5 else "app.A.small",
            "app.R.one" if random.random() < 0.3 else "app.R.two",
        )
        tally.add(("t", None, (site, f"app.B.m{n}", root)), 1, 1, 0)
    big, one = (
        sum(s[0] for k, s in tally.rows.items() if name in k[2]) for name in ("app.A.big", "app.R.one")
    )
    assert tally.thinned and big == pytest.approx(16_000, abs=200) and one == pytest.approx(6000, abs=1000)


def test_a_long_watch_keeps_few_slices_and_every_sample():
    kept = tracker.ProfileTracker(zoomable=True)
    for at in range(1, 1000):
        kept.add(START + at, allocating(at=at, seconds=1))
    assert len(kept._slices) <= tracker.MAX_SLICES and len(kept._latest) <= tracker.RECENT_S
    assert kept.profile().all.samples == 999_000
    part = kept.profile((START + 500, START + 600))
    assert 100 <= part.seconds <= 132 and part.all.samples == 1000 * part.seconds


def test_a_very_deep_stack_keeps_both_ends_and_a_damaged_one_is_left_out():
    event = samples("cpu", [("t", (*PARSES[:1] * 5000, *RUN), 1), ("t", COPIES, 1)])
    kept = tracker.ProfileTracker(zoomable=False)
    kept.add(0, replace(event, stacks=(event.stacks[0], replace(event.stacks[1], frames=(99,)))))
    ((_, _, stack),) = kept.profile().rows
    assert (len(stack), stack[0], stack[-2:], GAP in stack) == (256, PARSES[0], RUN, True)


def two_phases(span):
    analyser = Analyser(span, spool=Spool(BASE_CAPACITY))
    made = [samples("allocation", [("t", COPIES if at <= 30 else PARSES, 9)], at, 1) for at in range(1, 41)]
    analyser.add(0, [vm(), *quiet(), *made])
    return analyser


def test_a_window_shows_its_own_samples():
    analyser = two_phases(Span())
    assert [each.share for each in analyser.snapshot(Status()).culprits] == [0.75, 0.25]
    assert [each.stack for each in analyser.snapshot(Status(), window=Window(8)).culprits] == [PARSES]


def test_since_leaves_out_earlier_samples():
    (site,) = two_phases(Span(Bound.parse("+30s"))).snapshot(Status()).culprits
    assert (site.stack, "90 of 90 samples" in site.evidence) == (PARSES, True)
