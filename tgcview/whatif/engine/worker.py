"""The process that answers what-if questions. Its first line of input is the log: observations and settings."""

import os
import sys
import threading
import time

import msgspec

from tgcview.vm_protocol.calibration import Observed, Question, Settings
from tgcview.whatif.engine.model import CalibratedModel


def main() -> None:
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    if not (first := sys.stdin.buffer.readline()):
        return
    model = CalibratedModel(*msgspec.json.decode(first, type=tuple[Observed, Settings]))
    for line in sys.stdin.buffer:
        question = msgspec.json.decode(line, type=Question)
        answer = model.outcome(question.settings, question.bias) if question.settings else model.workload()
        sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
        sys.stdout.buffer.flush()


def _end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)
