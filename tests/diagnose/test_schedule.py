"""The schedule and consent, on a made-up source and clock."""

import os
import pty
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from tgcview.analysis.snapshot import Status
from tgcview.commands import prompt
from tgcview.diagnose.consent import Consent
from tgcview.diagnose.diagnosis import PATIENCE_S, Diagnosis
from tgcview.events.commands import Answer, ProbeOffer, Use

STEP_S = 0.25


def offer(name, level, *when, obstacle=None, **use):
    return ProbeOffer(name, "x", level, name.title(), f"What {name} costs.", Use(when, name, **use), obstacle)


DUMPS = offer("dumps", "light", "start", "between", "end", explains=("busy-thread",))
LOADERS = offer("loaders", "light", "start", "middle", "end")
HEAP = offer("heap", "heavy", "start", "end")
SAMPLE = offer("sample", "light", "start", "end", lasts=True)
AGENT = offer("agent", "lasting", "start")


class Run:
    """Stands for the session and its source. `answer` gives each request's Answer, or None for never."""

    batches = 2

    def __init__(self, *offers, duration_s=30, consent=None, answer=lambda *_: Answer(0), finding=None):
        self.source, self.status, self.time_s = self, Status("jvm"), 0.0
        self.asked, self.added, self.findings, self._offers, self._answer = [], [], [], offers, answer
        self.diagnosis = Diagnosis(self, duration_s, consent or Consent(can_ask=False), finding, self.now_s)

    def now_s(self):
        return self.time_s

    def diagnostic_probes(self):
        return self._offers

    def snapshot(self):
        return SimpleNamespace(findings=[SimpleNamespace(id=name) for name in self.findings])

    def add(self, event):
        self.added.append(event)

    def probe(self, name):
        self.asked.append((name, self.time_s))
        future = Future()
        if answer := self._answer(name, self.time_s):
            future.set_result(answer)
        return future

    def probe_for(self, name, duration_s):
        return self.probe(f"{name} {'on' if duration_s else 'off'}")

    def go(self, until_s=10_000):
        while not (self.diagnosis.result or self.diagnosis.question) and self.time_s < until_s:
            self.diagnosis.step()
            self.time_s += STEP_S
        return self

    def times(self, name):
        return [round(at) for asked, at in self.asked if asked == name]

    def record(self, name):
        (result,) = self.added
        return next((each for each in result.probes if each.name == name), None)


@pytest.mark.parametrize("stopped_s", [12, 30])
def test_a_probe_that_lasts_is_on_until_the_diagnosis_ends(stopped_s):
    run = Run(DUMPS, SAMPLE).go(until_s=12 if stopped_s < 30 else 100)
    run.diagnosis.stop("It was interrupted.")
    assert (run.times("sample on"), run.times("sample off")) == ([0], [stopped_s])
    assert (run.record("sample").taken, round(run.record("sample").lasted_s)) == (1, stopped_s)


@pytest.mark.parametrize(("start_s", "end_s"), [(2, 15), (13, 23), (40, 50)])
def test_a_slow_start_makes_the_diagnosis_longer_and_is_not_counted_as_sampling(start_s, end_s):
    run, starting = Run(DUMPS, SAMPLE, duration_s=15), Future()
    usual = run.probe_for
    run.probe_for = lambda name, duration_s: starting if duration_s else usual(name, 0)
    run.go(until_s=start_s)
    starting.set_result(Answer(start_s))
    run.go()
    assert run.times("sample off") == run.times("dumps")[-1:] == [end_s]
    assert round(run.record("sample").lasted_s) == end_s - start_s and run.record("dumps").taken >= 4


def test_a_probe_that_did_not_come_on_is_left_out_with_its_cause():
    run = Run(SAMPLE, answer=lambda *_: Answer(0, "No recorder.")).go()
    assert (len(run.asked), run.record("sample").taken, run.record("sample").problem) == (
        1,
        0,
        "No recorder.",
    )


def test_each_probe_is_taken_at_the_moments_of_its_row():
    run = Run(DUMPS, LOADERS).go()
    assert (run.times("dumps"), run.times("loaders")) == ([0, 6, 12, 18, 24, 30], [0, 15, 30])
    assert (run.record("dumps").taken, run.record("dumps").slowed, run.added[0].cut_short) == (6, False, None)


@pytest.mark.parametrize(("duration_s", "dumps"), [(0.5, 2), (5, 4), (15, 6), (600, 41)])
def test_dumps_are_neither_crowded_in_a_short_diagnosis_nor_rare_in_a_long_one(duration_s, dumps):
    assert len(Run(DUMPS, duration_s=duration_s).go().asked) == dumps


