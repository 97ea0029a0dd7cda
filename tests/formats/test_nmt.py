import pytest
from hypothesis import given
from hypothesis import strategies as st

from tgcview.errors import TgcviewError
from tgcview.formats.nmt import read_summary

SUMMARY = """
Total: reserved=1200000KB, committed=22643KB
-                 Java Heap (reserved=131072KB, committed=21504KB)
                            (mmap: reserved=131072KB, committed=21504KB, peak=131072KB)

-                     Class (reserved=1048637KB, committed=189KB)
                            (malloc=61KB tag=Class #570) (at peak)
                            (mmap: reserved=1048576KB, committed=128KB, at peak)
                            (  Metadata:   )
                            (    reserved=65536KB, committed=192KB)

-                    Thread (reserved=19518KB, committed=950KB)
                            (thread #19)
                            (stack: reserved=19456KB, committed=888KB)
                            (malloc=42KB #115) (peak=50KB #119)
                            (arena=20KB #34) (peak=51KB #32)
"""


def test_categories_hold_committed_bytes_and_their_parts():
    root = read_summary(SUMMARY)
    assert (root.bytes_deep >> 10, root.allocations_deep) == (22643, 570 + 115 + 34)
    assert [
        (c.name, c.bytes_shallow >> 10, [p.bytes_deep >> 10 for p in c.children]) for c in root.children
    ] == [
        ("Java Heap", 21504, []),
        ("Class", 0, [61, 128]),
        ("Thread", 0, [42, 20, 888]),
    ]


def test_with_tracking_off_the_message_names_the_flag():
    with pytest.raises(TgcviewError, match="-XX:NativeMemoryTracking=summary"):
        read_summary("Native memory tracking is not enabled\n")


@given(st.integers(0, len(SUMMARY)))
def test_any_part_of_a_summary_gives_a_tree_that_adds_up_or_a_message(length):
    try:
        root = read_summary(SUMMARY[:length])
    except TgcviewError as error:
        assert "no summary" in str(error)
    else:
        for category in (root, *root.children):
            assert category.bytes_deep == category.bytes_shallow + sum(
                c.bytes_deep for c in category.children
            )
