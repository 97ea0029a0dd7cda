"""A model of the JIT: a method runs faster once it has been called often enough. No code is generated."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tgcview.vm.execution.batch_calls import BatchCalls
from tgcview.vm.execution.code import Action, Code, Method
from tgcview.vm.execution.events import Compiling
from tgcview.vm.heap.objects import Array
from tgcview.vm.runtime import Runtime

THRESHOLD = 1000
"""Calls of a method, or rounds of a thread's loop."""
INTERPRETED = 10
"""How many times as long a method takes before it is compiled."""
_CODE_CACHE = 0x7F00_0000_0000
_BYTES_PER_STEP = 48


class Body(NamedTuple):
    address: int
    size: int


class Compiler:
    def __init__(self, runtime: Runtime, codes: Iterable[Code]) -> None:
        self._runtime = runtime
        self._calls: Counter[Method] = Counter()
        self._lengths: dict[Method, int] = {}
        for code in codes:
            self._lengths[code.looping.method] = len(code.steps)
            self._lengths |= {step.method: len(step.call.body) for step in code.entries if step.call}
        self._step_ns: dict[Code, Array] = {}
        self.bodies: dict[Method, Body] = {}
        self.compiled: frozenset[Method] = frozenset()

    def step_ns(self, code: Code) -> Array:
        if code not in self._step_ns:
            self._step_ns[code] = np.array(
                [
                    step.call.ns * (1 if step.method.native or step.method in self.bodies else INTERPRETED)
                    if step.call and step.action is Action.ENTER
                    else 0.0
                    for step in code.steps
                ]
            )
        return self._step_ns[code]

    def count(self, calls: BatchCalls) -> None:
        runtime = self._runtime
        for step in (calls.code.looping, *calls.code.entries):
            method = step.stack[0].method
            if method not in self.bodies and self._compiles(method):
                self._calls[method] += calls.times_run(step)
                if self._calls[method] >= THRESHOLD:
                    runtime.hooks.fire(Compiling(*runtime.stamp, method, done=False))
                    self.install(method)
                    runtime.hooks.fire(Compiling(*runtime.stamp, method, done=True))

    def install(self, method: Method) -> None:
        """Put a method's code into the code cache, from the compiler or from a shared cache."""
        if self._compiles(method):
            address = _CODE_CACHE + sum(body.size for body in self.bodies.values())
            self.bodies[method] = Body(address, _BYTES_PER_STEP * (self._lengths[method] + 2))
            self.compiled = frozenset(self.bodies)
            self._step_ns.clear()

    def _compiles(self, method: Method) -> bool:
        return method in self._lengths and not method.native and not self._runtime.options.interpret_only
