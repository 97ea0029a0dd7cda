"""The JVM's own account of its native memory."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.vm import HeapSample, MemorySample, VmInfo
from tgcview.formats.nmt import read_summary
from tgcview.sources.jvm.probes.probe import Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.contract import Jvm
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher
    from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher

_WRITTEN = "Dump written to "
_MAX_LINE = 1 << 16


def _hotspot(watcher: "HotSpotWatcher") -> list[Event]:
    summary = read_summary(watcher.command("VM.native_memory summary scale=KB"))
    return [MemorySample(watcher.jvm.now_s(), (summary,))]


def _openj9(watcher: "OpenJ9Watcher") -> list[Event]:
    """A javacore holds the JVM's environment, secrets and all, so it is written in private and then removed."""
    from tgcview.sources.jvm.openj9.attach import private_folder

    jvm = watcher.jvm
    with watcher.attached() as vm, private_folder(jvm) as folder:
        folder.chown_to_jvm()
        name = f"{folder.inner.name}.txt"
        answer = vm.diagnose("Dump.java", str(folder.inner / name)).strip()
        written = Path(answer.removeprefix(_WRITTEN))
        if not answer.startswith(_WRITTEN) or written.name != name:
            raise TgcviewError(f"JVM {jvm.pid} did not write the javacore as asked. It said: {answer[:200]}")
        try:
            events = _read(jvm, jvm.path(written))
        finally:
            # A JVM that cannot write where it is told takes the same name to another directory.
            if written.parent != folder.inner:
                with suppress(FileNotFoundError):
                    jvm.path(written).unlink()
    if not any(isinstance(event, MemorySample) for event in events):
        raise TgcviewError(
            f"The javacore of JVM {jvm.pid} has no whole memory categories. Is {folder.inner.parent} full?"
        )
    return events


def _read(jvm: "Jvm", path: Path) -> list[Event]:
    from tgcview.formats.javacore import read_javacore

    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    with os.fdopen(descriptor, encoding="utf-8", errors="replace") as file:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_uid != jvm.uid:
            raise TgcviewError(f"{path.name} is not a file that JVM {jvm.pid} wrote, so it was not read.")
        dump = read_javacore(line.rstrip("\n") for line in iter(lambda: file.readline(_MAX_LINE), ""))
    # The dump is ours, so it is no incident, and its time is given only to the second.
    events: list[Event] = []
    for event in dump.events:
        if isinstance(event, MemorySample | HeapSample):
            events.append(replace(event, time_s=jvm.now_s()))
        elif isinstance(event, VmInfo):
            events.append(VmInfo("openj9", policy=event.policy, max_heap_bytes=event.max_heap_bytes))
    return events


HOTSPOT = Method(
    "Read native memory", "A few milliseconds. Needs -XX:NativeMemoryTracking=summary.", _hotspot
)
OPENJ9 = Method(
    "Read the memory categories",
    "The JVM writes a javacore, which is then removed. It stops for about 0.1 s, longer with many"
    " threads, and notes the dump on its standard error.",
    _openj9,
    # The agent sends them every second.
    offered=lambda watcher: not watcher.has_agent,
)
