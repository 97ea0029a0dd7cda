"""Has OpenJ9 write a javacore, for the probes that read one."""

import io
import math
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.vm import Incident, VmInfo
from tgcview.sources.jvm.system import open_written_by

if TYPE_CHECKING:
    from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher

_WRITTEN = "Dump written to "
_MAX_LINE = 1 << 16
_TAIL_BYTES = 1024
_DURATION = re.compile(rb"1TIDMPDURATION .*?(\d{1,9})ms")


def take_javacore(watcher: "OpenJ9Watcher", needed: type[Event], what: str) -> list[Event]:
    """All its events, which must include a `needed`.

    A javacore holds the JVM's environment, secrets and all, so it is written in private and then removed.
    """
    from tgcview.sources.jvm.openj9.attach import private_folder

    jvm = watcher.jvm
    with watcher.attached() as vm, private_folder(jvm, vm) as folder:
        folder.chown_to_jvm()
        name = f"{folder.inner.name}.txt"
        began = time.monotonic()
        # Without request=, the JVM also collects native stacks, and stops ten times as long.
        answer = vm.dump("Dump.java", "request=exclusive", path=folder.inner / name)
        waited_s = time.monotonic() - began
        written = Path(answer.removeprefix(_WRITTEN))
        if not answer.startswith(_WRITTEN) or written.name != name:
            raise TgcviewError(f"JVM {jvm.pid} did not write the javacore as asked. It said: {answer[:200]}")
        try:
            events, writing_s = _read(watcher, jvm.path(written))
            # The rest of the wait stops nobody, and is long the first time or on a busy machine. The JVM's own
            # figure is doubled, as it leaves out the stopping of the threads.
            watcher.busy_s += min(waited_s, 2 * writing_s)
        finally:
            # A JVM that cannot write where it is told takes the same name to another directory.
            if written.parent != folder.inner:
                with suppress(FileNotFoundError):
                    jvm.path(written).unlink()
    if not any(isinstance(event, needed) for event in events):
        raise TgcviewError(f"The javacore of JVM {jvm.pid} has no {what}. Is {folder.inner.parent} full?")
    return events


def _read(watcher: "OpenJ9Watcher", path: Path) -> tuple[list[Event], float]:
    """Its events, and how long it took to write, which is infinite if it does not say."""
    from tgcview.formats.javacore import read_javacore
    from tgcview.sources.jvm.sampling.by_thread import JavacoreCounts

    jvm, counts = watcher.jvm, JavacoreCounts()
    time_s = jvm.now_s()
    try:
        file = io.TextIOWrapper(open_written_by(jvm.uid, path), encoding="utf-8", errors="replace")
    except PermissionError:
        raise TgcviewError(
            f"{path.name} is not a file that JVM {jvm.pid} wrote, so it was not read."
        ) from None
    with file:
        lines = (line.rstrip("\n") for line in iter(lambda: file.readline(_MAX_LINE), ""))
        dump = read_javacore(counts.passing(lines))
        tail_at = max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES)
        duration = _DURATION.search(os.pread(file.fileno(), _TAIL_BYTES, tail_at))
    watcher.sampling.dumped_s = time_s
    watcher.sampling.note(counts.counts(jvm, time_s))
    # The dump is ours, so it is no incident, and its time is given only to the second.
    return [
        VmInfo("openj9", policy=event.policy, max_heap_bytes=event.max_heap_bytes)
        if isinstance(event, VmInfo)
        else replace(event, time_s=time_s)
        for event in dump.events
        if not isinstance(event, Incident)
    ], int(duration[1]) / 1000 if duration else math.inf
