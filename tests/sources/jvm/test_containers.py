"""A JVM as pid 1 of a trimmed, read-only root, with a nameless user and its GC log in a pipe."""

import json
import mmap
import os
import re
import shlex
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from tests import containers, jvms
from tests.containers import GID, TGCVIEW, UID, application, left_in, sidecar
from tests.jvms import each_family, needs_hotspot, needs_openj9, poll_until
from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Span
from tgcview.analysis.snapshot import Status
from tgcview.events.commands import Commands, ProbeOffer
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Pause
from tgcview.events.threads import ThreadDump
from tgcview.events.vm import Notice, ProcessSample, VmInfo
from tgcview.panels import heap, pauses
from tgcview.sources.jvm import hotspot, mounts, openj9
from tgcview.sources.jvm.discovery import identify
from tgcview.sources.jvm.log_files import logs_to_a_pipe
from tgcview.sources.jvm.openj9.agent import LIBRARY
from tgcview.sources.jvm.openj9.loadable import why_not_loadable

LIMIT_BYTES = 640 << 20
DIAGNOSE = (TGCVIEW, "diagnose", "1", "--duration", "1s", "--agent", "--format", "json")


def run(words):
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def problems(report):
    return " ".join(probe["problem"] or "" for probe in report["diagnosis"]["probes"])


def taken(report):
    return {probe["name"] for probe in report["diagnosis"]["probes"] if probe["taken"]}


def watching(pid):
    jvm = identify(pid)
    return closing((hotspot if jvm.family == "hotspot" else openj9).watcher(jvm))


def has(kind):
    return lambda events: any(isinstance(event, kind) for event in events)


def said(watcher):
    events = poll_until(watcher, has(Notice))
    return " ".join(event.text for event in events if isinstance(event, Notice))


@each_family
def test_a_root_sidecar_that_may_not_trace_is_given_a_command_that_does_everything(java):
    containers.require_namespaces()
    with (
        containers.cgroup(LIMIT_BYTES) as its,
        containers.cgroup(2 * LIMIT_BYTES) as own,
        application(java, "-verbose:gc", groups=its) as pid,
    ):
        refused = run(sidecar(pid, *DIAGNOSE, "--yes", groups=own))
        assert not taken(refused) and refused["vm"]["container_limit_bytes"] is None
        advised = re.search(r"run: (setpriv .*? --yes)", problems(refused))[1]
        report = run(sidecar(pid, *shlex.split(advised), groups=own))
        assert {"threads", "heap", "gc-log" if java == jvms.HOTSPOT else "agent"} <= taken(report)
        assert report["summary"]["pause_count"] and report["vm"]["container_limit_bytes"] == LIMIT_BYTES
        assert "Churn$Order" in [each["name"] for each in report["heap"]["classes"]]
        assert left_in(pid) == []


@each_family
def test_the_host_attaches_across_every_namespace_and_leaves_nothing(java):
    own = [Path(f"/proc/thread-self/ns/{kind}").readlink() for kind in ("ipc", "net")]
    with application(java, "-verbose:gc", remapped=True) as pid:
        with watching(pid) as watcher:
            assert re.search(r"goes to a pipe.* (keys 1-6|Press A)", said(watcher))
            watcher.probe("gc-log" if java == jvms.HOTSPOT else "agent")
            poll_until(watcher, has(Pause))
            (dump,) = (event for event in watcher.probe("threads") if isinstance(event, ThreadDump))
            assert "worker-0" in [thread.name for thread in dump.threads]
        assert left_in(pid) == []
    assert own == [Path(f"/proc/thread-self/ns/{kind}").readlink() for kind in ("ipc", "net")]


@needs_hotspot
def test_with_no_writable_tmp_hotspots_counters_are_read_from_its_memory():
    with application(jvms.HOTSPOT, tmp=None) as pid, watching(pid) as watcher:
        assert "--tmpfs /tmp" in said(watcher) and not watcher.probes
        poll_until(watcher, has(CountedPauses))
        assert watcher.state.vm_info().max_heap_bytes == 32 << 20


