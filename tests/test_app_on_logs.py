import json
import queue
import re
import threading

import pytest

from tests.corpus import DATA
from tests.driver import Driver, dashboard, driven
from tests.logs import header, pause, pauses, sample, written
from tests.sources.files.test_exports import g1
from tgcview.app import Dashboard
from tgcview.events.counters import CounterSample
from tgcview.events.gc import Pause
from tgcview.events.vm import VmInfo
from tgcview.panels.table import OVERVIEW, named
from tgcview.session.session import Session
from tgcview.sources.base import Batch, Source
from tgcview.ui import keys, themes
from tgcview.ui.screens.live import Output
from tgcview.ui.screens.pane_view import PaneView

GENCON = DATA / "gencon.xml.gz"


@pytest.fixture
def hundred(tmp_path):
    return written(tmp_path, "gc.xml", header() + pauses(1, 100))


@driven
async def test_the_overview_of_a_log_is_complete_at_160x48():
    async with dashboard(GENCON) as app:
        assert all(f" {pane.heading} " in app.text for pane in OVERVIEW)
        assert (
            "gencon.xml.gz · gencon · 112 MiB   covers 3.8s   GC 26%   p99 18.5 ms   alloc 499 MiB/s"
            in app.lines[0]
        )
        assert "worker-0" in app.pane("allocation")
        assert "promoted 173 MiB/s" in app.pane("scavenger")
        assert "to meet allocation" in app.pane("compaction")
        assert "dark matter" in app.pane("free-list")
        assert "-Xtgc:numa" in app.pane("numa")
        assert "0.403 ms" in app.pane("exclusive-access")
        assert "javacore" in app.pane("memory")
        assert "simulated" not in app.text


@pytest.mark.parametrize("size", [(80, 24), (120, 36), (100, 60)])
@driven
async def test_tab_reaches_every_pane_whole_and_none_overlaps(size):
    async with dashboard(GENCON, size=size) as app:
        overview, visited = app.app.overview, []
        for _ in OVERVIEW:
            visited.append(pane := overview.chosen)
            assert f"┏━ {pane.heading} ━" in app.text or f"▶ {pane.heading} " in app.text
            shown = [widget for widget in overview.query(PaneView) if widget.display]
            areas = [widget.region for widget in shown]
            assert all(overview.region.contains_region(area) for area in areas)
            assert all((w.region.height >= 9) == w.has_class("frame") for w in shown)
            assert not any(a.overlaps(b) for a in areas for b in areas if a is not b)
            assert ("Heap" in app.lines[1], app.lines[-1].rstrip()[-14:]) == (True, "? help  q quit")
            assert app.pane(pane.name).strip()
            await app.press("tab")
        assert set(visited) == set(OVERVIEW)


@driven
async def test_enter_opens_a_pane_with_its_detail_and_escape_goes_back():
    async with dashboard(GENCON, size=(80, 24)) as app:
        await app.press("tab", "enter", "end")
        assert ("Longest pauses" in app.text, "Heap" in app.text) == (True, False)
        for heading in ("CPU", "1 Allocation", "2 Scavenger"):
            await app.press("tab")
            assert f"┏━ {heading} ━" in app.lines[1]
        await app.press("escape")
        assert "┏━ 2 Scavenger" in app.text
        assert "Heap" in app.lines[1]


@driven
async def test_resizing_keeps_the_focused_pane_in_view():
    async with dashboard(GENCON) as app:
        await app.press(*["shift+tab"] * 4)
        for size in ((80, 24), (30, 8), (160, 48)):
            await app.resize(*size)
            assert size[0] < 80 or "┏━ 6 Exclusive access" in app.text
        assert "Memory" in app.text


@driven
async def test_a_small_terminal_says_that_the_figures_may_be_wrong_and_why(tmp_path):
    lines = g1(60, ms=900)
    pages = "".join(f"{line}\n" for at in range(0, len(lines), 20) for line in lines[at : at + 20][::-1])
    async with dashboard(written(tmp_path, "gc.log", pages), size=(80, 24)) as app:
        await app.until(lambda: "i not all was read" in app.text)
        await app.press("i")
        assert "▲" in app.lines[2] and "is not one log in order" in " ".join(
            " ".join(app.lines[2:5]).replace("┃", "").split()
        )


@driven
async def test_help_explains_the_focused_pane():
    async with dashboard(GENCON, size=(80, 24)) as app:
        await app.press(*["tab"] * 4, "?")
        assert "A scavenge copies the nursery's live objects" in app.text
        await app.press("?")
        assert "┏━ 2 Scavenger" in app.text


@driven
async def test_on_a_log_the_trace_keys_hide_and_the_vm_keys_say_why_not():
    async with dashboard(GENCON) as app:
        await app.press("1")
        assert app.pane("allocation").split()[:4] == ["1", "Allocation", "Off.", "Key"]
        await app.press("1", "g")
        assert "rate" in app.pane("allocation")
        assert "Only a live JVM can be asked for that" in app.text


