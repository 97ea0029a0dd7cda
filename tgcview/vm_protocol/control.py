"""What the viewer tells the simulated VM's process: how to start, and then one command to a line."""

import msgspec

from tgcview.vm_protocol.calibration import Replica

STOP_S = 5
"""Seconds that a VM has to shut down before it is killed."""


class Launch(msgspec.Struct, frozen=True):
    workload: str
    options: tuple[str, ...]
    seed: int
    speed: float | None
    duration_s: float | None
    replica: Replica | None = None
    """Runs in place of the workload."""


class SetTrace(msgspec.Struct, frozen=True, tag=True):
    options: dict[str, bool]


class SetSpeed(msgspec.Struct, frozen=True, tag=True):
    speed: float | None


class Collect(msgspec.Struct, frozen=True, tag=True):
    pass


class WalkHeap(msgspec.Struct, frozen=True, tag=True):
    pass


class DumpThreads(msgspec.Struct, frozen=True, tag=True):
    pass


class Stop(msgspec.Struct, frozen=True, tag=True):
    """Shut down. What agents print from then on goes to standard error."""


Command = SetTrace | SetSpeed | Collect | WalkHeap | DumpThreads | Stop
