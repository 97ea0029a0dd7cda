"""One diagnosis of a running session. Its caller calls `step` a few times a second, and it never blocks."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from tgcview.diagnose.consent import Consent
from tgcview.diagnose.schedule import Schedule, schedule_of
from tgcview.events.commands import Activity, Answer, ProbeOffer
from tgcview.events.diagnosis import Diagnosed
from tgcview.session.session import Session

PATIENCE_S = 10.0
"""How long a light probe's answer is waited for once the time is up. Others have their own limits."""
SLOW_START_S = 50.0
"""How long a probe that lasts may take to come on, in a VM that answers but is short of CPU."""
_LEAST_ON_SHARE = 2 / 3
"""Of the duration. A diagnosis runs longer if a slow start would leave a probe that lasts less than this."""
_ORDER = ("lasting", "light", "heavy")
_FIRST_LOOK_S = 5.0
_TIME_OUT_S = 4.0
"""A probe that took this long to fail was not refused, but got no answer."""


class _Request(NamedTuple):
    schedule: Schedule
    answer: Future[Answer]
    asked_at: float


def offers_for(session: Session, finding: str | None = None) -> list[ProbeOffer]:
    """The probes of a whole diagnosis, or those that can name the culprit of one finding."""
    offers = session.source.diagnostic_probes()
    return [offer for offer in offers if offer.use and (finding is None or finding in offer.use.explains)]