@pytest.mark.parametrize(
    ("answer", "times"),
    [
        (Answer(0.3, vm_s=0.2), [0, 10, 20, 30]),
        (Answer(0.9, vm_s=0.8), [0, 15, 30]),
        (Answer(2, vm_s=1.5), [0, 30]),
        (Answer(1, cpu_s=0.8), [0, 30]),
    ],
)
def test_a_costly_probe_is_taken_less_often_and_the_record_says_so(answer, times):
    run = Run(DUMPS, answer=lambda *_: answer).go()
    assert (run.times("dumps"), run.record("dumps").slowed) == (times, True)


@pytest.mark.parametrize(
    ("allowed", "taken"),
    [({}, set()), ({"heavy": True}, {"heap"}), ({"lasting": True}, {"agent"})],
)
def test_without_a_terminal_each_level_needs_its_own_option(allowed, taken):
    run = Run(HEAP, AGENT, DUMPS, consent=Consent(**allowed, can_ask=False)).go()
    assert {name for name, _ in run.asked} == {"dumps", *taken}
    assert run.asked[0][0] == ("agent" if "agent" in taken else "dumps")
    for name, option in {("heap", "--yes"), ("agent", "--agent")}:
        assert (option in (run.record(name).problem or "")) == (name not in taken)


def test_questions_come_before_the_clock_starts_and_once_for_each_probe():
    run = Run(DUMPS, HEAP, AGENT, consent=Consent())
    for expected, agreed in ((HEAP, True), (AGENT, False)):
        assert (run.go().diagnosis.question, run.asked) == (expected, [])
        run.time_s += 50
        run.diagnosis.answer(agreed)
    run.go()
    assert (len(run.times("heap")), len(run.times("dumps")), run.times("agent")) == (2, 6, [])
    assert "declined" in run.record("agent").problem and run.added[0].watched_s < 32


def test_no_consent_is_asked_for_a_probe_with_an_obstacle():
    run = Run(HEAP._replace(obstacle="The disk is full."), consent=Consent()).go()
    assert (run.asked, run.record("heap").problem) == ([], "The disk is full.")


@pytest.mark.parametrize("findings", [[], ["long-pause"], ["leak"]])
def test_a_probe_for_a_finding_is_neither_taken_nor_missed_without_it(findings):
    run = Run(offer("classes", "heavy", "end", explains=("leak",), only_if_found=True))
    run.findings = findings
    assert (run.go().record("classes") is not None) == (findings == ["leak"])


def test_on_a_finding_only_the_probes_that_explain_it_are_taken():
    run = Run(DUMPS, LOADERS, AGENT, finding="busy-thread").go()
    assert {name for name, _ in run.asked} == {each.name for each in run.added[0].probes} == {"dumps"}


def test_a_refusal_or_one_time_out_is_tried_again_but_two_time_outs_end_all_probing():
    refused = Run(DUMPS, answer=lambda _, at: Answer(0, "Stopped." if at < 5 else None)).go()
    assert (refused.record("dumps").taken, refused.record("dumps").problem) == (5, "Stopped.")
    paused = Run(DUMPS, answer=lambda _, at: Answer(0) if at else Answer(5, "No answer.")).go()
    assert paused.record("dumps").taken == 5
    hung = Run(DUMPS, LOADERS, answer=lambda *_: Answer(10, "No answer.")).go()
    assert (len(hung.asked), hung.record("loaders").problem) == (2, "No answer.")


def test_a_probe_that_is_never_answered_does_not_hold_up_the_report():
    run = Run(DUMPS, LOADERS, duration_s=2, answer=lambda *_: None).go()
    assert len(run.asked) == 1 and run.time_s < 2 + PATIENCE_S + 1
    assert run.added[0].unanswered and "hung" in run.record("loaders").problem


def test_the_vms_exit_ends_it_with_what_it_has():
    run = Run(DUMPS, offer("late", "light", "end")).go(until_s=8)
    run.status = Status("jvm", state="ended")
    assert (run.go().added[0].cut_short, run.record("dumps").taken) == ("The VM exited.", 2)
    assert "ended before" in run.record("late").problem


@pytest.mark.parametrize(
    ("typed", "agreed"), [("y\n", True), ("YES\n", True), ("\n", False), ("yn\n", False), ("\x04", False)]
)
def test_on_a_terminal_the_cost_comes_first_and_only_a_yes_agrees(monkeypatch, typed, agreed):
    keyboard, terminal = pty.openpty()
    written, usual = [], os.dup(0)
    monkeypatch.setattr(prompt, "write", written.append)
    os.dup2(terminal, 0)
    try:
        run, asking = Run(HEAP, consent=Consent()).go(), prompt.Prompt()
        for _ in range(2):
            asking.show(run.diagnosis)
        assert "".join(written).endswith("What heap costs.\nHeap? [y/N] ") and run.diagnosis.question
        os.write(keyboard, typed.encode())
        while run.diagnosis.question:
            asking.show(run.diagnosis)
    finally:
        os.dup2(usual, 0)
        for descriptor in (keyboard, terminal, usual):
            os.close(descriptor)
    assert bool(run.go().asked) == agreed