@pytest.mark.parametrize("family", ["hotspot", "openj9"])
def test_the_panes_offer_no_key_that_the_jvm_would_refuse(family):
    analyser = Analyser(Span())
    analyser.add(0, [VmInfo(family), ProcessSample(1, rss_bytes=1)])
    offer = ProbeOffer("agent" if family == "openj9" else "gc-log", "", "light", "", "")
    for pane in (heap.PANE, pauses.PANE):
        closed, open_to_us = (
            str(pane.build(replace(analyser.snapshot(Status("jvm", commands=commands)), enabled=frozenset())))
            for commands in (Commands(), Commands(probes=(offer,)))
        )
        assert "Press i" in closed and not re.search(keys := "Press A|keys 1-6", closed)
        assert re.search(keys, open_to_us)


@needs_openj9
def test_openj9_names_what_a_sidecar_lacks_and_a_noexec_tmp_stops_only_the_agent():
    with application(jvms.OPENJ9, tmp="noexec") as pid:
        apart = run(sidecar(pid, *DIAGNOSE, user=(UID, GID), pod=False))
        assert not taken(apart) and "--cap-add SYS_PTRACE --cap-add SYS_ADMIN" in problems(apart)
        advised = run(sidecar(pid, *DIAGNOSE, capabilities="sys_ptrace sys_admin", pod=False))
        assert "threads" in taken(advised) and "/tmp is noexec" in problems(advised)
        assert left_in(pid) == []


@pytest.fixture(scope="module")
def jvm():
    with jvms.hotspot() as process:
        yield identify(process.pid)


@needs_hotspot
def test_links_in_a_containers_root_are_followed_as_the_jvm_follows_them(jvm, tmp_path):
    (tmp_path / "mnt/logs").mkdir(parents=True)
    for name, target in {"logs": "/mnt/logs", "mnt/up": "../../../logs", "loop": "/loop"}.items():
        (tmp_path / name).symlink_to(target)
    inside = replace(jvm, root=tmp_path, directory=Path("/mnt"))
    assert inside.path("/logs/gc.log") == inside.path("up/gc.log") == tmp_path / "mnt/logs/gc.log"
    assert inside.path("/logs/../x") == tmp_path / "mnt/x"
    with pytest.raises(NotADirectoryError), inside.entered(inside.resolved("/loop")):
        pass


@needs_hotspot
def test_a_log_in_a_named_pipe_is_left_to_its_reader(jvm, tmp_path):
    os.mkfifo(pipe := tmp_path / "gc.log")
    piping = replace(jvm, arguments=(f"-Xlog:gc:file={pipe}",))
    with pipe.open("r+b", buffering=0) as ends, closing(hotspot.watcher(piping)) as watcher:
        ends.write(line := b"[0.1s][info][gc] Using G1\n")
        assert "goes to a pipe" in said(watcher) and ends.read(99) == line
    assert not logs_to_a_pipe(jvm) and not logs_to_a_pipe(replace(jvm, arguments=("-verbose:gc",)))


@needs_hotspot
def test_a_path_is_shared_with_a_container_only_through_the_same_volume(tmp_path):
    volume = str(tmp_path)
    with application(jvms.HOTSPOT, tmp=None, files={volume: volume, "/logs": volume}) as pid:
        paths = (f"{volume}/gc.log", "/logs/gc.log", "/tmp/gc.log", "/")
        assert [mounts.is_shared(pid, Path(path)) for path in paths] == [True, False, False, False]


@needs_hotspot
@pytest.mark.skipif(not LIBRARY.is_file(), reason="the agent is not built")
def test_an_agent_built_for_glibc_is_kept_out_of_a_musl_process(jvm, tmp_path):
    (loader := tmp_path / "ld-musl-x86_64.so.1").write_bytes(b"x")
    with loader.open("r+b") as file, mmap.mmap(file.fileno(), 0):
        assert "runs on musl" in why_not_loadable(replace(jvm, process=psutil.Process()), LIBRARY)
    assert why_not_loadable(jvm, LIBRARY) is None
