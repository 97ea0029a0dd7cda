"""Writes what a source reports to a recording."""

import io
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.events.vm import Notice
from tgcview.formats import recording
from tgcview.sources.base import Batch, Source
from tgcview.sources.files.names import display_name


class Recorder:
    """Each batch reaches the file at once, so a killed recorder loses nothing that it had taken in."""

    def __init__(self, path: Path, source: Source) -> None:
        self._name = display_name(path)
        self._packer = zlib.compressobj(level=3, wbits=31)
        if str(path) == "-":
            raise TgcviewError("A recording cannot go to standard output. Give --record a file's name.")
        try:
            # Without O_NONBLOCK, opening a named pipe would wait for a reader.
            self._file = io.FileIO(
                path, "a", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK, 0o666)
            )
        except (OSError, ValueError) as error:
            raise TgcviewError(self._cannot(error)) from None
        try:
            os.set_blocking(self._file.fileno(), True)
            if os.fstat(self._file.fileno()).st_size:
                raise TgcviewError(
                    f"{self._name} exists, and a recording never replaces a file. Choose another name."
                )
            self._write(recording.header(source.kind, display_name(Path(source.name))))
        except (OSError, TgcviewError) as error:
            self._file.close()
            raise TgcviewError(self._cannot(error) if isinstance(error, OSError) else str(error)) from None

    def add(self, batch: Batch) -> Notice | None:
        """After a failure the recording stops, and the watching goes on."""
        if self._file.closed or not batch.events:
            return None
        try:
            self._write(b"".join(recording.lines(batch.run, batch.events)))
        except OSError as error:
            self._file.close()
            times = [at for event in batch.events if (at := getattr(event, "time_s", None)) is not None]
            return Notice(
                times[-1] if times else time.time(),
                f"{self._cannot(error)} It has stopped, and what it holds so far can be opened.",
            )
        return None

    def close(self) -> None:
        if not self._file.closed:
            with suppress(OSError), self._file:
                self._write(b"", zlib.Z_FINISH)

    def _write(self, text: bytes, mode: int = zlib.Z_SYNC_FLUSH) -> None:
        data = memoryview(self._packer.compress(text) + self._packer.flush(mode))
        while data:
            data = data[self._file.write(data) :]

    def _cannot(self, error: Exception) -> str:
        return f"Cannot write the recording {self._name}: {(getattr(error, 'strerror', None) or str(error)).lower()}."
