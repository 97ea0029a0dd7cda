"""Sampled stacks: who allocates, and where the time goes."""

from typing import Literal

from tgcview.events.base import Event, Reading, Record

SampleKind = Literal["allocation", "cpu"]


class SampledStack(Record, frozen=True):
    """The samples that agree in thread, stack and class."""

    thread: str
    frames: tuple[int, ...]
    """Indexes into `Samples.frames`, innermost first. Empty if only the thread is known."""
    samples: int
    bytes: int = 0
    """The allocation that these samples stand for, which is far more than the sampled objects' own size."""
    class_name: str | None = None
    """What was allocated, as Java source spells it: byte[], java.lang.String."""
    largest_bytes: int | None = None
    """The size of the largest sampled object, where the VM gives sizes."""


class Samples(Event, frozen=True):
    """The samples of one kind from one stretch of time. Stretches do not overlap, so they add up."""

    time_s: float
    """The end of the stretch."""
    duration_s: float
    kind: SampleKind
    frames: tuple[str, ...]
    """Spelled as in a thread dump, with the line if it is known: see `events/frames.py`."""
    stacks: tuple[SampledStack, ...]
    method: str
    """Ends the sentence "Sampled by ...", such as "a flight recording"."""
    lost: int = 0
    """Samples that were taken and then dropped."""
    lacks: str | None = None
    """A sentence on what this method cannot tell, and what would."""
    interval_s: float | None = None
    """For CPU: how often a thread is sampled at most, if only threads that run Java code are."""


class Sampling(Reading, frozen=True):
    """Sampling was switched on or off."""

    on: bool
    until_s: float | None = None
    """When it ends by itself."""
