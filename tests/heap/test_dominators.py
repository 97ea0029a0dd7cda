import networkx
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.heap.graphs import graph, roots
from tgcview.heap.summary import summarise
from tgcview.heap.tree import immediate_dominators, shortest_paths

TOP = -1


@st.composite
def shapes(draw):
    count = draw(st.integers(1, 40))
    node = st.integers(0, count - 1)
    # References to the next object make the long paths on which compression matters.
    edges = [
        draw(st.lists(node | st.sampled_from([min(n + 1, count - 1), -1]), max_size=3)) for n in range(count)
    ]
    classes, words = (draw(st.lists(st.integers(low, 4), min_size=count, max_size=count)) for low in (0, 2))
    return edges, draw(st.lists(node, min_size=1, max_size=3)), classes, words


def oracle(edges, held):
    pairs = [(a, b) for a, each in enumerate(edges) for b in each if b >= 0]
    found = networkx.immediate_dominators(networkx.DiGraph([*pairs, *((TOP, root) for root in held)]), TOP)
    return {node: above for node, above in found.items() if node != TOP}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(shapes())
def test_dominators_agree_with_networkx(shape):
    edges, held, *_ = shape
    expected, found = oracle(edges, held), immediate_dominators(graph(edges, held), np.array(held))
    assert {node: found[node] for node in expected} == expected


@settings(max_examples=150, derandomize=True, deadline=None)
@given(shapes())
def test_a_class_retains_what_its_objects_dominate_and_groups_add_up(shape):
    edges, held, classes, words = shape
    above = oracle(edges, held)

    def classes_over(node):
        return set() if node == TOP else {classes[node], *classes_over(above[node])}

    heap = summarise(graph(*shape), 0)
    assert {each.name: each.retained_bytes for each in heap.classes} == {
        f"app.C{n}": 8 * sum(words[node] for node in above if n in classes_over(node)) for n in set(classes)
    }
    assert heap.held_bytes == 8 * sum(words[node] for node in above)
    assert heap.held_bytes == sum(each.own_bytes for each in heap.groups)
    assert heap.held_bytes == sum(each.retained_bytes for each in heap.groups if each.parent == TOP)


def test_a_long_chain_whose_items_are_also_in_an_array_is_one_group():
    links = 30_000
    edges = [[n + 1 if n + 1 < links else -1, links + n] for n in range(links)]
    edges += [[] for _ in range(links)] + [list(range(links, 2 * links))]
    heap = summarise(graph(edges, [0, 2 * links], [0] * links + [1] * links + [2]), 0)
    assert [each.objects for each in heap.groups if each.class_name == "app.C0"] == [links]
    assert {each.parent for each in heap.groups} == {TOP}


def test_a_local_variable_holds_only_what_nothing_else_does():
    made = graph([[1], [], [3], []], [0])
    made.locals = roots([1, 3, 2])
    assert shortest_paths(made).before.tolist() == [-2, 0, -2, 2]


def test_without_roots_a_cycle_is_held_but_a_referent_and_many_alike_orphans_are_not():
    made = graph([[1], [0], [3], [], [], *[[] for _ in range(100)]], [], [0] * 5 + [1] * 100)
    made.weakly_held = np.array([2])
    assert sorted(shortest_paths(made).order.tolist()) == [0, 1, 4]


def test_in_a_dump_that_was_cut_short_many_alike_orphans_are_not_garbage():
    made = graph([[] for _ in range(100)], [])
    made.weakly_held, made.complete = np.empty(0, np.int32), False
    (group,) = summarise(made, 0).groups
    assert (group.field, group.objects) == ("the missing part of the dump", 100)


def test_a_local_that_points_into_a_held_collection_takes_neither_its_path_nor_its_size():
    made = graph([[1], [2], [3], [], [3]], [0], [0, 1, 2, 3, 4])
    made.locals = roots([4])
    retained = {each.class_name: each.retained_bytes for each in summarise(made, 0).groups}
    assert (retained["app.C0"], retained["app.C4"]) == (4 * 16, 16)
