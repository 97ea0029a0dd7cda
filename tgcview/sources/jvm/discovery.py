"""Tells which processes are JVMs, by looking in /proc. Nothing here touches a process."""

import os
import pwd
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
from tgcview.sources.jvm import arguments, option_syntax, zones
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot.perf_file import read_once
from tgcview.sources.jvm.hotspot.stated import corrected

Family = Literal["openj9", "hotspot"]

_LIBRARY = re.compile(rb" r-xp [^/\n]*(/[^\n]*/lib(?:jvm|j9vm\d+)\.so)(?: \(deleted\))?$", re.MULTILINE)
_THREADS: dict[str, Family] = {
    "VM Thread": "hotspot",
    "Signal Reporter": "openj9",
    "JIT Sampler": "openj9",
    "JIT-SamplerThre": "openj9",
    "Attach API wait": "openj9",
}
_MAX_OPTION_FILE = 1 << 20
_STARTS_WITHIN_S = 3
_START_KNOWN_TO_S = 0.02


class NotAJvm(TgcviewError):
    """The process is there, but has no JVM in it, or none yet."""


def identify(pid: int) -> Jvm:
    if not Path("/proc/self/maps").exists():
        raise TgcviewError("Watching a live JVM needs Linux and its /proc. Give the JVM's GC log instead.")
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


def asked_for(pid: int) -> Jvm:
    """As `identify`, for a pid from the user: it may be of a JVM that is just starting, or of its start script."""
    while True:
        try:
            return identify(pid)
        except NotAJvm as error:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.name() == "java" and time.time() - process.create_time() < _STARTS_WITHIN_S:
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
    """Its program is the java launcher, whatever name a start script gave the process."""
    with suppress(OSError):
        return Path(f"/proc/{jvm.pid}/exe").readlink().name.removesuffix(" (deleted)") == "java"
    return False


def user_name(uid: int) -> str:
    with suppress(KeyError):
        return pwd.getpwuid(uid).pw_name
    return str(uid)


def _describe(pid: int) -> Jvm:
    proc = Path(f"/proc/{pid}")
    lines = (proc / "status").read_bytes().decode(errors="replace").split("\n")
    status = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
    if int(status["Tgid"]) != pid:
        raise NotAJvm(f"{pid} is a thread of process {status['Tgid']}. Try: tgcview {status['Tgid']}")
    process = psutil.Process(pid)
    if status["State"].startswith("Z"):
        raise TgcviewError(f"Process {pid} has exited. List the JVMs with: tgcview ps")
    # Where its folder is hidden, a relative path must lead nowhere.
    root, directory, foreign, environment = Path("/"), Path("/proc/self/none"), False, {}
    try:
        family, library = _by_library(proc)
    except PermissionError:
        family, library = _by_threads(proc), None
    if family is None:
        raise NotAJvm(f"Process {pid} ({status['Name']}) is not a JVM. List the JVMs with: tgcview ps")
    if library:
        own_root = (proc / "root").readlink()
        root = proc / "root" if _apart(proc, "mnt") else own_root
        directory = Path("/", os.path.relpath((proc / "cwd").readlink(), own_root))
        foreign = any(_apart(proc, name) for name in ("pid", "ipc", "net"))
        environment = process.environ()
    inner_pid = int(status.get("NSpid", str(pid)).split()[-1])
    offset_s = zones.utc_offset_s(environment.get("TZ"), root)
    jvm = Jvm(
        process=process,
        family=family,
        inner_pid=inner_pid,
        uid=int(status["Uid"].split()[1]),
        gid=int(status["Gid"].split()[1]),
        root=root,
        foreign=foreign or inner_pid != pid,
        arguments=(),
        environment=environment,
        utc_offset_s=offset_s,
        started_s=_started(proc) + offset_s,
        directory=directory,
        library=library,
    )
    line = _command_line(jvm)
    return replace(jvm, arguments=line.options, command=line.command)


def _command_line(jvm: Jvm) -> arguments.CommandLine:
    words = jvm.process.cmdline()
    if words and runs_java(jvm):
        words[0] = "java"
    # Only Java 8 has a folder for the architecture, as in lib/amd64/server/libjvm.so.
    folders = jvm.library.parts[-4:-2] if jvm.library else ()
    release = 8 if folders[:1] == ("lib",) and folders[1] != "lib" else None
    line = arguments.parse(words, jvm.environment, jvm.family, partial(_as_at_start, jvm), release=release)
    if jvm.library is None:
        return line
    if jvm.family == "hotspot":
        counters = read_once(jvm)
        return corrected(line, counters.texts) if counters else line
    defaults = _as_at_start(jvm, str(jvm.library.parents[0 if release else 1] / "options.default"))
    return line._replace(options=(*option_syntax.openj9_file(defaults or ""), *line.options))


def _as_at_start(jvm: Jvm, name: str) -> str | None:
    """None for a file that has gone or changed since. From here, /dev/stdin and the like are not the JVM's."""
    path, started_s = jvm.path(name), jvm.started_s - jvm.utc_offset_s
    with suppress(OSError, ValueError):
        ours = name.startswith(("/dev/fd/", "/dev/stdin", "/proc/self/"))
        if not ours and path.is_file() and os.access(path, os.R_OK):
            text = option_file(path)
            # Unlike mtime, ctime also shows an older file moved into its place.
            changed_s = max(path.stat().st_ctime, path.lstat().st_ctime)
            return text if changed_s <= started_s + _START_KNOWN_TO_S else None
    return None


def _by_library(proc: Path) -> tuple[Family | None, Path | None]:
    """OpenJ9 has a libjvm too, which it loads first, with its own libraries in a folder beside it."""
    maps = (proc / "maps").read_bytes()
    if b"/libjvm.so" not in maps and b"/libj9vm" not in maps:
        return None, None
    libraries = [Path(os.fsdecode(name)) for name in _LIBRARY.findall(maps)]
    if own := next((path for path in libraries if path.name != "libjvm.so"), None):
        return "openj9", own
    # Until HotSpot has its VM thread it is only starting, and cannot be told from an OpenJ9 that is.
    return ("hotspot", libraries[0]) if libraries and _is_hotspot(proc, maps) else (None, None)


def _is_hotspot(proc: Path, maps: bytes) -> bool:
    # Java 8 does not name its threads, but by this time it has the class library's native half.
    return _by_threads(proc) == "hotspot" or (b"/libjava.so" in maps and b"/libj9" not in maps)


def _by_threads(proc: Path) -> Family | None:
    """The names of threads are open to every user."""
    for task in (proc / "task").iterdir():
        with suppress(OSError):
            if family := _THREADS.get((task / "comm").read_bytes().decode(errors="replace").strip()):
                return family
    return None


def _apart(proc: Path, namespace: str) -> bool:
    return (proc / "ns" / namespace).readlink() != Path("/proc/self/ns", namespace).readlink()


def _started(proc: Path) -> float:
    """A start script may work for long before it becomes the JVM, but the VM's first thread dates from then."""
    tasks = list((proc / "task").iterdir())
    stat = (proc / "stat").read_bytes()
    with suppress(OSError, IndexError):
        stat = (tasks[1] / "stat").read_bytes()
    ticks = int(stat.rpartition(b")")[2].split()[19])
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + ticks / os.sysconf("SC_CLK_TCK")


def option_file(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open(errors="surrogateescape", newline="") as file:
                return file.read(_MAX_OPTION_FILE)
    return ""
