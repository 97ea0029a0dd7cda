"""What the tooling of one VM shares among its agents."""

import threading
from collections.abc import Iterable
from sys import getsizeof

from tgcview.events.vm import VmInfo
from tgcview.ti.jvmti import JavaThread, Phase
from tgcview.vm.collectors.base import Collector
from tgcview.vm.execution.engine import Execution
from tgcview.vm.heap.access import Access
from tgcview.vm.tooling import dump_text, memory
from tgcview.vm.tooling.cpu import CpuMeter, process_cpu_s, system_cpu_s
from tgcview.vm.tooling.dumps import Dump, Dumps
from tgcview.vm.tooling.log import Log
from tgcview.vm.tooling.methods import MethodDictionary
from tgcview.vm.tooling.shared_cache import SharedCaches
from tgcview.vm.tooling.trace_engine import TraceEngine


class Services:
    def __init__(
        self,
        info: VmInfo,
        collector: Collector,
        execution: Execution,
        access: Access,
        trace_engine: bool,
        method_dictionary: bool,
    ) -> None:
        self.info, self.collector, self.execution, self.access = info, collector, execution, access
        self.runtime = runtime = collector.runtime
        self.phase = Phase.LOAD
        self.trace = TraceEngine(collector, info) if trace_engine else None
        self.lock = self.trace.lock if self.trace else threading.RLock()
        self.log = Log(runtime, info, self.trace)
        self.dumps = Dumps(runtime, self.log, self._lines_of)
        self.caches = SharedCaches(runtime, execution.compiler, self.log)
        methods = dict.fromkeys(method for thread in runtime.threads for method in thread.code.methods)
        self.methods = dict(enumerate(methods, start=1))
        self.method_ids = {method: number for number, method in self.methods.items()}
        self.handles = {thread: JavaThread(thread.name) for thread in runtime.threads}
        self.has_method_dictionary = method_dictionary
        self.tagger: object = None
        """The one environment that tags objects."""
        self.tags: set[int] = set()
        self.restart_cpu_meters()

    def restart_cpu_meters(self) -> None:
        """A forked child's CPU time starts again from zero."""
        self.system_cpu, self.process_cpu = CpuMeter(system_cpu_s), CpuMeter(process_cpu_s)

    def category_rows(self, dictionary: MethodDictionary | None = None) -> list[memory.CategoryRow]:
        tags: list[memory.CategoryRow] = [(2, "JVMTI Tags", [getsizeof(self.tags)])] if self.tagger else []
        code = [body.size for body in list(self.execution.compiler.bodies.values())]
        return [
            *memory.category_rows(self.collector, self.trace, dictionary),
            *tags,
            (1, "JIT Code Cache", code),
        ]

    def _lines_of(self, dump: Dump) -> Iterable[str]:
        if dump.kind == "heap":
            return dump_text.heap_dump(self.info, self.runtime.objects)
        javacore = dump_text.Javacore(self.info, self.collector, self.execution)
        return javacore.lines(dump, memory.categories(self.category_rows(), None))
