"""The implementation of `tgcview.ti.jvmti`, a subject to a file."""

from tgcview.vm.tooling.jvmti.environment import AgentEnvironment

__all__ = ["AgentEnvironment"]
