"""One file with its charts inline, for a browser with no network."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from tgcview import __version__
from tgcview.analysis.finding import MARKS
from tgcview.reports.document import ROLES, Card, Document
from tgcview.reports.trim import Limits, trim
from tgcview.widgets import palette
from tgcview.widgets.blocks import Chart, Series
from tgcview.widgets.flame import caption
from tgcview.widgets.line import safe
from tgcview.widgets.scale import Scale
from tgcview.widgets.tables import branches

MAX_BYTES = 2_000_000
HEIGHT = 200
_LIMITS = (
    Limits(1000, 1000, 6000),
    Limits(200, 300, 3000),
    Limits(40, 150, 1500),
    Limits(10, 40, 400),
    Limits(2, 16, 30),
)
"""Tried in turn until the file is small enough."""
_SHAPES = {
    "◆": "m0-5l5 5-5 5-5-5z",
    "▲": "m0-6l5.5 10h-11z",
    "▼": "m0 6l5.5-10h-11z",
    "×": "m-5-5l10 10m0-10l-10 10",
}
_DOT = "m-2.5 0a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0"
_NARROWEST = 4


class Band(NamedTuple):
    """Where a finding's span lies across a chart."""

    card: Card
    x: float
    width: float


def render(document: Document) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: "\n".join(map(safe, value.split("\n"))) if type(value) is str else value,
    )
    template = environment.from_string((Path(__file__).parent / "report.html").read_text(encoding="utf-8"))
    for limits in _LIMITS:
        shown = trim(document, limits)
        html = template.render(
            document=shown,
            cards=[block for part in shown.sections for block in part.blocks if isinstance(block, Card)],
            light=palette.built_in("light").colors,
            dark=palette.built_in("dark").colors,
            version=__version__,
            roles=ROLES,
            marks=MARKS,
            kind=lambda block: type(block).__name__,
            branches=lambda tree: list(branches(tree.roots)),
            scale_of=Scale,
            path=_path,
            caption=caption,
            bands_of=_bands,
            height=HEIGHT,
        )
        if len(html.encode(errors="replace")) < MAX_BYTES:
            break
    return html


def _x(chart: Chart, at: float, width: int) -> float:
    return (at - chart.start) / ((chart.end - chart.start) or 1) * width


def _bands(chart: Chart, cards: Sequence[Card], width: int) -> list[Band]:
    bands = []
    for card in cards:
        if card.span and card.span[0] <= chart.end and card.span[1] >= chart.start:
            left, right = (min(width, max(0, _x(chart, at, width))) for at in card.span)
            wide = max(_NARROWEST, right - left)
            bands.append(Band(card, round((left + right - wide) / 2, 1), round(wide, 1)))
    return bands


def _path(chart: Chart, series: Series, scale: Scale, width: int) -> str:
    steps, command = [], "M"
    for point in series.points:
        if point is None:
            command = "M"
            continue
        x = _x(chart, point[0], width)
        place = f"{x:.1f} {HEIGHT * (1 - scale.height(point[1])):.1f}"
        if not series.mark:
            steps.append(command + place)
            command = "L"
        elif 0 <= x <= width:
            steps.append(f"M{place}{_SHAPES.get(series.mark, _DOT)}")
    return "".join(steps)
