"""Runs the commands of a table on a real OpenJ9, three times each, for `scripts.predictions`.

    python -m scripts.record_runs scripts/runs/TABLE.tsv FOLDER

The JDK is the one in OPENJ9_HOME. Logs that are already in FOLDER are kept. Use an idle machine.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

REPEATS = 3
_SCRIPTS = Path(__file__).parent
_PROGRAMS = (_SCRIPTS.parent / "tests" / "data" / "Load.java", *sorted(_SCRIPTS.glob("*.java")))


def commands(table: Path) -> dict[str, str]:
    return dict(line.split("\t")[:2] for line in table.read_text().splitlines())


def record(tools: Path, table: Path, folder: Path) -> None:
    (folder / "src").mkdir(parents=True, exist_ok=True)
    shutil.copy(table, folder / "COMMANDS.tsv")
    sources = [shutil.copy(program, folder / "src") for program in _PROGRAMS]
    subprocess.run([tools / "javac", "-d", folder / "classes", *sources], check=True)
    # One round of all commands at a time, so that a busy moment does not spoil every repeat of one.
    for repeat in range(1, REPEATS + 1):
        for name, command in commands(table).items():
            if not (log := folder / f"{name}.{repeat}.xml").exists():
                java = [str(tools / "java"), "-cp", "classes", "-Xverbosegclog:running.log"]
                subprocess.run([*java, *shlex.split(command)[1:]], cwd=folder, check=True)
                (folder / "running.log").rename(log)


if __name__ == "__main__":
    if len(sys.argv) != 3 or "OPENJ9_HOME" not in os.environ:
        sys.exit(__doc__)
    record(Path(os.environ["OPENJ9_HOME"], "bin").absolute(), Path(sys.argv[1]), Path(sys.argv[2]))
