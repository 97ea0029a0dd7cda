"""A prediction, with its range and how well the model reproduces the log."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

from msgspec.structs import asdict, replace

from tgcview import units
from tgcview.analysis.summary import Summary, overhead, rounded
from tgcview.whatif.model import Leaning, Outcome, Settings, Workload
from tgcview.whatif.study import Study

Simulate = Callable[[Settings, Leaning], Outcome]
MARGINS = {
    "scavenges": 0.06,
    "global_collections": 0.2,
    "tenured_bytes": 0.15,
    "pause_total_ms": 0.35,
    "pause_p99_ms": 0.5,
    "gc_overhead_percent": 0.35,
    "peak_heap_bytes": 0.2,
}
"""The figures that are compared, and the share by which each range is widened for what the model leaves out."""


class Figures(Summary, frozen=True):
    scavenges: int = 0
    global_collections: int = 0
    peak_heap_bytes: int = 0
    """Committed."""
    out_of_memory: bool = False


@dataclass(frozen=True)
class Prediction:
    study: Study
    workload: Workload
    settings: Settings
    baseline: Figures
    """The log itself."""
    model: Figures
    """The workload under the log's own settings."""
    predicted: Figures
    ranges: dict[str, tuple[float, float]]
    may_run_out: bool
    """Under one of the guesses at lifetimes."""
    caveats: Sequence[str]


class Predictor:
    def __init__(self, study: Study, workload: Workload, simulate: Simulate) -> None:
        self.study, self.workload, self._simulate = study, workload, simulate
        cycles = study.summary.collections or {}
        self.baseline = Figures(
            **asdict(study.summary),
            scavenges=cycles.get("scavenge", 0) + cycles.get("scavenger", 0),
            global_collections=cycles.get("global", 0),
            peak_heap_bytes=study.peak_heap_bytes,
            out_of_memory=study.out_of_memory,
        )

    def estimate(self, settings: Settings, leaning: Leaning = "even") -> Figures:
        """Corrected by how the model differs from the log, in what does not depend on the settings."""
        real, own = self.baseline, self._simulate(self.study.settings, "even")
        outcome = self._simulate(settings, leaning)
        before = self.study.settings
        # What the log shows about running out of memory counts for more than what the model makes of it.
        if real.out_of_memory and before.holds_as_much_as(settings):
            outcome = replace(outcome, out_of_memory=True)
        elif outcome.out_of_memory and not real.out_of_memory and settings.holds_as_much_as(before):
            return _figures(_to_the_end(outcome, self.workload))
        if own.out_of_memory != real.out_of_memory:
            return _figures(outcome)
        alike, same = _alike(settings, before), _same_nursery(settings, before)
        # What the threads leave unused is the same share of any nursery, and one that resizes itself errs alike.
        most = 1 if not alike else 1.2 if settings.fixed_nursery else 3
        scavenges = round(outcome.scavenges * _ratio(real.scavenges, own.scavenges, most))
        tenured = round(
            outcome.tenured_bytes * _ratio(real.tenured_bytes, own.tenured_bytes, 3 if same else 1)
        )
        many = same and min(real.global_collections, own.globals) >= 8
        globals = round(outcome.globals * _ratio(real.global_collections, own.globals, 2 if many else 1))
        shared = self._shares_pause_error(settings, _figures(own))
        slower = _ratio(real.pause_total_ms, own.pause_total_ms, 3 if shared else 1)
        # Real pauses scatter, and the model's do not.
        p50 = outcome.pause_p50_ms * _ratio(real.pause_p50_ms, own.pause_p50_ms, 3)
        p99 = max(p50, outcome.pause_p99_ms * _ratio(real.pause_p99_ms, own.pause_p99_ms, 3))
        return _figures(
            replace(
                outcome,
                scavenges=scavenges,
                globals=globals,
                tenured_bytes=tenured,
                pause_count=outcome.pause_count + scavenges - outcome.scavenges + globals - outcome.globals,
                pause_total_ms=outcome.pause_total_ms * slower,
                pause_p50_ms=p50,
                pause_p99_ms=p99,
                pause_max_ms=max(p99, outcome.pause_max_ms * _ratio(real.pause_max_ms, own.pause_max_ms, 5)),
            )
        )

    def predict(self, settings: Settings) -> Prediction:
        model = _figures(self._simulate(self.study.settings, "even"))
        guesses = [self.estimate(settings, leaning) for leaning in ("even", "short", "long")]
        ranges = {name: self._range(name, guesses, model, settings) for name in MARGINS}
        caveats = [*self.study.caveats, *self._caveats(settings, model)]
        unexplained = self.baseline.out_of_memory and not model.out_of_memory
        may_run_out = unexplained or any(guess.out_of_memory for guess in guesses)
        return Prediction(
            self.study,
            self.workload,
            settings,
            self.baseline,
            model,
            guesses[0],
            ranges,
            may_run_out,
            caveats,
        )

    def _shares_pause_error(self, settings: Settings, model: Figures) -> bool:
        return self.baseline.out_of_memory == model.out_of_memory and (
            _same_nursery(settings, self.study.settings) or not misses(self.baseline, model)
        )

    def _range(
        self, name: str, guesses: Sequence[Figures], model: Figures, settings: Settings
    ) -> tuple[float, float]:
        values = [getattr(guess, name) or 0 for guess in guesses]
        real, modelled = getattr(self.baseline, name) or 0, getattr(model, name) or 0
        missed = 0 if name.endswith(("_ms", "percent")) else abs(real - modelled) / max(real, modelled, 4)
        if name in ("pause_total_ms", "gc_overhead_percent") and not self._shares_pause_error(
            settings, model
        ):
            # Or the model's own error would pass for the effect of the settings.
            values += [value * _ratio(real, modelled, 10) for value in values]
        slack = {
            "scavenges": 1,
            "global_collections": 1,
            "tenured_bytes": self.workload.allocated_bytes / 200,
        }
        margin, more = 1 + MARGINS[name] + min(missed, 0.5), slack.get(name, 0)
        if settings.policy != "gencon" and name in ("scavenges", "tenured_bytes"):
            return 0, 0
        low, high = max(0, min(values) / margin - more), max(values) * margin + more
        if name == "peak_heap_bytes":
            low, high = (
                median((settings.initial_heap_bytes, x, settings.max_heap_bytes)) for x in (low, high)
            )
        elif name == "gc_overhead_percent":
            high = min(high, 100)
        return (round(low), round(high)) if isinstance(values[0], int) else (round(low, 4), round(high, 4))

    def _caveats(self, settings: Settings, model: Figures) -> list[str]:
        observed, real, caveats = self.study.observed, self.baseline, []
        if misses := self._misses(model):
            listed = " and ".join(filter(None, (", ".join(misses[:-1]), misses[-1])))
            caveats.append(f"Under the log's own settings the model misses its {listed}. Trust it less.")
        rows = observed.scavenges
        between = self.workload.per_scavenge_bytes
        reach = between * (median(rows.tenure_age) + 1)
        if settings.max_nursery_bytes > 1.2 * self.study.settings.max_nursery_bytes and (
            sum(rows.tenured_bytes) > observed.allocated_bytes / 200
        ):
            caveats.append(
                f"The log follows objects for about {units.size(reach)} of allocation, until they are tenured."
                " Longer lifetimes are inferred, and they decide how much a larger nursery helps."
            )
        if 0 < settings.max_nursery_bytes < between / 2:
            caveats.append(
                f"The log does not show what dies within {units.size(between)} of allocation, and a smaller"
                " nursery copies some of that."
            )
        if settings.policy != "gencon":
            caveats.append(
                "Marking a flat heap is costed from a gencon log, so these pauses are the least certain."
            )
        outcome = self._simulate(settings, "even")
        if outcome.shortening > 1.5:
            caveats.append(f"One part in {outcome.shortening:,.0f} of the run was simulated, and scaled up.")
        if real.pause_total_ms and self.workload.large_share > 0.05:
            caveats.append(
                f"Large objects are {units.percent(100 * self.workload.large_share)} of allocation. The fragmentation"
                " that they meet is modelled only roughly."
            )
        return caveats

    def _misses(self, model: Figures) -> list[str]:
        return misses(self.baseline, model) + ["end in a full heap"] * (
            self.baseline.out_of_memory != model.out_of_memory
        )


