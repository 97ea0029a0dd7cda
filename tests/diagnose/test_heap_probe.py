"""The heap probe on real JVMs."""

import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests import jvms
from tests.corpus import ROOT
from tests.jvms import each_family, needs_hotspot, needs_openj9, wait_until
from tgcview.events.gc import Pause
from tgcview.events.vm import ClassHistogram, Notice
from tgcview.session.session import Session
from tgcview.sources.jvm.dumping import room, take, writing
from tgcview.sources.jvm.dumping.remover import discard_files
from tgcview.sources.jvm.source import JvmSource
from tgcview.sources.jvm.system import opened

HOLDING = ROOT / "tests" / "java" / "Holding.java"
SECRET = "planted-secret"
TGCVIEW = (sys.executable, "-m", "tgcview")


@pytest.fixture
def tmp(tmp_path):
    """The JVM's TMPDIR, to which its dumps go."""
    (folder := tmp_path / "tmp").mkdir()
    return folder


def holding(java, tmp, leak="map", *options, **how):
    environment = os.environ | {"TMPDIR": str(tmp)}
    return jvms.started(
        java, "-Xmx200m", *options, work=(leak, 30_000), source=HOLDING, env=environment, **how
    )


def diagnose(pid, *options, duration="5s"):
    command = [*TGCVIEW, "diagnose", str(pid), "--duration", duration, "-f", "json", *map(str, options)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stdout + done.stderr


def culprits(report, kind):
    return [each for each in report["culprits"] if each["kind"] == kind]


def dump_folders(tmp):
    return list(tmp.glob("tgcview-dump-*"))


def modes_of_folders_with_a_dump(tmp):
    with suppress(FileNotFoundError):  # The folder goes as soon as the dump is written.
        files = [path for path in tmp.glob("tgcview-dump-*/*") if path.suffix in (".hprof", ".phd")]
        return [path.parent.stat().st_mode & 0o777 for path in files]
    return []


@contextmanager
def watching(pid):
    with closing(Session(JvmSource(pid), detail=True)) as session:
        session.start()
        wait_until(lambda: session.batches >= 2)
        yield session


def probe(session):
    answer = session.source.probe("heap").result(120)
    assert answer.error is None
    return session.snapshot()


def notices(snapshot):
    return " ".join(notice.text for notice in snapshot.readings_of(Notice))


@each_family
def test_the_leak_beside_a_larger_cache_is_named_and_nothing_of_the_heap_is_left_or_shown(
    java, tmp, tmp_path
):
    with holding(java, tmp) as process:
        report, said = diagnose(process.pid, "--yes", "--agent", "--record", tmp_path / "why.rec")
        output = process.output.read_text()
    (growth,) = culprits(report, "growth")
    assert growth["name"] == growth["path"][0] == "Holding$Audit.RECEIPTS"
    assert growth["path"][-1].endswith("× Holding$Receipt")
    assert culprits(report, "holder")[0]["name"] == "Holding$Catalogue.PRODUCTS"
    assert [each["id"] for each in report["findings"] if each["id"] != "leak"] == ["holder-growth"]
    assert not list(tmp.glob("tgcview*")) and "a class was initialised" not in output
    recorded = (tmp_path / "why.rec").read_bytes()
    recorded = gzip.decompress(recorded) if recorded.startswith(b"\x1f\x8b") else recorded
    page = subprocess.check_output([*TGCVIEW, "report", tmp_path / "why.rec", "-f", "html"], text=True)
    for text in (said, recorded.decode(), page):
        assert "RECEIPTS" in text and SECRET not in text


@each_family
def test_a_healthy_program_has_holders_and_no_growth_and_its_dumps_can_be_kept(java, tmp, tmp_path):
    kept = tmp_path / "kept"
    with holding(java, tmp, "none") as process:
        report, said = diagnose(process.pid, "--yes", "--keep-dumps", kept, duration="3s")
        output = process.output.read_text()
    assert report["findings"] == [] and {each["kind"] for each in report["culprits"]} <= {
        "holder",
        "allocation",
    }
    assert culprits(report, "holder")[0]["name"].startswith("Holding$Catalogue")
    assert "agent has been loaded" not in output
    dumps = list(kept.iterdir())
    assert len(dumps) == 2 and all(
        path.stat().st_mode & 0o777 == 0o600 and path.name in said for path in dumps
    )
    # The secret is really in what tgcview read.
    assert java == jvms.OPENJ9 or SECRET.encode() in dumps[0].read_bytes()


@needs_openj9
def test_a_static_field_that_is_assigned_all_the_time_is_named_though_system_gc_is_disabled(tmp):
    with holding(jvms.OPENJ9, tmp, "chain", "-Xdisableexplicitgc", "-Xcheck:jni") as process:
        report, _ = diagnose(process.pid, "--yes", "--agent")
        assert "JVMJNCK" not in process.output.read_text().replace("JVMJNCK001I", "")
    assert [each["name"] for each in culprits(report, "growth")] == ["Holding$Audit.latest"]


@needs_hotspot
def test_without_consent_the_heap_is_not_touched_and_the_report_says_what_is_missing(tmp):
    with holding(jvms.HOTSPOT, tmp, "map", "-Xlog:gc") as process:
        report, said = diagnose(process.pid, duration="1s")
        assert not re.search("Heap (Dump|Inspection)", process.output.read_text())
    assert not culprits(report, "holder") and not list(tmp.iterdir())
    assert "what holds the heap" in said and "--yes" in said


@each_family
def test_the_cost_is_stated_for_this_jvm_and_the_pause_is_tgcviews_own(java, tmp):
    log = (
        f"-Xverbosegclog:{tmp.parent}/gc.xml"
        if java == jvms.OPENJ9
        else f"-Xlog:gc*,safepoint:{tmp.parent}/gc.log"
    )
    with holding(java, tmp, "none", log) as process, watching(process.pid) as session:

        def cost():
            return next(offer.cost for offer in session.source.diagnostic_probes() if offer.name == "heap")

        assert re.search(
            rf"MiB of heap in use.* ≈[\d.]+ to [\d.]+ s.* MiB of disk in {tmp}, .* MiB of memory", cost()
        )
        probe(session)
        assert "as it did last time" in cost()

        def causes():
            run = session.snapshot().run
            numbers = session.pauses(run, (0, 1e12), "time", False)
            events = (event for number in numbers for event in session.entry(run, number) or ())
            return {event.cause for event in events if isinstance(event, Pause)}

        wait_until(lambda: "tgcview" in causes())
        assert not causes() & {"dump", "explicit", "Heap Dump Initiated GC"}


@each_family
def test_without_room_on_any_disk_two_histograms_name_the_class(java, tmp):
    with holding(java, tmp) as process:
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (2 << 20, 2 << 20))
        report, _ = diagnose(process.pid, "--yes")
        assert "Heap dump" not in process.output.read_text()
    assert culprits(report, "growth")[0]["name"] == "Holding$Receipt" and not culprits(report, "holder")
    assert "Holding$Product" not in [each["name"] for each in culprits(report, "growth")]
    notices = [each["text"] for each in report["notices"] if "stands in for the heap dump" in each["text"]]
    assert len(notices) == 1 and "has room for only" in notices[0]


