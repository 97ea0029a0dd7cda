import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import jvms
from tests.corpus import ROOT
from tests.jvms import wait_until
from tests.sources.jvm.openj9.mocks import of
from tgcview.errors import TgcviewError
from tgcview.events.vm import ClassCount, Incident, MemorySample, Notice
from tgcview.sources.jvm.openj9 import agent, attach, handshake, watcher
from tgcview.sources.jvm.openj9.properties import parse_properties

TEXT = st.text("a u0\\=:#!\n\r\t\f\0\x85é€😀", min_size=1)


@given(st.dictionaries(TEXT, TEXT, max_size=3))
def test_properties_come_back_as_java_stored_them(values):
    def escaped(text):
        data = text.encode("utf-16-be")
        units = (chr(int.from_bytes(data[at : at + 2])) for at in range(0, len(data), 2))
        short = {"\n": r"\n", "\t": r"\t", "\r": r"\r", "\f": r"\f"} | {c: "\\" + c for c in "\\=:#! "}
        return "".join(short.get(c) or (c if " " < c <= "~" else f"\\u{ord(c):04X}") for c in units)

    text = "#a=comment\n" + "".join(f"{escaped(key)}={escaped(value)}\n" for key, value in values.items())
    assert parse_properties(text.encode()) == values


def test_watching_passively_never_wakes_the_jvm_and_says_what_to_press(start, monkeypatch):
    monkeypatch.setattr(agent, "LIBRARY", ROOT / "README.md")
    target = start()
    watching = watcher(target.jvm)
    (notice,) = of(Notice, watching.poll() + watching.poll())
    assert "no GC log" in notice.text and "Press A" in notice.text and "--agent" in notice.text
    assert [offer.name for offer in watching.probes] == [
        "agent",
        "threads",
        "sample",
        "memory",
        "loaders",
        "histogram",
        "heap",
        "collect",
    ]
    assert target("wakings") == []


def test_an_unknown_action_does_not_wake_the_jvm(start):
    target = start()
    with pytest.raises(TgcviewError, match=r"no probe 'dump'.*agent, .*memory"):
        watcher(target.jvm).probe("dump")
    assert target("wakings") == []


def test_a_collection_is_requested_and_the_jvm_beside_it_only_stirs(start):
    target, other = start(), start()
    watcher(target.jvm).probe("collect")
    assert target("commands") == ["ATTACH_DIAGNOSTICS:GC.run", "ATTACH_DETACH"]
    assert other("commands") == [] and len(other("wakings")) <= len(handshake.ROUNDS_S)
    target.assert_tidy()


def test_a_histogram_forces_no_collection_and_gives_no_size_for_arrays(start):
    target = start()
    histogram, notice = watcher(target.jvm).probe("histogram")
    assert histogram.classes == (ClassCount("café.Order", 20, 480),)
    assert (histogram.total_objects, histogram.total_bytes) == (20, 480) and "300 long[]" in notice.text
    assert target("commands")[0].endswith("GC.class_histogram,all")


@pytest.mark.parametrize("mode", ["as asked", "elsewhere", "old"])
def test_a_javacore_gives_memory_categories_and_is_removed(start, mode):
    target = start()
    target(f"mode.add({mode!r})")
    events = watcher(target.jvm).probe("memory")
    assert of(MemorySample, events)[0].roots[0].name == "JRE" and not of(Incident, events)
    assert not list(target.folder.rglob("tgcview-*"))
    target.assert_tidy()


@pytest.mark.parametrize(
    ("mode", "message"),
    [
        ("full", "no whole memory categories"),
        ("refuse", "refused Dump.java: Dumps are locked"),
        ("hang up", "hung up before it answered"),
    ],
)
def test_a_command_that_fails_says_why_and_leaves_nothing(start, mode, message):
    target = start()
    target(f"mode.add({mode!r})")
    with pytest.raises(TgcviewError, match=message):
        watcher(target.jvm).probe("memory")
    target.assert_tidy()


def test_a_connection_with_the_wrong_key_is_passed_over(start):
    target = start()
    target("mode.add('stranger')")
    watcher(target.jvm).probe("collect")
    assert "ATTACH_DIAGNOSTICS:GC.run" in target("commands")


def test_a_jvm_that_never_wakes_times_out_and_its_posts_are_withdrawn(start, monkeypatch):
    monkeypatch.setattr(handshake, "ROUNDS_S", (0.05, 0.05))
    target = start(deaf=True)
    with pytest.raises(TgcviewError, match="did not answer"):
        watcher(target.jvm).probe("collect")
    target.assert_tidy()


