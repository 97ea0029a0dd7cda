"""A group keeps its history when the shortest path to it changes."""

import pytest

from tgcview.events.heap_contents import TOP, ClassSize, HeapContents, ObjectGroup
from tgcview.heap.holders import growth
from tgcview.heap.matching import earlier_groups
from tgcview.heap.paths import Tree

QUOTE_BYTES = 6000


def heap(root, quotes, field="Cart.quotes", shared=True):
    size = quotes * QUOTE_BYTES
    groups = (
        ObjectGroup(TOP, TOP, root, "web.Context", 1, 50, 50 if shared else size + 130),
        ObjectGroup(TOP if shared else 0, 0, f"{root}.next", "shop.Cart", 1, 30, size + 80),
        ObjectGroup(1, 1, field, "java.util.HashMap", 1, 50, size + 50),
        ObjectGroup(2, 2, "", "shop.Quote", quotes, size, size),
    )
    classes = (ClassSize("shop.Quote", quotes, size, size),)
    return Tree(
        HeapContents(
            time_s=0,
            objects=quotes + 3,
            size_bytes=size + 130,
            held_bytes=size + 130,
            classes=classes,
            groups=groups,
        )
    )


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("later_root", ["Tokens.all", "a JNI global"])
def test_the_gain_is_the_same_from_whichever_root_the_holder_is_reached(later_root, shared):
    (place,) = growth(heap("Tokens.all", 500), heap(later_root, 2000, shared=shared))
    assert (place.group, place.size_bytes, place.more_objects) == (2, 1500 * QUOTE_BYTES, 1500)


def test_another_field_of_the_same_class_is_not_taken_for_one_that_has_gone():
    twins = earlier_groups(heap("Tokens.all", 500), heap("a JNI global", 2000, field="Cart.orders"))
    assert [twin and twin.class_name for twin in twins] == [None, "shop.Cart", None, None]
