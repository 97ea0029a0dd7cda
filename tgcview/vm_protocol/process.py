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
_CLOSE_ON_EXEC = 1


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
    import ctypes

    # From the C library, since a Python that was built for an old one has no os.memfd_create.
    create = getattr(ctypes.CDLL(None), "memfd_create", None)
    if create and (descriptor := create(b"tgcview", _CLOSE_ON_EXEC)) >= 0:
        return os.fdopen(descriptor, "w+b")
    try:
        return tempfile.TemporaryFile()
    except OSError:
        raise TgcviewError("There is no temporary folder to write to. Set TMPDIR to one.") from None


def exit_message(status: int, errors: IO[bytes]) -> str:
    if status < 0:
        names = {known.value: known.name for known in signal.Signals}
        return f"The simulated VM was killed by {names.get(-status, f'signal {-status}')}."
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - 4096))
    lines = errors.read().decode(errors="replace").strip().splitlines()
    if status == REFUSED and lines:
        return lines[-1]
    return f"The simulated VM died with status {status}{f': {lines[-1]}' if lines else '.'}"
