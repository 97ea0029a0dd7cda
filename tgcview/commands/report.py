import gc
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tgcview.commands.common import (
    NOT_PIPED,
    SETTINGS,
    Output,
    fail_on_option,
    output_options,
    profile_option,
    say,
    source_options,
)
from tgcview.commands.ending import SIGNALS, exit_status, parse_gates, signals_received
from tgcview.commands.status_line import reading_bar
from tgcview.errors import TgcviewError

_CUT_SHORT = "Reading was stopped by a signal, so this is only the start of the input."


@click.command(context_settings=SETTINGS)
@source_options
@click.option(
    "--duration",
    metavar="T",
    help="How long to watch a pid (5s by default), or to run the simulated VM in its own time (30s).",
)
@output_options("text, markdown, html, json, csv or collapsed")
@profile_option
@fail_on_option
@click.pass_obj
def command(
    vm_options: Sequence[str],
    /,
    format: str | None,
    output: Path | None,
    profile: str | None,
    fail_on: Sequence[str],
    **asked: Any,
) -> None:
    """Write the findings and every pane as a report. SOURCE is files, a folder, -, a pid or sim:WORKLOAD."""
    # A report ends soon and leaves few cycles, so spare it a collection in the middle of its imports.
    gc.set_threshold(200_000)
    # Once glibc has freed a block this large, it keeps the memory of one piece of input for the next.
    # A larger block would keep the growing columns in its heap too, where they leave gaps.
    bytes(1 << 20)
    from tgcview import reports
    from tgcview.reports.wording import outside_the_dashboard
    from tgcview.session.request import Request

    request = Request(**asked, vm_options=vm_options)
    if not request.sources:
        raise click.UsageError("Give a source: a log, a folder, - for standard input, a pid, or sim.")
    gates = parse_gates(fail_on)
    target = Output.checked(output, format, request.sources, request.record)
    reports.check_format(target.format, profile)
    if "-" in request.sources and os.isatty(0):
        raise TgcviewError(NOT_PIPED)
    session = request.session(live=False)
    watching = session.status.traits.attached
    once_only = watching or any(_is_pipe(name) for name in request.sources)
    # In a thread, because the interrupted code may hold a lock that closing needs.
    with signals_received(
        SIGNALS if once_only else (), lambda: threading.Thread(target=session.source.close).start()
    ) as signals:
        with reading_bar(session.source):
            session.run()
        snapshot = request.result(session)
        if signals and not watching:
            snapshot = replace(snapshot, status=replace(snapshot.status, error=_CUT_SHORT))
        # Written before the notices, because printing those fails after a hang-up.
        target.write(reports.pieces(snapshot, target.format, session, target.width, profile))
    with suppress(OSError):
        for notice in snapshot.notices:
            say(outside_the_dashboard(notice.text))
        if snapshot.lost:
            say(snapshot.lost.warning)
    sys.exit(exit_status(gates, snapshot, signals, watching))


def _is_pipe(name: str) -> bool:
    with suppress(OSError):
        return Path("/dev/stdin" if name == "-" else name).is_fifo()
    return False
