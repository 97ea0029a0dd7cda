"""One file with its charts inline, for a browser with no network."""

from pathlib import Path

import jinja2

from tgcview import __version__, themes
from tgcview.analysis.snapshot import Snapshot
from tgcview.reports import document
from tgcview.widgets.blocks import Chart, Series
from tgcview.widgets.line import safe
from tgcview.widgets.scale import Scale
from tgcview.widgets.tables import branches

WIDTH, HEIGHT = 1000, 200
_SHAPES = {
    "◆": "m0-5l5 5-5 5-5-5z",
    "▲": "m0-6l5.5 10h-11z",
    "▼": "m0 6l5.5-10h-11z",
    "×": "m-5-5l10 10m0-10l-10 10",
}
_DOT = "m-2.5 0a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0"


def render(snapshot: Snapshot) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: "\n".join(map(safe, value.split("\n"))) if type(value) is str else value,
    )
    template = environment.from_string((Path(__file__).parent / "report.html").read_text(encoding="utf-8"))
    return template.render(
        title=document.title(snapshot),
        summary=snapshot.summary,
        sections=document.sections(snapshot),
        light=themes.built_in("light").colors,
        dark=themes.built_in("dark").colors,
        version=__version__,
        kind=lambda block: type(block).__name__,
        branches=lambda tree: list(branches(tree.roots)),
        scale_of=Scale,
        path=_path,
        width=WIDTH,
        height=HEIGHT,
    )


def _path(chart: Chart, series: Series, scale: Scale) -> str:
    steps, command = [], "M"
    for point in series.points:
        if point is None:
            command = "M"
            continue
        x = (point[0] - chart.start) / ((chart.end - chart.start) or 1) * WIDTH
        place = f"{x:.1f} {HEIGHT * (1 - scale.height(point[1])):.1f}"
        if not series.mark:
            steps.append(command + place)
            command = "L"
        elif 0 <= x <= WIDTH:
            steps.append(f"M{place}{_SHAPES.get(series.mark, _DOT)}")
    return "".join(steps)
