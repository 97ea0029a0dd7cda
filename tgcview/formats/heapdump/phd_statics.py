"""Names the static references in a portable heap dump, from the list that native/statics.c writes."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tgcview.formats.heapdump.common import CLASS, class_name, simple, text
from tgcview.heap.graph import NO_SLOT, Column, Graph

_LINE = re.compile(rb"^(\d{1,10})\tL([^\t\n]+);\t(?:L([^\t\n]+);|(\[[^\t\n]+))\t([^\t\n]+)\n", re.MULTILINE)


class _Field(NamedTuple):
    label: str
    hash: int
    value_class: str


class StaticNames:
    def __init__(self, listing: bytes) -> None:
        self._by_owner: defaultdict[str, list[_Field]] = defaultdict(list)
        for code, owner, plain, array, name in _LINE.findall(listing):
            owner = class_name(owner)
            field = _Field(f"{simple(owner)}.{text(name)}", int(code), class_name(plain or array))
            self._by_owner[owner].append(field)
        codes = {field.hash for fields in self._by_owner.values() for field in fields}
        self._wanted = np.array(sorted(codes - {0}), np.int64)
        self._hash_of: dict[int, int] = {}

    def note_hashes(self, hashes: Column, first: int) -> None:
        """Those of the objects from number `first` on."""
        if len(self._wanted):
            places = np.flatnonzero(hashes)
            places = places[np.isin(hashes[places], self._wanted)]
            self._hash_of.update(zip((places + first).tolist(), hashes[places].tolist(), strict=True))

    def apply(self, graph: Graph, classes: Sequence[tuple[int, str]]) -> bool:
        """`classes` has each one's own object and its name. Returns whether any field was named."""
        named = False
        for number, owner in classes:
            if owner not in self._by_owner:
                continue
            start, end = graph.starts[number : number + 2].tolist()
            labels = self._labels(graph, graph.targets[start:end].tolist(), self._by_owner[owner])
            own_type = graph.types[graph.type_of[number]]
            # Slot 0 stays for the references that have no name, such as those to the loader and other classes.
            fields = (*own_type.fields, *dict.fromkeys(labels.values()))[:NO_SLOT]
            slots = {label: slot for slot, label in enumerate(fields)}
            for place, label in labels.items():
                graph.slots[start + place] = slots.get(label, 0)
            graph.types[graph.type_of[number]] = own_type._replace(fields=fields)
            named |= bool(labels)
        return named

    def _labels(self, graph: Graph, targets: list[int], fields: list[_Field]) -> dict[int, str]:
        """By place among a class's references."""
        by_hash = {field.hash: field.label for field in reversed(fields)}
        codes = [self._hash_of.get(target) for target in targets]
        labels = {place: by_hash[code] for place, code in enumerate(codes) if code in by_hash}
        # A field that was assigned again before the dump, as a list's head is, goes by its value's class.
        seen, known = set(codes), set(labels.values())
        lost = {(f.value_class, f.label) for f in fields if f.hash not in seen and f.label not in known}
        rivals = Counter(value_class for value_class, _ in lost)
        unnamed: defaultdict[str, list[int]] = defaultdict(list)
        for place, target in enumerate(targets if lost else ()):
            if target >= 0 and place not in labels:
                unnamed[graph.types[graph.type_of[target]].name].append(place)
        for value_class, label in lost:
            if value_class != CLASS and rivals[value_class] == len(unnamed[value_class]) == 1:
                labels[unnamed[value_class][0]] = label
        return labels
