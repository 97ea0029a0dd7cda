"""For each remedy, a JVM and the steps of Problems.java that need it, and how the problem is measured."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scripts.advice.running import Outcome, Way


class Case(NamedTuple):
    name: str
    finding: str
    jvm: str
    way: Way
    measure: str
    """One of MEASURES, or else a cause of stopped time."""
    options: str
    steps: str

    def measured(self, outcome: Outcome) -> float:
        """Less is better."""
        if self.measure in MEASURES:
            return MEASURES[self.measure](outcome)
        return _stopped_ms(outcome).get(self.measure, 0)


def _stopped_ms(outcome: Outcome) -> dict[str, float]:
    return {each["cause"]: each["total_ms"] for each in outcome.report["detail"]["stopped"]}


MEASURES: dict[str, Callable[[Outcome], float]] = {
    "paused": lambda run: run.report["summary"]["pause_total_ms"] or 0,
    "longest": lambda run: run.report["summary"]["pause_max_ms"] or 0,
    "stopped": lambda run: sum(_stopped_ms(run).values()),
    "stalled": lambda run: sum(map(float, re.findall(r"Allocation Stall \(.*\) ([\d.]+)ms", run.log))),
    "died": lambda run: int("done" not in run.output.split()),
    "compiler-off": lambda run: int("Compiler has been disabled" in run.output),
    "gave-up": lambda run: run.log.count("Retried waiting for GCLocker"),
}
"""The first four are in milliseconds."""

with Path(__file__).with_suffix(".csv").open() as _file:
    CASES = [Case(**row) for row in csv.DictReader(_file)]  # type: ignore[arg-type]
