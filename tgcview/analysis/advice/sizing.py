"""The options that size the heap and its generations. Each bounds the others, so they change together."""

from collections.abc import Sequence

from tgcview.analysis.advice.intents import Sizes
from tgcview.analysis.advice.options import MIB, Editor, rounded_down, spelled
from tgcview.analysis.advice.setup import Setup

_LIMIT = "-Xmx|-XX:MaxHeapSize="
_INITIAL = "-Xms(?=[0-9])|-XX:InitialHeapSize=|-XX:MinHeapSize="
_LIMIT_BY_SHARE = "-XX:M(?:ax|in)RAM(?:Percentage|Fraction)="
_INITIAL_BY_SHARE = "-XX:InitialRAM(?:Percentage|Fraction)="
_SOFT_LIMIT = "-Xsoftmx|-XX:SoftMaxHeapSize="
_YOUNG = ("-Xmn(?=[0-9])", "-Xmns", "-Xmnx", "-XX:NewSize=", "-XX:MaxNewSize=")
YOUNG = "|".join((*_YOUNG, "-XX:NewRatio="))
OLD = "-Xmo[sx]?[0-9]|-Xmdx|-XX:OldSize="
"""The VM works these out from the others, and OpenJ9 refuses a set that does not add up."""
_WITH_A_YOUNG_SIZE = ("gencon", "balanced", "serial", "parallel", "cms", "g1")
MOST_YOUNG = 0.7
"""Of the heap."""


def agreed(setup: Setup, wanted: Sequence[Sizes]) -> Sizes:
    """One set of sizes for all the findings of a run. The first wish for the young generation wins."""
    now = setup.vm.max_heap_bytes or 0
    heaps = [each.heap for each in wanted if each.heap]
    # A heap that does not fit gets the JVM killed, which is worse than any pause.
    heap = min(heaps) if heaps and min(heaps) < now else setup.larger_heap(max(heaps)) if heaps else None
    first = next((each for each in wanted if each.young), Sizes())
    young = first.young
    if young and first.heap and (heap or now) < first.heap:
        # It counted on a larger heap than there is room for.
        gained = max(0, (heap or now) - now)
        young = rounded_down(young - (first.heap - now) + gained) if gained and first.heap > now else None
    return Sizes(heap, max((each.initial or 0 for each in wanted), default=0) or None, young)


def apply(setup: Setup, editor: Editor, sizes: Sizes) -> None:
    vm = setup.vm
    # The VM rounds the limit up, but checks the other options against it as it was written.
    now = editor.number(_LIMIT) or vm.max_heap_bytes
    if not now:
        return
    limit = (sizes.heap or now) // MIB * MIB
    resized = limit != now // MIB * MIB
    young = _young(setup, editor, sizes, now, limit)
    was_initial = max(vm.initial_heap_bytes or 0, editor.number(_INITIAL) or 0)
    initial = min(sizes.initial, limit) if sizes.initial and min(sizes.initial, limit) > was_initial else None
    may_be_set = not editor.known or editor.given(f"{_INITIAL}|{_INITIAL_BY_SHARE}")
    if may_be_set and resized and (was_initial >= min(now, limit) or (limit < now and not was_initial)):
        initial = limit
    # The young generation has to fit the initial heap too.
    least = 1.25 * (young or max(editor.number(name) or 0 for name in _YOUNG))
    if (initial or (young and may_be_set)) and (initial or was_initial) < least:
        initial = limit
    if not (resized or initial or young):
        return
    if resized or not editor.given(_LIMIT) or vm.max_heap_bytes is None:
        editor.set(f"-Xmx{spelled(limit)}", f"{_LIMIT}|{_LIMIT_BY_SHARE}")
    if initial:
        editor.set(f"-Xms{spelled(initial)}", f"{_INITIAL}|{_INITIAL_BY_SHARE}")
    if young:
        _set_young(setup, editor, young)
    if resized or (editor.number(_SOFT_LIMIT) or limit) < max(initial or 0, least):
        editor.remove(_SOFT_LIMIT)
    editor.remove(OLD)


def _young(setup: Setup, editor: Editor, sizes: Sizes, now: int, limit: int) -> int | None:
    """The size to set, if it changes."""
    given = max(editor.number(name) or 0 for name in _YOUNG)
    if sizes.young and setup.collector in _WITH_A_YOUNG_SIZE:
        young = min(sizes.young, rounded_down(MOST_YOUNG * limit))
        return young if young != given else None
    if limit < now and given > MOST_YOUNG * limit:
        return rounded_down(min(MOST_YOUNG, given / now) * limit)
    return None


def _set_young(setup: Setup, editor: Editor, size: int) -> None:
    if editor.given("-Xmn[sx]") and not setup.hotspot:
        options = [f"-Xmns{spelled(size)}", f"-Xmnx{spelled(size)}"]
    elif setup.collector == "g1" and editor.known and not editor.given(YOUNG):
        # A fixed size would turn off G1's own sizing, which keeps to its pause goal.
        options = [f"-XX:MaxNewSize={spelled(size)}"]
    else:
        options = [f"-Xmn{spelled(size)}"]
    editor.remove(YOUNG)
    for option in options:
        editor.set(option)
