"""A Snapshot as text, Markdown, HTML, JSON or CSV."""

import itertools
import os
import time
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tgcview import atomic
from tgcview.analysis.query import Query
from tgcview.analysis.snapshot import Snapshot
from tgcview.errors import TgcviewError, UnwritableError

if TYPE_CHECKING:
    from tgcview.reports.document import Document

TEXT_WIDTH = 100
FORMATS = {
    "html": ".html",
    "markdown": ".md",
    "json": ".json",
    "text": ".txt",
    "csv": ".csv",
    "collapsed": ".collapsed",
}
EXTENSIONS = {extension: name for name, extension in FORMATS.items()} | {
    ".htm": "html",
    ".folded": "collapsed",
    ".markdown": "markdown",
}


def check_format(format: str, profile: str | None = None) -> None:
    if format not in FORMATS:
        raise TgcviewError(f"'{format}' is not a report format. Choose from {', '.join(FORMATS)}.")
    if profile not in (None, "allocation", "cpu"):
        raise TgcviewError(f"'{profile}' is not a profile. Choose allocation or cpu.")
    if profile and format != "collapsed":
        raise TgcviewError("--profile chooses the stacks of --format collapsed. The other formats have both.")


def render(snapshot: Snapshot, format: str, query: Query | None = None, profile: str | None = None) -> str:
    return "".join(pieces(snapshot, format, query, profile=profile))


def pieces(
    snapshot: Snapshot,
    format: str,
    query: Query | None = None,
    width: int = TEXT_WIDTH,
    profile: str | None = None,
) -> Iterable[str]:
    """CSV has every pause, which takes a `query`, and comes a little at a time."""
    check_format(format, profile)
    if format == "collapsed":
        from tgcview.reports import as_collapsed

        return as_collapsed.pieces(snapshot, profile)
    if format == "csv":
        from tgcview.reports import as_csv

        if query is None:
            raise TgcviewError("CSV needs the pauses, and a Snapshot alone does not have them.")
        return as_csv.pieces(snapshot, query)
    if format == "json":
        from tgcview.reports import as_json

        return [as_json.render(snapshot)]
    from tgcview.reports import document

    return _drawn(document.of(snapshot, page=format == "html"), format, width)


def diagnosis_pieces(
    snapshot: Snapshot, format: str, width: int = TEXT_WIDTH, profile: str | None = None
) -> Iterable[str]:
    """JSON is the same as any report's. CSV has a row for each culprit."""
    from tgcview.reports import as_csv, diagnosis

    if format in ("json", "collapsed"):
        return pieces(snapshot, format, profile=profile)
    if format == "csv":
        return [as_csv.culprits(snapshot)]
    return _drawn(diagnosis.of(snapshot, whole=format == "html"), format, width)


def diagnosis_remarks(snapshot: Snapshot) -> list[str]:
    """What the person who asked for a diagnosis should know, even if the report goes elsewhere."""
    from tgcview.panels import diagnosis, findings

    return [findings.verdict(snapshot), *(note.text for note in diagnosis.shortcomings(snapshot))]


def _drawn(document: "Document", format: str, width: int) -> Iterable[str]:
    return [import_module(f"{__name__}.as_{format}").render(document._replace(text_width=width))]


def format_of(path: Path) -> str:
    if path.suffix.lower() not in EXTENSIONS:
        raise TgcviewError(
            f"Cannot tell a format from '{path.name}'. End it in {', '.join(FORMATS.values())}."
        )
    return EXTENSIONS[path.suffix.lower()]


def fresh_path() -> Path:
    """A name in the current folder that is not taken."""
    stem = time.strftime("tgcview-%Y%m%d-%H%M%S")
    names = (f"{stem}{f'-{n}' if n > 1 else ''}.html" for n in itertools.count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))


def check_writable(path: Path) -> None:
    """Checks early, so that a long read does not end in a report that cannot be saved."""
    try:
        if path.is_dir():
            raise UnwritableError(path, "it is a folder. Give a file name.")
        if not _is_special(path):
            trial = atomic.temporary_beside(path.resolve())
            trial.touch(exist_ok=False)
            trial.unlink()
    except (OSError, RuntimeError) as error:
        raise _unwritable(path, error) from None


def write(snapshot: Snapshot, path: Path, query: Query | None = None) -> None:
    save(pieces(snapshot, format_of(path), query), path)


def save(text: Iterable[str], path: Path) -> None:
    check_writable(path)
    try:
        if _is_special(path):
            with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
                file.writelines(text)
        else:
            atomic.write(path.resolve(), text)
    except OSError as error:
        raise _unwritable(path, error) from None


def _is_special(path: Path) -> bool:
    """A device or a pipe is written to, never replaced."""
    return path.exists() and not path.is_file()


def _unwritable(path: Path, error: Exception) -> UnwritableError:
    reason = getattr(error, "strerror", None) or str(error)
    if isinstance(error, FileNotFoundError):
        reason = "its folder takes no new files" if path.parent.is_dir() else "its folder does not exist"
    return UnwritableError(path, f"{reason.lower()}.")