class Diagnosis:
    def __init__(
        self,
        session: Session,
        duration_s: float,
        consent: Consent,
        finding: str | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.duration_s = duration_s
        self._least_on_s = _LEAST_ON_SHARE * duration_s
        self.question: ProbeOffer | None = None
        """Nothing more is taken until `answer` is called."""
        self.result: Diagnosed | None = None
        self._last_answers: list[Future[Answer]] = []
        self._session, self._consent, self._finding, self._clock = session, consent, finding, clock
        self._made_at = clock()
        self._began_at: float | None = None
        self._schedules: list[Schedule] | None = None
        self._request: _Request | None = None
        self._timed_out = False

    @property
    def elapsed_s(self) -> float:
        return 0 if self._began_at is None else self._clock() - self._began_at

    @property
    def taking(self) -> ProbeOffer | None:
        return self._request.schedule.offer if self._request else None

    @property
    def activity(self) -> Activity | None:
        return self._session.source.activity()

    @property
    def is_collecting(self) -> bool:
        """It was stopped while it sampled, and the last samples have yet to arrive."""
        return self._session.status.state == "running" and not all(map(Future.done, self._last_answers))

    def step(self) -> None:
        if self.result:
            return
        self._take_answer()
        status = self._session.status
        if status.state != "running":
            self.stop(status.error or f"The VM {status.traits.end_label}.")
        elif not (self.question or self._request) and self._is_ready():
            self._ask_what_is_due()

    def answer(self, agreed: bool) -> None:
        if self.question:
            self._consent.answer(self.question, agreed)
            self.question = None

    def stop(self, reason: str | None) -> None:
        """Ends it with what it has. The session gets the result, and so do its reports and its recording."""
        if self.result:
            return
        self._take_answer()
        records = []
        for schedule in self._plan():
            if schedule.is_on:
                answer = schedule.ask(self._session.source, self.elapsed_s)
                # Behind a heavy probe, it would not come in time.
                if not (self.taking and self.taking.level == "heavy"):
                    self._last_answers.append(answer)
            waiting = self._request is not None and self._request.schedule is schedule
            unconditional = not schedule.use.only_if_found and schedule.due_s < math.inf
            if not (schedule.record().taken or schedule.problem) and (waiting or unconditional):
                schedule.leave_out("The diagnosis ended before it was answered.")
            if (record := schedule.record()).taken or record.problem:
                records.append(record)
        self.question = self._request = None
        self.result = Diagnosed(
            self._session.source.now_s(), round(self.elapsed_s, 1), tuple(records), reason
        )
        self._session.add(self.result)

    def _plan(self) -> list[Schedule]:
        if self._schedules is None:
            offers = offers_for(self._session, self._finding)
            self._schedules = [
                schedule_of(offer, offer.use, self.duration_s) for offer in offers if offer.use
            ]
        return self._schedules

    def _is_ready(self) -> bool:
        """Starts the clock once the source knows its VM, and the questions about the first probes are answered."""
        if self._began_at is None:
            # The first batch describes the process, and the second is the first look at its logs and counters.
            if self._session.batches < 2 and self._clock() < self._made_at + _FIRST_LOOK_S:
                return False
            for schedule in self._plan():
                if schedule.due_s == 0 and not self._may_take(schedule) and self.question:
                    return False
            self._began_at = self._clock()
        return True

    def _ask_what_is_due(self) -> None:
        """One probe at a time. The light ones see the VM before the heavy ones disturb it, and may use the agent."""
        now_s = self.elapsed_s
        for schedule in sorted(self._plan(), key=lambda each: _ORDER.index(each.offer.level)):
            if schedule.due_s <= now_s and self._may_take(schedule):
                self._request = _Request(schedule, schedule.ask(self._session.source, now_s), self._clock())
            if self._request or self.question:
                return
        if (
            now_s >= self.duration_s
            and not any(each.is_on for each in self._plan())
            and not self._plan_follow_ups()
        ):
            self.stop(None)

    def _plan_follow_ups(self) -> bool:
        """Adds the probes that have become useful through the others' answers."""
        planned = {schedule.offer.name for schedule in self._plan()}
        late = [
            schedule_of(offer, offer.use, self.duration_s)
            for offer in offers_for(self._session, self._finding)
            if offer.use and offer.use.only_if_found and offer.name not in planned
        ]
        self._plan().extend(late)
        return bool(late)

    def _may_take(self, schedule: Schedule) -> bool:
        """If not, it is left out, or the user is asked."""
        offer, use = schedule.offer, schedule.use
        if use.only_if_found and not any(
            each.id in use.explains for each in self._session.snapshot().findings
        ):
            schedule.leave_out(None)
        elif offer.obstacle:
            schedule.leave_out(offer.obstacle)
        elif (allowed := self._consent.allows(offer)) is None:
            self.question = offer
        elif not allowed:
            schedule.leave_out(self._consent.refusal(offer))
        else:
            return True
        return False

    def _take_answer(self) -> None:
        if not self._request:
            return
        schedule, answer, asked_at = self._request
        waited_s = self._clock() - asked_at
        if answer.done():
            self._request, result = None, answer.result()
            if result.error is None:
                schedule.answered(result, self.elapsed_s)
                self._timed_out = False
                if schedule.is_on:
                    self._allow_for_start()
            else:
                schedule.failed(result.error)
                if schedule.offer.level == "light" and result.took_s > _TIME_OUT_S:
                    # One time-out may be a long pause.
                    if self._timed_out or self.elapsed_s >= self.duration_s:
                        self._give_up(result.error)
                    self._timed_out = True
        elif schedule.is_on and not self._timed_out and waited_s < SLOW_START_S:
            return
        elif schedule.offer.level == "light" and min(waited_s, self.elapsed_s - self.duration_s) > PATIENCE_S:
            self._request = None
            problem = f"The VM did not answer within {waited_s:.0f} s. It may be hung or in a long pause."
            schedule.leave_out(problem)
            self._give_up(problem)

    def _allow_for_start(self) -> None:
        """The VM answered nothing else meanwhile, so the other probes get the added time too."""
        if (end_s := self.elapsed_s + self._least_on_s) > self.duration_s:
            self.duration_s = end_s
            for each in self._plan():
                each.end_at(end_s)

    def _give_up(self, problem: str) -> None:
        """The VM hangs, so more requests would only queue up in it."""
        for schedule in self._plan():
            if schedule.due_s < math.inf:
                schedule.leave_out(None if schedule.use.only_if_found else problem)
