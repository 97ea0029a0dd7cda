"""The agent's list of static fields, applied to a portable heap dump."""

import mmap

import pytest

from tests.heap.made_dumps import phd
from tgcview.formats.heapdump import read_phd
from tgcview.heap.summary import summarise

ENTRIES = b"7\tLapp/Audit;\t[Lapp/Entry;\tENTRIES\n"


def field_of_the_array(statics, hashed):
    data = phd()
    if hashed:
        # The array's record gets the flag for a hash, and the hash 7 after its class.
        at = data.index(b"\x08\xa0")
        data = data[:at] + b"\x08\xa2" + data[at + 2 : at + 14] + (7).to_bytes(4) + data[at + 14 :]
    with mmap.mmap(-1, len(data)) as mapped:
        mapped.write(data)
        graph = read_phd(mapped, lambda _: None, 1000, statics).graph
    return max(summarise(graph, 0).groups, key=lambda each: each.retained_bytes).field


@pytest.mark.parametrize(
    ("statics", "hashed", "field"),
    [
        (ENTRIES + b"8\tLapp/Audit;\t[Lapp/Entry;\tOTHERS\n", True, "Audit.ENTRIES"),
        (ENTRIES, False, "Audit.ENTRIES"),
        (ENTRIES + b"8\tLapp/Audit;\t[Lapp/Entry;\tOTHERS\n", False, "Audit (static)"),
        (b"7\tLapp/Entry;\t[Lapp/Entry;\tALL\n", True, "Audit (static)"),
        (b"\xff\0\n" + ENTRIES[:-3], True, "Audit (static)"),
    ],
    ids=["by hash", "by class", "ambiguous", "another class's", "cut short"],
)
def test_a_field_is_named_by_its_values_hash_or_else_by_its_class_if_that_is_certain(statics, hashed, field):
    assert field_of_the_array(statics, hashed) == field
