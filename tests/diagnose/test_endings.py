"""However a diagnosis ends, there is a report, and nothing stays behind."""

import os
import signal
from pathlib import Path

import pytest

import tgcview
from benchmarks.terminal import Terminal
from tests import jvms
from tests.diagnose.running import DEPOT, DIAGNOSE, diagnosing, outcome, probe, wait_for_event

SMALL = {"work": ["transfer"], "source": DEPOT}


@pytest.fixture
def tmp(tmp_path):
    """For the JVM's TMPDIR, which holds OpenJ9's javacores."""
    (tmp_path / "tmp").mkdir()
    return tmp_path / "tmp"


def started(java, tmp, *options, **how):
    return jvms.started(java, *options, env={**os.environ, "TMPDIR": str(tmp)}, **SMALL | how)


def left_behind(jvm, tmp):
    patterns = ("tgcview*", "javacore*", f".attach_pid{jvm.pid}")
    found = [path for folder in (tmp, jvm.output.parent) for each in patterns for path in folder.glob(each)]
    return found + list(Path("/tmp").glob(f".attach_pid{jvm.pid}"))


@jvms.each_family
def test_a_signal_or_the_jvms_exit_gives_the_culprits_so_far(java, tmp, tmp_path):
    with started(java, tmp) as jvm:
        for name, end, status, reason in [
            ("int", lambda process: process.send_signal(signal.SIGINT), 1, "interrupted"),
            ("term", lambda process: process.terminate(), 143, "interrupted"),
            ("exit", lambda _: jvm.terminate(), 1, "exited"),
        ]:
            recording = tmp_path / f"{name}.rec"
            with diagnosing(
                jvm.pid, "--duration", "1h", "--record", recording, "--fail-on", "critical"
            ) as process:
                wait_for_event(recording, "ThreadDump")
                end(process)
                got, report, errors = outcome(process)
            assert (got, report["culprits"][0]["name"]) == (status, "forklift-0, forklift-1")
            assert reason in report["diagnosis"]["cut_short"] and "ended early" in errors
            assert left_behind(jvm, tmp) == []
            replayed = " ".join(tgcview.report(recording).split())
            assert "ended early" in replayed and replayed.index("Culprits") < replayed.index("Summary")


@jvms.each_family
def test_a_stopped_jvm_is_reported_as_unseen_and_passes_no_gate(java, tmp):
    with started(java, tmp) as jvm:
        jvm.send_signal(signal.SIGSTOP)
        try:
            with diagnosing(jvm.pid, "--duration", "1s", "--fail-on", "warning") as process:
                status, report, errors = outcome(process)
        finally:
            jvm.send_signal(signal.SIGCONT)
        threads = probe(report, "threads")
        assert (status, threads["taken"], left_behind(jvm, tmp)) == (2, 0, [])
        assert f"kill -CONT {jvm.pid}" in threads["problem"] and "would have added the stacks" in errors
        assert "answered no probe" in errors and "Full thread dump" not in jvm.output.read_text()


@jvms.needs_hotspot
def test_a_jvm_that_cannot_reach_a_safepoint_still_has_its_busy_thread_named(tmp):
    options = ("-XX:+UseSerialGC", "-XX:-UseCountedLoopSafepoints", "-XX:-TieredCompilation", "-Xbatch")
    with started(jvms.HOTSPOT, tmp, *options, work=["no-safepoint"]) as jvm:
        with diagnosing(jvm.pid, "--duration", "1s") as process:
            status, report, _ = outcome(process)
        jvm.kill()
        jvm.wait()
        jvms.wait_until(lambda: not left_behind(jvm, tmp))
    for name in (f".java_pid{jvm.pid}", f"hsperfdata_*/{jvm.pid}"):
        for path in Path("/tmp").glob(name):
            path.unlink()
    assert status == 0 and "hung" in probe(report, "threads")["problem"]
    assert report["threads"]["top"][0]["name"] == "checksum"


@jvms.needs_hotspot
def test_a_jvm_without_attach_is_watched_and_the_report_says_what_is_missing(tmp):
    with (
        started(jvms.HOTSPOT, tmp, "-XX:+DisableAttachMechanism") as jvm,
        diagnosing(jvm.pid, "--duration", "1s") as process,
    ):
        _, report, _ = outcome(process)
    assert "DisableAttachMechanism" in probe(report, "threads")["problem"] and report["threads"]["count"] > 20


@jvms.needs_openj9
@pytest.mark.parametrize(("typed", "said"), [("\n", "It was declined"), ("y\n", "load the agent, once")])
def test_the_agent_is_loaded_only_on_a_y_after_its_cost(tmp, typed, said):
    with (
        started(jvms.OPENJ9, tmp) as jvm,
        Terminal([*DIAGNOSE, str(jvm.pid), "--duration", "1s"]) as terminal,
    ):
        assert terminal.read(60, until="Load the agent? [y/N]") and b"stays in the JVM" in terminal.output
        assert "tgcview" not in Path(f"/proc/{jvm.pid}/maps").read_text().replace(str(tmp), "")
        # The heavy probes ask next.
        terminal.type(typed + "n\n" * 3)
        terminal.read(60)
        assert said in " ".join(terminal.output.decode().split()) and b"Diagnosing" in terminal.output
        assert (terminal.process.wait(), left_behind(jvm, tmp)) == (0, [])


@jvms.needs_openj9
@pytest.mark.parametrize(
    ("options", "expected"), [((), "no GC log"), (("-Xverbosegclog:gc.xml",), "samples of the CPU")]
)
def test_yes_does_not_allow_the_agent_and_the_report_says_what_it_would_add(tmp, options, expected):
    with (
        started(jvms.OPENJ9, tmp, *options) as jvm,
        diagnosing(jvm.pid, "--duration", "1s", "--yes") as process,
    ):
        agent = probe(outcome(process)[1], "agent")
    assert "--agent allows it" in agent["problem"] and expected in agent["adds"]
