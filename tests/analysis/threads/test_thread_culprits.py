import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.corpus import read
from tests.thread_dumps import (
    FOLDER,
    SLEEP,
    blocked,
    culprits_of,
    dumps_in,
    locked,
    made,
    parked,
    summary_of,
    text_of,
    thread,
)
from tgcview.events import codec
from tgcview.events.threads import ThreadCpuSample, ThreadFamily, ThreadLoad

TIMES = (0, 5, 10, 15)
COMPUTES = "at Shop.sum(Shop.java:9)"
GET_TASK = "at java.util.concurrent.ThreadPoolExecutor.getTask(ThreadPoolExecutor.java:1)"


def watched(mode):
    return codec.decode(read(FOLDER / f"watch-{mode}.json.gz"))


@pytest.mark.parametrize(
    ("mode", "kind", "name"),
    [
        ("spin", "cpu", "price-refresher-eu-west"),
        ("regex", "cpu", "mail-validator"),
        ("monitor", "lock", "report-writer"),
        ("reentrant", "lock", "cache-loader"),
        ("writer", "lock", "index-builder"),
        ("reader", "lock", "index-exporter"),
        ("convoy", "lock", "checkout-"),
        ("fair-convoy", "lock", "auditor-"),
        ("deadlock", "deadlock", "billing, restock"),
        ("mixed-deadlock", "deadlock", "east, south, north"),
        ("leak", "threads", "Thread-N"),
        ("pool-leak", "threads", "pool-N-thread-N"),
        ("named-leak", "threads", "user-*"),
    ],
)
def test_a_planted_fault_is_the_only_culprit(mode, kind, name):
    (culprit,) = summary_of(watched(mode)).culprits
    assert (culprit.kind, culprit.inferred) == (kind, mode == "reader")
    assert culprit.name.startswith(name) and culprit.stack and 0 < culprit.share <= 1


@pytest.mark.parametrize("mode", ["healthy", "tomcat"])
def test_a_healthy_program_has_no_culprit(mode):
    assert culprits_of(watched(mode)) == []


def test_the_summary_joins_whole_names_and_folds_stacks():
    summary = summary_of(events := watched("spin"))
    top = summary.as_json()["top"][0]
    assert (top["name"], top["state"], top["cpu_percent"]) == ("price-refresher-eu-west", "running", 39.4)
    assert (summary.count, summary.blocked, len(summary.counts)) == (events[-2].count, 0, 16)
    assert max(stack.count for stack in summary.stacks if stack.idle) >= 32
    assert summary_of(events[:1]).as_json() == {"count": events[0].count, "blocked": None, "top": []}


def test_dumps_alone_tell_who_used_cpu_what_grew_and_who_stayed_stuck():
    spin, leak, lock, healthy = (
        dumps_in(text_of(f"four-{m}")) for m in ("spin", "leak", "reentrant", "healthy")
    )
    assert culprits_of(spin) == culprits_of(spin[::-1]) == [("cpu", "price-refresher-eu-west")]
    assert (culprits_of(leak), culprits_of(healthy)) == ([("threads", "Thread-N")], [])
    summary = summary_of(lock + lock)
    assert [(each.name, each.inferred) for each in summary.culprits] == [("cache-loader", True)]
    assert summary.needs_synchronizers and summary.dumps == 4
    stuck = {each.name for each in summary.stuck if each.dumps == 4}
    assert stuck == {f"lookup-{n}" for n in range(5)}


def test_a_dump_with_l_replaces_the_inference():
    plain, long = (dumps_in(text_of(f"{form}-21"))[0] for form in ("plain", "long"))
    summary = summary_of([plain, long])
    assert not summary.needs_synchronizers and not any(each.inferred for each in summary.culprits)


def loads(cpu, queued=0.0, kind="application", seconds=range(1, 16)):
    return [
        ThreadCpuSample(at, 9, 1.0, busiest=(ThreadLoad(1, "t", kind, cpu, queued),) if at in seconds else ())
        for at in range(1, 16)
    ]


