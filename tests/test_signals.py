import signal
import time

from tgcview import signals


def test_a_signal_that_comes_twice_at_once_counts_once_and_a_later_one_counts_again(monkeypatch):
    received, now = [], [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    before = signals.handle(signal.SIGUSR1, lambda *_: received.append(now[0]))
    for now[0] in (1.0, 1.01, 1.3):
        signal.raise_signal(signal.SIGUSR1)
    signal.signal(signal.SIGUSR1, before)
    assert received == [1.0, 1.3]
