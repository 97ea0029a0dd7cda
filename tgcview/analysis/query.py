"""Read-only questions about what is too large for a Snapshot."""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol

from tgcview.analysis.columns import Columns, Label, Row
from tgcview.analysis.spool import Entry

Order = Literal["time", "pause", "stop", "kind", "cause", "before", "after"]


class Query(Protocol):
    def pauses(
        self, run: int, window: tuple[float, float], order: Order, descending: bool
    ) -> Sequence[int]: ...

    def labels(self, run: int) -> Sequence[Label]:
        """Every label that the run's rows have."""

    def row(self, run: int, number: int) -> Row: ...

    def entry(self, run: int, number: int) -> Entry | None: ...


def sort_key(columns: Columns, order: Order) -> Callable[[int], float | str]:
    if order == "kind":
        return lambda row: columns.labels[columns.label[row]].what
    if order == "cause":
        return lambda row: columns.labels[columns.label[row]].cause or ""
    column = {
        "time": columns.at,
        "pause": columns.duration_ms,
        "stop": columns.time_to_stop_ms,
        "before": columns.used_before_bytes,
        "after": columns.used_after_bytes,
    }[order]
    # max() turns NaN, which would scramble the sort, into the lowest value.
    return lambda row: max(-1.0, column[row])
