"""Watches a dump while the JVM writes it, which nothing can interrupt."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tgcview import units
from tgcview.errors import TgcviewError
from tgcview.events.commands import Activity
from tgcview.sources.jvm.cgroup import Cgroup
from tgcview.sources.jvm.contract import Watcher
from tgcview.sources.jvm.dumping import room
from tgcview.sources.jvm.dumping.folder import DumpFolder
from tgcview.sources.jvm.dumping.places import Place, free_bytes
from tgcview.sources.jvm.dumping.remover import discard_files, names_in

_STEP_S = 0.02


class NoRoom(TgcviewError):
    """Its text is a clause, as that of a Plan's problem."""


@contextmanager
def watched(watcher: Watcher, folder: DumpFolder, place: Place) -> Iterator[None]:
    """Shows the progress. If the room runs out after all, the dump is thrown away as it is written."""
    done, ran_out = threading.Event(), threading.Event()
    limited = Cgroup(watcher.jvm.pid).memory_limit_bytes() is not None

    def watch() -> None:
        # The first look comes at once, as a small dump is written within one step.
        while True:
            with suppress(OSError):
                if ran_out.is_set() or _is_short(watcher, folder, place):
                    ran_out.set()
                    discard_files(folder.descriptor)
                written = _written_bytes(folder, flush=limited and not place.in_memory)
                watcher.activity = Activity(
                    f"The JVM is writing its heap: {units.size(written)}"
                    if written
                    else "The JVM is collecting, before it writes its heap"
                )
            if done.wait(_STEP_S):
                return

    thread = threading.Thread(target=watch, name="dump-watch", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    if ran_out.is_set():
        raise NoRoom(f"the room in {place.inner} ran out while the JVM wrote its dump")


def _is_short(watcher: Watcher, folder: DumpFolder, place: Place) -> bool:
    return free_bytes(folder.descriptor) < room.spare_in(place) / 2 or (
        place.in_memory and room.free_memory(watcher.jvm.pid).jvm_bytes < room.SPARE_MEMORY_BYTES / 2
    )


def _written_bytes(folder: DumpFolder, *, flush: bool) -> int:
    """Pages that are not yet on the disk count against a container's limit, and cannot be reclaimed."""
    sizes = [0]
    for name in names_in(folder.descriptor):
        with suppress(OSError), folder.open(name) as file:
            sizes.append(os.fstat(file.fileno()).st_size)
            if flush:
                # This starts writing the dirty pages, without waiting, and drops the clean ones.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return max(sizes)
