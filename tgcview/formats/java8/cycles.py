"""The concurrent cycles of CMS and G1, from the lines that their own threads write."""

import re

from tgcview.events.gc import Collection, Phase
from tgcview.formats.java8.output import Output
from tgcview.formats.java8.stamps import Stamps

_TIMED_STEP = re.compile(r"([a-z-]{1,40}?)(?:-end, |: [\d.,]{1,20}/)(\d{1,9}[.,]\d{1,9})", re.ASCII)
"""G1 writes `mark-end, 0.5 secs`. CMS writes `mark: 0.4/0.5 secs`, with the wall time second."""
_MAX_PHASES = 16


class Cycles:
    def __init__(self, output: Output, stamps: Stamps) -> None:
        self._output, self._stamps = output, stamps
        self._cause: str | None = None
        self._begun, self._began_s = False, -1.0
        self._phases: dict[str, float] = {}

    def begin(self, cause: str | None) -> None:
        self._cause, self._begun, self._began_s, self._phases = cause, True, self._now_s(), {}

    def step(self, text: str) -> None:
        """`text` follows `concurrent-`."""
        if found := _TIMED_STEP.match(text):
            name, ms = found[1].replace("-", " ").title(), float(found[2].replace(",", ".")) * 1000
            self.add_phase(name, ms)
            if name == "Reset":
                self.end(Collection("concurrent"))

    def remarked(self) -> None:
        """Without details, CMS logs no concurrent step, so its remark is the last that is seen of a cycle."""
        if self._begun and not self._phases:
            self._began_s = -1.0
            self.end(Collection("concurrent"))

    def add_phase(self, name: str, duration_ms: float) -> None:
        if len(self._phases) < _MAX_PHASES:
            self._phases[name] = round(self._phases.get(name, 0) + duration_ms, 3)

    def end(self, sizes: Collection) -> None:
        duration_ms = round((self._now_s() - self._began_s) * 1000, 3) if self._began_s >= 0 else 0
        cycle = Collection(
            "concurrent",
            duration_ms if duration_ms > 0 else None,
            sizes.before,
            sizes.after,
            sizes.allocation,
            phases=tuple(Phase(*phase) for phase in self._phases.items()),
        )
        self._output.end_cycle(cycle, self._cause)
        self.forget()

    def forget(self) -> None:
        self._cause, self._begun, self._began_s, self._phases = None, False, -1.0, {}

    def _now_s(self) -> float:
        stamps = self._stamps
        return stamps.utc_s if stamps.utc_s >= 0 else stamps.uptime_s
