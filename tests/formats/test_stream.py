import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import logs
from tests.logs import durations, events, header, only, pause, pauses, reasons, sample
from tgcview.errors import TgcviewError
from tgcview.events.base import TraceRecord
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Incident, Skipped, VmInfo
from tgcview.formats.stream import StreamReader

CLEAN = header() + pauses(1, 3)
MIXED = sample("mixed-stderr-start.log")
ODD = sample("odd-thread-names.xml")
SAMPLES = [
    MIXED,
    ODD,
    sample("killed.xml")[-20_000:],
    sample("metronome.xml")[:20_000],
    b"\xef\xbb\xbf" + ODD.replace(b"\n", b"\r\n"),
]


def fed(pieces):
    reader = StreamReader("input")
    return [event for piece in pieces for event in reader.feed(piece)] + reader.finish()


def figures(data):
    found = logs.snapshot(data)
    return found.overall, dict(found.trace_counts), found.skipped_lines, found.vm


@given(st.sampled_from(SAMPLES), st.data())
def test_the_result_does_not_depend_on_how_the_bytes_are_split(data, draw):
    cuts = sorted(draw.draw(st.lists(st.integers(0, len(data)), max_size=40)))
    assert fed(data[a:b] for a, b in zip([0, *cuts], [*cuts, len(data)], strict=True)) == fed([data])


def test_one_byte_at_a_time_gives_the_same_events():
    data = ODD[:9000]
    assert fed(data[n : n + 1] for n in range(len(data))) == fed([data])


@given(st.sampled_from([MIXED, ODD]), st.data())
def test_a_log_cut_at_any_byte_gives_the_complete_pauses_before_the_cut(data, draw):
    cut = data[: draw.draw(st.integers(0, len(data)))]
    assert durations(cut) == logs.logged_durations(cut)


def test_every_cut_in_the_last_line_of_a_pause_is_either_that_pause_or_reported():
    data = CLEAN.encode().rstrip()
    for end in range(data.rindex(b"<exclusive-end"), len(data)):
        assert (durations(data[:end]), bool(reasons(data[:end]))) == ([1, 2], True)
    assert (durations(data), reasons(data)) == ([1, 2, 3], [])


@given(st.data())
def test_a_log_that_starts_at_any_byte_gives_the_pauses_that_end_after_it(draw):
    rest = ODD[draw.draw(st.integers(0, len(ODD))) :]
    assert durations(rest) == logs.logged_durations(rest)


@given(st.data())
def test_garbage_anywhere_costs_at_most_one_pause_and_changes_no_other(draw):
    place = draw.draw(st.integers(0, len(ODD)))
    garbage = draw.draw(
        st.binary(max_size=30) | st.sampled_from([b'"', b"<", b"\n", b"<gc-op ", b"</gc-end>\n"])
    )
    found, whole = durations(ODD[:place] + b"\n" + garbage + b"\n" + ODD[place:]), logs.logged_durations(ODD)
    assert found == whole or any(found == whole[:n] + whole[n + 1 :] for n in range(len(whole)))


@pytest.mark.parametrize(
    "prefix",
    [
        "2026-03-01T12:00:00.123456789Z ",
        "2026-03-01T12:00:00.123456789+01:00 stderr F ",
        "2026-03-01 12:00:00,123\t",
        "[2026-03-01 12:00:00] ",
        "Mar  1 12:00:00 host-1 java[4242]: ",
        "2026-03-01T12:00:00+0100 host java[1]: ",
        "[pod/shop-7d9/app] ",
        "[pod/shop-7d9/app] 2026-03-01T12:00:00Z ",
        "shop-1  | ",
        "12:00:00.123 ",
    ],
)
def test_a_collectors_prefix_on_every_line_changes_nothing(prefix):
    assert figures(re.sub(rb"(?m)^(?=.|\n)", prefix.encode(), MIXED)) == figures(MIXED)


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: data.replace(b"  ", "\xa0 ".encode()),
        lambda data: b"".join(b"\x1b[36mshop-1  | \x1b[0m" + line for line in data.splitlines(keepends=True)),
        lambda data: data.replace(b"\n", b"\n\n"),
        lambda data: data.replace(b"\n", b"  \n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b"\0" * 5000 + data,
        lambda data: data.rstrip(),
        lambda data: re.sub(rb"(?m)^ +<", b"<", data),
        lambda data: re.sub(rb"(?m)^<(?=[a-z/])", b"\t<", data),
    ],
)
def test_a_log_saved_another_way_gives_the_same_figures(resave):
    assert figures(resave(MIXED)) == figures(MIXED)


def test_a_log_with_its_line_ends_removed_is_still_read():
    assert durations(CLEAN.replace("\n", "")) == [1, 2, 3]


def test_a_prefix_of_an_unknown_form_costs_no_pause_and_is_reported():
    odd = re.sub(r"(?m)^(?=.)", "INFO ~ ", CLEAN)
    assert logs.snapshot(odd).overall == logs.snapshot(CLEAN).overall
    assert (3, "other text on a line of verbose GC") in reasons(odd)


def test_a_stack_trace_inside_an_element_is_skipped_and_the_element_kept():
    text = header() + pause(1, inside='java.io.IOException: "x" <y>\n\tat Shop.<init>(Shop.java:3)\n')
    (found,) = only(Pause, events(text))
    (skipped,) = only(Skipped, events(text))
    assert found.collections[0].copying.tenured_bytes == 100
    assert (text.splitlines()[skipped.line - 1][:7], skipped.lines) == ("java.io", 2)
    assert "IOException" not in found.text


