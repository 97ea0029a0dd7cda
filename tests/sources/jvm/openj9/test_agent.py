import re
import socket
import struct
import subprocess
from contextlib import ExitStack, closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import jvms
from tests.corpus import DATA, read
from tests.jvms import poll_until, wait_until
from tests.sources.jvm.openj9.mocks import HEADER, STANZAS, facts, facts_in, needs_compiler, of
from tgcview.errors import TgcviewError
from tgcview.events.gc import Pause, Quanta
from tgcview.events.vm import Gap, MemoryCategory, MemorySample, Notice, Skipped, VmInfo
from tgcview.formats.stream import read_events
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.openj9 import agent, watcher
from tgcview.sources.jvm.openj9.channel import Channel
from tgcview.sources.jvm.openj9.merge import Merger

pytestmark = needs_compiler


def loaded(target):
    watching = watcher(target.jvm)
    watching.probe("agent")
    return closing(watching)


def until_pauses(watching, count):
    return poll_until(watching, lambda events: len(of(Pause, events)) >= count)


def resources(target):
    return target.jvm.process.num_threads(), target.jvm.process.num_fds()


def test_the_agent_streams_pauses_memory_and_the_heaps_limit(hosting):
    target = hosting()
    with closing(watcher(target.jvm, agent=True)) as watching:
        events = poll_until(watching, lambda events: of(MemorySample, events))
        target.report(STANZAS[:30])
        events += until_pauses(watching, 30)
        assert [offer.name for offer in watching.probes] == [
            "threads",
            "sample",
            "loaders",
            "histogram",
            "heap",
            "collect",
        ]
    assert facts(events) == facts_in(STANZAS[:30])
    assert of(Pause, events)[0].interval_ms is None and of(Pause, events)[1].interval_ms
    assert of(VmInfo, events)[1].max_heap_bytes == 96 << 20
    heap = MemoryCategory("Java Heap", 500, 500, 5)
    assert of(MemorySample, events)[0].roots == (
        MemoryCategory("JRE", 700, 0, 7, (MemoryCategory("VM", 700, 200, 7, (heap,)),)),
    )
    assert not of(Gap | Skipped, events) and not any(notice.warning for notice in of(Notice, events))
    assert "mode 700" in target("commands")
    target.assert_tidy()


