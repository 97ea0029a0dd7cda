"""Sampling of real JVMs."""

import os
import re
import signal
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests import jvms
from tests.corpus import ROOT
from tests.diagnose.running import diagnosing, outcome, probe, wait_for_event
from tests.jvms import wait_until
from tgcview.events.frames import blamed_frame, method_of
from tgcview.events.samples import Samples, Sampling
from tgcview.events.thread_names import family_of
from tgcview.events.vm import Notice
from tgcview.sources.jvm.discovery import identify_requested
from tgcview.sources.jvm.hotspot.attach import command
from tgcview.sources.jvm.sampling import flight_room
from tgcview.sources.jvm.source import JvmSource

SITES = ROOT / "tests" / "java" / "Sites.java"
ALLOCATOR = "the-thread-that-allocates"


def sites(java, tmp, *options, work=("split", 100)):
    """All its temporary files, and tgcview's for it, are in `tmp`."""
    # OpenJ9 may show the time of an inlined method in its caller.
    openj9 = ["-Xgc:allocationSamplingGranularity=512k", "-Xjit:dontInline={Sites.burn*}"]
    quick = ["-XX:TieredStopAtLevel=1"] if java == jvms.HOTSPOT else openj9
    options = ("-Xmx64m", f"-Djava.io.tmpdir={tmp}", *quick, *options)
    return jvms.started(java, *options, work=work, source=SITES, env=os.environ | {"TMPDIR": str(tmp)})


class Watched:
    def __init__(self, source):
        self.source, self.events = source, []
        batches = (event for batch in source.batches() for event in batch.events)
        self.reader = threading.Thread(target=self.events.extend, args=(batches,))
        self.reader.start()
        wait_until(lambda: source.commands.probe("sample") and len(self.events) > 3)

    def press(self):
        assert self.source.probe("sample").result(90).error is None

    def of(self, kind):
        return [each for each in self.events if isinstance(each, kind)]

    def bytes_by(self, name_of):
        sums = Counter()
        for each in self.of(Samples):
            for stack in each.stacks:
                sums[name_of(stack.thread, [each.frames[n] for n in stack.frames])] += stack.bytes
        return +sums

    def said(self, words):
        return any(words in each.text for each in self.of(Notice))


@contextmanager
def watched(process, agent=False):
    watching = Watched(
        JvmSource(process.pid, agent=agent and "j9" in Path(f"/proc/{process.pid}/maps").read_text())
    )
    try:
        yield watching
    finally:
        watching.source.close()
        watching.reader.join()


def files_in(tmp):
    # Unlike rglob, this goes on if a folder is removed meanwhile.
    names = (name for _, folders, files in os.walk(tmp) for name in folders + files)
    return [name for name in names if name.endswith(".jfr") or name.startswith("tgcview")]


def is_sampled(process, java):
    if java == jvms.OPENJ9:
        return any("sampler" in name for name in jvms.thread_names(process.pid))
    return "tgcview" in jcmd(process, "JFR.check")


def jcmd(process, line):
    return command(identify_requested(process.pid), None, line, 60)


@jvms.each_family
def test_the_key_samples_a_split_as_it_is_and_rounds_of_it_leave_nothing(java, tmp_path):
    with (
        sites(java, tmp_path, "-Dpool=100", work=("pool", 100)) as process,
        watched(process, agent=True) as watching,
    ):
        if java == jvms.HOTSPOT:
            jcmd(process, "JFR.start name=theirs settings=none disk=false")
        for _ in range(10):
            watching.press()
        assert [each.on for each in watching.of(Sampling)] == [True, False] * 5
        assert not is_sampled(process, java)
        watching.press()
        assert watching.source.commands.probe("sample").is_on and is_sampled(process, java)
        wait_until(
            lambda: sum(s.samples for each in watching.of(Samples) for s in each.stacks if s.bytes) > 1000
        )
        watching.press()
        methods = watching.bytes_by(
            lambda thread, frames: (family_of(thread), method_of(blamed_frame(frames)))
        )
        assert methods["order-pool-thread-N", "Sites.most"] / methods.total() == pytest.approx(0.8, abs=0.1)
        assert methods[ALLOCATOR, "Sites.rest"] / methods.total() == pytest.approx(0.2, abs=0.1)
        if java == jvms.HOTSPOT:
            assert re.search(r"theirs.*\(running\)", jcmd(process, "JFR.check"))
            jcmd(process, "JFR.stop name=theirs")
        assert (files_in(tmp_path), is_sampled(process, java), process.poll()) == ([], False, None)


