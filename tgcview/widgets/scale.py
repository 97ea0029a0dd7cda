"""The vertical axis of a chart."""

import math
from typing import Literal

from tgcview import units
from tgcview.widgets.blocks import Chart


class Scale:
    def __init__(self, chart: Chart) -> None:
        highest = max([point[1] for series in chart.series for point in series.points if point], default=0)
        self.top = chart.top if chart.top and chart.top >= highest else axis_top(highest, chart.unit)
        self._decades, self._unit = chart.decades, chart.unit

    def label(self, height: float) -> str:
        value = self.top * (10 ** ((height - 1) * self._decades) if self._decades else height)
        if self._unit == "bytes":
            return units.size(value) if value else "0"
        value = float(f"{value:.2g}")
        text = f"{value / 1000:g} s" if value >= 1000 else f"{value:g} ms" if value else "0"
        return f"≤{text}" if value and not height else text

    def height(self, value: float) -> float:
        """From 0 to 1."""
        share = value / self.top
        if not 0 < share < 1:
            return 1 if share >= 1 else 0
        return max(0, 1 + math.log10(share) / self._decades) if self._decades else share


def axis_top(highest: float, unit: Literal["bytes", "ms"]) -> float:
    """The lowest round figure that is no less than `highest`, and whose half is round too."""
    if highest < 1e-6:
        return 1
    if unit == "bytes":
        base, steps = 2.0 ** math.floor(math.log2(highest)), (1.0, 1.25, 1.5, 1.75)
        return next((base * step for step in steps if base * step >= highest), base * 2)
    base = 10.0 ** math.floor(math.log10(highest))
    return next(
        (base * step for step in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8) if base * step >= highest), base * 10
    )
