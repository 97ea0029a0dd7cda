"""`tgcview report`."""

import gc
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from tgcview.commands.common import NOT_PIPED, SETTINGS, print_out, source_options
from tgcview.errors import TgcviewError

_FORMAT_NAMES = {"md": "markdown", "txt": "text"}


@click.command(context_settings=SETTINGS)
@source_options
@click.option(
    "--duration", metavar="T", help="How long the simulated VM runs, in its own time.  [default: 30s]"
)
@click.option(
    "-f",
    "--format",
    metavar="F",
    help="text, markdown, json or html.  [default: by the extension of -o, or text]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="In place of standard output.",
)
@click.pass_obj
def command(vm_options: Sequence[str], /, format: str | None, output: Path | None, **asked: Any) -> None:
    """Write every pane as a report. SOURCE is files, a folder, - or sim:WORKLOAD."""
    from tgcview import reports
    from tgcview.request import Request

    request = Request(**asked, vm_options=vm_options)
    if not request.sources:
        raise click.UsageError("Give a source: a log, a folder, - for standard input, or sim.")
    output = None if output == Path("-") else output
    if output:
        reports.check_writable(output)
        _refuse_to_replace_input(output, request.sources)
    format = (
        _FORMAT_NAMES.get(format.lower(), format.lower())
        if format
        else reports.format_of(output)
        if output
        else "text"
    )
    reports.check_format(format)
    if "-" in request.sources and os.isatty(0):
        raise TgcviewError(NOT_PIPED)
    # Reading makes millions of tuples and no cycles, so looking for them often is time lost.
    gc.set_threshold(100_000)
    snapshot = request.read_all()
    if output:
        reports.write(snapshot, output, format)
    else:
        print_out(reports.render(snapshot, format))


def _refuse_to_replace_input(output: Path, sources: Sequence[str]) -> None:
    for source in sources:
        with suppress(OSError, ValueError):
            if output.is_file() and output.samefile(source):
                raise TgcviewError(f"{output} is the input. Choose another name for the report.")
