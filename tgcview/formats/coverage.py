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
_LINES_OF_A_PAUSE = 40
"""That are about a collection, before the line with its length."""
_SURE_PAUSES, _SURE_LINES = 3, 200
"""A few lost pauses or lines may be those at the start of a rotated file, or at the end of a growing one."""
_LOST_SHARE = 0.05
"""More than this is not what crashes and rotation leave behind."""
_CUT = "cut short|is missing"
_DISORDER = (
    "its collections go back {:,} times without a restart, as when several JVMs write to one stream, or"
    " rotated files or pages of an export are joined out of order"
)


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
                counts["cut"] += bool(re.search(_CUT, skipped.reason)) if not counts["pauses"] else 0
                if _LOSS.search(skipped.reason) and not skipped.lost:
                    self._losses[skipped.reason] += skipped.lines
                    self._examples.setdefault(skipped.reason, skipped)
        if not counts["pauses"]:
            counts["pause marks"] += len(re.findall(_PAUSE, data))
            if counts["marks"] <= _LINES_OF_A_PAUSE:
                counts["marks"] += len(re.findall(COLLECTION.encode(), data))
            counts["exclusive"] += b"exclusive-" in data
            counts["stanzas"] += b"gc-end id" in data

    def see_steps_back(self, count: int, among_pauses: int) -> None:
        """A few come from files that were joined by name. Many, or those that cost lines, change the figures."""
        if count >= _SURE_PAUSES and (count >= _LOST_SHARE * among_pauses or self._losses.total() >= count):
            self._counts["steps back"] = count

    def disorder(self) -> str | None:
        steps = self._counts["steps back"]
        return f"is not one log in order: {_DISORDER.format(steps)}" if steps else None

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
        if disorder := self.disorder():
            return disorder
        lost = self._losses[_LOST_PAUSE]
        if lost < max(_SURE_PAUSES, _LOST_SHARE * (total := lost + self._counts["pauses"])):
            return None
        return f"has {lost:,} of its {total:,} pauses cut short or damaged"

    def _only_part_of_a_pause(self) -> bool:
        counts = self._counts
        few = counts["marks"] <= _LINES_OF_A_PAUSE and counts["pause marks"] <= _MARKS_OF_A_PAUSE
        only_cut = counts["cut"] and all(re.search(_CUT, reason) for reason in self._losses)
        return bool(few and only_cut and self._losses[_LOST_PAUSE] <= 1 and not counts["pauses"])

    def _cause(self) -> str:
        if steps := self._counts["steps back"]:
            return f"{_DISORDER.format(steps)}. Give each JVM's lines by themselves, oldest first."
        if self._counts["stanzas"] and not self._counts["exclusive"]:
            return (
                "it lacks the exclusive-start and exclusive-end lines around each pause. Give the whole log."
            )
        if self._only_part_of_a_pause():
            return (
                "it is cut off inside its only pause. Give more of the log, or wait for the JVM to write it."
            )
        if not self._losses:
            return (
                "it has no line with a pause's length. Give all of the log, or start HotSpot with -Xlog:gc*"
            )
        example = self._examples[self._losses.most_common(1)[0][0]]
        return f"{example.reason}, as at {example.file}:{example.line}. {REMEDY}"
