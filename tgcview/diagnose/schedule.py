"""When one probe is due, and what became of it. Times are seconds since the diagnosis began."""

import math
from abc import ABC, abstractmethod
from concurrent.futures import Future

from tgcview.events.commands import Answer, ProbeOffer, Use
from tgcview.events.diagnosis import ProbeRecord
from tgcview.sources.base import Source

REPEATS = 5
"""The intervals between the start and the end. Six dumps tell a queue that lasts from one that passes."""
MIN_GAP_S = 2.0
MAX_GAP_S = 15.0
"""So that a long diagnosis still has several dumps in its last minute, on which threads are judged."""
VM_BUDGET = 0.02
"""The share of the time that the VM may take over a repeated probe. It is stopped for about half of that."""
CPU_BUDGET = 0.03
"""The share of a core that reading the answers may take."""
_SLOW_ANSWER_S = 1.0
_LEAST_ON_S = 1.0
_SPARE_S = 5.0
"""A probe that lasts is switched off by a request. Failing that, it ends this much later."""


class Schedule(ABC):
    def __init__(self, offer: ProbeOffer, use: Use, duration_s: float) -> None:
        self.offer, self.use = offer, use
        self.problem: str | None = None
        self._duration_s = duration_s
        times = {"start": 0, "middle": duration_s / 2, "end": duration_s}
        self._fixed = sorted({times[moment] for moment in use.when if moment in times})
        self._answers: list[Answer] = []

    @property
    def due_s(self) -> float:
        """Infinite once there is nothing left to take."""
        return self._fixed[0] if self._fixed else math.inf

    @property
    def is_on(self) -> bool:
        """It has been asked to start, and not yet to stop."""
        return False

    @abstractmethod
    def ask(self, source: Source, now_s: float) -> Future[Answer]: ...

    def answered(self, answer: Answer, now_s: float) -> None:
        self._answers.append(answer)

    def failed(self, problem: str) -> None:
        self.leave_out(problem)

    def leave_out(self, problem: str | None) -> None:
        self.problem, self._fixed = problem, []

    def end_at(self, end_s: float) -> None:
        """The diagnosis has been made longer."""
        self._fixed = [max(at, end_s) if at >= self._duration_s else at for at in self._fixed]
        self._duration_s = end_s

    @abstractmethod
    def record(self) -> ProbeRecord: ...

    def _record(self, taken: int, slowed: bool = False, lasted_s: float | None = None) -> ProbeRecord:
        offer = self.offer
        took_ms = round(1000 * sum(answer.took_s for answer in self._answers), 1)
        return ProbeRecord(
            offer.name,
            offer.title,
            offer.level,
            self.use.adds,
            taken,
            took_ms,
            slowed,
            self.problem,
            lasted_s,
        )


class ContinuousSchedule(Schedule):
    """For a probe that lasts, such as sampling: one request switches it on, and a second one off."""

    _on_since_s: float | None = None
    _lasted_s: float | None = None

    @property
    def is_on(self) -> bool:
        return self._on_since_s is not None and self._lasted_s is None and not self.problem

    def ask(self, source: Source, now_s: float) -> Future[Answer]:
        if self._on_since_s is not None:
            self._fixed, self._lasted_s = [], round(now_s - self._on_since_s, 1)
            return source.probe_for(self.offer.name, 0)
        # If it begins late, it still gets a moment.
        self._on_since_s, self._fixed = now_s, [max(self._duration_s, now_s + _LEAST_ON_S)]
        return source.probe_for(self.offer.name, self.due_s - now_s + _SPARE_S)

    def answered(self, answer: Answer, now_s: float) -> None:
        super().answered(answer, now_s)
        if self.is_on:
            self._on_since_s = now_s

    def record(self) -> ProbeRecord:
        return self._record(1, lasted_s=self._lasted_s) if self._answers else self._record(0)


class RepeatedSchedule(Schedule):
    """For a probe that shows one moment, such as a thread dump. It comes less often if it proves costly."""

    def __init__(self, offer: ProbeOffer, use: Use, duration_s: float) -> None:
        super().__init__(offer, use, duration_s)
        self._usual_gap_s = min(MAX_GAP_S, max(MIN_GAP_S, duration_s / REPEATS))
        self._repeats = "between" in use.when
        self._asked_s = 0.0
        self._slowed = False

    @property
    def due_s(self) -> float:
        return min(super().due_s, self._repeat_s(self._gap_s))

    def ask(self, source: Source, now_s: float) -> Future[Answer]:
        """Moments that passed while another probe ran are all served by this request."""
        self._asked_s = now_s
        self._fixed = [at for at in self._fixed if at > now_s]
        return source.probe(self.offer.name)

    def answered(self, answer: Answer, now_s: float) -> None:
        super().answered(answer, now_s)
        gap_s = self._gap_s
        self._slowed |= gap_s > 1.5 * self._usual_gap_s and self._repeat_s(self._usual_gap_s) < math.inf
        if self.offer.level == "light" and gap_s > self._duration_s / 2:
            # A light probe's middle is a refinement. Its start and end are what shows a change.
            kept = [at for at in self._fixed if at == self._duration_s]
            self._slowed, self._fixed = self._slowed or kept != self._fixed, kept

    def failed(self, problem: str) -> None:
        """A light probe is tried again, as the VM may have been starting or stopped."""
        self.problem = problem
        if self.offer.level != "light":
            self.leave_out(problem)

    def leave_out(self, problem: str | None) -> None:
        super().leave_out(problem)
        self._repeats = False

    def record(self) -> ProbeRecord:
        return self._record(len(self._answers), self._slowed)

    @property
    def _gap_s(self) -> float:
        # The cheaper of the last two, since one answer may have waited for a collection or for a core.
        return max(self._usual_gap_s, min(map(self._needed_s, self._answers[-2:]), default=0))

    def _needed_s(self, answer: Answer) -> float:
        vm_s = answer.vm_s / VM_BUDGET
        # On a busy machine a VM is slow to answer even a cheap probe, and without a third answer less is found.
        if answer.vm_s < _SLOW_ANSWER_S:
            vm_s = min(vm_s, self._duration_s / 2)
        return max(vm_s, answer.cpu_s / CPU_BUDGET)

    def _repeat_s(self, gap_s: float) -> float:
        at = self._asked_s + gap_s
        return at if self._repeats and at <= self._duration_s - gap_s / 2 else math.inf


def schedule_of(offer: ProbeOffer, use: Use, duration_s: float) -> Schedule:
    return (ContinuousSchedule if use.lasts else RepeatedSchedule)(offer, use, duration_s)
