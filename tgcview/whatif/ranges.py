"""The likely range of each predicted figure."""

from collections.abc import Sequence
from statistics import median

from tgcview.vm_protocol.calibration import Settings
from tgcview.whatif.correction import ratio
from tgcview.whatif.figures import Figures

MARGINS = {
    "scavenges": 0.06,
    "global_collections": 0.2,
    "tenured_bytes": 0.15,
    "pause_total_ms": 0.5,
    "pause_p99_ms": 0.75,
    "gc_overhead_percent": 0.5,
    "peak_heap_bytes": 0.2,
}
"""The figures that are compared, and the share by which each range is widened for what the model leaves out."""


_RESIZING_MARGIN = 0.25
"""Added for scavenges when the nursery resizes, since that follows timings that vary between runs."""
_ERRATIC_MARGIN = 0.5


def likely(
    name: str,
    guesses: Sequence[Figures],
    log: Figures,
    model: Figures,
    settings: Settings,
    pauses_corrected: bool,
    erratic: bool,
) -> tuple[float, float]:
    if settings.policy != "gencon" and name in ("scavenges", "tenured_bytes"):
        return 0, 0
    values = [getattr(guess, name) or 0 for guess in guesses]
    real, modelled = getattr(log, name) or 0, getattr(model, name) or 0
    margin = 1 + MARGINS[name]
    if name == "pause_p99_ms":
        # The prediction corrects half of the model's error, but the truth may be none of it or all.
        margin *= max(error := ratio(real, modelled, 3), 1 / error) ** 0.5
    elif name not in ("pause_total_ms", "gc_overhead_percent"):
        margin += min(0.5, abs(real - modelled) / max(real, modelled, 4))
    elif not pauses_corrected:
        # Include the corrected values, or the model's error would look like an effect of the settings.
        values += [value * ratio(real, modelled, 10) for value in values]
    if name == "scavenges" and not settings.fixed_nursery:
        margin += _RESIZING_MARGIN
    if erratic and name in ("tenured_bytes", "pause_total_ms", "gc_overhead_percent"):
        margin += _ERRATIC_MARGIN
    slack = {"scavenges": 1, "global_collections": 1, "tenured_bytes": (model.allocated_bytes or 0) / 200}
    more = slack.get(name, 0)
    if name == "global_collections" and settings.initial_heap_bytes < settings.max_heap_bytes:
        more *= 3
    low, high = max(0, min(values) / margin - more), max(values) * margin + more
    if name == "peak_heap_bytes":
        low, high = (median((settings.initial_heap_bytes, x, settings.max_heap_bytes)) for x in (low, high))
    elif name == "gc_overhead_percent":
        high = min(high, 100)
    return (round(low), round(high)) if isinstance(values[0], int) else (round(low, 4), round(high, 4))
