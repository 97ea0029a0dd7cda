"""Shared class caches (-Xshareclasses). One keeps classes and compiled methods from run to run.

They live in a folder of their own inside the cache directory, so a real JVM's are never read or removed.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from tgcview import atomic
from tgcview.errors import TgcviewError
from tgcview.ti.jvmti import CacheNotDestroyed, Code, DestroyResult, JvmtiError, SharedCacheInfo
from tgcview.vm.execution.code import Method
from tgcview.vm.execution.compiler import Compiler
from tgcview.vm.execution.events import Compiling
from tgcview.vm.runtime import Runtime
from tgcview.vm.tooling.log import Log

FOLDER = "tgcview-sharedclasses"
DEFAULT_NAME = "sharedcc"
GENERATION = 2
CACHE_BYTES = 1 << 20
_MOD_LEVEL, _ADDRESS_BITS = 3, 64
_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}"
_FILE = re.compile(rf"({_NAME})\.(persistent|nonpersistent)\.G([0-9]{{1,3}})\.json")


class _Contents(msgspec.Struct):
    classes: set[str] = set()
    compiled: dict[str, int] = {}
    """The size of each method's code."""
    last_detach: float | None = None


class SharedCaches:
    def __init__(self, runtime: Runtime, compiler: Compiler, log: Log) -> None:
        self._runtime, self._compiler, self._log = runtime, compiler, log
        self.name, self.persistent = DEFAULT_NAME, True
        self.directory: str | None = None
        self._contents = _Contents()
        self._attached: Path | None = None
        self._wanted = bool(runtime.options.share_classes)
        for word in filter(None, ",".join(runtime.options.share_classes).split(",")):
            key, _, value = word.partition("=")
            if key == "name" and re.fullmatch(_NAME, value):
                self.name = value
            elif key == "cacheDir" and value and "\0" not in value:
                self.directory = value
            elif word in ("persistent", "nonpersistent"):
                self.persistent = word == "persistent"
            elif word == "none":
                self._wanted = False
            else:
                raise TgcviewError(
                    f"-Xshareclasses:{word}: the simulated VM takes name= (up to 64 letters, digits, _, . and -),"
                    " cacheDir=, persistent, nonpersistent and none."
                )

    def attach(self) -> None:
        """Start with the code that earlier runs compiled."""
        if not self._wanted:
            return
        path = self._attached = _folder(self.directory) / _file(self.name, self.persistent, GENERATION)
        stored = _read(path)
        if stored is None and os.path.lexists(path):
            self._log.write("warn", f"The shared cache {path} was corrupt, and starts again empty.")
        self._contents = stored or self._contents
        for method in dict.fromkeys(m for thread in self._runtime.threads for m in thread.code.methods):
            self._contents.classes.add(method.class_name)
            if _key(method) in self._contents.compiled:
                self._compiler.install(method)
        self._log.write(
            "config", f"The shared cache {path} gave {len(self._compiler.bodies)} compiled methods."
        )
        self._runtime.hooks.register(Compiling, self._compiled)
        self._store()

    def detach(self) -> None:
        self._contents.last_detach = time.time()
        self._store()
        self._attached = None

    def infos(self, directory: str | None) -> list[SharedCacheInfo]:
        found = []
        for path, name, persistent, generation in _caches(directory):
            current = generation == GENERATION
            contents = _read(path) if current else None
            info = SharedCacheInfo(name, current, persistent, is_corrupt=current and not contents)
            if contents:
                free = CACHE_BYTES - sum(map(len, contents.classes)) - sum(contents.compiled.values())
                info = SharedCacheInfo(
                    *info[:4], _MOD_LEVEL, _ADDRESS_BITS, CACHE_BYTES, free, contents.last_detach
                )
            found.append(info)
        return found

    def destroy(self, name: str, directory: str | None, persistent: bool) -> None:
        if not re.fullmatch(_NAME, name):
            raise JvmtiError(Code.ILLEGAL_ARGUMENT, f"{name!r} is not the name of a cache")
        matching = {path: age for path, *kind, age in _caches(directory) if kind == [name, persistent]}
        for path in matching:
            if not (self._attached and path.resolve() == self._attached.resolve()):
                with suppress(OSError):
                    path.unlink()
        if left := [generation for path, generation in matching.items() if os.path.lexists(path)]:
            current = GENERATION in left
            result = (
                DestroyResult.FAILED_CURRENT_GENERATION if current else DestroyResult.FAILED_OLDER_GENERATION
            )
            raise CacheNotDestroyed(
                DestroyResult.DESTROYED_NONE if len(left) == len(matching) else result,
                f"the cache {name} is in use by this VM, or cannot be removed",
            )

    def _compiled(self, event: Compiling) -> None:
        if event.done:
            self._contents.compiled[_key(event.method)] = self._compiler.bodies[event.method].size
            self._store()

    def _store(self) -> None:
        if path := self._attached:
            try:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                atomic.write(path, [msgspec.json.encode(self._contents, order="sorted").decode(), "\n"])
            except OSError as error:
                self._attached = None
                reason = (error.strerror or "").lower()
                self._log.write(
                    "error", f"Cannot write the shared cache {path}: {reason}. Give another cacheDir=."
                )


def _key(method: Method) -> str:
    return f"{method.class_name}.{method.name}{method.signature}"


def _folder(directory: str | None) -> Path:
    # Path.home() raises for a user with no name and no home. Here that user's home is /, as in Docker.
    usual = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(directory or usual.removeprefix("~"), FOLDER).absolute()


def _file(name: str, persistent: bool, generation: int) -> str:
    return f"{name}.{'persistent' if persistent else 'nonpersistent'}.G{generation}.json"


def _caches(directory: str | None) -> list[tuple[Path, str, bool, int]]:
    try:
        paths = sorted(_folder(directory).iterdir())
    except FileNotFoundError:
        return []
    except (OSError, ValueError) as error:
        raise JvmtiError(Code.INTERNAL, f"cannot read the cache directory: {error}") from None
    named = ((path, _FILE.fullmatch(path.name)) for path in paths)
    return [(path, found[1], found[2] == "persistent", int(found[3])) for path, found in named if found]


def _read(path: Path) -> _Contents | None:
    with suppress(OSError, ValueError, RecursionError, msgspec.DecodeError):
        if path.is_file() and path.stat().st_size <= CACHE_BYTES:
            return msgspec.json.decode(path.read_bytes(), type=_Contents)
    return None
