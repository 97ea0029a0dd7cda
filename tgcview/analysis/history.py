"""A figure across the window, in equal slices of time. A slice that nothing is known of is None."""

from collections.abc import Callable, Sequence

from tgcview.analysis.allocation import Period, Span
from tgcview.analysis.series import Step

SLICES = 160

Figure = Callable[[Step], float | None]


def rates(steps: Sequence[Step | None], window: Span, amount: Figure) -> list[float | None]:
    """Spreads each amount over the time since the previous step that allocated."""
    sums, weights = [0.0] * SLICES, [0.0] * SLICES
    first, width = window[0], (window[1] - window[0]) / SLICES
    since, total = None, 0.0
    for step in steps:
        if step is None or since is None:
            since, total = step and step.at, 0
            continue
        total += amount(step) or 0
        if (at := step.at) > since and (step.allocated_bytes or total):
            rate = total / (at - since)
            for number in _slices(window, since, at):
                start, end = first + number * width, first + (number + 1) * width
                if (seconds := (at if at < end else end) - (since if since > start else start)) > 0:
                    sums[number] += rate * seconds
                    weights[number] += seconds
            since, total = at, 0
    return _means(sums, weights)


def estimated_rates(periods: Sequence[Period], window: Span) -> list[float | None]:
    sums, weights = [0.0] * SLICES, [0.0] * SLICES
    first, width = window[0], (window[1] - window[0]) / SLICES
    for period in periods:
        for number in _slices(window, period.start, period.end):
            share = period.share_in(first + number * width, first + (number + 1) * width)
            sums[number] += period.total_bytes * share
            weights[number] += period.seconds * share
    return _means(sums, weights)


def peaks(
    steps: Sequence[Step | None], window: Span, figure: Figure, level: bool = False
) -> list[float | None]:
    """The highest value in each slice. With `level`, a value holds until the next one, and the lowest is taken."""
    values: list[float | None] = [None] * SLICES
    following = None
    for step in reversed(steps):
        if step is None:
            following = None
        elif (value := figure(step)) is not None:
            for number in _slices(window, step.at, following.at if level and following else step.at):
                if (known := values[number]) is None or (value < known if level else value > known):
                    values[number] = value
            following = step
    return values


def _means(sums: list[float], weights: list[float]) -> list[float | None]:
    return [total / weight if weight else None for total, weight in zip(sums, weights, strict=True)]


def _slices(window: Span, start: float, end: float) -> range:
    first, last = window
    if last <= first or start > last or end < first:
        return range(0)
    width = (last - first) / SLICES
    low, high = int((start - first) / width), int((end - first) / width)
    return range(0 if low < 0 else low if low < SLICES else SLICES - 1, high + 1 if high < SLICES else SLICES)
