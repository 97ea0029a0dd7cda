"""Which run the user is looking at, and which part of it."""

from dataclasses import dataclass, replace

from tgcview.analysis import window as windows
from tgcview.analysis.finding import Finding
from tgcview.analysis.snapshot import Snapshot, Window


@dataclass(frozen=True)
class Viewport:
    run: int | None = None
    """None for the run that ended last."""
    window: Window = Window()  # noqa: RUF009
    frozen_at: float | None = None

    @property
    def shown(self) -> Window:
        return self.window._replace(end=self.window.end or self.frozen_at)

    def zoomed(self, snapshot: Snapshot, factor: float) -> "Viewport":
        return replace(self, window=windows.zoomed(self._until_frozen(snapshot), self.window, factor))

    def panned(self, snapshot: Snapshot, direction: int) -> "Viewport":
        return replace(self, window=windows.panned(self._until_frozen(snapshot), self.window, direction))

    def around(self, snapshot: Snapshot, finding: Finding) -> "Viewport":
        """The snapshot is of the finding's run."""
        return replace(self, window=windows.around(finding.span, self._until_frozen(snapshot).extent))

    def _until_frozen(self, snapshot: Snapshot) -> Snapshot:
        """While the view is frozen, the run ends where it was then."""
        if self.frozen_at and snapshot.extent:
            return replace(snapshot, extent=(snapshot.extent[0], self.frozen_at))
        return snapshot
