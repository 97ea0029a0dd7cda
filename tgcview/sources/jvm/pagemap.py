"""Counts a process's resident pages in /proc/PID/pagemap.

smaps has such figures, but holds the process's mmap lock while it walks a whole mapping, such as a heap of many
gigabytes. pagemap takes that lock for 2 MiB at a time.
"""

import os
import sys
from collections.abc import Iterable

from tgcview.sources.jvm.mappings import Range

PAGE = os.sysconf("SC_PAGE_SIZE")
_ENTRY = 8
_CHUNK_PAGES = (32 << 20) // PAGE
_FLAGS_BYTE = 7 if sys.byteorder == "little" else 0
_PRESENT, _FILE = 0x80, 0x20
_NOT_ANONYMOUS = bytes(flags for flags in range(256) if flags & (_PRESENT | _FILE) != _PRESENT)


def resident_bytes(pagemap: int, ranges: Iterable[Range], full: set[int]) -> int:
    """Without pages of files. `full` has the first page of each chunk that was all resident, and is not read again."""
    pages = 0
    for start, end in ranges:
        for first in range(start // PAGE, end // PAGE, _CHUNK_PAGES):
            count = min(_CHUNK_PAGES, end // PAGE - first)
            if first not in full:
                entries = os.pread(pagemap, count * _ENTRY, first * _ENTRY)
                count = len(entries[_FLAGS_BYTE::_ENTRY].translate(None, _NOT_ANONYMOUS))
                if count == _CHUNK_PAGES:
                    full.add(first)
            pages += count
    return pages * PAGE
