"""What is said when the model and the log disagree."""

from copy import copy
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from tests.corpus import DATA
from tgcview.formats.verbosegc.shapes import in_full
from tgcview.session.request import Request
from tgcview.vm_protocol.calibration import Settings
from tgcview.vm_protocol.replica import replica
from tgcview.whatif.calibration_input import CalibrationInput
from tgcview.whatif.engine.replica_run import ReplicaRun
from tgcview.whatif.engine.workload import Calibration
from tgcview.whatif.figures import Figures
from tgcview.whatif.observer import Observers
from tgcview.whatif.prediction import Predictor
from tgcview.whatif.report import comparison, verdict
from tgcview.whatif.settings import changed
from tgcview.whatif.suggest import Suggestion, evaluate, ranked


@pytest.fixture(scope="module")
def predict():
    """With a model that gives one outcome under the log's settings, and one under all others."""
    observers = Observers(in_full)
    snapshot, _ = Request([str(DATA / "midlife-base.xml.gz")]).read(observers)
    real = CalibrationInput(snapshot, observers.of_run[snapshot.run])
    workload = Calibration(real.observed).workload("even")
    usual = ReplicaRun(replica(workload, real.settings)).run()

    def predict(option, own=None, other=None, log_ran_out=False, erratic=False):
        logged = copy(real)
        logged.out_of_memory, logged.erratic = log_ran_out, logged.erratic or erratic

        def simulate(settings, _):
            return replace(usual, **(own or {}) | ((settings != logged.settings and other) or {}))

        return Predictor(logged, workload, simulate).predict(changed(logged.settings, [option]))

    return predict


def test_a_heap_that_ran_out_is_not_cured_by_a_smaller_one_that_the_model_fits_in(predict):
    smaller, larger = (predict(option, log_ran_out=True) for option in ("-Xmx200m", "-Xmx1g"))
    assert smaller.predicted.out_of_memory
    assert not larger.predicted.out_of_memory and "may run out of memory" in verdict(larger).text


def test_a_heap_that_sufficed_suffices_when_it_is_larger(predict):
    full = {"out_of_memory": True, "allocated_bytes": 1 << 30, "scavenges": 20}
    larger = predict("-Xmx300m", full)
    assert not larger.predicted.out_of_memory and larger.predicted.scavenges == 75
    assert predict("-Xmx200m", full).predicted.out_of_memory


def test_getting_past_the_logs_own_end_is_no_all_clear(predict):
    better = {"out_of_memory": False, "pause_total_ms": 10}
    said = verdict(predict("-Xmx1g", {"out_of_memory": True}, better, log_ran_out=True))
    assert said.role == "warning" and "may run out later" in said.text


def test_the_models_own_error_is_not_called_an_improvement(predict):
    found = predict("-Xmn65m", {"scavenges": 50, "pause_total_ms": 500})
    assert verdict(found).text.startswith("No clear change")


def test_fewer_but_longer_pauses_are_called_both(predict):
    said = verdict(
        predict("-Xmn160m", {"pause_p99_ms": 30}, {"pause_total_ms": 400, "pause_p99_ms": 90})
    ).text
    assert "Pauses would fall" in said and "The p99 pause would rise" in said


def test_a_run_cut_short_by_memory_is_not_compared_with_a_whole_one(predict):
    table = comparison(predict("-Xmx80m", other={"out_of_memory": True, "scavenges": 3}))[0]
    assert {row[3] for row in table.rows} == {""}


def test_a_search_for_short_pauses_leads_with_their_length(predict):
    found = predict(
        "-Xmn16m", {"pause_p99_ms": 30}, {"pause_total_ms": 4000, "pause_p50_ms": 2, "pause_p99_ms": 5}
    )
    assert verdict(found, "pause").text.startswith("▼ The p99 pause would fall")
    assert verdict(found).text.startswith("▲ Pauses would rise")


def test_the_models_error_carries_over_as_far_as_the_nursery_is_alike(predict):
    """The log has 109 scavenges."""
    same, near, far = (
        predict(option, {"scavenges": 80}, {"scavenges": 80}).predicted.scavenges
        for option in ("-Xmx1g", "-Xmn60m", "-Xmn4m")
    )
    assert same == 109 > near > 100 and far < 85


def test_survivors_that_come_in_bursts_widen_the_range_for_another_nursery_only(predict):
    even, bursts, same = (
        predict(option, erratic=erratic)
        for option, erratic in (("-Xmn24m", False), ("-Xmn24m", True), ("-Xmx1g", True))
    )
    assert bursts.ranges["pause_total_ms"][1] > 1.3 * even.ranges["pause_total_ms"][1]
    assert [any("in bursts" in text for text in each.caveats) for each in (even, bursts, same)] == [
        False,
        True,
        False,
    ]


def test_a_risk_of_running_out_leads_the_verdict(predict):
    assert verdict(predict("-Xmx1g", log_ran_out=True)).text.startswith("▲ It may run out of memory.")


def test_the_logs_own_settings_show_no_change(predict):
    table = comparison(predict("-Xmx256m", {"globals": 9}))[0]
    assert {row[table.headers.index("Change")] for row in table.rows} == {""}


def test_a_model_that_tenures_many_times_as_much_is_owned_up_to_however_long_the_log(predict):
    caveats = predict("-Xmn80m", {"tenured_bytes": 4 << 30, "allocated_bytes": 1 << 40}).caveats
    assert any("misses its tenured bytes" in text for text in caveats)


def test_a_tenure_too_small_for_what_no_global_collection_has_judged_ranks_after_the_safe_ones():
    roomy, tight = (Settings("gencon", 128 << 20, 128 << 20, n << 20, n << 20) for n in (32, 80))
    predictor = SimpleNamespace(
        baseline=Figures(tenured_bytes=72 << 20),
        logged=SimpleNamespace(settings=None),
        unknown=lambda _: [],
        estimate=lambda settings: Figures(pause_total_ms=100 if settings == tight else 200),
    )
    order = ranked([evaluate(predictor, each) for each in (tight, roomy)], "throughput")
    assert [(each.settings, each.risky) for each in order] == [(roomy, False), (tight, True)]


@pytest.mark.parametrize(("p99_ms", "first"), [(11.4, 0), (11.2, 1)])
def test_the_logs_settings_are_kept_unless_others_are_better_for_the_goal(p99_ms, first):
    own, other = (Settings("gencon", n << 20, n << 20, 16 << 20, 16 << 20) for n in (128, 256))
    tried = [
        Suggestion(own, Figures(pause_p99_ms=11.3, pause_total_ms=900)),
        Suggestion(other, Figures(pause_p99_ms=p99_ms, pause_total_ms=700)),
    ]
    assert ranked(tried, "pause", own)[0] is tried[first]
