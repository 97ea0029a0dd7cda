"""What is wrong, how that is known, and what to do about it."""

from typing import Literal

from tgcview.analysis.culprit import Culprit
from tgcview.events.base import Record

Severity = Literal["info", "warning", "critical"]
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "critical")
MARKS: dict[Severity, str] = {"info": "•", "warning": "▲", "critical": "×"}


class OptionEdit(Record, frozen=True):
    """A change to the JVM's options. What is added goes after those that stay."""

    add: tuple[str, ...]
    remove: tuple[str, ...]
    """Each as the JVM's arguments spell it."""


class Finding(Record, frozen=True):
    """All but `span` and `culprits` are the fields of a JSON report. A run has at most one finding of each id."""

    id: str
    severity: Severity
    title: str
    evidence: str
    advice: str
    run: int = 0
    """An index into the runs, from 0."""
    start: str | None = None
    end: str | None = None
    span: tuple[float, float] | None = None
    """`start` and `end` as places on the run's timeline."""
    options: OptionEdit | None = None
    culprits: tuple[Culprit, ...] = ()
