"""Standard input and named pipes, which can be read only once."""

from collections.abc import Iterator

from tgcview.errors import TgcviewError
from tgcview.formats.javacore import is_javacore
from tgcview.formats.recording import is_recording
from tgcview.sources.base import Batch
from tgcview.sources.files.feeds import LogFeed, read_javacore
from tgcview.sources.files.head import refusal, why_useless
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.open_logs import OpenLogs
from tgcview.sources.replay import Replay

_WAIT_S = 0.25


def read_pipe(pipe: Input, open_logs: OpenLogs, detail: bool) -> Iterator[Batch]:
    """Gives an empty batch whenever it has waited a while, so that the caller can stop or do other work."""
    head = b""
    while len(head) < 4096 and not pipe.ended:
        data = pipe.read(wait_s=_WAIT_S)
        if data is None and head:
            break
        head += data or b""
        yield Batch(())
    if is_recording(head):
        open_logs.replayed = True
        yield from _replay(pipe, head)
        return
    if problem := refusal(head):
        raise TgcviewError(f"{pipe.name} {problem}")
    if is_javacore(head.decode(errors="replace")):
        yield open_logs.place(read_javacore(pipe, head), pipe.name)
        return
    feed = LogFeed(pipe, open_logs.router(pipe.path), detail)
    yield from feed.take(head)
    if b"\0" in head and not feed.understood:
        raise TgcviewError(f"{pipe.name} {why_useless(head)}")
    while not pipe.ended:
        yield from feed.drain(wait_s=_WAIT_S)
        yield from () if pipe.ended else open_logs.release_cut()
        yield Batch(())
    yield from feed.finish()
    yield from open_logs.release_cut()
    if not feed.understood and not open_logs.understood:
        raise TgcviewError(f"{pipe.name} {why_useless(head)}")


def _replay(pipe: Input, head: bytes) -> Iterator[Batch]:
    replay = Replay(pipe)
    yield from replay.take(head)
    while not pipe.ended:
        yield from replay.drain(_WAIT_S)
        yield Batch(())
    yield from replay.finish()
