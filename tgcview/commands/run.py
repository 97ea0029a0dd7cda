"""`tgcview run -- java ...`."""

import os
import re
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tgcview import signals
from tgcview.commands.common import SETTINGS, output_option, record_option
from tgcview.commands.dashboard import show, terminal, theme_option
from tgcview.errors import TgcviewError
from tgcview.sources.jvm import require_linux

if TYPE_CHECKING:
    from tgcview.session.session import Session
    from tgcview.sources.jvm.launched import LaunchedSource
    from tgcview.sources.jvm.program import Program
    from tgcview.sources.jvm.program_output import ProgramOutput
    from tgcview.widgets.palette import Palette

_LAST_LINES = 20
_CRASHED = 1
"""Textual's status after an exception."""
_PASSED_ON = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)


@click.command(context_settings=SETTINGS, options_metavar="[OPTIONS] -- java")
@click.argument("stray", nargs=-1, metavar="...")
@record_option
@output_option("Write a report at the end, by its extension.")
@click.option(
    "--trace",
    multiple=True,
    metavar="OPTIONS",
    help="More of OpenJ9's -Xtgc options, such as allocation,numa. They lengthen its pauses.",
)
@click.option("--agent", is_flag=True, help="Load the native agent into OpenJ9, for its memory categories.")
@theme_option
@click.pass_obj
def command(
    words: Sequence[str],
    /,
    stray: Sequence[str],
    record: Path | None,
    output: Path | None,
    trace: Sequence[str],
    agent: bool,
    theme: str | None,
) -> None:
    """Start a JVM with GC logging and the cheap traces on, and watch it. The exit status is the program's.

    Key o shows the program's output. What is not redirected is kept in a file, which is named on
    leaving. Without a terminal there is no dashboard: the program keeps its own input and output,
    and a summary goes to standard error when it exits.
    """
    require_linux()
    from tgcview import reports
    from tgcview.session.session import Session
    from tgcview.sources.files.overwriting import check_output
    from tgcview.sources.jvm.launched import LaunchedSource
    from tgcview.sources.jvm.program import Program
    from tgcview.ui import themes

    if stray:
        raise TgcviewError("Give the command after --, as in: tgcview run -- java -jar app.jar")
    palette = themes.load(theme or themes.DEFAULT)
    for path in filter(None, (output, record)):
        _refuse_program_file(path, words)
    if output:
        reports.check_writable(output)
        reports.format_of(output)
        check_output(output, record=record)
    interactive = os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb"
    with (
        _kept_output() if interactive else nullcontext() as kept,
        closing(Program(words, kept, trace)) as program,
    ):
        source = LaunchedSource(program, agent=agent)
        with closing(Session(source, detail=interactive, record=record)) as session:
            if interactive:
                _with_the_dashboard(program, source, session, palette)
            else:
                _without_the_dashboard(program, source, session)
            _print_summary(session, output)
    sys.exit(program.wait())


def _refuse_program_file(path: Path, words: Sequence[str]) -> None:
    from tgcview.sources.files.overwriting import same_file
    from tgcview.sources.jvm.launch import Java, command_line

    # Parsed as for OpenJ9, which reads more variables than HotSpot does.
    words = [*words, *command_line(words, Java("openj9", 11)).options]
    named = {*words, *(part for word in words for part in re.split('[=:,@"]', word))}
    if any(same_file(path, Path(name)) for name in named if name):
        raise TgcviewError(f"{path} is named in the program's command. Choose another name.")
    if any(same_file(path, Path(f"/dev/fd/{number}")) for number in range(3)):
        raise TgcviewError(f"{path} is the program's input or output. Choose another name.")


@contextmanager
def _kept_output() -> "Iterator[ProgramOutput]":
    from tgcview.sources.jvm.program_output import ProgramOutput

    kept = ProgramOutput()
    try:
        yield kept
    finally:
        if place := kept.close():
            with suppress(OSError):  # The terminal may be gone.
                click.echo(f"tgcview: {place}")


def _with_the_dashboard(
    program: "Program", source: "LaunchedSource", session: "Session", palette: "Palette"
) -> None:
    from tgcview.app import Dashboard
    from tgcview.widgets.line import safe

    with terminal(piped=False):
        app = Dashboard(session, palette, program=program)
        source.start()
        closing_message = show(app)
    with suppress(OSError):  # The terminal may be gone.
        if app.return_code == _CRASHED and program.running:
            click.echo("tgcview: the dashboard failed, and the program goes on. Ctrl-C ends it.", err=True)
            program.wait()
        if program.running:
            click.echo("tgcview: ending the program. Ctrl-C kills it at once.", err=True)
    program.end()
    with suppress(OSError):
        for line in (
            *(safe(line.expandtabs()) for line in program.lines(redirected=False)[-_LAST_LINES:]),
            *closing_message,
        ):
            click.echo(line)


def _without_the_dashboard(program: "Program", source: "LaunchedSource", session: "Session") -> None:
    def pass_on(number: int, _: object) -> None:
        # The terminal sends Ctrl-C and Ctrl-\ to the program too.
        if number not in (signal.SIGINT, signal.SIGQUIT) or not _in_the_foreground():
            program.send(number)

    for number in _PASSED_ON:
        if signal.getsignal(number) != signal.SIG_IGN:
            signals.handle(number, pass_on)
    source.start()
    try:
        session.run()
    except Exception as error:  # A fault in watching must not end the program.
        click.echo(f"tgcview: the program is no longer watched. {error}", err=True)
    program.wait()


def _in_the_foreground() -> bool:
    with suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as tty:
        return os.tcgetpgrp(tty.fileno()) == os.getpgrp()
    return False


def _print_summary(session: "Session", output: Path | None) -> None:
    from tgcview import reports, units
    from tgcview.panels.headline import key_figures
    from tgcview.sources.files.overwriting import check_output
    from tgcview.widgets.line import safe

    snapshot = session.snapshot()
    lines = [f"{finding.severity}: {finding.title}" for finding in snapshot.findings]
    if count := snapshot.overall.pause_count:
        figures = (f"{figure.label} {figure.value}" for figure in key_figures(snapshot.overall, "in").items)
        lines.insert(0, f"{units.plural(count, 'pause')} {', '.join(figures)}")
    elif count is None and snapshot.overall.collections is None:
        lines.append(
            "Nothing was seen of the collector. If the command sends a GC log to a pipe or a terminal,"
            " give that log a file, or leave it out."
        )
    if output:
        try:
            check_output(output)
            reports.write(snapshot, output, session)
            lines.append(f"Wrote {output}")
        except TgcviewError as error:
            lines.append(str(error))
    with suppress(OSError):
        for line in lines:
            click.echo(f"tgcview: {safe(line)}", err=True)