@driven
async def test_figures_and_exports_follow_zoom_and_pan(hundred, tmp_path):
    async with dashboard(hundred) as app:
        await app.press("+")
        assert (
            "window 50.0s" in app.lines[0] or "window 50.1s" in app.lines[0],
            "count 50" in app.pane("pauses"),
        ) == (True, True)
        await app.press(*["left"] * 5)
        assert "max 50.0 ms" in app.pane("pauses")
        await app.press("E", *f"{tmp_path}/w.json", "enter")
        assert json.loads((tmp_path / "w.json").read_text())["summary"]["pause_max_ms"] == 50
        await app.press("0")
        assert "count 100" in app.pane("pauses")


@driven
async def test_the_collection_list_sorts_and_opens_the_vms_own_text():
    async with dashboard(GENCON) as app:
        await app.press("c")
        assert ("17:00:30.68" in app.lines[3], "213 in the window" in app.text) == (True, True)
        await app.press("s")
        assert ("▼Pause" in app.lines[2], "23.1 ms" in app.lines[3]) == (True, True)
        await app.press("down", "enter")
        assert "The scavenge became a global collection: insufficient remaining tenure space" in app.text
        await app.press("end")
        assert 'durationms="19.1' in app.lines[-4]
        await app.press("p")
        assert "pause 23.1 ms" in app.text
        await app.press("escape", "S")
        assert "concurrent kickoff" in app.lines[3]


@driven
async def test_the_cursor_stays_on_its_pause_as_others_arrive(hundred):
    async with dashboard(hundred) as app:
        await app.press("c", "down", "down")
        with hundred.open("a") as file:
            file.write(pauses(101, 105))
        await app.until("105 in the window")
        await app.press("enter")
        assert "Pause 98:" in app.lines[1]


@driven
async def test_a_pause_shows_the_trace_records_that_it_printed():
    async with dashboard(DATA / "leak-to-oom.xml.gz", DATA / "leak-to-oom.tgc.gz", size=(160, 90)) as app:
        await app.press("c", "enter")
        assert "-Xtgc:compaction" in app.text
        assert "22 + 58 ms" in app.text
        await app.press("n")
        assert "-Xtgc:compaction" not in app.text


@driven
async def test_an_option_beyond_the_six_opens_from_t():
    async with dashboard(DATA / "tgc/gencon-parallel.tgc.gz") as app:
        await app.press("t")
        row = next(number for number, line in enumerate(app.lines) if " parallel " in line)
        assert "● " in app.lines[row]
        first = next(number for number, line in enumerate(app.lines) if "┃ 1    allocation" in line)
        await app.press(*["down"] * (row - first), "enter")
        assert ("-Xtgc:parallel" in app.lines[1], "━━━" in "".join(app.lines[2:20])) == (True, True)


@driven
async def test_the_category_tree_folds():
    async with dashboard(DATA / "tgc/javacore.txt.gz") as app:
        app.app.overview.choose(named("memory"))
        await app.press("enter")
        assert "Java Heap" in app.text
        await app.press("down", "enter")
        assert ("▸ VM" in app.text, "Java Heap" in app.text, "JIT Code Cache" in app.text) == (
            True,
            False,
            True,
        )


@driven
async def test_r_chooses_among_runs(tmp_path):
    log = written(
        tmp_path, "gc.xml", header() + pauses(1, 3) + header(99, policy="balanced") + pauses(1, 7, 99)
    )
    async with dashboard(log) as app:
        assert ("run 2/2" in app.text, "count 7" in app.pane("pauses")) == (True, True)
        await app.press("r", "up", "enter")
        assert ("run 1/2" in app.text, "count 3" in app.pane("pauses")) == (True, True)
    async with dashboard(log, run=1) as app:
        assert "gencon" in app.lines[0]


@driven
async def test_freezing_holds_the_view_while_reading_goes_on(hundred):
    async with dashboard(hundred) as app:
        await app.press("space")
        with hundred.open("a") as file:
            file.write(pauses(101, 102))
        await app.until(lambda: app.app.session.snapshot().overall.pause_count == 102)
        await app.press("+", "-")
        assert ("frozen" in app.lines[0], "count 100" in app.pane("pauses")) == (True, True)
        await app.press("space")
        assert "count 102" in app.pane("pauses")


@driven
async def test_text_from_the_vm_is_shown_as_text_and_secrets_are_not(tmp_path):
    async with dashboard(written(tmp_path, "[b]gc.xml", sample("odd-thread-names.xml"))) as app:
        await app.press("tab", "tab", "tab", "enter")
        assert '[bold red]<script>&"\ufffd[2J=1+1 | x注文' in app.text
        await app.press("i")
        assert ("-Dapp.password=" in app.text, "hunter2" in app.text, "[b]gc.xml" in app.lines[0]) == (
            True,
            False,
            True,
        )


