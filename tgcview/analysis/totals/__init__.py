"""Running totals and the latest records of a run or a window, in one part for each pane."""

from tgcview.analysis.totals.combined import Totals

__all__ = ["Totals"]
