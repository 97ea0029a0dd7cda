"""Where a JVM offers itself for attach, and why it cannot be reached if it does not."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import psutil

from tgcview.errors import TgcviewError
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.openj9.properties import parse_properties

_COMMON = ".com_ibm_tools_attach"
_MAX_BYTES = 1 << 20


def system_property(jvm: Jvm, name: str) -> str | None:
    prefix = f"-D{name}="
    return next((a.removeprefix(prefix) for a in reversed(jvm.arguments) if a.startswith(prefix)), None)


def obstacle(jvm: Jvm) -> str | None:
    """What rules attach out for as long as this JVM lives."""
    if (system_property(jvm, "com.ibm.tools.attach.enable") or "").lower() == "no":
        return f"JVM {jvm.pid} has attach disabled. Start it without -Dcom.ibm.tools.attach.enable=no."
    if os.geteuid() not in (0, jvm.uid):
        return f"JVM {jvm.pid} belongs to another user. Run tgcview as that user, or with sudo."
    with suppress(OSError):
        if not all(
            Path(f"/proc/{jvm.pid}/ns/{kind}").samefile(f"/proc/self/ns/{kind}") for kind in ("ipc", "net")
        ):
            return f"JVM {jvm.pid} is in a container, which attach cannot enter. Run tgcview inside it."
    return None


def find_advertisement(jvm: Jvm) -> Path:
    """The JVM's own directory, inside the one that it shares with the others."""
    if reason := obstacle(jvm):
        raise TgcviewError(reason)
    try:
        if jvm.process.status() == psutil.STATUS_ZOMBIE or not jvm.process.is_running():
            raise psutil.NoSuchProcess(jvm.pid)
        started_s, cwd = jvm.process.create_time(), Path(jvm.process.cwd())
    except psutil.Error:
        raise TgcviewError(f"JVM {jvm.pid} has exited.") from None
    own = system_property(jvm, "com.ibm.tools.attach.directory")
    places = (
        [Path(own)] if own else [Path(tmp, _COMMON) for tmp in (jvm.environment.get("TMPDIR"), "/tmp") if tmp]
    )
    for place in places:
        if found := _written_by(jvm, jvm.path(cwd / place)):
            # A killed JVM leaves its directory, and containers that share one may use the same pid.
            if sum(written_s > started_s - 1 for written_s in found.values()) > 1:
                raise TgcviewError(
                    f"Several JVMs in {place} have the pid {jvm.inner_pid}."
                    " Start this one with its own -Dcom.ibm.tools.attach.directory."
                )
            return max(found, key=found.__getitem__)
    raise TgcviewError(
        f"JVM {jvm.pid} does not offer attach in {places[0]}. If it is just starting, try again."
        " Otherwise attach is disabled, or the directory was deleted or is read-only, and only a restart helps."
    )


def _written_by(jvm: Jvm, common: Path) -> dict[Path, float]:
    """The directories that name this JVM's pid, and when each was written."""
    found = {}
    for path in common.glob("*/attachInfo"):
        with (
            suppress(OSError),
            os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file,
        ):
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode) or status.st_uid != jvm.uid:
                continue
            if parse_properties(file.read(_MAX_BYTES)).get("processId") == str(jvm.inner_pid):
                found[path.parent] = status.st_mtime
    return found