@driven
async def test_e_writes_html_here_and_never_over_the_last_one(hundred, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with dashboard(hundred) as app:
        await app.press("e", "e")
        assert "Wrote tgcview-" in app.text
    assert [path.read_text()[:15] for path in tmp_path.glob("tgcview-*.html")] == ["<!doctype html>"] * 2


@driven
async def test_the_export_dialog_changes_format_explains_a_bad_path_and_asks_before_replacing(
    hundred, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    kept = written(tmp_path, "q.md", "precious")
    async with dashboard(hundred) as app:
        await app.press("E", *"no/q.html", "enter")
        assert "its folder does not exist" in app.text
        await app.press("escape", "E", *"q.html", "tab", "enter")
        assert ("That file exists" in app.text, kept.read_text()) == (True, "precious")
        await app.press("enter")
    assert kept.read_text().startswith("# tgcview report")


@driven
async def test_the_palette_runs_a_command_and_a_theme_changes_the_colours(hundred):
    async with dashboard(hundred) as app:
        await app.press("ctrl+p", *"theme: light")
        # The list for fewer letters has it too, but not first.
        await app.until(lambda: re.findall("Theme: .....", app.text) == ["Theme: light"])
        await app.press("enter")
        await app.until(lambda: app.app.theme == "light")
        colors = {
            segment.style.color.triplet.hex
            for segment in app.app.screen._compositor.render_strips()[3]
            if segment.text.strip()
        }
        assert colors <= set(themes.load("light").colors.values())
        await app.press("ctrl+p", *"open pane: numa")
        await app.until(lambda: re.findall("Open pane: ....", app.text) == ["Open pane: NUMA"])
        await app.press("enter")
        await app.until(lambda: "┏━ 5 NUMA" in app.lines[1])


class Fed(Source):
    kind, name = "jvm", "fed"

    def __init__(self):
        self.events = queue.SimpleQueue()

    def batches(self):
        return map(Batch, iter(self.events.get, None))

    def close(self):
        self.events.put(None)


@driven
async def test_a_pause_that_comes_after_a_later_sample_is_listed_at_once():
    session = Session(source := Fed(), detail=True)
    async with Dashboard(session, themes.load("dark")).run_test(size=(80, 24)) as pilot:
        app = Driver(pilot)
        source.events.put([VmInfo("hotspot"), Pause(1e9, duration_ms=1), CounterSample(1e9 + 5, 5)])
        await app.press("c")
        await app.until("1 in the window")
        source.events.put([Pause(1e9 + 4, duration_ms=1)])
        await app.until("2 in the window")
    session.close()


class Backlog(Source):
    kind, name, progress = "log", "big.xml", 0.4

    def __init__(self):
        self.done = threading.Event()

    def batches(self):
        self.done.wait()
        yield Batch(())

    def close(self):
        self.done.set()


@driven
async def test_while_a_large_input_loads_there_is_a_progress_bar_and_every_screen_opens():

    session = Session(Backlog(), detail=True)
    async with Dashboard(session, themes.load("dark")).run_test(size=(80, 24)) as pilot:
        app = Driver(pilot)
        for key in ("+", "c", "enter", "s", "t", "r", "enter", "i", "?"):
            await app.press(key)
            assert ("Reading" in app.text, "40%" in app.text) == (True, True)
    session.close()


@driven
async def test_a_small_terminal_opens_on_the_first_page_that_has_data():
    async with dashboard(DATA / "tgc/javacore.txt.gz", size=(80, 24)) as app:
        await app.until("▾ JRE")


@driven
async def test_a_programs_output_is_followed_until_the_user_scrolls_back():
    printed = [f"line {number}." for number in range(100)]
    async with dashboard(DATA / "gencon.xml.gz", size=(80, 30)) as app:
        app.app.push_screen(Output(app.app.view, lambda: tuple(printed)))
        await app.until("line 99.")
        await app.resize(80, 24)
        printed.append("line 100.")
        await app.until("line 100.")
        await app.press("pageup")
        await app.until("held still")
        printed.append("line 101.")
        await app.press("end")
        await app.until("line 101.")


@driven
async def test_a_finding_moves_the_charts_to_its_span(tmp_path):
    log = header() + "".join(pause(n, 900 if n == 300 else 2, serial=n * 10 - 8) for n in range(1, 600))
    async with dashboard(written(tmp_path, "gc.xml", log), size=(80, 24)) as app:
        await app.press("f", "enter")
        snapshot = app.app.view.snapshot
        assert (app.app.screen, snapshot.zoomed, snapshot.summary.pause_max_ms) == (
            app.app.overview,
            True,
            900,
        )


@driven
async def test_every_key_answers_on_a_log_and_help_names_it():
    listed_keys = {key for rows in keys.HELP.values() for listed, _ in rows for key in listed.split()}
    letters = [binding.key for binding in keys.BINDINGS if binding.key.isalpha() and len(binding.key) == 1]
    assert listed_keys.issuperset(letters)
    async with dashboard(DATA / "gencon.xml.gz", size=(80, 24)) as app:
        for key in sorted(set(letters) - set("eEp")):
            app.app._show(flash=None)
            before = (app.app.screen, app.app.view.flash)
            await app.press(key)
            assert (app.app.screen, app.app.view.flash) != before, key
