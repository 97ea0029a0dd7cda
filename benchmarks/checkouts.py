"""Other copies of tgcview to measure. `python -m tgcview` runs the copy in its working folder."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def at_commit(commit: str, folder: Path) -> Path:
    """An earlier tgcview, with nothing compiled."""
    folder.mkdir(exist_ok=True)
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return _with_bytecode(folder)


def without_compiler(folder: Path) -> Path:
    """This tgcview, as it is installed where there is no compiler."""
    shutil.copytree(ROOT / "tgcview", folder / "tgcview", ignore=shutil.ignore_patterns("*.so"))
    return _with_bytecode(folder)


def _with_bytecode(folder: Path) -> Path:
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "tgcview"], check=True)
    return folder
