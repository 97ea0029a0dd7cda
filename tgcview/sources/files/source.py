"""Logs, traces and dumps from files, folders and pipes."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from weakref import WeakSet

from tgcview.errors import TgcviewError
from tgcview.sources.base import Batch, Source
from tgcview.sources.files.by_kind import FileReader
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.names import Vanished, display_name
from tgcview.sources.files.nearby_dumps import NearbyDumps
from tgcview.sources.files.open_logs import OpenLogs
from tgcview.sources.files.partial_sets import partial_set_notices
from tgcview.sources.files.paths import InputPaths
from tgcview.sources.files.pipes import read_pipe
from tgcview.sources.files.safepoint_pauses import with_safepoint_pauses
from tgcview.sources.files.selection import Selection, is_recognised

if TYPE_CHECKING:
    from tgcview.sources.files.polling import Poller

POLL_S = 0.25
_GZIP_RATIO = 15
_followers: WeakSet[Source] = WeakSet()


class _Closed(Exception):
    """Ends the reading of a heap dump."""


class FileSource(Source):
    kind: Literal["log", "recording"] = "log"

    def __init__(self, paths: Sequence[Path], *, follow: bool = False, encoding: str | None = None) -> None:
        """Raises at once if the first bytes of the files show nothing to read."""
        self._follow = follow
        files = self._files = Selection(InputPaths(paths), encoding)
        logs = (found.path for found in files.heads if found.kind == "log" and found.path in paths)
        self.name = display_name(next(logs, paths[0])) + (f" +{len(paths) - 1}" if len(paths) > 1 else "")
        read = files.to_read(files.heads)
        if not files.paths.pipes and not read:
            raise files.nothing_found(self.name)
        if follow:
            files.paths.begin_following()
            _followers.add(self)
        sizes = [(found.size, found.compressed) for found in read if found.kind != "heap"]
        self._stored_bytes = sum(size for size, _ in sizes)
        self.size_bytes = sum(size * (_GZIP_RATIO if compressed else 1) for size, compressed in sizes)
        self.progress = 0.0 if read else None
        self.only_heap_dumps = files.only_heap_dumps
        self._pipes = [Input(path) for path in files.paths.pipes]
        self._closed = threading.Event()
        self._open_logs = OpenLogs(live=follow)
        self._nearby = NearbyDumps(files)
        self._reader = FileReader(files, self._open_logs, self._nearby.offers, self._advance)

    def extent(self) -> tuple[float, float] | None:
        from tgcview.sources.files.extent import extent_of_files

        return None if self._pipes else extent_of_files(self._files.heads)

    def batches(self) -> Iterator[Batch]:
        with closing(self.batches_with_breaks()) as batches:
            yield from (batch for batch in batches if batch.events)

    def batches_with_breaks(self) -> Generator[Batch, None, None]:
        """The batches, and an empty one wherever the caller may do other work."""
        return with_safepoint_pauses(self._until_closed(), lambda: self._follow and self.progress is None)

    def close(self) -> None:
        self._closed.set()
        _followers.discard(self)

    def _until_closed(self) -> Generator[Batch, None, None]:
        try:
            for batch in self._everything():
                if self._closed.is_set():
                    return
                if self.progress is not None:
                    read = self._open_logs.bytes_read / max(1, self._stored_bytes)
                    self.progress = min(1, max(self.progress, read))
                self._nearby.note(batch)
                yield batch
        except _Closed:
            return
        finally:
            self._open_logs.close()
            for pipe in self._pipes:
                pipe.close()

    def _everything(self) -> Iterator[Batch]:
        yield from self._read_files()
        self.progress = None
        following = self._follow and bool(self._files.paths.files or self._files.paths.folders)
        if self._pipes:
            yield from self._read_pipes(following)
        while following:
            yield from self._poll()
            self._check_understood(ended=False)
            # A folder of thousands of files is slow to look through, and so are hundreds of sources.
            self._closed.wait(max(POLL_S, min(2, 10 * self._poller.listing_s * len(_followers))))
            yield Batch(())

    def _read_files(self) -> Iterator[Batch]:
        files = self._files
        yield from self._reader.read_or_skip(files.heads)
        if not self._follow:
            yield from self._open_logs.finish()
            yield from self._open_logs.add_dumps()
        yield from partial_set_notices(files, self._open_logs)
        if not (self._pipes or self._open_logs.understood or any(map(is_recognised, files.heads))):
            raise files.nothing_found(self.name)
        if not self._pipes:
            self._check_understood(ended=not self._follow)
        yield from self._nearby.notices(finished=True)

    def _read_pipes(self, following: bool) -> Iterator[Batch]:
        for pipe in self._pipes:
            for batch in read_pipe(pipe, self._open_logs, self._files.encoding, self._reader.read_spooled):
                if self._open_logs.replayed:
                    self.kind = "recording"
                yield batch
                if not batch.events:
                    yield from self._poll() if following else self._nearby.notices(finished=False)
            yield from self._open_logs.add_dumps()
        self._check_understood(ended=not following)
        yield from self._nearby.notices(finished=True)

    @cached_property
    def _poller(self) -> "Poller":
        from tgcview.sources.files.polling import Poller  # A report does not need it.

        return Poller(self._files, self._open_logs)

    def _poll(self) -> Iterator[Batch]:
        heads = yield from self._poller.poll()
        # A dump may be deleted before it is read.
        with suppress(Vanished):
            yield from self._reader.read(heads)
        yield from self._nearby.notices(finished=False)

    def _check_understood(self, ended: bool) -> None:
        if problem := self._open_logs.problem(ended):
            raise TgcviewError(f"{self.name} {problem}")

    def _advance(self, share: float) -> None:
        if self._closed.is_set():
            raise _Closed
        self.progress = share
