"""OpenJ9's JVMTI extensions in Python's idiom. An agent's `vm.jvmti` is its Environment."""

from tgcview.ti.jvmti import events, jlm
from tgcview.ti.jvmti.environment import Environment, ExtensionFunction
from tgcview.ti.jvmti.errors import CacheNotDestroyed, CategoriesTruncated, Code, JvmtiError
from tgcview.ti.jvmti.records import (
    AllocationSample,
    Capability,
    ControlOption,
    DestroyResult,
    EntryType,
    Frame,
    FrameType,
    JavaThread,
    MethodNames,
    Persistence,
    Phase,
    SharedCacheInfo,
    StackData,
    StackInfo,
    StackSample,
    ThreadState,
)

__all__ = [
    "AllocationSample",
    "CacheNotDestroyed",
    "Capability",
    "CategoriesTruncated",
    "Code",
    "ControlOption",
    "DestroyResult",
    "EntryType",
    "Environment",
    "ExtensionFunction",
    "Frame",
    "FrameType",
    "JavaThread",
    "JvmtiError",
    "MethodNames",
    "Persistence",
    "Phase",
    "SharedCacheInfo",
    "StackData",
    "StackInfo",
    "StackSample",
    "ThreadState",
    "events",
    "jlm",
]
