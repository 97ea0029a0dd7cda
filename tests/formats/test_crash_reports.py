import gzip
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus import CORPUS, DATA, needs_corpus
from tests.logs import report, written
from tgcview.events import codec
from tgcview.events.crash import CrashReport
from tgcview.events.vm import HeapSample
from tgcview.formats.hs_err import read_crash_report

CRASHES = DATA / "crashes"


def text_of(name):
    return gzip.decompress((CRASHES / f"{name}.log.gz").read_bytes()).decode()


def finding(*paths):
    found = report(*paths)
    assert not re.search("hunter2|s3cret|5ecret", json.dumps(found)) and len(found["runs"]) == 1
    first = found["findings"][0]
    return " | ".join(first[part] for part in ("id", "severity", "title", "evidence", "advice"))


@pytest.mark.parametrize(
    ("name", "policy", "says"),
    [
        ("8-heap-G1", "G1", "heap-exhausted .*Java heap space.*“main”, in Crash.main.*47.6 MiB.*-Xmx96m"),
        ("17-heap-Parallel", "Parallel", "heap-exhausted .*Java heap space.*CrashOnOutOfMemoryError"),
        ("8-segv-Parallel", "Parallel", "crash .*in Unsafe: SIGSEGV.*“order-worker”.*Crash.poke"),
        ("25-segv-G1", "G1", r"crash .*in Unsafe: SIGSEGV.*V \[libjvm.so.*Crash.poke"),
        ("8-jni-ConcMarkSweep", "CMS", r"crash .*in libboom.so.*Crash.boom.*deref\+0xc"),
        ("11-jni-G1", "G1", "crash .*in libboom.so"),
        ("21-jni-Shenandoah", "Shenandoah", "crash .*in libboom.so"),
        ("25-jni-Z", "ZGC", "crash .*in libboom.so"),
        ("11-malloc-Serial", "Serial", r"native memory: ulimit -d is 391 MiB.*\(malloc\)"),
        ("25-malloc-Serial", "Serial", r"native memory: ulimit -d is 391 MiB.*\(malloc\)"),
        ("17-grow-G1", "G1", r"native memory: ulimit -d .*\(mmap\).*to grow the Java heap"),
    ],
)
def test_a_real_crash_is_explained(name, policy, says):
    path = CRASHES / f"{name}.log.gz"
    assert re.search(says, found := finding(path)) and "critical" in found
    vm = report(path)["vm"]
    assert vm["policy"] == policy and vm["version"].removeprefix("1.").startswith(name.partition("-")[0])
    assert any(isinstance(event, HeapSample) for event in read_crash_report(text_of(name).split("\n")).events)


MAPPINGS = (
    "Dynamic libraries:\n" + "7f0000000000-7f0000001000 rw-p 00000000 00:00 0\n" * 65_000 + "\nVM Arguments:"
)
COMPILING = "Current CompileTask:\nC2:   1200  345       4       com.shop.Cart::total (912 bytes)\n\nStack: ["
NO_ULIMIT = {r"DATA \d+k": "DATA infinity"}
IN_THE_VM = {r"(?m)^(# )?C  \[libboom.*": r"\1V  [libjvm.so+0x10]  Node::in+0x4"}


@pytest.mark.parametrize(
    ("name", "changes", "says"),
    [
        (
            "25-malloc-Serial",
            {r"Total number of mappings.*\n": "", "VM Arguments:": MAPPINGS},
            "65,000 of 65,530.*=262120",
        ),
        ("25-malloc-Serial", {"AS infinity": "AS 2000000k"}, "ulimit -v is 1.91 GiB"),
        ("25-malloc-Serial", {r"MemAvailable: +\d+": "MemAvailable: 9000"}, "the host had none left"),
        ("25-malloc-Serial", {"64-Bit ": ""}, "32-bit"),
        (
            "25-malloc-Serial",
            {"# Native memory alloc.*": "# Cannot create worker GC thread."},
            "no room for threads",
        ),
        (
            "25-malloc-Serial",
            {"AllocateHeap": "Chunk::new", r"Stack: \[": COMPILING},
            "exclude,com.shop.Cart::total",
        ),
        (
            "25-malloc-Serial",
            {**NO_ULIMIT, r"(CommitLimit|Committed_AS): +\d+": r"\1: 900000"},
            "commit limit",
        ),
        ("25-malloc-Serial", NO_ULIMIT, r"native memory \| .*If the host had room"),
        ("11-jni-G1", {**IN_THE_VM, r"Stack: \[": COMPILING}, "JIT compiler.*exclude,com.shop.Cart::total"),
        ("11-jni-G1", {**IN_THE_VM, 'JavaThread "main"': 'GCTaskThread "GC Thread#1"'}, "in the collector"),
        ("11-jni-G1", {r"libboom.so(\+0x1115)": r"libc.so.6\1"}, r"in libboom.so.*frame is C \[libc"),
        ("11-jni-G1", {"SIGSEGV": "SIGBUS", **IN_THE_VM}, "mapped file"),
        ("11-jni-G1", {"SIGSEGV": "SIGBUS", "libboom": "libzip"}, "jar .* overwritten"),
        ("11-jni-G1", {"SEGV_MAPERR": "SI_USER"}, "sent to it"),
        ("11-jni-G1", {r"free space=\d+k": "free space=4k"}, "-Xss"),
        (
            "11-jni-G1",
            {
                **IN_THE_VM,
                "#  SIGSEGV.*": "#  Internal Error (a/os.cpp:7), pid=1\n#  guarantee(x) failed: no",
            },
            r"crashed: guarantee\(x\) failed: no \(os.cpp:7\)",
        ),
        ("8-heap-G1", {"Java heap space": "Metaspace"}, "Metaspace.*a larger one will not help"),
    ],
)
def test_each_cause_gets_its_own_remedy(name, changes, says, tmp_path):
    text = text_of(name)
    for pattern, replacement in changes.items():
        text = re.sub(pattern, replacement, text)
    assert re.search(says, finding(written(tmp_path, "hs_err_pid1.log", text)))