def test_output_with_no_line_end_does_not_take_the_next_tag_with_it():
    assert durations(CLEAN.replace("<exclusive-end", "working...<exclusive-end")) == [1, 2, 3]


def test_xml_from_the_application_harms_nothing():
    text = header() + pause(1, inside='<html>\n<event>\n<br>\n</sys>\n<order id="1"/>\n') + pauses(2, 2)
    assert logs.snapshot(text).overall.tenured_bytes == 200


def test_trace_records_come_before_the_pause_that_printed_them():
    kinds = [type(event).__name__ for event in events(MIXED) if isinstance(event, TraceRecord | Pause)]
    groups = " ".join(kinds).split("Pause")
    assert [group.count("SurvivalTrace") for group in groups] == [1] * 6 + [0]


def test_an_out_of_memory_error_in_a_mixed_stream_is_an_incident_with_its_dumps():
    text = CLEAN + (
        'JVMDUMP039I Processing dump event "systhrow", detail "java/lang/OutOfMemoryError"'
        " at 2026/03/01 12:00:04 - please wait.\nJVMDUMP010I Java dump written to /srv/javacore.1.txt\n"
        "JVMDUMP010I Heap dump written to /srv/heapdump.1.phd\n"
    )
    found = logs.snapshot(text)
    ((at, incident),) = found.incidents
    assert isinstance(incident, Incident)
    assert (found.clock.time(at), incident.kind) == ("12:00:04", "out-of-memory")
    assert incident.paths == ("/srv/javacore.1.txt", "/srv/heapdump.1.phd")
    assert found.window[1] == at


def test_a_quiet_stream_gives_up_a_pause_that_lacks_only_its_line_end():
    reader = StreamReader("input")
    assert len(only(Pause, reader.feed(CLEAN.rstrip().encode()))) == 2
    assert len(only(Pause, reader.flush())) == 1
    assert only(Skipped, reader.feed(b"\n\nhello\n") + reader.finish())[0].line == CLEAN.count("\n") + 1


def test_a_stream_that_goes_quiet_in_mid_pause_loses_nothing():
    reader, data = StreamReader("input"), CLEAN.encode()
    found = reader.feed(data[:-300]) + reader.flush() + reader.feed(data[-300:]) + reader.finish()
    assert only(Pause, found) == only(Pause, events(data))


def test_invalid_utf8_and_control_characters_cost_only_themselves():
    data = (header() + pause(1, thread="a#b&#9;&lt;\x1b")).encode().replace(b"#b", b"\xe6\xb3")
    assert only(Pause, events(data))[0].safepoint.last_thread == "a\ufffd\t<\x1b"


def test_a_long_line_is_skipped_and_an_endless_one_refused():
    assert reasons(CLEAN + "x" * (2 << 20) + "\n") == [(CLEAN.count("\n") + 1, "a line of more than 1 MiB")]
    reader = StreamReader("gc.xml")
    with pytest.raises(TgcviewError, match=r"gc\.xml has a line of more than 16 MiB"):
        for _ in range(17):
            reader.feed(b"x" * (1 << 20))


@pytest.mark.parametrize("tag", ["<a>\n", "<a>", '<mem type="x">\n'])
def test_deep_nesting_is_refused(tag):
    with pytest.raises(TgcviewError, match="nested more than 10,000 deep"):
        events(header() + '<gc-start id="2">\n' + tag * 20_000 + "\n")


def test_a_pause_without_end_is_refused():
    with pytest.raises(TgcviewError, match="more than 20,000 tags"):
        events(header() + '<af-end id="2" />\n' * 30_000)


def test_a_header_with_no_collection_still_says_who_the_vm_is():
    (vm,) = events(header(arguments=["-Dapp.password=hunter2"]))
    assert isinstance(vm, VmInfo)
    assert (vm.policy, vm.max_heap_bytes, vm.version) == ("gencon", 64 << 20, "test")
    assert vm.arguments[0].startswith("-Dapp.password=")
    assert "hunter2" not in vm.arguments[0]


def test_reading_without_detail_gives_the_same_figures():
    data = sample("gencon.xml")
    reader = StreamReader("input", detail=False)
    brief, full = only(Pause, reader.feed(data) + reader.finish()), only(Pause, events(data))

    def core(found):
        return [
            (p.time_s, p.cause, [(c.after, c.before.used_bytes, c.copying) for c in p.collections])
            for p in found
        ]

    assert core(brief) == core(full)
    assert only(Work, events(data))


def test_a_stanza_once_seen_on_its_own_still_joins_its_pause_the_next_time():
    headless = pause(1)[pause(1).index("<gc-start") :]
    events(headless[: headless.index("<allocation-stats")])
    (found,) = only(Pause, events(headless))
    assert found.collections[0].before.free_bytes == 1000


def test_a_hole_that_joins_the_start_of_one_pause_to_the_end_of_another_is_reported():
    text = pauses(1, 1).partition("<gc-op")[0] + "<gc-op" + pauses(4, 4).partition("<gc-op")[2]
    assert [(line, reason[:34]) for line, reason in reasons(text)] == [
        (text.count("\n") - 1, "a pause's start and end do not fit")
    ]
