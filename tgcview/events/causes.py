"""What the cause of a pause means. Events keep each VM's own word for it, because that is what users search for."""

FORCED_BY_TOOL = frozenset({"Diagnostic Command", "JvmtiEnv ForceGarbageCollection"})
EXPLICIT = FORCED_BY_TOOL | {"explicit", "System.gc()"}
"""The application or a tool asked for a collection."""
OWN = "tgcview"
"""Takes the place of the VM's word, where tgcview asked for the pause."""
BY_TOOL = FORCED_BY_TOOL | {
    OWN,
    "checkpoint",
    "dump",
    "Heap Inspection Initiated GC",
    "Heap Dump Initiated GC",
}
"""The options that disable System.gc() do not stop these."""
IDLE = frozenset({"idle", "G1 Periodic Collection"})
CODE_CACHE = frozenset({"CodeCache GC Threshold", "CodeCache GC Aggressive"})
NATIVE_MEMORY = "native memory"
GCLOCKER = "GCLocker Initiated GC"
ON_REQUEST = frozenset(
    {"G1CollectFull", "GenCollectFull", "ParallelGCCollect", "ParallelGCSystemGC", "SerialGCCollect"}
)
"""HotSpot's safepoint operations for a collection that someone asked for. They do not say who."""
NOT_FOR_MEMORY = ON_REQUEST | EXPLICIT | BY_TOOL | IDLE | CODE_CACHE | {NATIVE_MEMORY}
"""These collections do not show that the heap is short of space."""

HUMONGOUS = "G1 Humongous Allocation"
HEAP_REQUEST = frozenset({"Allocation Failure", "G1 Compaction Pause", HUMONGOUS})
"""Under HotSpot, an object did not fit."""
METASPACE_LAST_RESORT = "Metadata GC Clear Soft References"
METASPACE = frozenset(
    {"Metadata GC Threshold", METASPACE_LAST_RESORT, "Last ditch collection", "CollectForMetadataAllocation"}
)
