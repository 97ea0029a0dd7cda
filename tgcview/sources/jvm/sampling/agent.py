"""Samples OpenJ9 through the agent, which stops when this end of its socket closes."""

import math
import re
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from tgcview import units
from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.samples import Samples
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.sampling.agent_lines import AgentLines
from tgcview.sources.jvm.sampling.sampler import Sampler

if TYPE_CHECKING:
    from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher

_INTERVAL_BYTES = 16 << 20
"""OpenJ9's default. It cannot be changed in a running JVM."""
_SPARE_S = 60
"""How long the agent goes on if tgcview is suspended, or busy with another probe, when the time is up."""
_ENDING_S = 3.0
_MAX_LINE = 1 << 16
_NO_DEPTH_LIMIT = 99_999
_FORMATS = "J9TraceFormat.dat"
_TRACEPOINT = re.compile(
    rb"^j9mm\.(\d{1,5}) .* Trc_MM_J9Allocate(?:Indexable)?Object_outOfLineObjectAllocation "
)


class AgentSampler(Sampler):
    def __init__(self, watcher: "OpenJ9Watcher", duration_s: float) -> None:
        self._jvm = jvm = watcher.jvm
        options = [part for each in jvm.arguments if each.startswith("-Xgc:") for part in each[5:].split(",")]
        interval_bytes = units.last_size(options, "allocationSamplingGranularity=") or _INTERVAL_BYTES
        self._lacks = (
            f"OpenJ9 samples each thread once in {units.size(interval_bytes)}. For more samples, start it with"
            " -Xgc:allocationSamplingGranularity=1m."
            if interval_bytes >= _INTERVAL_BYTES
            else None
        )
        tracepoints = allocation_tracepoints(jvm)
        if cause := _why_no_allocations(watcher.policy, options, tracepoints):
            self.shortcoming = f"Only CPU is sampled, and no allocations: {cause}."
        first, second = (0, 0) if cause else tracepoints
        depth = _stack_depth(jvm.arguments)
        self._lines, self._lock = AgentLines(interval_bytes), threading.Lock()
        self._socket = watcher.connect_agent(
            f"sample={min(math.ceil(duration_s), 1 << 30) + _SPARE_S}:{first}:{second}:{depth}:"
        )
        self._taken_s = jvm.now_s()
        self._greeted = threading.Event()
        self._reader = threading.Thread(target=self._read, name="agent-samples", daemon=True)
        self._reader.start()
        self._greeted.wait(_ENDING_S)
        if self._lines.samples_allocations is False and not cause:
            self.shortcoming = "Only CPU is sampled, and no allocations: this JVM's trace engine is off."

    def see(self, events: Sequence[Event]) -> None:
        self._lines.weights.note(events)

    def take(self, last: bool) -> list[Samples]:
        if last:
            return self.remains()
        if not self._reader.is_alive():
            raise TgcviewError("The agent has stopped sending. The JVM may be exiting, or short of memory.")
        return self._so_far()

    def remains(self) -> list[Samples]:
        # The agent hangs up once it has put the trace settings back.
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        self._reader.join(_ENDING_S)
        found, self._taken_s = self._so_far() if self._taken_s < math.inf else [], math.inf
        return found

    def close(self) -> None:
        with self._socket, suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _so_far(self) -> list[Samples]:
        began_s, self._taken_s = self._taken_s, self._jvm.now_s()
        with self._lock:
            return self._lines.take(self._taken_s, self._taken_s - began_s, self._lacks)

    def _read(self) -> None:
        rest = b""
        with suppress(OSError):
            while data := self._socket.recv(1 << 18):
                *lines, rest = (rest[:_MAX_LINE] + data).split(b"\n")
                with self._lock:
                    for line in lines:
                        self._lines.add(line)
                self._greeted.set()
        self._greeted.set()


def allocation_tracepoints(jvm: Jvm) -> list[int]:
    """Their numbers differ between releases, and a stack walk at another tracepoint could crash the JVM."""
    for folder in jvm.library.parents[:4] if jvm.library else ():
        with suppress(OSError):
            if (path := jvm.path(jvm.resolved(folder / _FORMATS))).is_file():
                with path.open("rb") as file:
                    return [int(found[1]) for line in file if (found := _TRACEPOINT.match(line))]
    return []


def _why_no_allocations(policy: str | None, options: Sequence[str], tracepoints: Sequence[int]) -> str | None:
    if policy == "metronome":
        return "Metronome takes no such samples"
    if "allocationSamplingDisable" in options:
        return "this JVM has -Xgc:allocationSamplingDisable"
    return None if len(tracepoints) == 2 else f"this runtime has no {_FORMATS} that lists their tracepoints"


def _stack_depth(arguments: Sequence[str]) -> int:
    """That of the user's own -Xtrace."""
    found = re.findall(r"(?im)^-Xtrace:.*\bstackdepth=(\d{1,5})", "\n".join(arguments))
    return int(found[-1]) if found else _NO_DEPTH_LIMIT
