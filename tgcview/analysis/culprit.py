"""What is to blame: the thread, the lock, the loader or the holder behind a symptom."""

from typing import Literal

from tgcview.events.base import Record
from tgcview.events.frames import blamed_frame, site_of

CulpritKind = Literal[
    "deadlock", "lock", "cpu", "threads", "class-loader", "buffers", "growth", "holder", "allocation"
]
"""Any program has a holder and an allocation. The other kinds appear only when something is wrong."""


class Culprit(Record, frozen=True):
    """Its fields are those of a JSON report."""

    kind: CulpritKind
    name: str
    share: float | None = None
    """From 0 to 1: of one core for `cpu`, of the application's threads for `lock`, `deadlock` and `threads`,
    of all loaders for `class-loader`, of the sampled bytes for `allocation`."""
    bytes: int | None = None
    """The loaders' metaspace for `class-loader`; what they gained for `buffers`."""
    thread: str | None = None
    path: tuple[str, ...] = ()
    stack: tuple[str, ...] = ()
    """Innermost frame first."""
    evidence: str = ""
    """A sentence or two, with the figures."""
    inferred: bool = False
    """The VM did not name it: it was worked out from stacks."""

    @property
    def site(self) -> str:
        """The frame of its stack that is to blame."""
        return blamed_frame(self.stack) if self.kind in ("cpu", "allocation") else site_of(self.stack)
