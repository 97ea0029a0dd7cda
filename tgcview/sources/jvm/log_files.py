"""Which files a JVM writes its GC log and traces to."""

import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tgcview.errors import TgcviewError
from tgcview.sources.files.head import read_head
from tgcview.sources.jvm import mounts
from tgcview.sources.jvm.contract import Jvm

OURS = "tgcview-"
"""Begins the name of a log that a viewer had the JVM open. Other viewers leave it alone."""
RUN = "tgcview-run"
"""Names the log that `tgcview run` adds to a HotSpot."""
_HEADS_AT_A_TIME = 32
_MAX_DESCRIPTORS = 4096
"""A JVM opens its logs before the application opens anything, so they have low numbers."""
_TOKEN = re.compile(r"(%seq|%?#|%pid|%hn|%[a-zA-Z]|%%)")
_CURRENT = r"(?:\.current)?"
"""Before Java 9, the file of a rotated set that is being written ends like this."""
_XLOG = re.compile(r'-Xlog:([^:]*)(?::((?:file=)?"[^"]*"|[^:]*)(?::([^:]*))?)?')
_PAUSES = re.compile(r"(?i)(?:^|,)(gc\*?|all)(?:=(?:info|debug|trace))?(?=,|$)")
"""The selectors that bring the line for each pause."""
_TO_A_STREAM = ("-verbosegc", "-XX:+PrintGC", "-XX:+PrintGCDetails")
_STREAMS = ("stdout", "stderr")
_DEVICES = {
    path: name
    for n, name in enumerate(_STREAMS, 1)
    for path in (f"/dev/{name}", f"/dev/fd/{n}", f"/proc/self/fd/{n}")
}
"""If tgcview opened these names, it would get its own output."""
_NANOS = frozenset({"timenanos", "tn"})
_CLOCKS = frozenset("time t utctime utc uptime u timemillis tm uptimemillis um uptimenanos un".split())


class FileSet(NamedTuple):
    """A log, and the files that it rotates through."""

    folder: Path
    names: re.Pattern[str]

    @classmethod
    def of(cls, path: Path) -> "FileSet":
        return cls(path.parent, re.compile(re.escape(path.name) + r"(?:\.\d+)?" + _CURRENT))

    def paths(self) -> list[Path]:
        with suppress(OSError):
            return [self.folder / name for name in os.listdir(self.folder) if self.names.fullmatch(name)]  # noqa: PTH208
        return []


def outputs(arguments: Sequence[str], hotspot: bool = True, piped: Collection[str] = ()) -> list[str]:
    """Where these options send GC logs and traces: file names with their tokens, stdout or stderr.

    HotSpot can log each collection to several places. Of those, only one is given: the most detailed,
    unless it is `piped` or has no times and another will do.
    """
    found: list[str] = []
    unified: dict[str, tuple[bool, ...]] = {}
    for argument in arguments:
        name, _, value = argument.partition(":")
        if argument == "-Xlog:disable":
            unified.clear()
        elif name == "-Xverbosegclog":
            found.append(value.partition(",")[0] or "verbosegc.%Y%m%d.%H%M%S.%pid.txt")
        elif name == "-Xtgc":
            found += re.findall(r"(?i)(?:^|,)file=([^,]+)", value) or ["stderr"]
        elif name == "-Xloggc":
            place = _DEVICES.get(value, value)
            unified[place] = (False, place not in piped, "-XX:+PrintGCDetails" in arguments, True)
        elif argument in _TO_A_STREAM or (name == "-verbose" and "gc" in value.split(",")):
            stream = "stdout" if hotspot else "stderr"
            unified.setdefault(stream, (False, stream not in piped))
        elif (xlog := _XLOG.match(argument)) and (tags := _PAUSES.findall(xlog[1])):
            place, decorators = _place(xlog, hotspot), _decorators(xlog)
            usable = place not in piped and not decorators.isdisjoint(_CLOCKS | _NANOS)
            worth = (RUN in place, usable, any(tag != "gc" for tag in tags), place not in _STREAMS)
            unified[place] = max(worth, unified.get(place, ()))
    found = [_DEVICES.get(place, place) for place in found]
    return list(dict.fromkeys([*found, *sorted(unified, key=unified.__getitem__)[-1:]]))


def writes_verbose_gc(arguments: Sequence[str]) -> bool:
    return bool(outputs([option for option in arguments if not option.startswith("-Xtgc")]))


def logs_to_a_pipe(jvm: Jvm) -> bool:
    """Or to a terminal. Reading there would take the text away from whoever collects it."""
    piped, options = _piped_streams(jvm), [each for each in jvm.arguments if not each.startswith("-Xtgc")]
    places = outputs(options, jvm.family == "hotspot", piped)
    return bool(places) and all(
        place in piped if place in _STREAMS else _is_a_pipe(jvm, place) for place in places
    )


def _piped_streams(jvm: Jvm) -> list[str]:
    return [
        name
        for number, name in enumerate(_STREAMS, 1)
        if not os.path.isfile(f"/proc/{jvm.pid}/fd/{number}")  # noqa: PTH113
    ]


def _is_a_pipe(jvm: Jvm, name: str) -> bool:
    with suppress(OSError, ValueError):
        return not stat.S_ISREG(jvm.path(name).stat().st_mode)
    return False


def _place(xlog: re.Match[str], hotspot: bool = True) -> str:
    place = (xlog[2] or ("stdout" if hotspot else "stderr")).removeprefix("file=").strip('"')
    return _DEVICES.get(place, place)


