"""Tells a log that was not understood from one that has no pause in it."""

import re
from collections import Counter
from collections.abc import Sequence

from tgcview.events.base import Event, TraceRecord
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Skipped
from tgcview.formats.unsupported import COLLECTION, REMEDY

UNKNOWN_FORM = "output of the collector in a form that is not read"
"""The reason for skipping a line that no grammar accepted, although it is about a collection."""
_LOSS = re.compile(f"damaged|is missing|no total time|{UNKNOWN_FORM}")
"""The reasons for skipping that may cost a pause. An application's own lines cost none."""
_LOST_PAUSE = "the end of this pause is missing"
_PAUSE = rb"\) (?:[YyO]: )?Pause |\[GC (?:\(|pause|\[|\d)|\[Full GC|exclusive-start id|gc-end id|<af type"
_MARKS_OF_A_PAUSE = 4
"""One pause that is still being written has no more than this."""
_SURE_PAUSES, _SURE_LINES = 3, 200
"""A few lost pauses or lines may be those at the start of a rotated file, or at the end of a growing one."""
_LOST_SHARE = 0.05
"""More than this is not what crashes and rotation leave behind."""


class Coverage:
    """What was read of some logs, against what was skipped. Text is searched only until the first pause."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._losses: Counter[str] = Counter()
        self._examples: dict[str, Skipped] = {}
        self._lines = 0

    def see(self, data: bytes, events: Sequence[Event], lines_read: int) -> None:
        """`events` came from the `data`."""
        counts, self._lines = self._counts, lines_read
        for kind, count in Counter(map(type, events)).items():
            counts["pauses"] += count * (kind is Pause)
            counts["others"] += count * issubclass(kind, Work | TraceRecord)
            counts["traces"] += count * issubclass(kind, TraceRecord)
            for skipped in (event for event in events if type(event) is Skipped) if kind is Skipped else ():
                counts["skipped"] += skipped.lines
                if _LOSS.search(skipped.reason) and not skipped.lost:
                    self._losses[skipped.reason] += skipped.lines
                    self._examples.setdefault(skipped.reason, skipped)
        if not counts["pauses"]:
            counts["pause marks"] += len(re.findall(_PAUSE, data))
            counts["marks"] += 0 if counts["marks"] else bool(re.search(COLLECTION.encode(), data))
            counts["exclusive"] += b"exclusive-" in data
            counts["stanzas"] += b"gc-end id" in data

    def add(self, other: "Coverage") -> None:
        self._counts += other._counts
        self._losses += other._losses
        self._examples = other._examples | self._examples
        self._lines += other._lines

    def problem(self, ended: bool) -> str | None:
        """The error message, after the input's name. An input that has not `ended` gets the benefit of the doubt."""
        counts, lost, lost_pauses = self._counts, self._losses.total(), self._losses[_LOST_PAUSE]
        if not counts["pauses"]:
            nothing = (
                counts["marks"] and not counts["traces"] and (counts["pause marks"] or not counts["others"])
            )
            if counts["pause marks"] > _MARKS_OF_A_PAUSE or (ended and nothing):
                return f"looks like a GC log, but no pause could be read from it: {self._cause()}"
        if lost_pauses >= _SURE_PAUSES and lost_pauses > counts["pauses"]:
            share = f"{lost_pauses:,} of its {lost_pauses + counts['pauses']:,} pauses"
        elif lost > (read := max(0, self._lines - counts["skipped"])) and (ended or lost >= _SURE_LINES):
            share = f"{lost:,} of its {lost + read:,} lines of GC output"
        else:
            return None
        return f"was mostly not understood, so its figures would be wrong. {share} were lost: {self._cause()}"

    def lost_part(self) -> str | None:
        """Why no gate may pass, although most was read. The pauses that were lost may be the longest."""
        lost = self._losses[_LOST_PAUSE]
        if lost < max(_SURE_PAUSES, _LOST_SHARE * (total := lost + self._counts["pauses"])):
            return None
        return f"has {lost:,} of its {total:,} pauses cut short or damaged"

    def _cause(self) -> str:
        if self._counts["stanzas"] and not self._counts["exclusive"]:
            return (
                "it lacks the exclusive-start and exclusive-end lines around each pause. Give the whole log."
            )
        if not self._losses:
            return (
                "it has no line with a pause's length. Give all of the log, or start HotSpot with -Xlog:gc*"
            )
        example = self._examples[self._losses.most_common(1)[0][0]]
        return f"{example.reason}, as at {example.file}:{example.line}. {REMEDY}"
