"""Zooming and panning."""

from tgcview.analysis.snapshot import Snapshot, Window

_SHORTEST_S = 0.05


def zoomed(snapshot: Snapshot, window: Window, factor: float) -> Window:
    """About the middle, or about the newest data while the window is there."""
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


def _placed(length: float, end: float, first: float, last: float) -> Window:
    return Window(length, None if end >= last else max(end, first + length))
