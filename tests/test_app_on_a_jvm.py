import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.terminal import Terminal
from tests import jvms
from tests.corpus import DATA
from tests.diagnose.running import wait_for_event
from tests.driver import dashboard, driven
from tests.jvms import needs_hotspot
from tgcview.events.commands import ProbeOffer
from tgcview.events.vm import Notice, TraceState
from tgcview.sources.jvm import source
from tgcview.sources.jvm.contract import Watcher

pytestmark = needs_hotspot
REMEDY = "Attach is disabled in this JVM, " + "so nothing can be asked of it, " * 3 + "until it is restarted."


class Stand(Watcher):
    probes = (ProbeOffer("collect", "g", "heavy", "Collect now", "Stops the JVM for a while."),)
    traceable = frozenset({"scavengerSurvivalStats"})

    def __init__(self, jvm, agent):
        super().__init__(jvm)
        self.calls = []

    def poll(self):
        return []

    def probe(self, name):
        self.calls.append(name)
        return [Notice(self.jvm.now_s(), REMEDY)]

    def set_trace(self, options):
        self.calls.append(options)
        return [TraceState(tuple(name for name, on in options.items() if on))]

    def _release(self):
        self.calls.append("close")


@pytest.fixture(scope="module")
def pid():
    with jvms.hotspot() as process:
        yield process.pid


@pytest.fixture
def stand(monkeypatch):
    monkeypatch.setattr(source, "_watcher", Stand)


@driven
async def test_a_request_states_its_cost_and_only_y_makes_it_and_its_answer_is_shown_whole(pid, stand):
    async with dashboard(pid, size=(80, 24)) as app:
        calls = app.app.session.source._watcher.calls
        await app.press("g")
        await app.until("Stops the JVM for a while.")
        await app.press("enter", "escape", "a", "enter", "y")
        await app.until(lambda: REMEDY in " ".join(app.text.split()))
        assert calls == ["collect"]
        await app.press("escape")
        assert app.app.view.notices == ()
        await app.until(lambda: "restarted." not in app.text and "1 notice" in app.text)
        await app.press("i")
        await app.until("restarted.")


@driven
async def test_a_trace_key_switches_what_can_be_switched_and_hides_the_rest(pid, stand):
    async with dashboard(pid) as app:
        calls = app.app.session.source._watcher.calls
        await app.press("2", "5", "2")
        await app.until(lambda: len(calls) == 2 and "○ logging off" in app.text)
        assert calls == [{"scavengerSurvivalStats": True}, {"scavengerSurvivalStats": False}]
        assert ("○ logging off" in app.text, "Only the view" in app.pane("numa")) == (
            True,
            True,
        )


@driven
async def test_the_picker_goes_from_a_log_to_a_jvm(pid, stand):
    async with dashboard(DATA / "gencon.xml.gz", size=(80, 24)) as app:
        first = app.app.session
        await app.press("p")
        picker = app.app.screen
        await app.until(lambda: picker._found)
        picker.lines.cursor = [jvm.pid for jvm in picker._found].index(pid)
        picker.action_choose()
        await app.until(lambda: f"{pid} Churn" in app.lines[0] and first.status.state == "ended")
        watcher = app.app.session.source._watcher
    assert watcher.calls == ["close"]


@pytest.mark.parametrize("how", ["\x03", signal.SIGTERM, signal.SIGHUP])
def test_however_the_dashboard_is_left_the_watcher_is_closed_and_heard(pid, how):
    script = """
import sys, time
from tgcview import cli, errors
from tgcview.sources.jvm import other_user, source

class Slow(other_user.OtherUserWatcher):
    def _release(self):
        time.sleep(0.3)
        raise errors.TgcviewError("closed to the end")

source._watcher = lambda jvm, agent: Slow(jvm, "watching")
cli.main()
"""
    with Terminal([sys.executable, "-c", script, str(pid)]) as terminal:
        assert terminal.read(60, until="watching")
        terminal.type(how) if isinstance(how, str) else terminal.process.send_signal(how)
        assert terminal.read(60, until="tgcview: closed to the end")
        assert terminal.process.wait(60) == (0 if isinstance(how, str) else 128 + how)


def test_when_the_terminal_is_lost_the_dashboard_ends_and_the_jvm_is_put_back(pid):
    def private_logs():
        return list(Path("/tmp").glob(f"tgcview-{pid}-*"))

    with Terminal([sys.executable, "-m", "tgcview", str(pid)]) as terminal:
        assert terminal.read(60, until="from counters")
        terminal.type("1")
        assert terminal.read(60, until="logging on") and private_logs()
        terminal.hang_up()
        assert terminal.process.wait(60) == 128 + signal.SIGHUP
    assert not private_logs()


def test_ctrl_c_ends_the_watching_of_a_report_and_the_report_is_written(pid, tmp_path):
    recording = tmp_path / "r"
    words = ["report", str(pid), "--duration", "1h", "--record", recording, "-f", "json"]
    with subprocess.Popen(
        [sys.executable, "-m", "tgcview", *words],
        stdout=subprocess.PIPE,
    ) as process:
        wait_for_event(recording, "CounterSample", 2)
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate(timeout=60)[0])["summary"]["elapsed_ms"] > 0
    assert process.returncode == 0
