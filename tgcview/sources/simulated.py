"""The simulated VM, run as a child process."""

import math
import os
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO

import msgspec

from tgcview import vm_options, vm_process
from tgcview.errors import TgcviewError
from tgcview.events import codec
from tgcview.sources.base import Batch, Can, Source
from tgcview.vm_control import Collect, Command, Launch, SetSpeed, SetTrace, WalkHeap
from tgcview.whatif.model import Replica


class SimulatedSource(Source):
    """With a `speed` of None the VM runs as fast as it can."""

    kind = "simulated"
    can = Can.SET_TRACE | Can.COLLECT | Can.SET_SPEED | Can.WALK_HEAP
    traceable = frozenset(vm_options.TRACE_OPTIONS)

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
        self._launch = _checked(Launch(workload, tuple(vm_options), seed, speed, duration_s, replica))
        self.name = f"sim:{'calibrated' if replica else workload}"
        self.speed = speed
        self._lock = threading.Lock()
        self._closed = False
        self._child: subprocess.Popen[bytes] | None = None
        self._early_commands: list[Command] = []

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
                    yield Batch(codec.decode(line))
                if child.wait() and not self._closed:
                    raise TgcviewError(vm_process.fate(child.returncode, errors))
            finally:
                self.close()
                child.stdout.close()
                child.wait()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._child and self._child.stdin:
                self._child.stdin.close()
                # It has nothing to save, and may be deep in a collection.
                self._child.kill()
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(0.05)

    def set_trace(self, options: Mapping[str, bool]) -> None:
        self._command(
            SetTrace({vm_options.checked_trace_option(name): bool(on) for name, on in options.items()})
        )

    def collect(self) -> None:
        self._command(Collect())

    def walk_heap(self, class_name: str | None) -> None:
        self._command(WalkHeap(class_name))

    def set_speed(self, speed: float) -> None:
        _check_speed(speed)
        self.speed = speed
        self._command(SetSpeed(speed))

    def _start(self, errors: IO[bytes]) -> "subprocess.Popen[bytes] | None":
        with self._lock:
            if self._closed:
                return None
            self._child = vm_process.start("host", errors, msgspec.json.encode(self._launch))
            for command in self._early_commands:
                self._write(command)
            return self._child

    def _command(self, command: Command) -> None:
        with self._lock:
            if self._child is None:
                self._early_commands.append(command)
            elif not self._closed:
                self._write(command)

    def _write(self, command: Command) -> None:
        """Never blocks. A child that has died, or left a whole pipe of commands unread, misses this one."""
        if self._child and self._child.stdin:
            channel = self._child.stdin.fileno()
            os.set_blocking(channel, False)
            with suppress(BrokenPipeError, BlockingIOError):
                os.write(channel, msgspec.json.encode(command) + b"\n")


def _checked(launch: Launch) -> Launch:
    vm_options.parse(launch.workload, launch.options)
    if launch.speed is not None:
        _check_speed(launch.speed)
    if launch.duration_s is not None and not 0 <= launch.duration_s < math.inf:
        raise TgcviewError(f"The duration must be a finite time from 0, not {launch.duration_s:g} s.")
    return launch


def _check_speed(speed: float) -> None:
    if not speed > 0:
        raise TgcviewError(f"The speed must be above 0, not {speed:g}.")
