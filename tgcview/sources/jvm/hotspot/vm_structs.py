"""Reads a running HotSpot's classes from /proc/PID/mem, which neither stops nor changes it.

libjvm exports a table of its structures' offsets for debuggers, gHotSpotVMStructs.
"""

import mmap
import os
import struct
import sys
from pathlib import Path

from tgcview.sources.jvm.mappings import read_maps

_TABLE, _STRIDE = b"gHotSpotVMStructs", b"gHotSpotVMStructEntryArrayStride"
_ENTRY = struct.Struct("=QQQi4xQQ")
"""The type's name, the field's name, its type, whether it is static, its offset and its address."""
_MAX_ENTRIES = 5000
_MAX_CLASSES = 1_000_000
_ELF_64 = b"\x7fELF\x02"
_SECTION, _SYMBOL = struct.Struct("=4xI16xQQI20x"), struct.Struct("=I4xQ8x")
_DYNAMIC_SYMBOLS = 11


class Unreadable(Exception):
    """The kernel refuses, or the JVM is not laid out as expected."""


class VmStructs:
    def __init__(self, memory: int, maps: bytes, library: Path) -> None:
        """`memory` is the descriptor of /proc/PID/mem, and `library` the JVM's libjvm."""
        self._memory = memory
        base = next((each.start for each in read_maps(maps) if b"/libjvm.so" in each.name), 0)
        symbols = _symbols(library, (_TABLE, _STRIDE))
        if len(symbols) < 2 or self.word(base + symbols[_STRIDE]) != _ENTRY.size:
            raise Unreadable
        self._fields: dict[str, int] = {}
        table = self.word(base + symbols[_TABLE])
        for number in range(_MAX_ENTRIES):
            owner, name, _, static, offset, address = _ENTRY.unpack(
                self.read(table + number * _ENTRY.size, _ENTRY.size)
            )
            if not owner:
                break
            self._fields[f"{self._text(owner)}::{self._text(name)}"] = address if static else offset

    def field(self, *names: str) -> int:
        """The offset, or a static's address, of the first of these that this version has."""
        for name in names:
            if name in self._fields:
                return self._fields[name]
        raise Unreadable

    def has(self, name: str) -> bool:
        return name in self._fields

    def read(self, address: int, size: int) -> bytes:
        try:
            data = os.pread(self._memory, size, address)
        except (OSError, OverflowError):
            raise Unreadable from None
        if len(data) < size:
            raise Unreadable
        return data

    def word(self, address: int, size: int = 8) -> int:
        return int.from_bytes(self.read(address, size), sys.byteorder)

    def is_named(self, klass: int, name: bytes) -> bool:
        symbol = self.word(klass + self.field("Klass::_name"))
        return (
            self.word(symbol + self.field("Symbol::_length"), 2) == len(name)
            and self.read(symbol + self.field("Symbol::_body"), len(name)) == name
        )

    def newest_class(self) -> int:
        """Of those that extend Object directly."""
        root = self.field(
            "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]",
            "SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]",
        )
        return self.word(self.word(root) + self.field("Klass::_subklass"))

    def find_class(self, name: bytes) -> int | None:
        """Among those that extend Object directly. None if it is not loaded."""
        klass, following = self.newest_class(), self.field("Klass::_next_sibling")
        for _ in range(_MAX_CLASSES):
            if not klass or self.is_named(klass, name):
                return klass or None
            klass = self.word(klass + following)
        raise Unreadable

    def _text(self, address: int) -> str:
        try:
            return os.pread(self._memory, 128, address).partition(b"\0")[0].decode(errors="replace")
        except (OSError, OverflowError):
            raise Unreadable from None


def _symbols(library: Path, names: tuple[bytes, ...]) -> dict[bytes, int]:
    """Their addresses, counted from where the library is loaded."""
    try:
        if not library.is_file():
            return {}
        with library.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as elf:
            if elf[:5] != _ELF_64:
                return {}
            start, count = struct.unpack_from("=Q12xH", elf, 0x28)
            sections = list(_SECTION.iter_unpack(elf[start : start + count * _SECTION.size]))
            _, at, size, linked = next(each for each in sections if each[0] == _DYNAMIC_SYMBOLS)
            _, names_at, names_size, _ = sections[linked]
            texts = elf[names_at : names_at + names_size]
            return {
                name: address
                for place, address in _SYMBOL.iter_unpack(elf[at : at + size])
                for name in names
                if texts.startswith(name + b"\0", place)
            }
    except (OSError, ValueError, IndexError, StopIteration, struct.error):
        return {}
