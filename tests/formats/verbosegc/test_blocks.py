import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import logs
from tests.logs import durations, events, header, only, pause, pauses, reasons, sample
from tgcview.events.gc import Pause
from tgcview.events.trace import FreeListSummaryTrace
from tgcview.events.vm import Notice
from tgcview.formats.verbosegc.shapes import SHAPES, Shapes

GENCON = sample("gencon.xml").decode()


def without_exclusive(text):
    return re.sub(r"(?m)^.*(?:exclusive-|response-info).*\n", "", text)


def test_an_excerpt_without_its_exclusive_lines_is_timed_by_gc_end_and_says_so(tmp_path):
    found = logs.report(logs.written(tmp_path, "gc.xml", header() + without_exclusive(pauses(1, 40))))
    assert [found["summary"][f"pause_{name}"] for name in ("count", "total_ms", "max_ms")] == [40, 60, 1.5]
    assert ["timed by gc-end" in notice["text"] for notice in found["notices"]] == [True]


def test_without_exclusive_lines_the_collections_of_one_pause_stay_together():
    whole = [each for each in only(Pause, events(GENCON)) if any(c.duration_ms for c in each.collections)]
    found = only(Pause, events(without_exclusive(GENCON)))
    assert [each.cause for each in found] == [each.cause for each in whole]
    assert [each.duration_ms for each in found] == pytest.approx(
        [sum(c.duration_ms or 0 for c in each.collections) for each in whole]
    )


def test_with_only_gc_start_and_gc_end_each_collection_is_a_pause():
    text = "".join(re.findall(r"(?s)<gc-(?:start|end) .*?</gc-(?:start|end)>\n", pauses(1, 3)))
    assert durations(text) == [1.5] * 3


def test_a_pause_that_lost_only_its_start_is_one_pause_of_its_logged_length():
    twice = pause(1, 9).partition("<exclusive-end")[0] + pause(1, 9).partition("</exclusive-start>\n")[2]
    found = events(twice.partition("</exclusive-start>\n")[2])
    assert ([each.duration_ms for each in only(Pause, found)], only(Notice, found)) == ([9], [])


def test_a_log_whose_pauses_all_lack_their_end_is_not_taken_for_one_endless_pause():
    text = re.sub(r"<exclusive-end.*\n", "", pause(1)) * 1100
    assert [reason for _, reason in reasons(text)] == ["the end of this pause is missing"] * 1100


def test_a_metronome_log_whose_header_is_cut_keeps_its_heartbeats():
    text = sample("metronome.xml").decode()
    assert logs.snapshot(text.replace("</initialized>", "")).overall == logs.snapshot(text).overall


def test_a_java_6_collection_is_whole_with_another_con_inside_it():
    inner = '<con event="completed full sweep" timestamp="Jan 24 17:30:14 2014">\n<stats a="1" />\n</con>\n'
    text = (
        f'<con event="collection" timestamp="Jan 24 17:30:14 2014">\n{inner}<time totalms="7.5" />\n</con>\n'
    )
    assert (durations(text * 3), reasons(text * 3)) == ([7.5] * 3, [])


def test_a_trace_in_xml_inside_a_pause_is_left_to_its_own_grammar():
    pool = f'<memory_pool address="00A0" name="SOA" largest="64">{" 0" * 22} </memory_pool>'
    text = (
        pause(1, inside=f'<free_list_summary reason="Global GC Start">\n{pool}\n</free_list_summary>\n') * 2
    )
    assert (len(only(FreeListSummaryTrace, events(text))), durations(text), reasons(text)) == (2, [2, 2], [])


@given(st.data())
def test_a_damaged_pause_reads_the_same_whether_or_not_its_shape_was_seen_before(draw):
    text = pause(1)
    place = draw.draw(st.integers(0, len(text) - 3))
    damaged = (
        text[:place] + draw.draw(st.sampled_from(['"', "\n", "x", "-", "9" * 20, '"\n"'])) + text[place + 1 :]
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(SHAPES, True, Shapes(detail=True))
        first = events(damaged)
        patch.setitem(SHAPES, True, Shapes(detail=True))
        events(text)
        assert events(damaged) == first
