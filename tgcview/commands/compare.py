import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tgcview.commands.common import (
    NOT_PIPED,
    SETTINGS,
    Output,
    encoding_option,
    output_options,
    say,
    span_options,
)
from tgcview.commands.status_line import reading_bar
from tgcview.errors import TgcviewError

if TYPE_CHECKING:
    from tgcview.analysis.snapshot import Snapshot
    from tgcview.reports.saved import Report


@click.command(context_settings=SETTINGS)
@click.argument("before")
@click.argument("after")
@output_options("text, markdown, html or json")
@span_options
@encoding_option
@click.pass_obj
def command(
    vm_options: Sequence[str],
    /,
    before: str,
    after: str,
    format: str | None,
    output: Path | None,
    **span: Any,
) -> None:
    """Say what changed between two runs. Each is a log, a folder, a recording or a JSON report.

    Figures are normalised for time and for allocation. --since +2m leaves out the warm-up of both.
    Given two heap dumps, it names the holder that grew.
    """
    from tgcview.reports import side_by_side
    from tgcview.reports.comparison import Comparison

    if vm_options:
        raise TgcviewError(
            "compare takes no VM options. Give them to tgcview report -o FILE.json, and compare those."
        )
    if before == after == "-":
        raise TgcviewError("Only one of the two can be standard input.")
    target = Output.checked(output, format, (before, after))
    if target.format not in side_by_side.FORMATS:
        raise TgcviewError(
            f"A comparison has no {target.format} form. Choose from {', '.join(side_by_side.FORMATS)}."
        )
    (old, old_snapshot), (new, new_snapshot) = _read(before, span), _read(after, span)
    target.write(
        [side_by_side.render(Comparison(old, new), target.format, (old_snapshot, new_snapshot), target.width)]
    )


def _read(source: str, span: dict[str, Any]) -> "tuple[Report, Snapshot | None]":
    from tgcview.reports import as_json, saved
    from tgcview.reports.wording import outside_the_dashboard
    from tgcview.session.request import Request
    from tgcview.sources.files.inputs import first_bytes
    from tgcview.sources.files.names import display_name
    from tgcview.sources.files.pipe_copies import as_file

    if source == "-" and os.isatty(0):
        raise TgcviewError(NOT_PIPED)
    name = display_name(Path(source))
    with as_file(Path(source)) as file:
        path = source if file == Path(source) else str(file)
        if os.path.isfile(path) and saved.looks_like_one(first_bytes(file, saved.HEAD_BYTES)):  # noqa: PTH113
            if span["since"] or span["until"]:
                raise TgcviewError(f"--since and --until cannot narrow the JSON report {name}. Give its log.")
            return saved.parse(name, first_bytes(file, saved.MAX_BYTES + 1)), None
        try:
            snapshot = Request([path], **span).read(around=lambda each: reading_bar(each, name))[0]
        except TgcviewError as error:
            raise TgcviewError(str(error).replace(path, name) if path != source else str(error)) from None
    if path != source:
        snapshot = replace(snapshot, status=replace(snapshot.status, name=name))
    for notice in snapshot.notices:
        say(f"{name}: {outside_the_dashboard(notice.text).removeprefix(f'{Path(name).name}: ')}")
    if snapshot.lost:
        say(snapshot.lost.warning)
    report = saved.checked(name, as_json.data(snapshot))
    return report._replace(contents=next(reversed(snapshot.heaps), None)), snapshot
