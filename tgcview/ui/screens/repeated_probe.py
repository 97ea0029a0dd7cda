"""Decides when an open pane asks the JVM for its next thread dump."""

from tgcview.analysis.snapshot import Snapshot

LEAST_S = 5.0
THREADS_PER_S = 100
"""A dump stops the JVM for up to 10 ms for each 100 threads. At this pace that is 1% of the time."""
LIMIT_S = 300.0
"""A pane that is left open must not probe for ever."""
ANSWER_S = 20.0


def interval_s(snapshot: Snapshot) -> float:
    return max(LEAST_S, (snapshot.threads.count if snapshot.threads else 0) / THREADS_PER_S)


class RepeatedDumps:
    """One request at a time: the wait for the next begins when the answer has come."""

    def __init__(self, now: float) -> None:
        self.ended: str | None = None
        """Why it has stopped by itself."""
        self._due, self._until = now, now + LIMIT_S
        self._asked: tuple[float, int] | None = None
        """When, and how many dumps there were by then."""

    def is_due(self, snapshot: Snapshot, now: float) -> bool:
        """After True, the caller asks for a dump."""
        dumps = snapshot.threads.dumps if snapshot.threads else 0
        if self._asked and dumps > self._asked[1]:
            self._asked, self._due = None, now + interval_s(snapshot)
        elif self._asked and now - self._asked[0] > ANSWER_S:
            self.ended = "The JVM gave no dump."
        if now > self._until:
            self.ended = f"Stopped after {LIMIT_S / 60:.0f} minutes."
        if self.ended or self._asked or now < self._due:
            return False
        self._asked = now, dumps
        return True
