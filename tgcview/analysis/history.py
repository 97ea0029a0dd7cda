"""A figure across the window, in equal slices of time. A slice that nothing is known of is None."""

from collections.abc import Callable, Iterator, Sequence

from tgcview.analysis.series import Step

SLICES = 160

Figure = Callable[[Step], float | None]
Span = tuple[float, float]


def rates(steps: Sequence[Step | None], window: Span, amount: Figure) -> list[float | None]:
    """An amount is spread over the time since the last step that allocated, which is when it built up."""
    sums, weights = [0.0] * SLICES, [0.0] * SLICES
    since, total = None, 0.0
    for step in steps:
        if step is None or since is None:
            since, total = step and step.at, 0
            continue
        total += amount(step) or 0
        if step.at > since and (step.allocated_bytes or total):
            for number, seconds in _overlaps(window, since, step.at):
                sums[number] += total * seconds / (step.at - since)
                weights[number] += seconds
            since, total = step.at, 0
    return [total / weight if weight else None for total, weight in zip(sums, weights, strict=True)]


def peaks(
    steps: Sequence[Step | None], window: Span, figure: Figure, level: bool = False
) -> list[float | None]:
    """The highest in each slice. A level stands until the next one, and its lowest is what matters."""
    values: list[float | None] = [None] * SLICES
    known = [step for step in steps if step is None or figure(step) is not None]
    for step, following in zip(known, [*known[1:], None], strict=False):
        if step:
            for number, _ in _overlaps(window, step.at, following.at if level and following else step.at):
                both = [value for value in (values[number], figure(step)) if value is not None]
                values[number] = min(both) if level else max(both)
    return values


def _overlaps(window: Span, start: float, end: float) -> Iterator[tuple[int, float]]:
    first, last = window
    width = (last - first) / SLICES
    if width > 0 and start <= last and end >= first:
        low, high = (min(SLICES - 1, max(0, int((at - first) / width))) for at in (start, end))
        for number in range(low, high + 1):
            yield number, max(0, min(end, first + (number + 1) * width) - max(start, first + number * width))
