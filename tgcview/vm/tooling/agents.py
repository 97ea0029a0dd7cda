"""Loads and unloads agents. Each has its own interface objects, so its registrations can be undone."""

import sys
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import tgcview
from tgcview import ti
from tgcview.ti import AgentCallbacks, ErrorCode, TIError
from tgcview.ti.heap import HeapIterator
from tgcview.vm.tooling.agentlib import Library
from tgcview.vm.tooling.guard import Guard, GuardedHooks
from tgcview.vm.tooling.interface import Tooling
from tgcview.vm.tooling.jvmti.environment import AgentEnvironment
from tgcview.vm.tooling.services import Services

_OURS = str(Path(tgcview.__file__).parent)


class AgentVM:
    """One agent's `ti.VM`. Other attributes are delegated to the SimulatedVM."""

    def __init__(self, vm: Any, services: Services, guard: Guard) -> None:
        self._vm = vm
        self.hooks = GuardedHooks(services.runtime.hooks, guard)
        self.jvmti = AgentEnvironment(services, guard)
        self.heap: HeapIterator = vm.heap

    def __getattr__(self, name: str) -> Any:
        return getattr(self._vm, name)

    @property
    def time_s(self) -> float:
        return float(self._vm.time_s)

    @property
    def softmx_bytes(self) -> int:
        return int(self._vm.softmx_bytes)

    @softmx_bytes.setter
    def softmx_bytes(self, size: int) -> None:
        self._vm.softmx_bytes = size


@dataclass(eq=False)
class _Loaded:
    name: str
    agent: ti.Agent
    guard: Guard
    tooling: Tooling
    vm: AgentVM
    callbacks: AgentCallbacks = field(default_factory=AgentCallbacks)

    def on_unload(self) -> None:
        if hasattr(self.agent, "on_unload"):
            self.agent.on_unload(self.tooling, self.vm)


class Agents:
    def __init__(self, vm: object, services: Services) -> None:
        self._vm, self._services = vm, services
        self._libraries = [Library(option) for option in services.runtime.options.agents]
        self._loaded: list[_Loaded] = []

    def load(self, agent: ti.Agent, options: str, name: str | None = None) -> None:
        if any(agent is loaded.agent for loaded in self._loaded):
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "the agent is already loaded")
        guard = Guard()
        view = AgentVM(self._vm, self._services, guard)
        tooling = Tooling((view, self._vm), self._services, guard)
        loaded = _Loaded(
            name or getattr(agent, "__name__", type(agent).__name__), agent, guard, tooling, view
        )
        try:
            agent.on_load(tooling, view, options, loaded.callbacks)
        except BaseException:
            guard.close()
            raise
        self._loaded.append(loaded)

    def load_libraries(self) -> None:
        for library in self._libraries:
            guard = Guard()
            guard.call(self._load_library, library)
            if guard.error:
                self._report(library.name, "was not loaded", guard.error)

    def unload(self, agent: ti.Agent) -> None:
        loaded = next((loaded for loaded in self._loaded if loaded.agent is agent), None)
        if loaded is None:
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "the agent is not loaded")
        loaded.on_unload()
        self._loaded.remove(loaded)
        loaded.guard.close()

    def unload_failed(self) -> None:
        """Called between steps, since `on_unload` may make calls that are refused inside a pause."""
        for loaded in [loaded for loaded in self._loaded if loaded.guard.error]:
            self._force_unload(loaded)

    def unload_all(self) -> None:
        """In reverse order, so that the dashboard's agents can report the output of those loaded later."""
        while self._loaded:
            self._force_unload(self._loaded[-1])

    def call_back(self, name: str) -> None:
        for loaded in self._loaded:
            if callback := getattr(loaded.callbacks, name):
                loaded.guard.call(callback)
        self.unload_failed()

    def _load_library(self, library: Library) -> None:
        module = library.load()
        if not callable(getattr(module, "on_load", None)):
            raise AttributeError("it has no function on_load(ti, vm, options, callbacks)")
        self.load(cast(ti.Agent, module), library.options, library.name)
        self._services.log.write("info", f"The agent {library.name} was loaded.")

    def _force_unload(self, loaded: _Loaded) -> None:
        self._loaded.remove(loaded)
        leaving = Guard()
        leaving.call(loaded.on_unload)
        loaded.guard.close()
        if error := loaded.guard.error or leaving.error:
            self._report(loaded.name, "was unloaded", error)

    def _report(self, name: str, outcome: str, error: BaseException) -> None:
        trace = traceback.TracebackException.from_exception(error)
        trace.stack[:] = [f for f in trace.stack if not f.filename.startswith((_OURS, "<frozen"))]
        where = "".join(f" ({Path(f.filename).name}, line {f.lineno})" for f in trace.stack[-1:])
        cause = type(error).__name__ + (f": {' '.join(str(trace).split())[:300]}" if str(trace) else "")
        self._services.log.notify(f"The agent {name} {outcome}: {cause}{where}. The VM goes on.")
        print(f"The agent {name} {outcome}.\n{''.join(trace.format())}", end="", file=sys.stderr)
