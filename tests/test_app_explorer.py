import pytest

from tests.driver import dashboard, driven
from tests.heap.made_dumps import hprof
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


@pytest.fixture
def dumps(tmp_path):
    for name, entries in (("a.hprof", 1000), ("b.hprof", 12_000)):
        (tmp_path / name).write_bytes(hprof(entries=entries))
    return tmp_path / "a.hprof", tmp_path / "b.hprof"


@pytest.mark.parametrize("size", [(160, 48), (120, 36), (80, 24)])
@driven
async def test_two_dumps_open_on_the_holder_that_grew_and_keys_browse_the_tree(dumps, size):
    async with dashboard(*dumps, size=size) as app:
        await app.until("▲ Audit.ENTRIES → Entry[] → 12,000 × Entry")
        await app.press("enter")
        await app.until("▸ 12,000 × Entry")
        await app.press("right", "right")
        await app.until(".detail → 12,000 × byte[]")
        await app.press("down")
        assert "Entry.detail → 12,000 × byte[]" in app.pane("paths")
        await app.press("left", "left")
        assert ".detail" not in app.text

        await app.press("tab")
        await app.until("What keeps byte[] alive")
        assert "Audit.ENTRIES" in app.pane("paths")
        await app.press("enter")
        await app.until(".detail → 12,000 × byte[]")
        await app.press("s")
        await app.until("Classes by retained size")
        await app.press("s")
        await app.until("Classes by growth")
        assert "top secret" not in app.text


@driven
async def test_a_branch_stays_closed_and_chosen_when_the_heap_is_walked_again():
    async with dashboard("sim:steady", vm_options=["-Xmx32m"], speed=0.25) as app:
        await app.press("h")
        await app.until("[Holders]")
        # In the VM's first moments the class loaders hold more.
        await app.until(lambda: app.pane("paths").startswith("● variable “sessions”"))
        await app.press("enter", "left")
        last = app.app.view.snapshot.heaps[-1]
        await app.until(lambda: app.app.view.snapshot.heaps[-1] is not last)
        assert "▸ variable “sessions”" in app.pane("list")
        assert app.pane("paths").startswith("● variable “sessions”")
