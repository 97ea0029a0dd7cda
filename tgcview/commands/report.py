"""`tgcview report`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tgcview.commands.common import NOT_PIPED, SETTINGS, Output, output_options, say, source_options
from tgcview.errors import TgcviewError

if TYPE_CHECKING:
    from tgcview.analysis.snapshot import Snapshot
    from tgcview.reports.gates import Bound, Gravity


@click.command(context_settings=SETTINGS)
@source_options
@click.option(
    "--duration",
    metavar="T",
    help="How long to watch a pid (5s by default), or to run the simulated VM in its own time (30s).",
)
@output_options("text, markdown, html, json or csv")
@click.option(
    "--fail-on",
    multiple=True,
    metavar="RULE",
    help="Exit with 1 on a finding of this severity or worse (info, warning, critical), or on a figure of the"
    " JSON summary, as in 'pause_p99_ms>50'. May be repeated.",
)
@click.pass_obj
def command(
    vm_options: Sequence[str],
    /,
    format: str | None,
    output: Path | None,
    fail_on: Sequence[str],
    **asked: Any,
) -> None:
    """Write the findings and every pane as a report. SOURCE is files, a folder, -, a pid or sim:WORKLOAD."""
    from tgcview import reports
    from tgcview.request import Request

    request = Request(**asked, vm_options=vm_options)
    if not request.sources:
        raise click.UsageError("Give a source: a log, a folder, - for standard input, a pid, or sim.")
    gates = []
    if fail_on:
        from tgcview.reports.gates import parse

        gates = [parse(text) for text in dict.fromkeys(fail_on)]
    target = Output.checked(output, format, request.sources)
    if "-" in request.sources and os.isatty(0):
        raise TgcviewError(NOT_PIPED)
    snapshot, session = request.read()
    for notice in reports.notices(snapshot):
        say(notice.text)
    target.write(reports.pieces(snapshot, target.format, session))
    if status := max((_check(gate, snapshot) for gate in gates), default=0):
        sys.exit(status)


def _check(gate: "Gravity | Bound", snapshot: "Snapshot") -> int:
    try:
        if reason := gate.broken(snapshot):
            say(f"--fail-on '{gate.text}' is broken: {reason}")
        return 1 if reason else 0
    except TgcviewError as error:
        say(str(error))
        return 2
