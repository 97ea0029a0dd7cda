"""Calibration from made-up logs of programs whose lifetimes are known, and from real ones."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.corpus import CORPUS, DATA, needs_corpus
from tgcview.formats.verbosegc.shapes import in_full
from tgcview.session.request import Request
from tgcview.vm_protocol.calibration import Global, Observed, Scavenges, Settings
from tgcview.vm_protocol.replica import replica
from tgcview.whatif.calibration_input import CalibrationInput
from tgcview.whatif.engine.model import CalibratedModel
from tgcview.whatif.engine.replica_run import ReplicaRun
from tgcview.whatif.engine.workload import Calibration
from tgcview.whatif.observer import Observers
from tgcview.whatif.settings import flags

MIB = 1 << 20
STEP = 32


def log_of(alive, scavenges=60, globals_at=()):
    """`alive(born, age)` is the share that lives so long, in MiB. What survives two scavenges is tenured."""

    def left(start, end, now):
        born = np.arange(max(0, start), end) + 0.5
        return int(MIB * (alive(born, now - born) + 0 * born).sum())

    ends = STEP * np.arange(1, scavenges + 1)
    rows = Scavenges(
        position=(ends * MIB).tolist(),
        running_ms=(10.0 * ends).tolist(),
        flipped_bytes=[left(end - STEP, end, end) for end in ends],
        tenured_bytes=[left(end - 2 * STEP, end - STEP, end) for end in ends],
        overflow_bytes=[0] * scavenges,
        copied_objects=[0] * scavenges,
        touched_bytes=[0] * scavenges,
        tenure_age=[1] * scavenges,
        pause_ms=[5.0] * scavenges,
    )
    collected = [Global(at * MIB, left(0, at, at), 256 * MIB, False) for at in globals_at]
    return Observed(rows, collected, allocated_bytes=rows.position[-1])


def outliving(workload, age):
    stage = workload.stages[len(workload.stages) // 2]
    return np.interp(age * MIB, workload.lifetimes, np.cumsum(stage.shares[::-1])[::-1])


def share_kept(observed, bias="even"):
    return Calibration(observed).workload(bias).stages[-1].live_bytes / sum(observed.scavenges.tenured_bytes)


def calibration_input(path):
    observers = Observers(in_full)
    snapshot, _ = Request([str(path)]).read(observers)
    return CalibrationInput(snapshot, observers.of_run[snapshot.run])


def test_objects_that_die_at_random_are_followed_past_their_tenuring():
    """The limits are the errors that docs/whatif.md states."""
    observed = log_of(lambda _, age: 0.4 * np.exp(-age / 120), globals_at=(600, 1200, 1800))
    workload, ages = Calibration(observed).workload("even"), np.arange(3 * STEP, 6 * STEP)
    assert outliving(workload, ages).mean() == pytest.approx(0.4 * np.exp(-ages / 120).mean(), rel=0.2)
    assert workload.stages[len(workload.stages) // 2].live_bytes == pytest.approx(0.4 * 120 * MIB, rel=0.02)
    assert outliving(workload, 800) < 0.005


def test_objects_that_wait_in_a_queue_all_die_at_its_end():
    workload = Calibration(log_of(lambda _, age: 0.1 * (age < 200), globals_at=(600, 1200, 1800))).workload(
        "even"
    )
    assert outliving(workload, 5) == outliving(workload, 25) == pytest.approx(0.1, rel=0.02)
    assert outliving(workload, 400) < 0.01


@pytest.mark.parametrize("until", [300, 1400])
def test_without_a_global_collection_what_is_built_once_is_kept(until):
    assert share_kept(log_of(lambda born, _: 0.2 * (born < until))) > 0.9


@pytest.mark.parametrize(
    "alive", [lambda *_: 0.05, lambda born, _: 0.2 * (born % 640 < 160)], ids=["steadily", "in bursts"]
)
def test_without_a_global_collection_what_is_tenured_again_and_again_may_be_garbage_or_a_leak(alive):
    observed = log_of(alive)
    assert share_kept(observed) < 0.6 and share_kept(observed, "long") > 0.9


def test_large_objects_survive_only_if_the_scavenges_scatter():
    even = replace(log_of(lambda *_: 0.1), large_requests=[2 * MIB], large_share=0.5)
    lumps = 2 * MIB * np.random.default_rng(1).poisson(1.6, 60)
    lumpy = replace(
        even,
        scavenges=replace(
            even.scavenges, flipped_bytes=lumps.tolist(), tenured_bytes=[0, *lumps[:-1].tolist()]
        ),
    )
    assert [Calibration(each).workload("even").short_lived_from_bytes for each in (even, lumpy)] == [
        2 * MIB,
        None,
    ]


def test_a_shortened_run_has_every_explicit_collection():
    logged = calibration_input(DATA / "explicit-gc.xml.gz")
    whole = replica(Calibration(logged.observed).workload("even"), logged.settings)
    assert ReplicaRun(replace(whole, shortening=20)).run().globals == 48


@needs_corpus
@pytest.mark.parametrize(("name", "nursery"), [("vgc-j6-legacy-af", 675), ("vgc-r26-j6-was85", 1024)])
def test_a_nursery_includes_the_survivor_space_that_older_logs_leave_out(name, nursery):
    settings = calibration_input(CORPUS / "public" / f"{name}.log.gz").settings
    assert settings.fixed_nursery, flags(settings)
    assert settings.max_nursery_bytes == pytest.approx(nursery * MIB, rel=0.01)


@needs_corpus
def test_a_nursery_that_resizes_grows_as_the_real_one_did():
    logged = calibration_input(CORPUS / "openj9" / "problems" / "warmup-growing-heap-not-a-leak.xml.gz")
    assert CalibratedModel(logged.observed, logged.settings).outcome(
        logged.settings
    ).scavenges == pytest.approx(217, rel=0.1)


def test_large_objects_find_room_between_the_survivors_of_a_flat_heap():
    """A compiler: a fifth of what it allocates stays, and it now and then asks for a large array."""
    small = Calibration(log_of(lambda born, _: 0.2 * (born < 700), scavenges=40)).workload("even")
    mixed = replace(small, large_sizes=(200 << 10, 500 << 10, 700 << 10, 930 << 10), large_share=0.07)
    flat = Settings("optthruput", 256 * MIB, 256 * MIB, 0, 0)
    assert (
        ReplicaRun(replica(mixed, flat)).run().globals <= ReplicaRun(replica(small, flat)).run().globals + 1
    )


def test_a_growing_heap_starts_its_concurrent_marks_as_often_as_the_real_one_did():
    """Three real runs of `Load midlife 1600 600` with -Xms8m -Xmx256m have 18 to 20 global collections."""
    logged = calibration_input(DATA / "midlife-growing.xml.gz")
    found = CalibratedModel(logged.observed, logged.settings).outcome(logged.settings)
    assert found.globals == pytest.approx(19, rel=0.2)


def test_a_smaller_nursery_does_not_copy_more_than_a_program_of_batches_ever_keeps():
    """From `Load batch 1600 800` with -Xmn96m. With -Xmn12m it has 207 scavenges."""
    logged = calibration_input(DATA / "batch-large-nursery.xml.gz")
    small = Settings("gencon", 128 * MIB, 128 * MIB, 12 * MIB, 12 * MIB)
    assert CalibratedModel(logged.observed, logged.settings).outcome(small).scavenges == pytest.approx(
        207, rel=0.04
    )
    assert logged.erratic


def test_small_survivors_among_garbage_waste_room_in_a_flat_heap():
    workload = Calibration(log_of(lambda _, age: 0.1 * (age < 200), globals_at=(600, 1200, 1800))).workload(
        "even"
    )
    flat = Settings("optthruput", 96 * MIB, 96 * MIB, 0, 0)
    apart, together = (
        ReplicaRun(replica(each, flat)).run() for each in (workload, replace(workload, scatter=0))
    )
    assert workload.scatter == 1 and 1.15 < apart.globals / together.globals < 1.4
