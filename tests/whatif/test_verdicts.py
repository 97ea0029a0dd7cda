"""What is said when the model and the log disagree."""

from copy import copy

import pytest
from msgspec.structs import replace

from tests.corpus import DATA
from tgcview.formats.verbosegc.framing import in_full
from tgcview.reports.whatif import comparison, verdict
from tgcview.request import Request
from tgcview.vm.calibration.trial import Trial
from tgcview.vm.calibration.workload import Calibration
from tgcview.whatif.observer import Observers
from tgcview.whatif.prediction import Predictor
from tgcview.whatif.replica import replica
from tgcview.whatif.settings import changed
from tgcview.whatif.study import Study


@pytest.fixture(scope="module")
def predict():
    """With a model that gives one outcome under the log's settings, and one under all others."""
    observers = Observers(in_full)
    snapshot, _ = Request([str(DATA / "midlife-base.xml.gz")]).read(observers)
    real = Study(snapshot, observers.of_run[snapshot.run])
    workload = Calibration(real.observed).workload("even")
    usual = Trial(replica(workload, real.settings)).run()

    def predict(option, own=None, other=None, log_ran_out=False):
        study = copy(real)
        study.out_of_memory = log_ran_out

        def simulate(settings, _):
            return replace(usual, **(own or {}) | ((settings != study.settings and other) or {}))

        return Predictor(study, workload, simulate).predict(changed(study.settings, [option]))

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
