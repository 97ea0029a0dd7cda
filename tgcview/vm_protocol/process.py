"""Starts the simulated VM, the what-if engine or a dump's analysis as a child process, to keep it out of the viewer."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from typing import IO

from tgcview import children
from tgcview.errors import TgcviewError

REFUSED = 64
"""The process's status after bad usage. The last line of its standard error is the message."""


def start(
    module: str, errors: IO[bytes], *arguments: bytes, pass_fds: Sequence[int] = ()
) -> "subprocess.Popen[bytes]":
    try:
        return children.start(
            module,
            *arguments,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            pass_fds=pass_fds,
        )
    except OSError as error:
        raise TgcviewError(f"Cannot start a child process with {sys.executable}: {error}") from error


def scratch_file() -> IO[bytes]:
    """In memory where that is possible, as a container may have no folder to write to."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("tgcview-vm-stderr"), "w+b")
    return tempfile.TemporaryFile()


def exit_message(status: int, errors: IO[bytes]) -> str:
    if status < 0:
        names = {known.value: known.name for known in signal.Signals}
        return f"The simulated VM was killed by {names.get(-status, f'signal {-status}')}."
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - 4096))
    lines = errors.read().decode(errors="replace").strip().splitlines()
    if status == REFUSED and lines:
        return lines[-1]
    return f"The simulated VM died with status {status}{f': {lines[-1]}' if lines else '.'}"
