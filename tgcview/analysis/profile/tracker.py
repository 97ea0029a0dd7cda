"""Keeps one run's samples of one kind: in all, by slices of time, and the latest as they came."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from operator import itemgetter

from tgcview.analysis.profile.summary import Profile
from tgcview.analysis.profile.tally import Key, Limits, Tally
from tgcview.events.frames import GAP
from tgcview.events.samples import Samples

WHOLE = Limits(rows=20_000, frames=1_200_000)
SLICE = Limits(rows=500, frames=30_000)
MAX_SLICES = 64
INNER_FRAMES, OUTER_FRAMES = 192, 63
"""What is kept of a deeper stack."""
RECENT_S = 60
_RECENT = Limits(rows=30_000, frames=1_200_000)
_SHARED_FRAMES = 1 << 16


@dataclass
class _Period:
    tally: Tally
    start: float
    end: float
    seconds: float = 0
    lost: int = 0

    def cover(self, start: float, end: float, seconds: float, lost: int) -> None:
        self.start, self.end = min(self.start, start), max(self.end, end)
        self.seconds, self.lost = self.seconds + seconds, self.lost + lost

    def absorb(self, other: "_Period") -> None:
        self.tally.absorb(other.tally)
        self.cover(other.start, other.end, other.seconds, other.lost)


@dataclass
class ProfileTracker:
    zoomable: bool
    _whole: _Period | None = None
    _slices: dict[int, _Period] = field(default_factory=dict)
    _slice_s: float = 1
    _latest: deque[tuple[float, Samples, int]] = field(default_factory=deque)
    """Each with its end on the timeline, and its number of frames."""
    _has_stacks: bool = False
    _made: dict[object, Profile | None] = field(default_factory=dict)

    def add(self, end: float, event: Samples) -> None:
        has_stacks = any(each.frames for each in event.stacks)
        if has_stacks and not self._has_stacks:
            # What was known only by thread would hide the methods.
            self._whole, self._slices, self._has_stacks = None, {}, True
        elif (
            self._has_stacks
            and event.stacks
            and not has_stacks
            and event.method != self._latest[-1][1].method
        ):
            return
        start = end - event.duration_s
        whole = self._whole = self._whole or _Period(Tally(WHOLE), start, end)
        part = self._slice_at(start, end) if self.zoomable else None
        for key, weight, samples, largest_bytes in _rows(event):
            method = whole.tally.add(key, weight, samples, largest_bytes)
            if part:
                part.tally.add(key, weight, samples, largest_bytes, method)
        for period in filter(None, (whole, part)):
            period.cover(start, end, event.duration_s, event.lost)
        self._remember(end, event)
        self._made.clear()

    def profile(self, window: tuple[float, float] | None = None) -> Profile | None:
        """Of the slices that reach into the window. It is the same object until the next samples."""
        chosen = [n for n, s in self._slices.items() if window and s.start < window[1] and s.end > window[0]]
        if window is None or len(chosen) == len(self._slices):
            if None not in self._made:
                self._made[None] = self._profile_of(self._whole)
            return self._made[None]
        if (key := tuple(chosen)) not in self._made:
            merged = None
            for part in map(self._slices.__getitem__, chosen):
                merged = merged or _Period(Tally(WHOLE), part.start, part.end)
                merged.absorb(part)
            self._made = {name: made for name, made in self._made.items() if not isinstance(name, tuple)}
            self._made[key] = self._profile_of(merged)
        return self._made[key]

    @property
    def latest_s(self) -> float:
        """The `time_s` of the latest samples."""
        return self._latest[-1][1].time_s

    def recent(self) -> Profile | None:
        """About the last minute of sampling."""
        if self._whole is None or self._whole.start >= self._whole.end - RECENT_S - 1:
            return self.profile()
        if "recent" not in self._made:
            period = _Period(Tally(WHOLE), self._whole.end, self._whole.end)
            for end, event, _ in self._latest:
                for row in _rows(event):
                    period.tally.add(*row)
                period.cover(end - event.duration_s, end, event.duration_s, event.lost)
            self._made["recent"] = self._profile_of(period)
        return self._made["recent"]

    def _profile_of(self, period: _Period | None) -> Profile | None:
        if period is None:
            return None
        last = self._latest[-1][1]
        return Profile(
            last.kind,
            period.tally.rows.copy(),
            last.method,
            (period.start, period.end),
            period.seconds,
            period.lost,
            last.lacks,
            period.tally.thinned,
            last.interval_s,
        )

    def _slice_at(self, start: float, end: float) -> _Period:
        while (number := int((start + end) / 2 // self._slice_s)) not in self._slices:
            if len(self._slices) < MAX_SLICES:
                self._slices[number] = _Period(Tally(SLICE), start, end)
                continue
            narrow, self._slices, self._slice_s = self._slices, {}, 2 * self._slice_s
            for place, part in narrow.items():
                if (wide := self._slices.setdefault(place // 2, part)) is not part:
                    wide.absorb(part)
        return self._slices[number]

    def _remember(self, end: float, event: Samples) -> None:
        latest = self._latest
        latest.append((end, event, sum(len(each.frames) for each in event.stacks)))
        while len(latest) > 1 and (
            not end - RECENT_S < latest[0][0] <= end
            or sum(1 + len(each.stacks) for _, each, _ in latest) > _RECENT.rows
            or sum(frames for _, _, frames in latest) > _RECENT.frames
        ):
            latest.popleft()


def _rows(event: Samples) -> Iterator[tuple[Key, int, int, int]]:
    """Leaves out what makes no sense, as in a damaged recording."""
    names, by_bytes = _shared(event.frames), event.kind == "allocation"
    for each in event.stacks:
        weight = each.bytes if by_bytes else each.samples
        if weight < 0 or each.samples < 0 or not (weight or each.samples):
            continue
        try:
            # Several times faster than a loop, but it gives a tuple only for two or more.
            places = each.frames
            stack = itemgetter(*places)(names) if len(places) > 1 else tuple(names[n] for n in places)
        except IndexError:
            continue
        if len(stack) > INNER_FRAMES + OUTER_FRAMES + 1:
            stack = (*stack[:INNER_FRAMES], GAP, *stack[-OUTER_FRAMES:])
        yield (each.thread, each.class_name, stack), weight, each.samples, each.largest_bytes or 0


@lru_cache(maxsize=1)
def _shared(names: tuple[str, ...]) -> tuple[str, ...]:
    """Each event brings its own copies of the frames' names, and the rows should not keep them all."""
    return tuple(map(_first_copy, names))


@lru_cache(maxsize=_SHARED_FRAMES)
def _first_copy(name: str) -> str:
    return name
