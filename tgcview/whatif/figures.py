"""What is compared between a log and a simulation, and how close it should come."""

from msgspec.structs import asdict

from tgcview.analysis.summary import Summary, overhead, rounded
from tgcview.vm_protocol.calibration import Outcome


class Figures(Summary, frozen=True):
    scavenges: int = 0
    global_collections: int = 0
    peak_heap_bytes: int = 0
    """The most that was committed."""
    out_of_memory: bool = False


def of_log(summary: Summary, peak_heap_bytes: int = 0, out_of_memory: bool = False) -> Figures:
    cycles = summary.collections or {}
    return Figures(
        **asdict(summary),
        scavenges=cycles.get("scavenge", 0) + cycles.get("scavenger", 0),
        global_collections=cycles.get("global", 0),
        peak_heap_bytes=peak_heap_bytes,
        out_of_memory=out_of_memory,
    )


def of_outcome(outcome: Outcome) -> Figures:
    elapsed_ms = outcome.running_ms + outcome.pause_total_ms
    cycles = {"scavenge": outcome.scavenges, "global": outcome.globals}
    return Figures(
        elapsed_ms=rounded(elapsed_ms),
        gc_overhead_percent=overhead(outcome.pause_total_ms, elapsed_ms),
        pause_count=outcome.pause_count,
        pause_total_ms=rounded(outcome.pause_total_ms),
        pause_max_ms=rounded(outcome.pause_max_ms) if outcome.pause_count else None,
        pause_p50_ms=rounded(outcome.pause_p50_ms) if outcome.pause_count else None,
        pause_p99_ms=rounded(outcome.pause_p99_ms) if outcome.pause_count else None,
        allocated_bytes=outcome.allocated_bytes,
        allocation_bytes_per_s=round(outcome.allocated_bytes * 1000 / elapsed_ms) if elapsed_ms else None,
        tenured_bytes=outcome.tenured_bytes,
        collections={name: count for name, count in cycles.items() if count},
        scavenges=outcome.scavenges,
        global_collections=outcome.globals,
        peak_heap_bytes=outcome.peak_heap_bytes,
        out_of_memory=outcome.out_of_memory,
    )


def misses(real: Figures, predicted: Figures, resizing: bool = False) -> list[str]:
    """The counts that are further from the real ones than tgcview aims for. `resizing` is of the nursery."""
    tenured = real.tenured_bytes or 0
    allowed = {
        "scavenges": ("scavenges", (0.2 if resizing else 0.1) * real.scavenges),
        "global_collections": ("global collections", max(2, 0.25 * real.global_collections)),
        "tenured_bytes": ("tenured bytes", max(0.25 * tenured, 0.03 * (predicted.allocated_bytes or 0))),
    }
    return [
        words
        for name, (words, most) in allowed.items()
        if abs((getattr(real, name) or 0) - (getattr(predicted, name) or 0)) > most
    ]
