"""The simulated VM, run as a child process."""

import math
import os
import subprocess
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import IO

import msgspec

from tgcview.errors import TgcviewError
from tgcview.events import codec
from tgcview.events.base import Event
from tgcview.events.commands import Answer, Can, Commands, ProbeOffer
from tgcview.events.survey import HeapSurvey, WalkRefused
from tgcview.events.threads import ThreadDump
from tgcview.events.vm import HeapSample
from tgcview.formats.masking import mask_text
from tgcview.sources.base import Batch, Source
from tgcview.sources.jvm.probes import PROBES
from tgcview.vm_protocol import process as vm_process
from tgcview.vm_protocol.calibration import Replica
from tgcview.vm_protocol.control import (
    STOP_S,
    Collect,
    Command,
    DumpThreads,
    Launch,
    SetSpeed,
    SetTrace,
    Stop,
    WalkHeap,
)
from tgcview.vm_protocol.options import TRACE_OPTIONS, checked_trace_option, parse

_MAX_EXIT_OUTPUT_BYTES = 16_384
_THREADS = next(
    ProbeOffer(
        row.name, row.key, row.level, "Dump the threads", "It costs the simulated VM nothing.", row.use
    )
    for row in PROBES
    if row.name == "threads"
)
_WALK = next(
    ProbeOffer(
        row.name,
        row.key,
        "light",
        "Walk the heap",
        "It costs the simulated VM nothing.",
        row.use and row.use._replace(when=("start", "between", "end")),
    )
    for row in PROBES
    if row.name == "heap"
)


class SimulatedSource(Source):
    """With a `speed` of None the VM runs as fast as it can."""

    kind = "simulated"
    commands = Commands(Can.COLLECT | Can.SET_SPEED | Can.WALK_HEAP | Can.PROFILE, frozenset(TRACE_OPTIONS))

    def __init__(
        self,
        workload: str = "service",
        vm_options: Sequence[str] = (),
        *,
        seed: int = 1,
        speed: float | None = 1.0,
        duration_s: float | None = None,
        replica: Replica | None = None,
    ) -> None:
        options = parse(workload, tuple(vm_options))
        if speed is not None:
            _check_speed(speed)
        if duration_s is not None and not 0 <= duration_s < math.inf:
            raise TgcviewError(f"The duration must be a finite time from 0, not {duration_s:g} s.")
        self._launch = Launch(workload, tuple(vm_options), seed, speed, duration_s, replica)
        self.name = f"sim:{'calibrated' if replica else workload}"
        self.speed = speed
        self._has_work_at_exit = bool(options.agents or options.dumps or options.share_classes or options.log)
        self._lock = threading.Lock()
        self._closed = False
        self._child: subprocess.Popen[bytes] | None = None
        self._early_commands: list[Command] = []
        self._unanswered: defaultdict[str, deque[tuple[float, Future[Answer]]]] = defaultdict(deque)
        self._now_s = 0.0
        if duration_s is None and speed is not None:
            self.commands = self.commands._replace(probes=(_THREADS, _WALK))

    def batches(self) -> Iterator[Batch]:
        with vm_process.scratch_file() as errors:
            child = self._start(errors)
            if child is None or child.stdout is None:
                return
            try:
                for line in child.stdout:
                    # A child that dies while writing leaves half a line.
                    if self._closed or not line.endswith(b"\n"):
                        break
                    yield Batch(events := codec.decode(line))
                    self._note(events[-1])
                if child.wait() and not self._closed:
                    raise TgcviewError(vm_process.exit_message(child.returncode, errors))
            finally:
                # Close the pipe first, or a VM that is shutting down could block writing to it.
                child.stdout.close()
                self.close()
                child.wait()

    def close(self) -> None:
        with self._lock:
            first, self._closed = not self._closed, True
            if self._child and self._child.stdin:
                if first and self._has_work_at_exit and self._child.poll() is None:
                    self.closing_message = self._shut_down(self._child) or None
                self._child.stdin.close()
                # Kill it, because it reads no commands during a collection.
                self._child.kill()
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(0.05)

    def set_trace(self, options: Mapping[str, bool]) -> None:
        self._command(SetTrace({checked_trace_option(name): bool(on) for name, on in options.items()}))

    def collect(self) -> None:
        self._command(Collect())

    def walk_heap(self) -> None:
        self._command(WalkHeap())

    def probe(self, name: str) -> Future[Answer]:
        self._unanswered[name].append((time.monotonic(), answer := Future[Answer]()))
        self._command(WalkHeap() if name == _WALK.name else DumpThreads())
        return answer

    def now_s(self) -> float:
        return self._now_s

    def set_speed(self, speed: float) -> None:
        _check_speed(speed)
        self.speed = speed
        self._command(SetSpeed(speed))

    def _note(self, event: Event) -> None:
        if isinstance(event, HeapSample):
            self._now_s = event.time_s
        elif isinstance(event, ThreadDump):
            self._answer(_THREADS.name)
        elif isinstance(event, HeapSurvey | WalkRefused):
            self._answer(
                _WALK.name, f"Not walked: {event.reason}." if isinstance(event, WalkRefused) else None
            )

    def _answer(self, probe: str, error: str | None = None) -> None:
        while self._unanswered[probe]:
            asked_at, answer = self._unanswered[probe].popleft()
            answer.set_result(Answer(time.monotonic() - asked_at, error))

    def _start(self, errors: IO[bytes]) -> "subprocess.Popen[bytes] | None":
        with self._lock:
            if self._closed:
                return None
            self._errors = errors.fileno()
            self._child = vm_process.start("tgcview.vm.host", errors, msgspec.json.encode(self._launch))
            for command in self._early_commands:
                self._write(command)
            return self._child

    def _shut_down(self, child: "subprocess.Popen[bytes]") -> str:
        """Returns what its agents printed while it shut down."""
        start, killed = os.fstat(self._errors).st_size, ""
        self._write(Stop())
        try:
            child.wait(STOP_S)
        except subprocess.TimeoutExpired:
            killed = f"The simulated VM had not shut down after {STOP_S} s, and was killed."
        start = max(start, os.fstat(self._errors).st_size - _MAX_EXIT_OUTPUT_BYTES)
        printed = os.pread(self._errors, _MAX_EXIT_OUTPUT_BYTES, start).decode(errors="replace")
        return "\n".join([*map(mask_text, printed.splitlines()), killed]).strip("\n")

    def _command(self, command: Command) -> None:
        with self._lock:
            if self._child is None:
                self._early_commands.append(command)
            elif not self._closed:
                self._write(command)

    def _write(self, command: Command) -> None:
        """Never blocks. The command is dropped if the child has died or its pipe is full."""
        if self._child and self._child.stdin:
            channel = self._child.stdin.fileno()
            os.set_blocking(channel, False)
            with suppress(BrokenPipeError, BlockingIOError):
                os.write(channel, msgspec.json.encode(command) + b"\n")


def _check_speed(speed: float) -> None:
    if not speed > 0:
        raise TgcviewError(f"The speed must be above 0, not {speed:g}.")
