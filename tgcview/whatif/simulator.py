"""The client of the what-if engine's process. It starts early, so that it loads while the log is read."""

from contextlib import suppress
from typing import TypeVar

import msgspec

from tgcview.errors import TgcviewError
from tgcview.vm_protocol import process as vm_process
from tgcview.vm_protocol.calibration import LifetimeBias, Observed, Outcome, Question, Settings, Workload

T = TypeVar("T")


class Simulator:
    def __init__(self) -> None:
        self._errors = vm_process.scratch_file()
        self._child = vm_process.start("tgcview.whatif.engine.worker", self._errors)

    def calibrate(self, observed: Observed, own: Settings) -> Workload:
        self._send((observed, own))
        return self._ask(Question(None), Workload)

    def outcome(self, settings: Settings, bias: LifetimeBias = "even") -> Outcome:
        return self._ask(Question(settings, bias), Outcome)

    def stop(self) -> None:
        """From any thread. A question in progress fails."""
        self._child.kill()

    def close(self) -> None:
        self.stop()
        with suppress(OSError), self._child, self._errors:
            pass

    def _ask(self, question: Question, kind: type[T]) -> T:
        assert self._child.stdout
        self._send(question)
        line = self._child.stdout.readline()
        if not line.endswith(b"\n"):
            raise TgcviewError(vm_process.exit_message(self._child.wait(), self._errors))
        return msgspec.json.decode(line, type=kind)

    def _send(self, message: object) -> None:
        assert self._child.stdin
        # A child that has died is noticed when its answer is missing.
        with suppress(BrokenPipeError):
            self._child.stdin.write(msgspec.json.encode(message) + b"\n")
            self._child.stdin.flush()
