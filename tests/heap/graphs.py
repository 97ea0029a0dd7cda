"""Graphs made to order."""

from itertools import accumulate

import numpy as np

from tgcview.heap.graph import Graph, ObjectType, Roots


def roots(objects):
    return Roots(np.array(objects, np.int32), np.zeros(len(objects), np.uint16))


def graph(edges, held, classes=None, words=None):
    """`edges` has a list of targets for each object."""
    classes = classes or [0] * len(edges)
    targets = [target for each in edges for target in each]
    return Graph(
        [ObjectType(f"app.C{n}", (f"C{n}.field",)) for n in range(max(classes) + 1)],
        np.array(classes, np.int32),
        np.array(words or [2] * len(edges), np.uint32),
        np.array([*accumulate(map(len, edges), initial=0)], np.uint32),
        np.array(targets, np.int32),
        np.zeros(len(targets), np.uint16),
        ["a root"],
        roots(held),
    )
