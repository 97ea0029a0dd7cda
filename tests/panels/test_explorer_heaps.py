from hypothesis import given
from hypothesis import strategies as st

from tgcview.analysis.snapshot import Snapshot
from tgcview.events.heap_contents import TOP, ClassSize, HeapContents, ObjectGroup
from tgcview.events.vm import ClassCount, ClassHistogram
from tgcview.panels.explorer import classes, dominators, holders, paths
from tgcview.panels.explorer.browsed import BrowsedHeap
from tgcview.panels.explorer.columns import Layout
from tgcview.widgets.draw import plain
from tgcview.widgets.line import length, text_of

MIB = 1 << 20


def heap_of(*groups, time_s=0, floor_bytes=0):
    held = sum(each.retained_bytes for each in groups if each.parent == TOP)
    sizes = tuple(ClassSize(g.class_name, g.objects, g.own_bytes, g.retained_bytes) for g in groups)
    return HeapContents(time_s, len(groups), held, held, sizes, groups, floor_bytes)


def chain(names):
    return heap_of(
        *(ObjectGroup(n - 1, n - 1, name, name, 1, 8, 8 * (len(names) - n)) for n, name in enumerate(names))
    )


def test_a_long_path_keeps_the_holders_name_and_then_its_ends():
    path = ("a thread", "Server.hosts", "HashMap", "Manager.sessions", "ConcurrentHashMap", "9 × Session")
    assert [" → ".join(holders.shortened(path, "Manager.sessions", width)) for width in (99, 50, 40, 9)] == [
        " → ".join(path),
        "a thread → … → Manager.sessions → … → 9 × Session",
        "… → Manager.sessions → … → 9 × Session",
        "… → Manager.sessions → …",
    ]


def test_a_holder_inside_another_is_not_counted_twice():
    def nested(inner_mib):
        return heap_of(
            ObjectGroup(TOP, TOP, "App.ALL", "app.App", 1, 10 * MIB, (10 + inner_mib) * MIB),
            ObjectGroup(0, 0, "App.jobs", "java.util.ArrayList", 1, inner_mib * MIB, inner_mib * MIB),
        )

    rows = BrowsedHeap(nested(30), nested(20), frozenset()).holders
    assert [(row.size_bytes // MIB, row.gain_bytes // MIB) for row in rows] == [(30, 10), (10, 0)]


def test_a_group_that_the_earlier_summary_may_have_left_out_did_not_grow_from_nothing():
    new = ObjectGroup(TOP, TOP, "A.b", "app.B", 1, 500, 500)
    assert BrowsedHeap(heap_of(new), heap_of(floor_bytes=400), frozenset()).gains == [100]


def test_the_insides_of_collections_and_strings_lead_to_their_owners():
    names = ("java.util.HashMap", "java.util.TreeMap", "java.lang.String", "java.util.ArrayList")
    heap = BrowsedHeap(chain(names), None, frozenset())
    insides = (
        "java.util.HashMap$Node",
        "java.util.TreeMap$Entry",
        "byte[]",
        "java.lang.Object[]",
        "app.Gone",
    )
    assert [paths.groups_of(heap, name) for name in insides] == [[0], [1], [2], [3], []]


def test_a_histogram_that_is_later_than_the_dump_gives_the_classes():
    readings = {HeapContents: (chain(["app.A"]),)}
    assert classes.class_sizes(Snapshot(readings=readings)).rows[0].retained_bytes == 8
    readings[ClassHistogram] = (ClassHistogram(5, (ClassCount("app.B", 1, 16),), 1, 16, True),)
    assert [row.name for row in classes.class_sizes(Snapshot(readings=readings)).rows] == ["app.B"]


def test_a_tree_two_thousand_deep_is_drawn_and_its_path_fits():
    contents = chain([f"app.Link{n}" for n in range(2000)])
    heap = BrowsedHeap(contents, None, frozenset())
    deepest = dominators.branches(heap, lambda _: True, [0])[-1]
    assert "⋮1999" in text_of([dominators.draw_branch(heap, deepest, Layout(heap, 76))])
    lines = text_of(paths.draw_path(heap, 1999, 76, 7)).splitlines()
    assert (len(lines), lines[2].strip()) == (7, "⋮ 1,995 more steps")
    assert "Link23" in plain(dominators.build(Snapshot(readings={HeapContents: (contents,)})).overview, 200)


@given(
    names=st.lists(st.text("ab.$[漢\x1b\n\u202e", min_size=1, max_size=90), min_size=1, max_size=12),
    width=st.integers(20, 200),
)
def test_any_name_stays_text_within_the_width(names, width):
    heap = BrowsedHeap(chain(names), chain(names[:1]), frozenset())
    for line in [
        *holders.draw_rows(heap, width),
        *dominators.draw_inside(heap, 0, width, 20),
        *paths.draw_path(heap, len(names) - 1, width, 8),
        *paths.draw_class_paths(heap, names[-1], width, 30),
    ]:
        assert length(line) <= width
        assert not {"\x1b", "\n", "\u202e"} & set("".join(text for text, _ in line))
