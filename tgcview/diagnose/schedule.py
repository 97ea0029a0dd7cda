"""When one probe is due, and what became of it. Times are seconds since the diagnosis began."""

import math

from tgcview.events.commands import Answer, ProbeOffer, Use
from tgcview.events.diagnosis import ProbeRecord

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


class Schedule:
    def __init__(self, offer: ProbeOffer, use: Use, duration_s: float) -> None:
        self.offer, self.use = offer, use
        self.problem: str | None = None
        self._duration_s = duration_s
        times = {"start": 0, "middle": duration_s / 2, "end": duration_s}
        self._fixed = sorted({times[moment] for moment in use.when if moment in times})
        self._usual_gap_s = min(MAX_GAP_S, max(MIN_GAP_S, duration_s / REPEATS))
        self._repeats = "between" in use.when
        self._asked_s = 0.0
        self._answers: list[Answer] = []
        self._slowed = False
        self._on_since_s: float | None = None
        self._lasted_s: float | None = None

    @property
    def due_s(self) -> float:
        """Infinite once there is nothing left to take."""
        fixed_s = self._fixed[0] if self._fixed else math.inf
        return min(fixed_s, self._repeat_s(self._gap_s))

    @property
    def is_on(self) -> bool:
        """It lasts, and has been asked to start and not yet to stop."""
        return self._on_since_s is not None and self._lasted_s is None and not self.problem

    def switched(self, now_s: float) -> float:
        """For a probe that lasts, in place of `asked`. Returns for how long to ask for it, which is 0 to end it."""
        if self._on_since_s is not None:
            self._fixed, self._lasted_s = [], round(now_s - self._on_since_s, 1)
            return 0
        # If it begins late, it still gets a moment.
        self._on_since_s, self._fixed = now_s, [max(self._duration_s, now_s + _LEAST_ON_S)]
        return self._fixed[0] - now_s + _SPARE_S

    def came_on(self, now_s: float) -> None:
        self._on_since_s = now_s

    def end_at(self, end_s: float) -> None:
        """The diagnosis has been made longer."""
        self._fixed = [max(at, end_s) if at >= self._duration_s else at for at in self._fixed]
        self._duration_s = end_s

    def asked(self, now_s: float) -> None:
        """Moments that passed while another probe ran are all served by this request."""
        self._asked_s = now_s
        self._fixed = [at for at in self._fixed if at > now_s]

    def answered(self, answer: Answer) -> None:
        self._answers.append(answer)
        gap_s = self._gap_s
        self._slowed |= gap_s > 1.5 * self._usual_gap_s and self._repeat_s(self._usual_gap_s) < math.inf
        if self.offer.level == "light" and not self.use.lasts and gap_s > self._duration_s / 2:
            # A light probe's middle is a refinement. Its start and end are what shows a change.
            kept = [at for at in self._fixed if at == self._duration_s]
            self._slowed, self._fixed = self._slowed or kept != self._fixed, kept

    def failed(self, problem: str) -> None:
        """A light probe is tried again, as the VM may have been starting or stopped."""
        self.problem = problem
        if self.offer.level != "light" or self.use.lasts:
            self.leave_out(problem)

    def leave_out(self, problem: str | None) -> None:
        self.problem, self._fixed, self._repeats = problem, [], False

    def record(self) -> ProbeRecord:
        offer = self.offer
        took_ms = round(1000 * sum(answer.took_s for answer in self._answers), 1)
        return ProbeRecord(
            offer.name,
            offer.title,
            offer.level,
            self.use.adds,
            len(self._answers[:1] if self.use.lasts else self._answers),
            took_ms,
            self._slowed,
            self.problem,
            self._lasted_s if self._answers else None,
        )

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
