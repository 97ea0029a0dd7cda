"""Many sources at once, each in a session of its own, as a collector for prometheus-client."""

import math
import threading
from collections.abc import Iterable, Mapping

from prometheus_client import Metric
from prometheus_client.registry import Collector

from tgcview.commands.common import say
from tgcview.errors import TgcviewError
from tgcview.reports import metrics
from tgcview.reports.metrics import Sample
from tgcview.reports.wording import outside_the_dashboard
from tgcview.session.request import Request
from tgcview.session.session import Session

_MAX_CURRENT_RUNS = 50


class ServedSource:
    def __init__(self, name: str, request: Request) -> None:
        self.name, self._request = name, request
        self.session: Session | None = None
        self.error: str | None = None
        """Why it could not be opened."""
        self._said: set[str] = set()
        self._figures: tuple[object, list[Sample]] = (None, [])

    def open(self) -> None:
        try:
            session = self._request.session(live=True, detail=False)
        except TgcviewError as error:
            self.error = str(error)
        else:
            session.start()
            self.session = session

    def check(self) -> None:
        """Tries again for a log that is not there yet, and tells what has gone wrong, once."""
        # A pid is not retried: the kernel may have given it to an unrelated JVM.
        if self.session is None and not self.name.isdecimal():
            self.open()
            if self.session and self._said:
                say(f"{self.name}: it can be read now.")
        status = self.session.status if self.session else None
        if problem := (status.error or "it has ended." * (status.state == "ended")) if status else self.error:
            self._say_once(problem)

    def samples(self) -> list[Sample]:
        if (session := self.session) is None:
            return metrics.of_state("failed")
        status = session.status
        # Totals that climb through a backlog would look like a burst of collections.
        if status.state == "running" and (status.progress is not None or not session.batches):
            return metrics.of_state("running" if status.progress is None else "loading")
        if (stamp := (session.batches, status.state)) != self._figures[0]:
            self._figures = stamp, self._measure(session, alive=status.state == "running" or self.name == "-")
        return metrics.of_state(status.state) + self._figures[1]

    def _measure(self, session: Session, alive: bool) -> list[Sample]:
        snapshot = session.snapshot()
        counts = [session.pauses_up_to(run.key, (*metrics.BUCKETS_MS, math.inf)) for run in snapshot.runs]
        current = metrics.current_runs(snapshot)[:_MAX_CURRENT_RUNS]
        views = [snapshot if run.key == snapshot.run else session.snapshot(run.key) for run in current]
        for notice in snapshot.notices:
            self._say_once(outside_the_dashboard(notice.text))
        if snapshot.lost:
            self._say_once(snapshot.lost.warning)
        if not views:
            return []
        samples = list(metrics.of_all_runs(snapshot, [sum(column) for column in zip(*counts, strict=True)]))
        ends = {
            run.key: view.extent[1] if view.extent else 0 for run, view in zip(current, views, strict=True)
        }
        samples += metrics.of_findings(snapshot, ends)
        # An exited JVM has no present heap, so its gauges are left out.
        return samples + (list(metrics.of_chosen_run(views[0])) if alive else [])

    def _say_once(self, message: str) -> None:
        if message not in self._said and len(self._said) < 1000:
            self._said.add(message)
            say(f"{self.name}: {message}")


class Fleet(Collector):
    def __init__(self, requests: Mapping[str, Request]) -> None:
        self.sources = [ServedSource(name, request) for name, request in requests.items()]
        self.scraping = threading.Lock()

    def open(self) -> None:
        """A source that fails is shown as down. It is a usage error if all fail, or a simulated VM does."""
        for source in self.sources:
            source.open()
            if source.error and source.name.partition(":")[0] == "sim":
                raise TgcviewError(source.error)
        if not any(source.session for source in self.sources):
            raise TgcviewError(self.sources[0].error or "")

    def close(self) -> None:
        sessions = [source.session for source in self.sources if source.session]
        # Closing a source does not block, so all of them stop in parallel.
        for session in sessions:
            session.source.close()
        for session in sessions:
            session.close()

    def collect(self) -> Iterable[Metric]:
        with self.scraping:
            return metrics.families([(source.name, source.samples()) for source in self.sources])
