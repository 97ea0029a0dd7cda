"""A running Java 8: its own log is followed, and the counters add nothing to it."""

import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.corpus import ROOT
from tests.java8_logs import HEADER, rotated, young
from tests.jvms import JAVA_8, poll_until, wait_until
from tests.logs import only, written
from tests.sources.jvm.test_logs import following, lengths
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Pause
from tgcview.events.vm import VmInfo
from tgcview.sources.jvm import discovery, launch
from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher


@pytest.mark.parametrize(("template", "name"), [("gc.log", "gc.log"), ("gc-%p.log", "gc-pid777.log")])
def test_rotation_is_followed_through_the_renaming_of_the_current_file(tmp_path, template, name):
    first = written(tmp_path, f"{name}.0.current", HEADER)
    with following(tmp_path, f"-Xloggc:{template}", family="hotspot") as logs:
        assert (logs.poll(), logs.found) == ([], True)
        with first.open("a") as file:
            file.write(young(1, 2))
        events = poll_until(logs, lambda events: len(only(Pause, events)) == 2)
        assert [vm.arguments for vm in only(VmInfo, events)] == [()]
        with first.open("a") as file:
            file.write(young(3, 3))
        first.rename(tmp_path / f"{name}.0")
        written(tmp_path, f"{name}.1.current", rotated(1, 4, 5))
        assert lengths(logs, 3) == [3, 4, 5]


@pytest.mark.parametrize("own", ["-Xloggc:own.log", "-verbose:gc", "-XX:+PrintGCDetails"])
def test_run_adds_a_log_unless_it_would_replace_the_commands_own(own):
    java = launch.Java("hotspot", 8)
    assert launch.with_logging(["java", "Main"], java, Path("/t"))[1] == "-Xloggc:/t/tgcview-run.log"
    assert launch.with_logging(["java", own, "Main"], java, Path("/t")) == ["java", own, "Main"]


@pytest.mark.skipif(not JAVA_8, reason="JAVA8_HOME is not set")
def test_a_real_java_8_gives_each_pause_once_with_the_options_of_run(tmp_path):
    subprocess.run([f"{JAVA_8}c", "-d", tmp_path, ROOT / "tests/java/Survivors.java"], check=True)
    words = [JAVA_8, "-Xmx48m", "-XX:+UseParallelGC", "-XX:GCLogFileSize=8k", "-cp", str(tmp_path)]
    words = launch.with_logging([*words, "Survivors", "200", "20000"], launch.Java("hotspot", 8), tmp_path)
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: list(tmp_path.glob("*.log.*")))
            with closing(HotSpotWatcher(discovery.identify(process.pid))) as watcher:
                events = poll_until(
                    watcher, lambda events: any(p.cause == "System.gc()" for p in only(Pause, events))
                )
                counters = process.communicate("\n")[0]
                events += [*watcher.poll(), *watcher.poll()]
        finally:
            process.kill()
    count = sum(int(line.split(",")[1]) for line in counters.splitlines())
    assert (len(only(Pause, events)), only(CountedPauses, events)) == (count, [])
    assert len(list(tmp_path.glob("*.log.*"))) > 1
