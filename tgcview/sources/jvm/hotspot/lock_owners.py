"""Names the owner of a java.util.concurrent lock without `Thread.print -l`, which walks the heap.

A dump gives the lock's address. The lock's first field is `exclusiveOwnerThread`, and that Thread's `eetop` is
the `tid=` of the dump. Both are read from /proc/PID/mem, which neither stops nor changes the JVM.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_LOCK_BYTES = 24
_THREAD_BYTES = 48
"""`eetop` is among Thread's longs, which come just after the object's header."""
_FIELD_OFFSETS = (12, 8, 16)
"""After the usual header, a compact one, and one with an uncompressed class pointer."""
_SHIFTS = (0, 3, 4)


def find_owner(pid: int, address: str, threads: Mapping[int, object]) -> int | None:
    """The `tid=` of the owner, which is a key of `threads`. Call it straight after the dump.

    None if the lock is free, read-locked or has moved, if the kernel refuses (it asks for the right to
    trace), and where references are not plain or scaled addresses: under generational ZGC, or with a heap base.
    """
    with suppress(OSError, ValueError, OverflowError), Path(f"/proc/{pid}/mem").open("rb", 0) as memory:
        lock = os.pread(memory.fileno(), _LOCK_BYTES, int(address, 16))
        owners: set[int] = set()
        for reference in _references(lock):
            with suppress(OSError, OverflowError):
                thread = os.pread(memory.fileno(), _THREAD_BYTES, reference)
                owners.update(word for word in _words(thread)[1:] if word in threads)
        return owners.pop() if len(owners) == 1 else None
    return None


def _references(lock: bytes) -> Iterator[int]:
    """What the first field may point at. The layout is not known, but only the right one leads to a `tid=`."""
    for offset in _FIELD_OFFSETS:
        narrow = int.from_bytes(lock[offset : offset + 4], sys.byteorder)
        yield from (narrow << shift for shift in _SHIFTS if narrow and (narrow << shift) % 8 == 0)
    yield from (word for word in _words(lock)[1:] if word and word % 8 == 0)


def _words(data: bytes) -> list[int]:
    return list(memoryview(data[: len(data) // 8 * 8]).cast("Q"))
