import dataclasses
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests import jvms
from tests.perfdata import serial
from tests.sources.jvm.hotspot import programs
from tgcview.errors import TgcviewError
from tgcview.events.vm import ClassHistogram, MemorySample, Notice
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.discovery import identify
from tgcview.sources.jvm.hotspot import attach, watcher

SMALL = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to start another user's JVM")


@pytest.fixture
def impostor(tmp_path):
    """A process that handles SIGQUIT, taken for a JVM whose root is a folder of the test's."""
    program = "import signal, os; signal.signal(3, lambda *_: os._exit(3)); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        (tmp_path / "tmp").mkdir()
        ids = (child.pid, os.geteuid(), os.getegid())
        yield Jvm(psutil.Process(child.pid), "hotspot", *ids, tmp_path, False, (), {}, 0)
        child.communicate(b"\n")
    assert child.returncode == 0, "it was signalled"
    assert not list(tmp_path.rglob(".attach_pid*"))


@pytest.mark.parametrize("state", [None, serial(1)], ids=["no counters", "stale counters"])
def test_a_process_that_is_not_a_ready_jvm_is_never_signalled(impostor, state):
    with pytest.raises(TgcviewError, match="no signal was sent"):
        attach.command(impostor, state, "VM.uptime", 1)


@pytest.mark.parametrize(
    ("option", "message"),
    [("-Xrs", "-Xrs"), ("-XX:+ReduceSignalUsage", "-Xrs"), ("-XX:+DisableAttachMechanism", "disabled")],
)
def test_flags_that_rule_attach_out_are_named(impostor, option, message):
    with pytest.raises(TgcviewError, match=message):
        attach.command(dataclasses.replace(impostor, arguments=(option,)), None, "VM.uptime", 1)


def test_another_process_on_the_jvms_socket_is_told_nothing(impostor, monkeypatch):
    monkeypatch.chdir(impostor.path("/tmp"))
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(f".java_pid{impostor.inner_pid}")
        server.listen()
        with pytest.raises(TgcviewError, match="another process's"):
            attach.command(impostor, None, "GC.run", 1)
        with server.accept()[0] as connection:
            assert connection.recv(99) == b""


def test_a_link_in_place_of_a_containers_tmp_is_not_followed(impostor):
    impostor.path("/tmp").rename(impostor.path("/elsewhere"))
    impostor.path("/tmp").symlink_to(impostor.path("/elsewhere"))
    with pytest.raises(TgcviewError, match="through its /tmp"):
        attach.command(impostor, None, "VM.uptime", 1)


def ready(pid):
    found = watcher(identify(pid))
    found.poll()
    return found


@jvms.needs_hotspot
def test_each_action_is_answered_and_leaves_no_trace():
    with jvms.hotspot(*SMALL, "-XX:NativeMemoryTracking=summary") as process:
        found = ready(process.pid)
        assert not Path(f"/tmp/.java_pid{process.pid}").exists(), "watching alone must not attach"
        answers = {action.name: next(iter(found.probe(action.name)), None) for action in found.probes}
        found.close()
        assert not Path(f"/tmp/.attach_pid{process.pid}").exists()
        assert "thread dump" not in process.output.read_text()
    assert [type(answers[name]) for name in ("memory", "histogram", "collect")] == [
        MemorySample,
        ClassHistogram,
        Notice,
    ]
    sizes = {category.name: category.bytes_deep for category in answers["memory"].roots[0].children}
    assert 0 < sizes["Java Heap"] <= 32 << 20
    assert "byte[]" in [found.name for found in answers["histogram"].classes[:5]]


@jvms.needs_hotspot
def test_a_stopped_jvm_gets_no_signal_then_a_time_limit_and_a_dead_one_a_message():
    with jvms.hotspot(*SMALL) as process:
        jvm = identify(process.pid)

        def while_stopped(message):
            process.send_signal(signal.SIGSTOP)
            jvms.wait_until(lambda: jvm.process.status() == psutil.STATUS_STOPPED)
            with pytest.raises(TgcviewError, match=message):
                attach.command(jvm, None, "VM.uptime", 0.1)
            process.send_signal(signal.SIGCONT)
            jvms.wait_until(lambda: jvm.process.status() != psutil.STATUS_STOPPED)

        while_stopped("kill -CONT")
        with pytest.raises(TgcviewError, match="-XX:NativeMemoryTracking=summary"):
            ready(process.pid).probe("memory")
        while_stopped("did not answer")
        assert "thread dump" not in process.output.read_text()
    with pytest.raises(TgcviewError, match="exiting"):
        attach.command(jvm, None, "VM.uptime", 1)


