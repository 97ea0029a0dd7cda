"""A prediction, with its range and how well the model reproduces the log."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

from msgspec.structs import replace

from tgcview import units
from tgcview.vm_protocol.calibration import LifetimeBias, Outcome, Settings, Workload
from tgcview.vm_protocol.options import MIB
from tgcview.whatif import gaps
from tgcview.whatif.calibration_input import CalibrationInput
from tgcview.whatif.correction import Correction
from tgcview.whatif.figures import Figures, misses, of_log, of_outcome
from tgcview.whatif.ranges import MARGINS, likely

_ALIKE = 1.2
Simulate = Callable[[Settings, LifetimeBias], Outcome]


@dataclass(frozen=True)
class Prediction:
    logged: CalibrationInput
    workload: Workload
    settings: Settings
    baseline: Figures
    """The log itself."""
    model: Figures
    """The workload under the log's own settings."""
    predicted: Figures
    """None for each figure that is `unknown`, as is its range."""
    ranges: dict[str, tuple[float, float] | None]
    unknown: Sequence[gaps.Unknown]
    may_run_out: bool
    """Memory runs out under at least one lifetime bias, or did in the log and not in the model."""
    caveats: Sequence[str]


class Predictor:
    def __init__(self, logged: CalibrationInput, workload: Workload, simulate: Simulate) -> None:
        self.logged, self.workload, self._simulate = logged, workload, simulate
        self.baseline = of_log(logged.summary, logged.peak_heap_bytes, logged.out_of_memory)

    def estimate(self, settings: Settings, bias: LifetimeBias = "even") -> Figures:
        """Every figure, also those that are only guesses."""
        real, before, outcome = self.baseline, self.logged.settings, self._simulate(settings, bias)
        # On running out of memory, the log overrules the model.
        if real.out_of_memory and before.holds_as_much_as(settings):
            outcome = replace(outcome, out_of_memory=True)
        elif outcome.out_of_memory and not real.out_of_memory and settings.holds_as_much_as(before):
            return of_outcome(_to_the_end(outcome, self.workload))
        return of_outcome(self._correction(settings).applied(outcome))

    def unknown(self, settings: Settings) -> list[gaps.Unknown]:
        own = settings == self.logged.settings
        return [] if own else gaps.explained(self._simulate(settings, "even").unknown)

    def predict(self, settings: Settings) -> Prediction:
        model = of_outcome(self._simulate(self.logged.settings, "even"))
        guesses = [self.estimate(settings, bias) for bias in ("even", "short", "long")]
        corrected = self._correction(settings).covers_pauses
        unknown = self.unknown(settings)
        ranges = {
            name: None
            if any(name in each.figures for each in unknown)
            else likely(name, guesses, self.baseline, model, settings, corrected, self._erratic(settings))
            for name in MARGINS
        }
        caveats = [*self.logged.caveats, *self._caveats(settings, model)]
        unexplained = self.baseline.out_of_memory and not model.out_of_memory
        may_run_out = unexplained or any(guess.out_of_memory for guess in guesses)
        return Prediction(
            self.logged,
            self.workload,
            settings,
            self.baseline,
            model,
            gaps.without(guesses[0], unknown),
            ranges,
            unknown,
            may_run_out,
            caveats,
        )

    def _erratic(self, settings: Settings) -> bool:
        """Whether another nursery would meet the log's bursts of survivors at other moments."""
        before = self.logged.settings
        alike = all(
            1 / _ALIKE < getattr(settings, size) / getattr(before, size) < _ALIKE
            for size in ("initial_nursery_bytes", "max_nursery_bytes")
        )
        return self.logged.erratic and settings.policy == "gencon" and not alike

    def _correction(self, settings: Settings) -> Correction:
        return Correction(self.logged, self.baseline, self._simulate(self.logged.settings, "even"), settings)

    def _caveats(self, settings: Settings, model: Figures) -> list[str]:
        observed, real, caveats = self.logged.observed, self.baseline, []
        if missed := self._misses(model):
            listed = " and ".join(filter(None, (", ".join(missed[:-1]), missed[-1])))
            caveats.append(f"Under the log's own settings the model misses its {listed}. Trust it less.")
        rows = observed.scavenges
        between = self.workload.per_scavenge_bytes
        followed_bytes = between * (median(rows.tenure_age) + 1)
        if settings.max_nursery_bytes > 1.2 * self.logged.settings.max_nursery_bytes and (
            sum(rows.tenured_bytes) > observed.allocated_bytes / 200
        ):
            caveats.append(
                f"The log follows objects for about {units.size(followed_bytes)} of allocation, until they are tenured."
                " Longer lifetimes are inferred, and they decide how much a larger nursery helps."
            )
        if 0 < settings.max_nursery_bytes < between / 2:
            caveats.append(
                f"The log does not show what dies within {units.size(between)} of allocation, and a smaller"
                " nursery copies some of that."
            )
        if self._erratic(settings):
            caveats.append(
                "Survivors come in bursts, as when a large structure is built and dropped whole. How much of it"
                " another nursery copies may be out by a factor of two."
            )
        if settings.policy != "gencon" and not self.unknown(settings):
            caveats.append("The cost of marking under optthruput is inferred from gencon's collections.")
        outcome = self._simulate(settings, "even")
        if outcome.shortening > 1.5:
            caveats.append(f"About 1/{outcome.shortening:,.0f} of the run was simulated, and scaled up.")
        if real.pause_total_ms and self.workload.large_share > 0.05:
            caveats.append(
                f"Large objects are {units.percent(100 * self.workload.large_share)} of allocation. The fragmentation"
                " that they meet is modelled only roughly."
            )
        return caveats

    def _misses(self, model: Figures) -> list[str]:
        missed = misses(self.baseline, model)
        # In a long log, a small share of the allocation is still many times what was tenured.
        less, more = sorted((self.baseline.tenured_bytes or 0, model.tenured_bytes or 0))
        if more > 2 * less + 64 * MIB and "tenured bytes" not in missed:
            missed.append("tenured bytes")
        return missed + ["end in a full heap"] * (self.baseline.out_of_memory != model.out_of_memory)


def _to_the_end(outcome: Outcome, workload: Workload) -> Outcome:
    """Extrapolate a run that ran out of memory to the whole of the log's allocation."""
    times = workload.allocated_bytes / max(1, outcome.allocated_bytes)
    counts = ("scavenges", "globals", "tenured_bytes", "pause_count", "pause_total_ms")
    return replace(
        outcome,
        allocated_bytes=workload.allocated_bytes,
        running_ms=sum(stage.running_ms for stage in workload.stages),
        out_of_memory=False,
        **{name: round(getattr(outcome, name) * times) for name in counts},
    )
