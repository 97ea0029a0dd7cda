"""Tries a range of settings within a memory budget, and ranks them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tgcview.vm_protocol.calibration import Settings
from tgcview.vm_protocol.options import MAX_AGE, MIB
from tgcview.whatif import gaps
from tgcview.whatif.figures import Figures
from tgcview.whatif.prediction import Predictor

Goal = Literal["throughput", "pause"]
GOAL_FIGURES = {"throughput": "pause_total_ms", "pause": "pause_p99_ms"}
_NURSERY_SHARES = (1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 5 / 8, 3 / 4, 7 / 8)


class Suggestion(NamedTuple):
    settings: Settings
    figures: Figures
    risky: bool = False
    """The log does not rule out that it runs out of memory."""
    unknown: Sequence[gaps.Unknown] = ()

    @property
    def known(self) -> Figures:
        """What may be shown. `figures` has guesses too, which only order the suggestions."""
        return gaps.without(self.figures, self.unknown)


def evaluate(predictor: Predictor, settings: Settings) -> Suggestion:
    """With no global collection in the log, all that was tenured may be alive."""
    log, room = predictor.baseline, settings.max_heap_bytes - settings.max_nursery_bytes
    unjudged = not log.global_collections and settings != predictor.logged.settings
    risky = unjudged and room < (log.tenured_bytes or 0)
    return Suggestion(settings, predictor.estimate(settings), risky, predictor.unknown(settings))


def candidates(predictor: Predictor, budget_bytes: int) -> list[Settings]:
    """Fixed heaps of the whole budget and of half of it, and the log's own settings if they are within it."""
    live, own = predictor.workload.peak_live_bytes, predictor.logged.settings
    found = [own] * (own.max_heap_bytes <= budget_bytes)
    for heap, shares in ((budget_bytes, _NURSERY_SHARES), (budget_bytes // 2 // MIB * MIB, (1 / 4, 1 / 2))):
        if heap < budget_bytes and heap < max(8 * MIB, 2 * live):
            continue
        for share in shares:
            nursery = max(MIB, int(heap * share) // MIB * MIB)
            if heap - nursery >= max(2 * MIB, 1.5 * live) or share <= 1 / 8:
                found.append(Settings("gencon", heap, heap, nursery, nursery))
                found += [Settings("gencon", heap, heap, nursery, nursery, MAX_AGE)] * (
                    heap == budget_bytes and share in (1 / 2, 3 / 4)
                )
    found.append(Settings("optthruput", budget_bytes, budget_bytes, 0, 0))
    return list(dict.fromkeys(found))


def ranked(tried: Sequence[Suggestion], goal: Goal, own: Settings | None = None) -> list[Suggestion]:
    """The log's `own` settings lead unless the best of the others beats them on the goal itself.

    Settings whose figure for the goal is unknown come after those where it is known.
    """
    figure = GOAL_FIGURES[goal]

    def cost(each: Suggestion) -> tuple[bool, bool, bool, float, float, int, bool]:
        figures, settings = each.figures, each.settings
        total, worst = figures.pause_total_ms or 0, figures.pause_p99_ms or 0
        # Compare two significant digits, and break ties by the smaller heap and then fewer options.
        first, second = (
            float(f"{x:.2g}") for x in ((total, worst) if goal == "throughput" else (worst, total))
        )
        return (
            figures.out_of_memory,
            each.risky,
            any(figure in gap.figures for gap in each.unknown),
            first,
            second,
            settings.max_heap_bytes,
            bool(settings.tenure_age),
        )

    order = sorted(tried, key=cost)
    kept = next((each for each in order if each.settings == own and not each.figures.out_of_memory), None)
    if kept and (getattr(kept.figures, figure) or 0) <= (getattr(order[0].figures, figure) or 0):
        order.sort(key=lambda each: each is not kept)
    return order