@pytest.mark.parametrize(("name", "limit"), [("8-heap-G1", "536870912"), ("11-jni-G1", "524288 k")])
def test_the_container_s_limits_are_read(name, limit, tmp_path):
    text = re.sub("(?m)^(memory_limit_in_bytes:).*", rf"\1 {limit}", text_of(name))
    vm = report(written(tmp_path, "crash", re.sub("cpu_quota:.*", "cpu_quota: 150000", text)))["vm"]
    assert (vm["container_limit_bytes"], vm["container_cpus"]) == (512 << 20, 1.5)


def test_the_history_gives_the_heap_around_each_collection():
    text = text_of("8-heap-G1")
    samples = [event for event in read_crash_report(text.split("\n")).events if isinstance(event, HeapSample)]
    at_crash, *history = (int(used) << 10 for used in re.findall(r"garbage-first heap .* used (\d+)K", text))
    assert [each.used_bytes for each in samples] == [*history, at_crash]
    assert sorted(each.time_s for each in samples) == [each.time_s for each in samples]


def test_it_reads_the_same_without_blank_lines():
    lines = text_of("25-malloc-Serial").split("\n")
    whole, dense = (
        next(e for e in read_crash_report(each).events if isinstance(e, CrashReport))
        for each in (lines, filter(None, lines))
    )
    assert dense.refused.data_limit_bytes == whole.refused.data_limit_bytes == 400_000 << 10
    assert dense.java_methods == whole.java_methods


def test_it_joins_its_jvm_s_log():
    paths = CRASHES / "17-heap-Parallel.gc.log.gz", CRASHES / "17-heap-Parallel.log.gz"
    assert "global collections in a row" in finding(*paths)
    assert report(*paths)["summary"]["pause_count"] == report(paths[0])["summary"]["pause_count"]


def test_a_report_on_standard_output_keeps_the_log_before_it():
    path = CRASHES / "21-to-stdout.txt.gz"
    assert "in Unsafe" in finding(path) and report(path)["summary"]["pause_count"] == 2


def test_a_report_that_was_cut_short_says_so_and_masks_the_command_line(tmp_path):
    path = written(tmp_path, "cut", text_of("11-jni-G1").partition("Native frames")[0])
    found = report(path)
    assert "libboom.so" in finding(path) and "ends before" in found["skipped"]["examples"][0]["reason"]
    assert "-Xmx48m" in found["vm"]["arguments"]


@needs_corpus
def test_a_heap_with_room_blames_the_request():
    assert "The heap was not full" in finding(CORPUS / "faults" / "hs_err-heap-21.log")
    assert "to grow the Java heap" in finding(CORPUS / "faults" / "hs_err-mmap-17.log")


@given(
    st.randoms(use_true_random=False),
    st.text(max_size=30),
    st.sampled_from(["8-heap-G1", "25-malloc-Serial"]),
)
def test_damage_leaves_valid_events(random, junk, name):
    lines = text_of(name).split("\n")
    for _ in range(20):
        at = random.randrange(len(lines))
        lines[at] = lines[at][: random.randrange(60)] + junk
    events = list(read_crash_report(lines[: random.randrange(len(lines))]).events)
    assert codec.decode(codec.encode(events)) == events
