"""Standard input and named pipes, which can be read only once."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.formats import table
from tgcview.formats.collection_search import CollectionSearch
from tgcview.formats.unsupported import why_unrecognised
from tgcview.sources.base import Batch
from tgcview.sources.files.feeds import RecordingFeed
from tgcview.sources.files.head import FileHead, read_member_head
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.log_feed import LogFeed
from tgcview.sources.files.open_logs import OpenLogs
from tgcview.sources.files.text_dumps import read_dumps

_WAIT_S = 0.25
_MAGIC, _HEAD = 512, 4096


def read_pipe(
    pipe: Input,
    open_logs: OpenLogs,
    encoding: str | None,
    read_as_file: Callable[[FileHead], Iterator[Batch]],
) -> Iterator[Batch]:
    """Gives an empty batch whenever it has waited a while, so that the caller can stop or do other work."""
    row = table.detect_binary(head := (yield from _head(pipe, _MAGIC)))
    if isinstance(row, table.HeapDump | table.Archive):
        yield from read_as_file((yield from _spooled(pipe, encoding, isinstance(row, table.HeapDump))))
        return
    if isinstance(row, table.FlightRecording):
        yield from open_logs.read_flight(pipe)
        return
    earlier: Iterable[bytes] = ()
    if not row:
        pipe.read_as_text(encoding)
        text_row = table.detect_text(head := (yield from _head(pipe, _HEAD)))
        if isinstance(text_row, table.Unsupported):
            raise TgcviewError(f"{pipe.name} {text_row.problem}")
        if text_row:
            earlier, has_collections = yield from _until_a_collection(pipe)
            if not has_collections:
                yield from open_logs.add_dumps(read_dumps(pipe, earlier, text_row))
                return
    open_logs.replayed |= bool(row)
    feed = RecordingFeed(pipe) if row else LogFeed(pipe, open_logs.router(pipe.path), open_logs.live)
    if isinstance(feed, LogFeed):
        open_logs.count(feed)
    for data in chain(earlier, [pipe.read() or b""]):
        yield from feed.take(data)
    if b"\0" in head and not feed.understood:
        raise TgcviewError(f"{pipe.name} {why_unrecognised(head)}")
    while True:
        yield from feed.drain(_WAIT_S)
        if pipe.ended:
            break
        yield from open_logs.release_unfinished()
        if open_logs.live:
            yield from open_logs.add_dumps()
            if problem := open_logs.problem(ended=False):
                raise TgcviewError(f"{pipe.name} {problem}")
        yield Batch(())
    yield from feed.finish()
    yield from open_logs.release_unfinished()
    yield from open_logs.add_dumps()
    if not feed.understood and not open_logs.understood:
        problem = f"is unreadable: {pipe.problem}." if pipe.problem else why_unrecognised(head)
        raise TgcviewError(f"{pipe.name} {problem}")


def _head(pipe: Input, size: int) -> Generator[Batch, None, bytes]:
    """Shorter than `size` if the pipe ends or goes quiet."""
    head = b""
    while len(head) < size:
        before, head = head, pipe.peek(len(head) + 1, _WAIT_S)
        if head == before and (head or pipe.ended):
            break
        yield Batch(())
    return head


def _until_a_collection(pipe: Input) -> Generator[Batch, None, tuple[Iterator[bytes], bool]]:
    """A log may follow a dump. Returns what was read, and whether a collection came before the end."""
    from tgcview.sources.files.members import Spool

    spool, search = Spool(), CollectionSearch(even_one=True)
    for data in pipe.to_the_end():
        yield from (Batch(()) for _ in spool.add(pipe.name, [data]))
        if search.finds_in(data):
            return spool.pieces(), True
    return spool.pieces(), False


def _spooled(pipe: Input, encoding: str | None, is_heap: bool) -> Generator[Batch, None, FileHead]:
    from tgcview.sources.files.heap_dumps import MAX_EXPANSION
    from tgcview.sources.files.members import Budget, Member, Spool

    if is_heap:
        pipe.inflater.max_ratio = MAX_EXPANSION
    spool = Spool()
    yield from (Batch(()) for _ in spool.add(pipe.name, pipe.to_the_end()))
    budget = Budget(pipe.name, spool.size if is_heap else pipe.offset)
    member = Member(
        Path(pipe.name), spool, 0, spool.size, time.time_ns(), budget, problem=pipe.problem, alone=True
    )
    return read_member_head(member, encoding)
