"""Turns the advice of a run's findings into options that agree with each other, and into text."""

from collections.abc import Iterator, Sequence

from tgcview import units
from tgcview.analysis import advice as options
from tgcview.analysis.advice import sizing
from tgcview.analysis.advice.intents import NEW_COLLECTOR, Sizes
from tgcview.analysis.advice.options import rounded_up
from tgcview.analysis.finding import OptionEdit
from tgcview.analysis.rules.base import Advice, RuleInput


def written(data: RuleInput, advice: Sequence[Advice]) -> Iterator[tuple[str, OptionEdit | None]]:
    """`advice` has the worst finding's first, since that one's sizes win."""
    if not advice:
        return
    wanted = [intent for each in advice for intent in each.intents if isinstance(intent, Sizes)]
    sizes = sizing.agreed(data.setup, wanted)
    # Only one change of collector can be made, and it would drop a young generation's size that was just set.
    collector = (
        None if sizes.young else next((i for a in advice for i in a.intents if i in NEW_COLLECTOR), None)
    )
    for each in advice:
        own = next((intent for intent in each.intents if isinstance(intent, Sizes)), None)
        intents = [i for i in each.intents if i is not own and (i not in NEW_COLLECTOR or i is collector)]
        if own and _granted(data, own, sizes):
            intents.append(sizes)
        edit = options.edit(data.setup, intents) if data.run.vm else None
        change = each.change.format(options.in_words(edit)) if edit else each.otherwise
        yield (
            " ".join(filter(None, (each.text, change, _short_of_memory(data, own, sizes), each.after))),
            edit,
        )


def _granted(data: RuleInput, own: Sizes, agreed: Sizes) -> bool:
    """Whether the agreed sizes go the way that this finding asked for."""
    heap_now, young_now = data.vm.max_heap_bytes or 0, (data.heap and data.heap.nursery_total_bytes) or 0
    return bool(
        own.initial
        or (own.heap and agreed.heap and (own.heap > heap_now) == (agreed.heap > heap_now))
        or (own.young and agreed.young and (own.young > young_now) == (agreed.young > young_now))
    )


def _short_of_memory(data: RuleInput, own: Sizes | None, agreed: Sizes) -> str:
    memory, now, fits = data.setup.memory_bytes, data.vm.max_heap_bytes or 0, data.setup.fitting_heap_bytes
    if not (own and own.heap and memory and fits is not None) or own.heap <= max(now, fits):
        return ""
    room = "no more" if (agreed.heap or 0) > now else "no larger heap"
    needed = rounded_up(max(own.heap / 0.75, (own.heap + data.setup.native_bytes) / 0.9))
    return (
        f"The {units.size(memory)} that the JVM may use can hold {room}: a heap of {units.size(own.heap)} needs a"
        f" container or host of {units.size(needed)}."
    )
