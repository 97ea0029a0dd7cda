"""Against the OpenJ9 that OPENJ9_HOME names."""

import ctypes
import os
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from tests import jvms
from tests.corpus import ROOT
from tests.jvms import poll_until, wait_until
from tests.sources.jvm.openj9.mocks import facts, needs_compiler, of, remove_semaphore
from tgcview.errors import TgcviewError
from tgcview.events.gc import Pause, Quanta, Work
from tgcview.events.off_heap import DirectBuffers
from tgcview.events.trace import AllocationTrace
from tgcview.events.vm import Gap, MemorySample, Notice, Skipped, VmInfo
from tgcview.formats.stream import read_events
from tgcview.sources.jvm.discovery import identify
from tgcview.sources.jvm.openj9 import watcher
from tgcview.sources.jvm.openj9.agent import load_agent
from tgcview.sources.jvm.openj9.channel import Channel
from tgcview.sources.jvm.openj9.semaphore import open_semaphore

pytestmark = [jvms.needs_openj9, needs_compiler, pytest.mark.usefixtures("library")]
_GETVAL = 12


@pytest.fixture
def common():
    """An attach directory that only this test's JVMs share, and that any user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o1777)
        yield Path(folder)
        with suppress(OSError):
            remove_semaphore(Path(folder))


@contextmanager
def running(common, *options, **how):
    with jvms.openj9(f"-Dcom.ibm.tools.attach.directory={common}", *options, **how) as process:
        yield process, identify(process.pid)


def enough(kind, count):
    return lambda events: len(of(kind, events)) >= count


def names(categories):
    return {name for category in categories for name in (category.name, *names(category.children))}


def agent_threads(jvm):
    found = 0
    for path in Path(f"/proc/{jvm.pid}/task").glob("*/comm"):
        with suppress(OSError):
            found += path.read_text() == "tgcview agent\n"
    return found


def sockets(jvm):
    found = 0
    for path in Path(f"/proc/{jvm.pid}/fd").iterdir():
        with suppress(OSError):
            found += str(path.readlink()).startswith("socket:")
    return found


@pytest.mark.parametrize(
    "option",
    [
        *(f"-Xgcpolicy:{name}" for name in ("gencon", "optthruput", "optavgpause", "balanced", "metronome")),
        "-Xgc:concurrentScavenge",
    ],
)
def test_pauses_through_the_agent_equal_those_in_the_jvms_log(common, tmp_path, option):
    log = tmp_path / "gc.xml"
    with (
        running(common, option, "-Xmx96m", f"-Xverbosegclog:{log}", work=("explicit", 10**8, 100, 1)) as (
            process,
            jvm,
        ),
        closing(Channel(jvm, load_agent(jvm))) as channel,
    ):
        events = poll_until(channel, enough(Pause | Quanta, 20))
        before_exit = of(Pause | Quanta, read_events(log.read_bytes()))[-1].serial
        process.terminate()
        events += poll_until(channel, lambda _: channel.ended)
    streamed = of(Pause | Quanta, events)
    logged = [
        work
        for work in of(Pause | Quanta, read_events(log.read_bytes()))
        if work.serial >= streamed[0].serial
    ]
    assert facts(streamed[:1]) == facts(logged[:1]) and streamed[1:] == logged[1 : len(streamed)]
    # The JVM goes on collecting for a moment after it has unloaded its agents.
    assert streamed[-1].serial >= before_exit and not of(Gap | Skipped | Notice, events)


def test_a_jvm_with_no_flags_shows_everything_once_the_agent_is_loaded(common):
    with running(common) as (_, jvm), closing(watcher(jvm)) as watching:
        events = poll_until(watching, enough(Notice, 1))
        assert "--agent" in of(Notice, events)[0].text
        (javacore,) = of(MemorySample, watching.probe("memory"))
        watching.probe("agent")
        events = poll_until(watching, enough(Pause, 3))
        watching.probe("collect")
        poll_until(watching, lambda events: any("global" in work.cycles_ended for work in of(Work, events)))
        histogram, arrays = watching.probe("histogram")
    assert of(VmInfo, events)[0].max_heap_bytes == 32 << 20
    assert of(DirectBuffers, events)[0].time_s == of(MemorySample, events)[0].time_s
    sampled = of(MemorySample, events)[0].roots
    assert {"JRE", "Java Heap", "JIT Code Cache"} <= names(sampled) & names(javacore.roots)
    assert sampled[0].bytes_deep == pytest.approx(javacore.roots[0].bytes_deep, rel=0.25)
    assert "Churn$Order" in {row.name for row in histogram.classes} and "byte[]" in arrays.text


def test_beside_a_rotating_log_and_a_trace_each_pause_counts_once(common, tmp_path):
    options = f"-Xverbosegclog:{tmp_path}/gc.xml,200,7", f"-Xtgc:allocation,file={tmp_path}/trace"
    with running(common, *options) as (_, jvm), closing(watcher(jvm, agent=True)) as watching:
        events = poll_until(watching, enough(Pause, 30))
    logged = [
        fact for path in sorted(tmp_path.glob("gc.*")) for fact in facts(read_events(path.read_bytes()))
    ]
    assert facts(events) == logged[: len(of(Pause, events))]
    assert of(AllocationTrace, events) and of(MemorySample, events)


def test_after_100_rounds_and_a_killed_viewer_the_jvm_and_its_neighbour_are_healthy(common, library):
    viewer = f"""
