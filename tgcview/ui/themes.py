"""The themes to choose from: the built-in ones and the user's."""

import os
from contextlib import suppress
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.widgets import palette
from tgcview.widgets.palette import Palette

DEFAULT = "dark"


def user_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")) / "tgcview" / "themes"  # noqa: PTH111


def available() -> dict[str, Path]:
    found: dict[str, Path] = {}
    for folder in (palette.BUILT_IN, user_folder()):
        # Under sudo or in a container, the home folder may be another user's.
        with suppress(OSError):
            found |= {path.stem: path for path in sorted(folder.glob("*.toml"))}
    return found


def load(name: str) -> Palette:
    """By name, or from a file."""
    known = available()
    path = known.get(name.replace("color", "colour") if name not in known else name)
    if path is None and not (name.endswith(".toml") or os.sep in name):
        raise TgcviewError(
            f"There is no theme '{name}'. Choose from {', '.join(known)}, or give a .toml file."
        )
    return palette.read(path or Path(name))


def all_with(chosen: Palette) -> list[Palette]:
    found = {}
    for name in available():
        # A broken theme is an error when it is asked for, and is otherwise left out.
        with suppress(TgcviewError):
            found[name] = load(name)
    return list((found | {chosen.name: chosen}).values())