@jvms.each_family
def test_diagnose_names_each_fault_after_ctrl_c_and_leaves_nothing(java, tmp_path):
    with sites(java, tmp_path, work=("library", 40, "burn")) as process:
        recording = tmp_path / "seen.rec"
        with diagnosing(process.pid, "--agent", "--duration", "5m", "--record", recording) as viewer:
            wait_for_event(recording, "Sampling")
            time.sleep(2)
            viewer.send_signal(signal.SIGINT)
            report = outcome(viewer)[1]
        first = next(each for each in report["culprits"] if each["kind"] == "allocation")
        assert (first["name"], first["thread"]) == ("Sites.inLibrary", ALLOCATOR)
        assert "Sites.burn" in str(report["profile"]["cpu"]) and probe(report, "sample")["lasted_s"] > 1
        wait_until(lambda: not files_in(tmp_path) and not is_sampled(process, java))


@jvms.each_family
def test_a_killed_diagnose_leaves_nothing_although_the_jvm_is_stopped_meanwhile(java, tmp_path):
    with sites(java, tmp_path, work=("library", 40)) as process:
        with diagnosing(process.pid, "--agent", "--duration", "5m") as viewer:
            wait_until(lambda: is_sampled(process, java))
            wait_until(lambda: java == jvms.HOTSPOT or not files_in(tmp_path))
            viewer.kill()
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        process.send_signal(signal.SIGCONT)
        wait_until(lambda: not files_in(tmp_path) and not is_sampled(process, java))
        assert process.poll() is None


@jvms.each_family
def test_the_samples_up_to_the_jvms_exit_are_kept(java, tmp_path):
    with sites(java, tmp_path) as process, watched(process, agent=True) as watching:
        watching.press()
        time.sleep(1)
        process.terminate()
        watching.reader.join()
        assert watching.bytes_by(lambda thread, _: thread).most_common(1)[0][0] == ALLOCATOR
        assert process.wait() == 128 + signal.SIGTERM and not watching.said("ended early")
        wait_until(lambda: not files_in(tmp_path))


@pytest.mark.parametrize(
    ("java", "option", "cause"),
    [
        pytest.param(jvms.HOTSPOT, "-XX:-FlightRecorder", "disabled in this JVM", marks=jvms.needs_hotspot),
        pytest.param(jvms.HOTSPOT, "-XX:MaxMetaspaceSize=12m", "MiB of metaspace", marks=jvms.needs_hotspot),
        pytest.param(jvms.HOTSPOT, "-Xmx10m", "MiB of heap", marks=jvms.needs_hotspot),
        pytest.param(jvms.HOTSPOT, "-Ddisk=full", "of room in", marks=jvms.needs_hotspot),
        pytest.param(jvms.OPENJ9, "-Dagent=none", None, marks=jvms.needs_openj9),
    ],
)
def test_without_stacks_the_cause_and_the_threads_are_named(java, option, cause, tmp_path, monkeypatch):
    if "disk" in option:
        monkeypatch.setattr(flight_room, "DISK_BYTES", 1 << 60)
    with sites(java, tmp_path, option, work=("split", 20)) as process, watched(process) as watching:
        watching.press()
        time.sleep(0.3)
        watching.press()
        assert watching.bytes_by(lambda thread, frames: (thread, *frames)).most_common(1)[0][0] == (
            ALLOCATOR,
        )
        assert watching.said(cause) if cause else "The agent" in watching.of(Samples)[0].lacks
        assert files_in(tmp_path) == [] and process.poll() is None


@jvms.needs_openj9
def test_the_folder_of_a_viewer_killed_while_it_loaded_the_agent_is_removed_by_the_next(tmp_path):
    left = tmp_path / "tgcview-0123456789ab"
    left.mkdir()
    (left / "channel").touch()
    with sites(jvms.OPENJ9, tmp_path, work=("idle", 1)) as process, watched(process) as watching:
        wait_until(lambda: watching.said("a killed tgcview had left"))
        assert not left.exists()
