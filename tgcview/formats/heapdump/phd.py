"""OpenJ9's portable heap dump, PHD, as a graph. It has no roots and no names of fields."""

import mmap
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tgcview.errors import TgcviewError
from tgcview.formats.heapdump import PHD_MAGIC
from tgcview.formats.heapdump import phd_scan as scan
from tgcview.formats.heapdump.common import (
    CLASS,
    CUT_SHORT,
    MAX_CLASSES,
    Damaged,
    ReadHeap,
    check_size,
    class_name,
    release,
    simple,
)
from tgcview.formats.heapdump.phd_statics import StaticNames
from tgcview.heap.addresses import AddressIndex
from tgcview.heap.graph import THREAD, WORD, Column, Graph, ObjectType, Progress, Roots
from tgcview.heap.kinds import JDK

_PIECE = 1 << 19
_BASIC = {"boolean": 1, "char": 2, "float": 4, "double": 8, "byte": 1, "short": 2, "int": 4, "long": 8}
_SMALLEST_BYTES = 16
_FIRST_PASS = 0.3
_MAX_DEPTH = 200
NO_NAMES = "A portable heap dump has no roots and no names of fields, so paths go by classes."
ONLY_STATICS = "A portable heap dump has no roots and no names of fields. The agent named the static ones."
_NO_CLASSES = "Classes come last in such a dump, so some objects have no class, and count as 16 bytes."


class _Header(NamedTuple):
    start: int
    word: int
    all_hashed: int
    sized: int


class _Piece(NamedTuple):
    addresses: Column
    classes: Column
    kinds: Column
    sizes: Column
    hashes: Column
    ends: Column
    raw: Column


class _Class(NamedTuple):
    number: int
    """Of its own object."""
    address: int
    superclass: int
    name: str
    instance_bytes: int


