"""Identifies JVMs by reading /proc. Nothing here signals or attaches to a process."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import psutil

from tgcview.errors import TgcviewError
from tgcview.sources.jvm import arguments, mounts, namespaces, option_syntax, zones
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot.counter_options import corrected_by_counters
from tgcview.sources.jvm.hotspot.perf_file import read_once
from tgcview.sources.jvm.system import thread_names

Family = Literal["openj9", "hotspot"]

_LIBRARY = re.compile(rb" r-xp [^/\n]*(/[^\n]*/lib(?:jvm|j9vm\d+)\.so)(?: \(deleted\))?$", re.MULTILINE)
_FAMILY_OF_THREAD: dict[str, Family] = {
    "VM Thread": "hotspot",
    "Signal Reporter": "openj9",
    "JIT Sampler": "openj9",
    "JIT-SamplerThre": "openj9",
    "Attach API wait": "openj9",
}
_MAX_OPTION_FILE = 1 << 20
_STARTUP_WAIT_S = 3
_START_TIME_ERROR_S = 0.02


class NotAJvm(TgcviewError):
    """The process exists but has not loaded a JVM."""


def identify(pid: int) -> Jvm:
    try:
        if not 0 < pid < 1 << 31:
            raise ProcessLookupError
        return _describe(pid)
    except (psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
        raise TgcviewError(f"There is no process {pid}. List the JVMs with: tgcview ps") from None
    except (psutil.AccessDenied, PermissionError):
        raise TgcviewError(
            f"Process {pid} is hidden from you. Run tgcview as its user, or as root."
        ) from None


def identify_requested(pid: int) -> Jvm:
    """Like `identify`, but waits for a JVM that is starting, and names the JVM if the pid is its start script's."""
    while True:
        try:
            return identify(pid)
        except NotAJvm as error:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.name() == "java" and time.time() - process.create_time() < _STARTUP_WAIT_S:
                    time.sleep(0.1)
                    continue
                for jvm in running(child.pid for child in process.children(recursive=True)):
                    raise NotAJvm(
                        f"Process {pid} is not a JVM, but it started one. Try: tgcview {jvm.pid}"
                    ) from None
            raise error from None


def running(pids: Iterable[int]) -> Iterator[Jvm]:
    for pid in pids:
        with suppress(TgcviewError):
            yield identify(pid)


def runs_java(jvm: Jvm) -> bool:
    """Whether the executable is the java launcher, even if a start script renamed the process."""
    with suppress(OSError):
        return Path(f"/proc/{jvm.pid}/exe").readlink().name.removesuffix(" (deleted)") == "java"
    return False


def _describe(pid: int) -> Jvm:
    proc = Path(f"/proc/{pid}")
    lines = (proc / "status").read_bytes().decode(errors="replace").split("\n")
    status = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
    if int(status["Tgid"]) != pid:
        raise NotAJvm(f"{pid} is a thread of process {status['Tgid']}. Try: tgcview {status['Tgid']}")
    process = psutil.Process(pid)
    if status["State"].startswith("Z"):
        raise TgcviewError(f"Process {pid} has exited. List the JVMs with: tgcview ps")
    # If we may not see its working directory, use one that does not exist, so relative paths match no file.
    root, directory, environment = Path("/"), Path("/proc/self/none"), {}
    try:
        family, library = _by_library(proc)
        # The right to trace a process opens its map, but not its environment or its files.
        environment = process.environ() if library else {}
    except (PermissionError, psutil.AccessDenied):
        family, library = _by_threads(proc), None
    if family is None:
        raise NotAJvm(f"Process {pid} ({status['Name']}) is not a JVM. List the JVMs with: tgcview ps")
    if library:
        own_root = (proc / "root").readlink()
        library = path_inside(library, own_root)
        root = proc / "root" if namespaces.is_other(pid, "mnt") else own_root
        directory = Path("/", os.path.relpath((proc / "cwd").readlink(), own_root))
    foreign = any(namespaces.is_other(pid, name) for name in ("pid", "ipc", "net"))
    inner_pid = int(status.get("NSpid", str(pid)).split()[-1])
    offset_s = zones.utc_offset_s(environment.get("TZ"), root)
    jvm = Jvm(
        process=process,
        family=family,
        inner_pid=inner_pid,
        uid=int(status["Uid"].split()[1]),
        gid=int(status["Gid"].split()[1]),
        root=root,
        foreign=foreign or inner_pid != pid or not mounts.is_shared(pid, Path("/")),
        arguments=(),
        environment=environment,
        utc_offset_s=offset_s,
        started_s=_start_time_s(proc) + offset_s,
        directory=directory,
        library=library,
    )
    line = _command_line(jvm)
    return replace(jvm, arguments=line.options, command=line.command)


