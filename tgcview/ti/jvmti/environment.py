"""The 42 extension functions, and the few standard JVMTI functions needed to use them."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

from tgcview.events.base import Event
from tgcview.ti.jvmti import jlm
from tgcview.ti.jvmti.errors import Code
from tgcview.ti.jvmti.events import ExtensionEvent
from tgcview.ti.jvmti.records import (
    AllocationSample,
    Capability,
    ControlOption,
    Frame,
    JavaThread,
    MethodNames,
    Persistence,
    Phase,
    SharedCacheInfo,
    StackData,
    StackInfo,
    StackSample,
)
from tgcview.ti.records import Alarm, MemoryCategory, Subscription, TraceMetadata

F = TypeVar("F", bound=Callable[..., Any])
TraceSubscriber = Callable[[Sequence[Event | StackSample | AllocationSample]], Code | None]
VerboseGCSubscriber = Callable[[str], Code | None]


class Declaration(NamedTuple):
    id: str
    phases: Phase
    callback_safe: bool
    """Whether a subscriber or an alarm may call it."""


DECLARATIONS: dict[str, Declaration] = {}
"""By the name of the method."""


def _extension(name: str, phases: Phase = Phase.LOAD | Phase.LIVE, safe: bool = False) -> Callable[[F], F]:
    """Declares an abstract method, with its id and when it may be called."""

    def declare(method: F) -> F:
        DECLARATIONS[method.__name__] = Declaration(f"com.ibm.{name}", phases, safe)
        return abstractmethod(method)

    return declare


class ExtensionFunction(NamedTuple):
    id: str
    function: Callable[..., Any]
    description: str


@runtime_checkable
class Environment(Protocol):
    """One agent's capabilities, callbacks and tags. Failures are JvmtiErrors.

    Any function gives INVALID_ENVIRONMENT once its agent is unloaded, WRONG_PHASE outside its phases, and
    NULL_POINTER for None as a required argument. A thread of None is the one whose event is being
    handled. A thread may give INVALID_THREAD or THREAD_NOT_ALIVE, and a method INVALID_METHODID.
    """

    @abstractmethod
    def get_phase(self) -> Phase: ...

    @abstractmethod
    def get_all_threads(self) -> list[JavaThread]:
        """The live threads."""

    @abstractmethod
    def get_extension_functions(self) -> Mapping[str, ExtensionFunction]:
        """By id."""

    @abstractmethod
    def get_extension_events(self) -> Mapping[str, type[ExtensionEvent]]:
        """By id."""

    @abstractmethod
    def set_extension_event_callback(self, event_id: str, callback: Callable[[Any], object] | None) -> None:
        """Turn an event on for all threads, or off with None. ILLEGAL_ARGUMENT, MUST_POSSESS_CAPABILITY."""

    @_extension("jvmtiSetExtendedEventNotificationMode")
    def set_extended_event_notification_mode(
        self, enabled: bool, event_id: str, thread: JavaThread | None = None
    ) -> None:
        """An event is sent if it is on for all threads (None) or for its own. INVALID_EVENT_TYPE."""

    @_extension("GetPotentialExtendedCapabilities")
    def get_potential_extended_capabilities(self) -> Capability:
        """The capabilities that can be added now. Once the VM runs, only AUTO_TAG_OBJECTS can."""

    @_extension("AddExtendedCapabilities")
    def add_extended_capabilities(self, capabilities: Capability) -> None:
        """NOT_AVAILABLE: one of them is not available, and none was added."""

    @_extension("RelinquishExtendedCapabilities")
    def relinquish_extended_capabilities(self, capabilities: Capability) -> None:
        """Remove capabilities. The events that need them stop."""

    @_extension("GetExtendedCapabilities")
    def get_extended_capabilities(self) -> Capability:
        """The capabilities that this environment has."""

    @_extension("AddCanAutoTagObjectsCapability")
    def add_can_auto_tag_objects_capability(self) -> None:
        """Tag each new object with its address. NOT_AVAILABLE: another environment has the capability."""

    @_extension("RemoveAllTags")
    def remove_all_tags(self) -> None:
        """The objects tagged so far are no longer followed."""

    @_extension("AllowMethodInliningWithMethodEnterExit", Phase.LOAD)
    def allow_method_inlining_with_method_enter_exit(self) -> None:
        """Small methods stay inlined in compiled callers, and their entries are IN_LINE or PARTIAL_IN_LINE."""

    @_extension("AllowDirectJNIWithMethodEnterExit", Phase.LOAD)
    def allow_direct_jni_with_method_enter_exit(self) -> None:
        """Compiled code goes on calling native methods directly, with no events."""

    @_extension("SetVmAndCompilingControlOptions", Phase.LOAD)
    def set_vm_and_compiling_control_options(self, option: ControlOption) -> None:
        """Send method events only for methods selected with the next function. ILLEGAL_ARGUMENT."""

    @_extension("jvmtiSetMethodSelectiveEntryExitNotification")
    def set_method_selective_entry_exit_notification(self, method: int) -> None:
        """Select a method for events. NOT_AVAILABLE: selective notification is off."""

    @_extension("jvmtiClearMethodSelectiveEntryExitNotification")
    def clear_method_selective_entry_exit_notification(self, method: int) -> None:
        """Deselect a method. NOT_AVAILABLE: selective notification is off."""

    @_extension("SignalAsyncEvent", Phase.LIVE)
    def signal_async_event(self, thread: JavaThread | None = None) -> None:
        """Have a thread, or all of them with None, send one AsyncEvent when it next runs."""

    @_extension("CancelAsyncEvent", Phase.LIVE)
    def cancel_async_event(self, thread: JavaThread | None = None) -> None:
        """Cancel the signal to a thread, or to all threads with None."""

    @_extension("GetOSThreadID")
    def get_os_thread_id(self, thread: JavaThread | None = None) -> int:
        """A simulated id, fixed and distinct for each thread. It is too large to be a real Linux thread's."""

    @_extension("GetJ9vmThread")
    def get_j9vm_thread(self, thread: JavaThread | None = None) -> int:
        """The pointer by which monitor dumps and javacores know the thread."""

    @_extension("GetJ9method")
    def get_j9method(self, method: int) -> int:
        """The pointer that `get_method_and_class_names` takes."""

    @_extension("GetMethodAndClassNames", safe=True)
    def get_method_and_class_names(
        self, ram_methods: Sequence[int], name_bytes: int | None = None
    ) -> tuple[list[MethodNames], int]:
        """Names with a `reason_code` each, and the bytes that all need. ILLEGAL_ARGUMENT: no methods."""

    @_extension("GetStackTraceExtended", Phase.LIVE)
    def get_stack_trace_extended(
        self,
        thread: JavaThread | None = None,
        data: StackData = StackData.PLAIN,
        start_depth: int = 0,
        max_frames: int | None = None,
    ) -> tuple[Frame, ...]:
        """A negative depth counts from the bottom. ILLEGAL_ARGUMENT: no such depth, or a negative maximum."""

    @_extension("GetAllStackTracesExtended", Phase.LIVE)
    def get_all_stack_traces_extended(
        self, data: StackData = StackData.PLAIN, max_frames: int | None = None
    ) -> list[StackInfo]:
        """Every live thread at one moment. ILLEGAL_ARGUMENT: a negative maximum."""

    @_extension("GetThreadListStackTracesExtended", Phase.LIVE)
    def get_thread_list_stack_traces_extended(
        self, threads: Sequence[JavaThread], data: StackData = StackData.PLAIN, max_frames: int | None = None
    ) -> list[StackInfo]:
        """These threads at one moment. One that has ended has no frames."""

    @_extension("SetVmJlm")
    def set_vm_jlm(self, option: jlm.Option) -> None:
        """Start the lock monitor from zero, or stop it. INTERNAL: no such option."""

    @_extension("SetVmJlmDump", Phase.LIVE)
    def set_vm_jlm_dump(self) -> bytes:
        """Owners and waiters, for `jlm.unpack_monitors`. NOT_AVAILABLE: it was never started."""

    @_extension("JlmDumpStats", Phase.LIVE)
    def jlm_dump_stats(self, dump_format: jlm.Format = jlm.Format.OBJECT_ID) -> bytes:
        """Counts, for `jlm.unpack_statistics`. NOT_AVAILABLE: it was never started. ILLEGAL_ARGUMENT."""

    @_extension("GetHeapFreeMemory", safe=True)
    def get_heap_free_memory(self) -> int:
        """Bytes free in the heap."""

    @_extension("GetHeapTotalMemory", safe=True)
    def get_heap_total_memory(self) -> int:
        """The heap's present size."""

    @_extension("GetMemoryCategories", safe=True)
    def get_memory_categories(
        self, version: int = 1, max_categories: int | None = None
    ) -> list[MemoryCategory]:
        """Depth first. UNSUPPORTED_VERSION; ILLEGAL_ARGUMENT; OUT_OF_MEMORY, as CategoriesTruncated."""

    @_extension("SetVmTrace")
    def set_vm_trace(self, option: str) -> None:
        """`maximal=` or `none=` and -Xtgc options, `omrprof` or `omralloc`; or `none`.
        ILLEGAL_ARGUMENT, NOT_AVAILABLE."""

    @_extension("RegisterTraceSubscriber")
    def register_trace_subscriber(
        self, description: str, subscriber: TraceSubscriber, alarm: Alarm | None = None
    ) -> Subscription:
        """It gets trace records, StackSamples under `omrprof` and AllocationSamples under `omralloc`. If it
        returns an error Code, it is dropped and `alarm` is called. INVALID_ENVIRONMENT: no trace engine."""

    @_extension("DeregisterTraceSubscriber", safe=True)
    def deregister_trace_subscriber(self, subscription: Subscription) -> None:
        """Calls its alarm. ILLEGAL_ARGUMENT: unknown. NOT_AVAILABLE: it is running, and ends on return."""

    @_extension("FlushTraceData")
    def flush_trace_data(self) -> None:
        """Deliver buffered records. INVALID_ENVIRONMENT: no trace, or no subscriber."""

    @_extension("GetTraceMetadata")
    def get_trace_metadata(self) -> TraceMetadata:
        """The VM's description, its trace options and all method ids. INVALID_ENVIRONMENT: no trace engine."""

    @_extension("RegisterVerboseGCSubscriber")
    def register_verbose_gc_subscriber(
        self, description: str, subscriber: VerboseGCSubscriber, alarm: Alarm | None = None
    ) -> Subscription:
        """As a trace subscriber, for each pause's XML. NOT_AVAILABLE: no trace."""

    @_extension("DeregisterVerboseGCSubscriber", safe=True)
    def deregister_verbose_gc_subscriber(self, subscription: Subscription) -> None:
        """As `deregister_trace_subscriber`, with no alarm."""

    @_extension("SetVmDump")
    def set_vm_dump(self, option: str) -> None:
        """Apply what follows `-Xdump:`. ILLEGAL_ARGUMENT; NOT_AVAILABLE during a dump."""

    @_extension("ResetVmDump")
    def reset_vm_dump(self) -> None:
        """Go back to the command line's dump agents. NOT_AVAILABLE during a dump."""

    @_extension("QueryVmDump")
    def query_vm_dump(self) -> list[str]:
        """Each dump agent, as `set_vm_dump` takes it."""

    @_extension("TriggerVmDump", Phase.LIVE)
    def trigger_vm_dump(self, option: str) -> str:
        """Dump now, and give the path. ILLEGAL_ARGUMENT; INTERNAL: not written; NOT_AVAILABLE during a dump."""

    @_extension("QueryVmLogOptions")
    def query_vm_log_options(self) -> str:
        """The levels that the VM logs, with commas, or `none`."""

    @_extension("SetVmLogOptions")
    def set_vm_log_options(self, options: str) -> None:
        """`all`, `none`, or some of `error,warn,info,config,vital`. ILLEGAL_ARGUMENT."""

    @_extension("IterateSharedCaches", Phase.LIVE)
    def iterate_shared_caches(
        self,
        version: int = 1,
        cache_dir: str | None = None,
        flags: int = 0,
        use_command_line_values: bool = True,
    ) -> Iterator[SharedCacheInfo]:
        """The caches in a folder. UNSUPPORTED_VERSION; ILLEGAL_ARGUMENT: flags; INTERNAL: it is unreadable."""

    @_extension("DestroySharedCache", Phase.LIVE)
    def destroy_shared_cache(
        self,
        name: str | None = None,
        cache_dir: str | None = None,
        persistence: Persistence = Persistence.DEFAULT,
        use_command_line_values: bool = True,
    ) -> None:
        """All generations. ILLEGAL_ARGUMENT; INTERNAL, as CacheNotDestroyed with a `result`: it is in use."""
