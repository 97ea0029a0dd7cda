"""What the commands share: the options that choose a source, and standard output."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from tgcview.errors import TgcviewError

F = TypeVar("F", bound=Callable[..., Any])
SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
NOT_PIPED = "Standard input is the terminal. Pipe a log in, or name a file."


def source_options(command: F) -> F:
    for option in (
        click.option("--agent", is_flag=True, help="Allow loading the native agent into a live OpenJ9."),
        click.option(
            "--record",
            type=click.Path(path_type=Path, readable=False),
            metavar="FILE",
            help="Also write a recording, which opens like a log.",
        ),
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


def print_out(text: str) -> None:
    try:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        # Otherwise Python tries again as it exits, and complains.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if not isinstance(error, BrokenPipeError):
            raise TgcviewError(f"Cannot write the report: {(error.strerror or '').lower()}.") from None
