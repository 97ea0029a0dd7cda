"""The heap at the crash, and before and after each of the last collections."""

import re
from collections import deque
from dataclasses import dataclass, field

from tgcview.events.vm import HeapSample

_MAX_HISTORY = 250
_EVENT = re.compile(
    r"Event: (\d{1,10}[.,]\d{1,9}) (?:GC heap (?:before|after)|\{heap (?:Before|After))", re.ASCII
)
_K = r"(\d{1,15})K"
_SPACE = re.compile(rf"([A-Za-z -]{{1,40}}?) +total (?:reserved \d+K, committed )?{_K}, used {_K}", re.ASCII)
_ZGC = re.compile(r"ZHeap +used (\d{1,12})M, capacity (\d{1,12})M", re.ASCII)
_SHENANDOAH = re.compile(rf"\d+K (?:max|total), (?:\d+K soft max, )?{_K} committed, {_K} used", re.ASCII)
_YOUNG = {
    "PSYoungGen": "Parallel",
    "def new generation": "Serial",
    "DefNew": "Serial",
    "par new generation": "CMS",
}
_OLD = ("ParOldGen", "PSOldGen", "tenured generation", "Tenured", "concurrent mark-sweep generation")


@dataclass
class _Printout:
    uptime_s: float | None
    spaces: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The used and the committed bytes of young and old, or of the whole."""

    def sample(self, time_s: float) -> HeapSample | None:
        if set(self.spaces) not in ({"whole"}, {"young", "old"}):
            return None
        used, total = map(sum, zip(*self.spaces.values(), strict=True))
        generations = (*self.spaces.get("young", (None, None)), *self.spaces.get("old", (None, None)))
        return HeapSample(time_s, used, total, *generations) if used <= total and total else None


class HeapRows:
    def __init__(self) -> None:
        self.policy: str | None = None
        self._at_crash = _Printout(None)
        self._history: deque[_Printout] = deque(maxlen=_MAX_HISTORY)
        self._open: _Printout | None = None

    def add(self, text: str) -> None:
        if text in ("Heap:", "Heap"):
            self._open = self._at_crash
        elif event := _EVENT.match(text):
            self._open = _Printout(float(event[1].replace(",", ".")))
            self._history.append(self._open)
        elif not text:
            self._open = None
        elif self._open and (found := _space_in(text)):
            name, policy, used, total = found
            self._open.spaces[name], self.policy = (used, total), policy or self.policy

    def at_crash(self, time_s: float) -> HeapSample | None:
        return self._at_crash.sample(time_s)

    def history(self, started_s: float, until_s: float) -> list[HeapSample]:
        samples = (each.sample(min(until_s, started_s + (each.uptime_s or 0))) for each in self._history)
        return [sample for sample in samples if sample]


def _space_in(text: str) -> tuple[str, str | None, int, int] | None:
    if found := _SPACE.match(text):
        name, sizes = found[1], (int(found[3]) << 10, int(found[2]) << 10)
        if name == "garbage-first heap":
            return "whole", "G1", *sizes
        return (
            ("young", _YOUNG[name], *sizes)
            if name in _YOUNG
            else ("old", None, *sizes)
            if name in _OLD
            else None
        )
    if found := _ZGC.match(text):
        return "whole", "ZGC", int(found[1]) << 20, int(found[2]) << 20
    if found := _SHENANDOAH.match(text):
        return "whole", "Shenandoah", int(found[2]) << 10, int(found[1]) << 10
    return None
