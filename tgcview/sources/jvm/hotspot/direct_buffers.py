"""HotSpot's own count of direct buffers, with no flag, attach or pause.

No counter or command gives it. java.nio.Bits keeps it in three static AtomicLongs, which JMX reports: the bytes
reserved, the capacity and the count. They are read from /proc/PID/mem.
"""

import math
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot.vm_structs import Unreadable, VmStructs

BUDGET = 0.005
"""The share of a core that searching for the fields may take."""
_RETRY_S = 0.9
_BITS, _ATOMIC_LONG = b"java/nio/Bits", b"java/util/concurrent/atomic/AtomicLong"
_STATICS = range(64, 256, 4)
"""Static fields come after those of java.lang.Class, whose size varies."""
_ZGC_SHIFTS = (0, 13, 14, 15, 16)
"""Generational ZGC keeps a reference's colour in its low bits."""
_COMPACT_CLASS_SHIFT = 42


class _Layout(NamedTuple):
    offset: int
    """Of the first of the three fields."""
    width: int
    """Of a reference."""


class Usage(NamedTuple):
    size_bytes: int
    buffers: int


class DirectBufferReader:
    def __init__(self, jvm: Jvm) -> None:
        self.refused = False
        """The kernel asks for the right to trace the JVM."""
        self._jvm = jvm
        self._memory: int | None = None
        self._structs: VmStructs | None = None
        self._bits: int | None = None
        self._searched_from = 0
        self._layout: _Layout | None = None
        self._due = -math.inf

    def read(self) -> Usage | None:
        """None where it cannot be read, or not just now, as while a collection moves the objects."""
        if self._structs and self._bits and self._layout:
            with suppress(Unreadable):
                if found := _Fields(self._structs, self._bits).usage(self._layout):
                    return found
            return None
        if self.refused or (now := time.monotonic()) < self._due:
            return None
        began_s = time.thread_time()
        try:
            return self._search()
        except Unreadable:
            return None
        finally:
            self._due = now + max(_RETRY_S, (time.thread_time() - began_s) / BUDGET)

    def close(self) -> None:
        if self._memory is not None:
            os.close(self._memory)
        self._memory, self._structs, self.refused = None, None, True

    def _search(self) -> Usage | None:
        structs = self._structs = self._structs or self._open()
        if not self._bits and (newest := structs.newest_class()) != self._searched_from:
            self._bits, self._searched_from = structs.find_class(_BITS), newest
        if not self._bits:
            # The first direct buffer loads the class.
            return Usage(0, 0)
        fields = _Fields(structs, self._bits)
        for width, offset in product((4, 8), _STATICS):
            with suppress(Unreadable):
                if offset % width == 0 and (found := fields.usage(_Layout(offset, width))):
                    self._layout = _Layout(offset, width)
                    return found
        return None

    def _open(self) -> VmStructs:
        jvm = self._jvm
        try:
            if self._memory is None:
                self._memory = os.open(f"/proc/{jvm.pid}/mem", os.O_RDONLY)
            maps = Path(f"/proc/{jvm.pid}/maps").read_bytes()
        except OSError as error:
            self.refused = isinstance(error, PermissionError)
            raise Unreadable from None
        if jvm.library is None:
            raise Unreadable
        return VmStructs(self._memory, maps, jvm.path(jvm.library))


class _Fields:
    """The objects can move at any time, so each is checked to be an AtomicLong as it is read."""

    def __init__(self, structs: VmStructs, bits: int) -> None:
        self._structs = structs
        self._oop_base, self._oop_shift = self._encoding("CompressedOops", "_narrow_oop")
        self._class_base, self._class_shift = self._encoding("CompressedKlassPointers", "_narrow_klass")
        mirror = structs.word(bits + structs.field("Klass::_java_mirror"))
        # Java 8 has the object there, and later versions a handle. They also have the list Klass::_next_link.
        self._mirror = structs.word(mirror) if structs.has("Klass::_next_link") else mirror

    def usage(self, layout: _Layout) -> Usage | None:
        for mirror in self._addresses(self._mirror, layout.width):
            with suppress(Unreadable):
                places = (mirror + layout.offset + number * layout.width for number in range(3))
                reserved, _, count = (self._value(place, layout.width) for place in places)
                return Usage(reserved, count) if max(reserved, count) < 1 << 56 else None
        return None

    def _encoding(self, owner: str, name: str) -> tuple[int, int]:
        base, shift = (
            self._structs.field(f"{owner}::{part}", f"{owner}::{name}.{part}", f"Universe::{name}.{part}")
            for part in ("_base", "_shift")
        )
        return self._structs.word(base), self._structs.word(shift, 4) % 64

    def _addresses(self, address: int, width: int) -> Iterator[int]:
        shifted = (address >> shift for shift in (_ZGC_SHIFTS if width == 8 else (0,)))
        return (each for each in shifted if each and each % 8 == 0)

    def _value(self, place: int, width: int) -> int:
        reference = self._structs.word(place, width)
        if reference and width == 4:
            reference = self._oop_base + (reference << self._oop_shift)
        for address in self._addresses(reference, width):
            with suppress(Unreadable):
                return self._atomic_long(address)
        raise Unreadable

    def _atomic_long(self, address: int) -> int:
        data = self._structs.read(address, 24)
        mark, second, third = memoryview(data).cast("Q")
        narrow = memoryview(data).cast("I")[2]
        # The class and the value after the usual header, a compact one, and one with a whole class pointer.
        for klass, value in (
            (self._class_base + (narrow << self._class_shift), third),
            (self._class_base + (mark >> _COMPACT_CLASS_SHIFT << self._class_shift), second),
            (second, third),
        ):
            with suppress(Unreadable):
                if self._structs.is_named(klass, _ATOMIC_LONG):
                    return value
        raise Unreadable
