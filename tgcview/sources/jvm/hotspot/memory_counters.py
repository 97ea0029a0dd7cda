"""Finds the counters of a HotSpot that could not make its hsperfdata file, and so keeps them in its memory."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot.vm_structs import Unreadable, VmStructs


class Region(NamedTuple):
    descriptor: int
    start: int
    size: int


def open_in_memory(jvm: Jvm) -> Region | None:
    """None while the JVM starts, or without the right to trace it. The caller closes the descriptor."""
    if jvm.library is None:
        return None
    with suppress(OSError, Unreadable), ExitStack() as unless_found:
        memory = os.open(f"/proc/{jvm.pid}/mem", os.O_RDONLY)
        unless_found.callback(os.close, memory)
        structs = VmStructs(memory, Path(f"/proc/{jvm.pid}/maps").read_bytes(), jvm.path(jvm.library))
        start, end = (structs.word(structs.field(f"PerfMemory::{name}")) for name in ("_start", "_end"))
        if 0 < start < end < 1 << 63:
            unless_found.pop_all()
            return Region(memory, start, end - start)
    return None