def _decorators(xlog: re.Match[str]) -> set[str]:
    return set((xlog[3] or "uptime").lower().split(","))


class LogFinder:
    def __init__(self, jvm: Jvm) -> None:
        self._jvm = jvm
        self._outputs = outputs(jvm.arguments, jvm.family == "hotspot", _piped_streams(jvm))
        xlogs = [xlog for xlog in map(_XLOG.match, jvm.arguments) if xlog and _place(xlog) in self._outputs]
        clocks = _decorators(xlogs[-1]) & (_CLOCKS | _NANOS) if xlogs else set()
        self.monotonic = bool(clocks) and clocks <= _NANOS
        """The log's only times are System.nanoTime(), which counts from the machine's start."""
        self._templates = [
            jvm.path(name)
            for name in self._outputs
            # A closed JVM's root cannot be entered, and the file of that name here may be another JVM's.
            if name not in _STREAMS
            and (jvm.library or not jvm.foreign or mounts.is_shared(jvm.pid, jvm.path(name)))
        ]
        self.appended = any(name in _STREAMS for name in self._outputs)
        """A log goes to standard output or error, so its file may also hold the logs of earlier JVMs."""
        self._is_log: dict[tuple[int, int], bool] = {}
        self._sets: dict[FileSet, None] = {}
        for template in self._templates:
            # A name with a time in it could be any JVM's, so that log is found among the open files.
            if "\0" not in str(template) and ".+" not in (names := self._pattern(template.name)).pattern:
                self._sets[FileSet(template.parent, names)] = None

    def sets(self) -> list[FileSet]:
        """Searches the JVM's open files again. Sets that were found before stay, even after it exits."""
        heads = _HEADS_AT_A_TIME
        for link, status in self._written():
            with suppress(OSError):
                path = self._name_of(link, status)
                stream = {"1": "stdout", "2": "stderr"}.get(link.name)
                identity = (status.st_dev, status.st_ino)
                if any(
                    path.parent == known.folder and known.names.fullmatch(path.name) for known in self._sets
                ):
                    continue
                if stream in self._outputs:
                    self._sets[FileSet(path.parent, re.compile(re.escape(path.name)))] = None
                elif named := self._by_template(path):
                    self._sets[named] = None
                elif identity not in self._is_log and status.st_size and heads and self._needs_unnamed_logs():
                    heads -= 1
                    self._is_log[identity] = not path.name.startswith(OURS) and _is_a_log(path)
                    if self._is_log[identity]:
                        self._sets[FileSet.of(path.with_name(re.sub(r"\.\d{3}$", "", path.name)))] = None
        if len(self._is_log) > 4 * _MAX_DESCRIPTORS:
            self._is_log.clear()
        return list(self._sets)

    def _needs_unnamed_logs(self) -> bool:
        """A log that no argument names was opened later, as with jcmd VM.log. Under HotSpot one is enough."""
        return self._jvm.family == "openj9" or not (self._outputs or self._sets)

    def _written(self) -> Iterator[tuple[Path, os.stat_result]]:
        links: list[Path] = []
        with suppress(OSError):
            if self._jvm.process.is_running():
                links = sorted(Path(f"/proc/{self._jvm.pid}/fd").iterdir(), key=lambda link: int(link.name))
        for link in links[:_MAX_DESCRIPTORS]:
            with suppress(OSError):
                # The mode of the link itself shows how the file was opened.
                if link.lstat().st_mode & stat.S_IWUSR and stat.S_ISREG((status := link.stat()).st_mode):
                    yield link, status

    def _name_of(self, link: Path, status: os.stat_result) -> Path:
        """A file that was deleted can still be read through its descriptor."""
        for path in (self._jvm.path(link.readlink()), link.readlink()):
            with suppress(OSError):
                if os.path.samestat(path.stat(), status):
                    return path
        return link

    def _by_template(self, path: Path) -> FileSet | None:
        for template in self._templates:
            found = self._pattern(template.name).fullmatch(path.name)
            if found and template.parent.exists() and template.parent.samefile(path.parent):
                if found.lastindex is None:
                    return FileSet.of(path)
                before, after = path.name[: found.start(1)], path.name[found.end(1) :]
                ending = re.escape(after.removesuffix(".current")) + _CURRENT
                return FileSet(path.parent, re.compile(rf"{re.escape(before)}\d+{ending}"))
        return None

    def _pattern(self, template: str) -> re.Pattern[str]:
        """Matches the names that a template expands to. Its first group is the number of a rotated file."""
        pid = str(self._jvm.inner_pid)
        # Java 8 expands %p to pid1234.
        tokens = {"%pid": pid, "%p": f"(?:pid)?{pid}", "%%": "%"}
        tokens |= (
            dict.fromkeys(("#", "%#", "%seq"), r"(\d{3,})") if self._jvm.family == "openj9" else {"#": "#"}
        )
        parts = [
            tokens.get(part, ".+") if place % 2 else re.escape(part)
            for place, part in enumerate(_TOKEN.split(template))
        ]
        return re.compile(re.sub(r"(?:\.\+)+", ".+", "".join(parts)) + r"(?:\.(\d+))?" + _CURRENT)


def _is_a_log(path: Path) -> bool:
    with suppress(TgcviewError):
        return read_head(path).kind in ("log", "trace")
    return False
