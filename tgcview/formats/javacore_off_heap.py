"""A javacore's class loaders and direct buffers, with the collections that could have freed them."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from tgcview.events.base import Event
from tgcview.events.off_heap import DirectBuffers
from tgcview.events.vm import MemorySample, category_named
from tgcview.formats.class_loaders import LoaderTally

_START = re.compile(r"(\w+) start: globalcount=(\d{1,20})(?: scavengecount=(\d{1,20}))?", re.A)
_UNLOADED = re.compile(r"classloadersunloaded=(\d{1,20})", re.A)
_AFTER_THE_LOADERS = ("1CLTEXTCLLIB", "1CLTEXTCLLOD")


class JavacoreOffHeap:
    def __init__(self) -> None:
        self._tally = LoaderTally()
        self._loaders_ended = False
        self._globals = self._scavenges = self._partials = 0
        self._freed: int | None = None

    def feed(self, line: str) -> None:
        if line.startswith(("3CLTEXT", "2CLTEXTCLLOAD ", "2CLTEXTJ9")):
            return
        # Older releases put tabs after these tags.
        tag, text, *_ = *line.strip(" \t\r\ufeff").split(maxsplit=1), "", ""
        if tag == "3STHSTTYPE":
            self._history_row(text[:200])
        elif tag in _AFTER_THE_LOADERS:
            self._loaders_ended = True
        elif not self._loaders_ended:
            self._tally.add_javacore_row(tag, text)

    def _history_row(self, text: str) -> None:
        if found := _START.search(text):
            if found[1] in ("GlobalGC", "LocalGC"):
                self._globals = max(self._globals, int(found[2]))
                self._scavenges = max(self._scavenges, int(found[3] or 0))
            else:
                self._partials = max(self._partials, int(found[2]))
        elif found := _UNLOADED.search(text):
            self._freed = max(self._freed or 0, int(found[1]))

    def events(self, time_s: float | None, memory: MemorySample | None) -> Iterator[Event]:
        if time_s is None:
            return
        # Part of the list would look like a fall.
        if self._loaders_ended and self._tally.loaders:
            yield replace(self._tally.reading(time_s), collections=self._globals, freed_loaders=self._freed)
        if memory and (buffers := buffers_in(memory)):
            yield replace(buffers, collections=self._globals + self._scavenges + self._partials)


def buffers_in(memory: MemorySample) -> DirectBuffers | None:
    """OpenJ9 leaves out a category that is empty."""
    if memory.time_s is None or not category_named(memory.roots, "Class Libraries"):
        return None
    found = category_named(memory.roots, "Direct Byte Buffers")
    size, count = (found.bytes_deep, found.allocations_deep) if found else (0, 0)
    return DirectBuffers(memory.time_s, size, count)
