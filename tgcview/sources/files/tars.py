"""Walks through a tar from its start to its end, so that it may be compressed."""

import tarfile
from collections.abc import Iterator
from typing import IO, cast

_PIECE = 1 << 18
_MAX_HEADER = 1 << 20
"""tarfile holds an extended header in memory."""


class Tar:
    """Also the file that tarfile reads: one that can only seek forwards."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self.whole = True
        self._pieces = filter(None, pieces)
        self._piece, self._used, self._position = b"", 0, 0
        self._last_read = b""

    def files(self) -> Iterator[tarfile.TarInfo]:
        """After each, `pieces` gives its content. Tars that were concatenated are all read."""
        try:
            while self.whole and self._skip_zeros():
                with tarfile.open(fileobj=cast(IO[bytes], self), mode="r:") as archive:
                    while info := archive.next():
                        archive.members.clear()  # type: ignore[attr-defined]
                        yield from (info,) if info.isreg() else ()
                # tarfile also takes a missing or damaged header for the end.
                self.whole = self._last_read == bytes(tarfile.BLOCKSIZE)
        except (tarfile.TarError, ValueError, OverflowError, RecursionError, IndexError):
            self.whole = False

    def pieces(self, size: int) -> Iterator[bytes]:
        while size > 0 and self._has_more():
            piece = self._piece[self._used : self._used + min(size, _PIECE)]
            self._used, self._position, size = (
                self._used + len(piece),
                self._position + len(piece),
                size - len(piece),
            )
            yield piece

    def read(self, size: int) -> bytes:
        if size > _MAX_HEADER:
            raise tarfile.ReadError
        self._last_read = b"".join(self.pieces(size))
        return self._last_read

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if position < self._position:
            raise tarfile.ReadError
        for _ in self.pieces(position - self._position):
            pass

    def _has_more(self) -> bool:
        if self._used == len(self._piece):
            self._piece, self._used = next(self._pieces, b""), 0
        return bool(self._piece)

    def _skip_zeros(self) -> bool:
        """Whether anything follows them."""
        while self._has_more():
            rest = self._piece[self._used :].lstrip(b"\0")
            self._position += len(self._piece) - self._used - len(rest)
            self._piece, self._used = rest, 0
            if rest:
                return True
        return False
