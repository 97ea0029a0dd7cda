"""The formats that tgcview reads, and those that it recognises only to refuse them.

Input reaches a format after `Inflater` has decompressed it, `Text` has decoded it and taken it out of any JSON
or CSV, and `wrapping` has removed each line's prefixes. The binary formats are recognised before `Text`.
"""

import re
from collections.abc import Callable, Iterator
from mmap import mmap
from typing import TYPE_CHECKING, NamedTuple

from tgcview.formats import embedded, heapdump, hs_err, javacore, jfr, saved_answers, unsupported, wrapping
from tgcview.formats.base import Dump, Grammar
from tgcview.formats.dump_messages import DumpMessageGrammar
from tgcview.formats.hotspot.reader import HotSpotGrammar
from tgcview.formats.java8.grammar import Java8Grammar
from tgcview.formats.lines import Lines
from tgcview.formats.recording import is_recording
from tgcview.formats.tgc.reader import TgcGrammar
from tgcview.formats.threads.text import ThreadDumpGrammar, is_thread_dump, read_thread_dumps
from tgcview.formats.verbosegc.grammar import VerboseGcGrammar

if TYPE_CHECKING:
    from tgcview.formats.heapdump.common import ReadHeap


class Log(NamedTuple):
    """Lines that may share a stream with those of other logs. They are read as they arrive."""

    grammar: type[Grammar]


class TextDump(NamedTuple):
    """A file that is read whole. `matches` gets its first bytes, and `read` its unwrapped lines."""

    matches: Callable[[bytes], object]
    read: Callable[[Iterator[str]], Dump]
    of_heap: bool = False
    """Like a heap dump, it fills the heap explorer and leaves the overview empty."""


class HeapDump(NamedTuple):
    """`read` gets the whole file, a function to report progress to, and the most objects that it may read."""

    matches: Callable[[bytes], object]
    read: Callable[[mmap, Callable[[float], None], int], "ReadHeap"]


class FlightRecording(NamedTuple):
    """Read a chunk at a time, by `sources/files/flight_recordings.py`."""

    matches: Callable[[bytes], object]


class Archive(NamedTuple):
    matches: Callable[[bytes], object]
    name: str


class Recording(NamedTuple):
    matches: Callable[[bytes], object]
    problem: str
    """The error message where a log was expected."""


class Unsupported(NamedTuple):
    matches: Callable[[bytes], object]
    problem: str
    """The error message, after the file's name."""


Binary = HeapDump | FlightRecording | Archive | Recording
_OLD_TAR = r".{100}(?:[0-7 ]{7}[\0 ]){3}[0-7 ]{11}[\0 ].{11}[\0 ][0-7 ]{6}\0"
"""It has no magic: a name, and then fields of octal digits."""
_OTHER_ARCHIVES = [
    Unsupported(re.compile(magic).match, f"is a {name} archive, which is not read. Unpack it first.")
    for name, magic in (("7z", b"7z\xbc\xaf"), ("rar", b"Rar!\x1a"), ("lz4", b"\x04\x22\x4d\x18"))
]

FORMATS: tuple[Log | TextDump | Binary | Unsupported, ...] = (
    Recording(is_recording, "is a recording. Name it by itself to open it."),
    HeapDump(heapdump.is_hprof, heapdump.read_hprof),
    HeapDump(heapdump.is_phd, heapdump.read_phd),
    FlightRecording(jfr.is_flight_recording),
    Archive(re.compile(rb"PK(?:\x03\x04|\x05\x06)").match, "zip"),
    Archive(re.compile(rf"(?s).{{257}}ustar[\0 ]|{_OLD_TAR}".encode()).match, "tar"),
    *_OTHER_ARCHIVES,
    TextDump(hs_err.is_crash_report, hs_err.read_crash_report),
    Unsupported(
        unsupported.has_doubled_lines,
        "has every line twice, as from two appenders or shippers. Remove the copies with: uniq",
    ),
    TextDump(javacore.is_javacore, javacore.read_javacore),
    TextDump(saved_answers.is_native_memory, saved_answers.read_saved_answers),
    TextDump(saved_answers.is_histogram, saved_answers.read_saved_answers, of_heap=True),
    Unsupported(
        saved_answers.is_tracking_off,
        "says that native memory tracking is off. Restart the JVM with -XX:NativeMemoryTracking=summary.",
    ),
    TextDump(is_thread_dump, read_thread_dumps),
    Log(embedded.CrashReportGrammar),
    Log(VerboseGcGrammar),
    Log(Java8Grammar),
    Log(HotSpotGrammar),
    Log(ThreadDumpGrammar),
    Log(TgcGrammar),
    Log(embedded.JavacoreGrammar),
    Log(DumpMessageGrammar),
    Log(saved_answers.NativeMemoryGrammar),
    Log(embedded.HistogramGrammar),
)
"""The first row that matches a file, or accepts a line, gets it."""


def detect_binary(head: bytes) -> Binary | None:
    return next((row for row in FORMATS if isinstance(row, Binary) and row.matches(head)), None)


def detect_text(head: bytes) -> TextDump | Unsupported | None:
    """The lines may have prefixes, colours and any line ends."""
    lines = Lines("")
    clean = wrapping.without_any_prefixes(lines.feed(head) + lines.partial).encode()
    rows = (row for row in FORMATS if isinstance(row, TextDump | Unsupported))
    return next((row for row in rows if row.matches(head if row in _OTHER_ARCHIVES else clean)), None)
