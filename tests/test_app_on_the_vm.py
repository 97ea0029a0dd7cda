import json

import psutil

from tests.driver import dashboard, driven
from tgcview.analysis.snapshot import Window
from tgcview.panels.table import TRACED


@driven
async def test_all_six_panes_have_data_within_ten_seconds_of_vm_time():
    async with dashboard(speed=8) as app:
        await app.until(lambda: (app.app.view.snapshot.summary.elapsed_ms or 0) > 10_000)
        await app.until(lambda: "process" in app.pane("cpu"))
        assert "simulated" in app.lines[0]
        assert "Java Heap" in app.pane("memory")
        session, start = app.app.session, app.app.view.snapshot.extent[0]
        early = session.snapshot(window=Window(end=start + 10))
        assert [pane.name for pane in TRACED if pane.content(early).empty] == []
        assert len(early.totals.traces.counts) == 8


@driven
async def test_a_trace_key_stops_and_resumes_the_vms_records():
    async with dashboard(speed=4) as app:

        def counts():
            return app.app.session.snapshot().trace_counts

        await app.until(lambda: counts().get("numa"))
        await app.press("5")
        await app.until(lambda: app.pane("numa").split()[0] == "off")
        before = counts()
        await app.until(lambda: counts()["allocation"] > before["allocation"] + 3)
        assert counts()["numa"] == before["numa"]
        await app.press("5")
        await app.until(lambda: counts()["numa"] > before["numa"] and "node 1" in app.pane("numa"))


@driven
async def test_g_collects_and_the_speed_keys_change_the_speed():
    async with dashboard("sim:steady") as app:
        # The list is open first, as later pauses push this one out of view.
        await app.press("c", "g")
        await app.until("explicit")
        await app.press(">", ">", "<")
        await app.until("live ×2")


@driven
async def test_xtgc_chooses_the_options_and_t_switches_one():
    async with dashboard("sim:steady", vm_options=["-Xtgc:numa"]) as app:
        assert [pane.name for pane in TRACED if app.pane(pane.name).split()[0] != "off"] == ["numa"]
        await app.press("t", "space")
        await app.until(lambda: app.app.view.snapshot.enabled == {"numa", "allocation"})


@driven
async def test_a_vm_that_runs_out_of_memory_says_so_and_can_still_export(tmp_path):
    async with dashboard("sim:leak", vm_options=["-Xmx16m"], speed=32) as app:
        await app.until("■ stopped")
        await app.until("× java.lang.OutOfMemoryError")
        await app.press("g")
        assert "The VM has stopped" in app.text
        await app.press("E", *f"{tmp_path}/r.json", "enter")
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["incidents"][0]["kind"], report["summary"]["collections"]["global"] > 0) == (
        "out-of-memory",
        True,
    )


@driven
async def test_a_vm_that_dies_says_how_and_its_data_stays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with dashboard(speed=4) as app:
        await app.until("Top threads")
        psutil.Process(app.app.session.source._child.pid).kill()
        await app.until("× failed")
        assert ("SIGKILL" in app.text, "Top threads" in app.text) == (True, True)
        await app.press("e")
    assert "SIGKILL" in next(tmp_path.glob("*.html")).read_text()
