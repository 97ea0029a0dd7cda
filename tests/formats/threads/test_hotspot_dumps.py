import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.thread_dumps import (
    FOLDER,
    SLEEP,
    blocked,
    dumps_in,
    locked,
    made,
    named,
    owner_for,
    parked,
    printed,
    summary_of,
    text_of,
    thread,
)
from tgcview.events import codec
from tgcview.events.gc import Pause
from tgcview.events.threads import ThreadDump
from tgcview.events.vm import Incident, Skipped
from tgcview.formats.stream import StreamReader, read_events
from tgcview.formats.threads.text import read_thread_dumps
from tgcview.formats.wrapping import unwrap_lines
from tgcview.sources.files.source import FileSource

VERSIONS = (8, 11, 17, 21, 25)
TEXT = text_of("plain-17")
(WHOLE,) = dumps_in(TEXT)


def stacks(dump):
    return {(each.native_id, each.name, dump.stack_of(each)) for each in dump.threads}


def streamed(text):
    return [event for event in read_events(text.encode()) if isinstance(event, ThreadDump)]


@pytest.mark.parametrize("form", ["plain", "long"])
@pytest.mark.parametrize("version", VERSIONS)
def test_every_version_gives_threads_locks_and_the_deadlock(version, form):
    text = text_of(f"{form}-{version}")
    (dump,) = dumps_in(text)
    assert (dump.count, dump.complete) == (text.count(" nid="), True)
    assert dump.time_s == datetime.fromisoformat(text[:19]).replace(tzinfo=UTC).timestamp()
    assert dict(dump.states)["blocked"] == 13
    assert [[dump.threads[at].name for at in cycle] for cycle in dump.deadlocks] == [
        ["east", "south", "north"]
    ]
    assert owner_for(dump, "teller-0") == "report-writer"
    assert owner_for(dump, "lookup-0") == ("cache-loader" if form == "long" else None)
    assert dump.lists_synchronizers == (form == "long")
    for idle in ("idle-1", "listener-0", "condition-0", "latch-0", "permit-0", "consumer-0"):
        assert (named(dump, idle).state, named(dump, idle).holds) == ("waiting", ())
    writer = named(dump, "report-writer")
    assert (writer.state, writer.cpu_s is None) == ("sleeping", version == 8)
    assert writer.native_id == int(re.search(r'"report-writer".* nid=(\w+)', text)[1], 0)
    assert re.fullmatch(r"java\.lang\.Thread\.run\(Thread\.java:\d+\)", dump.stack_of(writer)[-1])
    kinds = [named(dump, name).kind for name in ("VM Thread", "C2 CompilerThread0", "GC Thread#9")]
    assert kinds == ["vm", "compiler", "application"]
    for odd in ('say "hi" #7 prio=5', "two\nlines", "gap\n\n\tat Fake.frame(Fake.java:1)", ""):
        assert named(dump, odd).state == "sleeping"
    assert codec.decode(codec.encode([dump])) == [dump]


def test_dumps_within_a_gc_log_leave_its_pauses_and_keep_their_dates():
    text = text_of("stdout-21")
    events = read_events(text.encode())
    dumps = [event for event in events if isinstance(event, ThreadDump)]
    assert dumps == dumps_in(text) and len(dumps) == 2 and dumps[0].time_s < dumps[1].time_s
    assert sum(isinstance(event, Pause) for event in events) == len(re.findall(r"Pause .*M\) [\d.]+ms", text))
    # The program's own line, and the two summaries of the heap.
    assert sum(event.lines for event in events if isinstance(event, Skipped)) == 11


@pytest.mark.parametrize(("name", "dumps"), [("stdout-21", 2), ("four-spin", 4), ("long-8", 1)])
def test_a_file_gives_its_dumps_to_one_run(name, dumps):
    batches = list(FileSource([FOLDER / f"{name}.txt.gz"]).batches())
    runs = [batch.run for batch in batches for event in batch.events if isinstance(event, ThreadDump)]
    assert runs == [0] * dumps


@given(st.integers(1, 5000))
def test_the_size_of_the_pieces_makes_no_difference(size):
    reader, data = StreamReader("x"), TEXT.encode()
    size += 50
    events = [event for at in range(0, len(data), size) for event in reader.feed(data[at : at + size])]
    assert [event for event in events + reader.finish() if isinstance(event, ThreadDump)] == [WHOLE]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda line: f"{line}\r",
        lambda line: f"2026-01-02T03:04:05.678Z stdout F {line}",
        lambda line: f"{line}\n",
        lambda line: line.replace("\t", "    "),
    ],
)
def test_a_dump_reads_the_same_however_it_was_saved(wrap):
    text = printed(thread(1, "owner", "TIMED_WAITING", SLEEP, locked()), blocked(2))
    text = f"starting\n2026-03-01 12:00:00\n{text}"
    saved = "".join(f"{wrap(line)}\n" for line in text.split("\n"))
    assert dumps_in(unwrap_lines(saved)) == streamed(saved) == dumps_in(text)
    assert dumps_in(text)[0].time_s and owner_for(dumps_in(text)[0], "waiter-2") == "owner"


