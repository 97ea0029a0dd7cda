"""What the commands share: the options that choose a source, and where a report goes."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click

from tgcview.errors import TgcviewError

F = TypeVar("F", bound=Callable[..., Any])
SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
NOT_PIPED = "Standard input is the terminal. Pipe a log in, or name a file."
_NARROWEST = 60
_FILE = click.Path(path_type=Path, readable=False)


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    """One decorator for several options, which --help lists in this order."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    help="Of text that is not UTF-8 and has no byte order mark, such as IBM-1047.",
)
span_options = _together(
    click.option(
        "--since",
        metavar="TIME",
        help="14:05, 2026-03-01T14:05:30, 10m before the end, +10m after the start.",
    ),
    click.option("--until", metavar="TIME", help="Leave out what came later."),
    click.option("--tz", metavar="ZONE", help="The zone of the log's times: UTC, Europe/Paris, +05:30."),
)
live_options = _together(
    click.argument("sources", nargs=-1, metavar="[SOURCE]... [-- VM-OPTIONS]"),
    click.option(
        "--seed", type=int, metavar="N", help="For the simulated VM: the same seed gives the same run."
    ),
    click.option("--speed", type=float, metavar="X", help="Simulated seconds for each real one."),
    click.option("--agent", is_flag=True, help="Allow loading the native agent into a live OpenJ9."),
    encoding_option,
)
record_option = click.option(
    "--record", type=_FILE, metavar="FILE", help="Also write a recording, which opens like a log."
)
keep_dumps_option = click.option(
    "--keep-dumps", type=_FILE, metavar="DIR", help="Keep the heap dumps here. They hold the heap's secrets."
)
fail_on_option = click.option(
    "--fail-on",
    multiple=True,
    metavar="RULE",
    help="Exit with 1 on a finding of this severity or worse (info, warning, critical), or on a figure of the"
    " JSON summary, as in 'pause_p99_ms>50'. May be repeated.",
)
source_options = _together(
    span_options,
    click.option("--run", type=click.IntRange(1), metavar="N", help="Of several JVMs or restarts, the Nth."),
    live_options,
    record_option,
)


def output_option(help: str) -> Callable[[F], F]:
    return click.option("-o", "--output", type=_FILE, metavar="FILE", help=help)


def output_options(formats: str) -> Callable[[F], F]:
    help = f"{formats}.  [default: by the extension of -o, or text]"
    return _together(
        click.option("-f", "--format", metavar="F", help=help), output_option("In place of standard output.")
    )


profile_option = click.option(
    "--profile",
    type=click.Choice(["allocation", "cpu"], case_sensitive=False),
    help="The stacks of --format collapsed.  [default: allocation, or cpu if there is none]",
)


class Output(NamedTuple):
    path: Path | None
    """None for standard output."""
    format: str

    @classmethod
    def checked(
        cls, path: Path | None, format: str | None, sources: Sequence[str], record: Path | None = None
    ) -> "Output":
        """Refuses now what would otherwise fail after a long read."""
        from tgcview import reports
        from tgcview.sources.files.overwriting import check_output

        path = None if path == Path("-") else path
        if path:
            reports.check_writable(path)
            check_output(path, sources, record)
        name = format.lower() if format else reports.format_of(path) if path else "text"
        name = reports.EXTENSIONS.get(f".{name}", name)
        reports.check_format(name)
        return cls(path, name)

    @property
    def width(self) -> int:
        """Of a text report. Only a terminal makes it narrower, so that a saved one is always the same."""
        from tgcview.reports import TEXT_WIDTH

        if self.path or not sys.stdout.isatty():
            return TEXT_WIDTH
        return min(TEXT_WIDTH, max(_NARROWEST, shutil.get_terminal_size((TEXT_WIDTH, 0)).columns))

    def write(self, pieces: Iterable[str]) -> None:
        from tgcview import reports
        from tgcview.sources.files.overwriting import check_output

        if self.path:
            # A JVM may have begun a log of that name during a long watch.
            check_output(self.path)
            reports.save(pieces, self.path)
        else:
            print_out(pieces)


def say(*lines: str) -> None:
    """One message on standard error. It may quote a VM."""
    printable = ("".join(c if c.isprintable() else "?" for c in line) for line in lines)
    click.echo("tgcview: " + "\n".join(printable), err=True)


def print_out(pieces: Iterable[str]) -> None:
    try:
        for piece in pieces:
            sys.stdout.buffer.write(piece.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        # Otherwise Python tries again as it exits, and complains.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if not isinstance(error, BrokenPipeError):
            raise TgcviewError(f"Cannot write the report: {(error.strerror or '').lower()}.") from None
