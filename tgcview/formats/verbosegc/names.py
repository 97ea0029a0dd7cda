"""The elements of verbose GC, and where each may stand."""

CAUSES = frozenset(
    "af-start sys-start allocation-taxation concurrent-global-final concurrent-collection-start".split()
)
"""These say why a pause began."""
IN_PAUSE = CAUSES | frozenset(
    "exclusive-start af-end sys-end gc-start gc-end allocation-stats allocation-satisfied"
    " allocation-unsatisfied percolate-collect concurrent-collection-end exclusive-end".split()
)
JAVA_6 = frozenset({"af", "sys", "con", "gc"})
AFTER_PAUSE = JAVA_6 | {"initialized", "exclusive-start"}
"""One of these shows that the pause before it has ended."""
STANZAS = (IN_PAUSE | AFTER_PAUSE).union(
    "cycle-start cycle-end cycle-continue gc-op mem-info heap-resize heap-fixup event warning concurrent-kickoff"
    " concurrent-start concurrent-end concurrent-halted concurrent-aborted trigger-start trigger-end"
    " out-of-memory".split()
)
PARENTS = {
    "gc-op": ("concurrent-end", "concurrent-start"),
    "mem-info": ("gc-start", "gc-end"),
    "heap-resize": ("gc-op", "gc-end"),
    "con": JAVA_6,
    "gc": ("af", "sys", "con"),
    "warning": STANZAS,
}
"""The stanzas that can also be inside another."""
PARTS = frozenset(
    "attribute vmargs vmarg response-info mem remembered-set allocated-bytes largest-consumer"
    " scavenger-info memory-copied copy-failed references finalization compact-info classunload-info"
    " kickoff quanta syncgc-info nursery tenured soa loa timesms flipped".split()
)
KNOWN = STANZAS | PARTS | {"verbosegc"}


def is_foreign(closing: str, name: str, attributes: str) -> bool:
    """A newer VM's element, or an application's XML, which may have an <event> of its own."""
    return name not in KNOWN or (name in STANZAS and name != "initialized" and not (closing or attributes))


def can_hold(stanza: str, name: str) -> bool:
    """Whether `name` can be inside that stanza, directly or in one of its children."""
    parents = PARENTS.get(name, ())
    return stanza in parents or any(stanza in PARENTS.get(parent, ()) for parent in parents)
