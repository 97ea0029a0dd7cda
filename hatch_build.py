"""Compiles the OpenJ9 agent and the loops that read logs and dumps with the package.

Where that fails, the package is built without the agent, and the loops run as Python.
"""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent
LIBRARY = "tgcview/sources/jvm/openj9/libagent.so"
_SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
_TYPES = ROOT / "tgcview/heap/columns.pxd"
_FLAGS = (
    "-std=c11 -O2 -Wall -Wextra -shared -fPIC -pthread -fvisibility=hidden -Wl,-z,nodelete,-z,now,-z,relro"
)
_DIRECTIVES = {"boundscheck": False, "wraparound": False, "cdivision": True, "initializedcheck": False}
"""The loops check every index that comes from a file themselves. As Python, and in the fuzzing, all are checked."""
_AS_PYTHON = {"annotation_typing": False}
"""For analysis/, which keeps Python's checks and arithmetic, and takes its C types from the .pxd alone."""
_LESS_CODE = {"binding": False, "auto_pickle": False}
"""The code for these is a quarter of the compiler's work. A module whose objects are copied turns auto_pickle on."""
_SHORTCUTS = ROOT / "native/cython_shortcuts.h"
_ATTRIBUTE_READ = re.compile(r"(?<= = )__Pyx_PyObject_GetAttrStr(?=\([^;\n]*->__pyx_n_u_\w+\);)")


def compile_agent(output: Path, *flags: str) -> None:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    sources = sorted(ROOT.glob("native/*.c"))
    # The linker makes a new file, so a JVM that has the old one mapped is safe.
    subprocess.run([*compiler, *_FLAGS.split(), *flags, "-o", output, *sources], check=True)


def compile_loops(folder: Path, **directives: bool) -> list[str]:
    """Compiles each module that has a .pxd beside it. Returns the libraries' paths below `folder`."""
    from Cython.Compiler import Main

    compiler = shlex.split(os.environ.get("CC") or "cc")
    libraries: list[str] = []
    linking = ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []
    flags = [
        "-O2",
        "-DNDEBUG",
        "-w",
        "-fwrapv",
        "-shared",
        "-fPIC",
        "-fno-plt",
        "-I",
        sysconfig.get_path("include"),
        *linking,
    ]
    # Cython leaves out a cast where := assigns a typed name, and from GCC 14 that is an error.
    flags += ["-Wno-incompatible-pointer-types", *shlex.split(os.environ.get("CFLAGS", ""))]
    modules = [path.with_suffix(".py") for path in sorted(ROOT.glob("tgcview/**/*.pxd")) if path != _TYPES]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs: list[Future[int]] = []
        for module in modules:
            source = Path(scratch, f"{len(libraries)}.c")
            library = module.relative_to(ROOT).with_suffix(_SUFFIX)
            (folder / library).parent.mkdir(parents=True, exist_ok=True)
            libraries.append(str(library))
            if _is_newer(folder / library, module, _SHORTCUTS, *_declarations(module.with_suffix(".pxd"))):
                continue
            (folder / library).unlink(missing_ok=True)
            for job in filter(Future.done, jobs):
                job.result()  # Stop early if the compiler does not work.
            usual = _AS_PYTHON if module.is_relative_to(ROOT / "tgcview/analysis") else _DIRECTIVES
            options = {"compiler_directives": _LESS_CODE | usual | directives, "include_path": [str(ROOT)]}
            if Main.compile(str(module), output_file=str(source), language_level=3, **options).num_errors:  # type: ignore[no-untyped-call]
                raise RuntimeError(f"Cython could not translate {module}")
            _add_shortcuts(source)
            jobs.append(
                pool.submit(
                    subprocess.check_call, [*compiler, *flags, "-o", str(folder / library), str(source)]
                )
            )
        for job in jobs:
            job.result()
    return libraries


def _add_shortcuts(source: Path) -> None:
    python_h = '#include "Python.h"\n'
    text = _ATTRIBUTE_READ.sub("READ_ATTRIBUTE", source.read_text(encoding="utf-8"))
    source.write_text(text.replace(python_h, f'{python_h}#include "{_SHORTCUTS}"\n', 1), encoding="utf-8")


def _declarations(pxd: Path) -> set[Path]:
    """This .pxd, and all that it cimports."""
    names = re.findall(r"^from (tgcview\S+) cimport", pxd.read_text(encoding="utf-8"), re.MULTILINE)
    return {pxd}.union(*(_declarations(ROOT / f"{name.replace('.', '/')}.pxd") for name in names))


def _is_newer(library: Path, *sources: Path) -> bool:
    return library.exists() and all(library.stat().st_mtime > each.stat().st_mtime for each in sources)


class CompileHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        folder = ROOT if version == "editable" else Path(self._scratch.name)
        built = []
        try:
            built += compile_loops(folder)
        except (OSError, subprocess.CalledProcessError) as error:
            # A module that cimports another cannot be loaded without it, so keep none.
            for library in folder.glob(f"tgcview/**/*{_SUFFIX}"):
                library.unlink()
            self.app.display_warning(
                f"The loops were not compiled, so logs and dumps will read slowly: {error}"
            )
        loops = bool(built)
        try:
            if sys.platform == "linux":
                (folder / LIBRARY).parent.mkdir(parents=True, exist_ok=True)
                compile_agent(folder / LIBRARY)
                built.append(LIBRARY)
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"The OpenJ9 agent was not built, so --agent will not work: {error}")
        if built and folder != ROOT:
            build_data["force_include"].update({str(folder / name): name for name in built})
            # The agent does not link to Python, so by itself it suits any version.
            python = "cp{0}{1}-cp{0}{1}".format(*sys.version_info) if loops else "py3-none"
            build_data["pure_python"] = False
            build_data["tag"] = f"{python}-{sysconfig.get_platform().replace('-', '_').replace('.', '_')}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


if __name__ == "__main__":
    compile_agent(ROOT / LIBRARY)
    compile_loops(ROOT)
