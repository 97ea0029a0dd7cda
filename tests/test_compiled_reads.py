"""A compiled module remembers where a class keeps an attribute. It must still read what Python would."""

import pytest

from tgcview.events.gc import Heap

used_bytes = Heap.used_bytes.fget


def sizes(*slots):
    found = type("Sizes", (), {"__slots__": (*slots, "total_bytes", "free_bytes", "survivor_total_bytes")})()
    found.total_bytes, found.free_bytes, found.survivor_total_bytes = 100, 30, None
    return found


def test_classes_with_other_layouts_take_turns():
    holders = [Heap(10, 50), Heap(20, 50), sizes(), sizes("a"), sizes("a", "b", "z"), Heap(5, 50)]
    assert [used_bytes(each) for each in holders * 2] == [40, 30, 70, 70, 70, 45] * 2


def test_a_change_to_the_class_is_seen():
    holder = sizes()
    assert [used_bytes(holder), used_bytes(holder)] == [70, 70]
    type(holder).free_bytes = property(lambda _: 1)
    assert used_bytes(holder) == 99
    type(holder).__getattribute__ = lambda _, name: 9 if name == "total_bytes" else 2
    assert used_bytes(holder) == 5


def test_an_empty_slot_is_an_error():
    holder = sizes()
    assert used_bytes(holder) == 70
    del holder.free_bytes
    with pytest.raises(AttributeError, match="free_bytes"):
        used_bytes(holder)
