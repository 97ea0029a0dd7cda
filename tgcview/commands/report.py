import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tgcview.commands.common import NOT_PIPED, SETTINGS, Output, output_options, say, source_options
from tgcview.errors import TgcviewError

if TYPE_CHECKING:
    from tgcview.analysis.snapshot import Snapshot
    from tgcview.reports.gates import Bound, SeverityGate
    from tgcview.sources.base import Source

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_CUT_SHORT = "Reading was stopped by a signal, so this is only the start of the input."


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
    from tgcview.session.request import Request

    request = Request(**asked, vm_options=vm_options)
    if not request.sources:
        raise click.UsageError("Give a source: a log, a folder, - for standard input, a pid, or sim.")
    gates = []
    if fail_on:
        from tgcview.reports.gates import parse

        gates = [parse(text) for text in dict.fromkeys(fail_on)]
    target = Output.checked(output, format, request.sources, request.record)
    if "-" in request.sources and os.isatty(0):
        raise TgcviewError(NOT_PIPED)
    session = request.session(live=False)
    watching = session.status.traits.attached
    once_only = watching or any(_is_pipe(name) for name in request.sources)
    with _ended_by(_SIGNALS if once_only else (), session.source) as signals:
        session.run()
        snapshot = request.result(session)
        if signals and not watching:
            snapshot = replace(snapshot, status=replace(snapshot.status, error=_CUT_SHORT))
        # Written before the notices, because printing those fails after a hang-up.
        target.write(reports.pieces(snapshot, target.format, session))
    with suppress(OSError):
        for notice in snapshot.notices:
            say(notice.text)
    # Ctrl-C is the usual way to end a watch.
    if signals and not (watching and signals[0] == signal.SIGINT):
        sys.exit(128 + signals[0])
    if status := max((_check(gate, snapshot) for gate in gates), default=0):
        sys.exit(status)


def _is_pipe(name: str) -> bool:
    with suppress(OSError):
        return Path("/dev/stdin" if name == "-" else name).is_fifo()
    return False


@contextmanager
def _ended_by(numbers: Sequence[int], source: "Source") -> Iterator[list[int]]:
    """These signals close the source, so that the report is still written. A second Ctrl-C aborts."""
    received: list[int] = []

    def end(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)
        # The interrupted code may hold a lock that closing needs.
        threading.Thread(target=source.close).start()

    before = {n: signal.signal(n, end) for n in numbers if signal.getsignal(n) is not signal.SIG_IGN}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _check(gate: "SeverityGate | Bound", snapshot: "Snapshot") -> int:
    try:
        if reason := gate.broken(snapshot):
            say(f"--fail-on '{gate.text}' failed: {reason}")
        return 1 if reason else 0
    except TgcviewError as error:
        say(str(error))
        return 2
