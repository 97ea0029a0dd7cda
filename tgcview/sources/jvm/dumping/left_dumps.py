"""Offers the heap dumps that a live JVM writes on an OutOfMemoryError."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tgcview.events.base import Event
from tgcview.events.vm import Notice
from tgcview.sources.files.dump_offers import DumpOffers, dumps_in, pid_in_name
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.dumping.places import own_dump_folders, own_dump_paths

_EVERY_S = 2.0


class LeftDumps:
    def __init__(self, jvm: Jvm) -> None:
        self._jvm = jvm
        self._offers = DumpOffers(lambda path: [jvm.path(path)])
        self._look_at = 0.0

    def poll(self, events: Sequence[Event], *, exited: bool = False) -> list[Notice]:
        self._offers.note(events)
        if not exited and time.monotonic() < self._look_at:
            return []
        began = time.thread_time()
        notices = self._offers.notices(self._found(), self._jvm.now_s(), finished=exited)
        # Its folder may hold a great many files.
        self._look_at = time.monotonic() + max(_EVERY_S, 1000 * (time.thread_time() - began))
        return notices

    def _found(self) -> list[Path]:
        """Its output often cannot be read, so this also looks where its options send its dumps."""
        jvm, found = self._jvm, self._offers.named()
        with suppress(OSError):
            folders = map(jvm.path, [*own_dump_folders(jvm), jvm.directory])
            own = [path for path in dumps_in(folders) if pid_in_name(path) == jvm.inner_pid]
            return [*found, *own, *map(jvm.path, own_dump_paths(jvm))]
        return found