@pytest.mark.parametrize(
    ("samples", "burns"),
    [
        (loads(99), True),
        (loads(15, queued=84), True),
        (loads(99, seconds=range(9, 16)), True),
        (loads(35, queued=30), False),
        (loads(3, queued=90), False),
        (loads(99, seconds=range(1, 11)), False),
        (loads(99, kind="gc"), False),
        (loads(99, kind="compiler"), False),
        (loads(99)[:2], False),
    ],
)
def test_only_an_application_thread_that_keeps_wanting_a_core_burns_cpu(samples, burns):
    assert culprits_of(samples) == [("cpu", "t")] * burns


def test_a_starved_spinner_is_found_with_the_help_of_dumps():
    dumps = [made(at, thread(1, "spinner", "RUNNABLE", COMPUTES)) for at in TIMES]
    assert culprits_of(loads(5, queued=70) + dumps) == [("cpu", "spinner")]


@pytest.mark.parametrize(("sleeps_per_s", "burns"), [(0, True), (2, True), (25, False), (150, False)])
def test_a_thread_that_naps_on_an_overloaded_machine_does_not_burn_cpu(sleeps_per_s, burns):
    load = ThreadLoad(1, "t", "application", 3, 95, runnable=True, sleeps_per_s=sleeps_per_s)
    dumps = [made(at, thread(1, "t", "RUNNABLE", COMPUTES)) for at in (0, 15)]
    samples = [replace(each, busiest=(load,)) for each in loads(0)]
    assert culprits_of(samples + dumps) == [("cpu", "t")] * burns


def contended(waiters, owner=(COMPUTES,), state="RUNNABLE"):
    """Dumps with these numbers of waiters, which get on between dumps. The lock moves each time."""
    return [
        made(
            5 * n,
            thread(1, "owner", state, *owner, locked(n + 1)),
            *(blocked(2 + each, n + 1, cpu_ms=100 * n) for each in range(count)),
        )
        for n, count in enumerate(waiters)
    ]


@pytest.mark.parametrize(
    ("waiters", "wrong"),
    [
        ((4, 5, 0, 4), True),
        ((0, 5, 0, 0), False),
        ((1, 1, 2, 1), False),
        ((5, 5, 0, 0), False),
        ((4,), False),
    ],
)
def test_a_lock_is_a_culprit_only_if_the_queue_lasts(waiters, wrong):
    assert culprits_of(contended(waiters)) == [("lock", "owner")] * wrong


def test_an_owner_that_sleeps_needs_less_evidence():
    for waiters in ((4,), (4, 0, 4, 0), (1, 1, 1)):
        assert culprits_of(contended(waiters, (SLEEP, COMPUTES), "TIMED_WAITING")) == [("lock", "owner")]


def test_one_thread_that_never_gets_the_lock_is_enough():
    dumps = [made(at, thread(1, "owner", "RUNNABLE", COMPUTES, locked()), blocked(2)) for at in (0, 5)]
    assert culprits_of(dumps) == [("lock", "owner")]


def test_the_end_of_a_chain_of_locks_is_blamed():
    middle = blocked(2, 1, "at Shop.outer(Shop.java:2)", locked(2))
    threads = (
        thread(1, "root", "TIMED_WAITING", SLEEP, locked(1)),
        middle,
        *(blocked(n, 2) for n in (3, 4, 5)),
    )
    (culprit,) = summary_of([made(at, *threads) for at in TIMES]).culprits
    assert culprit.name == "root" and culprit.evidence.startswith("4 threads waited")


def test_acceptors_that_take_turns_are_idle():
    accepts = "at sun.nio.ch.Net.accept(Native Method)", "at Shop.pay(Shop.java:6)", locked()
    threads = thread(1, "acceptor", "RUNNABLE", *accepts), *map(blocked, (2, 3, 4))
    assert culprits_of([made(at, *threads) for at in TIMES]) == []


