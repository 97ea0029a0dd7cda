"""What `make dist` builds. TGCVIEW_DIST names its folder, as .ci/run does; without that, these skip."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from benchmarks.terminal import Terminal
from tests import jvms
from tests.corpus import DATA, ROOT
from tests.heap.made_dumps import hprof

DIST = Path(os.environ.get("TGCVIEW_DIST", "")).absolute()
FILE = DIST / "tgcview"
LIBRARIES = "libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1".split()
NAMELESS = 54321
ENTER = f"""
import os, sys
os.chroot(sys.argv[1]); os.chdir("/")
os.setgroups([]); os.setgid({NAMELESS}); os.setuid({NAMELESS})
os.execve(sys.argv[2], sys.argv[2:], {{}})
"""

pytestmark = pytest.mark.skipif("TGCVIEW_DIST" not in os.environ, reason="TGCVIEW_DIST is not set")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Only the C library, zlib and /tmp. The C library is the oldest that the build claims, if it has that."""
    if os.geteuid():
        pytest.skip("chroot needs root")
    root = tmp_path_factory.mktemp("root")
    root.chmod(0o755)
    linked = [Path(name) for name in re.findall(r"/\S+", subprocess.check_output(["ldd", FILE], text=True))]
    loader, zlib = (next(path for path in linked if path.name.startswith(name)) for name in ("ld", "libz"))
    if oldest := next(ROOT.glob("build/conda/*/sysroot/lib64"), None):
        libraries, zlib, place = oldest, ROOT / "build/conda/lib/libz.so.1", root / "lib64"
    else:
        libraries, place = zlib.parent, root / zlib.parent.relative_to("/")
    for folder in (place, root / loader.parent.relative_to("/")):
        folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(oldest / loader.name if oldest else loader, root / loader.relative_to("/"))
    for library in (zlib, *(libraries / name for name in LIBRARIES)):
        shutil.copy(library, place)
    for each in (FILE, DATA / "gencon.xml.gz", DATA / "midlife-base.xml.gz"):
        shutil.copy(each, root)
    (root / "heap.hprof").write_bytes(hprof())
    (root / "tmp").mkdir()
    (root / "tmp").chmod(0o1777)
    return root


def inside(root, *words):
    return [sys.executable, "-c", ENTER, str(root), "/tgcview", *words]


def output_of(command, **how):
    done = subprocess.run(command, capture_output=True, text=True, **how)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "words",
    [
        "report gencon.xml.gz",
        "report heap.hprof",
        "report sim:leak --duration 2s",
        "whatif midlife-base.xml.gz -- -Xmn64m",
    ],
)
def test_a_bare_root_gives_the_figures_of_the_installed_package(root, words):
    command, *rest = words.split()
    words = [command, "-f", "json", *rest]
    own = json.loads(output_of(inside(root, *words)))
    installed = json.loads(output_of([sys.executable, "-m", "tgcview", *words], cwd=root))
    for report in (own, installed):
        for name in ("start", "end"):
            report.get("summary", {}).pop(name, None)
    compared = {"summary", "heap", "predicted"} & installed.keys()
    assert compared
    assert {name: own[name] for name in compared} == {name: installed[name] for name in compared}
    assert not list((root / "tmp").iterdir())


@pytest.mark.parametrize(
    "words",
    [
        "reading/hs-message.log.gz",
        "reading/hs-csv.log.gz",
        "reading/hs-rotated.zip",
        "reading/j9-ebcdic.log.gz --encoding IBM-1047",
        "java8/cms-all.log.gz",
        "flight/17-g1.jfr.gz",
        "crashes/25-segv-G1.log.gz",
    ],
)
def test_what_is_imported_late_or_by_name_is_there(words):
    arguments = ["report", "-f", "json", *words.split()]
    installed = output_of([sys.executable, "-m", "tgcview", *arguments], cwd=DATA)
    assert output_of([DIST / "tgcview-folder" / "tgcview", *arguments], cwd=DATA) == installed


