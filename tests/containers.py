"""Containers made of namespaces, as an engine makes them: a JVM as pid 1 in a root with no shell, and its sidecars."""

import atexit
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil
import pytest

from tests import jvms
from tests.corpus import ROOT

UID, GID = 54321, 54322
"""Neither has a name."""
DOCKER_CAPABILITIES = (
    "chown dac_override fowner fsetid kill setgid setuid setpcap net_bind_service net_raw sys_chroot"
)
TGCVIEW = str(Path(sys.executable).with_name("tgcview"))
_INIT = (sys.executable, "-I", "-S", str(ROOT / "tests" / "container_init.py"))
_UNSHARE = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--ipc", "--net")


def require_namespaces():
    tools = all(map(shutil.which, ("unshare", "nsenter", "setpriv")))
    if os.geteuid() or not tools or subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("containers need root, util-linux and the right to make namespaces")


@cache
def image(java, modules):
    """A trimmed JRE and the C libraries that it loads, by their paths inside."""
    folder = Path(tempfile.mkdtemp(prefix="jre-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    jre, jlink = folder / "jre", Path(shutil.which(java)).resolve().with_name("jlink")
    if not jlink.exists() or subprocess.run([jlink, "--add-modules", modules, "--output", jre]).returncode:
        pytest.skip("jlink cannot make a JRE")
    needs = subprocess.run(["ldd", jre / "bin/java", *jre.rglob("*.so")], capture_output=True, text=True)
    libraries = [path for path in re.findall(r"(/\S+) \(0x", needs.stdout) if not path.startswith(str(jre))]
    # The C library loads this one when a thread exits.
    libraries += [path.replace("libc.so.6", "libgcc_s.so.1") for path in libraries]
    return {"/opt/java": str(jre), **{path: path for path in [*libraries, "/dev/null", "/dev/urandom"]}}


@contextmanager
def cgroup(limit_bytes):
    """A new memory group below this process's own. Yields it by the path at which a container has it mounted."""
    own = dict(re.findall(r"(?m)^\d+:(memory|):(.*)$", Path("/proc/self/cgroup").read_text()))
    point, limit = ("/memory", "memory.limit_in_bytes") if "memory" in own else ("", "memory.max")
    with ExitStack() as stack:
        try:
            folder = Path(tempfile.mkdtemp(dir=f"/sys/fs/cgroup{point}{own.get('memory') or own['']}"))
            stack.callback(jvms.wait_until, lambda: _removed(folder))
            folder.chmod(0o755)
            (folder / limit).write_text(str(limit_bytes))
        except (OSError, KeyError):
            pytest.skip("no memory cgroup can be made here")
        yield {f"/sys/fs/cgroup{point}": str(folder)}


def _removed(folder):
    with suppress(OSError):
        folder.rmdir()
    return not folder.exists()


@contextmanager
def application(
    java, *options, tmp="exec", modules="java.base", files=(), groups=(), remapped=False, uid=UID
):
    """Yields the JVM's pid on the host. Its output is a pipe. `tmp` is "exec", "noexec", or None for read-only."""
    require_namespaces()
    with tempfile.TemporaryDirectory() as root:
        setup = {
            "root": root,
            "files": image(java, modules) | {"/app": str(jvms.classes())} | dict(files),
            "tmp": tmp,
            "uid": uid,
            "gid": GID if uid else 0,
            "groups": dict(groups),
            "remapped": remapped,
        }
        command = ["/opt/java/bin/java", "-Xmx32m", *options, "-cp", "/app", "Churn", *jvms.FOR_EVER]
        with subprocess.Popen(
            [*_UNSHARE, *_INIT, "application", json.dumps(setup), *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={"PATH": os.environ["PATH"]},
        ) as outer:
            said = []
            for line in outer.stdout:
                said.append(line)
                if line == b"ready\n":
                    break
            assert b"ready\n" in said, b"".join(said).decode()
            (jvm,) = psutil.Process(outer.pid).children()
            with subprocess.Popen(["cat"], stdin=outer.stdout, stdout=subprocess.DEVNULL):
                try:
                    yield jvm.pid
                finally:
                    with suppress(psutil.Error):
                        jvm.kill()


def sidecar(pid, *command, user=None, capabilities="", pod=True, groups=()):
    """The words that run a command in the JVM's process namespace. A `pod` also shares IPC and the network.

    Without a `user`, a pair of ids, it is root with Docker's default capabilities and these.
    """
    shared = ["--ipc", "--net"]
    needed = sorted({str(ROOT), sys.base_prefix, sys.prefix})
    allowed = ",+".join(["-all", *DOCKER_CAPABILITIES.split(), *capabilities.split()])
    ids = [f"--reuid={user[0]}", f"--regid={user[1]}", "--clear-groups"] if user else []
    return [
        *("nsenter", f"--target={pid}", "--pid", *shared * pod),
        *("unshare", "--mount-proc", *shared * (not pod)),
        *(*_INIT, "sidecar", json.dumps({"needed": needed, "groups": dict(groups)})),
        *("setpriv", f"--bounding-set={allowed}", *ids, *command),
    ]


def left_in(pid):
    """What is in the container's /tmp, apart from the JVM's own files."""
    tmp = Path(f"/proc/{pid}/root/tmp")
    own = r"\.java_pid1|hsperfdata_\w+(/1)?|\.com_ibm_tools_attach(/(_\w+|1|1/attach\w+))?"
    names = (str(path.relative_to(tmp)) for path in tmp.rglob("*"))
    return [name for name in names if not re.fullmatch(own, name)]
