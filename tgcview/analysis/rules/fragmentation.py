"""fragmentation: a request does not fit, though there is room in total."""

from tgcview import units
from tgcview.analysis.pressure import LARGE_BYTES
from tgcview.analysis.rules.base import Result, RuleInput, flag_size


def check(data: RuleInput) -> Result | None:
    forced, (request, free) = data.evidence.pressure.fragmented, data.evidence.pressure.worst_fragmented
    share = data.share(forced.total_ms)
    if forced.count < 3 or share < 0.02:
        return None
    example = (
        f"A request for {units.size(request)} did not fit, with {units.size(free)} free in all."
        if request >= LARGE_BYTES
        else f"As much as {units.size(free)} was free in all."
    )
    return Result(
        "warning" if share >= 0.1 and data.matters(forced) else "info",
        f"Humongous objects forced {forced.count:,} collections"
        if data.policy == "g1"
        else f"Fragmentation forced {forced.count:,} global collections",
        f"{example} These collections took {data.cost(forced.total_ms)}.",
        _advice(data, request),
        forced.span,
    )


def _advice(data: RuleInput, request: int) -> str:
    if data.hotspot or request >= LARGE_BYTES:
        return f"Split or reuse the large arrays. {_flags(data, request)}"
    if data.exhausted_at is not None:
        return "The heap was full: see that finding first."
    apart = ", or -Xgcpolicy:gencon, which moves survivors together" * data.policy.startswith("opt")
    return f"No large request was the cause: what survives is scattered. Give it room: {data.larger_heap(1.5)}{apart}."


def _flags(data: RuleInput, request: int) -> str:
    if data.hotspot:
        return (
            "Under G1, an object of half a region or more is humongous, so raise"
            " -XX:G1HeapRegionSize (to 32m at most on Java 17). A larger -Xmx helps too."
        )
    if data.policy in ("balanced", "metronome"):
        return "Or raise -Xmx."
    find = f"-Xdump:stack:events=allocation,filter=#{flag_size(request / 2)}" if request >= 1 << 21 else None
    return (
        (f"{find} shows who allocates them. " if find else "")
        + "Or enlarge the large object area (-Xloaminimum0.2), raise -Xmx, or use -Xgcpolicy:balanced,"
        " which needs no contiguous room for an array."
    )
