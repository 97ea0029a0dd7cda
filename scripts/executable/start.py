"""The executable's first script. It undoes what PyInstaller's launcher did to the process, then runs a command."""

import atexit
import os
import shutil
import signal
import sys
from importlib import import_module
from pathlib import Path

from tgcview import children

_PR_SET_PDEATHSIG = 1


def restore_environment() -> None:
    """Leaves the environment as the user gave it. The loader has already read the library path."""
    for name in list(os.environ):
        if name.startswith("_PYI_") or name in ("LD_LIBRARY_PATH", "LD_LIBRARY_PATH_ORIG"):
            children.packager_variables[name] = os.environ.pop(name)
    if (original := children.packager_variables.get("LD_LIBRARY_PATH_ORIG")) is not None:
        os.environ["LD_LIBRARY_PATH"] = original


def end_with_the_launcher(unpacked: Path) -> None:
    """The one file's launcher stays as the parent, and is the process that a user would kill."""
    import ctypes

    launcher, own = os.getppid(), os.getpid()
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)

    @atexit.register
    def remove_files() -> None:
        if os.getpid() == own and os.getppid() != launcher:
            shutil.rmtree(unpacked, ignore_errors=True)


def main() -> None:
    restore_environment()
    if sys.argv[1:2] == [children.FLAG]:
        try:
            import_module(sys.argv[2]).main(*sys.argv[3:])
        except Exception:
            # The viewer quotes the last line, and PyInstaller would add one of its own.
            sys.excepthook(*sys.exc_info())
            sys.exit(1)
        return
    if (files := Path(vars(sys)["_MEIPASS"])).name.startswith("_MEI"):
        end_with_the_launcher(files)
    from tgcview import cli

    cli.main()


main()
