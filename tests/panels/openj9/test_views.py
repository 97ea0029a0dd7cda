import pytest

from tests.formats.tgc.samples import NAMES, records_of
from tgcview.events import trace_collector, trace_heap
from tgcview.events.options import OPTION_OF_RECORD, OPTIONS
from tgcview.panels.openj9.options import VIEWS
from tgcview.panels.openj9.options.common import class_name
from tgcview.widgets.blocks import Bars, Columns, Figures, Note, Table
from tgcview.widgets.draw import plain

SHOWN = sorted({(name, OPTION_OF_RECORD[type(record)]) for name in NAMES for record in records_of(name)})
SHOWN = [(name, option) for name, option in SHOWN if option in VIEWS]


def records_for(name, option):
    return records_of(name, OPTIONS[option].records)[-60:]


def figures_of(content):
    blocks = (block for block in content.overview if isinstance(block, Figures))
    return {figure.label: figure.value for block in blocks for figure in block.items}


def test_every_extra_option_that_prints_has_a_view_and_help():
    extra = {name for name, option in OPTIONS.items() if option.records and not option.key}
    assert all(view.__doc__ for view in VIEWS.values())
    assert VIEWS.keys() == extra == {option for _, option in SHOWN} | {"sizeClasses"}


@pytest.mark.parametrize(("name", "option"), SHOWN)
def test_an_overview_is_figures_and_a_picture_and_tables_are_detail(name, option):
    kinds = {type(block) for block in VIEWS[option](records_for(name, option)).overview}
    assert Figures in kinds and kinds & {Bars, Columns, Note} and Table not in kinds


@pytest.mark.parametrize(("name", "option"), SHOWN)
def test_any_one_record_is_enough_for_a_view(name, option):
    for record in records_for(name, option):
        content = VIEWS[option]([record])
        assert content.overview
        for block in (*content.overview, *content.detail):
            if isinstance(block, Table):
                assert all(len(row) == len(block.headers) for row in block.rows)
            elif isinstance(block, Columns) and block.labels:
                assert len(block.labels) == len(block.values)


@pytest.mark.parametrize(("name", "option"), SHOWN)
def test_a_small_pane_shows_every_figure_and_title_of_the_overview(name, option):
    content = VIEWS[option](records_for(name, option))
    screen = plain(content.overview, 76, 14)
    assert all(f"{label} {value}" in screen for label, value in figures_of(content).items())
    assert all(block.title in screen for block in content.overview if isinstance(block, Bars | Columns))


def test_parallel_leaves_out_threads_whose_time_is_unknown():
    threads = trace_collector.ThreadWork(0, 3, 1, 5), trace_collector.ThreadWork(1, None, 90, 0)
    shown = figures_of(VIEWS["parallel"]([trace_collector.ParallelTrace("mark", threads)]))
    assert (shown["busy"], shown["stalled share"]) == ("3.00 ms", "25%")


def test_an_excessive_gc_alarm_is_spelled_out():
    content = VIEWS["excessivegc"]([trace_collector.ExcessiveGcTrace(185, 1, 0, 99, 95.3, 2.1, 28, 3, True)])
    assert (
        Note("Excessive GC: collection 185 freed 2.1% of the heap, and needed 3.0%.", "critical")
        in content.overview
    )


def test_a_walk_that_may_be_cut_short_says_so():
    def notes(whole):
        content = VIEWS["terse"]([trace_heap.HeapWalkTrace(1, False, 0, 0, 0, 0, (), whole)])
        return [block.text for block in content.overview if isinstance(block, Note)]

    assert not notes(True) and "lower bounds" in notes(False)[0]


def test_a_stall_is_not_added_to_the_step_that_holds_it():
    record = records_of("balanced-writeOnceCompactTiming")[0]
    assert figures_of(VIEWS["writeOnceCompactTiming"]([record]))["time, all threads"] == "6.88 ms"


def test_classes_are_spelled_as_in_java():
    names = "[[Ljava/lang/Object;", "java/util/Map$Entry[]", "[byte", "Load"
    assert [*map(class_name, names)] == ["java.lang.Object[][]", "java.util.Map$Entry[]", "byte[]", "Load"]
