import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest

from tests import jvms
from tests.jvms import each_family, needs_hotspot, wait_until
from tgcview.errors import TgcviewError
from tgcview.events.vm import Notice
from tgcview.session.session import Session
from tgcview.sources.jvm import discovery, source
from tgcview.sources.jvm.contract import Watcher
from tgcview.sources.jvm.source import JvmSource

CONTAINER = (
    "unshare",
    "--user",
    "--map-root-user",
    "--pid",
    "--ipc",
    "--fork",
    "--kill-child",
    "--mount-proc",
)


@contextmanager
def watching(pid):
    with closing(Session(JvmSource(pid))) as session:
        session.start()
        yield session


def notices(session):
    return " ".join(notice.text for notice in session.snapshot().readings_of(Notice))


def logging_to(java, path):
    return f"-Xlog:gc*:file={path}" if java == jvms.HOTSPOT else f"-Xverbosegclog:{path}"


@pytest.fixture(scope="module")
def pid():
    with jvms.hotspot("-Ddb.password=hunter2", work=(*jvms.FOR_EVER, "--token", "hunter2")) as process:
        yield process.pid


class Stand(Watcher):
    """Its command lasts until it is cancelled."""

    def __init__(self):
        super().__init__(None)
        self.calls, self.cancelled = [], threading.Event()

    def poll(self):
        return []

    def probe(self, name):
        self.calls.append(name)
        if name == "fail":
            raise TgcviewError("Attach is disabled.")
        self.cancelled.wait(60)
        return []

    def cancel(self):
        self.cancelled.set()

    def close(self):
        self._release()

    def _release(self):
        self.calls.append("close")
        raise TgcviewError("Could not put it back.")


@pytest.fixture
def stand(monkeypatch):
    monkeypatch.setattr(source, "_watcher", lambda *_: watcher)
    watcher = Stand()
    return watcher


@pytest.mark.parametrize("number", [0, 2**22 + 1, 10**19])
def test_a_pid_that_is_not_there_is_named(number):
    with pytest.raises(TgcviewError, match=f"no process {number}. .* tgcview ps"):
        JvmSource(number)


def test_a_process_that_is_only_called_java_is_refused_and_not_signalled(tmp_path):
    (tmp_path / "java").symlink_to(sys.executable)
    with subprocess.Popen([tmp_path / "java", "-c", "input()"], stdin=subprocess.PIPE) as process:
        with pytest.raises(TgcviewError, match=r"\(java\) is not a JVM"):
            JvmSource(process.pid)
        process.communicate(b"\n")
    assert process.returncode == 0


@needs_hotspot
def test_the_id_of_a_thread_leads_to_its_process(pid):
    with pytest.raises(TgcviewError, match=f"Try: tgcview {pid}"):
        JvmSource(psutil.Process(pid).threads()[1].id)


@needs_hotspot
def test_the_pid_of_a_start_script_leads_to_its_jvm(pid):
    with pytest.raises(TgcviewError, match=r"started one\. Try: tgcview"):
        JvmSource(os.getpid())


@needs_hotspot
def test_a_jvm_dates_from_when_its_start_script_became_it():
    before = time.time()
    with jvms.hotspot(prefix=("sh", "-c", 'sleep 1; exec "$@"', "sh")) as process:
        jvm = discovery.identify(process.pid)
        assert before + 0.9 < jvm.started_s - jvm.utc_offset_s < time.time()


@needs_hotspot
def test_ps_lists_a_jvm_with_its_secrets_masked(pid):
    def ps(*words):
        return subprocess.check_output([sys.executable, "-m", "tgcview", "ps", *words], text=True)

    (found,) = (jvm for jvm in json.loads(ps("--format", "json"))["jvms"] if jvm["pid"] == pid)
    assert (found["family"], found["main"], found["max_heap_bytes"]) == ("hotspot", "Churn", 32 << 20)
    assert found["rss_bytes"] == pytest.approx(psutil.Process(pid).memory_info().rss, rel=0.5)
    (row,) = (line for line in ps().splitlines() if line.split()[0] == str(pid))
    assert row.endswith("32 MiB  Churn *** --token ***")


