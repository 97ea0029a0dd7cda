"""Looks for a JVM's output in a text whose head showed no log."""

from contextlib import closing, suppress
from dataclasses import replace

from tgcview.errors import TgcviewError
from tgcview.formats import table
from tgcview.formats.unsupported import looks_like_a_log
from tgcview.sources.files.head import FileHead

SEARCHED = 64 << 20
_KEPT = 1 << 12
"""Of each piece with a word in it, so that lines about collections count even if they are far apart."""
_WORDS = (b"GC(", b"[GC", b"[Full GC", b"exclusive-start")
"""Searching for these is many times faster than any pattern."""
_JAVACORE = b"0SECTION       TITLE subcomponent"


def with_late_output(found: FileHead) -> FileHead:
    """The same head, unless the rest of the file has collections or a javacore."""
    # These two quote collections themselves. The other dumps may be printed among a program's output.
    printed = found.kind == "dump" and found.dump_format not in (table.CRASH_REPORT, table.JAVACORE)
    if not printed and (found.kind != "text" or found.whole or found.lost):
        return found
    near_words, end, has_javacore = b"", b"", False
    with suppress(TgcviewError), closing(found.open_bytes()) as source:
        while source.plain_bytes < SEARCHED and (data := source.read()) is not None:
            # Without its NULs, UTF-16 has the same words.
            data = end + (data.replace(b"\0", b"") if b"\0" in data else data)
            has_javacore |= not printed and _JAVACORE in data
            end = data[-len(_JAVACORE) :]
            if places := [at for word in _WORDS if (at := data.find(word)) >= 0]:
                if looks_like_a_log(near_words + data):
                    return replace(found, kind="mixed", dump_format=None, problem="")
                near_words = near_words[-8 * _KEPT :] + data[min(places) :][:_KEPT] + b"\n"
    return replace(found, kind="dump", dump_format=table.JAVACORE, problem="") if has_javacore else found
