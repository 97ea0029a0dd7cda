"""What a javacore's GC history says of the heap. Without a log, nothing else tells live data from garbage."""

from tgcview.events.base import Reading


class GcHistory(Reading, frozen=True):
    tenure_used_bytes: int | None = None
    """After the latest collection, in a heap with a nursery."""
    after_global_bytes: int | None = None
    """What the latest global collection left in tenure, or in a heap with one generation."""
