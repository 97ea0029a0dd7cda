"""Whether a JVM could load the agent's library, which is worked out without asking it."""

import os
from contextlib import suppress
from pathlib import Path

from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.openj9.attach import temporary_folder


def why_not_loadable(jvm: Jvm, library: Path) -> str | None:
    with suppress(OSError):
        maps = Path(f"/proc/{jvm.pid}/maps").read_bytes()
        if b"/ld-musl-" in maps and b"libc.so.6\0" in library.read_bytes():
            return (
                f"JVM {jvm.pid} runs on musl, and the agent was built for glibc."
                " Start it with -Xverbosegclog:/tmp/gc.xml, or install tgcview from its source in that image."
            )
        tmp = temporary_folder(jvm)
        if os.statvfs(jvm.path(tmp)).f_flag & os.ST_NOEXEC and not _can_load_in_place(jvm, library):
            return (
                f"JVM {jvm.pid} cannot load the agent, as its {tmp} is noexec. Run tgcview inside its container,"
                f" or restart that with --tmpfs {tmp}:exec or -Xverbosegclog:{tmp}/gc.xml."
            )
    return None


def _can_load_in_place(jvm: Jvm, library: Path) -> bool:
    with suppress(OSError):
        return jvm.path(library.resolve()).samefile(library)
    return False
