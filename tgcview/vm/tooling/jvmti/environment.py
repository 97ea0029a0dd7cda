"""An agent's JVMTI environment: combines the parts, and adds the checks that every function makes."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import wraps
from typing import Any

from tgcview.ti.jvmti import Code, Environment, ExtensionFunction, JvmtiError, Phase
from tgcview.ti.jvmti.environment import DECLARATIONS, Declaration
from tgcview.vm.tooling.jvmti.locks import Locks
from tgcview.vm.tooling.jvmti.objects import Objects
from tgcview.vm.tooling.jvmti.service import Service
from tgcview.vm.tooling.jvmti.threads import Threads
from tgcview.vm.tooling.jvmti.tracing import Tracing


class AgentEnvironment(Threads, Objects, Service, Locks, Tracing):
    def get_phase(self) -> Phase:
        return self._services.phase

    def get_extension_functions(self) -> Mapping[str, ExtensionFunction]:
        return {
            declared.id: ExtensionFunction(
                declared.id, getattr(self, name), inspect.getdoc(getattr(Environment, name)) or ""
            )
            for name, declared in DECLARATIONS.items()
        }


def _checked(function: Callable[..., Any], declared: Declaration, nullable: str = "") -> Callable[..., Any]:
    parameters = list(inspect.signature(function).parameters.values())[1:]
    names = [parameter.name for parameter in parameters]
    required = {parameter.name for parameter in parameters if parameter.default is not None} - {nullable}

    @wraps(function)
    def checked(self: AgentEnvironment, *arguments: object, **keywords: object) -> Any:
        services = self._services
        if self._guard.closed:
            raise JvmtiError(Code.INVALID_ENVIRONMENT, "the agent has been unloaded")
        if services.phase not in declared.phases:
            when = "before the VM runs" if declared.phases is Phase.LOAD else "once the VM runs"
            raise JvmtiError(Code.WRONG_PHASE, f"{function.__name__} can be called only {when}")
        if not declared.callback_safe and services.trace and services.trace.inside_callback:
            raise JvmtiError(Code.NOT_AVAILABLE, f"a subscriber or an alarm may not call {function.__name__}")
        for name, value in (*zip(names, arguments, strict=False), *keywords.items()):
            if value is None and name in required:
                raise JvmtiError(Code.NULL_POINTER, f"{name} is None")
        # A subscriber holds the trace engine's lock, which a running step may be waiting for.
        with nullcontext() if declared.callback_safe else services.access.owned():
            return function(self, *arguments, **keywords)

    return checked


for _name, _declared in DECLARATIONS.items():
    setattr(AgentEnvironment, _name, _checked(getattr(AgentEnvironment, _name), _declared))
AgentEnvironment.set_extension_event_callback = _checked(  # type: ignore[method-assign]
    AgentEnvironment.set_extension_event_callback, Declaration("", Phase.LOAD | Phase.LIVE, False), "callback"
)
