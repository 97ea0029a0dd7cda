"""Ways to run a VM in the test's own process."""

import numpy as np

from tests.vm.checker import HeapChecker
from tgcview.events.gc import Pause
from tgcview.events.vm import VmInfo
from tgcview.vm import SimulatedVM
from tgcview.vm.collectors.policies import COLLECTORS
from tgcview.vm.heap.batch import Batch, JavaClass, Store
from tgcview.vm.runtime import Runtime
from tgcview.vm.scheduler import Scheduler
from tgcview.vm.threads import ThreadSpec
from tgcview.vm.tracers.verbose import VerboseGC
from tgcview.vm_protocol import options as vm_options

MIB = 1 << 20


def buffers(size, count, keep_in=None):
    stores = [] if keep_in is None else [Store(0, np.array(keep_in), np.arange(len(keep_in)) + 1)]
    classes = np.full(count, JavaClass.BYTE_ARRAY)
    return Batch(np.full(count, size), classes, np.zeros(count + 1, int), np.zeros(0, int), stores)


class WatchedVM:
    """A VM with an agent in it that keeps its binding and every trace record."""

    def __init__(self, workload="steady", options="-Xmx32m", **settings):
        self.events = []
        self.vm = SimulatedVM(workload, options.split(), **settings)
        self.vm.load_agent(self)
        if settings.get("trace_engine", True):
            self.subscription = self.ti.register_record_subscriber(self.thread, "test", self.events.extend)

    def on_load(self, ti, vm, options, callbacks):
        self.ti, self.thread = ti, ti.bind_current_thread(vm, "test")
        self.view, self.env = vm, vm.jvmti

    def name(self, method):
        (found,), _ = self.env.get_method_and_class_names([self.env.get_j9method(method)])
        return f"{found.class_name}.{found.method_name.partition('(')[0]}"

    def method(self, name):
        return next(method for method in self.env.get_trace_metadata().methods if self.name(method) == name)

    def listen(self, *kinds):
        """The list that these extension events will go to."""
        heard = []
        for kind in kinds:
            self.env.set_extension_event_callback(kind.id, heard.append)
        return heard

    def run(self, seconds):
        self.vm.run(seconds)
        return self

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def collections(self, kind=None):
        return [c for pause in self.of(Pause) for c in pause.collections if kind in (None, c.type)]

    def resizes(self):
        return {(r.action, r.space, r.reason) for pause in self.of(Pause) for r in pause.resizes}


class CheckedHeap:
    """A checked heap whose threads run the test's own programs."""

    def __init__(self, options, *programs, seed=1):
        self.runtime = Runtime(vm_options.parse("steady", options.split()))
        self.objects = self.runtime.objects
        self.collector = COLLECTORS[self.runtime.options.policy](self.runtime)
        self.checker = HeapChecker(self.collector)
        self.events = []
        VerboseGC(self.collector, VmInfo("simulated", 0.0), self.events.append)
        specs = [ThreadSpec(f"thread-{n}", program, ()) for n, program in enumerate(programs)]
        self.scheduler = Scheduler(self.collector, specs, seed)

    def run(self):
        while not self.scheduler.ended:
            self.scheduler.step()
        return self

    @property
    def pauses(self):
        return [event for event in self.events if isinstance(event, Pause)]
