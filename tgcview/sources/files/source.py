"""Logs, traces and dumps from files, folders and pipes."""

import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Literal
from weakref import WeakSet

from tgcview.errors import TgcviewError
from tgcview.events.vm import Notice, Skipped
from tgcview.formats.base import Dump
from tgcview.formats.table import HeapDump, TextDump
from tgcview.sources.base import Batch, Source
from tgcview.sources.files.contents import heads_at, nothing_in, opened
from tgcview.sources.files.dump_offers import DumpOffers, dumps_in, pid_in_name
from tgcview.sources.files.head import FileHead, last_work
from tgcview.sources.files.inputs import Input, Stamp, Vanished, display_name
from tgcview.sources.files.late_output import with_late_output
from tgcview.sources.files.open_logs import OpenLogs
from tgcview.sources.files.ordering import identity, in_order
from tgcview.sources.files.paths import InputPaths
from tgcview.sources.files.pipes import read_pipe
from tgcview.sources.files.rotation import declared_pattern, likely_set_name, plain_name, set_name
from tgcview.sources.files.safepoint_pauses import with_safepoint_pauses
from tgcview.sources.files.text_dumps import read_dumps
from tgcview.sources.files.undated import dumps_in_order

POLL_S = 0.25
_USABLE = ("log", "trace", "messages", "mixed", "dump", "heap", "flight")
_GZIP_RATIO = 15
_LISTED = 4
_LOOK_FOR_DUMPS_S = 2.0
_SAME_INCIDENT_S = 3600
_followers: WeakSet[Source] = WeakSet()


class _Closed(Exception):
    """Ends the reading of a heap dump."""


