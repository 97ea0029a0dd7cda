"""The process that answers what-if questions. Its first line of input is what was observed."""

import os
import sys
import threading
import time

import msgspec

from tgcview.vm.calibration.trial import Trial
from tgcview.vm.calibration.workload import Calibration
from tgcview.whatif.model import Observed, Question
from tgcview.whatif.replica import replica


def main() -> None:
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    if not (first := sys.stdin.buffer.readline()):
        return
    calibration = Calibration(msgspec.json.decode(first, type=Observed))
    for line in sys.stdin.buffer:
        question = msgspec.json.decode(line, type=Question)
        workload = calibration.workload(question.leaning)
        rough = question.leaning != "even"
        answer = (
            Trial(replica(workload, question.settings, rough=rough)).run() if question.settings else workload
        )
        sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
        sys.stdout.buffer.flush()


def _end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)
