"""Tells what a file is from its first bytes."""

import codecs
import re
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Literal

from tgcview.events.base import TraceRecord
from tgcview.events.gc import Work
from tgcview.events.options import OPTION_OF_RECORD
from tgcview.events.vm import Incident, VmInfo
from tgcview.formats.hotspot.header import Section
from tgcview.formats.javacore import is_javacore
from tgcview.formats.recording import is_recording
from tgcview.formats.stream import StreamReader, read_events
from tgcview.formats.verbosegc.header import Opening
from tgcview.sources.files.align import can_align
from tgcview.sources.files.inputs import Input, Mark, Vanished

HEAD = 1 << 18
_STEP = 1 << 14
_JAVA_8 = re.compile(
    rb"(?:^|\d: )\[(?:(?:Full )?GC(?:--)? ?(?:\(|pause |\[[A-Z1]|\d+K->|\d+[.,]\d+: |concurrent-|remark)|CMS-conc)"
    rb"|^CommandLine flags: -XX",
    re.MULTILINE,
)
_UNIFIED = re.compile(rb"GC\(\d+\) |\[gc[ ,\]]|<exclusive-start |<verbosegc")
_ARCHIVES = {b"PK\3\4": "zip", b"BZh": "bzip2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd"}

Kind = Literal["log", "trace", "messages", "javacore", "text", "unusable"]


@dataclass(frozen=True)
class FileHead:
    path: Path
    kind: Kind
    problem: str = ""
    """Why the file is of no use; for text, if the rest of it is like its head."""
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
    """Those that have records in the head."""
    alignable: bool = False
    section: Section | None = None
    """How it begins, if it is a HotSpot log."""
    modified_ns: int = field(default=0, compare=False)
    mark: Mark | None = field(default=None, compare=False)


def refusal(head: bytes) -> str | None:
    """Why a head like this cannot be read as text."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "is UTF-16 text. Convert it with: iconv -f utf-16 -t utf-8"
    if is_recording(head):
        return "is a recording. Name it by itself to open it."
    archive = next((name for magic, name in _ARCHIVES.items() if head.startswith(magic)), None)
    if archive or head[257:262] == b"ustar":
        return f"is a {archive or 'tar'} archive. Unpack it first; only gzip is read as it is."
    if _JAVA_8.search(head) and not _UNIFIED.search(head):
        return (
            "is a GC log of HotSpot from Java 8 or earlier, which tgcview does not read."
            " Use Java 11 or later with -Xlog:gc*:file=gc.log:time,uptime,level,tags"
        )
    if _UNIFIED.search(head) and _doubled(head):
        return "has every line twice, as from two appenders or shippers. Remove the copies with: uniq"
    return None


def _doubled(head: bytes) -> bool:
    lines = [line for line in head[:_STEP].splitlines() if line.strip()]
    return sum(one == other for one, other in pairwise(lines)) > max(8, 0.45 * len(lines))


def why_useless(head: bytes) -> str:
    """For input in which nothing was understood."""
    if not head.strip(b" \t\r\n" + codecs.BOM_UTF8):
        return "is empty. If the JVM has only just started, try again in a moment."
    if b"\0" in head or head[:4096].decode(errors="replace").count("\ufffd") > 200:
        return "is a binary file, not a GC log."
    return (
        "holds no verbose GC, -Xtgc or javacore output, and no HotSpot GC log."
        " Start OpenJ9 with -Xverbosegclog:gc.xml, or HotSpot with -Xlog:gc*:file=gc.log"
    )


def read_head(path: Path, identity: tuple[int, int] | None = None) -> FileHead:
    """With an identity, of the file that had this name when the folder was looked through."""
    with closing(Input(path, Mark(identity) if identity else None)) as source:
        head, whole = b"", False
        # Leading NULs are the hole that truncation leaves under a writer that keeps its offset.
        while len(head) < HEAD and not (whole := (data := source.read(HEAD)) is None):
            head = (head + (data or b"")).lstrip(b"\0")
        if not head and source.offset:
            return FileHead(
                path,
                "unusable",
                f"is unreadable: {source.problem}." if source.problem else why_useless(b"\0"),
            )
    whole, head = whole and len(head) <= HEAD, head[:HEAD]
    if problem := refusal(head):
        return FileHead(path, "unusable", problem)
    if is_javacore(head[: 1 << 16].decode(errors="replace")):
        return FileHead(path, "javacore", size=source.size)
    reader = StreamReader(source.name, detail=False)
    events = []
    for start in range(0, len(head), _STEP):
        events += reader.feed(head[start : start + _STEP])
        if any(isinstance(event, Work) for event in events):
            break
    events += reader.finish()
    opening = next((event for event in events if isinstance(event, Opening)), None)
    records = [event for event in events if isinstance(event, TraceRecord)]
    kind: Kind = "log" if opening else "trace" if records else "text"
    if kind == "text" and any(isinstance(event, Incident) for event in events):
        kind = "messages"
    if kind == "text" and b"\0" in head:
        kind = "unusable"
    opening = opening or Opening(None, None, None)
    return FileHead(
        path,
        kind,
        why_useless(head) if kind in ("text", "unusable") else "",
        whole,
        hash(head[:_STEP]),
        source.compressed,
        source.size,
        opening.vm,
        opening.serial,
        # Old VMs repeat their first header in every rotated file, so a pause is the better guide.
        next((event.time_s for event in events if isinstance(event, Work)), opening.time_s),
        frozenset(OPTION_OF_RECORD[type(record)] for record in records),
        any(map(can_align, records)),
        opening if isinstance(opening, Section) else None,
        source.modified_ns,
        source.mark,
    )


def last_work(log: FileHead, size: int = HEAD) -> Work | None:
    """None also if rotation has deleted the file."""
    tail = b""
    with suppress(Vanished), closing(Input(log.path, log.mark)) as source:
        tail = source.tail(size)
    return next((event for event in reversed(read_events(tail)) if isinstance(event, Work)), None)
