"""Arguments and wiring. Imports are late, because Textual alone takes longer than most reports."""

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import click

from tgcview import __version__
from tgcview.errors import TgcviewError

F = TypeVar("F", bound=Callable[..., Any])
_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
_NOT_PIPED = "Standard input is the terminal. Pipe a log in, or name a file."
_FORMAT_NAMES = {"md": "markdown", "txt": "text"}


def _source_options(command: F) -> F:
    for option in (
        click.option("--speed", type=float, metavar="X", help="Simulated seconds for each real one."),
        click.option(
            "--seed", type=int, metavar="N", help="For the simulated VM: the same seed gives the same run."
        ),
        click.option(
            "--run", type=click.IntRange(1), metavar="N", help="Of several JVMs or restarts, the Nth."
        ),
        click.option("--tz", metavar="ZONE", help="The zone of the log's times: UTC, Europe/Paris, +05:30."),
        click.option("--until", metavar="TIME", help="Leave out what came later."),
        click.option(
            "--since",
            metavar="TIME",
            help="14:05, 2026-03-01T14:05:30, 10m before the end, +10m after the start.",
        ),
        click.argument("sources", nargs=-1, metavar="[SOURCE]... [-- VM-OPTIONS]"),
    ):
        command = option(command)
    return command


@click.command(context_settings=_SETTINGS)
@_source_options
@click.option(
    "--theme",
    envvar="TGCVIEW_THEME",
    metavar="NAME",
    help="dark, light, high-contrast, colour-blind or a .toml file.",
)
@click.version_option(__version__, prog_name="tgcview")
@click.pass_obj
def dashboard(vm_options: Sequence[str], /, theme: str | None, **asked: Any) -> None:
    """top for a garbage collector. Press ? in it for the keys.

    \b
      tgcview                            a simulated VM, live
      tgcview sim:leak -- -Xmx128m       another workload, with OpenJ9's options
      tgcview gc.xml gc.tgc javacore*    OpenJ9 logs, traces and javacores, or their folder
      kubectl logs -f pod | tgcview -    standard input
      tgcview report gc.xml -o gc.html   a report, with no terminal (see report --help)

    Workloads: service, steady, leak, warmup, midlife, fragment, explicit, batch.
    """
    from tgcview import themes
    from tgcview.request import Request

    palette = themes.load(theme or themes.DEFAULT)
    request = Request(**asked, vm_options=vm_options)
    session = request.session(live=True)
    with closing(session), _terminal(piped="-" in request.sources):
        from tgcview.app import Dashboard

        app = Dashboard(session, palette, request.run)
        app.run()
    for path in app.written:
        click.echo(f"Wrote {path}")
    if session.status.error:
        raise TgcviewError(session.status.error)
    sys.exit(app.return_code)


@click.command(context_settings=_SETTINGS)
@_source_options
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
def report(vm_options: Sequence[str], /, format: str | None, output: Path | None, **asked: Any) -> None:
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
        raise TgcviewError(_NOT_PIPED)
    # Reading makes millions of tuples and no cycles, so looking for them often is time lost.
    gc.set_threshold(100_000)
    snapshot = request.read_all()
    if output:
        reports.write(snapshot, output, format)
        return
    try:
        sys.stdout.buffer.write(reports.render(snapshot, format).encode(errors="replace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        # Otherwise Python tries again as it exits, and complains.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if not isinstance(error, BrokenPipeError):
            raise TgcviewError(f"Cannot write the report: {(error.strerror or '').lower()}.") from None


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    words = list(sys.argv[1:] if arguments is None else arguments)
    split = words.index("--") if "--" in words else len(words)
    own, vm_options = words[:split], words[split + 1 :]
    command, name = (report, "tgcview report") if own[:1] == ["report"] else (dashboard, "tgcview")
    try:
        if stray := next((word for word in own if word.startswith("-X")), None):
            raise TgcviewError(f"VM options go after --, as in: {name} sim -- {stray}")
        command.main(own[command is report :], name, obj=vm_options, standalone_mode=False)
    except click.ClickException as error:
        _fail(f"{error.format_message()} See {name} --help.")
    except TgcviewError as error:
        _fail(str(error))
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)
    sys.exit(0)


def _fail(message: str) -> NoReturn:
    click.echo("tgcview: " + "".join(c if c.isprintable() or c == "\n" else "?" for c in message), err=True)
    sys.exit(2)


def _refuse_to_replace_input(output: Path, sources: Sequence[str]) -> None:
    for source in sources:
        with suppress(OSError, ValueError):
            if output.is_file() and output.samefile(source):
                raise TgcviewError(f"{output} is the input. Choose another name for the report.")


@contextmanager
def _terminal(piped: bool) -> Iterator[None]:
    """Textual draws on standard error and reads keys from standard input, wherever those were sent."""
    if piped and os.isatty(0):
        raise TgcviewError(_NOT_PIPED)
    if not os.isatty(1):
        raise TgcviewError("The dashboard needs a terminal. Without one, use: tgcview report SOURCE")
    if not piped and not os.isatty(0):
        raise TgcviewError("Standard input is not a terminal. To read a log from it, use: tgcview -")
    if os.environ.get("TERM") == "dumb":
        raise TgcviewError("The dashboard cannot draw with TERM=dumb. Use: tgcview report SOURCE")
    if not sys.stderr.encoding.lower().startswith("utf"):
        raise TgcviewError("The dashboard needs a UTF-8 locale. Try: LC_ALL=C.UTF-8 tgcview")
    # The source already has its own copy of a pipe.
    if piped:
        os.dup2(1, 0)
    errors = os.dup(2)
    os.dup2(1, 2)
    try:
        yield
    finally:
        os.dup2(errors, 2)
        os.close(errors)
