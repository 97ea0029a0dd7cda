import pytest
from hypothesis import given
from hypothesis import strategies as st

from tgcview.errors import TgcviewError
from tgcview.events.vm import ClassCount
from tgcview.formats.histogram import MAX_CLASSES, read_histogram

HOTSPOT = """\
 num     #instances         #bytes  class name (module)
-------------------------------------------------------
   1:            30           3000  [B (java.base@17.0.9)
   2:            10            400  [[Ljava.lang.String; (java.base@17.0.9)
   3:             4             96  Load$Request
Total            44           3496
"""
OPENJ9 = """\
  num   object count     total size    class name
-------------------------------------------------
    1             30           3000    [B
    2             10            400    [[Ljava.lang.String;
    3              4             96    Load$Request
Total             44           3496
"""


def read(text):
    return read_histogram(text, 1.0, live_only=True)


@pytest.mark.parametrize("text", [HOTSPOT, OPENJ9, "4711:\n" + HOTSPOT.replace("\n", "\r\n")])
def test_both_families_give_the_same_classes_as_java_source_spells_them(text):
    histogram = read(text)
    assert histogram.classes == (
        ClassCount("byte[]", 30, 3000),
        ClassCount("java.lang.String[][]", 10, 400),
        ClassCount("Load$Request", 4, 96),
    )
    assert (histogram.total_objects, histogram.total_bytes) == (44, 3496)


@pytest.mark.parametrize(
    ("text", "written", "name"),
    [
        (HOTSPOT, "Spec$adds two items$1", "Spec$adds two items$1"),
        (HOTSPOT, "Spec$adds two items$1 (shop.tests@1.0-SNAPSHOT)", "Spec$adds two items$1"),
        (HOTSPOT, "[LSpec$is empty (at first); (shop)", "Spec$is empty (at first)[]"),
        (HOTSPOT.replace(" (module)", ""), "Spec$is (empty)", "Spec$is (empty)"),
        (OPENJ9, "Spec$adds two items$1 \r", "Spec$adds two items$1"),
        (OPENJ9, "Spec$is (empty)", "Spec$is (empty)"),
    ],
)
def test_a_class_name_keeps_its_spaces_and_loses_its_module(text, written, name):
    assert read(text.replace("Load$Request", written)).classes[-1] == ClassCount(name, 4, 96)


def test_a_refusal_is_quoted_and_a_part_is_not_taken_for_the_whole():
    with pytest.raises(TgcviewError, match="GC locker is held"):
        read("GC locker is held; pre-dump GC was skipped\n")
    with pytest.raises(TgcviewError, match="cut short"):
        read(HOTSPOT[:-40])


def test_only_the_largest_classes_are_kept_but_the_totals_are_of_all():
    histogram = read("".join(f"{n}: 1 {n} C{n}\n" for n in range(1, 3001)) + "Total 3000 4501500\n")
    assert (len(histogram.classes), histogram.classes[0].name) == (MAX_CLASSES, "C3000")
    assert histogram.total_bytes == 4_501_500


@given(st.lists(st.tuples(st.sampled_from(["B", "[B", "a.L", "[La.L;"]), st.integers(0, 2**60))))
def test_a_class_that_several_loaders_have_is_one_row_and_nothing_is_lost(rows):
    total = sum(size for _, size in rows)
    histogram = read("".join(f" 1: 1 {size} {name}\n" for name, size in rows) + "Total 0 0\n")
    assert sum(found.size_bytes for found in histogram.classes) == total
    assert len(histogram.classes) == len({name for name, _ in rows})
