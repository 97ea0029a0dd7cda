"""Signal handlers that take a signal that comes twice as one.

`timeout` signals both its child and its group, and the one executable's launcher passes on a Ctrl-C that the
terminal has already sent. The second would otherwise interrupt the clean-up that the first began.
"""

import math
import signal
import time
from collections.abc import Callable
from types import FrameType

Handler = Callable[[int, FrameType | None], object]
REPEAT_S = 0.15
"""Shorter than a person takes to press a key again."""
_last_at: dict[int, float] = {}


def handle(number: int, handler: Handler) -> Handler | int | None:
    """Returns the handler that was there before."""

    def once(received: int, frame: FrameType | None) -> None:
        if (now := time.monotonic()) - _last_at.get(received, -math.inf) > REPEAT_S:
            _last_at[received] = now
            handler(received, frame)

    _last_at.pop(number, None)
    return signal.signal(number, once)
