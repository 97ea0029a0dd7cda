"""An OpenJ9 with no log is judged by its javacores."""

import pytest

from tests.analysis.rules.made import MIB, START, found, severities, vm
from tests.javacores import javacore
from tgcview.events.gc_history import GcHistory
from tgcview.events.vm import HeapSample
from tgcview.formats.javacore import read_javacore


def gencon(used, tenure=None, after_global=None):
    sizes = (None if each is None else each * MIB for each in (tenure, after_global))
    return HeapSample(START, used * MIB, 1000 * MIB, None, 250 * MIB, None, 750 * MIB), GcHistory(
        START, *sizes
    )


def flat(policy, used, after_global):
    samples = [HeapSample(START + at, mib * MIB, 1000 * MIB) for at, mib in enumerate(used)]
    return vm(policy=policy), *samples, GcHistory(START, None, after_global and after_global * MIB)


@pytest.mark.parametrize(
    ("events", "severity"),
    [
        pytest.param(gencon(740, 720, 710), "warning", id="tenure is full of live data"),
        pytest.param(gencon(740, 720), "info", id="no global collection in the history"),
        pytest.param(gencon(950), "info", id="no history, and more than the nursery can hold"),
        pytest.param(gencon(900, 720, 200), None, id="tenure is full of garbage"),
        pytest.param(gencon(860, 620, 620), None, id="the nursery is full"),
        pytest.param(flat("optthruput", [950, 960], 920), "warning", id="one generation"),
        pytest.param(flat("optthruput", [950, 960], 300), None, id="just before a collection"),
        pytest.param(flat("optavgpause", [950, 960], 920), "info", id="a sweep that ends later"),
        pytest.param(flat("balanced", [900, 910], None), "info", id="balanced stays full"),
        pytest.param(flat("balanced", [600, 910], None), None, id="balanced with a full eden"),
    ],
)
def test_javacores_show_a_nearly_full_heap(events, severity):
    assert severities(*events).get("heap-exhausted") == severity


def test_tenure_is_measured_against_the_room_that_the_nursery_leaves():
    assert "96% of the old generation's limit" in found(*gencon(740, 720, 710))["heap-exhausted"].title


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            [
                "Allocation failure end: newspace=8/25 oldspace=15/75 loa=3/3",
                "Allocation failure cycle start: newspace=1/25 oldspace=23/75 loa=3/3 requestedbytes=9",
                "Allocation failure cycle end: newspace=1/25 oldspace=24/75 loa=3/3",
                "GlobalGC end: workstackoverflow=0 overflowcount=0 memory=25/100",
                "Concurrent collection end: newspace=1/25 oldspace=70/75 loa=3/3",
                "GlobalGC end: workstackoverflow=0 overflowcount=0 memory=71/100",
            ],
            (60, 51),
        ),
        (
            [
                "Allocation failure end: newspace=0/0 oldspace=27/100 loa=5/5",
                "GlobalGC end: workstackoverflow=0 overflowcount=0 memory=28/100",
            ],
            (None, 72),
        ),
    ],
)
def test_the_history_gives_the_use_after_the_latest_collections(rows, expected):
    lines = [line for line in javacore().split("\n") if not line.startswith("3STHSTTYPE")]
    lines += [f"3STHSTTYPE     17:00:07:215902932 GMT j9mm.1 -   {row}" for row in rows]
    (history,) = (event for event in read_javacore(lines).events if isinstance(event, GcHistory))
    assert (history.tenure_used_bytes, history.after_global_bytes) == expected
