"""Excessive GC: fails an allocation when the VM spends nearly all its time collecting and frees little."""

from msgspec.structs import replace

from tgcview.ti.hooks import ExcessiveGCRaised
from tgcview.vm.hooks import ExcessiveChecked
from tgcview.vm.runtime import Runtime

AGGRESSIVE, FATAL = "aggressive", "fatal"
MIN_RECLAIMED_PERCENT = 3.0
_MAX_TIME_PERCENT = 95
_NEW_SAMPLE_WEIGHT = 0.05


class ExcessiveGC:
    """A sample is the share of time in collections since the previous global one ended."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._average_percent = self._gc_ms = self._since_s = 0.0
        self.level: str | None = None

    def count_pause(self, start_s: float, is_global: bool) -> None:
        self._runtime.hooks.fire(self._sample(start_s, is_global))

    def check_global(
        self, start_s: float, reclaimed_bytes: int, heap_bytes: int, fully_expanded: bool
    ) -> None:
        """After a global collection. Excessive once makes the next one aggressive; twice in a row is fatal."""
        runtime, check = self._runtime, self._sample(start_s, is_global=True)
        percent = 100 * reclaimed_bytes / heap_bytes
        if fully_expanded and self._average_percent > _MAX_TIME_PERCENT:
            raised = percent <= MIN_RECLAIMED_PERCENT
            check = replace(check, reclaimed_bytes=reclaimed_bytes, heap_bytes=heap_bytes, raised=raised)
        runtime.hooks.fire(check)
        self.level = (FATAL if self.level else AGGRESSIVE) if check.raised else None
        if self.level:
            count = runtime.local_gc_count + runtime.global_gc_count
            runtime.hooks.fire(
                ExcessiveGCRaised(*runtime.stamp, count, percent, MIN_RECLAIMED_PERCENT, self.level)
            )

    def _sample(self, start_s: float, is_global: bool) -> ExcessiveChecked:
        now_s = self._runtime.now_s
        self._gc_ms += 1000 * (now_s - start_s)
        elapsed_ms = max(self._gc_ms, 1000 * (now_s - self._since_s))
        self._average_percent += _NEW_SAMPLE_WEIGHT * (100 * self._gc_ms / elapsed_ms - self._average_percent)
        check = ExcessiveChecked(*self._runtime.stamp, self._gc_ms, elapsed_ms, self._average_percent)
        if is_global:
            self._gc_ms, self._since_s = 0.0, now_s
        return check
