"""Warns when a named file is only a part of a rotated set."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tgcview.events.vm import Notice
from tgcview.sources.base import Batch
from tgcview.sources.files.names import display_name
from tgcview.sources.files.open_logs import OpenLogs
from tgcview.sources.files.ordering import in_order
from tgcview.sources.files.rotation import declared_pattern, plain_name, set_name
from tgcview.sources.files.selection import Selection

_LISTED = 4


def partial_set_notices(files: Selection, open_logs: OpenLogs) -> Iterator[Batch]:
    named, told = set(files.paths.files), set[Path]()
    for log in reversed(
        in_order([each for each in files.heads if each.kind == "log" and each.path in named])
    ):
        at_startup = log.section.at_startup if log.section else log.serial == 1
        numbered = set_name(log.path) != plain_name(log.path) or declared_pattern(log)
        if (at_startup and not numbered) or not (run := open_logs.run_of(log.path)):
            continue
        if (others := files.paths.left_out(log.path, files.stamps)) and told.isdisjoint(others):
            told.update(others)
            yield Batch([Notice(run.last_s, _text(log.path, others))], run.key)


def _text(path: Path, others: Sequence[Path]) -> str:
    names = [display_name(Path(other.name)) for other in others]
    listed = ", ".join(names if len(names) <= _LISTED else [*names[:_LISTED], f"{len(names) - _LISTED} more"])
    return (
        f"{display_name(path)} is part of a rotated set. Its figures and findings leave out {listed}."
        " To read the whole set, name all its files, or their folder."
    )
