"""One module for each command. Imports are late, because Textual alone takes longer than most reports."""

from importlib import import_module
from typing import cast

import click

NAMES = ("diagnose", "report", "ps", "run", "compare", "whatif", "serve", "completion")
COMPLETING = "_TGCVIEW_COMPLETE"
"""A shell sets this variable when it asks for completions."""


def load(name: str) -> click.Command:
    return cast(click.Command, import_module(f"{__name__}.{name}").command)
