"""OMR's tooling interface in Python. This package has only the types; `tgcview.vm` implements them."""

from tgcview.ti import hooks, jvmti
from tgcview.ti.errors import ErrorCode, TIError
from tgcview.ti.interface import VM, Agent, AgentCallbacks, ToolingInterface
from tgcview.ti.records import (
    CategoriesTruncated,
    DescriptionsIncomplete,
    MemoryCategory,
    MethodDescription,
    Subscription,
    TraceMetadata,
    VMThread,
)

__all__ = [
    "VM",
    "Agent",
    "AgentCallbacks",
    "CategoriesTruncated",
    "DescriptionsIncomplete",
    "ErrorCode",
    "MemoryCategory",
    "MethodDescription",
    "Subscription",
    "TIError",
    "ToolingInterface",
    "TraceMetadata",
    "VMThread",
    "hooks",
    "jvmti",
]
