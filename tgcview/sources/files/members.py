"""Reads one file of an archive as a stream, from a part of an open file."""

import os
import shutil
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from tgcview.errors import TgcviewError
from tgcview.formats.inflate import ALLOWANCE, MAX_RATIO, ExpandsTooFar
from tgcview.sources.files.inputs import Input

_SPARE_DISK_BYTES = 256 << 20
_PIECE = 1 << 17


class Store:
    """An open file that holds members. It is closed when the last of them is dropped."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        weakref.finalize(self, file.close)


class Spool(Store):
    """A temporary file that has no name, and that only this process can open."""

    def __init__(self) -> None:
        try:
            file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        except OSError:
            raise TgcviewError("There is no folder for temporary files. Set TMPDIR to one.") from None
        super().__init__(file)
        self._room = shutil.disk_usage(tempfile.gettempdir()).free - _SPARE_DISK_BYTES

    @classmethod
    def of(cls, source: Input, step: Callable[[], object] = tuple) -> "Spool":
        """The rest of an input, decompressed."""
        spool = cls()
        for _ in spool.add(source.name, source.to_the_end()):
            step()
        return spool

    @property
    def size(self) -> int:
        return self.file.tell()

    def add(self, name: str, pieces: Iterable[bytes]) -> Iterator[None]:
        """Yields after each piece, so that the caller can stop."""
        for piece in pieces:
            try:
                fits = self.size + len(piece) <= max(self._room, ALLOWANCE) and self.file.write(piece) == len(
                    piece
                )
            except OSError:
                fits = False
            if not fits:
                raise TgcviewError(
                    f"{name} does not fit into {tempfile.gettempdir()} when unpacked. Set TMPDIR to a larger disk."
                )
            yield

    def pieces(self) -> Iterator[bytes]:
        for at in range(0, self.size, _PIECE):
            yield os.pread(self.file.fileno(), _PIECE, at)

    def cut(self, size: int) -> None:
        self.file.truncate(size)
        self.file.seek(size)


class Budget:
    """Limits what all the members of an archive expand to together, since each has an allowance of its own."""

    def __init__(self, name: str, stored_bytes: int) -> None:
        self._name, self._left = name, 8 * ALLOWANCE + MAX_RATIO * stored_bytes
        self._charged: dict[Member, int] = {}

    def charge(self, member: "Member", read_bytes: int) -> None:
        """Reading a member again costs nothing."""
        more = max(0, read_bytes - self._charged.get(member, 0))
        self._left -= more
        self._charged[member] = self._charged.get(member, 0) + more
        if more and self._left < 0:
            raise ExpandsTooFar(self._name, MAX_RATIO)


@dataclass(frozen=True, eq=False)
class Member:
    path: Path
    """The archive's path, and then the member's. It is only a name, and is never opened."""
    store: Store
    offset: int
    size: int
    modified_ns: int
    budget: Budget
    before: bytes = b""
    after: bytes = b""
    """With these around them, a zip's compressed bytes are a stream that the Inflater knows."""
    crc: int | None = None
    """Of a member that is not compressed."""
    problem: str | None = None
    alone: bool = False
    """It is all of its store, and is not compressed."""

    def open(self) -> Input:
        return MemberInput(self)


class MemberInput(Input):
    def __init__(self, member: Member) -> None:
        self._begin(member.path)
        self._member, self._fd = member, -1
        self.identity, self.is_file = (-1, id(member)), True
        self.size = len(member.before) + member.size + len(member.after)
        self.modified_ns = self.written_ns = member.modified_ns
        self._crc = self._read_bytes = 0

    @property
    def grows(self) -> bool:
        return False

    @property
    def problem(self) -> str | None:
        wrong = self.offset == self.size and self._member.crc not in (None, self._crc)
        return self._member.problem or (
            "its checksum is wrong, so it is damaged" if wrong else super().problem
        )

    def plain_file(self) -> IO[bytes] | None:
        member = self._member
        return os.fdopen(os.dup(member.store.file.fileno()), "rb") if member.alone else None

    def resume(self) -> bool:
        return not self.closed

    def read(self, size: int = 1 << 17, wait_s: float = 0) -> bytes | None:
        data = super().read(size, wait_s)
        self._member.budget.charge(self._member, self.plain_bytes)
        return data

    def _next(self, size: int, wait_s: float) -> bytes:
        member, at = self._member, self.offset - len(self._member.before)
        if at < 0:
            return member.before[at:]
        if at >= member.size:
            return member.after[at - member.size :]
        data = os.pread(member.store.file.fileno(), min(size, member.size - at), member.offset + at)
        self._crc = self._crc if member.crc is None else zlib.crc32(data, self._crc)
        return data

    def _last_bytes(self, size: int) -> bytes:
        member = self._member
        size = min(size, member.size)
        return os.pread(member.store.file.fileno(), size, member.offset + member.size - size)
