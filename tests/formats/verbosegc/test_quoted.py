"""The compiled Quoted does not cut text as the uncompiled one does, so both are held to str.split."""

import json
import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tgcview.formats.verbosegc import quoted

AS_PYTHON = runpy.run_path(str(Path(quoted.__file__).with_name("quoted.py")))["Quoted"]
both = pytest.mark.parametrize("Quoted", [quoted.Quoted, AS_PYTHON], ids=["installed", "python"])
PIECES = st.lists(st.text("01 <=\nxé\ud800😀", max_size=6), min_size=1, max_size=9)


@both
@given(PIECES)
def test_values_are_the_pieces_between_the_quotes(Quoted, pieces):
    text = Quoted('"'.join(pieces))
    assert [text.value(place) for place in range(len(pieces))] == pieces
    assert text.lines == "".join(pieces).count("\n")


@both
@given(PIECES.filter(lambda pieces: len(pieces) % 2), st.data())
def test_a_changed_piece_changes_either_the_markup_or_the_words(Quoted, pieces, draw):
    place, values = draw.draw(st.integers(0, len(pieces) - 1)), list(range(1, len(pieces), 2))
    one = Quoted('"'.join(pieces))
    other = Quoted('"'.join([*pieces[:place], pieces[place] + "7", *pieces[place + 1 :]]))
    assert (one.markup != other.markup) == (place not in values)
    assert (one.words(values) != other.words(values)) == (place in values)


@both
@given(st.integers(0, 2**63 - 1), st.integers(0, 10**15), st.integers(2, 4))
def test_numbers_are_exact(Quoted, count, digits, decimals):
    real = f"{digits // 10**decimals}.{digits % 10**decimals:0{decimals}}"
    text = Quoted(f'<a n="{count}" ms="{real}" />')
    assert (text.integer(1), text.real(3)) == (count, json.loads(real))


@both
@pytest.mark.parametrize(
    "value",
    [
        "",
        "-1",
        "007",
        "1x",
        "0x10",
        "1_0",
        "١",
        ".",
        "1.",
        "1.2.3",
        ".123",
        "01.123",
        "1,123",
        "1.1x3",
        "nan",
        str(2**63),
    ],
)
def test_what_is_not_a_figure_is_refused(Quoted, value):
    for read in (Quoted.integer, Quoted.real):
        with pytest.raises(ValueError):
            read(Quoted(f'<a n="{value}" />'), 1)
