"""The profile screen, walked by its keys."""

import re
from pathlib import Path

import pytest

from tests.analysis.rules.made import quiet, vm
from tests.driver import dashboard, driven
from tests.samples import PARSES, RUN, SPINS, allocating, samples
from tgcview.formats import recording

OLD_RECORDING = Path(__file__).parent / "data" / "recordings" / "version-1-second.rec"


def recorded(tmp_path, *events):
    path = tmp_path / "run.rec"
    path.write_bytes(
        recording.header("jvm", "shop") + b"".join(recording.lines(0, [vm(), *quiet(), *events]))
    )
    return path


@pytest.mark.parametrize("size", [(160, 48), (80, 24)])
@driven
async def test_the_flame_graph_opens_on_the_largest_site_and_is_walked_by_keys(tmp_path, size):
    async with dashboard(
        recorded(tmp_path, allocating(), samples("cpu", [("t", SPINS, 9)])), size=size
    ) as app:
        await app.press("m")
        await app.until("▶ com.shop.Pages.render")
        assert "80% · ≈533 MiB/s · 800 samples" in app.text and "1,000 samples" in app.text
        assert "▌Worker.run" in app.text and "▏Arrays.copyOf" in app.text
        await app.press("left", "enter")
        await app.until("zoomed to Orders.parse")
        assert "▶ com.shop.Orders.parse" in app.text and "render" not in app.pane("flame")
        await app.press("escape", "up", "down", "down")
        await app.until("▶ java.util.Arrays.copyOf")
        await app.press("m")
        await app.until("▶ com.shop.Prices.spin")
        assert "Too few samples" in app.text
        await app.press("escape")
        await app.until("Pauses")


@driven
async def test_the_table_sorts_switches_and_opens_a_row(tmp_path):
    async with dashboard(recorded(tmp_path, allocating()), size=(120, 36)) as app:
        await app.press("m", "tab")
        await app.until("▶ com.shop.Pages.render(Pages.java:40)")
        await app.press("s", "s", "s")
        await app.until("Method▾")
        assert app.text.index("Orders.parse") < app.text.index("Pages.render")
        await app.press("down", "enter")
        await app.until("Stack 1 of 1: 100%")
        assert re.search(r"Called from.*\n. com.shop.Worker.run\(Worker.java:9\) +━", app.text)
        await app.press("escape", "tab", "tab", "tab")
        await app.until(lambda: "By thread" in app.text and "renderer" in app.pane("list"))
        await app.press("m")
        await app.until("No CPU samples")


@driven
async def test_a_deep_stack_opens_at_its_site_and_a_hostile_name_stays_text(tmp_path):
    stack = ("app.[red]X\x1b[2J.run(X.java:1)", *(f"org.frame.Work.f{n}(W.java:1)" for n in range(150)), *RUN)
    async with dashboard(
        recorded(tmp_path, samples("cpu", [("t", stack, 90), ("t", PARSES, 9)])), size=(80, 24)
    ) as app:
        await app.press("m")
        await app.until("▶ app.[red]X�[2J.run")
        await app.press("enter", "home")
        await app.until(lambda: "▶ all" in app.text and "zoomed to [red]X" in app.text)


@driven
async def test_a_recording_with_only_hot_methods_shows_them():
    async with dashboard(OLD_RECORDING) as app:
        await app.press("m")
        await app.until(lambda: "[CPU]" in app.text and "Thread.run" in app.text)
        assert "simulated" in app.lines[1]
        await app.press("shift+tab")
        await app.until("By thread")


@driven
async def test_with_threads_alone_it_lists_them_and_says_what_is_missing(tmp_path):
    counted = samples("allocation", [("feeder", (), 0, 900 << 20)], lacks="The agent adds the stacks.")
    async with dashboard(recorded(tmp_path, counted), size=(80, 24)) as app:
        await app.press("m", "tab", "s")
        await app.until(lambda: re.search(r"feeder +100% ━+ +60 MiB/s", app.text))
        assert "The agent adds the stacks." in app.text and "Flame" not in app.text
        await app.press("enter")
        await app.until("100% · 60 MiB/s")