def test_the_ring_wraps_without_loss(hosting):
    target, stanzas = hosting(), STANZAS[:100]
    with closing(Channel(target.jvm, agent.load_agent(target.jvm))) as channel:
        for _ in range((5 << 20) // len(b"".join(stanzas)) // 4 + 1):
            target.report(stanzas, 4)
            assert facts(until_pauses(channel, 400)) == facts_in(stanzas) * 4


def test_a_stalled_viewer_never_holds_the_vm_and_is_told_exactly_what_was_dropped(hosting):
    target, record = hosting(), b"x" * 1023 + b"\n"
    with agent.load_agent(target.jvm) as connection, connection.makefile("rb") as stream:
        target.report([record], 8000)
        connection.settimeout(90)
        kept = dropped = 0
        while kept / len(record) + dropped < 8000:
            kind, length = struct.unpack("=cI", stream.read(5))
            body = stream.read(length)
            kept += length * (kind == b"G")
            dropped += int(body) if kind == b"D" else 0
    assert dropped > 5000 and kept == (8000 - dropped) * len(record)


def test_after_a_stall_the_user_is_told_and_only_whole_pauses_count(hosting):
    target = hosting()
    with loaded(target) as watching:
        target.report([*STANZAS[:3], STANZAS[3][:400], b"\n" + b"x" * (3 << 20) + b"\n"])
        events = poll_until(watching, lambda events: any("dropped 1 " in n.text for n in of(Notice, events)))
        target.report([STANZAS[5].partition(b"\n")[2], *STANZAS[6:9]])
        events += until_pauses(watching, 3)
    assert facts(events) == facts_in(STANZAS[:3] + STANZAS[6:9])
    assert [type(event) for event in of(Pause | Gap, events)] == [Pause] * 3 + [Gap] + [Pause] * 3


def test_viewers_come_and_go_and_leave_no_thread_descriptor_or_second_copy(hosting):
    target = hosting()
    before = resources(target)
    for _ in range(20):
        with agent.load_agent(target.jvm):
            target.report(STANZAS[:2])
        # The agent writes to a socket that has just been closed.
        target.report(STANZAS[:2])
    wait_until(lambda: resources(target) == before)
    names = ("subscriptions", "environments", "blocks")
    assert target(f"[counter(name).value for name in {names}], len(agents)") == [[1, 1, 0], 1]
    with loaded(target) as watching:
        target.report(STANZAS[2:4])
        assert facts(until_pauses(watching, 2)) == facts_in(STANZAS[2:4])


def test_four_viewers_each_get_everything_and_a_fifth_is_refused(hosting):
    target = hosting()
    with ExitStack() as stack:
        viewers = [stack.enter_context(loaded(target)) for _ in range(4)]
        with pytest.raises(TgcviewError, match="four viewers"):
            agent.load_agent(target.jvm)
        target.report(STANZAS[:5])
        assert [facts(until_pauses(viewer, 5)) for viewer in viewers] == [facts_in(STANZAS[:5])] * 4


def test_at_exit_the_last_pauses_are_sent_and_a_stalled_viewer_is_not_waited_for(hosting):
    target = hosting()
    with agent.load_agent(target.jvm):
        target.report([b"x" * 1023 + b"\n"], 3000)
        with loaded(target) as watching:
            (last := target.folder / "last").write_bytes(b"".join(STANZAS[:5]))
            print(f"report({str(last)!r}), unload(), os._exit(0)", file=target.child.stdin, flush=True)
            assert target.child.wait(90) == 0
            assert facts(until_pauses(watching, 5)) == facts_in(STANZAS[:5])


def test_a_vm_without_the_extensions_is_declined_and_left_as_it_was(hosting):
    target = hosting()
    target("setattr(counter('with_extensions'), 'value', 0)")
    before = resources(target)
    (notice,) = of(Notice, watcher(target.jvm, agent=True).poll())
    assert "lacks OpenJ9's extensions" in notice.text and "-Xverbosegclog" in notice.text
    assert target("[counter(name).value for name in ('subscriptions', 'environments', 'blocks')]") == [0] * 3
    wait_until(lambda: resources(target) == before)
    target.assert_tidy()


@jvms.needs_hotspot
def test_hotspot_is_declined_and_runs_on(library, tmp_path):
    with jvms.hotspot() as process:
        command = ["jcmd", str(process.pid), "JVMTI.agent_load", library, tmp_path]
        assert "return code: 101" in subprocess.run(command, capture_output=True, text=True).stdout
        assert process.poll() is None


def test_with_agent_loading_disabled_the_rest_is_still_offered(hosting):
    target = hosting("-XX:-EnableDynamicAgentLoading")
    watching = watcher(target.jvm, agent=True)
    assert "without -XX:-EnableDynamicAgentLoading" in of(Notice, watching.poll())[0].text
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


def test_beside_the_jvms_own_log_each_pause_counts_once(hosting, tmp_path):
    (log := tmp_path / "gc.xml").write_bytes(HEADER + b"".join(STANZAS[:10]))
    target = hosting(f"-Xverbosegclog:{log}")
    with loaded(target) as watching, log.open("ab", buffering=0) as file:
        file.write(b"".join(STANZAS[10:20]))
        # The log then stalls, as it does when it is buffered or its disk is full.
        target.report(STANZAS[10:30])
        events = until_pauses(watching, 30)
        file.write(b"".join(STANZAS[20:35]))
        events += until_pauses(watching, 5)
    assert facts(events) == facts_in(STANZAS[:35]) and not of(Gap, events)


@given(st.integers(0, 9), st.lists(st.sampled_from(["log", "agent", "release"]), max_size=60))
def test_whatever_the_order_no_pause_counts_twice_and_none_is_missed_without_a_gap(loaded_at, steps):
    merger, events, logged, streamed = Merger(), [], 0, loaded_at
    for step in steps:
        if step == "log":
            events += merger.from_log([Pause(logged := logged + 1, serial=logged)])
        elif step == "agent":
            merger.from_agent([Pause(streamed := streamed + 1, serial=streamed)], 0)
        else:
            events += merger.release(0)
    events += merger.release(0)
    serials = [pause.serial for pause in of(Pause, events)]
    assert serials == sorted(set(serials)) and set(serials) >= set(range(loaded_at + 1, streamed + 1))
    for earlier, later in zip(events, events[1:], strict=False):  # noqa: RUF007
        assert Gap() in (earlier, later) or later.serial == earlier.serial + 1


def through_a_channel(*pieces):
    ours, theirs = socket.socketpair()
    jvm = Jvm(None, "openj9", 1, 0, 0, None, False, (), {}, 0)
    with theirs, closing(Channel(jvm, ours)) as channel:
        return [event for piece in pieces for event in theirs.sendall(piece) or channel.poll()]


def frame(kind, body):
    return struct.pack("=cI", kind, len(body)) + body


@settings(max_examples=25, deadline=None)
@given(st.integers(1, len(STANZAS[0])), st.integers(7, 3000), st.integers(50, 3000))
def test_a_stream_may_begin_in_mid_pause_and_be_cut_anywhere(skip, frame_bytes, read_bytes):
    text = b"".join(STANZAS[:3])[skip:]
    data = b"".join(frame(b"G", text[at : at + frame_bytes]) for at in range(0, len(text), frame_bytes))
    events = through_a_channel(*(data[at : at + read_bytes] for at in range(0, len(data), read_bytes)))
    assert facts(events) == facts_in(STANZAS[1:3]) and len(events) == 2


def test_idle_time_counts_as_watched_but_the_inside_of_a_long_pause_does_not():
    (pause,) = of(Pause, read_events(STANZAS[0]))
    start, rest = STANZAS[0][:300], STANZAS[0][300:]

    def at(kind, seconds, more):
        return frame(kind, b"%d%s" % ((pause.time_s + seconds) * 1000, more))

    data = (
        at(b"H", -10, b" 0"),
        frame(b"G", start),
        at(b"M", 20, b"\n"),
        frame(b"G", rest),
        at(b"M", 50, b"\n"),
    )
    times = [round(event.time_s - pause.time_s, 1) for event in of(VmInfo | Pause, through_a_channel(*data))]
    assert times == [-10, 0, 49.5]


def test_metronome_has_no_exclusive_stanzas_and_is_read_all_the_same():
    text = b"".join(re.findall(rb"<gc-op .*?</gc-op>\n", read(DATA / "metronome.xml.gz"), re.S)[:20])
    assert of(Quanta, through_a_channel(frame(b"G", text))) == of(Quanta, read_events(text)) != []


@pytest.mark.parametrize("data", [frame(b"?", b""), frame(b"M", b"1\n-1 2"), b"G\xff\xff\xff\xff"])
def test_a_damaged_stream_is_left_with_a_notice(data):
    (notice,) = through_a_channel(data)
    assert "unreadable" in notice.text
