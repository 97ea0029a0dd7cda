"""How `report` and `diagnose` end: on a signal, and with the status that --fail-on asks for."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tgcview.commands.common import say
from tgcview.errors import TgcviewError
from tgcview.signals import handle

if TYPE_CHECKING:
    from tgcview.analysis.snapshot import Snapshot
    from tgcview.reports.gates import Bound, SeverityGate

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def signals_received(numbers: Sequence[int], then: Callable[[], object] = tuple) -> Iterator[list[int]]:
    """These signals are only noted, so that the report is still written. A second Ctrl-C aborts."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)
        then()

    before = {n: handle(n, note) for n in numbers if signal.getsignal(n) is not signal.SIG_IGN}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def parse_gates(rules: Sequence[str]) -> "list[SeverityGate | Bound]":
    if not rules:
        return []
    from tgcview.reports.gates import parse

    return [parse(text) for text in dict.fromkeys(rules)]


def exit_status(
    gates: "Sequence[SeverityGate | Bound]", snapshot: "Snapshot", signals: Sequence[int], watching: bool
) -> int:
    # Ctrl-C is the usual way to end a watch.
    if signals and not (watching and signals[0] == signal.SIGINT):
        return 128 + signals[0]
    return max((_check(gate, snapshot) for gate in gates), default=0)


def _check(gate: "SeverityGate | Bound", snapshot: "Snapshot") -> int:
    try:
        if reason := gate.broken(snapshot):
            say(f"--fail-on '{gate.text}' failed: {reason}")
        return 1 if reason else 0
    except TgcviewError as error:
        say(str(error))
        return 2
