import pytest
from hypothesis import given
from hypothesis import strategies as st

from tgcview.analysis.snapshot import Snapshot, Status
from tgcview.events.survey import HeapMap
from tgcview.events.vm import ClassCount, ClassHistogram
from tgcview.panels import explorer
from tgcview.panels.explorer import classes, heap_map
from tgcview.widgets.draw import plain
from tgcview.widgets.line import length


def histogram(time_s, sizes, unlisted=0, live_only=True):
    entries = tuple(ClassCount(name, size // 10, size) for name, size in sizes)
    total = sum(size for _, size in sizes) + unlisted
    return ClassHistogram(time_s, entries, total // 10, total, live_only)


def of(*histograms):
    return Snapshot(Status("jvm"), readings={ClassHistogram: histograms})


def changes(*histograms):
    return {row.name: (row.growth_bytes, row.step_bytes) for row in classes.class_sizes(of(*histograms)).rows}


def test_growth_is_since_the_first_histogram_and_the_last_change_since_the_one_before():
    series = [[("A", 100), ("B", 500)], [("A", 300), ("B", 500)], [("A", 350), ("B", 400), ("C", 20)]]
    assert changes(*(histogram(n, sizes) for n, sizes in enumerate(series))) == {
        "B": (-100, -100),
        "A": (250, 50),
        "C": (20, 20),
    }


def test_one_histogram_has_no_growth_and_no_column_for_it():
    text = plain(explorer.PANE.build(of(histogram(0, [("A", 100)]))).overview, 80)
    assert text.splitlines()[-2].split() == ["Class", "Objects", "Size"]


def test_a_count_with_garbage_is_not_compared_with_one_without():
    assert changes(histogram(0, [("A", 900)], live_only=False), histogram(1, [("A", 100)])) == {
        "A": (None, None)
    }


def test_a_class_that_a_shortened_histogram_left_out_did_not_grow_from_nothing():
    found = changes(histogram(0, [("A", 90)], unlisted=200), histogram(1, [("B", 500), ("A", 90), ("C", 80)]))
    assert (found["B"][0], found["C"][0]) == (410, None)


def test_classes_of_one_name_from_several_loaders_are_added_up():
    assert changes(histogram(0, [("A", 90), ("A", 10)]), histogram(1, [("A", 90), ("A", 30)])) == {
        "A": (20, None)
    }


@pytest.mark.parametrize(("kind", "remedy"), [("jvm", "Press H"), ("log", "tgcview PID")])
def test_without_a_histogram_it_says_how_to_take_one(kind, remedy):
    content = explorer.PANE.build(Snapshot(Status(kind)))
    assert content.empty
    assert remedy in plain(content.overview, 400)


def test_a_long_name_gives_up_its_packages_first():
    name = "java.util.concurrent.ConcurrentHashMap$Node"
    assert [classes.short_name(name, width) for width in (43, 37, 28, 22)] == [
        name,
        "j.u.concurrent.ConcurrentHashMap$Node",
        "j.u.c.ConcurrentHashMap$Node",
        "ConcurrentHashMap$Node",
    ]


@given(name=st.text("ab.$[漢\x1b\n\u202e", min_size=1, max_size=150), width=st.integers(50, 200))
def test_any_class_name_stays_text_within_the_width(name, width):
    for line in classes.draw_rows([classes.Row(name, 1, 16, 16, 0, None)], width):
        assert length(line) <= width
        assert not {"\x1b", "\n"} & set("".join(text for text, _ in line))


def test_the_map_needs_no_colour():
    cells = [(255, 0, 0), (100, 0, 0), (20, 230, 0), (0, 60, 0), (150, 0, 60), (0, 0, 0)]
    lines, scale = heap_map.draw_maps([HeapMap("tenure", 6000, *map(bytes, zip(*cells, strict=True)))], 15, 1)
    assert (["".join(text for text, _ in line) for line in lines], scale) == (["tenure   ▇▃▒░×·"], 1000)
