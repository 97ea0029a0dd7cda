"""Standard input and named pipes, which can be read only once."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.formats import table
from tgcview.formats.unsupported import why_unrecognised
from tgcview.sources.base import Batch
from tgcview.sources.files.feeds import RecordingFeed, read_dump
from tgcview.sources.files.heap_dumps import read_heap_dump
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.log_feed import LogFeed
from tgcview.sources.files.open_logs import OpenLogs
from tgcview.sources.files.undated import with_time

_WAIT_S = 0.25
_HEAD = 4096


def read_pipe(pipe: Input, open_logs: OpenLogs, detail: bool) -> Iterator[Batch]:
    """Gives an empty batch whenever it has waited a while, so that the caller can stop or do other work."""
    head = b""
    while len(head) < _HEAD and not pipe.ended:
        before, head = head, pipe.peek(len(head) + 1, _WAIT_S)
        if head and head == before:
            break
        yield Batch(())
    row = table.detect(head)
    if isinstance(row, table.Unsupported):
        raise TgcviewError(f"{pipe.name} {row.problem}")
    if isinstance(row, table.HeapDump):
        with tempfile.NamedTemporaryFile(prefix="tgcview-") as copy:
            for data in pipe.to_the_end():
                copy.write(data)
                yield Batch(())
            copy.flush()
            dump = read_heap_dump(Path(copy.name), row, name=pipe.name)
        yield open_logs.add_dump(dump, pipe.name)
        return
    if isinstance(row, table.FlightRecording):
        yield from open_logs.read_flight(pipe)
        return
    if isinstance(row, table.TextDump):
        yield open_logs.add_dump(with_time(read_dump(pipe, row)), pipe.name)
        return
    open_logs.replayed |= bool(row)
    feed = RecordingFeed(pipe) if row else LogFeed(pipe, open_logs.router(pipe.path), detail)
    yield from feed.take(pipe.read() or b"")
    if b"\0" in head and not feed.understood:
        raise TgcviewError(f"{pipe.name} {why_unrecognised(head)}")
    while not pipe.ended:
        yield from feed.drain(_WAIT_S)
        yield from () if pipe.ended else open_logs.release_unfinished()
        yield Batch(())
    yield from feed.finish()
    yield from open_logs.release_unfinished()
    if not feed.understood and not open_logs.understood:
        raise TgcviewError(f"{pipe.name} {why_unrecognised(head)}")
