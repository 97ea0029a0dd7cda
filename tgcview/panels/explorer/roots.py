"""The simulated VM's roots."""

from collections.abc import Sequence

from tgcview import units
from tgcview.events.survey import HeapSurvey, Holder, RootUse
from tgcview.widgets.blocks import Bar, Bars, Table

_THREADS = 2


def roots_table(roots: Sequence[RootUse], title: str = "") -> Table:
    rows = [
        (use.kind, units.size(use.held_bytes), units.count(use.roots), units.count(use.held_objects))
        if use.strong
        else (use.kind, "weak", units.count(use.roots), "")
        for use in roots
    ]
    return Table(title, ("Kind", "Reaches", "Roots", "Objects"), rows)


def holdings(survey: HeapSurvey) -> Bars:
    rows = [
        Bar(
            f"{each.holder.name or each.holder.kind}{_place(each.holder)}",
            each.size_bytes,
            units.size(each.size_bytes),
        )
        for each in survey.holdings
    ]
    return Bars("What reaches the most", rows)


def _place(holder: Holder) -> str:
    threads = holder.threads
    if len(threads) > _THREADS:
        return f" in {threads[0]} and {len(threads) - 1} more"
    return f" in {', '.join(threads)}" if threads else ""
