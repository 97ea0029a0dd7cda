"""What can be asked of a JVM through attach."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.vm import HeapSample, MemorySample, Notice, VmInfo
from tgcview.formats.histogram import read_histogram
from tgcview.formats.javacore import JavacoreReader
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.openj9.attach import Attachment, exchange

_WRITTEN = "Dump written to "
_MAX_LINE = 1 << 16
_ARRAYS_NAMED = 4


def collect(jvm: Jvm, vm: Attachment) -> list[Event]:
    vm.diagnose("GC.run")
    return [Notice(jvm.now_s(), "The JVM has run a global collection.", warning=False)]


def histogram(jvm: Jvm, vm: Attachment) -> list[Event]:
    """OpenJ9 multiplies a class's count by the size of the first instance it meets, which for arrays is no size."""
    whole = read_histogram(vm.diagnose("GC.class_histogram", "all"), jvm.now_s(), live_only=False)
    arrays = sorted((row for row in whole.classes if row.name.endswith("[]")), key=lambda row: -row.objects)
    sized = replace(
        whole,
        classes=tuple(row for row in whole.classes if not row.name.endswith("[]")),
        total_objects=whole.total_objects - sum(row.objects for row in arrays),
        total_bytes=whole.total_bytes - sum(row.size_bytes for row in arrays),
    )
    commonest = ", ".join(f"{row.objects:,} {row.name}" for row in arrays[:_ARRAYS_NAMED])
    text = f"OpenJ9 does not measure arrays, so the histogram and its total leave them out. It counted {commonest}."
    return [sized, Notice(whole.time_s, text, warning=False)] if arrays else [sized]


def memory(jvm: Jvm, vm: Attachment) -> list[Event]:
    """A javacore holds the JVM's environment, secrets and all, so it is written in private and then removed."""
    with exchange(jvm) as folder:
        folder.hand_over()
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


def _read(jvm: Jvm, path: Path) -> list[Event]:
    reader = JavacoreReader()
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    with os.fdopen(descriptor, encoding="utf-8", errors="replace") as file:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_uid != jvm.uid:
            raise TgcviewError(f"{path.name} is not a file that JVM {jvm.pid} wrote, so it was not read.")
        while line := file.readline(_MAX_LINE):
            reader.feed(line.rstrip("\n"))
    # The dump is ours, so it is no incident, and its time is given only to the second.
    events: list[Event] = []
    for event in reader.finish().events:
        if isinstance(event, MemorySample | HeapSample):
            events.append(replace(event, time_s=jvm.now_s()))
        elif isinstance(event, VmInfo):
            events.append(VmInfo("openj9", policy=event.policy, max_heap_bytes=event.max_heap_bytes))
    return events
