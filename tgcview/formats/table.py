"""The formats that tgcview reads, and those that it recognises only to refuse them.

Input reaches a format after `Input` has decompressed it (the place for archives), `Lines` has decoded it (for
other encodings) and `wrapping` has unwrapped each line. A HeapDump is mapped into memory instead.
"""

from collections.abc import Callable, Iterator
from mmap import mmap
from typing import TYPE_CHECKING, NamedTuple

from tgcview.formats import heapdump, hs_err, javacore, jfr, saved_answers, unsupported
from tgcview.formats.base import Dump, Grammar
from tgcview.formats.dump_messages import DumpMessageGrammar
from tgcview.formats.hotspot.reader import HotSpotGrammar
from tgcview.formats.java8.grammar import Java8Grammar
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


class HeapDump(NamedTuple):
    """`read` gets the whole file, a function to report progress to, and the most objects that it may read."""

    matches: Callable[[bytes], object]
    read: Callable[[mmap, Callable[[float], None], int], "ReadHeap"]


class FlightRecording(NamedTuple):
    """Read a chunk at a time, by `sources/files/flight_recordings.py`."""

    matches: Callable[[bytes], object]


class Recording(NamedTuple):
    matches: Callable[[bytes], object]
    problem: str
    """The error message where a log was expected."""


class Unsupported(NamedTuple):
    matches: Callable[[bytes], object]
    problem: str
    """The error message, after the file's name."""


FORMATS: tuple[Log | TextDump | HeapDump | FlightRecording | Recording | Unsupported, ...] = (
    Recording(is_recording, "is a recording. Name it by itself to open it."),
    HeapDump(heapdump.is_hprof, heapdump.read_hprof),
    HeapDump(heapdump.is_phd, heapdump.read_phd),
    FlightRecording(jfr.is_flight_recording),
    Unsupported(unsupported.is_utf16, "is UTF-16 text. Convert it with: iconv -f utf-16 -t utf-8"),
    *(
        Unsupported(magic.match, f"is a {name} archive. Unpack it first; only gzip is read as it is.")
        for name, magic in unsupported.ARCHIVES.items()
    ),
    TextDump(hs_err.is_crash_report, hs_err.read_crash_report),
    Unsupported(
        unsupported.has_doubled_lines,
        "has every line twice, as from two appenders or shippers. Remove the copies with: uniq",
    ),
    TextDump(javacore.is_javacore, javacore.read_javacore),
    TextDump(saved_answers.is_saved_answer, saved_answers.read_saved_answers),
    Unsupported(
        saved_answers.is_tracking_off,
        "says that native memory tracking is off. Restart the JVM with -XX:NativeMemoryTracking=summary.",
    ),
    TextDump(is_thread_dump, read_thread_dumps),
    Log(hs_err.CrashReportGrammar),
    Log(VerboseGcGrammar),
    Log(Java8Grammar),
    Log(HotSpotGrammar),
    Log(ThreadDumpGrammar),
    Log(TgcGrammar),
    Log(DumpMessageGrammar),
    Log(saved_answers.NativeMemoryGrammar),
)
"""The first row that matches a file, or accepts a line, gets it."""


def detect(head: bytes) -> TextDump | HeapDump | FlightRecording | Recording | Unsupported | None:
    """The format of input that starts with these bytes. None means that it is read as log lines."""
    return next((row for row in FORMATS if not isinstance(row, Log) and row.matches(head)), None)
