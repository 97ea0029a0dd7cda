import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests import jvms
from tests.sources.jvm.hotspot import programs
from tgcview.errors import TgcviewError
from tgcview.sources.jvm.discovery import identify
from tgcview.sources.jvm.hotspot import attach, trigger, watcher

pytestmark = programs.needs_c

VIEWER = """
import sys
from tgcview.sources.jvm.discovery import identify
from tgcview.sources.jvm.hotspot import attach
jvm, attach.START_S = identify(int(sys.argv[1])), float(sys.argv[2])
print(flush=True), input()
attach.command(jvm, None, "VM.uptime", 60)
"""


@pytest.fixture
def process(tmp_path):
    """A JVM that must dump no threads, and must be left without a trigger file."""
    with programs.pausable(tmp_path) as process:
        process.trigger = Path(f"/tmp/.attach_pid{process.pid}")
        process.socket = Path(f"/tmp/.java_pid{process.pid}")
        yield process
        jvms.wait_until(lambda: not process.trigger.exists(), 30)
        if process.socket.exists():
            # Signals are handled in turn, so the JVM exits only after any dump.
            process.terminate()
            process.wait()
        assert "thread dump" not in process.output.read_text()


def ask(process, **how):
    return attach.command(identify(process.pid), None, "VM.uptime", 60, **how)


def ask_in_vain(process, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(TgcviewError, match="long pause"):
        patch.setattr(attach, "START_S", 0)
        ask(process)


def viewers(process, count, patience_s):
    command = [sys.executable, "-c", VIEWER, str(process.pid), str(patience_s)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    started = [subprocess.Popen(command, cwd=jvms.ROOT, **pipes) for _ in range(count)]
    for viewer in started:
        viewer.stdout.readline()
    for viewer in started:
        os.write(viewer.stdin.fileno(), b"\n")
    return started


def statuses(started):
    for viewer in started:
        viewer.communicate()
    return [viewer.returncode for viewer in started]


def test_keys_in_a_long_pause_send_one_signal_and_work_afterwards(process, tmp_path, monkeypatch):
    with programs.long_pause(tmp_path):
        ask_in_vain(process, monkeypatch)
        ask_in_vain(process, monkeypatch)
    jvms.wait_until(process.socket.exists)
    assert ask(process).endswith(" s\n")


def test_the_file_outlives_viewers_that_quit_and_goes_once_the_jvm_has_seen_it(process, tmp_path):
    with programs.long_pause(tmp_path):
        assert statuses(viewers(process, 2, patience_s=0)) == [1, 1]
        assert process.trigger.exists()
    jvms.wait_until(process.socket.exists)


def test_viewers_that_ask_at_once_are_all_answered(process):
    assert statuses(viewers(process, 3, patience_s=60)) == [0, 0, 0]


def test_cancelling_ends_the_wait_and_keeps_the_file(process, tmp_path, monkeypatch):
    monkeypatch.setattr(attach, "START_S", 3600)
    with programs.long_pause(tmp_path):
        with pytest.raises(TgcviewError):
            ask(process, cancelled=process.trigger.exists)
        assert process.trigger.exists()
    jvms.wait_until(process.socket.exists)


@pytest.mark.parametrize("then", [signal.SIGCONT, signal.SIGKILL], ids=["resumed", "killed"])
def test_a_jvm_may_be_stopped_between_the_checks_and_the_signal(process, monkeypatch, then):
    send = attach._quit

    def stop_and_send(*target):
        process.send_signal(signal.SIGSTOP)
        jvms.wait_until(lambda: target[0].process.status() == "stopped")
        send(*target)

    monkeypatch.setattr(attach, "_quit", stop_and_send)
    ask_in_vain(process, monkeypatch)
    assert process.trigger.exists()
    process.send_signal(then)
    if then == signal.SIGCONT:
        jvms.wait_until(process.socket.exists)
    else:
        for file in Path("/tmp").glob(f"hsperfdata_*/{process.pid}"):
            file.unlink()


def test_the_next_viewer_removes_the_file_of_a_killed_one_but_not_too_soon(process, tmp_path, monkeypatch):
    monkeypatch.setattr(trigger.Trigger, "remove_later", lambda *_: None)
    with programs.long_pause(tmp_path):
        ask_in_vain(process, monkeypatch)
        watcher(identify(process.pid)).poll()
        assert process.trigger.exists()
    jvms.wait_until(process.socket.exists)
    watcher(identify(process.pid)).poll()
    assert not process.trigger.exists()


def test_a_socket_whose_queue_is_full_is_no_reason_to_signal(process, monkeypatch):
    ask(process)
    with ExitStack() as clients:
        # The listener waits for the first one's request, and the rest fill its queue.
        for _ in range(12):
            client = clients.enter_context(socket.socket(socket.AF_UNIX))
            client.setblocking(False)
            client.connect_ex(str(process.socket))
            time.sleep(0.02)
        ask_in_vain(process, monkeypatch)
    assert ask(process).endswith(" s\n")


def test_another_tools_signal_is_waited_for_but_not_one_for_an_earlier_jvm(process, monkeypatch):
    process.trigger.touch()
    ask_in_vain(process, monkeypatch)
    assert not process.socket.exists()
    process.trigger.chmod(0o400)
    os.utime(process.trigger, (time.time() - 600,) * 2)
    assert ask(process).endswith(" s\n")
