"""What a diagnosis asked of the VM, and what it could not."""

from tgcview.events.base import Reading, Record
from tgcview.events.commands import Level


class ProbeRecord(Record, frozen=True):
    """Its fields are those of a JSON report."""

    name: str
    title: str
    level: Level
    adds: str
    taken: int = 0
    """How often it was answered."""
    took_ms: float = 0
    """In all, from asking until the answer was read. The VM was stopped for only a part of that."""
    slowed: bool = False
    """It was taken less often than usual, because of its cost."""
    problem: str | None = None
    """Why it was left out or, if it was also taken, why it last failed."""
    lasted_s: float | None = None
    """For how long it was on, if it is one that stays on."""


class Diagnosed(Reading, frozen=True):
    """The end of a diagnosis."""

    watched_s: float
    probes: tuple[ProbeRecord, ...]
    cut_short: str | None = None
    """Why it ended before its time."""

    @property
    def unanswered(self) -> bool:
        """It had light probes, which need no consent, and the VM answered none."""
        light = [probe for probe in self.probes if probe.level == "light"]
        return bool(light) and not any(probe.taken for probe in light)
