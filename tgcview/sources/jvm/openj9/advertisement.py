"""Finds the directory in which an OpenJ9 advertises itself for attach (its attachInfo file)."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.sources.jvm import namespaces, remedies
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.openj9.properties import parse_properties
from tgcview.sources.jvm.process import is_alive, is_stopped, stopped_text

NAMESPACES = ("ipc", "net")
"""The JVM waits on a semaphore in the first, and connects to a loopback port in the second."""
_COMMON = ".com_ibm_tools_attach"
_MAX_BYTES = 1 << 20
STARTING_S = 10.0
"""A JVM younger than this is given time to advertise itself."""


def system_property(jvm: Jvm, name: str) -> str | None:
    prefix = f"-D{name}="
    return next((a.removeprefix(prefix) for a in reversed(jvm.arguments) if a.startswith(prefix)), None)


def why_not_attachable(jvm: Jvm) -> str | None:
    """A permanent reason why attach cannot work, or None."""
    if (system_property(jvm, "com.ibm.tools.attach.enable") or "").lower() == "no":
        return f"JVM {jvm.pid} has attach disabled. Start it without -Dcom.ibm.tools.attach.enable=no."
    if os.geteuid() not in (0, jvm.uid):
        return f"JVM {jvm.pid} belongs to another user. Run tgcview as that user, or with sudo."
    if all(map(jvm.is_read_only, places := _places(jvm))):
        return f"JVM {jvm.pid} cannot offer attach, as its {places[0].parent} is read-only. {remedies.WRITABLE_TMP}"
    if is_alive(jvm) and not namespaces.may_join(jvm.pid, *NAMESPACES):
        return (
            f"Attach needs the IPC and network namespaces of JVM {jvm.pid}, which you may not enter."
            f" Run tgcview inside its container, or {remedies.for_other_namespaces(jvm)}"
        )
    return None


def _places(jvm: Jvm) -> list[Path]:
    """Where its common attach directory may be, as it sees that."""
    if own := system_property(jvm, "com.ibm.tools.attach.directory"):
        return [Path(own)]
    return [Path(tmp, _COMMON) for tmp in (jvm.environment.get("TMPDIR"), "/tmp") if tmp]


def find_advertisement(jvm: Jvm, check: Callable[[], None]) -> Path:
    """The JVM's subdirectory of the common attach directory, as the JVM sees it."""
    if reason := why_not_attachable(jvm):
        raise TgcviewError(reason)
    places = _places(jvm)
    while True:
        check()
        _require_running(jvm)
        found = {path: at for place in places for path, at in _written_by(jvm, jvm.resolved(place)).items()}
        # A killed JVM leaves its directory, and containers that share one may use the same pid.
        recent = [path for path, at in found.items() if at + jvm.utc_offset_s > jvm.started_s - 1]
        if len(recent) > 1:
            raise TgcviewError(
                f"Several JVMs in {places[0]} have the pid {jvm.inner_pid}."
                " Start this one with its own -Dcom.ibm.tools.attach.directory."
            )
        if recent or jvm.now_s() > jvm.started_s + STARTING_S:
            break
        time.sleep(0.1)
    if not found:
        raise TgcviewError(
            f"JVM {jvm.pid} does not offer attach in {places[0]}."
            " Attach is disabled, or that directory was deleted or is read-only; only a restart helps."
        )
    return max(found, key=found.__getitem__)


def _require_running(jvm: Jvm) -> None:
    if not is_alive(jvm):
        raise TgcviewError(f"JVM {jvm.pid} has exited.")
    if is_stopped(jvm):
        raise TgcviewError(stopped_text(jvm.pid))


def _written_by(jvm: Jvm, common: Path) -> dict[Path, float]:
    """The directories that name this JVM's pid, and when each was written."""
    found = {}
    for path in jvm.path(common).glob("*/attachInfo"):
        with (
            suppress(OSError),
            os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file,
        ):
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode) or status.st_uid != jvm.uid:
                continue
            if parse_properties(file.read(_MAX_BYTES)).get("processId") == str(jvm.inner_pid):
                found[common / path.parent.name] = status.st_mtime
    return found
