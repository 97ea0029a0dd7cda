"""Questions and answers on the smallest terminal."""

from tests.driver import dashboard, driven
from tests.logs import header, pauses
from tgcview.ui.screens.confirm import Confirm


@driven
async def test_a_long_question_still_shows_its_keys_on_the_smallest_terminal(tmp_path):
    (log := tmp_path / "gc.xml").write_text(header() + pauses(1, 5))
    costs = "\n".join(f"Probe {number}: {'costs a little ' * 8}" for number in range(7))
    async with dashboard(log, size=(80, 24)) as driver:
        driver.app.push_screen(Confirm("Diagnose?", costs, "go ahead", lambda: None))
        await driver.until("Probe 0")
        assert "Probe 6" in driver.text and "y go ahead" in driver.text


@driven
async def test_a_refused_export_shows_its_remedy_and_a_progress_line_does_not_hide_it(tmp_path, monkeypatch):
    (log := tmp_path / "gc.xml").write_text(header() + pauses(1, 5))
    monkeypatch.setattr("tgcview.ui.viewer._FLASH_S", 600)
    monkeypatch.setattr("tgcview.reports.fresh_path", lambda: log / "tgcview-20260301-120000.html")
    async with dashboard(log, size=(80, 24)) as driver:
        await driver.press("e")
        driver.app._flash_line([("Diagnosing", "text")])
        await driver.settle()
        assert "Cannot write here" in driver.text and "another place." in driver.text
