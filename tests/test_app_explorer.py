import pytest

from tests.driver import dashboard, driven
from tgcview.events.survey import HeapSurvey


def surveys(app):
    return app.app.session.snapshot().readings_of(HeapSurvey)


@driven
async def test_the_heap_is_walked_only_while_the_explorer_is_open_and_g_shows_the_compaction():
    async with dashboard("sim:fragment", vm_options=["-Xmx96m", "-Xgcpolicy:optthruput"], speed=0.25) as app:
        await app.until(lambda: app.app.view.snapshot.summary.pause_count)
        assert surveys(app) == ()
        await app.press("h")
        await app.until("variable “buffers” of thread “worker-0”")
        await app.press("g")
        await app.until(lambda: any(each.regions[0].holes <= 2 and not each.dead for each in surveys(app)))
        await app.press("escape")
        last, end = surveys(app)[-1], app.app.session.snapshot().extent[1]
        await app.until(lambda: app.app.view.snapshot.extent[1] > end + 1.2)
        # The walk that had been asked for already may still come.
        assert last in surveys(app)[-2:]


@pytest.mark.parametrize("size", [(160, 48), (80, 24)])
@driven
async def test_after_running_out_of_memory_the_explorer_and_the_report_name_the_culprit(size, tmp_path):
    async with dashboard("sim:leak", vm_options=["-Xmx12m"], speed=32, size=size) as app:
        await app.until("■ stopped")
        await app.press("h")
        await app.until("[Holders]")
        assert app.pane("paths").startswith("● variable “kept” of thread “worker-0”")
        await app.press("tab", "tab")
        await app.until("What keeps byte[] alive")
        await app.press("down")
        await app.until(f"What keeps {surveys(app)[-1].live[1].name} alive")
        await app.press("tab")
        await app.until("dark matter")
        await app.press("tab")
        await app.until("What reaches the most")
        app.app._export(tmp_path / "report.md")
    assert "1. variable “kept” of thread" in (tmp_path / "report.md").read_text()