import pathlib, sys
from tgcview.sources.jvm.discovery import identify
from tgcview.sources.jvm.openj9 import agent
agent.LIBRARY = pathlib.Path({str(library)!r})
connection = agent.load_agent(identify(int(sys.argv[1])))
print(flush=True)
input()
"""
    with running(common) as (process, jvm), running(common, work=("steady", 10**8, 1, 1)) as (_, neighbour):
        watcher(jvm).probe("collect")
        before = sockets(jvm), jvm.process.num_threads()
        for _ in range(100):
            with closing(watcher(jvm, agent=True)) as watching:
                poll_until(watching, enough(MemorySample, 1))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", viewer, str(jvm.pid)], cwd=ROOT, **pipes) as killed:
            assert killed.stdout.readline() and agent_threads(jvm)
            killed.kill()
        wait_until(lambda: not agent_threads(jvm) and sockets(jvm) <= before[0])
        # The JVM starts a watchdog for its locks, and collector threads, as it needs them.
        wait_until(lambda: jvm.process.num_threads() <= before[1] + 2 + os.cpu_count())
        maps = Path(f"/proc/{jvm.pid}/maps").read_text().splitlines()
        assert len({line.split()[5] for line in maps if "libtgcview" in line}) == 1
        assert ctypes.CDLL(None).semctl(open_semaphore(common / "_notifier"), 0, _GETVAL) == 0
        assert not list(common.glob("*/replyInfo*")) and not list(common.glob(".trash*"))
        with closing(watcher(jvm, agent=True)) as watching:
            poll_until(watching, enough(Pause, 2))
        assert watcher(neighbour).probe("histogram")[0].total_objects > 0
        jcmd = [Path(jvms.OPENJ9).with_name("jcmd"), f"-J-Dcom.ibm.tools.attach.directory={common}"]
        assert b"worker-0" in subprocess.check_output([*jcmd, str(neighbour.pid), "Thread.print"])
        assert process.poll() is None and "Exception" not in process.output.read_text()


def test_a_viewer_that_never_reads_holds_up_neither_the_jvm_nor_its_exit(common, tmp_path):
    log = tmp_path / "gc.xml"
    options = "-Xmn512k", f"-Xverbosegclog:{log}"
    with running(common, *options, work=("steady", 10**8, 0, 1)) as (process, jvm), load_agent(jvm):
        size = log.stat().st_size
        wait_until(lambda: log.stat().st_size > size + (4 << 20))
        process.terminate()
        assert process.wait(90) == 143


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start another user's JVM")
def test_root_can_watch_another_users_jvm(common):
    with running(common, "-Xshareclasses:none", user=65534, group=65534, cwd=common) as (_, jvm):
        assert of(MemorySample, watcher(jvm).probe("memory"))
        with closing(watcher(jvm, agent=True)) as watching:
            poll_until(watching, enough(Pause, 2))


def test_a_refusal_to_load_agents_is_explained_even_when_its_option_cannot_be_seen(common, monkeypatch):
    monkeypatch.setattr("tgcview.sources.jvm.openj9.agent.why_agent_disabled", lambda _: None)
    with running(common, "-XX:-EnableDynamicAgentLoading") as (_, jvm):
        with pytest.raises(TgcviewError, match="agent loading is disabled"):
            load_agent(jvm)
        assert watcher(jvm).probe("histogram")
