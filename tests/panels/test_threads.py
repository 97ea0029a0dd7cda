import re

import pytest

import tgcview
from tests import thread_dumps as dumps
from tests.thread_dumps import FOLDER, blocked, locked, made, summary_of, thread
from tgcview.analysis.snapshot import Snapshot, Status
from tgcview.events.threads import KindTotal, ThreadCpuSample, ThreadLoad
from tgcview.panels.simulated import locks as simulated
from tgcview.panels.threads import common, locks, top
from tgcview.session.request import Request
from tgcview.widgets.draw import plain


def of_file(name):
    return Request([str(FOLDER / f"{name}.txt.gz")]).read_all()


def shown(pane, snapshot, width=140):
    content = pane.content(snapshot)
    return plain([*content.overview, *content.detail], width)


def sample(time_s, count, **loads):
    busiest = tuple(
        ThreadLoad(n, f"thread-{n}", kind, load) for n, (kind, load) in enumerate(loads.items(), 1)
    )
    return ThreadCpuSample(
        time_s, count, 1, tuple(KindTotal(k, 1, load) for k, load in loads.items()), busiest
    )


def test_a_live_jvm_shows_who_is_busy_now_with_gc_and_compiler_threads_named_in_words():
    events = [sample(n, 40 + n, application=90, gc=0, compiler=0) for n in range(20)]
    events.append(sample(20, 60, application=5, gc=70, compiler=20))
    lines = plain(top.build(Snapshot(Status("jvm"), threads=summary_of(events))).overview, 36, 7).split("\n")
    assert re.fullmatch(r"threads 60 [▁▂].*▇ \+20", lines[0])
    assert [re.sub("[━╸─ ]+", " ", line) for line in lines[2:5]] == [
        "thread-2 GC 70.0%",
        "thread-3 JIT 20.0%",
        "thread-1 5.0%",
    ]
    assert lines[-1] == "by kind 5% app · 70% GC · 20% JIT"


def test_several_dumps_show_who_used_cpu_and_who_stayed_stuck():
    text = shown(top.PANE, of_file("four-spin"))
    assert re.search(r"Busiest between the dumps.*\nprice-refresher-eu-west ━", text)
    assert re.search(r"Stuck in one place\n.*\nprice-refresher-eu-west +running +Faults\.\S+ +4 ", text)


def test_alike_stacks_are_folded_and_idle_workers_get_one_row():
    text = shown(top.PANE, of_file("four-reentrant"))
    assert text.count("▶ Faults$Cache.get(") == 1
    assert "5 blocked: lookup-0, lookup-1, lookup-2 and 2 more" in text
    assert re.search(r"lookup-0 and 4 more +blocked +Faults\$Cache.get:\d+ +4", text)
    assert "Idle workers" in text and "ThreadPoolExecutor.getTask" not in text


def test_a_holder_that_was_worked_out_from_stacks_is_only_probable():
    assert "held by probably cache-loader" in shown(locks.PANE, of_file("plain-17"))
    text = shown(locks.PANE, of_file("long-17"))
    assert ("held by cache-loader" in text, "probably" in text) == (True, False)


def test_a_narrow_table_loses_its_last_columns_and_keeps_the_names_whole():
    assert re.search(
        r"\nreport-writer +5 +Faults\$Ledger +sleeping", shown(locks.PANE, of_file("long-17"), 75)
    )


def test_a_javacores_deadlock_is_shown_as_a_cycle_with_each_stack():
    snapshot = of_file("javacore-deadlock")
    text, (cycle,) = shown(locks.PANE, snapshot), snapshot.threads.deadlocks
    for each, after in zip(cycle, cycle[1:] + cycle[:1], strict=True):
        assert re.search(rf"\n{each.name} +\S+ +{after.name} ", text) and f"{each.name} is deadlocked" in text


def test_an_idle_pool_is_no_contention_and_one_waiter_is_no_fault():
    assert "No thread was blocked" in shown(locks.PANE, of_file("four-healthy"))
    dump = made(1, thread(1, "owner", "RUNNABLE", "at Shop.pay(Shop.java:6)", locked()), blocked(2))
    text = shown(locks.PANE, Snapshot(threads=summary_of([dump])))
    assert ("not judged a fault" in text, "▲" in text) == (True, False)


def test_a_cut_dump_says_so():
    text = dumps.text_of("plain-17")
    snapshot = Snapshot(threads=summary_of(dumps.dumps_in(text[: len(text) // 2])))
    assert all("cut short" in shown(pane, snapshot) for pane in (top.PANE, locks.PANE))


def test_a_deep_stack_keeps_both_ends_and_the_applications_innermost_frame():
    stack = [
        *(f"java.util.A.f{n}(A.java:1)" for n in range(30)),
        *(f"Shop.f{n}(Shop.java:1)" for n in range(30)),
    ]
    lines = common.stack_block("", stack).text.split("\n")
    assert [line.strip() for line in (lines[0], *lines[2:4], lines[-1])] == [
        "java.util.A.f0(A.java:1)",
        "… 28 more in the JDK",
        "▶ Shop.f0(Shop.java:1)",
        "Shop.f29(Shop.java:1)",
    ]
    assert len(lines) == 14


def test_the_simulated_vm_keeps_its_lock_pane():
    assert locks.PANE.of(Snapshot(Status("simulated"))) is simulated.PANE


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_threads_and_locks_are_sections_of_a_report_and_names_stay_text(format, tmp_path):
    owner = thread(1, "<b>\x1b[2Jowner", "TIMED_WAITING", dumps.SLEEP, "at Shop.pay(Shop.java:6)", locked())
    (path := tmp_path / "dump.txt").write_text(dumps.printed(owner, *map(blocked, range(2, 7))))
    text = tgcview.report(path, format=format)
    assert all(re.search(rf"(── |## |<h2>){title}\b", text) for title in ("Threads", "Locks"))
    assert "Who blocks whom" in text and "\x1b" not in text and (format == "text" or "<b>\ufffd" not in text)
