"""Has each family of JVM write its dump. The file that comes back is open, and no longer has a name."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from tgcview.errors import TgcviewError
from tgcview.events.commands import Activity
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.dumping.folder import DumpFolder, dump_folder
from tgcview.sources.jvm.dumping.places import Place
from tgcview.sources.jvm.dumping.writing import NoRoom, watched
from tgcview.sources.jvm.openj9.agent import write_statics
from tgcview.sources.jvm.openj9.collection import collect

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher
    from tgcview.sources.jvm.openj9.attach import Attachment
    from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher

_WRITTEN = "Dump written to "
_MAX_STATICS_BYTES = 64 << 20
_PHD_OPTIONS = ("request=exclusive+compact+prepwalk", "opts=PHD")
"""With compact it collects first, as older releases do anyway. A PHD has no roots, so garbage would pass for them."""
Link = Callable[[IO[bytes]], None]
"""Gets the file while it still has its name, and so can be given another."""


class Written(NamedTuple):
    file: IO[bytes]
    statics: bytes = b""
    remark: str | None = None


def hotspot(watcher: "HotSpotWatcher", place: Place, limit_s: float, link: Link) -> Written:
    with dump_folder(watcher.jvm, place.inner) as folder:
        with watched(watcher, folder, place):
            # Without -all it collects first.
            said = watcher.command(f"GC.heap_dump {folder.inner}/heap.hprof", limit_s)
        if "Heap dump file created" not in said:
            last_line = said.strip().rpartition("\n")[2][:200]
            raise NoRoom(f"the JVM could not write a dump in {place.inner} ({last_line})")
        link(file := _open(folder, "heap.hprof"))
        return Written(file)


def openj9(watcher: "OpenJ9Watcher", place: Place, limit_s: float, link: Link) -> Written:
    with watcher.attached() as vm, dump_folder(watcher.jvm, place.inner, vm.fileno()) as folder:
        watcher.activity = Activity("The JVM is collecting, before its dump")
        # The dump's own collection might only finish a concurrent cycle, and so leave garbage.
        with watcher.timed():
            collect(watcher.jvm, vm, limit_s)
        statics, remark = _statics(watcher, vm, folder)
        name = f"{folder.inner.name}.phd"
        with watched(watcher, folder, place), watcher.timed():
            said = vm.dump("Dump.heap", *_PHD_OPTIONS, path=folder.inner / name, within_s=limit_s)
        if said != f"{_WRITTEN}{folder.inner / name}":
            _remove_stray(watcher.jvm, Path(said.removeprefix(_WRITTEN)), name)
            raise NoRoom(f"the JVM could not write a dump in {place.inner}")
        link(file := _open(folder, name))
        return Written(file, statics, remark)


def _statics(watcher: "OpenJ9Watcher", vm: "Attachment", folder: DumpFolder) -> tuple[bytes, str | None]:
    if not watcher.may_name_fields:
        return (
            b"",
            None
            if watcher.agent_obstacle()
            else "With --agent, or after the dashboard's key A, static fields are named.",
        )
    watcher.activity = Activity("The agent is naming the static fields")
    try:
        write_statics(watcher.jvm, vm, folder.inner)
        with _open(folder, "statics") as file:
            return file.read(_MAX_STATICS_BYTES), None
    except TgcviewError as error:
        # An answer that is still to come would be taken for that of the dump.
        if vm.unanswered:
            raise
        return b"", f"Static fields are not named. {error}"


def _open(folder: DumpFolder, name: str) -> IO[bytes]:
    try:
        return folder.open(name)
    except OSError as error:
        raise TgcviewError(
            f"Cannot read what the JVM wrote in {folder.inner.parent}: {error.strerror or error}."
        ) from None


def _remove_stray(jvm: Jvm, path: Path, name: str) -> None:
    """An OpenJ9 that cannot write where it is told takes the same name to another folder."""
    if path.name == name:
        with suppress(OSError):
            jvm.path(path).unlink()
