from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus import CORPUS, DATA, needs_corpus, read
from tgcview.events import codec
from tgcview.events.vm import HeapSample, Incident, MemorySample, VmInfo
from tgcview.formats.javacore import is_javacore, read_javacore

TEXT = read(DATA / "tgc/javacore.txt.gz").decode()


def parse(text):
    return read_javacore(text.split("\n"))


def event(text, kind):
    return next((each for each in parse(text).events if isinstance(each, kind)), None)


def walk(categories):
    for category in categories:
        yield category
        yield from walk(category.children)


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


def test_a_javacore_is_known_by_its_title_wherever_that_starts():
    assert all(is_javacore(f"{before}{TEXT}".encode()) for before in ("", "\ufeff", "$ cat javacore.txt\n"))
    assert not is_javacore(b"JVMDUMP010I Java dump written to javacore.txt")


def test_the_vm_and_its_times():
    javacore = parse(TEXT)
    start = datetime(2026, 12, 25, 17, 7, 54, tzinfo=UTC).timestamp()
    assert (javacore.pid, javacore.problems) == (31128, ())
    assert (javacore.started_s - start, javacore.time_s - start) == pytest.approx((0.104, 2.966), abs=1e-6)
    vm = event(TEXT, VmInfo)
    assert (vm.policy, vm.max_heap_bytes, vm.initial_heap_bytes, vm.cpus) == ("gencon", 96 << 20, 64 << 20, 2)
    assert (vm.workload, vm.container_limit_bytes, vm.utc_offset_s) == ("Load ***", None, 0)


def test_container_limits_and_the_zone():
    text = TEXT.replace("Memory Limit : Not Set", "Memory Limit : 536870912 bytes")
    text = text.replace("Quota : Not Set", "Quota : 150000 microseconds")
    vm = event(
        text.replace("DATETIME    Date: 2026/12/25 at 17:07", "DATETIME    Date: 2026/12/25 at 22:37"), VmInfo
    )
    assert (vm.container_limit_bytes, vm.container_cpus, vm.utc_offset_s) == (512 << 20, 1.5, 19800)


def test_secrets_are_masked():
    text = TEXT.replace("-Xshareclasses:none", "-Ddb.password=hunter2").replace("warmup", "--token hunter2")
    assert b"hunter2" not in codec.encode(parse(text).events)


def test_the_empty_survivor_space_is_not_counted_as_used():
    heap = event(TEXT, HeapSample)
    assert (heap.used_bytes, heap.total_bytes, heap.tenure_total_bytes) == (
        51593872 - 0x310000,
        72 << 20,
        48 << 20,
    )


def test_other_rows_become_their_parents_own_bytes():
    categories = {each.name: each for each in walk(event(TEXT, MemorySample).roots)}
    assert "Other" not in categories
    assert (categories["JRE"].bytes_deep, categories["JRE"].allocations_deep) == (627_216_800, 5444)
    assert [categories[name].bytes_shallow for name in ("JRE", "VM", "Java Heap")] == [
        0,
        417_920,
        100_724_736,
    ]
    assert sum(each.bytes_shallow for each in categories.values()) == 627_216_800


def test_an_out_of_memory_error_has_the_time_in_the_files_name():
    cause = 'Dump Event "systhrow" (00040000) Detail "java/lang/OutOfMemoryError" "Java heap space" received'
    text = TEXT.replace("Dump Requested By User (00100000) Through com.ibm.jvm.Dump.javaDumpToFile", cause)
    incident = event(text.replace("javacore.txt", "javacore.20261225.170750.31128.0003.txt"), Incident)
    assert (incident.kind, incident.title) == ("out-of-memory", "OutOfMemoryError: Java heap space")
    assert incident.time_s == datetime(2026, 12, 25, 17, 7, 50, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("damaged", ["Threads: 15,8?1,432 bytes", "Threads: 1,432 bytes"])
def test_a_damaged_category_costs_the_tree_and_nothing_else(damaged):
    text = TEXT.replace("Threads: 15,871,432 bytes", damaged)
    assert [type(each) for each in parse(text).events] == [VmInfo, HeapSample, Incident]
    assert [line for line, _ in parse(text).problems] == [
        line_of(text, damaged if "?" in damaged else "+--VM:")
    ]


@given(st.integers(0, len(TEXT)))
def test_a_cut_file_gives_right_figures_or_none(cut):
    text = TEXT[:cut]
    tree = event(text, MemorySample)
    assert tree == event(TEXT, MemorySample) or (tree is None and parse(text).problems)
    assert event(text, HeapSample) in (None, event(TEXT, HeapSample))
    assert event(text, VmInfo).max_heap_bytes in (None, 96 << 20)


def test_line_ends_and_text_above_the_title_change_nothing():
    assert parse(f"1CIPROCESSID   Process ID: 1 (0x1)\n{TEXT}".replace("\n", "\r\n")) == parse(TEXT)


def test_a_second_javacore_in_the_file_is_reported_and_not_mixed_in():
    twice = parse(TEXT + TEXT.replace("31128", "7"))
    assert (twice.events, twice.pid, len(twice.problems)) == (parse(TEXT).events, 31128, 1)


def test_a_tree_past_the_limit_of_depth_is_refused():
    rows = "".join(f"{level}MEMUSER  +--x: 1 bytes / 1 allocation\n" for level in range(2, 99))
    text = TEXT.replace("1MEMUSER       |\n", rows, 1)
    assert event(text, MemorySample) is None and "32 deep" in parse(text).problems[0][1]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "pid", "total"),
    [
        ("public/javacore-j7", 14261, 782_554_848),
        ("public/javacore-j8", 9480, 502_144_816),
        ("openj9/awkward/javacore", 31128, 627_216_800),
    ],
)
def test_javacores_of_three_generations(name, pid, total):
    text = read(CORPUS / f"{name}.txt.gz").decode(errors="replace")
    assert is_javacore(text.encode())
    assert (parse(text).pid, parse(text).problems, len(parse(text).events)) == (pid, (), 8)
    assert sum(each.bytes_shallow for each in walk(event(text, MemorySample).roots)) == total
