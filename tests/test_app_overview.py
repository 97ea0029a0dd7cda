"""What the overview gives its space to, and that nothing on it is cut or said twice."""

from collections import defaultdict

import pytest

from tests.corpus import DATA
from tests.driver import dashboard, driven
from tests.logs import header, pauses, written
from tests.thread_dumps import FOLDER
from tgcview.panels import headline
from tgcview.panels.hotspot.options import LOG_OPTIONS
from tgcview.panels.table import CHARTS, OVERVIEW, PROCESS, TRACED, named
from tgcview.session.request import Request
from tgcview.sources.jvm.hotspot.private_log import SELECTIONS
from tgcview.ui.screens import chrome, layout
from tgcview.ui.screens.pane_view import in_a_line
from tgcview.widgets.blocks import Figures

GENCON = DATA / "gencon.xml.gz"
G1 = DATA / "hotspot" / "17-g1.log.gz"
SIZES = [(80, 24), (120, 36), (160, 48), (100, 60), (30, 8)]


def names(panes):
    return [pane.name for pane in panes]


@pytest.mark.parametrize("size", SIZES)
def test_whatever_has_data_every_pane_has_one_place_and_only_those_with_data_have_a_box(size):
    for bits in range(0, 1 << len(OVERVIEW), 7):
        filled = {pane for n, pane in enumerate(OVERVIEW) if bits >> n & 1}
        plan = layout.by_data(*size, filled)
        assert sorted(names(plan.panes)) == sorted(names(OVERVIEW))
        assert {pane for sheet in (plan.charts, *plan.sheets) for row in sheet.rows for pane in row} == filled


def test_threads_are_beside_cpu_unless_only_two_panes_fit():
    assert names(layout.by_data(120, 36, OVERVIEW).sheets[0].rows[0]) == ["cpu", "threads", "memory"]
    assert names(layout.by_data(100, 60, OVERVIEW).sheets[0].rows[0]) == ["cpu", "threads"]
    small = layout.by_data(80, 24, OVERVIEW)
    assert names(small.charts.panes + small.sheets[0].panes) == ["heap", "pauses", "cpu", "memory"]


def test_a_trace_that_fills_later_leaves_the_process_where_it_was():
    rows = {layout.by_data(160, 48, {*CHARTS, *PROCESS, *TRACED[:n]}).sheets[0].rows[0] for n in range(2, 7)}
    assert rows == {PROCESS}


def test_the_simulated_vm_keeps_its_six_traces_cpu_and_memory():
    (sheet,) = layout.fixed(160, 48).sheets
    assert sheet.rows == (TRACED[:3], TRACED[3:], (named("cpu"), named("memory")))


@driven
async def test_a_pane_with_no_data_is_a_line_that_says_what_would_fill_it_and_opens():
    async with dashboard(FOLDER / "four-spin.txt.gz") as app:
        assert app.pane("scavenger").split()[:3] == ["2", "Young", "generation"]
        assert ("\n" in app.pane("scavenger"), "-Xlog:gc*" in app.pane("scavenger")) == (False, True)
        assert "No full collection" not in app.text
        assert app.pane("threads").count("\n") > 28
        await app.press("shift+tab", "enter")
        assert "┏━ Pauses" in app.lines[1]


@driven
async def test_a_window_with_no_pause_in_it_moves_no_pane(tmp_path):
    async with dashboard(written(tmp_path, "gc.xml", header() + pauses(1, 3))) as app:
        before = {widget.id: widget.region for widget in app.app.overview.query(".frame")}
        await app.press(*["+"] * 5, *["left"] * 6)
        assert "No pause in this window" in app.pane("pauses")
        assert {widget.id: widget.region for widget in app.app.overview.query(".frame")} == before


@pytest.mark.parametrize(
    "source",
    [GENCON, G1, FOLDER / "plain-8.txt.gz", FOLDER / "javacore-deadlock.txt.gz"],
    ids=lambda p: p.name,
)
def test_the_line_of_an_empty_pane_fits_80_columns(source):
    snapshot = Request([str(source)]).read_all()
    lines = [in_a_line(content, 58) for pane in OVERVIEW if (content := pane.content(snapshot)).empty]
    assert lines and [line for line in lines if len(line) > 58] == []


def labels_with_two_values(snapshot):
    blocks = [headline.header_figures(snapshot)]
    blocks += [block for pane in OVERVIEW for block in pane.content(snapshot).overview]
    values = defaultdict(set)
    for figure in (figure for block in blocks if isinstance(block, Figures) for figure in block.items):
        values[figure.label].add(figure.value)
    return [label for label in values if len(values[label]) > 1]


@pytest.mark.parametrize("source", [GENCON, *sorted((DATA / "hotspot").glob("*.gz"))], ids=lambda p: p.name)
def test_no_label_has_two_values_on_a_log(source):
    assert labels_with_two_values(Request([str(source)]).read_all()) == []


@driven
async def test_while_live_the_header_shows_the_present_and_zooming_makes_it_the_window():
    async with dashboard(speed=8) as app:
        await app.until(lambda: (app.app.view.snapshot.summary.elapsed_ms or 0) > 12_000)
        assert "last 10s" in app.lines[0] and "worst" in app.lines[0]
        assert labels_with_two_values(app.app.view.snapshot) == []
        await app.press("+")
        assert ("window" in app.lines[0], "last" in app.lines[0]) == (True, False)


def test_a_narrow_footer_keeps_diagnose_findings_and_export():
    keys = [(key, "something") for key in ("esc", "tab", "enter", "d", "f", "A", "a", "c", "e", "t")]
    shown = [text.strip() for text, _ in chrome.footer(keys, 80)[::2]]
    assert shown == ["esc", "d", "f", "e", "?", "q"]


@driven
async def test_at_80x24_no_mark_cause_or_warning_is_cut():
    async with dashboard(GENCON, size=(80, 24)) as app:
        assert "∘ other • scav ◆ global ▲ compact" in app.text
        assert "caused by young allocation 82%" in app.pane("pauses")
        assert "6 Exclusive " in app.text
        assert all(key in app.lines[-1] for key in ("d diagnose", "f findings", "e export"))
        await app.press("c")
        assert "global→global+compact  allocation failure" in app.text
        assert "…" not in "".join(app.lines[2:-3])
        await app.press("t")
        assert "▲ can crash the VM" in app.text
        await app.press("end")
        assert "…" not in "".join(app.lines[2:-3])


@driven
async def test_on_hotspot_t_lists_hotspots_options_and_c_has_whole_causes():
    async with dashboard(G1, size=(120, 36)) as app:
        await app.press("c")
        assert "G1 Evacuation Pause" in app.text and "…" not in "".join(app.lines[2:-3])
        await app.press("t")
        assert ("gc+age=trace" in app.text, "scavenger" in app.text) == (True, False)
        await app.press("down", "enter")
        assert "2 Young generation" in app.lines[1]


def test_the_listed_selections_are_those_that_the_keys_switch():
    switched = {pane.key: {SELECTIONS[name] for name in pane.options} for pane in TRACED}
    assert switched == {key: {option.selection} for key, option in LOG_OPTIONS.items()}
