import ctypes
import mmap
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tgcview.sources.jvm import mappings
from tgcview.sources.jvm.mappings import Mapping
from tgcview.sources.jvm.resident import ResidentReader

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
HIGH = 0x7F00_0000_0000
RW, NONE = b"rw-p", b"---p"
quick = settings(max_examples=60, derandomize=True, deadline=None)


def laid(start, *parts):
    made = []
    for access, size in parts:
        made.append(Mapping(start, start + size, access))
        start += size
    return made


ARENAS = laid(HIGH, *[(RW, 400 * KIB), (NONE, 64 * MIB - 400 * KIB)] * 4)


@quick
@given(
    st.lists(st.tuples(st.integers(0, 2**64), st.sampled_from([b"", b"/a b/c.so (deleted)", b"[heap]"]))),
    st.binary(max_size=20),
)
def test_any_mappings_are_read_back_beside_a_damaged_line(rows, noise):
    lines = [b"%x-%x rw-p 0000a000 00:00 0    %s" % (start, start + 4096, name) for start, name in rows]
    found = mappings.read_maps(b"\n".join([*lines, noise]))
    assert found == [Mapping(start, start + 4096, RW, name, 0xA000) for start, name in rows]


@quick
@given(st.integers(4, 2000), st.integers(1, 100))
def test_a_heap_is_found_beside_a_class_space_and_arenas_of_any_size(regions, percent):
    limit = 2 * MIB * regions
    committed = max(1, regions * percent // 100) * 2 * MIB
    heap = laid(8 * GIB - limit, (RW, committed), *[(NONE, limit - committed)] * (limit > committed))
    classes = laid(GIB, (RW, 512 * KIB), (NONE, GIB - 512 * KIB))
    assert mappings.find_heap([*classes, *heap, *ARENAS], limit, committed) == (8 * GIB - limit, 8 * GIB)


def test_a_committed_heap_that_merged_with_the_class_space_ends_at_its_limit():
    merged = laid(3 * GIB, (RW, GIB + 90 * MIB), (NONE, GIB))
    assert mappings.find_heap(merged, GIB, GIB) == (3 * GIB, 4 * GIB)


@pytest.mark.parametrize("committed", [None, 40 * MIB])
def test_an_arena_is_not_taken_for_a_heap_of_its_size(committed):
    assert mappings.find_heap(ARENAS, 64 * MIB, committed) is None


def test_openj9s_heap_is_not_its_other_low_reservation():
    other = laid(0x10000, (RW, 50 * MIB), (NONE, 150 * MIB))
    heap = laid(4 * GIB - 200 * MIB, (RW, 6 * MIB), (NONE, 192 * MIB), (RW, 2 * MIB))
    assert mappings.find_heap([*other, *heap], 200 * MIB, None) == (4 * GIB - 200 * MIB, 4 * GIB)
    assert mappings.find_heap(other, None, None) is None


def test_a_stack_that_merged_with_a_buffer_counts_at_the_usual_size_and_an_arena_not_at_all():
    threads = laid(HIGH + GIB, *[(NONE, 16 * KIB), (RW, MIB)] * 3, (NONE, 16 * KIB), (RW, 51 * MIB))
    assert [end - start for start, end in mappings.stacks([*ARENAS, *threads])] == [MIB] * 4


def test_zgcs_three_views_count_once_and_without_pagemap_other_parts_are_unknown(tmp_path):
    (folder := tmp_path / "7").mkdir()
    (folder / "status").write_text(
        "VmRSS:\t 4000 kB\nRssAnon:\t 500 kB\nRssFile:\t 428 kB\nRssShmem:\t 3072 kB\n"
    )
    views = (
        f"{n << 42:x}-{(n << 42) + MIB:x} rw-s 00000000 00:01 9 /memfd:java_heap (deleted)\n"
        for n in (1, 2, 4)
    )
    (folder / "maps").write_text("".join(views))
    sample = ResidentReader(7, tmp_path).sample(0, GIB, None)
    assert (sample.total_bytes, sample.heap_bytes, sample.file_bytes) == (1952 * KIB, MIB, 428 * KIB)
    assert sample.code_bytes is None and ResidentReader(8, tmp_path).sample(0, GIB, None) is None


def test_a_heap_that_is_given_back_leaves_the_count(monkeypatch):
    with mmap.mmap(-1, 96 * MIB, mmap.MAP_PRIVATE) as heap:
        start = ctypes.addressof(ctypes.c_char.from_buffer(heap))
        monkeypatch.setattr(mappings, "find_heap", lambda *_: (start, start + 96 * MIB))
        reader, sizes = ResidentReader(os.getpid()), []
        for change in (
            lambda: heap.write(bytes(70 * MIB)),
            lambda: None,
            lambda: heap.madvise(mmap.MADV_DONTNEED),
        ):
            change()
            sizes.append(reader.sample(0, 96 * MIB, None).heap_bytes)
    # A transparent huge page makes up to 2 MiB more resident.
    assert 70 * MIB <= sizes[0] == sizes[1] <= 72 * MIB and sizes[2] == 0
