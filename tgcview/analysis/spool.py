"""Spools the full detail of each pause to a compressed temporary file of bounded size, to be read on demand."""

import os
import tempfile
import zlib
from bisect import bisect_right
from collections import deque
from functools import lru_cache
from typing import IO, NamedTuple, Protocol

from tgcview.events import codec
from tgcview.events.base import Event
from tgcview.events.gc import Pause, Quanta

BASE_CAPACITY = 64 << 20
_BLOCK = 32

Entry = list[Event]
"""The events since the previous pause, and then the pause."""


class EntryStore(Protocol):
    """Receives the entry of every pause within --since and --until."""

    def add(self, run: int, row: int, entry: Entry) -> None: ...

    def get(self, run: int, row: int) -> Entry | None: ...


class _Block(NamedTuple):
    first_row: int
    offset: int
    length: int


class Spool:
    """A ring buffer on disk, which drops the oldest detail. A run's figures never depend on it."""

    def __init__(self, capacity: int = BASE_CAPACITY) -> None:
        self._capacity = capacity
        self._file: IO[bytes] | None = None
        self._written = 0
        self._blocks: dict[int, deque[_Block]] = {}
        self._pending: list[Entry] = []
        self._pending_run = self._pending_row = 0
        self._load = lru_cache(maxsize=4)(self._read)

    def add(self, run: int, row: int, entry: Entry) -> None:
        if row == 0:  # A run starts over when its clock is set back.
            self._blocks.pop(run, None)
            self._pending = [] if run == self._pending_run else self._pending
        if self._pending and (run != self._pending_run or len(self._pending) == _BLOCK):
            self._write()
        if not self._pending:
            self._pending_run, self._pending_row = run, row
        self._pending.append(entry)

    def get(self, run: int, row: int) -> Entry | None:
        entries, first = self._pending, self._pending_row
        if run != self._pending_run or row < first:
            blocks = self._blocks.get(run, deque())
            place = bisect_right(blocks, row, key=lambda block: block.first_row) - 1
            if place < 0 or blocks[place].offset < self._written - self._capacity:
                return None
            entries, first = self._load(blocks[place]), blocks[place].first_row
        return entries[row - first] if row - first < len(entries) else None

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._blocks.clear()

    def _write(self) -> None:
        data = zlib.compress(codec.encode([event for entry in self._pending for event in entry]), 1)
        self._pending = []
        if len(data) > self._capacity:
            return
        if self._written % self._capacity + len(data) > self._capacity:
            self._written += -self._written % self._capacity
        offset = self._written
        self._written += len(data)
        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="tgcview-")  # noqa: SIM115
            if os.pwrite(self._file.fileno(), data, offset % self._capacity) < len(data):
                return
        except (OSError, ValueError):
            return
        blocks = self._blocks.setdefault(self._pending_run, deque())
        blocks.append(_Block(self._pending_row, offset, len(data)))
        while blocks[0].offset < self._written - self._capacity:
            blocks.popleft()

    def _read(self, block: _Block) -> list[Entry]:
        assert self._file
        data = os.pread(self._file.fileno(), block.length, block.offset % self._capacity)
        entries: list[Entry] = [[]]
        for event in codec.decode(zlib.decompress(data)):
            entries[-1].append(event)
            if isinstance(event, Pause | Quanta):
                entries.append([])
        return entries[:-1]
