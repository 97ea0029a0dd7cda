import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tgcview import units
from tgcview.widgets.blocks import (
    Bar,
    Bars,
    Chart,
    Columns,
    Figure,
    Figures,
    Node,
    Note,
    Series,
    Table,
    Tree,
    Verbatim,
)
from tgcview.widgets.draw import plain

text = st.text("ab 注\x1b\n\u202e[é", max_size=40)
amount = st.floats(0, 1e19)
points = st.lists(st.none() | st.tuples(st.floats(-5, 15), amount), max_size=8).map(
    lambda found: sorted(found, key=lambda point: point[0] if point else 5)
)
leaf = st.builds(Node, text, amount, st.tuples(text))
block = st.one_of(
    st.builds(Figures, st.lists(st.builds(Figure, text, text), max_size=5)),
    st.builds(Bars, text, st.lists(st.builds(Bar, text, amount, text, whole=st.none() | amount), max_size=5)),
    st.builds(Columns, text, st.lists(st.none() | amount, max_size=99), text),
    st.builds(
        Columns, text, st.lists(amount, min_size=9, max_size=9), text, st.lists(text, min_size=9, max_size=9)
    ),
    st.builds(Table, text, st.tuples(text, text, text), st.lists(st.tuples(text, text, text), max_size=4)),
    st.builds(
        Tree,
        st.tuples(text, text),
        st.lists(st.builds(Node, text, amount, st.tuples(text), st.lists(leaf, max_size=3)), max_size=3),
    ),
    st.builds(Note, text),
    st.builds(Verbatim, text, text),
    st.builds(
        Chart,
        st.lists(
            st.builds(
                Series, text, points, st.just("first"), st.sampled_from([None, "•"]), sample=st.just("--")
            ),
            max_size=2,
        ),
        st.just(0),
        st.sampled_from([0, 10]),
        st.sampled_from(["bytes", "ms"]),
        st.just(["12:00:00"] * 5),
        decades=st.sampled_from([0, 2]),
    ),
)


@given(st.lists(block, max_size=4), st.integers(0, 130), st.integers(0, 30))
def test_whatever_is_drawn_stays_in_its_room_and_holds_no_control_character(blocks, width, height):
    drawn = plain(blocks, width, height)
    assert len(drawn.split("\n")) <= max(1, height)
    assert max(map(cell_len, drawn.split("\n"))) <= width
    assert not {"\x1b", "\u202e"} & set(drawn)


def test_bars_are_in_proportion_and_say_when_some_were_left_out():
    bars = Bars("T", [Bar("a", 10, "x"), Bar("b", 5, "y"), Bar("c", 1, "z")])
    assert plain([bars], 14, 3) == "T  1 not shown\na ━━━━━━━━━━ x\nb ━━━━━      y"


def test_a_history_that_is_too_long_keeps_its_peak():
    assert plain([Columns("T", [1] * 500 + [8] + [1] * 499, "")], 10, 2).split("\n")[1] == "▁▁▁▁▁█▁▁▁▁"


def test_marks_sit_at_their_time_and_height():
    chart = Chart(
        [Series("", [(0, 1), (5, 10), (10, 100)], "first", "•")],
        0,
        10,
        "ms",
        ["a", "b"],
        decades=2,
        legend=False,
    )
    assert plain([chart], 18, 6).split("\n") == [
        "100 ms┤          •",
        "      │",
        " 10 ms┤     •",
        "      │",
        " ≤1 ms┤•",
        "       a         b",
    ]


def test_a_line_breaks_at_a_gap():
    chart = Chart([Series("", [(0, 4), (2, 4), None, (8, 4), (10, 4)], "first")], 0, 10, "ms", ["a", "b"])
    assert plain([chart], 15, 4).split("\n")[0] == "4 ms┤⠉⠉⠁    ⠈⠉⠉"


def test_a_tree_with_little_room_shows_its_heaviest_branch():
    heavy = Node("heavy", 9, ["9"], [Node("cause", 8, ["8"])])
    tree = Tree(["Name", "N"], [Node("all", 10, ["10"], [Node("light", 1, ["1"]), heavy])])
    assert [line.strip(" ▾").split()[0] for line in plain([tree], 24, 4).split("\n")] == [
        "Name",
        "all",
        "heavy",
        "cause",
    ]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (units.size(None), "–"),
        (units.size(1023), "1.00 KiB"),
        (units.size(64 << 20), "64 MiB"),
        (units.change(-1536), "−1.50 KiB"),
        (units.millis(0.0421), "0.042 ms"),
        (units.millis(999.7), "1.00 s"),
        (units.span(119.7), "2m00s"),
        (units.span(200_000), "2d07h"),
        (units.percent(0.001), "<0.01%"),
        (units.share(1, 0), "–"),
    ],
)
def test_units(written, expected):
    assert written == expected


def test_a_later_line_keeps_the_dots_of_one_that_shares_its_cells():
    def row(*levels):
        series = [Series("", [(0, level), (1, level)], "first") for level in levels]
        return set(plain([Chart(series, 0, 1, "ms", (), top=100)], 30, 4).splitlines()[2][-5:])

    assert (row(0), row(18), row(18, 0)) == ({"⣀"}, {"⠒"}, {"⣒"})


@pytest.mark.parametrize(("width", "times"), [(36, 0), (56, 2), (76, 1)])
def test_gauges_say_what_they_are_out_of_where_there_is_room(width, times):
    rows = [Bar(name, 2, "2.01 / 8.62 MiB", whole=8) for name in ("young", "old")]
    drawn = plain([Bars("", rows, "committed")], width)
    assert (drawn.count("2.01 / 8.62 MiB"), drawn.count("MiB committed")) == (2, times)