@jvms.needs_hotspot
def test_a_jvm_with_reduced_signals_is_reached_by_its_socket_and_survives_the_loss_of_it():
    with jvms.hotspot(*SMALL, "-Xrs") as process:
        # As when the flag comes from a file: only the missing handler tells.
        jvm = dataclasses.replace(identify(process.pid), arguments=())
        assert attach.command(jvm, None, "VM.uptime", 60).endswith(" s\n")
        Path(f"/tmp/.java_pid{process.pid}").unlink()
        with pytest.raises(TgcviewError, match="no signal was sent"):
            attach.command(jvm, serial(1), "VM.uptime", 1)
        assert process.poll() is None


def test_an_unknown_action_asks_nothing_of_the_jvm(impostor, monkeypatch):
    monkeypatch.delattr(attach, "command")
    with pytest.raises(TgcviewError, match=r"no probe 'agent'.*memory, loaders, histogram, heap, collect"):
        watcher(impostor).probe("agent")


@programs.needs_c
@pytest.mark.parametrize("option", ["-Xrs", "-XX:+ReduceSignalUsage", "-XX:Flags=flags"])
def test_a_host_that_keeps_its_signals_from_the_jvm_is_not_signalled(tmp_path, option):
    (tmp_path / "flags").write_text("+ReduceSignalUsage")
    with programs.embedded(tmp_path, option, handler="BEFORE") as host:
        jvms.wait_until(Path(f"/tmp/.java_pid{host.pid}").exists)
        assert ready(host.pid).probe("histogram")[0].total_objects > 1000
        Path(f"/tmp/.java_pid{host.pid}").unlink()
        with pytest.raises(TgcviewError, match="-Xrs"):
            ready(host.pid).probe("collect")


@programs.needs_c
def test_nor_is_one_whose_jvm_has_no_counters_to_say_so(tmp_path):
    with programs.embedded(tmp_path, "-Xrs", "-XX:-UsePerfData", handler="BEFORE") as host:
        jvms.wait_until(Path(f"/tmp/.java_pid{host.pid}").exists)
        Path(f"/tmp/.java_pid{host.pid}").unlink()
        with pytest.raises(TgcviewError, match="no signal was sent"):
            ready(host.pid).probe("collect")


@programs.needs_c
def test_a_host_that_replaced_the_jvms_handler_is_not_signalled(tmp_path):
    with (
        programs.embedded(tmp_path, handler="AFTER") as host,
        pytest.raises(TgcviewError, match="StartAttachListener"),
    ):
        ready(host.pid).probe("collect")


@programs.needs_c
@pytest.mark.parametrize(("handler", "options"), [("NONE", []), ("AFTER", ["-XX:+StartAttachListener"])])
def test_a_host_is_reached_if_it_handles_no_signal_or_its_jvm_listens(tmp_path, handler, options):
    with programs.embedded(tmp_path, *options, handler=handler) as host:
        if options:
            jvms.wait_until(Path(f"/tmp/.java_pid{host.pid}").exists)
        assert ready(host.pid).probe("histogram")[0].total_objects > 1000


@jvms.needs_hotspot
def test_the_trigger_file_is_removed_on_ctrl_c(monkeypatch):
    def interrupt(*_):
        assert trigger.exists()
        raise KeyboardInterrupt

    with jvms.hotspot(*SMALL) as process:
        trigger = Path(f"/tmp/.attach_pid{process.pid}")
        monkeypatch.setattr(attach, "_quit", interrupt)
        with pytest.raises(KeyboardInterrupt):
            ready(process.pid).probe("collect")
        assert not trigger.exists()


@as_root
@jvms.needs_hotspot
def test_root_reaches_another_users_jvm():
    with jvms.hotspot(*SMALL, user=65534, group=65534, cwd="/") as process:
        assert ready(process.pid).probe("histogram")[0].total_objects > 1000


@as_root
@jvms.needs_hotspot
def test_a_jvm_with_its_own_pids_and_tmp_is_reached_from_outside():
    unshare = ["unshare", "--pid", "--mount-proc", "--kill-child"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("namespaces cannot be made here")
    # The working folder stays reachable under the new /tmp, by no path but ".".
    script = 'mount -t tmpfs tmpfs /tmp && cp ./*.class /tmp && cd /tmp && exec "$@"'
    java = [jvms.HOTSPOT, "-Xmx32m", *SMALL, "-cp", "/tmp", "Churn", *jvms.FOR_EVER]
    command = [*unshare, "sh", "-c", script, "-", *java]
    with subprocess.Popen(command, cwd=jvms.classes(), stdout=subprocess.PIPE) as outer:
        try:
            assert outer.stdout.readline() == b"ready\n"
            jvm = identify(psutil.Process(outer.pid).children()[0].pid)
            found = watcher(jvm)
            assert (jvm.inner_pid, found.poll()[0].policy) == (1, "Serial")
            assert found.probe("histogram")[0].total_objects > 1000
        finally:
            outer.kill()
