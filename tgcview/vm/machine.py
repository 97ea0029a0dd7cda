"""SimulatedVM: the runtime, collector, scheduler and tooling behind one public class."""

import os
import platform
import time
from collections.abc import Sequence

import psutil

from tgcview import __version__
from tgcview.events.masking import mask_argument
from tgcview.events.vm import VmInfo
from tgcview.ti import Agent, ErrorCode, TIError
from tgcview.ti.heap import HeapIterator, Scan
from tgcview.ti.hooks import HookInterface, Initialized, Reinitialized
from tgcview.ti.jvmti import Phase
from tgcview.vm.collectors.policies import COLLECTORS
from tgcview.vm.heap.iterator import HeapWalker
from tgcview.vm.runtime import Runtime
from tgcview.vm.scheduler import Scheduler
from tgcview.vm.threads import ThreadSpec
from tgcview.vm.tooling.agents import Agents
from tgcview.vm.tooling.guard import Guard, GuardedHooks
from tgcview.vm.tooling.services import Services
from tgcview.vm.tooling.stacks import monitor_object
from tgcview.vm.workloads import threads_of
from tgcview.vm_protocol import options as vm_options

FIXED_EPOCH_S = 946_684_800.0
"""2000-01-01T00:00:00."""


class SimulatedVM:
    """A VM in this process. It runs only inside `run` and `collect`, which one thread at a time may call."""

    def __init__(
        self,
        workload: str = "service",
        options: Sequence[str] = (),
        *,
        seed: int = 1,
        wall_clock: bool = False,
        trace_engine: bool = True,
        method_dictionary: bool = True,
    ) -> None:
        parsed = vm_options.parse(workload, options)
        self._runtime = Runtime(parsed)
        self._collector = COLLECTORS[parsed.policy](self._runtime)
        self._heap = HeapWalker(self._collector)
        self._scheduler = Scheduler(self._collector, self._threads(), seed)
        self._initialized = self._shut_down = False

        utc_offset_s = time.localtime().tm_gmtoff if wall_clock else None
        epoch_s = FIXED_EPOCH_S if utc_offset_s is None else time.time() + utc_offset_s
        info = VmInfo(
            family="simulated",
            time_s=epoch_s,
            version=__version__,
            policy=parsed.policy,
            max_heap_bytes=parsed.max_heap_bytes,
            initial_heap_bytes=parsed.initial_heap_bytes,
            gc_threads=parsed.gc_threads,
            cpus=os.cpu_count(),
            physical_memory_bytes=_physical_memory_bytes(),
            numa_nodes=parsed.numa_nodes,
            concurrent_scavenge=False,
            arguments=tuple(map(mask_argument, parsed.arguments)),
            workload=self._title(),
            utc_offset_s=utc_offset_s,
        )
        self._services = Services(
            info,
            self._collector,
            self._scheduler.execution,
            self._heap.access,
            trace_engine,
            method_dictionary,
        )
        profile = self._scheduler.execution.profile
        self._heap.tables = {
            Scan.MONITORS: lambda: (
                monitor_object(self._runtime, each) for each in profile.monitors.values()
            ),
            Scan.OBJECT_TAG_TABLE: lambda: self._services.tags,
        }
        self._engine = self._services.trace
        self._agents = Agents(self, self._services)
        self._guard = Guard()
        self._hooks = GuardedHooks(self._runtime.hooks, self._guard)

    @property
    def hooks(self) -> HookInterface:
        """What a listener raises comes out of `run` or `collect` once the pause is over."""
        return self._hooks

    @property
    def heap(self) -> HeapIterator:
        return self._heap

    @property
    def time_s(self) -> float:
        """Seconds on the VM's clock since it started."""
        return self._runtime.now_s

    @property
    def out_of_memory(self) -> bool:
        """Once true, `run` and `collect` do nothing."""
        return self._scheduler.out_of_memory

    @property
    def softmx_bytes(self) -> int:
        """The soft limit on the heap. It may be set at any time, also by a hook's listener."""
        return self._runtime.heap_limit

    @softmx_bytes.setter
    def softmx_bytes(self, size: int) -> None:
        options = self._runtime.options
        if not options.initial_heap_bytes <= size <= options.max_heap_bytes:
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "the soft limit must lie from -Xms to -Xmx")
        self._runtime.heap_limit = size - size % options.region_bytes

    def run(self, seconds: float) -> None:
        """Advance the clock by at least `seconds`: it stops between batches of work, and not in a pause."""
        self._initialize()
        until_s = self.time_s + seconds
        while self.time_s < until_s and not (self._scheduler.ended or self._shut_down):
            with self._heap.access.running():
                self._scheduler.step()
            self._deal_with_errors()

    def collect(self) -> None:
        """Collect as System.gc() does, even under -Xdisableexplicitgc."""
        self._initialize()
        if not (self.out_of_memory or self._shut_down):
            with self._heap.access.running():
                self._runtime.current_thread = "main"
                self._collector.collect_explicitly()
            self._deal_with_errors()

    def end_log(self, at_s: float | None = None) -> None:
        """Give the -Xverbosegclog file its closing tag: now, or before the first pause to end after `at_s`."""
        if self._engine and at_s is None:
            self._engine.verbose.close_log()
        elif self._engine and at_s is not None:
            self._engine.verbose.log_until_s = at_s

    def load_agent(self, agent: Agent, options: str = "") -> None:
        """If `on_load` raises, so does this, and the agent is not loaded. One that raises later is unloaded."""
        self._agents.load(agent, options)

    def unload_agent(self, agent: Agent) -> None:
        """If `on_unload` raises, so does this, and the agent stays loaded."""
        self._agents.unload(agent)

    def shut_down(self) -> None:
        """Write the vmstop dumps, close the log and unload every agent. The VM cannot run afterwards."""
        self._initialize()
        if not self._shut_down:
            self._shut_down = True
            self._services.dumps.happened("vmstop")
            self._services.caches.detach()
            self.end_log()
            self._agents.unload_all()

    def fork(self) -> int:
        """`os.fork` between the agents' fork callbacks."""
        self._agents.call_back("on_pre_fork")
        # A lock that another thread held at the fork would stay locked in the child.
        with self._services.lock:
            pid = os.fork()
        if not pid:
            self._services.restart_cpu_meters()
            self._runtime.hooks.fire(Reinitialized(*self._runtime.stamp))
        self._agents.call_back("on_post_fork_parent" if pid else "on_post_fork_child")
        return pid

    def _threads(self) -> Sequence[ThreadSpec]:
        return threads_of(self._runtime.options)

    def _title(self) -> str:
        return self._runtime.options.workload

    def _deal_with_errors(self) -> None:
        self._agents.unload_failed()
        error, self._guard.error = self._guard.error, None
        if error:
            raise error

    def _initialize(self) -> None:
        if not self._initialized:
            self._initialized = True
            self._services.caches.attach()
            self._agents.load_libraries()
            self._services.phase = Phase.LIVE
            self._announce()
            self._services.dumps.happened("vmstart")
            self._deal_with_errors()

    def _announce(self) -> None:
        options = self._runtime.options
        self._runtime.hooks.fire(
            Initialized(
                *self._runtime.stamp,
                gc_policy=f"-Xgcpolicy:{options.policy}",
                max_heap_size=options.max_heap_bytes,
                initial_heap_size=options.initial_heap_bytes,
                physical_memory=_physical_memory_bytes() or 0,
                num_cpus=os.cpu_count() or 1,
                gc_threads=options.gc_threads,
                architecture=platform.machine(),
                os=platform.system(),
                os_version=platform.release(),
                numa_nodes=options.numa_nodes,
                **self._collector.layout(),
            )
        )


def _physical_memory_bytes() -> int | None:
    """Unknown where /proc is not mounted."""
    try:
        return psutil.virtual_memory().total
    except OSError:
        return None
