"""Corrects a prediction by the error that the model makes under the log's own settings."""

from msgspec.structs import replace

from tgcview.vm_protocol.calibration import Outcome, Settings
from tgcview.whatif.calibration_input import CalibrationInput
from tgcview.whatif.figures import Figures, misses, of_outcome


class Correction:
    def __init__(self, logged: CalibrationInput, real: Figures, own: Outcome, settings: Settings) -> None:
        self._logged, self._real, self._own, self._settings = logged, real, own, settings
        before = logged.settings
        self._alike = settings.policy == "gencon" and settings.fixed_nursery == before.fixed_nursery
        # How a nursery resizes depends on where it starts, and hardly on a limit that follows -Xmx.
        self._same_nursery = (
            self._alike
            and settings.initial_nursery_bytes == before.initial_nursery_bytes
            and (settings.max_nursery_bytes == before.max_nursery_bytes or settings.default_nursery)
        )
        self._concurrent = logged.concurrent and settings.policy == "gencon"
        self.covers_pauses = real.out_of_memory == own.out_of_memory and (
            self._same_nursery or self._concurrent or not misses(real, of_outcome(own))
        )

    def applied(self, outcome: Outcome) -> Outcome:
        real, own = self._real, self._own
        if own.out_of_memory != real.out_of_memory:
            return outcome
        shared, most = self._shared(), 4 if self._same_nursery or self._concurrent else 1.5
        scavenges = round(outcome.scavenges * ratio(real.scavenges, own.scavenges, most) ** shared)
        tenured = round(outcome.tenured_bytes * ratio(real.tenured_bytes, own.tenured_bytes, most) ** shared)
        globals = self._globals(outcome)
        slower = ratio(real.pause_total_ms, own.pause_total_ms, 3 if self.covers_pauses else 1) ** shared
        # Real pauses vary and the model's do not, but a log's longest are partly chance: correct in part.
        again = max(0.5, shared)
        p50 = outcome.pause_p50_ms * ratio(real.pause_p50_ms, own.pause_p50_ms, 3) ** again
        p99 = max(p50, outcome.pause_p99_ms * ratio(real.pause_p99_ms, own.pause_p99_ms, 3) ** again)
        longest = outcome.pause_max_ms * ratio(real.pause_max_ms, own.pause_max_ms, 5) ** again
        return replace(
            outcome,
            scavenges=scavenges,
            globals=globals,
            tenured_bytes=tenured,
            pause_count=outcome.pause_count + scavenges - outcome.scavenges + globals - outcome.globals,
            pause_total_ms=outcome.pause_total_ms * slower,
            pause_p50_ms=p50,
            pause_p99_ms=p99,
            pause_max_ms=max(p99, longest),
        )

    def _shared(self) -> float:
        """The share of the scavenging error expected to recur. It falls as the nursery sizes differ."""
        if self._same_nursery or self._concurrent:
            return 1
        if not self._alike:
            return 0
        smaller, larger = sorted(
            each.initial_nursery_bytes for each in (self._settings, self._logged.settings)
        )
        return smaller / larger

    def _globals(self, outcome: Outcome) -> int:
        """Scale the non-explicit global collections, if there are enough of them to measure an error."""
        explicit = sum(each.explicit for each in self._logged.observed.globals)
        real, own = self._real.global_collections - explicit, self._own.globals - explicit
        if not (self._same_nursery or self._concurrent) or min(real, own) < 8:
            return outcome.globals
        kept = min(outcome.globals, explicit * self._settings.explicit_gc)
        return kept + round((outcome.globals - kept) * ratio(real, own, 3))


def ratio(real: float | None, modelled: float, most: float) -> float:
    return min(most, max(1 / most, real / modelled)) if real and modelled else 1
