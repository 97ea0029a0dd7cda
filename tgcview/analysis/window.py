"""Zooming and panning."""

from tgcview.analysis.snapshot import Snapshot, Window

_SHORTEST_S = 0.05


def zoomed(snapshot: Snapshot, window: Window, factor: float) -> Window:
    """Zooms around the middle, or keeps the end fixed if the window follows the newest data."""
    if not snapshot.window or not snapshot.extent:
        return window
    (start, end), (first, last) = snapshot.window, snapshot.extent
    length = max(_SHORTEST_S, (end - start) * factor)
    if length >= (last - first) * 0.999:
        return Window()
    return _placed(length, last if window.end is None else (start + end + length) / 2, first, last)


def panned(snapshot: Snapshot, window: Window, direction: int) -> Window:
    if not snapshot.window or not snapshot.extent or window.length_s is None:
        return window
    return _placed(window.length_s, snapshot.window[1] + direction * window.length_s / 4, *snapshot.extent)


def around(span: tuple[float, float] | None, extent: tuple[float, float] | None) -> Window:
    """A window on a span, with a margin, and wide enough for a single pause to be seen among its neighbours."""
    if not span or not extent:
        return Window()
    first, last = extent
    length = max((span[1] - span[0]) * 1.2, min(60, (last - first) / 5))
    if not 0 < length < last - first:
        return Window()
    return Window(length, min(last, max(first + length, (span[0] + span[1] + length) / 2)))


def _placed(length: float, end: float, first: float, last: float) -> Window:
    return Window(length, None if end >= last else max(end, first + length))
