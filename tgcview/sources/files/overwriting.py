"""Decides whether a report may replace a file: never one that is input, or holds a log, dump or recording."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.sources.files.head import HEAD, read_head
from tgcview.sources.files.names import display_name

_REPORT = re.compile(
    rb"(?:tgcview: .*\n)*(?:(?:# )?tgcview [\w-]+: |run,time,pause_ms,|\{\r?\n +\"schema\": \d"
    rb"|<!doctype html>(?s:.{0,500})<title>tgcview)"
)
_LOG_NAME = re.compile(r"\.(?:log|out|err)(?:[._-][\w-]*\d[\w-]*|\.current)*$")
_LOG_OR_DUMP = re.compile(
    rb"\d\d:\d\d:\d\d|\[\d+[.,]\d+s\]|GC\(\d+\)|\[(?:Full )?GC\b|^\s+at [\w.$/@<>]+\(|Full thread dump"
    rb"|Java Runtime Environment|Native Memory Tracking|#instances|object count|^// Version: ",
    re.MULTILINE,
)
"""Also matches what tgcview does not read: an application's log, a thread dump, a crash report, a histogram."""
_REMEDY = "Choose another name for the report."


def check_output(path: Path, sources: Iterable[str] = (), record: Path | None = None) -> None:
    """`sources` are as the user gave them: files, folders, - or a pid."""
    name = display_name(path)
    if record and same_file(path, record):
        raise TgcviewError(f"{name} is the recording. {_REMEDY}")
    if not os.path.isfile(path):  # noqa: PTH113
        return
    sources = list(sources)
    if any(same_file(path, file) for source in sources for file in _files_of(source)):
        raise TgcviewError(f"{name} is the input. {_REMEDY}")
    try:
        with path.open("rb") as file:
            head = file.read(HEAD + 1)
    except OSError:
        raise TgcviewError(f"{name} exists, and cannot be read to see what it holds. {_REMEDY}") from None
    if _REPORT.match(head):
        return
    if any(same_file(path.resolve().parent, Path(source)) for source in sources):
        raise TgcviewError(f"{name} is in the folder that is being read. {_REMEDY}")
    if _LOG_NAME.search(path.resolve().name) or (head.strip() and _holds_log_or_dump(path, head)):
        raise TgcviewError(f"{name} holds a log, a dump or a recording, not an earlier report. {_REMEDY}")


def same_file(one: Path, other: Path) -> bool:
    """Compares inodes, or resolved names if the files do not exist yet."""
    with suppress(OSError, ValueError):
        return one.samefile(other)
    with suppress(OSError, ValueError):
        return os.path.realpath(one) == os.path.realpath(other)
    return False


def _files_of(source: str) -> Iterator[Path]:
    yield Path("/dev/stdin" if source == "-" else source)
    if source.isdecimal():
        with suppress(OSError):
            yield from Path("/proc", source, "fd").iterdir()


def _holds_log_or_dump(path: Path, head: bytes) -> bool:
    """A file that is longer than its head counts, because it may have a log further on."""
    return len(head) > HEAD or bool(_LOG_OR_DUMP.search(head)) or read_head(path).kind != "text"
