import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.analysis.rules.made import MIB, START, found, severities, snapshot, vm
from tests.javacores import javacore
from tests.logs import written
from tgcview import report
from tgcview.analysis.off_heap.piling import piling
from tgcview.analysis.off_heap.summary import split
from tgcview.events.codec import decode, encode
from tgcview.events.counters import Classes, CounterSample, PauseTotal, Space
from tgcview.events.off_heap import ClassLoaders, DirectBuffers, LoaderCount, ResidentSample
from tgcview.events.vm import HeapSample, MemoryCategory, MemorySample
from tgcview.panels import memory
from tgcview.reports import metrics

SECONDS = range(16)
PROBED = range(0, 16, 3)
HOTSPOT = vm(family="hotspot", policy="G1")


def buffers(mib_at, times=SECONDS, collections=int):
    return [DirectBuffers(START + at, int(mib_at(at) * MIB), 7, collections(at)) for at in times]


def loaders(times=PROBED, collections=int, since_s=None, **count_at):
    lists = []
    for at in times:
        counts = [LoaderCount(name, int(count(at)), int(count(at))) for name, count in count_at.items()]
        total = sum(each.loaders for each in counts)
        lists.append(
            ClassLoaders(START + at, tuple(counts), total, total, collections(at), since_s and since_s + at)
        )
    return lists


def resident(other=lambda _: 0, heap=lambda _: 0, code=lambda _: 0, times=SECONDS):
    parts = [(at, *(int(each(at) * MIB) for each in (other, heap, code))) for at in times]
    return [ResidentSample(START + at, 60 * MIB + o + h + c, 20 * MIB, h, c, MIB) for at, o, h, c in parts]


def counters(live, unloaded=lambda _: 0, metaspace=lambda _: None):
    return [
        CounterSample(
            START + at,
            900 + at,
            metaspace=metaspace(at),
            classes=Classes(live(at), unloaded(at), 999 * live(at)),
        )
        for at in SECONDS
    ]


def named(*events):
    return [each.name for each in snapshot(*events).culprits]


