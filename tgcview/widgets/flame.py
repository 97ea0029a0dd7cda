"""The boxes of a flame graph, which hangs from its root."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tgcview.widgets.line import cells, fit

BoxKind = Literal["own", "other", "class"]
"""The application's method, the JDK's or a library's, or the class that is allocated."""


class Box(NamedTuple):
    row: int
    left: float
    width: float
    """Like `left`, a share of the whole in a report, and cells on a screen."""
    label: str
    kind: BoxKind
    name: str = ""
    figures: str = ""


class Flame(NamedTuple):
    boxes: Sequence[Box]
    cut: bool = False
    """Its deepest calls are left out."""


def caption(label: str, width: int) -> str:
    """Exactly `width` cells. A method loses its class before its own name is cut."""
    if cells(label) > width and not label.startswith(("[", "(")):
        label = label.rpartition(".")[2].removeprefix("new ")
    return fit(label if width >= min(3, cells(label)) else "", width)
