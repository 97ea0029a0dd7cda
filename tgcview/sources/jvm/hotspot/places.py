"""The JVM's flags, its temporary folder, and its socket there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tgcview.sources.jvm.contract import Jvm

TMP = Path("/tmp")
"""HotSpot on Linux uses this whatever java.io.tmpdir says."""


def flag(jvm: Jvm, name: str) -> bool | None:
    """The last -XX:+name or -XX:-name."""
    spellings = {f"-XX:+{name}": True, f"-XX:-{name}": False}
    if name == "ReduceSignalUsage":
        spellings["-Xrs"] = True
    return next((spellings[given] for given in reversed(jvm.arguments) if given in spellings), None)


def socket_name(jvm: Jvm) -> str:
    return f".java_pid{jvm.inner_pid}"


@contextmanager
def tmp_folder(jvm: Jvm) -> Iterator[int]:
    """A descriptor. Under another root, a link would lead to this process's files and not the JVM's."""
    follow = 0 if jvm.root == Path("/") else os.O_NOFOLLOW
    descriptor = os.open(jvm.path(TMP), os.O_RDONLY | os.O_DIRECTORY | follow)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def hand_over(descriptor: int, jvm: Jvm) -> None:
    """Root makes files for a JVM that has to own them."""
    if os.geteuid() == 0:
        os.fchown(descriptor, jvm.uid, jvm.gid)