class _Pass:
    def __init__(self, data: mmap.mmap, header: _Header, longest: int | None = None) -> None:
        """With `longest`, the most references in one object, it also gives the references."""
        self._data, self._header = data, header
        self._raw = np.empty(0 if longest is None else _PIECE + longest, np.int64)
        self.state = np.zeros(scan.STATE_SIZE, np.int64)
        self.state[scan.AT], self.outcome = header.start, scan.MORE

    def pieces(self, view: memoryview) -> Iterator[_Piece]:
        """Each is valid until the next."""
        state, total = self.state, len(view)
        columns = [*np.empty((5, _PIECE // 2 + 1), np.int64), np.empty(_PIECE // 2 + 1, np.uint32)]
        while self.outcome == scan.MORE and (at := state.item(scan.AT)) < total:
            buffers = (each.data for each in (state, *columns, self._raw))
            self.outcome = scan.records(view, min(total, at + _PIECE), *self._header[1:], *buffers)
            if self.outcome == scan.UNKNOWN_TAG:
                raise Damaged("a record of an unknown type", state.item(scan.AT))
            release(self._data, at, state.item(scan.AT))
            filled = (each[: state[scan.OBJECTS]] for each in columns)
            yield _Piece._make([*filled, self._raw[: state[scan.REFERENCES]]])


def read(data: mmap.mmap, progress: Progress, most_objects: int, statics: bytes = b"") -> ReadHeap:
    """`statics` is what the agent wrote just before the dump."""
    header, names = _header(data), StaticNames(statics)
    first, addresses, references = _Pass(data, header), bytearray(), 0
    classes: list[_Class] = []
    with memoryview(data) as view:
        for piece in first.pieces(view):
            for place in np.flatnonzero(piece.kinds == scan.CLASS).tolist():
                classes.append(_class(data, header, piece, place, len(addresses) // 8))
            names.note_hashes(piece.hashes, len(addresses) // 8)
            addresses += piece.addresses.data
            references += first.state.item(scan.REFERENCES)
            check_size(len(addresses) // 8, references, most_objects)
            if len(classes) > MAX_CLASSES:
                raise TgcviewError(f"has over {MAX_CLASSES:,} classes.")
            progress(_FIRST_PASS * first.state[scan.AT] / len(data))
        complete, at = first.outcome == scan.ENDED, first.state.item(scan.AT)
        # A count that is too high looks like a cut, but a cut seldom falls after the byte that ends a dump.
        if (complete and len(data) - at > 64) or (
            first.outcome == scan.CUT and data[-1] == 3 and len(data) - at > 1 << 16
        ):
            raise Damaged("an end in mid-file" if complete else "a count that leads out of the file", at)
        if not addresses:
            raise TgcviewError("is a heap dump that ends before its first object.")
        count, index = len(addresses) // 8, AddressIndex(np.frombuffer(addresses, np.int64))
        graph = Graph(
            _types(classes),
            np.empty(count, np.int32),
            np.empty(count, np.uint32),
            np.zeros(count + 1, np.uint32),
            np.empty(references + count, np.int32),
            np.zeros(references + count, np.uint16),
        )
        second = _Pass(data, header, first.state.item(scan.LONGEST))
        _fill(graph, second.pieces(view), classes, index, header, progress)
    _add_roots(graph, classes)
    named = names.apply(graph, [(each.number, each.name) for each in classes])
    lacks = ONLY_STATICS if named else NO_NAMES
    remarks = (lacks,) if complete else (CUT_SHORT, _NO_CLASSES, lacks)
    return ReadHeap(graph, "openj9", None, remarks, complete)


def _header(data: mmap.mmap) -> _Header:
    at = len(PHD_MAGIC)
    version, flags = int.from_bytes(data[at : at + 4]), int.from_bytes(data[at + 4 : at + 8])
    if data[:at] != PHD_MAGIC or data[at + 8 : at + 9] != b"\1" or not 4 <= version <= 6:
        raise Damaged("a header that is cut short, or of a version other than 4 to 6", at)
    at += 9
    for _ in range(8):
        tag = data[at : at + 1]
        at += 3 + int.from_bytes(data[at + 1 : at + 3]) if tag == b"\4" else {b"\1": 9, b"\3": 1}.get(tag, 0)
    if data[at : at + 2] != b"\2\2":
        raise Damaged("a header that does not end", at)
    return _Header(at + 2, 8 if flags & 1 else 4, flags >> 1 & 1, int(version >= 6))


def _class(data: mmap.mmap, header: _Header, piece: _Piece, place: int, first: int) -> _Class:
    at = piece.classes.item(place) + header.word
    name = class_name(data[at + 2 : at + 2 + int.from_bytes(data[at : at + 2])])
    superclass = int.from_bytes(data[at - header.word : at])
    return _Class(first + place, piece.addresses.item(place), superclass, name, piece.sizes.item(place))


def _types(classes: list[_Class]) -> list[ObjectType]:
    """For each kind of record in turn, one for each class and one for a missing class; then the primitive arrays."""
    names = [*(each.name for each in classes), "(unknown)"]
    by_address = {each.address: each for each in classes}
    return [
        *(ObjectType(each.name, extends=_extends(each, by_address)) for each in classes),
        ObjectType(names[-1]),
        *(ObjectType(CLASS, (f"{simple(name)} (static)",), True) for name in names),
        *(ObjectType(f"{name}[]") for name in names),
        *(ObjectType(f"{name}[]") for name in _BASIC),
    ]


def _lineage(each: _Class | None, by_address: dict[int, _Class]) -> Iterator[str]:
    """Its name, and those of its superclasses."""
    for _ in range(_MAX_DEPTH):
        if each is None:
            return
        yield each.name
        each = by_address.get(each.superclass)


def _extends(each: _Class, by_address: dict[int, _Class]) -> str:
    found = next((name for name in _lineage(each, by_address) if name.startswith(JDK)), "")
    return "" if found == each.name else found


def _copied(classes: list[_Class]) -> Column:
    """Which classes several loaders have. Those may be ones that leak."""
    copies = Counter(each.name for each in classes)
    return np.array([copies[each.name] > 1 for each in classes], np.bool_)


def _fill(
    graph: Graph,
    pieces: Iterator[_Piece],
    classes: list[_Class],
    index: AddressIndex,
    header: _Header,
    progress: Progress,
) -> None:
    by_address, row = AddressIndex(np.array([each.address for each in classes], np.int64)), len(classes) + 1
    own_bytes = next((each.instance_bytes for each in classes if each.name == CLASS), 0)
    instance_bytes = np.array([*(each.instance_bytes for each in classes), 0], np.int64)
    widths = np.array([0, 0, header.word, *_BASIC.values()])
    copied = np.append(_copied(classes), False)
    first = count = 0
    for addresses, class_addresses, kinds, sizes, _, ends, raw in pieces:
        part = slice(first, first + len(kinds))
        known = by_address.find(np.where(kinds == scan.CLASS, addresses, class_addresses)) % row
        graph.type_of[part] = np.where(
            kinds < scan.VALUES, kinds * row + known, 3 * row + kinds - scan.VALUES
        )
        arrays = sizes if header.sized else 2 * header.word + sizes.clip(0, 1 << 31) * widths[kinds]
        size = np.where(
            kinds == scan.INSTANCE, instance_bytes[known], np.where(kinds == scan.CLASS, own_bytes, arrays)
        )
        graph.words[part] = (np.maximum(size, _SMALLEST_BYTES) + WORD - 1) // WORD
        # An instance holds its class, and so its loader. That matters only where the class is no root.
        linked = (kinds == scan.INSTANCE) & copied[known]
        raw = np.insert(raw, ends[linked].astype(np.intp), class_addresses[linked])
        graph.starts[first + 1 : part.stop + 1] = ends + linked.cumsum() + count
        index.find(raw, graph.targets[count : count + len(raw)])
        first, count = part.stop, count + len(raw)
        progress(_FIRST_PASS + (1 - _FIRST_PASS) * first / len(graph))
    graph.targets, graph.slots = graph.targets[:count], graph.slots[:count]


def _add_roots(graph: Graph, classes: list[_Class]) -> None:
    lasting = np.array([each.number for each in classes], np.int32)[~_copied(classes)]
    threads = np.flatnonzero(_descends(graph, classes, "java.lang.Thread")[graph.type_of])
    graph.root_labels = ["a class", THREAD]
    labels = np.repeat(np.array([0, 1], np.uint16), [len(lasting), len(threads)])
    graph.roots = Roots(np.concatenate([lasting, threads]), labels)
    # A reference's first slot is its referent. Once that is cleared, the dump leaves it out.
    weak = _descends(graph, classes, "java.lang.ref.Reference")
    weak &= np.array([not each.name.endswith("ThreadLocalMap$Entry") for each in graph.types])
    holders = np.flatnonzero(weak[graph.type_of])
    slots = graph.starts[holders][graph.starts[holders] < graph.starts[holders + 1]]
    slots = slots[graph.targets[slots] >= 0]
    slots = slots[
        ~_descends(graph, classes, "java.lang.ref.ReferenceQueue")[graph.type_of[graph.targets[slots]]]
    ]
    graph.weakly_held, graph.targets[slots] = graph.targets[slots], -1


def _descends(graph: Graph, classes: list[_Class], name: str) -> Column:
    """By type."""
    by_address = {each.address: each for each in classes}
    found = np.zeros(len(graph.types), np.bool_)
    found[: len(classes)] = [name in _lineage(each, by_address) for each in classes]
    return found
