"""Events say what they mean, so nothing rests on HotSpot's GC(n)."""

import json

import pytest
from msgspec.structs import replace

from tests.analysis.rules.made import snapshot
from tests.hotspot_logs import NAMES, events_of, real, uptime
from tgcview import reports
from tgcview.events.gc import Work
from tgcview.formats import recording

ADDED_SINCE_THE_FIRST_RELEASE = {"is_cycle", "from_hotspot_log", "continues_cycle", "for_collector"}


def without_ids(events):
    return [replace(event, gc_id=None) if isinstance(event, Work) else event for event in events]


@pytest.mark.parametrize("name", NAMES)
def test_a_log_without_ids_gives_the_same_figures_panes_and_findings(name):
    events = events_of(real(name))
    for format in ("json", "text"):
        numbered, bare = (reports.render(snapshot(*each), format) for each in (events, without_ids(events)))
        assert bare == numbered


def test_the_pauses_of_one_explicit_cycle_are_one_call():
    steps = ("Garbage Collection (System.gc())", "Pause Mark Start 1.000ms", "Pause Mark End 1.000ms")
    log = "".join(f"{uptime(1 + n)}GC({n}) {step}\n" for n in range(7) for step in steps)
    events = without_ids(events_of(f"{uptime(0)}Using The Z Garbage Collector\n{log}"))
    (finding,) = snapshot(*events).findings
    assert finding.evidence.startswith("7 explicit collections took 14")


@pytest.mark.parametrize("name", NAMES)
def test_the_meaning_is_derived_for_a_recording_that_lacks_it(name):
    def as_released(fields):
        return {key: value for key, value in fields.items() if key not in ADDED_SINCE_THE_FIRST_RELEASE}

    # A safepoint's own length cannot be derived, and is needed only while a log is read.
    works = [
        replace(
            event, other_safepoints=tuple(replace(each, pause_ms=None) for each in event.other_safepoints)
        )
        for event in events_of(real(name))
        if isinstance(event, Work)
    ]
    old = "".join(
        f"{json.dumps(json.loads(line, object_hook=as_released))}\n" for line in recording.lines(0, works)
    )
    assert "from_hotspot_log" not in old
    batches = recording.RecordingReader("old").feed(old.encode())
    assert [event for _, events in batches for event in events] == works
