import os
import shutil
import time
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.jvms import hotspot, needs_hotspot, wait_until
from tests.thread_dumps import FAULTS, culprits_of, named, owner_for, summary_of
from tgcview.formats.threads.text import read_thread_print
from tgcview.sources.jvm import thread_cpu
from tgcview.sources.jvm.hotspot.lock_owners import find_owner
from tgcview.sources.jvm.thread_cpu import ThreadCpuReader


class Clock:
    """Each reading of the CPU clock finds that `cost_s` has passed."""

    now_s = cpu_s = cost_s = 0

    def monotonic(self):
        return self.now_s

    def thread_time(self):
        self.cpu_s += self.cost_s
        return self.cpu_s


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(thread_cpu, "time", made := Clock())
    return made


def task(proc, tid, name, cpu_s=0.0, queued_s=0.001, state="S", schedstat=True, ids="", sleeps=0):
    folder = proc / "7" / "task" / str(tid)
    folder.mkdir(parents=True, exist_ok=True)
    ticks = round(cpu_s * os.sysconf("SC_CLK_TCK"))
    (folder / "stat").write_bytes(f"{tid} ({name}) {state} {'0 ' * 10}{ticks} 0 0 0\n".encode())
    (folder / "status").write_text(f"Name:\tx\nNSpid:\t{tid}{ids}\nvoluntary_ctxt_switches:\t{sleeps}\n")
    (folder / "schedstat").write_text(
        f"{round(cpu_s * 1e9)} {round(queued_s * 1e9)} 1\n" if schedstat else "0 0 0\n"
    )


@pytest.mark.parametrize("schedstat", [True, False])
def test_loads_are_of_one_core_by_kind(tmp_path, clock, schedstat):
    write = partial(task, tmp_path, schedstat=schedstat)
    for tid, name in enumerate(
        ["java", "GC Thread#0", "C2 CompilerThre", "pool-1-thread-1", "pool-12-thread-"], 7
    ):
        write(tid, name, 1, 1)
    reader = ThreadCpuReader(7, proc=tmp_path)
    assert reader.sample(0).busiest == ()
    write(8, "GC Thread#0", 1.2, 1)
    write(10, "pool-1-thread-1", 1.8, 2.2, "R")
    clock.now_s = 2
    sample = reader.sample(2)
    loads = [(each.native_id, each.kind, each.cpu_percent, each.runnable) for each in sample.busiest]
    assert loads == [(10, "application", 40, True), (8, "gc", 10, False)]
    assert sample.busiest[0].queued_percent == (60 if schedstat else None)
    kinds = {each.kind: (each.count, each.cpu_percent) for each in sample.kinds}
    assert kinds == {"application": (3, 40), "gc": (1, 10), "compiler": (1, 0)}
    assert (sample.families[0].name, sample.families[0].count) == ("pool-N", 2)


def test_sleeps_are_counted_for_a_thread_that_waits_for_a_core(tmp_path, clock):
    task(tmp_path, 7, "java")
    reader = ThreadCpuReader(7, proc=tmp_path)
    for n in range(3):
        clock.now_s = 2 * n
        task(tmp_path, 8, "ticker", 0.02 * n, 1.8 * n, sleeps=300 * n)
        sample = reader.sample(2 * n)
    assert [each.sleeps_per_s for each in sample.busiest] == [150]


def test_a_thread_in_a_container_has_the_id_that_its_dump_gives(tmp_path, clock):
    task(tmp_path, 7, "java", ids="\t1")
    reader = ThreadCpuReader(7, proc=tmp_path)
    reader.sample(0)
    task(tmp_path, 900, "worker", 0.5, ids="\t23")
    clock.now_s = 1
    assert [(each.native_id, each.cpu_percent) for each in reader.sample(1).busiest] == [(23, 50)]


@given(st.text("a) (R\n1\t\x1b", max_size=15))
def test_any_name_is_read(tmp_path_factory, name):
    task(proc := tmp_path_factory.mktemp("proc"), 7, name)
    assert ThreadCpuReader(7, proc=proc).sample(0).families[0].example == name


def test_costly_samples_come_less_often(tmp_path, clock):
    task(tmp_path, 7, "java")
    reader, clock.cost_s = ThreadCpuReader(7, proc=tmp_path), 0.05
    taken = [clock.now_s for clock.now_s in range(12) if reader.poll(clock.now_s)]
    assert taken == [0, 5, 10]


def test_a_process_that_has_gone_gives_nothing(tmp_path):
    task(tmp_path, 7, "java")
    reader = ThreadCpuReader(7, proc=tmp_path)
    shutil.rmtree(tmp_path / "7")
    assert reader.sample(0) is None


@needs_hotspot
def test_faults_are_named_in_a_running_jvm():
    modes = ("regex", "reentrant", "mixed-deadlock", "leak")
    with hotspot(source=FAULTS, work=modes) as process:

        def dump():
            start = process.output.stat().st_size
            process.send_signal(3)
            wait_until(lambda: b"Found 1 deadlock" in process.output.read_bytes()[start:])
            text = process.output.read_bytes()[start:].decode()
            return read_thread_print(text, time.time(), partial(find_owner, process.pid))

        reader, events = ThreadCpuReader(process.pid), []
        for second in range(7):
            events += [reader.sample(time.time()), *([] if second % 3 else [dump()])]
            time.sleep(second < 6)
        assert find_owner(process.pid, "0x10", {}) is None
    assert culprits_of(events) == [
        ("deadlock", "east, south, north"),
        ("lock", "cache-loader"),
        ("cpu", "mail-validator"),
        ("threads", "Thread-N"),
    ]
    assert summary_of(events).busiest[0].native_id == named(events[-1], "mail-validator").native_id
    assert owner_for(events[-1], "lookup-0") == "cache-loader"
