"""Asks the calibrating process. It starts at once, so that it loads while the log is read."""

from contextlib import suppress
from typing import TypeVar

import msgspec

from tgcview.errors import TgcviewError
from tgcview.vm_protocol import process as vm_process
from tgcview.vm_protocol.calibration import Leaning, Observed, Outcome, Question, Settings, Workload

T = TypeVar("T")


class Simulator:
    def __init__(self) -> None:
        self._errors = vm_process.scratch_file()
        self._child = vm_process.start("tgcview.whatif.engine.worker", self._errors)
        self._answers: dict[Question, bytes] = {}

    def calibrate(self, observed: Observed, own: Settings) -> Workload:
        self._send((observed, own))
        return self._ask(Question(None), Workload)

    def outcome(self, settings: Settings, leaning: Leaning = "even") -> Outcome:
        return self._ask(Question(settings, leaning), Outcome)

    def stop(self) -> None:
        """From any thread. A question in progress fails."""
        self._child.kill()

    def close(self) -> None:
        self.stop()
        with suppress(OSError), self._child, self._errors:
            pass

    def _ask(self, question: Question, kind: type[T]) -> T:
        if question not in self._answers:
            assert self._child.stdout
            self._send(question)
            line = self._child.stdout.readline()
            if not line.endswith(b"\n"):
                raise TgcviewError(vm_process.fate(self._child.wait(), self._errors))
            self._answers[question] = line
        return msgspec.json.decode(self._answers[question], type=kind)

    def _send(self, message: object) -> None:
        assert self._child.stdin
        # A child that has died is noticed when its answer is missing.
        with suppress(BrokenPipeError):
            self._child.stdin.write(msgspec.json.encode(message) + b"\n")
            self._child.stdin.flush()
