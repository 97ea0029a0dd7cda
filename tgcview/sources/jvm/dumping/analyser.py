"""Analyses a dump in a child process.

The viewer stays alive meanwhile, can end it at once, and gets its memory back. If memory runs out after all, the
kernel picks this process and not the JVM.
"""

import os
import select
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import msgspec

from tgcview.errors import TgcviewError
from tgcview.events.heap_contents import HeapContents
from tgcview.formats import heapdump
from tgcview.formats.table import HeapDump
from tgcview.sources.files.heap_dumps import read_heap_dump
from tgcview.sources.files.inputs import Input
from tgcview.vm_protocol import process

_STEP_MS = 100
_NICENESS = 10
_Message = float | str | HeapContents
"""Progress, an error or the result, on a line each."""


class NotAnalysed(TgcviewError):
    """Its text is a clause."""


def analyse(file: IO[bytes], statics: bytes, progress: Callable[[float], None]) -> HeapContents:
    """`progress` is called several times a second, and may raise to stop."""
    with process.scratch_file() as errors, process.scratch_file() as names:
        names.write(statics)
        names.flush()
        descriptors = file.fileno(), names.fileno()
        with process.start(
            __name__, errors, *(b"%d" % n for n in descriptors), pass_fds=descriptors
        ) as child:
            try:
                assert child.stdout
                result = _last_message(child.stdout.fileno(), progress)
            finally:
                child.kill()
    if isinstance(result, HeapContents):
        return result
    raise NotAnalysed(result or "the analysis of the dump was killed, probably for lack of memory")


def _last_message(pipe: int, progress: Callable[[float], None]) -> HeapContents | str | None:
    waiting, data, share = select.poll(), b"", 0.0
    waiting.register(pipe, select.POLLIN)
    while True:
        progress(share)
        if not waiting.poll(_STEP_MS):
            continue
        if not (piece := os.read(pipe, 1 << 20)):
            return None
        *lines, data = (data + piece).split(b"\n")
        for line in lines:
            message: _Message = msgspec.json.decode(line, type=_Message)
            if not isinstance(message, float):
                return message
            share = message


def main(dump: str, names: str) -> None:
    """In the child. It ends at its next message if the viewer has gone."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    os.nice(_NICENESS)
    statics = os.pread(int(names), os.fstat(int(names)).st_size, 0)
    is_phd = heapdump.is_phd(os.pread(int(dump), 64, 0))
    row = HeapDump(bool, partial(heapdump.read_phd, statics=statics) if is_phd else heapdump.read_hprof)
    try:
        read = read_heap_dump(
            Input(Path(f"/proc/self/fd/{dump}")), row, lambda share: _send(float(share)), name="the dump"
        )
        _send(next(event for event in read.events if isinstance(event, HeapContents)))
    except TgcviewError as error:
        _send(str(error).partition(". ")[0].rstrip("."))
    except Exception as error:  # Otherwise it would pass for a lack of memory.
        _send(f"the analysis of the dump failed on an internal error ({type(error).__name__})")


def _send(message: _Message) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(message) + b"\n")
    sys.stdout.buffer.flush()
