"""The time that a run's input covers, on an axis that never goes back."""

from tgcview.analysis.clock import Bounds

_SLACK_S = 5.0
"""How far the wall clock and the VM's own intervals may differ before that counts as a step or a gap."""


class Timeline:
    def __init__(self) -> None:
        self.steps: list[tuple[float, float]] = []
        """Where the wall clock was set back, and how far the timeline is ahead of it from there."""
        self.ahead_s = 0.0
        self.shuffled = False
        """A part of the input came after a later one."""
        self._closed: list[tuple[float, float, float]] = []
        self._start: float | None = None
        self._end = float("-inf")
        self._latest = float("-inf")
        self._last_pause = float("-inf")

    @property
    def is_open(self) -> bool:
        """The input has not broken off since its latest time."""
        return self._start is not None

    def gap(self) -> None:
        if self._start is not None:
            self._closed.append((self._start, self._end, self.ahead_s))
        self._start, self._last_pause = None, float("-inf")

    def forget(self) -> None:
        """Drop the stretches before the current one."""
        self._closed.clear()

    def reach(self, wall_s: float) -> float:
        """The VM was running at this time. Gives its place on the timeline."""
        at = wall_s + self.ahead_s
        if self._start is None and at < self._latest - 0.01:
            self.shuffled = True
            at = self._step(wall_s, self._end)
        elif at < self._latest - _SLACK_S:
            at = self._step(wall_s, self._end)
        at = self._latest = at if at > self._latest else self._latest
        if self._start is None:
            self._start = at
        if at > self._end:
            self._end = at
        return at

    def extend(self, wall_s: float, at_most_s: float) -> None:
        """As `reach`, for a time that is too rough to show that the clock has stepped."""
        at = wall_s + self.ahead_s
        if self._start is None:
            self.reach(wall_s)
        elif self._end < at <= self._end + at_most_s:
            self._end = at

    def pause(self, wall_s: float, interval_s: float, duration_s: float) -> float:
        """`interval_s` is NaN if the VM does not give it, and then shows neither a step nor a gap."""
        at = wall_s + self.ahead_s
        if self._start is not None:
            if at < self._last_pause + interval_s - _SLACK_S:
                self._step(wall_s, self._last_pause + min(interval_s, max(0, at - self._last_pause) + 86_400))
            elif at - interval_s > self._latest + _SLACK_S:
                # More time has passed than the VM counted: input is missing, or the clock was set forward.
                self.gap()
                self._start = max(at - interval_s, self._end)
        at = self._last_pause = self.reach(wall_s)
        if at + duration_s > self._end:
            self._end = at + duration_s
        return at

    def covered(self, bounds: Bounds) -> list[tuple[float, float]]:
        """The stretches of the timeline that the input covers."""
        found, current = [], [] if self._start is None else [(self._start, self._end, self.ahead_s)]
        for start, end, ahead_s in self._closed + current:
            since, until = bounds.on_the_clock(ahead_s)
            found.append((max(start, since + ahead_s), min(end, until + ahead_s)))
        return [(start, end) for start, end in found if start <= end]

    def _step(self, wall_s: float, at: float) -> float:
        at = max(at, self._end)
        if self._start is not None:
            self._closed.append((self._start, at, self.ahead_s))
        self.ahead_s = at - wall_s
        self.steps.append((at, self.ahead_s))
        self._start = self._end = at
        return at