@needs_hotspot
def test_it_falls_back_when_memory_is_short_or_room_runs_out_or_the_analysis_is_killed(tmp, monkeypatch):
    def kill_the_analysis(file, statics, progress):
        def kill(_):
            for child in psutil.Process().children():
                if "tgcview.sources.jvm.dumping.analyser" in child.cmdline():
                    child.kill()

        return analyse(file, statics, kill)

    analyse = take.analyse
    troubles = {
        "tgcview has only 100 MiB left": (room, "free_memory", lambda _: room.Memory(1 << 40, 100 << 20)),
        "ran out while the JVM wrote": (writing, "free_bytes", lambda _: 0),
        "analysis of the dump was killed": (take, "analyse", kill_the_analysis),
    }
    with holding(jvms.HOTSPOT, tmp, "none") as process, watching(process.pid) as session:
        for number, (words, trouble) in enumerate(troubles.items(), 1):
            with monkeypatch.context() as patch:
                patch.setattr(*trouble)
                snapshot = probe(session)
            assert words in notices(snapshot) and not snapshot.heaps
            assert len(snapshot.readings_of(ClassHistogram)) == number
            wait_until(lambda: not dump_folders(tmp))
        assert not snapshot.findings


@each_family
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL", "the JVM is killed"])
def test_nothing_is_left_when_it_ends_while_the_jvm_hangs(java, ending, tmp):
    with holding(java, tmp) as process:
        command = [*TGCVIEW, "diagnose", str(process.pid), "--yes"]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as viewer:
            try:
                while not (modes := modes_of_folders_with_a_dump(tmp)):
                    assert viewer.poll() is None
                    time.sleep(0.002)
                process.send_signal(signal.SIGSTOP)
                assert modes == [0o700]
                process.kill() if ending == "the JVM is killed" else viewer.send_signal(
                    getattr(signal, ending)
                )
                viewer.wait(60)
            finally:
                viewer.kill()
                process.send_signal(signal.SIGCONT)
        wait_until(lambda: not dump_folders(tmp))
        if ending != "the JVM is killed":
            with watching(process.pid) as session:
                assert session.source.probe("threads").result(60).error is None
            assert not dump_folders(tmp)


