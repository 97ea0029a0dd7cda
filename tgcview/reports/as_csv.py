"""One row for each pause or culprit, for a spreadsheet. docs/reports.md defines each column."""

import csv
import io
from collections.abc import Iterator
from functools import lru_cache
from math import inf

from tgcview.analysis.query import Query
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.summary import rounded
from tgcview.widgets.line import safe

COLUMNS = (
    "run time pause_ms time_to_stop_ms kind what cause used_before_bytes used_after_bytes committed_bytes"
    " pauses total_ms uptime_s"
).split()
CULPRIT_COLUMNS = "kind name share bytes thread path stack evidence".split()
_PIECE = 1 << 16
_FORMULA = tuple("=+-@＝＋－＠")


def pieces(snapshot: Snapshot, query: Query) -> Iterator[str]:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(COLUMNS)
    for number, run in enumerate(snapshot.runs, 1):
        if snapshot.zoomed and run.key != snapshot.run:
            continue
        window = snapshot.window if snapshot.zoomed and snapshot.window else (-inf, inf)
        for place in query.pauses(run.key, window, "time", False):
            row = query.row(run.key, place)
            sizes = (row.used_before_bytes, row.used_after_bytes, row.total_bytes)
            writer.writerow(
                (
                    number,
                    run.clock.dated(row.at),
                    rounded(row.duration_ms),
                    rounded(row.time_to_stop_ms),
                    row.label.kind.name.lower(),
                    _text(row.label.what),
                    _text(row.label.cause or ""),
                    *(None if size is None else int(size) for size in sizes),
                    row.pauses,
                    rounded(row.total_ms),
                    round(row.at, 3) if run.clock.kind == "uptime" else None,
                )
            )
            if buffer.tell() > _PIECE:
                yield buffer.getvalue()
                buffer.seek(0)
                buffer.truncate()
    yield buffer.getvalue()


def culprits(snapshot: Snapshot) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(CULPRIT_COLUMNS)
    for each in snapshot.culprits:
        texts = (each.thread or "", " → ".join(each.path), " ← ".join(each.stack), each.evidence)
        writer.writerow((each.kind, _text(each.name), each.share, each.bytes, *map(_text, texts)))
    return buffer.getvalue()


@lru_cache(1024)
def _text(text: str) -> str:
    """Keeps a spreadsheet from running text as a formula, even in a locale that splits cells at semicolons."""
    return ";".join(
        f"'{part}" if part.lstrip(' "').strip().startswith(_FORMULA) else part
        for part in safe(text).split(";")
    )
