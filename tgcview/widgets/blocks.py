"""What a pane shows, apart from how it is drawn. The screen and every report draw the same blocks.

All strings are plain text: whatever draws them does the escaping.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Role = Literal[
    "text", "muted", "faint", "strong", "accent", "first", "second", "third", "good", "warning", "critical"
]
"""What a colour means. The theme decides what it looks like."""


class Figure(NamedTuple):
    label: str
    value: str
    role: Role = "strong"


@dataclass(frozen=True)
class Figures:
    """A few labelled values, side by side."""

    items: Sequence[Figure]


class Bar(NamedTuple):
    label: str
    value: float
    text: str
    role: Role = "first"
    whole: float | None = None
    """Makes the bar a gauge of its own. Without it, bars are scaled to the longest."""


@dataclass(frozen=True)
class Bars:
    """Horizontal bars. Where there is too little room, the last rows are left out."""

    title: str
    rows: Sequence[Bar]
    out_of: str = ""
    """A word for what the gauges' wholes are. It follows their figures where there is room."""
    ranked: bool = False
    """The rows are the first of a ranking, so those that do not fit are not counted."""


@dataclass(frozen=True)
class Columns:
    """A histogram or a short history, as upright columns that take the height that is left."""

    title: str
    values: Sequence[float | None]
    peak: str
    """The highest value, written out with its unit."""
    labels: Sequence[str] = ()
    """One for each value. Without labels the values are a history, oldest first."""
    role: Role = "first"
    top: float | None = None
    """The value that fills the height; by default the highest."""


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str = ""
    """`<` or `>` for each column. By default the first is on the left and the rest on the right."""
    roles: Sequence[Role] = ()
    """For the last cell of each row, where a page has colour."""
    by_importance: bool = False
    """Where there is too little room, the last columns go before the first ones are cut."""

    def right_aligned(self, column: int) -> bool:
        return self.align[column] == ">" if self.align else column > 0


@dataclass(frozen=True)
class Note:
    text: str
    role: Role = "muted"


class Series(NamedTuple):
    label: str
    points: Sequence[tuple[float, float] | None]
    """In time order. None breaks the line."""
    role: Role
    mark: str | None = None
    """Draws each point as this character, in place of a line."""
    dashed: bool = False
    sample: str = "⠒⠒"
    """What the line looks like, for the legend."""
    short: str = ""
    """The label in a narrow legend."""


@dataclass(frozen=True)
class Chart:
    """Values over time. Later series are drawn over earlier ones."""

    series: Sequence[Series]
    start: float
    end: float
    unit: Literal["bytes", "ms"]
    ticks: Sequence[str]
    """Labels for evenly spaced times, from `start` to `end`."""
    top: float | None = None
    decades: int = 0
    """An even number of powers of ten makes the scale logarithmic."""
    legend: bool = True


class Node(NamedTuple):
    label: str
    weight: float
    cells: Sequence[str]
    children: Sequence["Node"] = ()


@dataclass(frozen=True)
class Tree:
    """Where there is too little room, the heaviest nodes are the ones that show."""

    headers: Sequence[str]
    roots: Sequence[Node]


@dataclass(frozen=True)
class Verbatim:
    """Text that is shown line for line, with no wrapping."""

    title: str
    text: str


Block = Figures | Bars | Columns | Table | Note | Chart | Tree | Verbatim


@dataclass(frozen=True)
class Content:
    overview: Sequence[Block]
    """What fits a small pane, most important first."""
    more: Sequence[Block] | Callable[[], Sequence[Block]] = ()
    """The detail, or a function that gives it, as the overview is drawn far more often."""
    empty: bool = False
    """There is no data, and the overview says what would bring some."""
    caption: str = ""
    """A few words on what the figures cover."""
    brief: str = ""
    """What would fill an empty pane, in half a line, where its last note is longer or cannot stand alone."""

    @property
    def detail(self) -> Sequence[Block]:
        """Added below the overview when the pane is zoomed, and in reports."""
        return self.more() if callable(self.more) else self.more


def nothing(why: str, remedy: str = "", brief: str = "") -> Content:
    return Content([Note(why, "text"), *([Note(remedy)] if remedy else [])], empty=True, brief=brief)
