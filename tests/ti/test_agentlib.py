import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.vm.helpers import WatchedVM
from tgcview.errors import TgcviewError
from tgcview.events.gc import Pause
from tgcview.events.profile import AgentOutput
from tgcview.events.vm import Notice
from tgcview.sources import simulated
from tgcview.sources.simulated import SimulatedSource
from tgcview.ti import hooks
from tgcview.vm import SimulatedVM

AGENT = """
from tgcview.ti import ErrorCode, hooks

def fail(*_):
    print("called")
    raise ValueError("boom")

def on_load(ti, vm, options, callbacks):
    vm.hooks.register(hooks.GlobalGCEnd, lambda _: print("still here"))
    {}

def on_unload(ti, vm):
    print("unloading")
"""
FAULTS = {
    "load": "fail()",
    "listener": "vm.hooks.register(hooks.LocalGCStart, fail)",
    "listener in mid-collection": "vm.hooks.register(hooks.ObjectRename, fail)",
    "subscriber": "ti.register_record_subscriber(ti.bind_current_thread(vm), 'a', fail)",
    "trace subscriber": "vm.jvmti.register_trace_subscriber('a', fail)",
    "verbose subscriber": "vm.jvmti.register_verbose_gc_subscriber('a', fail)",
    "alarm": "vm.jvmti.register_verbose_gc_subscriber('a', lambda _: ErrorCode.RETRY, fail)",
    "callback": "vm.jvmti.set_extension_event_callback('com.ibm.CompilingStart', fail)",
}
OPTIONS = "-Xmx16m -Xtgc:"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(scope="module")
def undisturbed():
    return WatchedVM("steady", OPTIONS).run(0.05).of(Pause)


@pytest.mark.parametrize("fault", FAULTS)
def test_an_agent_that_raises_is_unloaded_with_a_notice_and_the_run_is_as_without_it(
    fault, undisturbed, capsys
):
    Path("mine.py").write_text(AGENT.format(FAULTS[fault]))
    watched = WatchedVM("steady", f"{OPTIONS} -agentlib:mine").run(0.05)
    assert watched.of(Pause) == undisturbed != []
    watched.vm.collect()
    (notice,) = watched.of(Notice)
    assert (
        notice.warning and "mine was" in notice.text and "ValueError: boom (mine.py, line 6)" in notice.text
    )
    assert capsys.readouterr().out.split() == ["called"] + ["unloading"] * (fault != "load")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def on_load(:", "SyntaxError"),
        ("import no_such_module", "no_such_module"),
        ("x = 1", "no function on_load"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("def on_load(*_): pass\ndef on_unload(*_): 1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_module_that_is_no_good_is_named_with_its_fault(source, said):
    Path("mine.py").write_text(source)
    watched = WatchedVM("steady", "-Xmx16m -agentlib:mine").run(0.01)
    watched.vm.shut_down()
    assert [said in notice.text for notice in watched.of(Notice)] == [True]


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("missing", "no missing.py"), ("mine.py", "module's name"), ("./mine", "module's name")],
)
def test_a_module_that_cannot_be_found_is_bad_usage(name, remedy):
    with pytest.raises(TgcviewError, match=remedy):
        SimulatedVM("steady", [f"-agentlib:{name}"])


def test_agents_come_from_the_current_folder_first_or_from_the_path_with_their_options(tmp_path, capsys):
    source = "import beside\ndef on_load(ti, vm, options, callbacks): print(beside.WORD, options)"
    Path("lib/agents_on_path").mkdir(parents=True)
    for path in ("select.py", "lib/agents_on_path/one.py"):
        Path(path).write_text(source)
    Path("beside.py").write_text("WORD = 'got'")
    sys.path.append(str(tmp_path / "lib"))
    SimulatedVM("steady", ["-Xmx16m", "-agentlib:select=a=1,b", "-agentlib:agents_on_path.one"]).run(0)
    assert capsys.readouterr().out == "got a=1,b\ngot \n"
    assert not hasattr(sys.modules["select"], "on_load")


def test_what_the_programs_own_listener_raises_comes_out_of_run_and_the_vm_goes_on(undisturbed):
    def fail(_):
        raise ValueError("mine")

    watched = WatchedVM("steady", OPTIONS)
    watched.vm.hooks.register(hooks.LocalGCStart, fail)
    with pytest.raises(ValueError, match="mine"):
        watched.run(0.05)
    watched.vm.hooks.unregister(hooks.LocalGCStart, fail)
    assert watched.run(0.05 - watched.vm.time_s).of(Pause) == undisturbed


def test_what_an_agent_prints_or_raises_at_the_very_end_reaches_the_viewer_as_events(capfd):
    Path("noisy.py").write_text(
        "import os, threading\n"
        "def on_load(*_):\n"
        "    os.write(1, b'{not an event\\n')\n"
        "    threading.Thread(target=threading.Event().wait).start()\n"
        "    for n in range(1000): print(n, 'x' * 9000)\n"
        "def on_unload(*_): raise ValueError('last')\n"
    )
    source = SimulatedSource("steady", ["-Xmx16m", "-agentlib:noisy"], speed=None, duration_s=0.05)
    events = [event for batch in source.batches() for event in batch.events]
    output = [event for event in events if isinstance(event, AgentOutput)][-1]
    assert output.lines[-1] == "ValueError: last" and output.total_lines > 1000
    assert sum(map(len, output.lines)) <= 200 * 500
    assert any(isinstance(event, Notice) and "noisy was unloaded" in event.text for event in events)
    assert any(isinstance(event, Pause) for event in events) and capfd.readouterr() == ("", "")


def quit_early(agent, *options):
    Path("mine.py").write_text(agent)
    source = SimulatedSource("steady", ["-Xmx16m", "-agentlib:mine", *options], speed=None)
    with closing(source.batches()) as batches:
        next(batch for batch in batches if isinstance(batch.events[-1], Pause))
    return source.closing_message


def test_quitting_unloads_agents_ends_the_log_and_passes_on_their_last_words(monkeypatch):
    monkeypatch.setattr(simulated, "STOP_S", 60)
    words = quit_early(
        "import sys\n"
        "def on_load(*_): print('earlier')\n"
        "def on_unload(*_): sys.stdout.buffer.write(b'bye\\n'); print('password=x1', end='')\n",
        *("-Xverbosegclog:gc.xml", "-Xdump:java:events=vmstop,file=core"),
    )
    assert words == "bye\npassword=***"
    assert Path("gc.xml").read_text().rstrip().endswith("</verbosegc>") and Path("core").exists()


def test_quitting_kills_a_vm_whose_agent_hangs(monkeypatch):
    monkeypatch.setattr(simulated, "STOP_S", 0.2)
    words = quit_early("import time\ndef on_load(*_): pass\ndef on_unload(*_): time.sleep(600)")
    assert words == "The simulated VM had not shut down after 0.2 s, and was killed."


def test_the_viewer_passes_on_the_vms_refusal_word_for_word():
    with pytest.raises(TgcviewError, match=r"^-agentlib:missing: there is no missing\.py"):
        list(SimulatedSource("steady", ["-agentlib:missing"]).batches())
