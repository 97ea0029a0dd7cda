"""Finds live JVMs and watches them. All that needs Linux is in this package: call `require_linux` first."""

import sys
from pathlib import Path

from tgcview.errors import TgcviewError


def require_linux() -> None:
    if sys.platform != "linux" or not Path("/proc/self/maps").exists():
        raise TgcviewError(
            "Live JVMs need Linux, with /proc mounted. Here, open a JVM's GC log, dump or recording instead."
        )


def names_by_pid() -> dict[int, str]:
    """The main class or jar of each JVM on this machine. Quicker than a listing, which measures them."""
    require_linux()
    import psutil

    from tgcview.sources.jvm import discovery
    from tgcview.sources.jvm.process import workload

    return {jvm.pid: workload(jvm).partition(" ")[0] for jvm in discovery.running(psutil.pids())}