def test_a_programs_own_lines_and_errors_around_a_dump_are_not_taken_for_it():
    trace = 'Exception in thread "main" java.lang.OutOfMemoryError: Java heap space\n\tat Shop.main(Shop.java:1)\n'
    text = TEXT.replace("\tat Faults$Cache.get", "INFO order 7 paid\n\tat Faults$Cache.get") + trace
    assert dumps_in(text) == [WHOLE]
    assert [e.kind for e in read_thread_dumps(text.split("\n")).events if isinstance(e, Incident)] == [
        "out-of-memory"
    ]


@given(st.integers(TEXT.index('"Finalizer"'), TEXT.index("JNI global")))
def test_a_cut_costs_only_the_last_thread(length):
    found = read_thread_dumps(TEXT[:length].split("\n"))
    (dump,) = found.events[1:]
    assert not dump.complete and found.problems
    assert len(stacks(dump) - stacks(WHOLE)) <= 1 and dump.count >= TEXT[:length].count(" nid=") - 1


LINES = TEXT.split("\n")
HEADERS = [place for place, line in enumerate(LINES) if " nid=" in line and line.startswith('"')]


@given(
    st.sampled_from(HEADERS) | st.integers(HEADERS[0], HEADERS[-1]),
    st.integers(0, 120),
    st.text(st.characters(codec="utf-8", exclude_characters="\n"), max_size=20),
)
def test_a_garbled_line_costs_only_its_thread(place, kept, noise):
    (dump,) = dumps_in("\n".join([*LINES[:place], LINES[place][:kept] + noise, *LINES[place + 1 :]]))
    assert len(stacks(WHOLE) - stacks(dump)) <= 1


@given(st.lists(st.sampled_from(LINES) | st.text(max_size=30), max_size=80))
def test_any_lines_give_dumps_that_can_be_stored_and_analysed(lines):
    dumps = dumps_in("\n".join(lines))
    assert codec.decode(codec.encode(dumps)) == dumps
    assert bool(summary_of(dumps)) == bool(dumps)


@given(
    st.lists(
        st.sampled_from(['"', '" ', "\n", "\x1b[0m", " #1 ", "a", "at x()", "\\", "é", " Id=3"]), max_size=7
    )
)
def test_a_name_stays_text(parts):
    name = "".join(parts)
    dump = made(0, thread(1, "before", "RUNNABLE"), thread(2, name, "TIMED_WAITING", SLEEP), blocked(3))
    assert [each.name for each in dump.threads] == ["before", name, "waiter-3"]


def test_a_deadlock_between_threads_of_one_name_joins_the_right_ones():
    threads = [thread(n, "worker", "WAITING", *parked(address)) for n, address in ((1, 10), (2, 11), (3, 12))]
    step = '"worker":\n  waiting for ownable synchronizer {:#x}, (a X),\n  which is held by "worker"\n'
    (dump,) = dumps_in(
        f"{printed(*threads)}Found one Java-level deadlock:\n{step.format(11)}{step.format(12)}"
    )
    assert [sorted(cycle) for cycle in dump.deadlocks] == [[1, 2]]


def test_a_deadlock_between_class_initializers_is_found():
    def initializes(number, own, other):
        wants = f"- waiting on the Class initialization monitor for {other}"
        return thread(number, own, "RUNNABLE", f"at {own}.<clinit>({own}.java:3)", wants)

    assert made(0, initializes(1, "A", "B"), initializes(2, "B", "A")).deadlocks == ((0, 1),)


def test_a_mounted_virtual_thread_is_the_top_of_its_carrier():
    (dump,) = dumps_in(
        printed(
            '"ForkJoinPool-1-worker-1" #22 [77] daemon prio=5 os_prio=0 cpu=9,50ms elapsed=1,00s tid=0x7f  [0x7e]\n'
            "   Carrying virtual thread #21\n\tat jdk.internal.vm.Continuation.run(java.base@25/Continuation.java:2)\n"
            "   Mounted virtual thread #21\n\tat Shop.spin(Shop.java:3)\n"
        )
    )
    (carrier,) = dump.threads
    assert (carrier.native_id, carrier.state, carrier.cpu_s) == (77, "running", 0.0095)
    assert dump.stack_of(carrier)[0] == "Shop.spin(Shop.java:3)"


def test_a_recursion_in_the_jdk_does_not_hide_its_caller():
    recursion = ["at java.util.regex.Pattern.match(Pattern.java:1)"] * 500
    dump = made(0, thread(1, "a", "RUNNABLE", *recursion, "at Mail.check(Mail.java:9)"))
    assert dump.stack_of(dump.threads[0])[-2:] == ("...", "Mail.check(Mail.java:9)")


def test_thousands_of_threads_make_a_small_event_with_exact_counts_and_the_owner():
    owner = thread(9000, "owner", "TIMED_WAITING", SLEEP, locked(), cpu_ms=0)
    dump = made(0, *map(blocked, range(1, 5001)), owner)
    assert (dump.count, dump.locks[0].waiters, dump.threads[dump.locks[0].owner].name) == (
        5001,
        5000,
        "owner",
    )
    assert sorted(stack.count for stack in dump.stacks) == [1, 5000]
    assert len(codec.encode([dump])) < 200_000