def test_every_compiled_part_and_the_agent_are_there():
    packed = DIST / "tgcview-folder" / "_internal"
    built = {
        path.relative_to(ROOT).parent / path.name.partition(".")[0] for path in ROOT.glob("tgcview/**/*.so")
    }
    assert [path for path in built if not any(packed.glob(f"{path}.*so"))] == []
    assert Path("tgcview/sources/jvm/openj9/libagent") in built


def test_the_dashboard_runs_in_a_bare_root_with_its_themes_and_templates(root):
    with Terminal(inside(root, "--theme", "light")) as terminal:
        assert terminal.read(60, until="nursery"), terminal.output[-2000:]
        terminal.type("\x10")
        assert terminal.read(60, until="Search for commands")
        terminal.process.terminate()
        terminal.read(60)
        assert terminal.process.wait(10) == 128 + signal.SIGTERM
    assert "<svg" in output_of(inside(root, "report", "gencon.xml.gz", "-f", "html"))


@pytest.mark.parametrize("mode", ["ro", "noexec"])
def test_the_folder_runs_where_the_one_file_cannot_unpack(mode):
    if subprocess.run(["unshare", "-rm", "true"]).returncode or "tmp" in DIST.parts:
        pytest.skip("namespaces are not allowed, or the build is itself in a temporary folder")
    mounts = f"for each in /tmp /var/tmp; do mount -t tmpfs -o {mode} none $each; done"
    bare = ["unshare", "-rm", "sh", "-c", f'{mounts}; exec env -i "$@" report sim --duration 1s', "sh"]
    assert subprocess.run([*bare, FILE], capture_output=True).returncode
    assert "Pauses" in output_of([*bare, DIST / "tgcview-folder" / "tgcview"], cwd="/proc")


@jvms.needs_hotspot
@pytest.mark.parametrize("given", [{}, {"LD_LIBRARY_PATH": "/opt/own"}])
def test_run_passes_on_the_environment_as_it_was_given(given, tmp_path):
    java = tmp_path / "java"
    java.write_text(f'#!/bin/sh\n/usr/bin/env >> {tmp_path}/seen\nexec {jvms.HOTSPOT} "$@"\n')
    java.chmod(0o755)
    output_of([FILE, "run", "--", java, "-version"], env=given)
    seen = {
        line for line in (tmp_path / "seen").read_text().splitlines() if re.match("LD_|_PYI|.*_MEI", line)
    }
    assert seen == {f"{name}={value}" for name, value in given.items()}


@jvms.each_family
def test_diagnose_takes_every_probe_and_leaves_nothing(java, tmp_path):
    with jvms.started(java) as jvm:
        words = ["diagnose", str(jvm.pid), "--duration", "3s", "--yes", "--agent", "-f", "json"]
        report = json.loads(output_of([FILE, *words], env={"TMPDIR": str(tmp_path)}))
    assert report["heap"]["objects"] > 1000
    assert report["threads"]["count"] > 1
    assert [each for each in report["diagnosis"]["probes"] if each["problem"]] == []
    assert not list(tmp_path.iterdir())


def started_on_the_vm(tmp_path):
    record = tmp_path / "sim.rec"
    launcher = subprocess.Popen(
        [FILE, "diagnose", "sim", "--duration", "5m", "--record", record],
        env={"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    jvms.wait_until(lambda: record.exists() and record.stat().st_size > 2000)
    return launcher


def test_ctrl_c_counts_once_and_gives_the_report(tmp_path):
    with started_on_the_vm(tmp_path) as launcher:
        os.killpg(launcher.pid, signal.SIGINT)
        assert b"simulated" in launcher.stdout.read()
    assert launcher.returncode == 0


def test_killing_the_launcher_ends_the_viewer_and_removes_its_files(tmp_path):
    with started_on_the_vm(tmp_path) as launcher:
        assert list(tmp_path.glob("_MEI*"))
        others = psutil.Process(launcher.pid).children(recursive=True)
        launcher.kill()
        launcher.stdout.read()
    jvms.wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in others))
    assert not list(tmp_path.glob("_MEI*"))
