"""Spells a chunk's threads, classes and stacks as thread dumps do."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tgcview.events.frames import GAP
from tgcview.formats.histogram import source_name
from tgcview.formats.jfr.chunk import Chunk, Value
from tgcview.formats.jfr.decoder import FrameNumbers

UNNAMED_VIRTUAL, UNKNOWN = "(virtual threads)", "(unknown)"
_MAX_NAME = 500
_NATIVE = 0x100
_HIDDEN_SUFFIX = re.compile(r"(?<=\$\$Lambda)[$+./][\w$+./]*|[+./]0x[0-9a-f]{8,}[./\d]*")
"""The number and address of a generated class differ between runs."""
_STACK_FIELDS = ("truncated", "frames", "frames[].method", "frames[].lineNumber")


class Thread(NamedTuple):
    name: str
    virtual: bool = False


class _Method(NamedTuple):
    name: str
    source: str
    has_lines: bool


_LOST = _Method("", "", has_lines=False)


class Names:
    """Each constant is decoded once, and only if a sample refers to it."""

    def __init__(self, chunk: Chunk) -> None:
        self._chunk, self._ids = chunk, chunk.metadata.ids
        self.frames: dict[str, int] = {}
        self._threads: dict[int, Thread] = {}
        self._classes: dict[int, str | None] = {}
        self._methods: dict[int, _Method | None] = {0: _LOST}
        self._stack_places = chunk.pools.get(self._ids.get("jdk.types.StackTrace"), {})
        self._layout, self._wanted = b"", (0, 0, 0, 0)
        trace = chunk.type_named("jdk.types.StackTrace")
        if trace and all(name in trace.fields for name in _STACK_FIELDS):
            truncated, frames, method, line = (trace.fields[name].place for name in _STACK_FIELDS)
            self._layout, self._wanted = trace.layout, (truncated, frames, method, line)

    def thread(self, key: int) -> Thread:
        if (thread := self._threads.get(key)) is None:
            thread = self._threads[key] = thread_of(self._constant("java.lang.Thread", key))
        return thread

    def class_name(self, key: int) -> str | None:
        if key not in self._classes:
            found = self._constant("java.lang.Class", key)
            name = found.text("name") if found else None
            self._classes[key] = name and _HIDDEN_SUFFIX.sub(
                "", source_name(name[:_MAX_NAME].replace("/", "."))
            )
        return self._classes[key]

    def stacks(self, keys: Iterable[int]) -> dict[int, tuple[int, ...]]:
        """As indexes into `frames`."""
        decoder, numbers = self._chunk.decoder, FrameNumbers(self._number_of)
        stacks = dict.fromkeys(keys, tuple[int, ...]())
        for key in stacks if self._layout else ():
            if (at := self._stack_places.get(key)) is not None:
                decoder.seek(at)
                stacks[key] = decoder.stack(self._layout, self._wanted, numbers)
        return stacks

    def _number_of(self, key: int, line: int) -> int | None:
        if key not in self._methods:
            decoder = self._chunk.decoder
            at = decoder.tell()
            self._methods[key] = self._method(key)
            decoder.seek(at)
        if (method := self._methods[key]) is None:
            return None
        place = f"{method.source}:{line}" if line > 0 and method.has_lines else method.source
        return self._number(f"{method.name}({place})" if method.name else GAP)

    def _method(self, key: int) -> _Method | None:
        """None for the JVM's own hidden frames."""
        method = self._constant("jdk.types.Method", key)
        owner = method and self.class_name(method.number("type") or 0)
        if not method or not owner or not (name := method.text("name")):
            return _LOST
        if method.number("hidden"):
            return None
        native = bool((method.number("modifiers") or 0) & _NATIVE)
        # A recording has no file names. This is the one that Java's convention gives.
        source = owner.rpartition(".")[2].lstrip("$").partition("$")[0] + ".java"
        return _Method(f"{owner}.{name[:_MAX_NAME]}", "Native Method" if native else source, not native)

    def _number(self, frame: str) -> int:
        return self.frames.setdefault(frame, len(self.frames))

    def _constant(self, type_name: str, key: int) -> Value | None:
        return self._chunk.constant(self._ids.get(type_name), key)


def thread_of(thread: Value | None) -> Thread:
    if thread is None:
        return Thread(UNKNOWN)
    virtual = bool(thread.number("virtual"))
    name = thread.text("javaName") or (UNNAMED_VIRTUAL if virtual else thread.text("osName") or UNKNOWN)
    return Thread(name[:_MAX_NAME], virtual)
