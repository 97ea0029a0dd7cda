"""`make dist`: installs the package into an environment of its own, and freezes that with PyInstaller."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
WORK, DIST = ROOT / "build", ROOT / "dist"
MAX_BYTES = 50 << 20
OLDEST_GLIBC = (2, 17)
"""What conda-forge builds Python and NumPy for."""
_PACKAGER = "pyinstaller>=6.16,<7"
_CONDA_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64", "ppc64le": "linux-ppc64le"}


def run(*command: str | Path, **variables: str) -> None:
    if subprocess.run(command, cwd=ROOT, env=os.environ | variables).returncode:
        sys.exit(f"This failed: {' '.join(map(str, command))}")


def conda_environment(target: str) -> tuple[Path, dict[str, str]]:
    """Python, NumPy and a compiler that all need only the oldest C library."""
    prefix = WORK / "conda"
    compiler = prefix / "bin" / f"{platform.machine().replace('ppc', 'powerpc')}-conda-linux-gnu-gcc"
    if not compiler.exists():
        sysroot = "sysroot_{}={}.{}".format(target, *OLDEST_GLIBC)
        # The reference BLAS is a fifth of OpenBLAS's size, which every start would have to unpack.
        packages = ("python=3.11", "pip", "numpy>=2", "libblas=*=*netlib", f"gcc_{target}", sysroot)
        run(
            "micromamba",
            "create",
            "--quiet",
            "--yes",
            "--prefix",
            prefix,
            "--channel",
            "conda-forge",
            *packages,
        )
    return prefix, {"CC": str(compiler)}


def own_environment() -> tuple[Path, dict[str, str]]:
    print("Without micromamba, the build needs a C library as new as this machine's.")
    run(sys.executable, "-m", "venv", WORK / "venv")
    return WORK / "venv", {}


def glibc_needed(folder: Path) -> tuple[int, int]:
    """The newest symbol version that any program or library in it asks for."""
    contents = (path.read_bytes() for path in folder.rglob("*") if path.is_file())
    return max(
        (2, int(minor))
        for data in contents
        if data.startswith(b"\x7fELF")
        for minor in re.findall(rb"\0GLIBC_2\.(\d+)", data)
    )


def main() -> None:
    if sys.platform != "linux":
        sys.exit("The executable is built only on Linux. Here, use: pipx install .")
    target = _CONDA_PLATFORMS.get(platform.machine()) if shutil.which("micromamba") else None
    prefix, variables = conda_environment(target) if target else own_environment()
    python = prefix / "bin" / "python"
    pip = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--root-user-action=ignore")
    run(python, *pip, ".", _PACKAGER, **variables)
    spec = Path(__file__).with_name("tgcview.spec")
    places = ("--workpath", WORK / "pyinstaller", "--distpath", DIST)
    # -P, so that the installed package is frozen and not the checkout, whose libraries are for this machine.
    run(python, "-P", "-m", "PyInstaller", "--noconfirm", *places, spec, PYI_LOG_LEVEL="ERROR")

    size, needed = (DIST / "tgcview").stat().st_size, glibc_needed(DIST / "tgcview-folder")
    print("dist/tgcview: {:.1f} MiB, for glibc {}.{} or later, and zlib".format(size / 2**20, *needed))
    if size > MAX_BYTES:
        sys.exit(f"It must be at most {MAX_BYTES >> 20} MiB.")
    if target and needed > OLDEST_GLIBC:
        sys.exit("A dependency needs a C library newer than {}.{}.".format(*OLDEST_GLIBC))


if __name__ == "__main__":
    main()
