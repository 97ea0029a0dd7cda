"""Reads a heap dump from a file, and keeps only its summary."""

import mmap
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.vm import Notice, VmInfo
from tgcview.formats.base import Dump
from tgcview.formats.dump_messages import time_in_name
from tgcview.formats.table import HeapDump
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.members import Spool, Store
from tgcview.sources.files.names import display_name, unreadable
from tgcview.sources.jvm.cgroup import Cgroup

BYTES_PER_OBJECT = 50
"""The most that reading and analysing take, for a heap with two references to an object."""
_READING = 0.55
MAX_EXPANSION = 1000
_SLOW = (
    "This install of tgcview has no compiled loops, so a heap dump takes about 15 s for each million objects."
    " Install it again where there is a C compiler."
)


def read_heap_dump(
    source: Input,
    row: HeapDump,
    progress: Callable[[float], None] = lambda _: None,
    time_s: float | None = None,
    name: str | None = None,
) -> Dump:
    """`progress` gets the share that is done, and may raise to stop. The others override the file's."""
    from tgcview.heap.summary import COMPILED, summarise

    path = source.path
    name, short_name = name or display_name(path), name or display_name(Path(path.name))
    try:
        with _plain(source, progress) as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            heap = row.read(data, lambda done: progress(_READING * done), most_objects())
        time_s = time_s or time_in_name(path.name) or local_time(heap.utc_s or source.modified_ns / 1e9)
        heap.graph.complete = heap.complete
        contents = summarise(heap.graph, time_s, lambda done: progress(_READING + (1 - _READING) * done))
    except OSError as error:
        raise unreadable(path, error) from None
    except MemoryError:
        raise TgcviewError(f"{name} needs more memory than this process may have.") from None
    except TgcviewError as error:
        raise TgcviewError(f"{name} {str(error).removeprefix(f'{source.name} ')}") from None
    contents = replace(contents, name=short_name, remarks=heap.remarks, complete=heap.complete)
    notices = [Notice(time_s, f"{contents.name}: {heap.remarks[0]}")] if not heap.complete else []
    notices += [] if COMPILED else [Notice(time_s, _SLOW)]
    return Dump((VmInfo(heap.family), contents, *notices), time_s)


def most_objects() -> int:
    """How many this process can analyse. Past a container's limit, the kernel might kill the JVM beside it."""
    import psutil  # Reading a log does not need it, and it is slow to load.

    free = [sys.maxsize, Cgroup(os.getpid()).free_bytes()]
    with suppress(OSError):  # Where /proc is not mounted.
        free.append(psutil.virtual_memory().available)
    return int(0.9 * min(each for each in free if each is not None)) // BYTES_PER_OBJECT


def local_time(utc_s: float) -> float:
    return utc_s + time.localtime(utc_s).tm_gmtoff


@contextmanager
def _plain(source: Input, progress: Callable[[float], None]) -> Iterator[IO[bytes]]:
    """A dump that is compressed, or in an archive, is unpacked into a file that has no name."""
    source.inflater.max_ratio = MAX_EXPANSION
    with closing(source):
        # What follows a cut or damage is missing, and the reader says so.
        store = Store(file) if (file := source.plain_file()) else Spool.of(source, lambda: progress(0))
    with store.file:
        yield store.file
