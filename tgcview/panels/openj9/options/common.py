"""What the views of the extra trace options share."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from tgcview import units
from tgcview.widgets.blocks import Bar, Bars, Columns, Figure, Figures, Role

T = TypeVar("T")
LABEL_WIDTH = 34
TOP_BARS = 10


def only(kind: type[T], records: Iterable[object]) -> list[T]:
    return [record for record in records if isinstance(record, kind)]


def figures(*items: tuple[str, str] | tuple[str, str, Role]) -> Figures:
    return Figures([Figure(*item) for item in items])


def warn_if(condition: bool) -> Role:
    return "warning" if condition else "strong"


def columns(
    title: str,
    values: Sequence[float | None],
    unit: Callable[[float | None], str],
    labels: Iterable[object] = (),
    top: float | None = None,
) -> Columns:
    peak = max((value for value in values if value is not None), default=None)
    return Columns(title, values, unit(peak), [*map(str, labels)], top=top)


def ranking(title: str, rows: Iterable[tuple[str, float]], unit: Callable[[float], str]) -> Bars:
    """The largest of `rows`, each with its value."""
    largest = sorted(rows, key=lambda row: -row[1])[:TOP_BARS]
    return Bars(title, [Bar(label, value, unit(value)) for label, value in largest])


def class_name(name: str) -> str:
    """As Java source spells it, from either of the VM's two spellings."""
    element = name.lstrip("[")
    if element != name and element.startswith("L") and element.endswith(";"):
        return element[1:-1].replace("/", ".") + "[]" * (len(name) - len(element))
    return element.replace("/", ".") + "[]" * (len(name) - len(element))


def class_label(name: str) -> str:
    """Cuts a long name from the left, since the start of the package says least."""
    name = class_name(name)
    return name if len(name) <= LABEL_WIDTH else f"…{name[1 - LABEL_WIDTH :]}"


def short_size(size: int) -> str:
    """A power of two as the label of a column."""
    return units.size(size).replace(" ", "").removesuffix("iB").removesuffix("B")


def latest(count: int, noun: str) -> str:
    return f"last {units.plural(count, noun)}" if count > 1 else f"last {noun}"
