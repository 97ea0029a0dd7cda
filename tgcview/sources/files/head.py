"""Tells what a file is from its first bytes."""

import codecs
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tgcview.events.base import TraceRecord
from tgcview.events.gc import Work
from tgcview.events.options import OPTION_OF_RECORD
from tgcview.events.vm import Incident, VmInfo
from tgcview.formats import jfr, table
from tgcview.formats.collection_search import CollectionSearch
from tgcview.formats.starts import LogStart, Section
from tgcview.formats.stream import StreamReader, read_events
from tgcview.formats.unsupported import looks_like_a_log, why_unrecognised
from tgcview.sources.files.align import can_align
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.marks import Mark
from tgcview.sources.files.names import Vanished, display_name

if TYPE_CHECKING:
    from tgcview.sources.files.members import Member

HEAD = 1 << 18
_MAGIC = 512
"""Enough for the first header of a tar."""
_STEP = 1 << 14
_EMPTY_RECORDING = (
    "is empty, as a JVM writes a flight recording only when that ends. While it runs, jcmd PID JFR.dump writes one."
    " If it was killed, open the folder named DATE_PID in its temporary folder."
)

Kind = Literal["log", "trace", "messages", "mixed", "dump", "heap", "flight", "archive", "text", "unusable"]
"""The "messages" are about dumps and crashes. In "text", nothing has been recognised yet.

A "mixed" file has collections only after its head.
"""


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
    dump_format: table.TextDump | table.HeapDump | table.Archive | None = field(default=None, kw_only=True)
    modified_ns: int = field(default=0, compare=False)
    mark: Mark | None = field(default=None, compare=False)
    member: "Member | None" = field(default=None, compare=False)
    """Where it is, if it is in an archive and is to be read."""
    encoding: str | None = None
    lost: bool = False
    """It is unusable, but may have been a log."""

    def open_bytes(self) -> Input:
        return self.member.open() if self.member else Input(self.path, self.mark)

    def open_text(self, followed: bool = False) -> Input:
        source = self.open_bytes()
        source.read_as_text(self.encoding, followed)
        return source


def read_head(path: Path, identity: tuple[int, int] | None = None, encoding: str | None = None) -> FileHead:
    """With an identity, reads that file even if rotation has renamed it since the folder was listed."""
    with closing(Input(path, Mark(identity) if identity else None)) as source:
        return replace(_head_of(source, encoding), mark=source.mark)


def read_member_head(member: "Member", encoding: str | None) -> FileHead:
    with closing(member.open()) as source:
        return replace(_head_of(source, encoding), member=member)


def _head_of(source: Input, encoding: str | None) -> FileHead:
    found = FileHead(
        source.path, "unusable", size=source.size, modified_ns=source.modified_ns, encoding=encoding
    )
    row = table.detect_binary(head := source.peek(_MAGIC))
    found = replace(found, compressed=source.compressed)
    if isinstance(row, table.HeapDump | table.Archive):
        return replace(found, kind="heap" if isinstance(row, table.HeapDump) else "archive", dump_format=row)
    if isinstance(row, table.FlightRecording):
        return replace(found, kind="flight", time_s=jfr.started_ns(head) / 1e9)
    if row:
        return replace(found, problem=row.problem)
    source.read_as_text(encoding)
    head, whole = b"", False
    # Leading NULs are the hole that truncation leaves under a writer that keeps its offset.
    while len(head) < HEAD and not (whole := (data := source.read(HEAD)) is None):
        head = (head + (data or b"")).lstrip(b"\0")
    if not head and source.problem:
        return replace(found, problem=f"is unreadable: {source.problem}.", lost=True)
    if not head and source.offset > len(codecs.BOM_UTF8) and source.plain_bytes:
        return replace(found, problem=why_unrecognised(b"\0"))
    if not head and source.path.suffix == ".jfr":
        return replace(found, problem=_EMPTY_RECORDING)
    whole, head = whole and len(head) <= HEAD, head[:HEAD]
    text_row = table.detect_text(head)
    if isinstance(text_row, table.TextDump) and not CollectionSearch(even_one=True).finds_in(head):
        return replace(found, kind="dump", dump_format=text_row, whole=whole)
    if isinstance(text_row, table.Unsupported):
        return replace(found, problem=text_row.problem, lost=looks_like_a_log(head))
    return _as_log(replace(found, whole=whole, head=hash(head[:_STEP])), head)


def _as_log(found: FileHead, head: bytes) -> FileHead:
    reader = StreamReader(display_name(found.path), detail=False)
    events = []
    for at in range(0, len(head), _STEP):
        events += reader.feed(head[at : at + _STEP])
        if any(isinstance(event, Work) for event in events):
            break
    events += reader.finish()
    start = next((event for event in events if isinstance(event, LogStart)), None)
    records = [event for event in events if isinstance(event, TraceRecord)]
    kind: Kind = "log" if start else "trace" if records else "text"
    if kind == "text" and (reader.take_dumps() or any(isinstance(event, Incident) for event in events)):
        kind = "messages"
    if kind == "text" and b"\0" in head:
        kind = "unusable"
    start = start or LogStart(None, None, None)
    return replace(
        found,
        kind=kind,
        problem=why_unrecognised(head) if kind in ("text", "unusable") else "",
        lost=kind in ("text", "unusable") and looks_like_a_log(head),
        vm=start.vm,
        serial=start.serial,
        # Old VMs repeat their first header in every rotated file, so a pause is the better guide.
        time_s=next((event.time_s for event in events if isinstance(event, Work)), start.time_s),
        options=frozenset(OPTION_OF_RECORD[type(record)] for record in records),
        alignable=any(map(can_align, records)),
        section=start if isinstance(start, Section) else None,
    )


def last_work(log: FileHead, size: int = HEAD) -> Work | None:
    """The last work in the last `size` bytes. None if there is none, or the file is gone."""
    tail = b""
    with suppress(Vanished), closing(log.open_text()) as source:
        tail = source.tail(size)
    return next((event for event in reversed(read_events(tail)) if isinstance(event, Work)), None)
