"""How messages name a file or standard input, and say that it cannot be read."""

from pathlib import Path

from tgcview.errors import TgcviewError

STDIN = Path("-")


def display_name(path: Path) -> str:
    return "standard input" if path == STDIN else str(path).encode(errors="replace").decode()


class Vanished(TgcviewError):
    """The file is not there, or not any more."""


def unreadable(path: Path, error: OSError) -> TgcviewError:
    kind = Vanished if isinstance(error, FileNotFoundError) else TgcviewError
    return kind(f"Cannot read {display_name(path)}: {(error.strerror or str(error)).lower()}.")
