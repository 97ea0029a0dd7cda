"""Loads the native agent into a JVM, and gets a socket from it."""

import hashlib
import os
import re
import socket
import threading
from contextlib import suppress
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.openj9.attach import Attachment, PrivateFolder, attached, private_folder
from tgcview.sources.jvm.openj9.loadable import why_not_loadable

LIBRARY = Path(__file__).with_name("libagent.so")
LOAD_S = 20.0
_DISABLED = "-XX:-EnableDynamicAgentLoading"
_USE_A_LOG = "Start it with -Xverbosegclog instead."
_REFUSALS = {
    "101": f"it lacks OpenJ9's extensions for verbose GC and memory categories. {_USE_A_LOG}",
    "102": f"it would not turn verbose GC on. {_USE_A_LOG}",
    "103": "it could not open the viewer's socket. Check its limit on open files, and any SELinux policy.",
    "104": "the agent already serves four viewers. Quit one of them.",
    "105": "it cannot start another thread. Check its limits on processes and memory.",
    "106": "it could not write the names of its static fields. Check that its disk has room.",
    "107": "another tgcview is sampling it. Try again when that has ended.",
    "108": "it lacks OpenJ9's extensions for tracing, so it cannot be sampled.",
}
"""By the agent's result codes in native/channel.h."""


def why_agent_missing() -> str | None:
    if LIBRARY.is_file():
        return None
    return (
        "tgcview was installed without its agent, which needs a C compiler to build."
        " Install gcc and the C library's headers, then reinstall tgcview with pip's --no-cache-dir."
    )


def why_agent_disabled(jvm: Jvm) -> str | None:
    choices = [option for option in jvm.arguments if option in (_DISABLED, "-XX:+EnableDynamicAgentLoading")]
    if choices[-1:] != [_DISABLED]:
        return None
    return f"JVM {jvm.pid} has agent loading disabled. Start it with -Xverbosegclog, or without {_DISABLED}."


def why_no_agent(jvm: Jvm) -> str | None:
    return why_agent_disabled(jvm) or why_agent_missing() or why_not_loadable(jvm, LIBRARY)


def load_agent(jvm: Jvm, cancelled: threading.Event | None = None, job: str = "") -> socket.socket:
    """The socket's file is removed before this returns, so no other process can connect later.

    Without a `job`, such as native/sampler.h describes, the socket carries verbose GC.
    """
    if reason := why_no_agent(jvm):
        raise TgcviewError(reason)
    with (
        attached(jvm, cancelled) as vm,
        private_folder(jvm) as folder,
        socket.socket(socket.AF_UNIX) as server,
    ):
        folder.listen(server, "channel")
        server.settimeout(1)
        library = _library(jvm, folder)
        folder.chown_to_jvm()
        _load(jvm, vm, library, f"{job}{folder.inner}")
        return server.accept()[0]


def write_statics(jvm: Jvm, vm: Attachment, directory: Path) -> None:
    """Has the agent write the file that native/statics.c describes. `directory` is a path of the JVM's."""
    if reason := why_no_agent(jvm):
        raise TgcviewError(reason)
    with private_folder(jvm) as folder:
        library = _library(jvm, folder)
        folder.chown_to_jvm()
        _load(jvm, vm, library, f"statics={directory}")


def _load(jvm: Jvm, vm: Attachment, library: Path, option: str) -> None:
    reply = vm.request(f"ATTACH_LOADAGENTPATH({library},{option})", LOAD_S).decode(errors="replace")
    if not reply.startswith("ATTACH_ACK"):
        raise TgcviewError(f"JVM {jvm.pid} did not take the agent: {_refusal_reason(reply)}")


def _library(jvm: Jvm, folder: PrivateFolder) -> Path:
    """The path for the JVM to load: usually a copy, as it may be unable to read the installed file.

    OpenJ9 identifies an agent by its path, even a deleted one, so an already loaded copy's path is reused.
    Otherwise the path is new each time, because OpenJ9 hangs on a path that once failed to load.
    """
    name = f"libtgcview-{hashlib.sha256(LIBRARY.read_bytes()).hexdigest()[:12]}.so"
    with suppress(OSError):
        maps = os.fsdecode(Path(f"/proc/{jvm.pid}/maps").read_bytes())
        if loaded := re.search(rf" (/[^\n]*/{re.escape(name)})(?: \(deleted\))?$", maps, re.M):
            return Path(loaded[1])
    if os.statvfs(folder.here).f_flag & os.ST_NOEXEC:
        (folder.here / name).symlink_to(LIBRARY.resolve())
    else:
        folder.write(name, LIBRARY.read_bytes())
    return folder.inner / name


def _refusal_reason(reply: str) -> str:
    if (code := re.search(r"AgentInitializationException\s*(\d+)", reply)) and code[1] in _REFUSALS:
        return _REFUSALS[code[1]]
    if "AgentLoadException" in reply:
        return f"agent loading is disabled, or the library was built for another system. {_USE_A_LOG}"
    return f"{reply.removeprefix('ATTACH_ERR').strip()[:200]}. {_USE_A_LOG}"
