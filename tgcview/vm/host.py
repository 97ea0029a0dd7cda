"""The VM's process: it loads the dashboard's agents, paces the VM to real time and handles commands.

Events leave on standard output, one encoded batch to a line. Commands arrive on standard input, and
the VM stops when that closes.
"""

import io
import math
import os
import select
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from typing import BinaryIO

import msgspec

from tgcview.agent import DashboardAgent
from tgcview.agent.profiler import ProfilerAgent
from tgcview.agent.threads import ThreadsAgent
from tgcview.errors import TgcviewError
from tgcview.events import codec
from tgcview.events.base import Event
from tgcview.vm.machine import SimulatedVM
from tgcview.vm.replica import ReplicaVM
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
from tgcview.vm_protocol.process import REFUSED

_HEAP_SAMPLE_S = 0.25
_HEAP_SAMPLES_PER_PROCESS_SAMPLE = 4
_MIN_SLEEP_S = 0.02
_MAX_LAG_S = 0.25
_ONE_STEP_S = 1e-6
_EXIT_S = 3.0
_HOLD_WALK_S = 3.0


class Host:
    def __init__(self, launch: Launch, events: BinaryIO) -> None:
        self._parent = os.getppid()
        self._duration_s = math.inf if launch.duration_s is None else launch.duration_s
        wall_clock = launch.duration_s is None and launch.speed is not None
        self._vm = (
            ReplicaVM(launch.replica, wall_clock=wall_clock)
            if launch.replica
            else SimulatedVM(launch.workload, launch.options, seed=launch.seed, wall_clock=wall_clock)
        )
        self._agent = DashboardAgent(partial(_send, events), launch.duration_s)
        self._profiler = ProfilerAgent(partial(_send, events))
        # Samples are taken by the real clock, so a run that must be the same every time has none.
        self._threads = ThreadsAgent(partial(_send, events)) if wall_clock else None
        self._unread = b""
        self._wanted_walk = False
        self._walked_s = self._next_walk_s = -math.inf
        self._set_speed(launch.speed)

    def run(self) -> None:
        with redirect_stdout(self._profiler.output), redirect_stderr(self._profiler.output):
            self._run()

    def _run(self) -> None:
        vm, agent = self._vm, self._agent
        vm.load_agent(agent)
        vm.load_agent(self._profiler)
        if self._threads:
            vm.load_agent(self._threads)
        vm.end_log(self._duration_s)
        next_sample_s, samples = time.monotonic() + _HEAP_SAMPLE_S, 0
        wait_s = 0.0
        while vm.time_s < self._duration_s and not (
            vm.out_of_memory or (isinstance(vm, ReplicaVM) and vm.finished)
        ):
            if not self._handle_commands(wait_s):
                self._profiler.output.copy_to = sys.__stderr__
                # If an agent hangs and the viewer has exited, nothing else would end this process.
                _exit_after(2 * STOP_S)
                break
            self._walk(time.monotonic())
            now_s = time.monotonic()
            if now_s >= next_sample_s:
                next_sample_s, samples = max(next_sample_s + _HEAP_SAMPLE_S, now_s), samples + 1
                agent.sample_heap()
                if samples % _HEAP_SAMPLES_PER_PROCESS_SAMPLE == 0:
                    agent.sample_process()
                    self._profiler.sample()
                    if self._threads:
                        self._threads.sample()
            lead_s = self._lead_s(now_s)
            wait_s = min(max(lead_s, _MIN_SLEEP_S), next_sample_s - now_s) if lead_s > 0 else 0.0
            if lead_s <= 0:
                vm.run(_ONE_STEP_S)
        # Walk the heap before exiting, to show what filled it.
        if vm.out_of_memory and vm.time_s <= self._duration_s:
            agent.walk_heap()
        vm.shut_down()

    def _set_speed(self, speed: float | None) -> None:
        self._speed = speed
        self._real_origin_s, self._vm_origin_s = time.monotonic(), self._vm.time_s

    def _lead_s(self, now_s: float) -> float:
        """Real seconds by which the VM is ahead. A VM that falls far behind does not try to catch up."""
        if self._speed is None:
            return 0.0
        lead_s = (self._vm.time_s - self._vm_origin_s) / self._speed - (now_s - self._real_origin_s)
        if lead_s < -_MAX_LAG_S:
            self._real_origin_s -= lead_s + _MAX_LAG_S
        return lead_s

    def _handle_commands(self, wait_s: float) -> bool:
        """Wait up to `wait_s` for commands and run them. Returns False when the VM should stop."""
        # A process forked from the viewer can hold the channel open after the viewer has gone.
        if os.getppid() != self._parent:
            return False
        if not select.select([0], [], [], wait_s)[0]:
            return True
        data = os.read(0, 1 << 16)
        *lines, self._unread = (self._unread + data).split(b"\n")
        commands = [msgspec.json.decode(line, type=Command) for line in lines]
        if not data or Stop() in commands:
            return False
        for command in commands:
            if isinstance(command, SetTrace):
                self._agent.set_trace(command.options)
            elif isinstance(command, SetSpeed):
                self._set_speed(command.speed)
            elif isinstance(command, WalkHeap):
                self._wanted_walk = True
            elif isinstance(command, DumpThreads) and self._threads:
                self._threads.dump()
        # A key held down must not queue up more collections than the VM can do.
        if Collect() in commands:
            self._vm.collect()
            self._agent.sample_heap()
            # If the explorer is open, walk now, before the application allocates again.
            if self._wanted_walk or time.monotonic() < self._walked_s + _HOLD_WALK_S:
                self._agent.walk_heap()
                self._next_walk_s = time.monotonic() + _HOLD_WALK_S
        return True

    def _walk(self, now_s: float) -> None:
        """Walk the heap if asked to. Walks take at most half of the real time."""
        if self._wanted_walk and now_s >= self._next_walk_s:
            self._agent.walk_heap()
            self._wanted_walk, self._walked_s = False, time.monotonic()
            self._next_walk_s = 2 * self._walked_s - now_s


def _send(channel: BinaryIO, events: Sequence[Event]) -> None:
    # The viewer has stopped listening, and the control channel will say so.
    with suppress(BrokenPipeError):
        channel.write(codec.encode(events) + b"\n")
        channel.flush()


def _exit_after(seconds: float) -> None:
    deadline = threading.Timer(seconds, os._exit, (0,))
    deadline.daemon = True
    deadline.start()


def main(launch: str) -> None:
    # What a user's agent prints must not land among the events.
    events = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # An agent that reads stdin must not consume the control channel.
    sys.stdin = io.StringIO()
    try:
        Host(msgspec.json.decode(launch, type=Launch), events).run()
    except TgcviewError as error:
        print(error, file=sys.stderr)
        sys.exit(REFUSED)
    with suppress(BrokenPipeError):
        events.close()
    # Python would wait for ever for a thread that an agent has left running.
    _exit_after(_EXIT_S)