@needs_hotspot
def test_a_watch_of_a_set_length_ends_with_the_process_measured_and_no_secret(pid):
    session = Session(JvmSource(pid, live=False, duration_s=0.5))
    session.run()
    snapshot = session.snapshot()
    assert snapshot.process[-1].virtual_bytes == pytest.approx(psutil.Process(pid).memory_info().vms, rel=0.1)
    assert "-Ddb.password=***" in snapshot.vm.arguments and "hunter2" not in repr(snapshot)


@needs_hotspot
def test_a_failed_request_is_a_notice_and_closing_cancels_the_next_and_drops_the_rest(pid, stand):
    with watching(pid) as session:
        for name in ("fail", "slow", "never"):
            session.source.probe(name)
        wait_until(lambda: "slow" in stand.calls and "Attach is disabled." in notices(session))
    assert (session.source.closing_message, stand.calls) == (
        "Could not put it back.",
        ["fail", "slow", "close"],
    )


@needs_hotspot
def test_a_stopped_jvm_is_named_and_is_asked_nothing(pid, stand):
    with watching(pid) as session:
        os.kill(pid, signal.SIGSTOP)
        try:
            wait_until(lambda: f"kill -CONT {pid}" in notices(session))
            session.source.probe("fail")
            wait_until(lambda: notices(session).count("kill -CONT") == 2)
        finally:
            os.kill(pid, signal.SIGCONT)
        wait_until(lambda: "running again" in notices(session))
        assert stand.calls == []


@needs_hotspot
def test_another_users_jvm_shows_its_process_and_names_the_user_to_be(pid, monkeypatch):
    def denied(_):
        raise PermissionError

    monkeypatch.setattr(discovery, "_by_library", denied)
    monkeypatch.setattr(os, "geteuid", lambda: 54321)
    with watching(pid) as session:
        wait_until(lambda: session.snapshot().process)
        assert re.search(rf"sudo (-u \S+ )?tgcview {pid}", notices(session))
        assert (session.snapshot().vm.family, session.source.commands.probes) == ("hotspot", ())


@each_family
def test_every_pause_of_a_jvm_that_exits_is_kept(java, tmp_path):
    with (
        jvms.started(java, logging_to(java, tmp_path / "gc.log")) as process,
        watching(process.pid) as session,
    ):
        wait_until(lambda: (session.snapshot().overall.pause_count or 0) > 1)
        process.terminate()
        wait_until(lambda: session.status.state != "running")
        assert (session.status.state, "has exited" in notices(session)) == ("ended", True)
        lines = (tmp_path / "gc.log").read_text().splitlines()
        logged = sum(
            "<exclusive-end" in line or (") Pause " in line and line.endswith("ms")) for line in lines
        )
        assert session.snapshot().overall.pause_count == logged


@each_family
def test_a_jvm_in_a_container_is_watched_from_the_host_through_its_root(java, tmp_path):
    prefix = (*CONTAINER, "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(tmp_path))
    if subprocess.run(["env", *prefix, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no namespaces")
    options = (
        "-XX:-UsePerfData",
        "-Dcom.ibm.tools.attach.enable=no",
        logging_to(java, tmp_path / "gc-%p.log"),
    )
    with jvms.started(java, *options, prefix=prefix) as outer:
        (inner,) = psutil.Process(outer.pid).children()
        with watching(inner.pid) as session:
            jvm = session.source.jvm
            assert (jvm.foreign, jvm.inner_pid, jvm.root) == (True, 1, Path(f"/proc/{inner.pid}/root"))
            wait_until(lambda: session.snapshot().overall.pause_count)
            assert list(tmp_path.iterdir()) == []
        inner.terminate()


@pytest.mark.parametrize(
    ("mapped", "root"), [("/jail/jre/libjvm.so", "/jail"), ("/jre/libjvm.so", "/"), ("/jre/libjvm.so", "/j")]
)
def test_the_library_of_a_jvm_in_a_chroot_is_named_as_the_jvm_sees_it(mapped, root):
    assert str(discovery.path_inside(Path(mapped), Path(root))) == "/jre/libjvm.so"
