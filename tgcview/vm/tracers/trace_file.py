"""-Xtgc:file=."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tgcview.errors import TgcviewError


class TraceFile:
    """As in OpenJ9, the file is truncated at the start and each report is written at once."""

    def __init__(self, name: str) -> None:
        self._path = Path(name)
        self._written = self._settled = 0
        with self._explained():
            self._path.write_bytes(b"")

    def write(self, lines: Iterable[str]) -> None:
        with self._explained(), self._path.open("ab") as file:
            self._written += sum(file.write(f"{line}\n".encode()) for line in lines)

    def settle(self) -> None:
        """The verbose GC log now has the pause that the reports so far belong to."""
        self._settled = self._written

    def drop_unsettled(self) -> None:
        """A run with a duration ends before the pause that crosses it, which has been traced by then."""
        if self._written > self._settled and self._path.is_file():
            with self._explained(), self._path.open("r+b") as file:
                file.truncate(self._settled)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TgcviewError(
                f"Cannot write the trace file {self._path}: {(error.strerror or '').lower()}."
            ) from None
