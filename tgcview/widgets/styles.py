"""From a palette to Textual's themes and styles."""

from collections.abc import Sequence
from functools import cache
from typing import Any, get_args

from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.strip import Strip
from textual.theme import Theme

from tgcview.widgets.blocks import Role
from tgcview.widgets.line import Piece, length
from tgcview.widgets.palette import Palette

_ROLES: tuple[Role, ...] = get_args(Role)
_BOLD = ("strong", "accent", "critical")


def theme_of(palette: Palette) -> Theme:
    colors = palette.colors
    return Theme(
        name=palette.name,
        dark=palette.dark,
        primary=colors["accent"],
        secondary=colors["first"],
        accent=colors["accent"],
        foreground=colors["text"],
        background=colors["background"],
        surface=colors["surface"],
        panel=colors["surface"],
        success=colors["good"],
        warning=colors["warning"],
        error=colors["critical"],
        variables={f"role-{role}": colors[role] for role in _ROLES},
    )


class StripMaker:
    """Turns lines into strips of one width, in the app's present theme."""

    def __init__(self, app: App[Any], base: Style, width: int) -> None:
        variables = app.current_theme.variables
        self._base, self._width = base, width
        self._styles = _styles(base, tuple(variables.get(f"role-{role}") for role in _ROLES))

    def strip(self, line: Sequence[Piece]) -> Strip:
        segments = [Segment(text, self._styles[role]) for text, role in line if text]
        spare = self._width - length(line)
        if spare < 0:
            return Strip(segments).adjust_cell_length(self._width)
        return Strip([*segments, Segment(" " * spare, self._base)] if spare else segments, self._width)


@cache
def _styles(base: Style, colors: tuple[str | None, ...]) -> dict[Role, Style]:
    """Without colours, weight alone tells the roles apart."""
    return {
        role: base + Style(color=color, bold=role in _BOLD, dim=color is None and role == "faint")
        for role, color in zip(_ROLES, colors, strict=True)
    }
