"""Picks the command, and turns errors into messages."""

import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from tgcview.errors import TgcviewError

_COMMANDS = ("report", "ps", "run", "compare", "whatif", "serve")


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    # Importing, reading and drawing make many objects and few cycles, so looking for those often is time lost.
    gc.set_threshold(30_000)
    words = list(sys.argv[1:] if arguments is None else arguments)
    split = words.index("--") if "--" in words else len(words)
    own, vm_options = words[:split], words[split + 1 :]
    chosen = own.pop(0) if own and own[0] in _COMMANDS else None
    name = f"tgcview {chosen}" if chosen else "tgcview"
    command = import_module(f"tgcview.commands.{chosen or 'dashboard'}").command
    # So that a watched JVM is put back as it was.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        if stray := next((word for word in own if word.startswith("-X")), None):
            raise TgcviewError(f"VM options go after --, as in: {name} sim -- {stray}")
        command.main(own, name, obj=vm_options, standalone_mode=False)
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
