"""The private folder of one dump. It exists only while the JVM writes."""

import fcntl
import os
import re
import secrets
import select
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from tgcview import children
from tgcview.errors import TgcviewError
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.dumping import places, remover
from tgcview.sources.jvm.dumping.remover import names_in
from tgcview.sources.jvm.system import open_written_by, opened

_NAME = re.compile(r"tgcview-(?:dump-)?[0-9a-f]{12}")
"""Also the folders through which OpenJ9 takes the agent and gives javacores."""
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_REMOVAL_S = 2.0
"""How long the remover is waited for. It goes on by itself if the JVM takes longer."""
_JUST_MADE_S = 10


class DumpFolder(NamedTuple):
    descriptor: int
    inner: Path
    """As the JVM sees it."""
    owner: int

    def open(self, name: str) -> IO[bytes]:
        return open_written_by(self.owner, name, self.descriptor)


@contextmanager
def dump_folder(jvm: Jvm, place: Path, connection: int | None = None) -> Iterator[DumpFolder]:
    """Files that were opened in it stay readable afterwards. `connection` is OpenJ9's attachment."""
    name = f"tgcview-dump-{secrets.token_hex(6)}"
    with ExitStack() as stack:
        try:
            parent = stack.enter_context(places.entered(jvm, place))
            with jvm.creating_files():
                os.mkdir(name, 0o700, dir_fd=parent)
            with ExitStack() as unless_started:
                unless_started.callback(os.rmdir, name, dir_fd=parent)
                folder = stack.enter_context(opened(name, _FOLDER, parent))
                # The remover shares the lock, so it is free only once both have gone.
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.geteuid() == 0:
                    os.fchown(folder, jvm.uid, jvm.gid)
                descriptors = [parent, folder, *([] if connection is None else [connection])]
                stack.enter_context(_remover(name, jvm.pid, descriptors))
                unless_started.pop_all()
        except OSError as error:
            raise TgcviewError(
                f"Cannot make a folder for the dump in {place}: {error.strerror or error}."
            ) from None
        yield DumpFolder(folder, place / name, jvm.uid)


@contextmanager
def _remover(name: str, pid: int, descriptors: list[int]) -> Iterator[None]:
    """It acts when its input ends, which the kernel sees to if this process is killed."""
    with children.start(
        remover.__name__,
        name,
        pid,
        *descriptors,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=descriptors,
        cwd="/",
    ) as process:
        assert process.stdin and process.stdout
        if process.wait():
            raise OSError("the process that would remove it did not start")
        try:
            yield
            with suppress(OSError):
                os.write(process.stdin.fileno(), b"answered")
        finally:
            process.stdin.close()
            ended = select.poll()
            ended.register(process.stdout, select.POLLIN)
            ended.poll(1000 * _REMOVAL_S)


def remove_abandoned(jvm: Jvm, keep: Path | None = None) -> int:
    """Removes the folders whose viewer and remover were both killed, as with their container. Returns how many."""
    removed = 0
    for place in places.candidates(jvm, keep):
        with suppress(OSError), places.entered(jvm, place) as parent:
            for name in filter(_NAME.fullmatch, names_in(parent)):
                with suppress(OSError), opened(name, _FOLDER, parent) as folder:
                    status = os.fstat(folder)
                    # Another viewer may not have locked its new folder yet.
                    settled = names_in(folder) or time.time() - status.st_mtime > _JUST_MADE_S
                    if status.st_uid == jvm.uid and settled:
                        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        shutil.rmtree(name, dir_fd=parent)
                        removed += 1
    return removed
