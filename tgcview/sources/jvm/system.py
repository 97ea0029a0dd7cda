"""Small reads of /proc, and descriptors that close themselves."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def opened(path: Path | str | bytes, flags: int, dir_fd: int | None = None) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o600, dir_fd=dir_fd)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def thread_names(pid: int) -> set[str]:
    """Linux keeps 15 bytes of each. Empty if the process has gone."""
    names = set()
    with suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                names.add((task / "comm").read_bytes().decode(errors="replace").strip())
    return names
