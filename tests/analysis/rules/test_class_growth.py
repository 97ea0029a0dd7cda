"""What class histograms show in place of heap dumps, and the pauses of a long dump."""

from tests.analysis.rules.made import MIB, START, found, pause, quiet, vm
from tgcview.events.heap_contents import ClassSize, HeapContents
from tgcview.events.vm import ClassCount, ClassHistogram, Probing


def histogram(at, live_only=True, arrays_mib=None, **counts):
    rows = [ClassCount(f"app.{name}", count, 24 * count) for name, count in counts.items()]
    rows += [ClassCount("byte[]", 1000 * arrays_mib, arrays_mib * MIB)] if arrays_mib else []
    totals = sum(row.objects for row in rows), sum(row.size_bytes for row in rows)
    return ClassHistogram(START + at, tuple(rows), *totals, live_only)


def grown(*events):
    finding = found(vm(), *quiet(), *events).get("holder-growth")
    return [culprit.name for culprit in finding.culprits] if finding else []


def test_the_applications_class_comes_before_the_arrays_that_it_holds():
    counts = (
        histogram(1, arrays_mib=50, Entry=500, Product=90_000),
        histogram(30, arrays_mib=60, Entry=900, Product=90_900),
    )
    assert grown(*counts) == ["Entry", "byte[]"]


def test_more_objects_in_a_heap_that_did_not_grow_or_among_garbage_are_no_growth():
    assert not grown(histogram(1, arrays_mib=50, Request=10), histogram(30, arrays_mib=50, Request=5000))
    assert not grown(histogram(1, False, 50, Entry=5), histogram(30, False, 90, Entry=9000))


def test_on_openj9_what_two_counts_in_a_row_disagree_on_is_garbage():
    counts = [(1, 100, 9000), (2, 110, 2000), (30, 5000, 70_000), (31, 5010, 150_000)]
    events = [histogram(at, Entry=kept, Request=garbage) for at, kept, garbage in counts]
    assert grown(*events) == ["Entry"] and not grown(*events[2:])


def test_a_dump_is_compared_with_the_histogram_that_followed_when_the_room_ran_out():
    classes = (ClassSize("byte[]", 50_000, 50 * MIB, 0), ClassSize("app.Entry", 500, 12_000, 0))
    dump = HeapContents(START + 1, 50_500, 50 * MIB, 50 * MIB, classes, ())
    assert grown(dump, histogram(30, arrays_mib=60, Entry=900))[0] == "Entry"
    assert grown(dump, histogram(30, Entry=9000), histogram(31, Entry=9005)) == ["Entry"]


def test_a_pause_is_tgcviews_own_however_late_it_comes_but_not_after_the_answer():
    late = pause(500, "full", ms=200_000, cause="Heap Dump Initiated GC")
    assert not found(vm(), *quiet(), Probing(START + 41), late)
    answered = Probing(START + 42, done=True), Probing(START + 800, done=True)
    assert found(vm(), *quiet(), Probing(START + 41), *answered, late)
