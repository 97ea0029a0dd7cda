"""Samples name the code that allocates, and the method that a busy thread is in."""

import json

import pytest

from tests.analysis.rules.made import START, found, pause, quiet, snapshot, vm
from tests.samples import COPIES, MIB, PARSES, RUN, SPINS, allocating, samples
from tgcview import reports
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.profile.cpu import busy_threads
from tgcview.events.threads import ThreadCpuSample, ThreadLoad


def culprits(kind, *events):
    return [each for each in snapshot(*events).culprits if each.kind == kind]


def busy(first=1, **percents):
    loads = tuple(ThreadLoad(n, name, "application", cpu) for n, (name, cpu) in enumerate(percents.items()))
    return [ThreadCpuSample(START + at, 9, 1.0, busiest=loads) for at in range(first, first + 15)]


def test_the_applications_first_frame_is_blamed_by_bytes_and_is_no_finding():
    rows = [("a", COPIES, 100, 800 * MIB, "byte[]"), ("b", PARSES, 900, 200 * MIB, "int[]")]
    seen = snapshot(samples("allocation", rows))
    assert [(c.name, c.thread, c.share, c.bytes, c.stack) for c in seen.culprits] == [
        ("com.shop.Pages.render", "a", 0.8, 800 * MIB, COPIES),
        ("com.shop.Orders.parse", "b", 0.2, 200 * MIB, PARSES),
    ]
    assert "100 of 1,000 samples" in seen.culprits[0].evidence and not seen.findings


def test_a_librarys_caller_is_blamed_and_a_frameworks_caller_is_named():
    jackson = (
        COPIES[0],
        "com.fasterxml.jackson.databind.ObjectMapper.readValue(ObjectMapper.java:1)",
        *PARSES,
    )
    hibernate = (
        "org.hibernate.Loader.load(Loader.java:1)",
        "org.hibernate.Query.list(Query.java:1)",
        *PARSES,
    )
    first, second = culprits("allocation", samples("allocation", [("a", jackson, 90), ("a", hibernate, 50)]))
    assert first.name == "com.shop.Orders.parse" and "through ObjectMapper.readValue" in first.evidence
    assert second.name == "org.hibernate.Loader.load" and "called from Orders.parse" in second.evidence


def test_a_pool_counts_as_one():
    rows = [*((f"pool-1-thread-{n}", COPIES, 10 + n) for n in range(8)), ("main", COPIES, 20)]
    (site,) = culprits("allocation", samples("allocation", rows))
    assert site.thread == "pool-1-thread-7" and "8 threads named “pool-N-thread-N”" in site.evidence


def test_threads_are_named_until_stacks_are_known():
    counted = samples(
        "allocation", [("a", (), 0, 900 * MIB), ("b", (), 0, 10 * MIB)], lacks="Load the agent."
    )
    (site,) = culprits("allocation", counted)
    assert (site.name, site.thread, site.stack) == ("a", "a", ()) and site.evidence.endswith(
        "Load the agent."
    )
    assert culprits("allocation", counted, allocating(at=30))[0].share == 0.8


def test_too_few_samples_are_said_to_be_so_and_name_nothing_in_a_title():
    seen = snapshot(*(pause(at, ms=200) for at in range(1, 41)), samples("allocation", [("a", COPIES, 4)]))
    assert "too few" in seen.culprits[0].evidence and "render" not in seen.findings[0].title


def test_overhead_names_the_site_or_offers_the_key():
    pauses = [pause(at, ms=200) for at in range(1, 41)]
    assert "key S" in found(*pauses)["gc-overhead"].advice
    seen = snapshot(*pauses, allocating())
    assert "Pages.render does 80%" in seen.findings[0].title and "key S" not in seen.findings[0].advice
    assert [each.share for each in seen.culprits] == [0.8, 0.2]


def test_overhead_from_system_gc_blames_no_allocation():
    finding = found(*(pause(at, "global", ms=200, cause="explicit") for at in range(1, 41)), allocating())
    assert not finding["gc-overhead"].culprits


def test_flight_recorder_is_not_named_for_what_it_allocates_itself():
    own = ("java.util.HashMap.resize(HashMap.java:1)", "jdk.jfr.internal.StringPool.add(StringPool.java:9)")
    found = culprits("allocation", samples("allocation", [("main", own, 90), ("b", PARSES, 10)]))
    assert [each.name for each in found] == ["com.shop.Orders.parse"]


