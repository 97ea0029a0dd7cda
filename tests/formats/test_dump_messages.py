from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from tests.corpus import CORPUS, needs_corpus, read
from tgcview.events.vm import Incident
from tgcview.formats.base import Sink
from tgcview.formats.dump_messages import DumpMessageGrammar

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()
OOM = '"systhrow", detail "java/lang/OutOfMemoryError"'
UNCAUGHT = 'Exception in thread "w" java.lang.OutOfMemoryError: Java heap space'


def processing(event, second=0):
    return f"JVMDUMP039I Processing dump event {event} at 2026/03/01 12:00:{second:02} - please wait."


def written(path):
    return f"JVMDUMP010I Java dump written to {path}"


def feed(*lines):
    return [*map(DumpMessageGrammar(Sink("input"), detail=True).interpret, lines)]


def test_an_incident_comes_at_once_and_again_with_each_path():
    assert feed(
        processing(OOM),
        "JVMDUMP032I JVM requested Heap dump using '/d/a b.phd' in response to an event",
        written("/d/a b.phd"),
        "JVMDUMP012E Error in System dump: no space",
        "JVMDUMP010I Snap dump written to {nothing to snap}",
        f"JVMDUMP013I Processed dump event {OOM}.",
        "an application's line",
    ) == [
        Incident(NOON, "out-of-memory", "OutOfMemoryError"),
        True,
        Incident(NOON, "out-of-memory", "OutOfMemoryError", ("/d/a b.phd",)),
        True,
        True,
        True,
        False,
    ]


def test_newer_vms_give_the_exceptions_message():
    line = processing(f'{OOM}, exception "Java heap space"').replace("039I", "055I")
    assert feed(line) == [Incident(NOON, "out-of-memory", "OutOfMemoryError: Java heap space")]


def test_paths_from_several_threads_go_to_their_own_events():
    *_, later, earlier, unnamed, _, last = feed(
        processing(OOM),
        processing('"user", detail ""', 5),
        written("/d/javacore.20260301.120005.7.0002.txt"),
        written("/d/javacore.20260301.120000.7.0001.txt"),
        written("/d/first"),
        f"JVMDUMP013I Processed dump event {OOM}.",
        written("/d/second"),
    )
    assert [each.time_s - NOON for each in (later, earlier, unnamed, last)] == [5, 0, 0, 5]


def test_a_dump_that_a_user_asks_for_is_not_given_to_an_open_event():
    path = "/d/javacore.20260301.120009.7.0001.txt"
    request = f"JVMDUMP034I User requested Java dump using '{path}' through com.ibm.jvm.Dump.JavaDump"
    assert feed(processing(OOM), request, written(path))[2] == Incident(
        NOON + 9, "dump", "Dump on request", (path,)
    )


def test_translated_messages_are_read():
    _, dump = feed(
        'JVMDUMP039I Speicherauszugsereignis "systhrow", Detail "java/lang/OutOfMemoryError"'
        " um 2026/03/01 12:00:00",
        "JVMDUMP010I Speicherauszug von Java in /d/x.txt geschrieben",
    )
    assert dump == Incident(NOON, "out-of-memory", "OutOfMemoryError", ("/d/x.txt",))


def test_an_uncaught_error_is_an_incident_unless_a_dump_message_has_just_announced_it():
    bare = Incident(None, "out-of-memory", "OutOfMemoryError: Java heap space")
    assert feed(processing(OOM), UNCAUGHT, UNCAUGHT.replace("java.lang.", "java/lang/"))[1:] == [True, bare]
    assert feed(processing(OOM), *["other"] * 2000, UNCAUGHT)[-1] == bare


def test_a_line_that_only_names_the_error_is_not_one():
    lines = "-XX:+HeapDumpOnOutOfMemoryError", "\tat java.lang.OutOfMemoryError.<init>(Unknown Source)"
    assert feed(*lines) == [False, False]


def test_a_crash_banner_and_its_dumps_are_one_incident():
    crash = Incident(None, "crash", "VM crashed: segmentation error")
    assert feed(
        "Unhandled exception",
        "Type=Segmentation error vmState=0x00020011",
        "RDI=0000000000000000 RSI=0000000000000001",
        processing('"gpf", detail ""'),
        written("/d/core.dmp"),
    ) == [True, crash, True, crash, Incident(None, "crash", crash.title, ("/d/core.dmp",))]


def test_an_assertion_failure_is_a_crash():
    line = "12:00:00.123 0x1a00 j9mm.107 *   ** ASSERTION FAILED ** at Tgc.cpp:9: ((false))"
    assert feed(line, line) == [
        Incident(None, "crash", "VM crashed: assertion failed at Tgc.cpp:9: ((false))"),
        True,
    ]


def test_an_impossible_date_is_no_time():
    assert feed(processing(OOM).replace("03/01", "13/45"))[0].time_s is None


@given(st.lists(st.tuples(st.sampled_from(["039I", "010I", "013I", "034I", "055I"]), st.text())))
def test_every_dump_message_is_recognised_whatever_it_says(messages):
    assert all(feed(*(f"JVMDUMP{number} x{text}" for number, text in messages)))


@needs_corpus
def test_a_real_servers_stderr():
    text = read(CORPUS / "public/stderr-twas-oom.log.gz").decode()
    incidents = [each for each in feed(*text.splitlines()) if isinstance(each, Incident) and each.time_s]
    assert len({(each.time_s, each.title) for each in incidents}) == len(
        {line for line in text.splitlines() if "039I" in line}
    )
    assert sum(len(each.paths) for each in incidents) == text.count("JVMDUMP010I")
    for each in (each for each in incidents if each.paths):
        assert f"{datetime.fromtimestamp(each.time_s, UTC):%Y%m%d.%H%M%S}" in each.paths[0]
