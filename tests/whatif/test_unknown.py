"""A figure that the log cannot give is absent from every output, with what to collect."""

import json

import pytest

from tests import logs
from tests.corpus import DATA, read
from tests.driver import dashboard, driven
from tgcview.cli import main
from tgcview.ui.screens.whatif import WhatIf

FLAT = "-Xgcpolicy:optthruput"
BEFORE_ANY_GLOBAL = (str(DATA / "midlife-base.xml.gz"), "--until", "+1s")


@pytest.fixture
def whatif(capfd):
    def whatif(*arguments):
        with pytest.raises(SystemExit) as leaving:
            main(["whatif", *BEFORE_ANY_GLOBAL, *arguments])
        assert not leaving.value.code
        return capfd.readouterr().out

    return whatif


def test_json_has_null_for_the_figure_for_its_range_and_for_all_that_follows_from_it(whatif):
    found = json.loads(whatif("-f", "json", "--", FLAT))
    predicted, (unknown,) = found["predicted"], found["unknown"]
    assert found["baseline"]["global_collections"] == 0 < predicted["global_collections"]
    assert {"pause_total_ms", "pause_p99_ms", "gc_overhead_percent", "elapsed_ms"} <= set(unknown["figures"])
    assert [predicted[name] for name in unknown["figures"]] == [None] * len(unknown["figures"])
    assert found["ranges"]["pause_total_ms"] is None and found["ranges"]["global_collections"]
    assert "GC.run" in unknown["collect"] and unknown["collect"] in found["caveats"][0]


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_a_report_claims_no_change_in_pauses_and_says_what_to_collect(whatif, format):
    text = " ".join(whatif("-f", format, "--", FLAT).split())
    assert "Their cost is unknown" in text and "What to collect" in text and "GC.run" in text
    assert "Pauses would" not in text and "No clear change" not in text


def test_settings_that_need_no_global_collection_still_get_every_figure(whatif):
    found = json.loads(whatif("-f", "json", "--", "-Xmn160m"))
    assert found["unknown"] == [] and found["predicted"]["pause_total_ms"] > 0


def test_a_setting_whose_cost_is_unknown_is_not_suggested_on_a_guess(whatif):
    found = json.loads(whatif("-f", "json", "--suggest"))
    (flat,) = (each for each in found["suggestions"] if FLAT in each["options"])
    assert flat["predicted"]["pause_total_ms"] is None and flat["unknown"]
    assert found["predicted"]["pause_total_ms"] > 0 and FLAT not in found["options"]["predicted"]


@driven
async def test_the_dashboard_leaves_out_advice_that_it_cannot_try_and_figures_that_it_cannot_know(tmp_path):
    text = read(DATA / "midlife-base.xml.gz")
    log = logs.written(tmp_path, "gc.xml", text[: text.index(b"<concurrent-kickoff")])
    async with dashboard(log, size=(120, 48)) as app:
        app.app._open_whatif([FLAT, "-Xgcthreads2"])
        await app.until("Their cost is unknown")
        assert isinstance(app.app.screen, WhatIf)
        assert "cannot try this part of the advice: -Xgcthreads2" in app.text and "GC.run" in app.text