@pytest.mark.parametrize("how", ["ctrl-c", "quit"])
def test_giving_up_in_mid_attach_cleans_up(start, monkeypatch, how):
    monkeypatch.setattr(handshake, "ROUNDS_S", (90,))
    target = start(deaf=True)
    watching, main = watcher(target.jvm), threading.get_ident()

    def give_up():
        wait_until(lambda: target("posts()") == 1)
        assert not target(f"free({str(target.common / '_attachlock')!r})")
        watching.cancel() if how == "quit" else signal.pthread_kill(main, signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Thread(target=give_up).start()
    with pytest.raises(TgcviewError if how == "quit" else KeyboardInterrupt):
        watching.probe("collect")
    signal.signal(signal.SIGUSR1, before)
    target.assert_tidy()


def test_a_killed_viewer_leaves_no_post_and_takes_none_of_anothers(start):
    target = start(deaf=True)
    script = f"""
import os, pathlib
from tgcview.sources.jvm.openj9.semaphore import _apply, open_semaphore, posted
semaphore = open_semaphore(pathlib.Path({str(target.common / "_notifier")!r}))
with posted(semaphore, 2):
    _apply(semaphore, (-2, 0))  # Two JVMs take theirs.
_apply(semaphore, (1, 0))  # Another tool posts.
with posted(semaphore, 5):
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == -9
    assert target("posts()") == 1


def test_a_reply_file_left_by_a_killed_tool_is_replaced(start):
    target = start()
    (target.own / "replyInfo").write_text("old\n")
    watcher(target.jvm).probe("collect")
    target.assert_tidy()


def test_a_lock_that_another_tool_holds_is_waited_for_and_never_broken(start, monkeypatch):
    monkeypatch.setattr(handshake, "LOCK_S", 0.05)
    target = start()
    target(f"hold({str(target.common / '_attachlock')!r})")
    with pytest.raises(TgcviewError, match="Another tool"):
        watcher(target.jvm).probe("collect")
    assert target("wakings") == [] and (target.common / "_attachlock").exists()


def test_a_jvm_with_an_attach_id_of_its_own_is_found_by_its_pid(start):
    target = start()
    target("globals().update(own=own.rename(common / 'orders'))")
    watcher(target.jvm).probe("collect")
    assert target("commands")


def test_two_jvms_that_claim_one_pid_are_not_guessed_between(start):
    target, other = start(), start()
    (other.own / "attachInfo").write_text(f"processId={target.jvm.pid}\n")
    with pytest.raises(TgcviewError, match="Several JVMs"):
        watcher(target.jvm).probe("collect")


def test_with_attach_disabled_nothing_is_offered_and_the_option_is_named(start):
    watching = watcher(start("-Dcom.ibm.tools.attach.enable=no").jvm)
    assert not watching.probes
    assert "-Dcom.ibm.tools.attach.enable=no" in of(Notice, watching.poll())[0].text


def test_another_users_jvm_is_refused(start, monkeypatch):
    jvm = replace(start().jvm, uid=4242)
    monkeypatch.setattr(os, "geteuid", lambda: 4243)
    with pytest.raises(TgcviewError, match="another user"):
        watcher(jvm).probe("collect")


def test_a_jvm_that_is_unadvertised_stopped_or_gone_is_told_apart(start):
    target = start()
    watching = watcher(target.jvm)
    (target.own / "attachInfo").unlink()
    with pytest.raises(TgcviewError, match="does not offer attach"):
        watching.probe("collect")
    target.jvm.process.suspend()
    wait_until(lambda: target.jvm.process.status() == "stopped")
    with pytest.raises(TgcviewError, match="kill -CONT"):
        watching.probe("collect")
    target.end()
    with pytest.raises(TgcviewError, match="has exited"):
        watching.probe("collect")


def test_the_folder_of_an_unanswered_javacore_stays_private_until_the_jvm_is_done_with_it(start, monkeypatch):
    monkeypatch.setattr(attach, "REPLY_S", 0.1)
    monkeypatch.setattr(attach, "_LATE_REPLY_S", 0)
    target = start()
    target("mode.add('mute')")
    with pytest.raises(TgcviewError, match="has not finished"):
        watcher(target.jvm).probe("threads")
    (folder,) = (target.folder / "tmp").iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    (folder / "late.txt").touch()
    target.child.kill()
    jvms.wait_until(lambda: not folder.exists())