def test_no_owner_is_named_when_the_stacks_point_at_several():
    waiters = [thread(n, "w", "WAITING", *parked(1), "at Shop.pay(Shop.java:5)") for n in (1, 2, 3)]
    others = [
        thread(n, name, "TIMED_WAITING", SLEEP, f"at Shop.{name}(Shop.java:{n})")
        for n, name in ((8, "a"), (9, "b"))
    ]
    summary = summary_of([made(at, *waiters, *others) for at in TIMES])
    assert summary.culprits[0].thread is None and summary.locks[0].suspects == ("a", "b")
    assert summary.needs_synchronizers


def test_a_cycle_of_timed_waits_must_last():
    def tries(number, wants, holds):
        return thread(
            number,
            f"t{number}",
            "TIMED_WAITING",
            *parked(wants),
            parked(holds)[1].replace("parking to wait for  ", ""),
        )

    cycle, calm = (tries(1, 1, 2), tries(2, 2, 1)), thread(1, "t1", "RUNNABLE")
    assert culprits_of([made(0, calm), made(5, *cycle)]) == []
    assert culprits_of([made(0, *cycle), made(5, *cycle)]) == [("deadlock", "t1, t2")]


def test_a_cut_dump_does_not_hide_the_deadlock_before_it():
    text = text_of("plain-17")
    whole, cut = (
        dumps_in(text)[0],
        dumps_in(text[: text.index('"north"')].replace("elapsed=", "elapsed=9"))[0],
    )
    assert ("deadlock", "east, south, north") in culprits_of([whole, cut])


def counted(counts):
    return [ThreadCpuSample(at, n, families=(ThreadFamily("w-N", n, "w-1"),)) for at, n in enumerate(counts)]


@pytest.mark.parametrize(
    ("counts", "leaks"),
    [
        ([10 + n // 2 for n in range(16)], True),
        ([10 + 20 * (n // 3) for n in range(16)], True),
        ([10 + 2 * n + n * 7 % 5 for n in range(16)], True),
        ([10 + max(0, n - 6) * 3 for n in range(16)], True),
        ([10 + n // 60 for n in range(3000)], True),
        ([min(10 + 5 * n, 70) for n in range(16)], False),
        ([10] * 13 + [30, 60, 90], False),
        ([10 + 5 * (n % 8) for n in range(16)], False),
        ([10 + n // 4 for n in range(16)], False),
    ],
)
def test_only_a_family_that_keeps_growing_leaks(counts, leaks):
    assert culprits_of(counted(counts)) == [("threads", "w-N")] * leaks


@pytest.mark.parametrize("one_pool", [True, False])
def test_one_executor_that_is_still_filling_is_no_leak(one_pool):
    def workers(count):
        return (
            thread(n, f"w-{n}", "WAITING", *parked(1 if one_pool else n, "C"), GET_TASK)
            for n in range(1, count)
        )

    events = counted(range(2, 18)) + [made(at, *workers(at + 3)) for at in TIMES]
    assert culprits_of(events) == [("threads", "w-N")] * (not one_pool)


def test_a_long_watch_keeps_a_bounded_history_from_start_to_end():
    counts = summary_of(counted([10] * 5000)).counts
    assert len(counts) <= 401 and (counts[0][0], counts[-1][0]) == (0, 4999)


def test_a_dump_whose_places_point_at_nothing_is_left_out():
    assert summary_of([replace(watched("monitor")[1], frames=())]) is None


EVENTS = [event for mode in ("monitor", "leak", "spin") for event in watched(mode)]


@given(st.lists(st.sampled_from(EVENTS), min_size=1, max_size=20))
def test_events_in_any_order_give_a_summary(events):
    summary = summary_of(events)
    assert summary.count > 0 and all(0 <= each.share <= 1 for each in summary.culprits)