@pytest.mark.parametrize(
    "mib_at",
    [
        pytest.param(lambda at: 500 + 2 * at, id="beside a pool"),
        pytest.param(lambda at: 10 * (at // 3), id="in batches"),
        pytest.param(lambda at: 200 * (at > 1) + 2 * at, id="after a start-up"),
        pytest.param(lambda at: 3 * at + 10 * (at % 3), id="beside garbage"),
        pytest.param(lambda at: 3 * at + 10 * (at % 6), id="beside garbage that is freed twice"),
        pytest.param(lambda at: 4 * at + 10 * (at % 10), id="beside garbage that is freed once"),
    ],
)
def test_buffers_that_outlive_collections_are_the_culprit(mib_at):
    finding = found(*buffers(mib_at))["buffer-growth"]
    assert finding.severity == "warning" and finding.culprits[0].kind == "buffers"
    assert 12 * MIB <= finding.culprits[0].bytes <= (mib_at(15) - mib_at(0)) * MIB


@pytest.mark.parametrize(
    "amount_at",
    [
        pytest.param(lambda at: 50 * min(at, 6), id="a pool that is soon full"),
        pytest.param(lambda at: 50 * min(at, 12), id="a pool that fills late"),
        pytest.param(lambda at: 900 * (1 - 0.8**at), id="a start-up"),
        pytest.param(lambda at: 900 * (at > 10), id="one step"),
        pytest.param(lambda at: 50 * (at % 4), id="freed often"),
        pytest.param(lambda at: 50 * ((at + 7) % 11), id="freed early"),
        pytest.param(lambda at: 50 * (at % 14), id="freed late"),
        pytest.param(lambda at: 50 * min(at, 5) + 30 * (at % 8), id="a pool beside garbage"),
    ],
)
def test_what_levels_off_or_is_freed_is_no_culprit(amount_at):
    assert named(*buffers(amount_at), *loaders(Script=amount_at)) == []


@pytest.mark.parametrize(
    "mib",
    [
        [55, 58, 68, 76, 87, 88, 59, 67, 83, 90, 98, 74, 86, 97, 104, 115, 117, 79],
        [53, 59, 39, 56, 62, 45, 54, 66, 73, 48, 60, 69, 59, 65, 75, 60, 69, 78],
        [38, 47, 58, 69, 40, 51, 62, 73, 84, 56, 67, 78, 90, 67, 78, 89, 100],
    ],
)
def test_a_leak_beside_garbage_shows_in_the_uneven_readings_of_a_busy_machine(mib):
    assert named(*buffers(mib.__getitem__, range(len(mib)))) == ["Direct buffers"]


@pytest.mark.parametrize("readings", [6, 16])
def test_garbage_read_at_random_moments_seldom_looks_like_a_leak(readings):
    chance = random.Random(1)
    runs = ([(15 * n / (readings - 1), chance.random()) for n in range(readings)] for _ in range(1000))
    assert sum(piling(points, 0.01) is not None for points in runs) <= 10


def test_without_a_collection_growth_is_only_suspected_unless_it_is_large():
    never = lambda _: 4  # noqa: E731
    events = [
        *buffers(lambda at: 2 * at, collections=never),
        *loaders(collections=never, Plugin=lambda at: 9 * at),
    ]
    assert severities(*events) == {"loader-growth": "info", "buffer-growth": "info"}
    assert all("may be garbage" in each.evidence for each in snapshot(*events).culprits)
    assert severities(*buffers(lambda at: 20 * at, collections=never)) == {"buffer-growth": "warning"}


@pytest.mark.parametrize(
    ("promoted_mib", "full", "severity"), [(2, 0, "info"), (0.01, 0, "warning"), (2, 1, "warning")]
)
def test_young_collections_that_overflow_do_not_confirm_a_leak_of_buffers(promoted_mib, full, severity):
    events = [HOTSPOT]
    for at, reading in zip(SECONDS, buffers(lambda at: 2 * at), strict=True):
        pauses = PauseTotal("young", at, at), PauseTotal("full", full * (at > 9), 0)
        old = int(promoted_mib * at * MIB)
        events += [
            CounterSample(START + at, 900 + at, pauses),
            HeapSample(START + at, old, 1000 * MIB, tenure_used_bytes=old),
            reading,
        ]
    assert found(*events)["buffer-growth"].severity == severity


def test_the_loaders_that_stay_are_named_and_not_those_that_are_more_or_come_faster():
    events = loaders(Module=lambda _: 9000, Script=lambda at: 900 * (at % 7), Plugin=lambda at: 5 * at)
    finding = found(*events)["loader-growth"]
    assert (finding.severity, finding.title) == ("warning", "Plugin class loaders pile up, by 300 a minute")
    assert named(*events) == ["Plugin"]


def test_reflection_that_warms_up_is_no_culprit():
    assert named(*loaders(**{"jdk.internal.reflect.DelegatingClassLoader": lambda at: 20 * at})) == []


def test_an_earlier_collection_tells_old_loaders_from_those_made_since():
    lists = loaders(
        collections=lambda _: 1, since_s=10, Script=lambda at: 1000 + 100 * at, Plugin=lambda at: 900 + 5 * at
    )
    events = HOTSPOT, *counters(lambda at: 3000 + 105 * at, lambda _: 50_000), *lists
    assert named(*events) == ["Plugin"] and severities(*events)["loader-growth"] == "warning"


def test_two_lists_are_enough_if_the_counters_rose_between_them():
    lists = loaders((0, 15), Plugin=lambda at: 44_000 + 10 * at)
    assert named(HOTSPOT, *counters(lambda at: 45_000 + 10 * at), *lists) == ["Plugin"]
    assert named(HOTSPOT, *counters(lambda at: 45_000 + 50 * min(at, 3)), *lists) == []


def test_two_javacores_show_buffers_if_the_resident_size_rose_between_them():
    two = buffers(lambda at: 4 * at, (0, 15))
    assert severities(*resident(lambda at: 4 * at), *two) == {"buffer-growth": "warning"}
    assert severities(*resident(lambda at: 20 * (at % 4)), *two) == {}
    reused = resident(lambda at: 6 * (min(at, 6) + max(0, at - 11)))
    assert "buffer-growth" not in found(*reused, *two)


def test_metaspace_growth_does_not_repeat_the_loaders():
    space = lambda at: Space("metaspace", (9 + 4 * at) * MIB, (9 + 4 * at) * MIB)  # noqa: E731
    events = HOTSPOT, *counters(lambda at: 900 * (at + 2), metaspace=space)
    assert "metaspace-growth" in found(*events)
    assert list(found(*events, *loaders(Plugin=lambda at: 900 * at))) == ["loader-growth"]


def test_a_native_leak_is_found_while_the_heap_is_being_touched():
    finding = found(*resident(other=lambda at: 5 * at, heap=lambda at: 8 * at))["native-growth"]
    assert (finding.severity, finding.title) == ("warning", "Native memory grows ≈300 MiB/min")


def test_native_memory_counts_against_the_container_while_the_heap_is_untouched():
    limited = vm(container_limit_bytes=1334 * MIB)
    assert severities(limited, *resident(other=lambda _: 400, heap=lambda _: 10)) == {
        "container-limit": "warning"
    }
    assert severities(limited, *resident(other=lambda _: 40, heap=lambda _: 900)) == {}


def test_buffers_that_were_read_once_are_not_ruled_out():
    finding = found(*resident(other=lambda at: 5 * at), *buffers(lambda _: 30, [9]))["native-growth"]
    assert "direct buffers" not in finding.evidence and "direct buffers that are kept" in finding.advice


@pytest.mark.parametrize(
    "events",
    [
        pytest.param(resident(other=lambda at: 6 * at, heap=lambda at: 60 * at), id="a heap and its tables"),
        pytest.param(resident(other=lambda at: 4 * at, code=lambda at: at / 2), id="the compilers"),
        pytest.param(
            [*resident(other=lambda at: 10 * min(at, 6) + at), *buffers(lambda at: 10 * (at % 7))],
            id="freed buffers that malloc keeps",
        ),
        pytest.param(resident(other=lambda at: 90 * (at > 9)), id="one burst"),
        pytest.param([*resident(other=lambda at: 5 * at), *buffers(lambda at: 5 * at)], id="buffers"),
    ],
)
def test_growth_that_has_another_cause_is_no_native_leak(events):
    assert "native-growth" not in found(*events)


@pytest.mark.parametrize(("apart_s", "severity"), [(3, "info"), (600, "warning")])
def test_the_compilers_memory_is_no_warning_while_it_may_be_warming_up(apart_s, severity):
    sizes = [(n, MemoryCategory("JIT", 20 * n * MIB, 20 * n * MIB, 1)) for n in range(6)]
    samples = [MemorySample(START + apart_s * n, (each,)) for n, each in sizes]
    assert severities(*samples) == {"native-growth": severity}


def test_javacores_as_files_name_both_culprits_once_in_any_order(tmp_path):
    for name, n in zip("cadb", range(4), strict=True):
        text = javacore(10 + n, {"a/Plugin": 40 * n, "a/Module": 300}, 50 * MIB * n, globals_=n)
        written(tmp_path, f"javacore-{name}.txt", text)
    data = json.loads(report(*map(str, sorted(tmp_path.iterdir())), format="json"))
    assert [(each["id"], each["severity"]) for each in data["findings"]] == [
        ("loader-growth", "warning"),
        ("buffer-growth", "warning"),
    ]
    assert [(each["name"], each["bytes"]) for each in data["culprits"]] == [
        ("a.Plugin", None),
        ("Direct buffers", 150 * MIB),
    ]


def test_of_loaders_that_rose_in_three_javacores_one_class_is_what_the_collections_freed():
    def freeing(**count_at):
        return [replace(each, freed_loaders=1000) for each in loaders((0, 7, 14), **count_at)]

    script = {0: 100, 7: 400, 14: 800}.get
    assert named(*freeing(Script=script)) == []
    assert named(*freeing(Script=script, Plugin=lambda at: 20 * at)) == ["Plugin"]
    assert named(*freeing(Script={0: 700, 7: 100, 14: 400}.get, Plugin=lambda at: 20 * at)) == ["Plugin"]


sizes = st.integers(0, 1 << 34)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(sizes, sizes, *[st.none() | sizes] * 5)
def test_the_parts_add_up_to_the_resident_size_whatever_the_jvm_claims(
    total, files, heap, code, stacks, meta, direct
):
    parts = split(ResidentSample(0, total, files, heap, code, stacks), meta, direct)
    assert sum(parts.values()) == total and min(parts.values()) >= 0


def test_the_pane_and_the_metrics_have_each_part_after_a_recording():
    events = [
        HOTSPOT,
        *resident(lambda at: at, lambda at: 10 * at),
        *buffers(lambda at: at),
        *counters(lambda _: 1050),
    ]
    seen = snapshot(*decode(encode(events)))
    (root,) = memory.build(seen).overview[0].roots
    cells = {node.label: node.cells for node in (root, *root.children)}
    assert cells["Resident"][:2] == ("225 MiB", "+165 MiB")
    assert cells["Heap"][:2] == ("≈150 MiB", "+150 MiB")
    assert cells["Buffers"] == ("15 MiB", "+15 MiB", "7 direct buffers")
    assert cells["Metaspace"] == ("≈2.00 MiB", "0", "1,050 classes")
    assert cells["Other"][:2] == ("≈37.0 MiB", "0")
    samples = list(metrics.of_chosen_run(seen))
    assert sum(each.value for each in samples if each.family == "resident_part_bytes") == 225 * MIB
    assert {("classes", 1050), ("direct_buffer_bytes", 15 * MIB)} <= {each[:2] for each in samples}
