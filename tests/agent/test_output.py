from pathlib import Path

from tests.driver import dashboard, driven


@driven
async def test_the_pane_shows_the_newest_of_more_lines_than_fit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("def on_load(*_):\n    for n in range(100): print(f'line {n}.')\n")
    async with dashboard("sim:steady", vm_options=["-agentlib:mine"], speed=0.01, size=(80, 24)) as app:
        await app.press("O")
        await app.until("line 99.")
