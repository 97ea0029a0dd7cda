"""From a palette to Textual's themes and styles."""

from collections.abc import Sequence
from functools import cache
from typing import Any, get_args

from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.strip import Strip
from textual.theme import Theme

from tgcview.themes import Palette
from tgcview.widgets.blocks import Role
from tgcview.widgets.line import Piece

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
        variables={f"role-{role}": colors[role] for role in get_args(Role)},
    )


def strip(app: App[Any], line: Sequence[Piece], base: Style, width: int) -> Strip:
    variables = app.current_theme.variables
    segments = [
        Segment(text, _style(base, role, variables.get(f"role-{role}"))) for text, role in line if text
    ]
    return Strip(segments).adjust_cell_length(width, base)


@cache
def _style(base: Style, role: Role, color: str | None) -> Style:
    """Without colours, weight alone tells the roles apart."""
    return base + Style(color=color, bold=role in _BOLD, dim=color is None and role == "faint")
