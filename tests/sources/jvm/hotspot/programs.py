"""HotSpot JVMs in awkward places: inside a C program, and held at a safepoint."""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests import jvms

HOME = Path(shutil.which(jvms.HOTSPOT) or "/").resolve().parent.parent if jvms.HOTSPOT else Path("/none")
HOME = HOME.parent if HOME.name == "jre" else HOME
SMALL = ("-Xmx32m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")

needs_c = pytest.mark.skipif(
    not (shutil.which("cc") and shutil.which("javac") and (HOME / "include/jni.h").exists()),
    reason="it takes a C compiler and a JDK with its headers",
)


def compiled(name, folder, *flags):
    headers = [f"-I{HOME}/include", f"-I{HOME}/include/linux"]
    source = Path(__file__).with_name(f"{name}.c")
    subprocess.run(["cc", *headers, *flags, source, "-o", folder / name, "-ldl"], check=True)
    return folder / name


@contextmanager
def embedded(folder, *options, handler="NONE"):
    """The options are in no command line. The program must live to the end and print nothing more."""
    command = [compiled("embedding", folder, f"-D{handler}"), next(HOME.rglob("server/libjvm.so"))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, cwd=folder, **pipes) as process:
        print(*SMALL, *options, "", sep="\n", file=process.stdin, flush=True)
        assert process.stdout.readline() == "ready\n"
        yield process
        assert (process.communicate()[0], process.returncode) == ("", 0)


@contextmanager
def pausable(folder):
    agent = compiled("long_pause", folder, "-shared", "-fPIC")
    with jvms.hotspot(*SMALL, f"-agentpath:{agent}={folder}") as process:
        yield process


@contextmanager
def long_pause(folder):
    (folder / "hold").touch()
    try:
        jvms.wait_until((folder / "held").exists)
        yield
    finally:
        (folder / "hold").unlink()
