"""The start of what `make dist` builds, against the installed package's."""

import sys
from pathlib import Path
from statistics import median

from benchmarks.result import Result
from benchmarks.viewer import seconds_until

_DIST = Path(__file__).parent.parent / "dist"
_FILE, _FOLDER = _DIST / "tgcview", _DIST / "tgcview-folder" / "tgcview"


def run() -> list[Result]:
    if not _FILE.exists():
        print("executable: skipped. Run make dist first.")
        return []
    commands = [sys.executable, "-m", "tgcview"], [str(_FILE)], [str(_FOLDER)]
    rounds = [[seconds_until(command, "Memory categories") for command in commands] for _ in range(9)]
    installed, *built = map(median, zip(*rounds, strict=True))
    return [
        *(
            Result(f"First frame of the {name}", own / installed, 3, "× installed", f"{own * 1000:.0f} ms")
            for name, own in zip(("one file", "folder"), built, strict=True)
        ),
        Result("Size of the one file", _FILE.stat().st_size / 2**20, 50, "MiB"),
    ]
