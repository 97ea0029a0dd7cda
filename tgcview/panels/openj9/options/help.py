"""What each extra pane shows, and what to look for in it."""

HELP: dict[str, str] = {
    "scavenger": (
        "The classes of the objects that survived the last scavenge, and their ages. A class with many"
        " survivors is what scavenges spend their time copying. If its mean age is high too, it is on its"
        " way to tenure."
    ),
    "parallel": (
        "How long each GC thread worked, and how long it waited for the others. Much stalling means that"
        " there are more GC threads than free CPUs, or that the heap holds a long chain that only one thread"
        " can follow. Try fewer threads with -Xgcthreads."
    ),
    "rootscantime": (
        "The time that collections spend on each kind of root, summed over the GC threads. Thread stacks"
        " point to many or deep threads, the remembered set to old objects that refer to new ones, and"
        " references or finalizable objects to heavy use of those."
    ),
    "heap": (
        "Free space across tenure after the last sweep, and the length of the free list. Dark matter is"
        " free space in gaps too small to use; only a compaction gets it back. Under metronome it shows the"
        " regions given to each object size."
    ),
    "excessivegc": (
        "The VM's own check on the share of time that it spends collecting. By default it raises an alarm"
        " when the average is over 95% on a full-size heap and a global collection frees 3% or less. Two"
        " alarms in a row end in an OutOfMemoryError."
    ),
    "backtrace": (
        "The threads that set off the latest collections. A thread appears about as often as it allocates,"
        " unless it calls System.gc() or asks for very large objects. Look for one that you would not"
        " expect."
    ),
    "concurrent": (
        "How much the background threads marked while the application ran. What they leave is marked by"
        " application threads as they allocate. Little background work means that no CPU was free for it."
    ),
    "cardcleaning": (
        "A card is 512 bytes of heap, and is dirtied when a reference in it changes during a concurrent"
        " mark. Cards that are not cleaned concurrently are left for the final pause. Many of those make"
        " that pause long."
    ),
    "largeAllocation": (
        "The VM's estimate of how much of tenure's free space is in pieces too small for what the"
        " application usually allocates. A high share brings global collections and compactions while the"
        " heap still looks roomy."
    ),
    "largeAllocationVerbose": (
        "Tenure's free bytes by the size of the piece that they are in, and the most common sizes allocated"
        " outside TLHs. Trouble starts when most free bytes are in pieces smaller than those allocations."
    ),
    "dump": (
        "The gaps between live objects after a sweep, by size. Free bytes in small gaps cannot hold large"
        " objects. The detail names the classes whose objects stand between the gaps."
    ),
    "terse": (
        "Every object in the heap, summed by class. Before a collection, and in tenure after a scavenge,"
        " that includes dead objects. Look for a class that takes more than you expect after a global"
        " collection."
    ),
    "allocationContext": (
        "The regions and application threads of each allocation context; there is one context for each NUMA"
        " node, and a common one. Regions on another node are slower to reach, and mean that a context ran"
        " out of its own."
    ),
    "copyForward": (
        "Where the GC threads found the objects that they scanned in a copy-forward. Overflow means that"
        " the collector ran out of room to queue its work. One thread with most of the objects means that"
        " the work did not divide well."
    ),
    "dynamicCollectionSet": (
        "The regions of each age, and the share of their bytes that collecting them has freed. The"
        " collector adds older regions to a partial collection where that return is good. Many regions at the"
        " highest age are long-lived data."
    ),
    "projectedStats": (
        "The live bytes that the collector expects in the regions of each age, and how far off it was. A"
        " step down shows the age at which objects die. A large error means that lifetimes are changing"
        " faster than the collector can follow."
    ),
    "intelligentCompact": (
        "The score that each region had before a compaction, and how many were chosen. A higher score"
        " promises more gain. Many chosen regions with low scores mean much moving for little space."
    ),
    "writeOnceCompactTiming": (
        "The time of each step of the last compaction, for its slowest thread. Moving usually takes"
        " longest. A high stalled share means that threads waited for each other's regions to empty."
    ),
    "interRegionReferences": (
        "How many references stay in their region, and how many leave it. Those that leave need cards in"
        " the remembered set, which every partial collection must scan. A rising count of cards makes those"
        " pauses longer."
    ),
    "rememberedSetCardList": (
        "Regions by the number of cards that refer to them from elsewhere. A region whose list has"
        " overflowed cannot be collected until the next global mark. Look for overflowed regions, and for"
        " lists near their capacity."
    ),
    "rememberedSetDemographics": (
        "The ten classes with the most objects that refer to another region. These fill the remembered set,"
        " which partial collections must scan. One class with most of them is the structure to look at."
    ),
    "sizeClasses": (
        "Metronome cuts each region into cells of one size, and an object takes the smallest cell that holds it."
        " Rounding is the space that objects leave unused in cells. A free cell serves only its own size, so much"
        " space in one class's free cells is lost to the others. Only the simulated VM has this option."
    ),
}
