"""Runs a module of this package in a child process, from an installed copy or from the one executable."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

FLAG = "--child"
"""The executable has no Python to start, so it starts itself with this as its first argument."""
packager_variables: dict[str, str] = {}
"""What the executable took out of its environment, so that no JVM inherits it. Its own children need it."""

# The child must run this copy of the package, even where it is not installed.
_BOOTSTRAP = """\
import importlib, sys
if sys.argv[1] not in sys.path:
    sys.path.insert(0, sys.argv[1])
importlib.import_module(sys.argv[2]).main(*sys.argv[3:])
"""
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def start(module: str, *arguments: str | bytes | int, **options: Any) -> "subprocess.Popen[bytes]":
    """Calls the module's `main` with the arguments as text, in a new session. The options are Popen's.

    A child that outlives this process must have imported all it needs by then: the executable's files go with it.
    """
    # -P keeps the current folder off the module path.
    how = (
        [FLAG] if getattr(sys, "frozen", False) else ["-P", "-c", _BOOTSTRAP, str(Path(__file__).parents[1])]
    )
    words = [str(word) if isinstance(word, int) else word for word in arguments]
    return subprocess.Popen(
        [sys.executable, *how, module, *words],
        env=os.environ | _ONE_THREAD | packager_variables,
        start_new_session=True,
        **options,
    )


def call(module: str, *arguments: str | int, pass_fds: tuple[int, ...]) -> int:
    """Waits for a child that has no input or output, and returns its status. It may leave a daemon behind."""
    # Not DEVNULL, as a bare root has no /dev.
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with start(module, *arguments, pass_fds=pass_fds, cwd="/", **streams) as child:
        return child.wait()
