"""One measured figure."""

from typing import NamedTuple


class Result(NamedTuple):
    name: str
    measured: float
    target: float | None
    """The most that it may be."""
    unit: str
    detail: str = ""

    @property
    def missed(self) -> bool:
        return self.target is not None and self.measured > self.target
