"""One measured figure."""

from typing import NamedTuple


class Result(NamedTuple):
    name: str
    measured: float
    target: float | None
    """An upper limit, or None if the figure is only reported."""
    unit: str
    detail: str = ""

    @property
    def missed(self) -> bool:
        return self.target is not None and self.measured > self.target
