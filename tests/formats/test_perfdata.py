from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.perfdata import file_of
from tgcview.errors import TgcviewError
from tgcview.formats.perfdata import PerfData

words = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
counters = st.dictionaries(words, st.integers(-(2**63), 2**63 - 1) | words, max_size=8)


@given(counters, st.sampled_from("<>"))
def test_counters_read_back_in_either_byte_order(given_counters, order):
    found = PerfData().read(file_of(given_counters, order))
    assert {**found.numbers, **found.texts} == given_counters


def test_a_later_reading_has_the_new_values_and_the_new_counters():
    reader = PerfData()
    assert reader.read(file_of({"a": 1})).numbers == {"a": 1}
    assert reader.read(file_of({"a": 2})).numbers == {"a": 2}
    assert reader.read(file_of({"a": 3, "b": 4})).numbers == {"a": 3, "b": 4}


def test_an_entry_that_is_counted_but_not_written_yet_is_read_next_time():
    reader, whole = PerfData(), file_of({"a": 1, "b": 2})
    first = len(file_of({"a": 1}))
    assert reader.read(whole[:first] + bytes(len(whole) - first)).numbers == {"a": 1}
    assert reader.read(whole).numbers == {"a": 1, "b": 2}


@pytest.mark.parametrize("data", [b"", bytes(32768), file_of({"a": 1}, accessible=False)], ids=range(3))
def test_a_jvm_that_is_still_starting_has_no_counters(data):
    assert PerfData().read(data) is None


@given(counters.filter(bool), st.data())
def test_a_file_cut_short_is_refused(given_counters, data):
    whole = file_of(given_counters)
    with pytest.raises(TgcviewError):
        PerfData().read(whole[: data.draw(st.integers(1, len(whole) - 1))])


@given(counters, st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4))
def test_damage_gives_counters_or_a_message_and_never_more_than_were_there(given_counters, damage):
    data = bytearray(file_of(given_counters))
    for place, byte in damage:
        data[place % len(data)] = byte
    with suppress(TgcviewError):
        found = PerfData().read(bytes(data))
        assert found is None or len(found.numbers) + len(found.texts) <= len(given_counters)
