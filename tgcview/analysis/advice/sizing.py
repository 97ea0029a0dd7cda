"""The options that size the heap and its generations. Each bounds the others, so they change together."""

from tgcview.analysis.advice.intents import Sizes
from tgcview.analysis.advice.options import MIB, Editor, rounded_down, rounded_up, spelled
from tgcview.analysis.advice.setup import Setup

_LIMIT = "-Xmx|-XX:MaxHeapSize="
_INITIAL = "-Xms(?=[0-9])|-XX:InitialHeapSize=|-XX:MinHeapSize="
_LIMIT_BY_SHARE = "-XX:M(?:ax|in)RAM(?:Percentage|Fraction)="
_INITIAL_BY_SHARE = "-XX:InitialRAM(?:Percentage|Fraction)="
_SOFT_LIMIT = "-Xsoftmx|-XX:SoftMaxHeapSize="
_YOUNG = ("-Xmn(?=[0-9])", "-Xmns", "-Xmnx", "-XX:NewSize=", "-XX:MaxNewSize=")
YOUNG = "|".join((*_YOUNG, "-XX:NewRatio="))
YOUNG_LIMIT = "-Xmnx?[0-9]|-XX:MaxNewSize="
OLD = "-Xmo[sx]?[0-9]|-Xmdx|-XX:OldSize="
"""The VM works these out from the others, and OpenJ9 refuses a set that does not add up."""
_WITH_A_YOUNG_SIZE = ("gencon", "balanced", "serial", "parallel", "cms", "g1")
MOST_YOUNG = 0.7
"""Of the heap."""
_FEWEST_REGIONS = 16
_AROUND_YOUNG = 1.25
"""The least heap for a young generation, as a multiple of it."""
_SURELY_WITHIN = 0.95
"""Of the limit as the VM reports it, which is the -Xmx rounded up to whole regions or pages."""


def apply(setup: Setup, editor: Editor, sizes: Sizes) -> None:
    # The VM rounds the limit up, but checks the other options against it as it was written.
    now = editor.number(_LIMIT) or setup.heap_bytes
    if not now:
        return
    limit = (sizes.heap or now) // MIB * MIB
    resized = limit != now // MIB * MIB
    young = _young(setup, editor, sizes, now, limit)
    # Where only the committed size is known, an -Xmx of that size could lower the limit.
    most = limit if resized or setup.vm.max_heap_bytes else rounded_down(_SURELY_WITHIN * limit)
    initial = _initial(setup, editor, sizes, young, now, most)
    if not (resized or initial or young):
        return
    if resized or (not editor.given(_LIMIT) and (initial or 0) > _SURELY_WITHIN * limit):
        editor.set(f"-Xmx{spelled(limit)}", f"{_LIMIT}|{_LIMIT_BY_SHARE}")
    if initial:
        editor.set(f"-Xms{spelled(initial)}", f"{_INITIAL}|{_INITIAL_BY_SHARE}")
    if young:
        _set_young(setup, editor, young)
    if resized or (editor.number(_SOFT_LIMIT) or limit) < max(initial or 0, _AROUND_YOUNG * (young or 0)):
        editor.remove(_SOFT_LIMIT)
    if limit < now - MIB:
        _fit_the_rest(setup, editor, limit)
    editor.remove(OLD)


def _fit_the_rest(setup: Setup, editor: Editor, limit: int) -> None:
    """Changes the options with which the JVM would refuse a heap that is this much smaller."""
    if not setup.hotspot and setup.collector not in _WITH_A_YOUNG_SIZE:
        editor.remove(YOUNG)
    if not editor.known and setup.collector in ("zgc", "shenandoah") and setup.java >= 13:
        editor.set_value("SoftMaxHeapSize", spelled(limit))
    region = editor.number("-XX:G1HeapRegionSize=") or setup.vm.region_bytes or 0
    if setup.collector == "g1" and region > max(MIB, largest_region(limit)):
        editor.set_value("G1HeapRegionSize", spelled(largest_region(limit)))


def largest_region(heap_bytes: int) -> int:
    return 1 << (heap_bytes // _FEWEST_REGIONS).bit_length() >> 1


def _initial(
    setup: Setup, editor: Editor, sizes: Sizes, young: int | None, now: int, most: int
) -> int | None:
    """The size to set, if it changes."""
    was = max(setup.vm.initial_heap_bytes or 0, editor.number(_INITIAL) or 0)
    by_default = (setup.memory_bytes or 0) // 64 if setup.hotspot and editor.known and not was else 0
    # Metronome always takes all of its heap.
    wanted = 0 if setup.collector == "metronome" else min(sizes.initial or 0, most)
    initial = wanted if wanted > max(was, min(by_default, now)) else None
    may_be_set = not editor.known or editor.given(f"{_INITIAL}|{_INITIAL_BY_SHARE}")
    if may_be_set and sizes.heap and was != most and (was >= min(now, most) or (most < now and not was)):
        return most
    # The young generation has to fit the initial heap too.
    young_at_start = young or max(editor.number(name) or 0 for name in _YOUNG)
    if (initial or (young and may_be_set)) and (initial or was) < _AROUND_YOUNG * young_at_start:
        return min(most, rounded_up(2 * young_at_start)) if was else most
    return initial


def _young(setup: Setup, editor: Editor, sizes: Sizes, now: int, limit: int) -> int | None:
    """The size to set, if it changes."""
    given = max(editor.number(name) or 0 for name in _YOUNG)
    if sizes.young and setup.collector in _WITH_A_YOUNG_SIZE:
        young = min(sizes.young, rounded_down(MOST_YOUNG * limit))
        return young if young != given else None
    if not editor.known and setup.collector != "g1" and setup.collector in _WITH_A_YOUNG_SIZE:
        # It may be fixed at the size that was seen, which leaves out a survivor space of up to a third.
        given = int(1.5 * (setup.young_bytes or 0))
    if limit < now - MIB and setup.collector in _WITH_A_YOUNG_SIZE and given > MOST_YOUNG * limit:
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
