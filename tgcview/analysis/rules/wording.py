"""Turns the advice of a run's findings into options that agree with each other, and into text."""

from collections.abc import Iterator, Sequence

from tgcview import units
from tgcview.analysis import advice as options
from tgcview.analysis.advice.agreement import agreed_sizes
from tgcview.analysis.advice.intents import Sizes
from tgcview.analysis.advice.options import rounded_up
from tgcview.analysis.finding import OptionEdit
from tgcview.analysis.rules.base import Advice, RuleInput


def written(data: RuleInput, advice: Sequence[Advice]) -> Iterator[tuple[str, OptionEdit | None]]:
    """`advice` has the worst finding's first, since that one's wishes win."""
    if not advice:
        return
    wishes = [each.intents if data.run.vm else () for each in advice]
    sizes = agreed_sizes(data.setup, wishes)
    for each, edit in zip(advice, options.edits(data.setup, wishes), strict=True):
        own = next((intent for intent in each.intents if isinstance(intent, Sizes)), None)
        change = each.change.format(options.in_words(edit)) if edit else each.otherwise
        yield (
            " ".join(filter(None, (each.text, change, _short_of_memory(data, own, sizes), each.after))),
            edit,
        )


def _short_of_memory(data: RuleInput, own: Sizes | None, agreed: Sizes) -> str:
    memory, now, fits = data.setup.memory_bytes, data.setup.heap_bytes or 0, data.setup.fitting_heap_bytes
    if not (own and own.heap and memory and fits is not None) or own.heap <= max(now, fits):
        return ""
    room = "no more" if (agreed.heap or 0) > now else "no larger heap"
    needed = rounded_up(max(own.heap / 0.75, (own.heap + data.setup.native_bytes) / 0.9))
    return (
        f"The {units.size(memory)} that the JVM may use can hold {room}: a heap of {units.size(own.heap)} needs a"
        f" container or host of {units.size(needed)}."
    )
