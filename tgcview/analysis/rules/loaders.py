"""loader-growth: class loaders of one class pile up."""

from tgcview import units
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.off_heap.loaders import LoaderPile, loader_piles
from tgcview.analysis.rules.base import Advice, Result, RuleInput

_MAX_CULPRITS = 3


def check(data: RuleInput) -> Result | None:
    piles = loader_piles(data.run.off_heap)
    if not piles:
        return None
    worst, lists = piles[0], data.run.off_heap.loaders
    alike = [each for each in piles if each.confirmed == worst.confirmed]
    culprits = tuple(_culprit(each, lists[-1][1].loaders) for each in alike[:_MAX_CULPRITS])
    seconds, unit = (60, "a minute") if worst.pile.per_s >= 0.1 else (3600, "an hour")
    advice = (
        "A loader stays, with all its classes, while anything refers to it, to one of those classes or to one of"
        " their objects. Look in static collections, caches, thread-locals and running threads, or reuse one loader."
    )
    return Result(
        "warning" if worst.confirmed and worst.steady else "info",
        f"{worst.last.name} class loaders pile up, by {units.count(seconds * worst.pile.per_s)} {unit}",
        culprits[0].evidence,
        Advice(
            advice
            if worst.confirmed
            else f"See whether they outlive a global collection (the dashboard's key g). {advice}"
        ),
        (worst.pile.first[0], worst.pile.last[0]),
        culprits,
    )


def _culprit(found: LoaderPile, all_loaders: int) -> Culprit:
    last, pile = found.last, found.pile
    size = f" in {units.size(last.size_bytes)} of metaspace" if last.size_bytes else ""
    evidence = (
        f"From {units.count(pile.first[1])} to {units.count(pile.last[1])} loaders in {units.span(pile.seconds)}."
        f" They hold {units.count(last.classes)} classes{size}."
        + (
            " Collections that unload classes did not free them."
            if found.confirmed
            else " No collection that unloads classes was seen, so they may be garbage."
        )
    )
    share = round(last.loaders / max(last.loaders, all_loaders), 4)
    return Culprit("class-loader", last.name, share, last.size_bytes, evidence=evidence)