class FileSource(Source):
    kind: Literal["log", "recording"] = "log"

    def __init__(self, paths: Sequence[Path], *, follow: bool = False, encoding: str | None = None) -> None:
        """Raises at once if the first bytes of the files show nothing to read."""
        self._paths, self._follow = InputPaths(paths), follow
        self._encoding = encoding
        self._stamps = self._paths.asked_for()
        self._heads = [
            head if head.member else with_late_output(head)
            for path, stamp in self._stamps.items()
            for head in heads_at(path, stamp.identity, encoding, named=path in self._paths.files)
        ]
        logs = (found.path for found in self._heads if found.kind == "log" and found.path in paths)
        self.name = display_name(next(logs, paths[0])) + (f" +{len(paths) - 1}" if len(paths) > 1 else "")
        if not self._paths.pipes and not any(map(self._worth_reading, self._heads)):
            raise self._nothing_found()
        if follow:
            self._paths.begin_following()
            _followers.add(self)
        read = [found for found in self._heads if self._worth_reading(found)]
        sizes = [(found.size, found.compressed) for found in read if found.kind != "heap"]
        self._stored_bytes = sum(size for size, _ in sizes)
        self.size_bytes = sum(size * (_GZIP_RATIO if compressed else 1) for size, compressed in sizes)
        self.progress = 0.0 if read else None
        self.only_heap_dumps = bool(read) and all(map(_is_of_heap, read)) and not self._paths.pipes
        self._pipes = [Input(path) for path in self._paths.pipes]
        self._open_logs = OpenLogs(live=follow)
        self._closed = threading.Event()
        self._listing_s = 0.0
        self._offers = DumpOffers(self._locate)
        self._look_for_dumps_at = 0.0
        self._last_run = 0
        self._retry_at: dict[Path, float] = {}

    def extent(self) -> tuple[float, float] | None:
        logs = in_order([found for found in self._heads if found.kind == "log"])
        # Go by the order of one JVM's files, not their times, because its clock may have been set back.
        firsts: dict[object, float | None] = {}
        lasts: dict[object, float | None] = {}
        for log in logs:
            work, who = last_work(log), (identity(log.vm), likely_set_name(log))
            firsts.setdefault(who, (log.vm and log.vm.time_s) or log.time_s)
            lasts[who] = (work.end_s or work.time_s) if work else log.time_s
        if not logs and (flights := [found for found in self._heads if found.kind == "flight"]):
            from tgcview.sources.files.flight_recordings import extent_of

            return None if self._pipes else extent_of(flights)
        if not logs:
            dumps = (dump for found in self._heads if found.kind == "dump" for dump in _dumps(found))
            firsts = lasts = {dump.time_s: dump.time_s for dump in dumps}
        first = min(filter(None, firsts.values()), default=None)
        last = max(filter(None, lasts.values()), default=None)
        return (first, last) if first and last and not self._pipes else None

    def batches(self) -> Iterator[Batch]:
        with closing(self.batches_with_breaks()) as batches:
            yield from (batch for batch in batches if batch.events)

    def batches_with_breaks(self) -> Generator[Batch, None, None]:
        """The batches, and an empty one wherever the caller may do other work."""
        return with_safepoint_pauses(self._until_closed(), lambda: self._follow and self.progress is None)

    def _until_closed(self) -> Generator[Batch, None, None]:
        try:
            for batch in self._everything():
                if self._closed.is_set():
                    return
                if self.progress is not None:
                    read = self._open_logs.bytes_read / max(1, self._stored_bytes)
                    self.progress = min(1, max(self.progress, read))
                if batch.events:
                    self._offers.note(batch.events)
                    self._last_run = batch.run
                yield batch
        except _Closed:
            return
        finally:
            self._open_logs.close()
            for pipe in self._pipes:
                pipe.close()

    def close(self) -> None:
        self._closed.set()
        _followers.discard(self)

    def _everything(self) -> Iterator[Batch]:
        yield from self._read_all(self._heads)
        if not self._follow:
            yield from self._open_logs.finish()
        yield from self._notices()
        if not (self._pipes or self._open_logs.understood or any(p.kind in _USABLE for p in self._heads)):
            raise self._nothing_found()
        if not self._pipes:
            self._check_understood(ended=not self._follow)
        yield from self._offer_dumps(finished=True)
        self.progress = None
        following = self._follow and bool(self._paths.files or self._paths.folders)
        for pipe in self._pipes:
            for batch in read_pipe(pipe, self._open_logs, self._encoding, self._follow, self._read_spooled):
                if self._open_logs.replayed:
                    self.kind = "recording"
                yield batch
                if following and not batch.events:
                    yield from self._poll()
                elif not batch.events:
                    yield from self._offer_dumps(finished=False)
        if self._pipes:
            self._check_understood(ended=not following)
        yield from self._offer_dumps(finished=True) if self._pipes else ()
        while following:
            yield from self._poll()
            self._check_understood(ended=False)
            # A folder of thousands of files is slow to look through, and so are hundreds of sources.
            self._closed.wait(max(POLL_S, min(2, 10 * self._listing_s * len(_followers))))
            yield Batch(())

    def _check_understood(self, ended: bool) -> None:
        if problem := self._open_logs.problem(ended):
            raise TgcviewError(f"{self.name} {problem}")

    def _read_all(self, heads: list[FileHead]) -> Iterator[Batch]:
        for found in heads:
            if not self._worth_reading(found):
                cause = found.problem.partition(". ")[0].rstrip(".")
                yield Batch([Skipped(display_name(found.path), 1, 1, f"this file {cause}", found.lost)])
        yield from self._read([found for found in heads if self._worth_reading(found)])

    def _read_spooled(self, piped: FileHead) -> Iterator[Batch]:
        """A heap dump or an archive from a pipe."""
        heads = opened(piped, named=True)
        if not any(map(self._worth_reading, heads)):
            raise nothing_in(piped.path, heads)
        self._heads += heads
        yield from self._read_all(heads)
        yield from self._open_logs.finish() if not self._follow or not self._stamps else ()
        if not (self._open_logs.understood or any(found.kind in _USABLE for found in heads)):
            raise nothing_in(piped.path, heads)

    def _notices(self) -> Iterator[Batch]:
        """Warns when a named file is only a part of a rotated set."""
        named, told = set(self._paths.files), set[Path]()
        for log in reversed(in_order([p for p in self._heads if p.kind == "log" and p.path in named])):
            at_startup = log.section.at_startup if log.section else log.serial == 1
            numbered = set_name(log.path) != plain_name(log.path) or declared_pattern(log)
            if (at_startup and not numbered) or not (run := self._open_logs.run_of(log.path)):
                continue
            if (others := self._paths.left_out(log.path, self._stamps)) and told.isdisjoint(others):
                told.update(others)
                yield Batch([Notice(run.last_s, _part_of_a_set(log.path, others))], run.key)

    def _read(self, heads: list[FileHead]) -> Iterator[Batch]:
        yield from self._open_logs.read([p for p in heads if p.kind not in ("dump", "heap", "flight")])
        yield from self._read_flights([found for found in heads if found.kind == "flight"])
        dumps = [(dump, found) for found in heads if found.kind == "dump" for dump in _dumps(found)]
        for dump, path in dumps_in_order(dumps):
            yield self._open_logs.add_dump(dump, display_name(path))
        yield from self._read_heaps([found for found in heads if found.kind == "heap"])

    def _read_flights(self, flights: list[FileHead]) -> Iterator[Batch]:
        """One that cannot be read is an error only if there is nothing else."""
        failures = []
        if flights and not self._follow:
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
        if (
            failures
            and len(failures) == sum(map(self._worth_reading, self._heads))
            and not self._open_logs.understood
        ):
            raise failures[0]

    def _read_heaps(self, heaps: list[FileHead]) -> Iterator[Batch]:
        """A dump is large, so one that only lies in a folder beside other input is offered, not opened."""
        wanted = [
            found for found in heaps if found in self._heads and (self.only_heap_dumps or self._named(found))
        ]
        for found in heaps:
            if found in wanted:
                self._offers.never_offer(found.path)
        others = [found.path for found in heaps if not found.member]
        for notice in self._offers.notices(others, None, finished=True) if others else ():
            yield self._open_logs.add_dump(Dump((notice,)), notice.heap_dump or "")
        total, done = sum(found.size for found in wanted), 0
        for found in wanted:
            from tgcview.sources.files.heap_dumps import read_heap_dump  # Reading a log does not need it.

            assert isinstance(found.dump_format, HeapDump)
            dump = read_heap_dump(
                found.open_bytes(),
                found.dump_format,
                partial(self._advance, done / total, found.size / total),
            )
            done += found.size
            yield self._open_logs.add_dump(dump, display_name(found.path))

    def _offer_dumps(self, *, finished: bool) -> Iterator[Batch]:
        """Those that an error in the logs names, or else those that lie beside a named log."""
        if not finished and time.monotonic() < self._look_for_dumps_at:
            return
        self._look_for_dumps_at = time.monotonic() + _LOOK_FOR_DUMPS_S
        logs = [found for found in self._heads if found.kind != "heap" and found.path in self._paths.files]
        dumps = self._offers.named()
        if not dumps and (finished or self._offers.saw_error):
            beside = dumps_in(log.path.parent for log in logs)
            dumps = [path for path in beside if self._offers.saw_error or _written_with(path, logs)]
        if notices := self._offers.notices(dumps, None, finished=finished):
            yield Batch(notices, self._last_run)

    def _locate(self, printed: str) -> list[Path]:
        """Log and dump may have been copied from another machine, and the dump compressed."""
        name = PureWindowsPath(printed).name
        folders = [*(path.parent for path in self._paths.files), *self._paths.folders] or [Path()]
        return [folder / each for folder in folders for each in (printed, name, f"{name}.gz")]

    def _advance(self, before: float, share: float, done: float) -> None:
        if self._closed.is_set():
            raise _Closed
        self.progress = before + share * done

    def _poll(self) -> Iterator[Batch]:
        # List before reading: a new file then proves that the one before it is complete.
        began = time.thread_time()
        stamps = self._paths.current()
        self._listing_s = time.thread_time() - began
        reopened = yield from self._open_logs.drain(stamps)
        followed = self._open_logs.followed()
        due = {
            path: stamp
            for path, stamp in stamps.items()
            if stamp.identity not in followed and (stamp.identity in reopened or self._due(path, stamp))
        }
        found_at = {
            path: heads_at(path, stamp.identity, self._encoding, named=False) for path, stamp in due.items()
        }
        heads = [found for each in found_at.values() for found in each]
        self._stamps = {path: stamp for path, stamp in (self._stamps | due).items() if path in stamps}
        self._retry_at = {
            path: at for path, at in self._retry_at.items() if path in stamps and path not in due
        }
        for path, each in found_at.items():
            # Do not reread a growing dump or an application's own log at every poll.
            if (each[0].kind != "log" or each[0].member) and due[path].size >= 1 << 14:
                self._retry_at[path] = time.monotonic() + 5
        # A dump may be deleted before it is read.
        with suppress(Vanished):
            yield from self._read([found for found in heads if self._worth_reading(found)])
        yield from self._offer_dumps(finished=False)

    def _due(self, path: Path, stamp: Stamp) -> bool:
        before = self._stamps.get(path)
        if before is None or before.identity != stamp.identity or stamp.size < before.size:
            return True
        return stamp != before and time.monotonic() >= self._retry_at.get(path, 0)

    def _worth_reading(self, found: FileHead) -> bool:
        """A file in a folder must be recognised by its head. A named file is read to its end."""
        return found.kind in _USABLE or (found.kind == "text" and not found.whole and self._named(found))

    def _named(self, found: FileHead) -> bool:
        """It is a file that the user named, or is in an archive that is named or piped."""
        if not found.member:
            return found.path in self._paths.files
        return any(
            found.path.is_relative_to(path) for path in (*self._paths.files, *map(_shown, self._paths.pipes))
        )

    def _nothing_found(self) -> TgcviewError:
        for path in self._paths.files:
            if heads := [found for found in self._heads if found.path.is_relative_to(path)]:
                return nothing_in(path, heads)
        if lost := next((found for found in self._heads if found.lost), None):
            return nothing_in(lost.path, [lost])
        return TgcviewError(
            f"{self.name} holds no GC log, -Xtgc file or dump. Folders inside it are not searched."
        )


