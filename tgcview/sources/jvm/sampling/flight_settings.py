"""Which events each recording takes, and for how long."""

from collections.abc import Iterable, Mapping

from tgcview.events.samples import SampleKind, Samples
from tgcview.formats.jfr import thread_totals

KINDS: dict[str, tuple[SampleKind, ...]] = {"both.jfc": ("allocation", "cpu"), "cpu.jfc": ("cpu",)}
"""What each file of settings samples."""
_THROTTLED_SINCE = 16
_CPU = {"jdk.ExecutionSample": {"period": "20 ms"}}
_THROTTLED = {
    "jdk.ObjectAllocationSample": {"stackTrace": "true", "throttle": "300/s"},
    thread_totals.EVENT: {"period": "everyChunk"},
}
_TLABS = {f"jdk.ObjectAllocation{where}TLAB": {"stackTrace": "true"} for where in ("InNew", "Outside")}
TLAB_EVENTS_PER_S = 1000
"""An event with a deep stack costs its thread up to 10 microseconds, so this many take 1% of a core."""
_SHORTEST_S = 0.2


class Plan:
    """Before Java 16 nothing limits the allocation events, so where they are many they are on only in bursts."""

    def __init__(self, java: int) -> None:
        self.is_rationed = java < _THROTTLED_SINCE
        both = _CPU | (_TLABS if self.is_rationed else _THROTTLED)
        self.files = {"both.jfc": _settings(both), "cpu.jfc": _settings(_CPU)}
        self._events_per_s: float | None = None
        self._rests_until = 0.0

    def next(self, usual_s: float, now: float) -> tuple[str, float]:
        """The name of the settings' file, and the length of the stretch."""
        if not self.is_rationed:
            return "both.jfc", usual_s
        if (rest_s := self._rests_until - now) > _SHORTEST_S:
            return "cpu.jfc", min(usual_s, rest_s)
        if self._events_per_s is None:
            return "both.jfc", _SHORTEST_S
        share = TLAB_EVENTS_PER_S / max(TLAB_EVENTS_PER_S, self._events_per_s)
        return "both.jfc", max(_SHORTEST_S, usual_s * share)

    def note(self, recorded: Iterable[Samples], now: float) -> None:
        found = [each for each in recorded if each.kind == "allocation"]
        events = sum(stack.samples for each in found for stack in each.stacks)
        if seconds := sum(each.duration_s for each in found):
            self._events_per_s = events / seconds
            self._rests_until = max(self._rests_until, now + events / TLAB_EVENTS_PER_S - seconds)


def _settings(events: Mapping[str, Mapping[str, str]]) -> str:
    """The JDK's events that are not named are off."""
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<configuration version="2.0" label="tgcview">']
    for event, settings in events.items():
        pairs = {"enabled": "true", **settings}.items()
        inner = "".join(f'<setting name="{name}">{value}</setting>' for name, value in pairs)
        lines.append(f'<event name="{event}">{inner}</event>')
    return "\n".join([*lines, "</configuration>"])
