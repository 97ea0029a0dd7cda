"""HotSpot's heap dump, HPROF, as a graph."""

import mmap

import numpy as np

from tgcview.errors import TgcviewError
from tgcview.formats.heapdump import hprof_scan as scan
from tgcview.formats.heapdump.common import (
    CUT_SHORT,
    MAX_CLASSES,
    PIECE,
    Damaged,
    ReadHeap,
    check_size,
    release,
)
from tgcview.formats.heapdump.hprof_classes import Classes
from tgcview.formats.heapdump.hprof_finalizers import add_queued
from tgcview.formats.heapdump.hprof_records import Records
from tgcview.formats.heapdump.hprof_roots import RootReader
from tgcview.heap.addresses import STEP, AddressIndex
from tgcview.heap.graph import WORD, Column, Graph, Progress

_CLASS_TAG = 0x20
_FIRST_PASS = 0.35
_MAX_ROOTS = 5_000_000
_MOST_HIDDEN_WORDS = 64
"""The VM adds fields of its own to a few classes, and pads others against false sharing."""


class _Listing:
    """What the first pass finds."""

    def __init__(self, records: Records, view: memoryview, progress: Progress, most_objects: int) -> None:
        data = records.data
        self.ids, self.offsets = bytearray(), bytearray()
        self.others: list[int] = []
        state, buffers = np.zeros(5, np.int64), np.empty((3, PIECE // 5 + 1), np.int64)
        for start, end in records.segments:
            state[scan.AT] = start
            while (at := state.item(scan.AT)) < end:
                stop = min(end, at + PIECE)
                outcome = scan.index(
                    view, end, stop, records.id_size, state.data, *(each.data for each in buffers)
                )
                self.ids += buffers[0, : state[scan.OBJECTS]].data
                self.offsets += buffers[1, : state[scan.OBJECTS]].data
                self.others += buffers[2, : state[scan.OTHERS]].tolist()
                check_size(len(self.ids) // 8, state.item(scan.REFERENCES), most_objects)
                if len(self.others) > _MAX_ROOTS + MAX_CLASSES:
                    raise TgcviewError(f"has over {_MAX_ROOTS + MAX_CLASSES:,} roots and classes.")
                release(data, at, state.item(scan.AT))
                progress(_FIRST_PASS * at / len(data))
                if outcome and not records.complete and end == len(data) and outcome == scan.PAST_THE_END:
                    break
                if outcome:
                    what = (
                        "a length that leads out of its segment"
                        if outcome == scan.PAST_THE_END
                        else "an unknown type"
                    )
                    raise Damaged(what, state.item(scan.AT))
        self.most_references, self.longest = state.item(scan.REFERENCES), state.item(scan.LONGEST)


def read(data: mmap.mmap, progress: Progress, most_objects: int) -> ReadHeap:
    records = Records(data)
    release(data, 0, len(data))
    with memoryview(data) as view:
        listing = _Listing(records, view, progress, most_objects)
        if not listing.ids:
            raise TgcviewError("is a heap dump that ends before its first object.")
        offsets, index = (
            np.frombuffer(listing.offsets, np.int64),
            AddressIndex(np.frombuffer(listing.ids, np.int64)),
        )
        classes = Classes(records, [at for at in listing.others if data[at] == _CLASS_TAG])
        roots = RootReader(records, classes, index, offsets)
        layout = classes.layout(index.alignment())
        graph = Graph(
            classes.types(),
            np.empty(len(offsets), np.int32),
            np.empty(len(offsets), np.uint32),
            np.zeros(len(offsets) + 1, np.uint32),
            np.empty(listing.most_references, np.int32),
            np.empty(listing.most_references, np.uint16),
        )
        roots.add_to(graph, [at for at in listing.others if data[at] != _CLASS_TAG])
        release(data, 0, len(data))
        described = [np.array(layout, np.int64), *classes.columns(layout, roots.system_classes)]
        _fill(graph, records, view, offsets, index, described, listing.longest, progress)
    add_queued(graph, records, classes, index, offsets)
    _add_hidden_fields(graph, index, 2 * len(classes.by_id))
    if not records.complete:
        # Most releases write the roots last.
        graph.weakly_held = np.empty(0, np.int32)
    return ReadHeap(
        graph, "hotspot", records.utc_s, () if records.complete else (CUT_SHORT,), records.complete
    )


def _fill(
    graph: Graph,
    records: Records,
    view: memoryview,
    offsets: Column,
    index: AddressIndex,
    described: list[Column],
    longest: int,
    progress: Progress,
) -> None:
    raw, cache = np.empty(PIECE // records.id_size + 2 * longest, np.int64), np.zeros(1 << 16, np.int32)
    first = count = 0
    while first < len(offsets):
        last = int(offsets.searchsorted(offsets[first] + PIECE))
        ends = graph.starts[first + 1 : last + 1]
        columns = (
            *described,
            cache,
            graph.type_of[first:last],
            graph.words[first:last],
            ends,
            raw,
            graph.slots[count:],
        )
        added = scan.references(
            view, records.id_size, offsets[first:last].data, *(each.data for each in columns)
        )
        index.find(raw[:added], graph.targets[count : count + added])
        ends += np.uint32(count)
        release(records.data, offsets.item(first), offsets.item(last) if last < len(offsets) else len(view))
        first, count = last, count + added
        progress(_FIRST_PASS + (1 - _FIRST_PASS) * first / len(offsets))
    graph.targets, graph.slots = graph.targets[:count], graph.slots[:count]


def _add_hidden_fields(graph: Graph, index: AddressIndex, class_types: int) -> None:
    """Where objects lie side by side, the least distance to the next shows an instance's true size."""
    least, adjacent = np.full(len(graph.types), _MOST_HIDDEN_WORDS + 1, np.int64), 0
    for objects, gaps in index.gaps():
        spare = gaps // WORD - graph.words[objects]
        adjacent += int(np.count_nonzero(spare == 0))
        np.minimum.at(least, graph.type_of[objects], spare)
    fixed = [n < class_types and not each.name.endswith("[]") for n, each in enumerate(graph.types)]
    hidden = np.where(np.array(fixed) & (least > 0) & (least <= _MOST_HIDDEN_WORDS), least, 0).astype(
        np.uint32
    )
    if adjacent > 0.8 * len(graph):
        for first in range(0, len(graph), STEP):
            graph.words[first : first + STEP] += hidden[graph.type_of[first : first + STEP]]
