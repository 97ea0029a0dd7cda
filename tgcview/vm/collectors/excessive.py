"""Giving up on a VM that does little but collect."""

from tgcview.ti.hooks import ExcessiveGCRaised
from tgcview.vm.runtime import Runtime

AGGRESSIVE, FATAL = "aggressive", "fatal"
_MAX_TIME_SHARE = 0.95
_MIN_RECLAIMED_PERCENT = 3.0
_NEW_SAMPLE_WEIGHT = 0.05


class ExcessiveGC:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._time_share = 0.0
        self._last_end_s = 0.0
        self.level: str | None = None

    def count_pause(self, start_s: float) -> None:
        now_s = self._runtime.now_s
        share = (now_s - start_s) / (now_s - self._last_end_s)
        self._time_share += _NEW_SAMPLE_WEIGHT * (share - self._time_share)
        self._last_end_s = now_s

    def judge(self, reclaimed_percent: float, fully_expanded: bool) -> None:
        """After a global collection. The first offence makes the next one aggressive; a second is fatal."""
        runtime = self._runtime
        if (
            fully_expanded
            and self._time_share > _MAX_TIME_SHARE
            and reclaimed_percent <= _MIN_RECLAIMED_PERCENT
        ):
            self.level = FATAL if self.level else AGGRESSIVE
            count = runtime.local_gc_count + runtime.global_gc_count
            runtime.hooks.fire(
                ExcessiveGCRaised(
                    *runtime.stamp, count, reclaimed_percent, _MIN_RECLAIMED_PERCENT, self.level
                )
            )
        else:
            self.level = None
