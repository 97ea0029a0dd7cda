"""percolation: scavenges that turn into global collections."""

from tgcview import units
from tgcview.analysis.rules.base import Result, RuleInput, exact_size

_ADVICE = {
    "degenerated": "The application allocated faster than the concurrent cycle freed. Raise -Xmx or"
    " -XX:ConcGCThreads.",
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


def _advice(data: RuleInput, reason: str) -> str:
    known = next((advice for word, advice in _ADVICE.items() if word in reason), None)
    if data.exhausted_at is not None and (not known or "degenerated" in reason):
        return "The heap was full: see that finding first."
    if known:
        return known
    heap, limit = data.heap, data.vm.max_heap_bytes
    lack = f"{data.for_vm('Tenure', 'The old generation')} had no room for what survived."
    if heap and limit and not data.grown(heap):
        return f"{lack} Start the heap at its full size: -Xms{exact_size(limit)}."
    return f"{lack} Give it more: {data.larger_heap(1.5)}{data.for_vm(' with the same -Xmn', '')}."
