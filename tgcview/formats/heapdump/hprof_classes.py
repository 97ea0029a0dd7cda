"""The classes of an HPROF file: their fields, and the size that HotSpot gives their instances."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tgcview.formats.heapdump.common import CLASS, Damaged, simple
from tgcview.formats.heapdump.hprof_records import REFERENCE, ClassRecord, Records
from tgcview.heap.graph import WORD, Column, ObjectType
from tgcview.heap.kinds import JDK

_BASIC = {4: "boolean", 5: "char", 6: "float", 7: "double", 8: "byte", 9: "short", 10: "int", 11: "long"}
_WEAK = {("java.lang.ref.Reference", "referent"), ("java.lang.ref.Reference", "discovered")}
_NAMED_BY_ITS_REFERENT = "java.lang.ThreadLocal$ThreadLocalMap$Entry"
_MAX_DEPTH, _MAX_FIELDS = 200, 20_000_000


class Layout(NamedTuple):
    """In bytes."""

    array_header: int
    reference: int
    alignment: int

    @property
    def header(self) -> int:
        return min(16, self.array_header - 4)


class Field(NamedTuple):
    owner: str
    name: str
    kind: int
    offset: int
    """In the dump's record of an instance."""


class Classes:
    """Sorted by id. hprof_scan.references says how they number the graph's types."""

    def __init__(self, records: Records, offsets: list[int]) -> None:
        self._records = records
        self.by_id = {
            each.id: each for each in sorted(map(records.class_at, offsets), key=lambda each: each.id)
        }
        if len(self.by_id) < len(offsets):
            raise Damaged("a class is listed twice, as where a file holds two dumps", offsets[-1])
        self.names = {id: records.class_name(id) for id in self.by_id}
        self.fields: dict[int, list[Field]] = {}
        total = 0
        for each in self.by_id.values():
            self.fields[each.id] = list(self._fields(each))
            if (total := total + len(self.fields[each.id])) > _MAX_FIELDS:
                raise Damaged(f"its classes have over {_MAX_FIELDS:,} fields", offsets[0])

    def layout(self, alignment: int) -> Layout:
        """The dump has no sizes from the heap, but Unsafe's constants show how the VM lays objects out."""
        constants = {
            self._records.name(name): value
            for id, each in self.by_id.items()
            if self.names[id] in ("jdk.internal.misc.Unsafe", "sun.misc.Unsafe")
            for name, _, value in each.statics
            if value
        }
        header, reference = constants.get("ARRAY_BYTE_BASE_OFFSET"), constants.get("ARRAY_OBJECT_INDEX_SCALE")
        if header not in (12, 16, 20, 24) or reference not in (4, 8):
            return Layout(12 if self._records.id_size == 4 else 16, 4, WORD)
        return Layout(header, reference, alignment if WORD <= alignment <= 256 else WORD)

    def types(self) -> list[ObjectType]:
        records, names = self._records, self.names
        instances = [
            ObjectType(
                names[id],
                tuple(f"{simple(each.owner)}.{each.name}" for each in self._strong(id)),
                extends=self._extends(id),
            )
            for id in self.by_id
        ]
        own = [
            ObjectType(
                CLASS, tuple(f"{simple(names[id])}.{records.name(n)}" for n, _ in _statics(each)), True
            )
            for id, each in self.by_id.items()
        ]
        return [
            *instances,
            *own,
            *(ObjectType(f"{_BASIC[n]}[]" if n in _BASIC else "(unknown)") for n in range(12)),
        ]

    def columns(self, layout: Layout, system: set[int]) -> list[Column]:
        """The arguments of hprof_scan.references that describe the classes. `system` ones are never unloaded."""

        def words(kinds: list[int], base: int = layout.header) -> int:
            size = base + sum(layout.reference if kind == REFERENCE else 1 << (kind & 3) for kind in kinds)
            return -(-size // layout.alignment) * layout.alignment // WORD

        sizes = {id: words([each.kind for each in fields]) for id, fields in self.fields.items()}
        mirror = WORD * next((sizes[id] for id, name in self.names.items() if name == CLASS), 2)
        own = [words([kind for _, kind, _ in each.statics], mirror) for each in self.by_id.values()]
        offsets = [[each.offset for each in self._strong(id)] for id in self.by_id]
        held = [[*(value for _, value in _statics(c)), c.loader, c.superclass] for c in self.by_id.values()]
        return [
            np.array(list(self.by_id), np.int64),
            np.array([*sizes.values(), *own], np.uint32),
            np.array([*accumulate(map(len, offsets), initial=0)], np.int32),
            np.array([offset for each in offsets for offset in each], np.int32),
            np.array([id not in system for id in self.by_id], np.int32),
            np.array([*accumulate(map(len, held), initial=0)], np.int32),
            np.array([id for each in held for id in each], np.int64),
        ]

    def _extends(self, id: int) -> str:
        if self.names[id].startswith(JDK):
            return ""
        while id in self.by_id and not self.names[id].startswith(JDK):
            id = self.by_id[id].superclass
        return self.names.get(id, "")

    def _strong(self, id: int) -> list[Field]:
        weak = (
            _WEAK - {("java.lang.ref.Reference", "referent")}
            if self.names[id] == _NAMED_BY_ITS_REFERENT
            else _WEAK
        )
        return [
            each for each in self.fields[id] if each.kind == REFERENCE and (each.owner, each.name) not in weak
        ]

    def _fields(self, record: ClassRecord) -> Iterator[Field]:
        offset, each = 0, self.by_id.get(record.id)
        for _ in range(_MAX_DEPTH):
            if each is None:
                return
            for name, kind in each.fields:
                yield Field(self.names[each.id], self._records.name(name), kind, offset)
                offset += self._records.width(kind)
            each = self.by_id.get(each.superclass)
        raise Damaged("a class is its own superclass", 0)


def _statics(record: ClassRecord) -> list[tuple[int, int]]:
    return [(name, value) for name, kind, value in record.statics if kind == REFERENCE and value]
