"""Picks the command, and turns errors into messages."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from tgcview import commands, signals
from tgcview.commands.common import say
from tgcview.errors import TgcviewError


class _Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        """Only the chosen command is imported."""
        return commands.load(cmd_name)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if os.name != "posix":
        _fail("This system is not supported. On Windows, run tgcview under WSL.")
    # Importing, reading and drawing make many objects and few cycles, so Python's collector need not run often.
    gc.set_threshold(30_000)
    # Otherwise Python searches all the modules for cycles several times as it exits.
    atexit.register(gc.freeze)
    words = list(sys.argv[1:] if arguments is None else arguments)
    split = words.index("--") if "--" in words else len(words)
    own, vm_options = words[:split], words[split + 1 :]
    name, command = (
        (f"tgcview {own[0]}", _Commands())
        if own and own[0] in commands.NAMES
        else ("tgcview", commands.load("dashboard"))
    )
    # Exiting by an exception runs the clean-up that puts a watched JVM back as it was.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signals.handle(number, lambda received, _: sys.exit(128 + received))
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signals.handle(signal.SIGINT, signal.default_int_handler)
    try:
        if request := os.environ.get(commands.COMPLETING):
            from tgcview.commands.completion import answer

            answer(request)
            sys.exit(0)
        if stray := next((word for word in own if word.startswith("-X")), None):
            raise TgcviewError(f"VM options go after --, as in: {name} sim -- {stray}")
        if own and name == "tgcview":
            _refuse_misspelt_command(own[0])
        command.main(own, "tgcview", obj=vm_options, standalone_mode=False)
    except click.ClickException as error:
        # click puts each choice on a line of its own.
        message = error.format_message().replace("\n\t", " ")
        _fail(f"{message}{'' if message.endswith(('.', '?', ')')) else '.'} See {name} --help.")
    except TgcviewError as error:
        _fail(str(error))
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)
    sys.exit(0)


def _refuse_misspelt_command(word: str) -> None:
    """It would otherwise be taken for a file."""
    if word.isalpha() and word != "sim" and not os.path.lexists(word):
        from difflib import get_close_matches

        for meant in get_close_matches(word.lower(), commands.NAMES, 1, 0.75):
            raise TgcviewError(f"'{word}' is neither a file nor a command. Did you mean tgcview {meant}?")


def _fail(message: str) -> NoReturn:
    say(*message.split("\n"))
    sys.exit(2)