def path_inside(mapped: Path, own_root: Path) -> Path:
    """After a plain chroot, the memory map names files from the root of whoever reads it."""
    return "/" / mapped.relative_to(own_root) if mapped.is_relative_to(own_root) else mapped


def _command_line(jvm: Jvm) -> arguments.CommandLine:
    words = jvm.process.cmdline()
    if words and runs_java(jvm):
        words[0] = "java"
    # Only Java 8 has a folder for the architecture, as in lib/amd64/server/libjvm.so.
    folders = jvm.library.parts[-4:-2] if jvm.library else ()
    release = 8 if folders[:1] == ("lib",) and folders[1] != "lib" else None
    line = arguments.parse(
        words, jvm.environment, jvm.family, partial(_read_if_unchanged, jvm), release=release
    )
    if jvm.library is None:
        return line
    if jvm.family == "hotspot":
        counters = read_once(jvm)
        return corrected_by_counters(line, counters.texts) if counters else line
    defaults = _read_if_unchanged(jvm, str(jvm.library.parents[0 if release else 1] / "options.default"))
    return line._replace(options=(*option_syntax.openj9_file(defaults or ""), *line.options))


def _read_if_unchanged(jvm: Jvm, name: str) -> str | None:
    """None if the file has gone or changed since the JVM started, or is one like /dev/stdin that differs by process."""
    path, started_s = jvm.path(name), jvm.started_s - jvm.utc_offset_s
    with suppress(OSError, ValueError):
        per_process = name.startswith(("/dev/fd/", "/dev/stdin", "/proc/self/"))
        if not per_process and path.is_file() and os.access(path, os.R_OK):
            text = read_option_file(path)
            # Unlike mtime, ctime also shows an older file moved into its place.
            changed_s = max(path.stat().st_ctime, path.lstat().st_ctime)
            return text if changed_s <= started_s + _START_TIME_ERROR_S else None
    return None


def _by_library(proc: Path) -> tuple[Family | None, Path | None]:
    """OpenJ9 also has a libjvm and loads it before libj9vm, so libjvm alone does not mean HotSpot."""
    maps = (proc / "maps").read_bytes()
    if b"/libjvm.so" not in maps and b"/libj9vm" not in maps:
        return None, None
    libraries = [Path(os.fsdecode(name)) for name in _LIBRARY.findall(maps)]
    if j9vm := next((path for path in libraries if path.name != "libjvm.so"), None):
        return "openj9", j9vm
    # Before HotSpot has started its VM thread, it looks the same as an OpenJ9 that is starting.
    return ("hotspot", libraries[0]) if libraries and _is_hotspot(proc, maps) else (None, None)


def _is_hotspot(proc: Path, maps: bytes) -> bool:
    # Java 8 does not name its threads, but has loaded libjava.so by the time it has a VM thread.
    return _by_threads(proc) == "hotspot" or (b"/libjava.so" in maps and b"/libj9" not in maps)


def _by_threads(proc: Path) -> Family | None:
    """For another user's process: thread names are readable, unlike its memory map."""
    names = thread_names(int(proc.name))
    return next((family for name, family in _FAMILY_OF_THREAD.items() if name in names), None)


def _start_time_s(proc: Path) -> float:
    """Uses the second thread's start time, since a start script may run for long before it execs java."""
    tasks = list((proc / "task").iterdir())
    stat = (proc / "stat").read_bytes()
    with suppress(OSError, IndexError):
        stat = (tasks[1] / "stat").read_bytes()
    ticks = int(stat.rpartition(b")")[2].split()[19])
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + ticks / os.sysconf("SC_CLK_TCK")


def read_option_file(name: Path | str) -> str:
    with suppress(OSError, ValueError):
        if (path := Path(name)).is_file():
            with path.open(errors="surrogateescape", newline="") as file:
                return file.read(_MAX_OPTION_FILE)
    return ""
