"""A HotSpot JVM's environment: its boolean flags, its /tmp, and the name of its attach socket."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.system import opened

TMP = Path("/tmp")
"""HotSpot on Linux ignores java.io.tmpdir for its own files."""


def flag(jvm: Jvm, name: str) -> bool | None:
    """The last -XX:+name or -XX:-name."""
    spellings = {f"-XX:+{name}": True, f"-XX:-{name}": False}
    if name == "ReduceSignalUsage":
        spellings["-Xrs"] = True
    return next((spellings[given] for given in reversed(jvm.arguments) if given in spellings), None)


def socket_name(jvm: Jvm) -> str:
    return f".java_pid{jvm.inner_pid}"


def tmp_folder(jvm: Jvm) -> AbstractContextManager[int]:
    """Opens the JVM's /tmp. In a container it must not be a link, which would resolve to the host's files."""
    follow = 0 if jvm.root == Path("/") else os.O_NOFOLLOW
    return opened(jvm.path(TMP), os.O_RDONLY | os.O_DIRECTORY | follow)


def chown_to_jvm(descriptor: int, jvm: Jvm) -> None:
    """The JVM's user must own the files that root makes for it."""
    if os.geteuid() == 0:
        os.fchown(descriptor, jvm.uid, jvm.gid)
