"""What walking the heap costs, beside the work that the VM does on the same heap."""

import subprocess
import sys

from benchmarks.result import Result

# In a process of its own, as the VM always is.
_MEASURE = """\
import time
from tgcview.agent import explorer
from tgcview.vm import SimulatedVM

def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start

def walk(items):
    with vm.heap.exclusive():
        return sum(1 for _ in items())

vm = SimulatedVM("service", ["-Xgcpolicy:optthruput", "-Xms512m", "-Xmx512m"])
vm.run(4)
print(
    walk(vm.heap.all_objects),
    seconds(lambda: walk(vm.heap.all_objects)),
    min(seconds(lambda: walk(vm.heap.object_batches)) for _ in range(3)),
    min(seconds(lambda: explorer.walk(vm.heap, 0.0)) for _ in range(3)),
    seconds(vm.collect),
)
"""


def run() -> list[Result]:
    output = subprocess.run(
        [sys.executable, "-c", _MEASURE], check=True, capture_output=True, text=True
    ).stdout
    objects, one_by_one_s, batched_s, survey_s, collect_s = map(float, output.split())
    return [
        Result(
            "Walking in batches, against one by one",
            batched_s / one_by_one_s,
            0.055,
            "x",
            f"{batched_s:.2f} s against {one_by_one_s:.2f} s",
        ),
        Result(
            "The explorer's walk, against System.gc()",
            survey_s / collect_s,
            None,
            "x",
            f"{survey_s:.2f} s for {objects:,.0f} objects",
        ),
    ]
