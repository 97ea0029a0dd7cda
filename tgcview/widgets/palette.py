"""A theme file: a colour for each role, in TOML."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from tgcview.errors import TgcviewError
from tgcview.widgets.blocks import Role

COLORS = ("background", "surface", *get_args(Role))
_MAX_BYTES = 1 << 16
_PACKAGE = Path(__file__).parent.parent
# A wheel carries the themes inside the package. An editable install reads the checkout's.
BUILT_IN = (
    _PACKAGE / "builtin_themes"
    if (_PACKAGE / "builtin_themes" / "light.toml").exists()
    else _PACKAGE.parent / "themes"
)


@dataclass(frozen=True)
class Palette:
    name: str
    dark: bool
    colors: Mapping[str, str]


def built_in(name: str) -> Palette:
    return read(BUILT_IN / f"{name}.toml")


def read(path: Path) -> Palette:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise ValueError(f"it is larger than {_MAX_BYTES >> 10} KiB")
        table = tomllib.loads(data.decode("utf-8-sig"))
        dark, colors = _checked(table)
    except OSError as error:
        raise TgcviewError(f"Cannot read the theme {path}: {(error.strerror or '').lower()}.") from None
    except (ValueError, RecursionError) as error:
        raise TgcviewError(f"The theme {path} is broken: {error}.") from None
    if len(colors) < len(COLORS):
        colors = {**built_in("dark" if dark else "light").colors, **colors}
    return Palette(path.stem, dark, colors)


def _checked(table: Mapping[str, object]) -> tuple[bool, dict[str, str]]:
    dark, colors = table.get("dark", True), table.get("colors")
    if unknown := table.keys() - {"dark", "colors"}:
        raise ValueError(f"'{min(unknown)}' is not a setting; there are only dark and [colors]")
    if not isinstance(dark, bool):
        raise ValueError("dark must be true or false")
    if not isinstance(colors, dict):
        raise ValueError("it has no [colors] table")
    for key, value in colors.items():
        if key not in COLORS:
            raise ValueError(f"'{key}' is not one of {', '.join(COLORS)}")
        if not (isinstance(value, str) and re.fullmatch(r"#[0-9a-fA-F]{6}", value)):
            raise ValueError(f'{key} must be a colour like "#1c2330"')
    return dark, colors
