from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.javacores import javacore
from tgcview.errors import TgcviewError
from tgcview.events.off_heap import MAX_LOADER_CLASSES, ClassLoaders, DirectBuffers, LoaderCount
from tgcview.formats.class_loaders import read_loader_stats
from tgcview.formats.javacore import read_javacore

JAVA_11 = """\
ClassLoader         Parent              CLD*               Classes   ChunkSz   BlockSz  Type
0x000000080000ffc8  0x0000000800010318  0x00007f22082b3d50       3     20480     16296  jdk.internal.loader.ClassLoaders$AppClassLoader
0x0000000000000000  0x0000000000000000  0x00007f2208209270     878   6479872   6402536  <boot class loader>
                                                                45    121856     76504   + unsafe anonymous classes
0x000000080008b840  0x000000080000ffc8  0x00007f2208394350       1      6144      1008  OffHeap$ModuleLoader
0x000000080008b840  0x000000080000ffc8  0x00007f2208394dd0       1      6144      1008  OffHeap$ModuleLoader
Total = 4                                                      928   6634496   6497352
ChunkSz: Total size of all allocated metaspace chunks
"""  # noqa: E501
JAVA_17 = """\
0x00007ff1c707af08  0x00007ff1c707d1e8  0x00007ff24811b030       1      1792      1473  a.Loader
0x0000000000000000  0x0000000000000000  0x00007ff2480da810     875    557056     89002  <boot class loader>
                                                                 5      1920      1102   + hidden classes
Total = 2                                                      881    560768     91577
"""
quick = settings(max_examples=40, derandomize=True, deadline=None)
names = st.text("abé/$1", min_size=1, max_size=4)


def found_in(text, kind):
    return next((each for each in read_javacore(text.splitlines()).events if isinstance(each, kind)), None)


def test_hidden_classes_count_for_the_loader_above_them():
    found = read_loader_stats(JAVA_11, 0)
    assert found.counts[:2] == (
        LoaderCount("OffHeap$ModuleLoader", 2, 2, 12288),
        LoaderCount("boot loader", 1, 923, 6601728),
    )
    assert (found.loaders, found.classes) == (4, 928)


def test_the_words_that_java_17_prints_become_bytes():
    assert read_loader_stats(JAVA_17, 0).counts[1] == LoaderCount("a.Loader", 1, 1, 14336)


@pytest.mark.parametrize("text", ["", "Unknown diagnostic command", JAVA_11.partition("Total")[0]])
def test_what_is_not_a_whole_list_is_refused(text):
    with pytest.raises(TgcviewError, match="no whole list"):
        read_loader_stats(text, 0)


@quick
@given(
    st.lists(st.tuples(names, st.integers(0, 10**8)), min_size=1, max_size=60),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_list_adds_up(loaders, ending):
    rows = [f"0x{1:016x}  0x{2:016x}  0x{3:016x}  {n:6}  {1024 * n:8}  {n:8}  {name}" for name, n in loaders]
    found = read_loader_stats(ending.join([*rows, "Total = 1"]), 0)
    numbers = Counter(name for name, _ in loaders)
    assert (found.loaders, found.classes) == (len(loaders), sum(n for _, n in loaders))
    assert [each.loaders for each in found.counts] == sorted(numbers.values(), reverse=True)[
        :MAX_LOADER_CLASSES
    ]
    assert all(
        each.loaders == numbers[each.name] and each.size_bytes in (None, 1024 * each.classes)
        for each in found.counts
    )


@quick
@given(st.integers(0, len(JAVA_11)), st.text(max_size=8))
def test_damage_to_a_list_costs_at_most_one_loader(place, noise):
    try:
        found = read_loader_stats(JAVA_11[:place] + noise + JAVA_11[place:], 0)
    except TgcviewError:
        assert 0 <= place - JAVA_11.index("Total") <= len("Total = ")
    else:
        assert found.loaders >= 3


@quick
@given(st.dictionaries(names, st.integers(1, 5), max_size=5), st.sampled_from([" ", "\t\t", " \t"]))
def test_a_javacore_gives_its_loaders_as_java_spells_them(loaders, gap):
    found = found_in(javacore(loaders=loaders, globals_=3, gap=gap), ClassLoaders)
    expected = {name.replace("/", "."): count for name, count in loaders.items()}
    assert {each.name: each.loaders for each in found.counts} == {"boot loader": 1, **expected}
    assert (found.classes, found.collections) == (1350 + sum(loaders.values()), 3)


def test_a_javacore_that_is_cut_within_its_loaders_gives_none_but_keeps_its_buffers():
    text = javacore(loaders={"a/B": 9}, buffer_bytes=5000, globals_=2)[:-200]
    assert found_in(text, ClassLoaders) is None
    buffers = found_in(text, DirectBuffers)
    assert (buffers.size_bytes, buffers.count, buffers.collections) == (5184, 1, 6)
