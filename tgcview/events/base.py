"""What all records share."""

import msgspec


class Record(msgspec.Struct, frozen=True, gc=False):
    """An immutable value. A figure that the source does not give is None, never zero."""


class Event(Record, frozen=True, tag=True, tag_field="event"):
    """Something that a source reports.

    A `time_s` is the VM's wall clock in seconds since 1970, counted as if that clock showed UTC.
    OpenJ9 writes local time without an offset, so the zone is applied only when a time is shown.
    """


class Reading(Event, frozen=True):
    """A measurement of the VM that is not a collection. The first and the latest few of each class are kept."""

    time_s: float


class TraceRecord(Event, frozen=True):
    """One report of a -Xtgc option. It belongs to the next pause in its stream."""
