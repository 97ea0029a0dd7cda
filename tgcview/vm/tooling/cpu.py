"""CPU load between two readings."""

import time
from collections.abc import Callable
from typing import NamedTuple

import psutil

from tgcview.ti import ErrorCode, TIError

_MIN_INTERVAL_S = 0.001


class _Reading(NamedTuple):
    time_s: float
    cpu_s: float


def process_cpu_s() -> float:
    times = psutil.Process().cpu_times()
    return times.user + times.system


def system_cpu_s() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


class CpuMeter:
    """Keeps the last two readings, so that a call just after another agent's still gets a load."""

    def __init__(self, read_cpu_s: Callable[[], float], clock: Callable[[], float] = time.monotonic) -> None:
        self._read_cpu_s, self._clock = read_cpu_s, clock
        self._readings: list[_Reading] = []
        """Newest first."""
        self._failed = False

    def load(self) -> float:
        if not self._failed:
            try:
                return self._load(_Reading(self._clock(), self._read_cpu_s()))
            except (psutil.Error, OSError):
                self._failed = True
        raise TIError(ErrorCode.NOT_AVAILABLE, "the system does not give CPU times")

    def _load(self, now: _Reading) -> float:
        earlier = [reading for reading in self._readings if now.time_s - reading.time_s >= _MIN_INTERVAL_S]
        if len(earlier) == len(self._readings):
            self._readings = [now, *self._readings[:1]]
        if not earlier:
            raise TIError(ErrorCode.RETRY, "a load needs two readings at least 1 ms apart")
        for reading in earlier:
            if now.cpu_s >= reading.cpu_s:
                cpus_busy = (now.cpu_s - reading.cpu_s) / (now.time_s - reading.time_s)
                return min(1.0, cpus_busy / (psutil.cpu_count() or 1))
        self._readings = [now]
        raise TIError(ErrorCode.INTERNAL, "CPU time went backwards")
