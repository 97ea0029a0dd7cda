"""Over generated JVMs and wishes, an edit keeps to the VM's constraints and does what was asked."""

from itertools import permutations
from random import Random

import pytest

from tests.analysis.advice import generated
from tests.analysis.advice.generated import applied, settings
from tests.analysis.advice.settings import GIB, Machine

JVMS = [*(("hotspot", release) for release in (8, 11, 17, 21, 25)), ("openj9", 21)]
TRIALS = 250


@pytest.fixture(scope="module", params=JVMS, ids=lambda jvm: f"{jvm[0]}-{jvm[1]}")
def trials(request):
    random = Random(str(request.param))
    machines = (
        Machine(*request.param, random.choice([1, 2, 4, 16]), random.choice([1, 2, 24, 256]) * GIB)
        for _ in range(TRIALS)
    )
    made = [generated.trial(random, machine) for machine in machines]
    edited = [(trial, edits) for trial in made if (edits := trial.edits)]
    assert len(edited) > TRIALS / 2
    return edited


def test_the_jvm_starts_with_each_edit_and_has_no_new_complaint(trials):
    for trial, edits in trials:
        for edit in edits:
            assert (
                settings(trial.machine, applied(trial.options, [edit])).warnings <= trial.before.warnings
            ), trial


def test_the_edits_of_a_run_give_one_jvm_in_any_order(trials):
    for trial, edits in trials:
        first, *others = (
            settings(trial.machine, applied(trial.options, each)) for each in permutations(edits)
        )
        assert first.warnings <= trial.before.warnings and all(each == first for each in others), trial
        assert len({option for edit in edits for option in edit.add if option.startswith("-Xmx")}) <= 1


def test_remove_spells_options_as_they_were_given(trials):
    for trial, edits in trials:
        for edit in edits:
            assert set(edit.remove) <= set(trial.setup.vm.arguments) - set(edit.add), trial


def test_an_edit_to_known_options_has_an_effect(trials):
    for trial, edits in trials:
        for edit in edits * (trial.sight == "options"):
            assert settings(trial.machine, applied(trial.options, [edit])) != trial.before, (trial, edit)


def test_a_larger_heap_fits_the_memory_and_keeps_compressed_references(trials):
    for trial, edits in trials:
        before, after = trial.before, settings(trial.machine, applied(trial.options, edits))
        if after.heap > 1.05 * before.heap and trial.setup.memory_bytes:
            assert after.heap <= 0.75 * trial.machine.memory_bytes, trial
            if trial.machine.family == "hotspot" and after.collector != "ZGC":
                assert not before.heap < 32 * GIB <= after.heap < 46 * GIB, trial


def test_no_soft_limit_holds_back_a_heap_that_was_raised(trials):
    for trial, edits in trials:
        after = settings(trial.machine, applied(trial.options, edits))
        if trial.sight == "options" and after.heap > 1.05 * trial.before.heap:
            assert after.others["soft limit"] == after.heap, trial
