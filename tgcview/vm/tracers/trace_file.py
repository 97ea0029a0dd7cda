"""-Xtgc:file=."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tgcview.errors import TgcviewError


class TraceFile:
    """As in OpenJ9, the file is truncated at the start and each report is written at once."""

    def __init__(self, name: str) -> None:
        self._path = Path(name)
        self._written = self._committed = 0
        with self._explained():
            self._path.write_bytes(b"")

    def write(self, lines: Iterable[str]) -> None:
        with self._explained(), self._path.open("ab") as file:
            self._written += sum(file.write(f"{line}\n".encode()) for line in lines)

    def commit(self) -> None:
        """Keep the reports written so far: their pause is now in the verbose GC log."""
        self._committed = self._written

    def drop_uncommitted(self) -> None:
        """Remove the reports of a pause that crossed the end of `--duration`, which the log leaves out."""
        if self._written > self._committed and self._path.is_file():
            with self._explained(), self._path.open("r+b") as file:
                file.truncate(self._committed)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TgcviewError(
                f"Cannot write the trace file {self._path}: {(error.strerror or '').lower()}."
            ) from None
