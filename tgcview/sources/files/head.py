"""Tells what a file is from its first bytes."""

from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tgcview.events.base import TraceRecord
from tgcview.events.gc import Work
from tgcview.events.options import OPTION_OF_RECORD
from tgcview.events.vm import Incident, VmInfo
from tgcview.formats import jfr, table
from tgcview.formats.starts import LogStart, Section
from tgcview.formats.stream import StreamReader, read_events
from tgcview.formats.unsupported import why_unrecognised
from tgcview.sources.files.align import can_align
from tgcview.sources.files.inputs import Input, Mark, Vanished

HEAD = 1 << 18
_STEP = 1 << 14

Kind = Literal["log", "trace", "messages", "dump", "heap", "flight", "text", "unusable"]
"""The "messages" are about dumps and crashes. In "text", nothing has been recognised yet."""


@dataclass(frozen=True)
class FileHead:
    path: Path
    kind: Kind
    problem: str = ""
    """Why the file cannot be read. For "text", it applies if no log turns up later in the file."""
    whole: bool = False
    """The head was all of the file."""
    head: int = 0
    """A hash of the first bytes."""
    compressed: bool = False
    size: int = 0
    vm: VmInfo | None = None
    serial: int | None = None
    time_s: float | None = None
    options: frozenset[str] = frozenset()
    """The -Xtgc options that have records in the head."""
    alignable: bool = False
    section: Section | None = None
    """How it begins, if it is a HotSpot log."""
    dump_format: table.TextDump | table.HeapDump | None = field(default=None, kw_only=True)
    modified_ns: int = field(default=0, compare=False)
    mark: Mark | None = field(default=None, compare=False)


def read_head(path: Path, identity: tuple[int, int] | None = None) -> FileHead:
    """With an identity, reads that file even if rotation has renamed it since the folder was listed."""
    with closing(Input(path, Mark(identity) if identity else None)) as source:
        head, whole = b"", False
        # Leading NULs are the hole that truncation leaves under a writer that keeps its offset.
        while len(head) < HEAD and not (whole := (data := source.read(HEAD)) is None):
            head = (head + (data or b"")).lstrip(b"\0")
        if not head and source.offset:
            return FileHead(
                path,
                "unusable",
                f"is unreadable: {source.problem}." if source.problem else why_unrecognised(b"\0"),
            )
    whole, head = whole and len(head) <= HEAD, head[:HEAD]
    if isinstance(row := table.detect(head), table.TextDump):
        return FileHead(path, "dump", size=source.size, dump_format=row, modified_ns=source.modified_ns)
    if isinstance(row, table.HeapDump):
        return FileHead(path, "heap", size=source.size, dump_format=row, modified_ns=source.modified_ns)
    if isinstance(row, table.FlightRecording):
        began_s = jfr.started_ns(head) / 1e9
        return FileHead(path, "flight", compressed=source.compressed, size=source.size, time_s=began_s)
    if row:
        return FileHead(path, "unusable", row.problem)
    reader = StreamReader(source.name, detail=False)
    events = []
    for at in range(0, len(head), _STEP):
        events += reader.feed(head[at : at + _STEP])
        if any(isinstance(event, Work) for event in events):
            break
    events += reader.finish()
    start = next((event for event in events if isinstance(event, LogStart)), None)
    records = [event for event in events if isinstance(event, TraceRecord)]
    kind: Kind = "log" if start else "trace" if records else "text"
    if kind == "text" and any(isinstance(event, Incident) for event in events):
        kind = "messages"
    if kind == "text" and b"\0" in head:
        kind = "unusable"
    start = start or LogStart(None, None, None)
    return FileHead(
        path,
        kind,
        why_unrecognised(head) if kind in ("text", "unusable") else "",
        whole,
        hash(head[:_STEP]),
        source.compressed,
        source.size,
        start.vm,
        start.serial,
        # Old VMs repeat their first header in every rotated file, so a pause is the better guide.
        next((event.time_s for event in events if isinstance(event, Work)), start.time_s),
        frozenset(OPTION_OF_RECORD[type(record)] for record in records),
        any(map(can_align, records)),
        start if isinstance(start, Section) else None,
        source.modified_ns,
        source.mark,
    )


def last_work(log: FileHead, size: int = HEAD) -> Work | None:
    """The last work in the last `size` bytes. None if there is none, or the file is gone."""
    tail = b""
    with suppress(Vanished), closing(Input(log.path, log.mark)) as source:
        tail = source.tail(size)
    return next((event for event in reversed(read_events(tail)) if isinstance(event, Work)), None)
