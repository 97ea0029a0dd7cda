"""Markers that tell a source whose log the next events come from. They never reach the analysis."""

from msgspec.structs import replace

from tgcview.events.base import Event
from tgcview.events.gc import Work
from tgcview.events.vm import VmInfo

NEXT_IDS = 4
"""The largest step between the ids of consecutive HotSpot collections: a few take an id and log nothing."""


class LogStart(Event, frozen=True):
    """A VM's log begins here, or continues after a rotation."""

    vm: VmInfo | None
    """None where the header is missing."""
    serial: int | None
    time_s: float | None


class Resume(LogStart, frozen=True):
    """The previous log continues, after another VM's log interrupted it in the same stream."""


class Section(LogStart, frozen=True):
    """An unbroken part of one HotSpot JVM's log begins. `serial` is its first GC id."""

    vm: VmInfo
    at_startup: bool = False
    """It begins with the lines that a JVM logs as it starts."""
    jvm_start_s: float | None = None
    """In UTC. Known only if the log has both the wall clock and the uptime."""
    pid: int | None = None
    line_s: float = 0
    """When its first line was written. The pause that this line belongs to may have begun earlier."""
    file_number: int | None = None
    previous_file_number: int | None = None
    """Before Java 9, a log has no GC ids, but each rotated file says which of its set it is."""

    def resumed_at(self, work: Work) -> "Section":
        """The same JVM's log, from that work on."""
        at_s, vm = work.time_s, replace(self.vm, time_s=work.time_s)
        return replace(self, vm=vm, serial=work.gc_id, time_s=at_s, line_s=at_s, at_startup=False)
