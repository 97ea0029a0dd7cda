from hypothesis import given
from hypothesis import strategies as st

from tests.thread_dumps import culprits_of, dumps_in, named, summary_of, text_of
from tgcview.events.threads import ThreadDump
from tgcview.formats.javacore import read_javacore
from tgcview.formats.threads.text import read_thread_dumps

JAVACORE = text_of("javacore-deadlock")
LINES = JAVACORE.split("\n")
THREAD_ROWS = [place for place, line in enumerate(LINES) if line.startswith(("3XM", "4XE"))]


def threads_of(lines):
    return next((event for event in read_javacore(lines).events if isinstance(event, ThreadDump)), None)


def stacks(dump):
    return {(each.native_id, each.name, dump.stack_of(each)) for each in dump.threads}


WHOLE = threads_of(LINES)


def test_a_javacore_gives_its_threads_and_the_deadlock():
    assert (WHOLE.count, WHOLE.complete) == (22, True)
    billing = named(WHOLE, "billing-1")
    assert (billing.native_id, billing.cpu_s, billing.state) == (0x79AD, 0.166087623, "blocked")
    assert WHOLE.stack_of(billing) == ("shop.Orders.move(Orders.java:77)",)
    assert [named(WHOLE, name).kind for name in ("GC Worker", "IProfiler", "main")] == [
        "gc",
        "compiler",
        "application",
    ]
    assert culprits_of([WHOLE]) == [("deadlock", "billing-1, restock-1")]


def test_a_lock_whose_owner_has_ended_is_a_culprit():
    row = next(line for line in LINES if "Blocked on: shop/Ledger" in line)
    orphaned = (
        '3XMTHREADBLOCK Parked on: Mutex@0x1 Owned by: "gone" (J9VMThread:<null>, java/lang/Thread:0x2)'
    )
    (culprit,) = summary_of([threads_of(JAVACORE.replace(row, orphaned).split("\n"))]).culprits
    assert culprit.name == "gone" and "ended without releasing" in culprit.evidence


def test_a_name_with_quotes_and_line_breaks_stays_text():
    name = 'say "hi"\n\n0 J9VMThread'
    dump = threads_of(JAVACORE.replace('"IProfiler"', f'"{name}"').split("\n"))
    assert dump.complete and named(dump, name).native_id == 0x79A4


@given(st.sampled_from(THREAD_ROWS), st.integers(0, 100))
def test_a_damaged_row_costs_only_its_thread(place, kept):
    dump = threads_of([*LINES[:place], LINES[place][:kept], *LINES[place + 1 :]])
    assert len(stacks(WHOLE) - stacks(dump)) <= 1


@given(st.sampled_from(THREAD_ROWS[1:]))
def test_a_cut_javacore_keeps_the_threads_before_the_cut(place):
    dump = threads_of(LINES[:place])
    assert not dump.complete and len(stacks(dump) - stacks(WHOLE)) <= 1
    assert dump.count == sum(line.startswith('3XMTHREADINFO      "') for line in LINES[:place])


# Written after ThreadInfoBase.toString and DiagnosticUtils.getThreadInfo in OpenJ9's source.
JSTACK = """2026-03-01T12:00:00.123456
Virtual machine: 77 JVM information:
JRE 21 Linux amd64-64-Bit Compressed References 20260101_000000 (JIT enabled, AOT enabled)
OpenJ9   - 1a2b3c

"billing" prio=5 Id=2 BLOCKED on Stock@1f owned by "re"stock" Id=3
\tat app//Shop.bill(Shop.java:3)
\t- locked Ledger@2f

"re"stock" prio=5 Id=3 BLOCKED on Ledger@2f owned by "billing" Id=2
\tat app//Shop.restock(Shop.java:8)
\t- locked Stock@1f

"loader" prio=5 Id=4 TIMED_WAITING
\tat java.base@21/java.lang.Thread.sleepImpl(Native Method)
\tat app//Cache.load(Cache.java:20)

"lookup" prio=5 Id=5 WAITING
\tat java.base@21/jdk.internal.misc.Unsafe.park(Native Method)
\tat java.base@21/java.util.concurrent.locks.ReentrantLock.lock(ReentrantLock.java:322)
\tat app//Cache.get(Cache.java:9)

"""


def test_jstack_gives_a_deadlock_that_openj9_does_not_report():
    found = read_thread_dumps((JSTACK * 2).split("\n"))
    vm, dump, again = found.events
    assert (vm.family, found.pid, dump.count, dump, found.problems) == ("openj9", 77, 4, again, ())
    assert dump.stack_of(named(dump, "loader"))[0] == "java.lang.Thread.sleepImpl(Native Method)"
    assert culprits_of([dump]) == [("deadlock", 'billing, re"stock')]
    assert [each.owner for each in summary_of([dump]).locks if each.owner_inferred] == ["loader"]


def test_a_lost_header_in_jstack_does_not_lengthen_the_stack_before_it():
    (dump,) = dumps_in(JSTACK.replace('"lookup" prio', "#####"))
    assert not dump.complete and len(dump.stack_of(named(dump, "loader"))) == 2


LOCKS = [("lock", "cache-loader"), ("lock", "report-writer")]
ODD_NAMES = {'say "hi" #7 prio=5', "two\nlines", "gap\n\n\tat Fake.frame(Fake.java:1)", ""}


def test_a_real_javacore_names_the_owners_of_both_kinds_of_lock():
    dump = threads_of(text_of("javacore-faults").split("\n"))
    assert sorted(culprits_of([dump])) == [("deadlock", "east, south, north"), *LOCKS]
    assert not any(each.inferred for each in summary_of([dump]).culprits)
    assert dump.complete and {each.name for each in dump.threads} > ODD_NAMES


def test_a_real_jstack_tells_blocked_threads_from_idle_ones():
    (dump,) = dumps_in(text_of("long-openj9"))
    assert (sorted(culprits_of([dump])), dict(dump.states)["blocked"]) == (LOCKS, 13)
    assert dump.complete and dump.time_s and {each.name for each in dump.threads} > ODD_NAMES