def test_many_small_arrays_are_not_taken_for_the_large_objects():
    forced = [pause(41 + n, "global", 500, 600, ms=19, requested_bytes=4 * MIB) for n in range(6)]
    rows = [("a", COPIES, 369, 1300 * MIB, "byte[]"), ("b", PARSES, 108, 1200 * MIB, "int[]")]
    titles = [each.title for each in snapshot(*quiet(), *forced, samples("allocation", rows)).findings]
    assert any("parse probably allocates" in title for title in titles)


@pytest.mark.parametrize(
    ("largest", "words"), [(8 * MIB, "parse allocates"), (None, "parse probably allocates")]
)
def test_fragmentation_names_who_allocates_the_large_objects(largest, words):
    forced = [pause(41 + n, "global", 500, 600, ms=19, requested_bytes=8 * MIB) for n in range(6)]
    rows = [
        ("a", COPIES, 90, 100 * MIB, "char[]", largest and 64),
        ("b", PARSES, 9, 90 * MIB, "byte[]", largest),
    ]
    assert words in found(*quiet(), *forced, samples("allocation", rows))["fragmentation"].title


def test_a_thread_that_computes_comes_before_a_busier_one_that_allocates():
    ran = samples(
        "cpu",
        [("renderer", COPIES, 500), ("price-calculator-1", SPINS, 400), ("price-calculator-1", PARSES, 9)],
    )
    events = [*busy(**{"renderer": 99, "price-calculato": 80}), allocating(), ran]
    first, second = culprits("cpu", *events)
    assert (first.thread, first.stack, second.thread) == ("price-calculator-1", SPINS, "renderer")
    assert "400 of its 409 samples" in first.evidence and "It allocates ≈533 MiB/s" in second.evidence
    assert found(*events)["busy-thread"].title.endswith("in Prices.spin")


def test_on_a_busy_host_a_slower_allocator_still_comes_last():
    loads = (ThreadLoad(1, "renderer", "application", 14, 85), ThreadLoad(2, "t", "application", 12, 85))
    events = [ThreadCpuSample(START + at, 9, 1.0, busiest=loads) for at in range(1, 16)]
    slow = samples("allocation", [("renderer", COPIES, 40)])
    assert [each.thread for each in culprits("cpu", *events, slow)] == ["t", "renderer"]


def test_in_one_thread_each_method_is_named_for_its_own_fault():
    ran = samples("cpu", [("renderer", COPIES, 600), ("renderer", SPINS, 400)])
    assert [each.stack for each in snapshot(*busy(renderer=99), allocating(), ran).culprits][:2] == [
        SPINS,
        COPIES,
    ]


def test_a_busy_thread_is_judged_by_its_latest_samples():
    old, new = samples("cpu", [("t", PARSES, 900)]), samples("cpu", [("t", SPINS, 50)], at=615)
    assert culprits("cpu", old, *busy(601, t=99))[0].stack == ()
    assert culprits("cpu", old, *busy(601, t=99), new)[0].stack == SPINS


@pytest.mark.parametrize(("count", "interval_s", "named"), [(700, 0.02, 1), (300, 0.02, 0), (700, None, 0)])
def test_samples_alone_show_a_busy_thread_only_if_their_interval_is_known(count, interval_s, named):
    ran = samples("cpu", [("t", SPINS, count), ("u", RUN, 5)], interval_s=interval_s)
    assert [each.stack for each in culprits("cpu", vm(family="hotspot"), ran)] == [SPINS] * named


DEEP = ("java.util.regex.Pattern$Loop.match(Pattern.java:4877)", "...")


@pytest.mark.parametrize(
    ("dumped", "sampled", "count", "shown"),
    [
        (COPIES, PARSES, 20, PARSES),
        ((*DEEP, *RUN), DEEP, 700, (*DEEP, *RUN)),
        (SPINS, RUN, 20, SPINS),
        (SPINS, PARSES, 700, PARSES),
    ],
)
def test_a_dumps_stack_stays_where_samples_are_cut_short_or_miss_a_native_loop(dumped, sampled, count, shown):
    ran = snapshot(samples("cpu", [("t", sampled, count)], interval_s=0.02)).profiles["cpu"]
    assert busy_threads([Culprit("cpu", "t", 0.99, stack=dumped)], ran, None)[0].stack == shown


def test_json_has_the_profile():
    profile = json.loads(reports.render(snapshot(allocating()), "json"))["profile"]
    made = profile["allocation"]
    assert (made["samples"], made["bytes"], profile["cpu"]) == (1000, 10_000 * MIB, None)
    assert [made[by][0]["name"] for by in ("methods", "classes", "threads")] == [
        "com.shop.Pages.render",
        "byte[]",
        "renderer",
    ]
