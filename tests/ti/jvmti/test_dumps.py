import re
from pathlib import Path

import pytest

from tests.ti.jvmti.support import fails_with, small
from tests.vm.helpers import WatchedVM
from tgcview.errors import TgcviewError
from tgcview.events.vm import Incident, Notice
from tgcview.formats.javacore import is_javacore, read_javacore
from tgcview.ti.jvmti import Code, events
from tgcview.vm_protocol.options import POLICIES


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return sorted(path.name for path in Path().iterdir())


def read(path):
    assert is_javacore(Path(path).read_bytes())
    core = read_javacore(Path(path).read_text().splitlines())
    assert core.problems == ()
    return core.events


@pytest.mark.parametrize("policy", POLICIES)
def test_a_javacore_is_read_back_with_the_figures_of_the_vm(policy):
    watched = small(options=f"-Xgcpolicy:{policy}").run(0.3)
    path = watched.env.trigger_vm_dump("java")
    vm, heap, memory, incident = read(path)
    watched.env.flush_trace_data()
    assert (vm.family, vm.policy, vm.max_heap_bytes, vm.workload) == ("simulated", policy, 8 << 20, "steady")
    assert (heap.used_bytes, heap.total_bytes) == (
        watched.events[-1].used_bytes,
        watched.events[-1].total_bytes,
    )
    assert heap.time_s == pytest.approx(watched.events[-1].time_s, abs=0.002)
    assert memory.roots[0].bytes_deep == watched.env.get_memory_categories()[0].live_bytes_deep
    assert incident.paths == watched.of(Incident)[0].paths == (path,)
    assert Path(path).read_text().count("at Load.serve(") == 2
    total, used, free = map(int, re.findall(r"Total memory.*?: +(\d+)", Path(path).read_text()))
    assert (total, free) == (used + free, watched.env.get_heap_free_memory())
    assert (heap.nursery_total_bytes is not None) == (policy == "gencon")


def test_a_heap_dump_lists_each_object_and_refers_to_no_other():
    watched = small().run(0.4)
    lines = Path(watched.env.trigger_vm_dump("heap:file=heap.txt")).read_text().splitlines()
    objects = {line.split()[0] for line in lines if line.startswith("0x")}
    targets = {address for line in lines if line.startswith("\t") for address in line.split()}
    assert targets < objects and lines[-1].endswith(f": {len(objects)}") and len(objects) > 11_000


def test_dump_events_surround_the_writing_and_the_settings_are_locked_meanwhile():
    watched, seen = small().run(0.01), []

    def note(event):
        with fails_with(Code.NOT_AVAILABLE):
            watched.env.set_vm_dump("none")
        seen.append((type(event), event.event, Path(event.label).exists()))

    for kind in (events.VmDumpStart, events.VmDumpEnd):
        watched.env.set_extension_event_callback(kind.id, note)
    watched.env.trigger_vm_dump("java")
    assert seen == [(events.VmDumpStart, "api", False), (events.VmDumpEnd, "api", True)]


def test_dump_agents_are_set_queried_and_reset_to_the_command_lines():
    watched = small(options="-Xdump:java:events=vmstart+vmstop,file=life%seq.txt").run(0.01)
    env, initial = watched.env, watched.env.query_vm_dump()
    assert initial == ["java:events=vmstart+vmstop,range=1..4,file=life%seq.txt"]
    env.set_vm_dump("none")
    env.set_vm_dump("java:events=fullgc,range=2..3,file=gc%seq.txt")
    assert len(env.query_vm_dump()) == 1
    watched.vm.collect()
    watched.vm.collect()
    env.reset_vm_dump()
    assert env.query_vm_dump() == initial
    watched.vm.shut_down()
    assert files() == ["gc0002.txt", "gc0003.txt", "life0001.txt", "life0004.txt"]


def test_running_out_of_memory_dumps_only_if_asked_to():
    assert small("fragment", "-Xmx4m -Dsim.rate=200").run(5).vm.out_of_memory and files() == []
    small("fragment", "-Xmx4m -Dsim.rate=200 -Xdump:java:file=a -Xdump:heap:filter=java/io/*").run(5)
    assert files() == ["a"] and read("a")[-1].title == "OutOfMemoryError: Java heap space"


def test_excessive_collecting_dumps_before_the_vm_gives_up():
    watched = WatchedVM("leak", "-Xmx4m -Xtgc: -Xdump:java:events=excessivegc,range=1..1,file=a")
    heard = watched.listen(events.VmDumpStart)
    assert watched.run(60).vm.out_of_memory and files() == ["a"]
    assert [event.event for event in heard] == ["excessivegc"]
    _, heap, *_ = read("a")
    assert 'Dump Event "excessivegc"' in Path("a").read_text() and heap.used_bytes > 0.75 * heap.total_bytes


@pytest.mark.parametrize(("least", "expected"), [("0.01ms", ["slow"]), ("5ms", [])])
def test_a_slow_stop_dumps_from_its_threshold(least, expected):
    small(options=f"-Xdump:java:events=slow,filter={least},file=slow").run(0.05).vm.collect()
    assert files() == expected


@pytest.mark.parametrize(
    "option",
    ["system", "java:events=gpf", "java:range=x", "java:file=", "java:what=1", "java:events=slow,filter=a"],
)
def test_a_bad_dump_option_is_refused(option):
    with pytest.raises(TgcviewError, match="-Xdump:"):
        small(options=f"-Xdump:{option}")
    with fails_with(Code.ILLEGAL_ARGUMENT):
        small().env.set_vm_dump(option)


def test_the_log_has_the_levels_that_are_set():
    watched = small().run(0.01)
    env = watched.env

    def logged():
        watched.events.clear()
        env.set_vm_dump("none")
        env.trigger_vm_dump("java:file=core")
        with fails_with(Code.INTERNAL):
            env.trigger_vm_dump("java:file=missing/core")
        return [notice.text.split()[0] for notice in watched.of(Notice)]

    assert (env.query_vm_log_options(), logged()) == ("error,vital", ["Java", "Cannot"])
    env.set_vm_log_options("Config, error")
    assert (env.query_vm_log_options(), logged()) == ("error,config", ["The", "Cannot"])
    env.set_vm_log_options("none")
    for wrong in ("", "all,error", "loud"):
        with fails_with(Code.ILLEGAL_ARGUMENT):
            env.set_vm_log_options(wrong)
    assert (env.query_vm_log_options(), logged(), files()) == ("none", [], ["core"])
    assert small(options="-Xsyslog:all").env.query_vm_log_options() == "error,warn,info,config,vital"
