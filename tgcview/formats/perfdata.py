"""HotSpot's performance counters: the file hsperfdata_USER/PID, which the JVM keeps mapped and up to date."""

import struct
from typing import NamedTuple

from tgcview.errors import TgcviewError

MAX_BYTES = 2 << 20
"""The most that -XX:PerfDataMemorySize allows."""
_MAGIC = b"\xca\xfe\xc0\xc0"
_PROLOGUE = "4xxBBBiiqii"
_ENTRY = "iiiB3xi"
_LONG, _BYTE = b"JB"


class Counters(NamedTuple):
    numbers: dict[str, int]
    texts: dict[str, str]


class PerfData:
    """Entries never move, so they are indexed again only when the JVM has added one."""

    def __init__(self) -> None:
        self._count = -1
        self._numbers: dict[str, int] = {}
        self._texts: dict[str, slice] = {}
        self._longs = struct.Struct("")

    def read(self, data: bytes) -> Counters | None:
        """None while the JVM is still starting."""
        if not any(data[:8]):
            return None
        if data[:4] != _MAGIC or len(data) < 32:
            raise TgcviewError("it does not begin as HotSpot's counters do")
        order = "<" if data[4] else ">"
        major, minor, accessible, _, _, _, first, count = struct.unpack_from(order + _PROLOGUE, data)
        if not accessible:
            return None
        if major != 2:
            raise TgcviewError(f"its version is {major}.{minor}, and only 2 is known")
        try:
            if count != self._count:
                self._index(data, order, first, count)
            values = self._longs.unpack_from(data)
        except struct.error:
            raise TgcviewError("it is cut short") from None
        return Counters(
            {name: values[place] for name, place in self._numbers.items()},
            {
                name: data[part].partition(b"\0")[0].decode(errors="replace")
                for name, part in self._texts.items()
            },
        )

    def _index(self, data: bytes, order: str, start: int, count: int) -> None:
        numbers: dict[str, int] = {}
        texts: dict[str, slice] = {}
        layout: list[str] = []
        end, whole = 0, True
        for number in range(count):
            length, name_at, items, kind, value_at = struct.unpack_from(order + _ENTRY, data, max(0, start))
            if length == 0 and number == count - 1:
                # The JVM counts an entry before it fills it in.
                whole = False
                break
            size = 8 if kind == _LONG else items
            if not (
                start >= 32 and 20 <= name_at < value_at <= value_at + size <= length <= len(data) - start
            ):
                raise TgcviewError(f"entry {number + 1} is damaged")
            name = data[start + name_at : start + value_at].partition(b"\0")[0].decode(errors="replace")
            if kind == _LONG and items == 0:
                numbers[name] = len(layout)
                layout.append(f"{start + value_at - end}xq")
                end = start + value_at + 8
            elif kind == _BYTE:
                texts[name] = slice(start + value_at, start + value_at + items)
            start += length
        self._numbers, self._texts, self._longs = numbers, texts, struct.Struct(order + "".join(layout))
        self._count = count if whole else -1
