import psutil

from tests.corpus import DATA
from tests.driver import dashboard, driven
from tests.jvms import wait_until


@driven
async def test_a_findings_advice_is_tried_and_watched_and_the_log_is_still_there():
    before = psutil.Process().children()
    async with dashboard(DATA / "midlife-base.xml.gz", size=(80, 24)) as app:
        await app.press("f")
        await app.until("Key w predicts the effect of -Xmn")
        await app.press("w")
        await app.until("Pauses would fall from 1.56 s")
        assert "Model check" in app.text
        await app.press("w")
        await app.until(lambda: app.app.view.snapshot.simulated and app.app.view.snapshot.summary.pause_count)
        assert app.app.view.snapshot.vm.workload == "calibrated"
        await app.press("w")
        await app.until("following")
        assert app.app.view.snapshot.summary.collections == {"scavenge": 109, "global": 4}
    # Another thread kills the simulated VM.
    wait_until(lambda: set(psutil.Process().children()) <= set(before))


@driven
async def test_typed_options_are_checked_and_another_policy_is_refused():
    async with dashboard(DATA / "midlife-base.xml.gz") as app:
        await app.press("w")
        await app.until("enter predict")
        await app.press(*"-Xq", "enter")
        await app.until("whatif cannot try -Xq")
    async with dashboard(DATA / "metronome.xml.gz") as app:
        await app.press("w")
        await app.until("ran under metronome")