def _is_of_heap(found: FileHead) -> bool:
    return found.kind == "heap" or (isinstance(found.dump_format, TextDump) and found.dump_format.of_heap)


def _part_of_a_set(path: Path, others: Sequence[Path]) -> str:
    names = [display_name(Path(other.name)) for other in others]
    listed = ", ".join(names if len(names) <= _LISTED else [*names[:_LISTED], f"{len(names) - _LISTED} more"])
    return (
        f"{display_name(path)} is part of a rotated set. Its figures and findings leave out {listed}."
        " To read the whole set, name all its files, or their folder."
    )


def _written_with(dump: Path, logs: Sequence[FileHead]) -> bool:
    """A GC log does not show the error. A dump that a JVM named, from about when the log ended, is taken for its."""
    with suppress(OSError):
        written_s = dump.stat().st_mtime
        ends = (log.modified_ns / 1e9 for log in logs if log.kind == "log")
        return pid_in_name(dump) is not None and any(abs(written_s - at) < _SAME_INCIDENT_S for at in ends)
    return False


def _shown(path: Path) -> Path:
    return Path(display_name(path))


def _dumps(head: FileHead) -> list[Dump]:
    assert isinstance(head.dump_format, TextDump)
    with closing(head.open_text()) as source:
        return read_dumps(source, head.dump_format)