def misses(real: Figures, predicted: Figures) -> list[str]:
    """The counts that are further from the real ones than tgcview aims for."""
    tenured = real.tenured_bytes or 0
    allowed = {
        "scavenges": ("scavenges", 0.1 * real.scavenges),
        "global_collections": ("global collections", max(2, 0.25 * real.global_collections)),
        "tenured_bytes": ("tenured bytes", max(0.25 * tenured, 0.03 * (predicted.allocated_bytes or 0))),
    }
    return [
        words
        for name, (words, most) in allowed.items()
        if abs((getattr(real, name) or 0) - (getattr(predicted, name) or 0)) > most
    ]


def _alike(settings: Settings, before: Settings) -> bool:
    return settings.policy == "gencon" and settings.fixed_nursery == before.fixed_nursery


def _same_nursery(settings: Settings, before: Settings) -> bool:
    return _alike(settings, before) and (
        settings.max_nursery_bytes == before.max_nursery_bytes or settings.default_nursery
    )


def _to_the_end(outcome: Outcome, workload: Workload) -> Outcome:
    """As if a run that ran out of memory had gone on as it did until then."""
    times = workload.allocated_bytes / max(1, outcome.allocated_bytes)
    counts = ("scavenges", "globals", "tenured_bytes", "pause_count", "pause_total_ms")
    return replace(
        outcome,
        allocated_bytes=workload.allocated_bytes,
        running_ms=sum(stage.running_ms for stage in workload.stages),
        out_of_memory=False,
        **{name: round(getattr(outcome, name) * times) for name in counts},
    )


def _ratio(real: float | None, modelled: float, most: float) -> float:
    return min(most, max(1 / most, real / modelled)) if real and modelled else 1


def _figures(outcome: Outcome) -> Figures:
    elapsed_ms = outcome.running_ms + outcome.pause_total_ms
    cycles = {"scavenge": outcome.scavenges, "global": outcome.globals}
    return Figures(
        elapsed_ms=rounded(elapsed_ms),
        gc_overhead_percent=overhead(outcome.pause_total_ms, elapsed_ms),
        pause_count=outcome.pause_count,
        pause_total_ms=rounded(outcome.pause_total_ms),
        pause_max_ms=rounded(outcome.pause_max_ms) if outcome.pause_count else None,
        pause_p50_ms=rounded(outcome.pause_p50_ms) if outcome.pause_count else None,
        pause_p99_ms=rounded(outcome.pause_p99_ms) if outcome.pause_count else None,
        allocated_bytes=outcome.allocated_bytes,
        tenured_bytes=outcome.tenured_bytes,
        collections={name: count for name, count in cycles.items() if count},
        scavenges=outcome.scavenges,
        global_collections=outcome.globals,
        peak_heap_bytes=outcome.peak_heap_bytes,
        out_of_memory=outcome.out_of_memory,
    )
