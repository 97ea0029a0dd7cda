"""Memory outside the heap, on real JVMs."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from tests.corpus import ROOT
from tests.jvms import HOTSPOT, each_family, needs_hotspot, poll_until, started
from tgcview.events.off_heap import DirectBuffers, ResidentSample
from tgcview.sources.jvm import hotspot, openj9
from tgcview.sources.jvm.discovery import identify
from tgcview.sources.jvm.hotspot.direct_buffers import DirectBufferReader

PROGRAM = ROOT / "tests" / "java" / "OffHeap.java"
MIB = 1 << 20


@contextmanager
def watching(java, *options, work):
    with started(java, *options, work=work, source=PROGRAM) as process:
        jvm = identify(process.pid)
        watcher = hotspot.watcher(jvm) if jvm.family == "hotspot" else openj9.watcher(jvm, agent=False)
        with closing(watcher):
            yield process, watcher


def first(watcher, kind):
    events = poll_until(watcher, lambda events: any(isinstance(each, kind) for each in events))
    return next(each for each in events if isinstance(each, kind))


def needs_the_right_to_trace(pid):
    try:
        os.close(os.open(f"/proc/{pid}/mem", os.O_RDONLY))
    except PermissionError:
        pytest.skip("this user may not trace its own children")


@needs_hotspot
@pytest.mark.parametrize(
    "options",
    [
        "-XX:+UseSerialGC",
        "-XX:+UseG1GC -XX:-UseCompressedOops",
        "-XX:+UnlockExperimentalVMOptions -XX:+UseZGC",
    ],
)
def test_hotspots_direct_buffers_are_those_of_jmx_after_collections_have_moved_the_fields(options):
    with watching(HOTSPOT, *options.split(), work=["buffers=7", "collect=2"]) as (process, watcher):
        needs_the_right_to_trace(process.pid)
        jmx = tuple(map(int, re.search(r"direct (\d+) (\d+)", process.output.read_text()).groups()))
        events = poll_until(watcher, lambda events: sum(isinstance(e, DirectBuffers) for e in events) >= 2)
    assert {(e.count, e.size_bytes) for e in events if isinstance(e, DirectBuffers)} == {jmx}


@needs_hotspot
def test_without_the_right_to_trace_tracking_gives_an_estimate(monkeypatch):
    real_open = os.open

    def refusing(path, *rest, **more):
        if str(path).endswith("/mem"):
            raise PermissionError
        return real_open(path, *rest, **more)

    monkeypatch.setattr(os, "open", refusing)
    with watching(HOTSPOT, "-XX:NativeMemoryTracking=summary", work=["buffers=7"]) as (_, watcher):
        first(watcher, ResidentSample)
        reader = DirectBufferReader(watcher.jvm)
        assert reader.read() is None and reader.refused
        (found,) = [each for each in watcher.probe("memory") if isinstance(each, DirectBuffers)]
    assert found.estimated and 7 * MIB <= found.size_bytes < 8 * MIB


@each_family
def test_a_touched_heap_is_told_from_buffers_and_reserved_stacks_are_not_in_use(java):
    options = "-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch", "-Xss1m"
    with watching(java, *options, work=["buffers=40", "threads=100"]) as (_, watcher):
        sample = first(watcher, ResidentSample)
    assert 62 * MIB <= sample.heap_bytes <= 64 * MIB
    assert MIB < sample.stack_bytes < 20 * MIB and 0 < sample.code_bytes < 20 * MIB
    assert sample.total_bytes - sample.file_bytes - sample.heap_bytes - sample.stack_bytes > 40 * MIB


@needs_hotspot
def test_a_long_list_of_loaders_is_not_asked_for_again_while_no_class_is_loaded(monkeypatch):
    with watching(HOTSPOT, work=["loaders=2500"]) as (_, watcher):
        watcher.command("VM.classloader_stats")
        watcher.poll()
        (found,) = watcher.probe("loaders")
        monkeypatch.setattr(watcher, "command", None)
        assert watcher.probe("loaders")[0].counts == found.counts
    assert (found.counts[0].name, found.counts[0].loaders) == ("OffHeap$ModuleLoader", 2500)
    assert 2500 * 1024 <= found.counts[0].size_bytes <= 2500 * 8192


@each_family
def test_a_diagnosis_names_the_loaders_and_buffers_that_stay_among_those_that_do_not(java):
    work = [
        "loaders=900",
        "loader-churn=100",
        "loader-leak=40",
        "buffers=20",
        "buffer-churn=2",
        "buffer-leak=4",
        "collect=7",
    ]
    with started(java, "-XX:MaxDirectMemorySize=1g", work=work, source=PROGRAM) as process:
        needs_the_right_to_trace(process.pid)
        command = [
            sys.executable,
            "-m",
            "tgcview",
            "diagnose",
            str(process.pid),
            "--duration",
            "9s",
            "--format",
            "json",
        ]
        report = json.loads(subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout)
    culprits = {each["kind"]: each for each in reversed(report["culprits"])}
    assert culprits["class-loader"]["name"] == "OffHeap$PluginLoader"
    assert 8 * MIB < culprits["buffers"]["bytes"] < report["off_heap"]["direct_buffers"]["bytes"] - 20 * MIB
    assert not {"native-growth", "metaspace-growth"} & {each["id"] for each in report["findings"]}
