"""The roots of an HPROF file, and the names of its threads."""

import numpy as np

from tgcview.formats.heapdump.common import MAX_NAME
from tgcview.formats.heapdump.hprof_classes import Classes
from tgcview.formats.heapdump.hprof_records import Records
from tgcview.heap.addresses import AddressIndex
from tgcview.heap.graph import NO_SLOT, THREAD, Column, Graph, Roots

_ALWAYS = {0xFF: "the VM", 1: "a JNI global", 5: "a class", 8: THREAD}
_LOCAL, _FRAME = "a local variable", 3
_SYSTEM_LOADERS = ("$AppClassLoader", "$PlatformClassLoader", "$ExtClassLoader")
_INSTANCE, _VALUES = 0x21, 0x23


class RootReader:
    def __init__(self, records: Records, classes: Classes, index: AddressIndex, offsets: Column) -> None:
        self._records, self._classes, self._index, self._offsets = records, classes, index, offsets
        loaders = {each.loader for each in classes.by_id.values()}
        lasting = {
            id
            for id in loaders
            if not id or classes.names.get(self._class_of(id), "").endswith(_SYSTEM_LOADERS)
        }
        self.system_classes = {id for id, each in classes.by_id.items() if each.loader in lasting}

    def add_to(self, graph: Graph, root_offsets: list[int]) -> None:
        records, size = self._records, self._records.id_size
        tags = [(records.data[at], records.id(at + 1), at + 1 + size) for at in root_offsets]
        threads = {records.number(rest): self._thread_name(id) for tag, id, rest in tags if tag == 8}
        always: list[tuple[int, str, str | None]] = [
            (id, _ALWAYS[5], None) for id in sorted(self.system_classes)
        ]
        frames: list[tuple[int, tuple[int, str, str | None]]] = []
        for tag, id, rest in sorted(tags, key=lambda each: each[0] != 8):
            thread = threads.get(records.number(rest)) if tag in (2, 3, 4, 6, 8) else None
            if tag in _ALWAYS:
                always.append((id, _ALWAYS[tag], thread))
            elif tag == _FRAME and (method := records.method(records.number(rest), records.number(rest + 4))):
                from_outermost = records.depth(records.number(rest)) - records.number(rest + 4)
                frames.append((from_outermost, (id, f"{_LOCAL} in {method}", thread)))
            else:
                frames.append((1 << 32, (id, _LOCAL, thread)))
        graph.roots = self._numbered(graph, always)
        graph.locals = self._numbered(graph, [root for _, root in sorted(frames, key=lambda each: each[0])])

    def _numbered(self, graph: Graph, roots: list[tuple[int, str, str | None]]) -> Roots:
        first, objects = len(graph.root_labels), self._index.find([id for id, _, _ in roots])
        labels = {
            label: n
            for n, label in enumerate(list(dict.fromkeys(r[1] for r in roots))[: NO_SLOT // 3], first)
        }
        graph.root_labels += labels
        for number, (_, _, thread) in zip(objects.tolist(), roots, strict=True):
            if thread:
                graph.thread_names.setdefault(number, thread)
        numbers = np.array([labels.get(label, first) for _, label, _ in roots], np.uint16)
        return Roots(objects[objects >= 0], numbers[objects >= 0])

    def _record(self, id: int | None, tag: int) -> int | None:
        number = self._index.find([id or 0]).item(0)
        return (
            self._offsets.item(number)
            if number >= 0 and self._records.data[self._offsets[number]] == tag
            else None
        )

    def _class_of(self, id: int) -> int:
        at = self._record(id, _INSTANCE)
        return 0 if at is None else self._records.id(at + self._records.id_size + 5)

    def _value(self, id: int | None, owner: str, name: str) -> int | None:
        records, at = self._records, self._record(id, _INSTANCE)
        if at is None:
            return None
        for field in self._classes.fields.get(self._class_of(id or 0), ()):
            if (field.owner, field.name) == (owner, name):
                value = records.number(at + 2 * records.id_size + 9 + field.offset, records.width(field.kind))
                return value & (1 << 63) - 1
        return None

    def _thread_name(self, id: int) -> str | None:
        """This is the only value that is read from any object."""
        records, name = self._records, self._value(id, "java.lang.Thread", "name")
        at = self._record(self._value(name, "java.lang.String", "value") or name, _VALUES)
        if at is None:
            return None
        start, chars = at + records.id_size + 10, records.data[at + records.id_size + 9] == 5
        raw = records.data[start : start + min(MAX_NAME, records.number(start - 5) * (1 + chars))]
        codec = (
            "utf-16-be"
            if chars
            else "utf-16-le"
            if self._value(name, "java.lang.String", "coder")
            else "latin-1"
        )
        return raw.decode(codec, errors="replace")
