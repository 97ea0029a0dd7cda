"""Writes a file so that it is either whole or as it was."""

import os
from collections.abc import Iterable
from pathlib import Path


def write(path: Path, pieces: Iterable[str]) -> None:
    """An existing file keeps its mode. A device or a pipe is never replaced."""
    if path.exists() and not path.is_file():
        raise OSError(0, "it is not a regular file")
    temporary = temporary_beside(path)
    try:
        with temporary.open("x", encoding="utf-8", errors="replace", newline="") as file:
            if path.exists():
                os.fchmod(file.fileno(), path.stat().st_mode & 0o777)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def temporary_beside(path: Path) -> Path:
    return path.with_name(f".tgcview-{os.urandom(6).hex()}.tmp")
