"""Gives each file to the reader of its kind. Logs come first, so that the others can join their runs."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from tgcview.errors import TgcviewError
from tgcview.events.vm import Skipped
from tgcview.formats.base import Dump
from tgcview.formats.table import HeapDump
from tgcview.sources.base import Batch
from tgcview.sources.files.contents import nothing_in, opened
from tgcview.sources.files.dump_offers import DumpOffers
from tgcview.sources.files.head import FileHead
from tgcview.sources.files.names import display_name
from tgcview.sources.files.open_logs import OpenLogs
from tgcview.sources.files.selection import Selection, is_recognised
from tgcview.sources.files.text_dumps import dumps_of


class FileReader:
    def __init__(
        self, files: Selection, open_logs: OpenLogs, offers: DumpOffers, advance: Callable[[float], None]
    ) -> None:
        """`advance` is told what share of the heap dumps has been read."""
        self._files, self._open_logs, self._offers, self._advance = files, open_logs, offers, advance

    def read_or_skip(self, heads: list[FileHead]) -> Iterator[Batch]:
        for found in heads:
            if not self._files.worth_reading(found):
                cause = found.problem.partition(". ")[0].rstrip(".")
                yield Batch([Skipped(display_name(found.path), 1, 1, f"this file {cause}", found.lost)])
        yield from self.read(self._files.to_read(heads))

    def read_spooled(self, piped: FileHead) -> Iterator[Batch]:
        """A heap dump or an archive from a pipe."""
        heads = opened(piped, named=True)
        if not self._files.to_read(heads):
            raise nothing_in(piped.path, heads)
        self._files.heads += heads
        yield from self.read_or_skip(heads)
        yield from self._open_logs.finish() if not self._open_logs.live or not self._files.stamps else ()
        if not (self._open_logs.understood or any(map(is_recognised, heads))):
            raise nothing_in(piped.path, heads)

    def read(self, heads: list[FileHead]) -> Iterator[Batch]:
        yield from self._open_logs.read([p for p in heads if p.kind not in ("dump", "heap", "flight")])
        yield from self._read_flights([found for found in heads if found.kind == "flight"])
        yield from self._open_logs.add_dumps(
            dump for found in heads if found.kind == "dump" for dump in dumps_of(found)
        )
        yield from self._read_heaps([found for found in heads if found.kind == "heap"])

    def _read_flights(self, flights: list[FileHead]) -> Iterator[Batch]:
        """One that cannot be read is an error only if there is nothing else."""
        failures = []
        if flights and not self._open_logs.live:
            # Which pauses a log has is known only when it has been read to its end.
            yield from self._open_logs.finish()
        for found in sorted(flights, key=lambda each: (each.time_s, -each.size)):
            try:
                with closing(found.open_bytes()) as source:
                    yield from self._open_logs.read_flight(source)
            except TgcviewError as error:
                failures.append(error)
                name = display_name(found.path)
                yield Batch([Skipped(name, 1, 1, str(error).replace(name, "this file", 1).rstrip("."))])
        all_failed = failures and len(failures) == len(self._files.to_read(self._files.heads))
        if all_failed and not self._open_logs.understood:
            raise failures[0]

    def _read_heaps(self, heaps: list[FileHead]) -> Iterator[Batch]:
        """A dump is large, so one that only lies in a folder beside other input is offered, not opened."""
        files = self._files
        wanted = [
            each for each in heaps if each in files.heads and (files.only_heap_dumps or files.is_named(each))
        ]
        for found in wanted:
            self._offers.never_offer(found.path)
        others = [found.path for found in heaps if not found.member]
        for notice in self._offers.notices(others, None, finished=True) if others else ():
            yield self._open_logs.add_dump(Dump((notice,)), notice.heap_dump or "")
        total, done = sum(found.size for found in wanted), 0
        for found in wanted:
            from tgcview.sources.files.heap_dumps import read_heap_dump  # Reading a log does not need it.

            assert isinstance(found.dump_format, HeapDump)
            advance = partial(self._advance_within, done / total, found.size / total)
            dump = read_heap_dump(found.open_bytes(), found.dump_format, advance)
            done += found.size
            yield self._open_logs.add_dump(dump, display_name(found.path))

    def _advance_within(self, before: float, share: float, done: float) -> None:
        self._advance(before + share * done)
