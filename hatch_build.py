"""Builds the OpenJ9 agent with the package. Where that fails, the package is built without it."""

import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent
LIBRARY = "tgcview/sources/jvm/openj9/libagent.so"
_FLAGS = (
    "-std=c11 -O2 -Wall -Wextra -shared -fPIC -pthread -fvisibility=hidden -Wl,-z,nodelete,-z,now,-z,relro"
)


def compile_agent(output: Path, *flags: str) -> None:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    sources = sorted(ROOT.glob("native/*.c"))
    # The linker makes a new file, so a JVM that has the old one mapped is safe.
    subprocess.run([*compiler, *_FLAGS.split(), *flags, "-o", output, *sources], check=True)


class AgentHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if sys.platform != "linux":
            return
        editable = version == "editable"
        output = ROOT / LIBRARY if editable else Path(self._scratch.name, "libagent.so")
        try:
            compile_agent(output)
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"The OpenJ9 agent was not built, so --agent will not work: {error}")
            return
        if not editable:
            build_data["force_include"][str(output)] = LIBRARY
            build_data["pure_python"] = False
            # The agent does not link to Python, so the wheel suits any version of it.
            build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


if __name__ == "__main__":
    compile_agent(ROOT / LIBRARY)