def test_a_dump_that_is_thrown_away_frees_its_space_and_keeps_its_size(tmp):
    (part := tmp / "heap.hprof.p0").write_bytes(b"x" * (1 << 20))
    (tmp / "empty").touch()
    with opened(tmp, os.O_RDONLY) as folder:
        discard_files(folder)
    assert (part.stat().st_size, part.stat().st_blocks) == (1 << 20, 0)


@needs_hotspot
def test_the_next_viewer_removes_a_dump_whose_remover_was_killed_too(tmp):
    (left := tmp / "tgcview-dump-0123456789ab").mkdir()
    (left / "heap.hprof").write_text(SECRET)
    (tmp / "tgcview-dump-of-mine").mkdir()
    with holding(jvms.HOTSPOT, tmp, "none") as process, watching(process.pid) as session:
        wait_until(lambda: "Removed a heap dump" in notices(session.snapshot()))
    assert [path.name for path in tmp.iterdir()] == ["tgcview-dump-of-mine"]


@each_family
def test_root_dumps_another_users_jvm_in_a_container_whose_tmp_is_in_memory(java, tmp):
    if (
        os.geteuid()
        or not shutil.which("setpriv")
        or subprocess.run(["unshare", "--mount", "true"]).returncode
    ):
        pytest.skip("it needs root, setpriv and mount namespaces")
    # Its classes are in the host's /tmp, so they are brought along.
    script = (
        'mount -t tmpfs -o mode=1777 none /var/tmp && cp -r "$0" /var/tmp && mount -t tmpfs -o mode=1777 none /tmp'
        ' && mv /var/tmp/* "$0" && cd / && exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"'
    )
    prefix = ("unshare", "--mount", "sh", "-c", script, jvms.classes(HOLDING))
    with holding(java, "/tmp", "none", prefix=prefix) as process, watching(process.pid) as session:
        offers = session.source.diagnostic_probes()
        assert "in /tmp (which counts as memory)" in next(each.cost for each in offers if each.name == "heap")
        assert probe(session).culprits[0].name.startswith("Holding$Catalogue")
        assert not dump_folders(Path(f"/proc/{process.pid}/root/tmp"))
