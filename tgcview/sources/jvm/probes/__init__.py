"""The table of probes: what a live JVM can be asked, in the order that key a lists them."""

from tgcview.events.commands import Use
from tgcview.sources.jvm.probes import (
    agent,
    collect,
    gc_log,
    heap,
    histogram,
    loaders,
    memory,
    sample,
    threads,
)
from tgcview.sources.jvm.probes.probe import Probe

_SAMPLED = ("gc-overhead", "premature-tenuring", "fragmentation", "percolation", "busy-thread")
"""The findings whose culprit a sample can name."""

PROBES: tuple[Probe, ...] = (
    Probe(
        "agent",
        "A",
        "lasting",
        "Load the agent into a live OpenJ9",
        openj9=agent.OPENJ9,
        use=Use(
            ("start",),
            "the methods that allocate, and the collections and their pauses, as this JVM has no GC log to read",
            _SAMPLED,
        ),
    ),
    Probe(
        "gc-log",
        "G",
        "light",
        "Have a live HotSpot log each pause, if its log is a pipe",
        gc_log.HOTSPOT,
        use=Use(("start",), "each pause and its cause, as this JVM has no GC log to read"),
    ),
    Probe(
        "threads",
        "D",
        "light",
        "Dump a live JVM's threads",
        threads.HOTSPOT,
        threads.OPENJ9,
        "threads",
        use=Use(
            ("start", "between", "end"),
            "the stacks of busy threads, who holds the locks that others wait for, and deadlocks",
            ("busy-thread", "lock-contention", "deadlock", "thread-growth"),
        ),
    ),
    # After the first thread dump, which matters most, and before the readings that its start would disturb.
    Probe(
        "sample",
        "S",
        "light",
        "Sample a live JVM's allocations and CPU for 2 minutes, or stop",
        sample.HOTSPOT,
        sample.OPENJ9,
        use=Use(("start", "end"), "the methods that allocate, and where the time goes", _SAMPLED, lasts=True),
    ),
    Probe(
        "lock-owners",
        "L",
        "heavy",
        "Find the owners of a live HotSpot's locks",
        threads.HOTSPOT_OWNERS,
        pane="locks",
        use=Use(
            ("end",),
            "the lock's owner for certain, unless readers hold it",
            ("lock-contention",),
            only_if_found=True,
        ),
    ),
    Probe(
        "memory",
        "M",
        "light",
        "Read a live JVM's memory categories",
        memory.HOTSPOT,
        memory.OPENJ9,
        "memory",
        Use(("start", "middle", "end"), "the JVM's own account of its native memory", ("native-growth",)),
    ),
    Probe(
        "loaders",
        "C",
        "light",
        "Count a live JVM's class loaders",
        loaders.HOTSPOT,
        loaders.OPENJ9,
        "memory",
        Use(
            ("start", "between", "end"),
            "the class of any loaders that pile up",
            ("loader-growth", "metaspace-growth"),
        ),
    ),
    Probe(
        "histogram",
        "H",
        "heavy",
        "Take a class histogram of a live JVM",
        histogram.HOTSPOT,
        histogram.OPENJ9,
        "heap-contents",
    ),
    Probe(
        "heap",
        "W",
        "heavy",
        "Dump a live JVM's heap: who holds it, and what grew",
        heap.HOTSPOT,
        heap.OPENJ9,
        "heap-contents",
        Use(
            ("start", "end"),
            "what holds the heap, and which holder grows",
            ("leak", "heap-exhausted", "holder-growth"),
        ),
    ),
    Probe("collect", "g", "heavy", "Request a global collection", collect.HOTSPOT, collect.OPENJ9),
)
