"""percolation: scavenges that turn into global collections."""

from tgcview import units
from tgcview.analysis.advice.intents import Switch
from tgcview.analysis.rules import heap_remedies
from tgcview.analysis.rules.base import Advice, Result, RuleInput

_ADVICE = {
    "concurrent mark": "This is how a concurrent mark ends when a scavenge comes due first, and needs no action.",
    "unloading": "Class loaders are made and dropped quickly. Reuse them, or raise"
    " -Xgc:classUnloadingKickoffThreshold.",
    "jni": "Native code holds arrays with GetPrimitiveArrayCritical. Hold them for less time.",
    "rso": "The remembered set overflowed: very many old objects point to young ones. Look for a large old"
    " structure that is rewritten often.",
    "maximum number": "The VM was told to do this after a number of scavenges. Drop -Xgc:maxScavengeBeforeGlobal.",
}
_HARMLESS = ("concurrent mark", "unloading")


def check(data: RuleInput) -> Result | None:
    reasons = sorted(data.evidence.escalations.items(), key=lambda item: -item[1].total_ms)
    harmful = [item for item in reasons if not any(word in item[0].lower() for word in _HARMLESS)]
    for group, share in ((harmful, 0.1), (reasons, 0.25)):
        if (
            sum(each.count for _, each in group) >= 3
            and data.share(sum(e.total_ms for _, e in group)) >= share
        ):
            break
    else:
        return None
    count, total_ms = sum(each.count for _, each in reasons), sum(each.total_ms for _, each in reasons)
    listed = "; ".join(f"{why} ({each.count:,}, {units.millis(each.total_ms)})" for why, each in reasons[:5])
    return Result(
        "warning" if group is harmful and any(data.matters(each) for _, each in harmful) else "info",
        f"{count:,} {data.for_vm('scavenges became global collections', 'collections ran out of room')}: {group[0][0]}",
        f"They took {data.cost(total_ms)}. By reason: {listed}.",
        _advice(data, group[0][0].lower()),
        (min(each.first for _, each in reasons), max(each.last for _, each in reasons)),
    )


def _advice(data: RuleInput, reason: str) -> Advice:
    if known := next((advice for word, advice in _ADVICE.items() if word in reason), None):
        return Advice(known)
    if data.exhausted_at is not None:
        return heap_remedies.HEAP_WAS_FULL
    if "degenerated" in reason:
        return Advice(
            "The application allocated faster than the concurrent cycle freed, so it needs more headroom.",
            (*heap_remedies.larger_heap(data, 1.5), Switch.MORE_CONCURRENT_THREADS),
            allocation="young",
        )
    lack = f"{data.for_vm('Tenure', 'The old generation')} had no room for what survived."
    if advice := heap_remedies.not_yet_grown(data) or heap_remedies.lack_of_room(data):
        return advice.led_by(lack)
    if data.warned("premature-tenuring"):
        return Advice(f"{lack} Most of that died soon after: see that finding first.")
    return Advice(lack, heap_remedies.larger_heap(data, 1.5), "Give it more: {}.")
