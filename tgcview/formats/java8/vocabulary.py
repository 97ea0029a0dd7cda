# cython: annotation_typing=False, infer_types=True
"""Compiled: the names that follow an opening bracket."""

from typing import Literal

from tgcview.events import gc

NO_START = "the start of this pause is missing"
NO_END = "the end of this pause is missing"
CONCURRENT_CYCLE = "Concurrent Cycle"
"""The cause of a cycle's pauses, as for the later logs."""

Kind = Literal[
    "pause",
    "young",
    "old",
    "metadata",
    "step",
    "aside",
    "remark",
    "concurrent",
    "shenandoah",
    "g1 phase",
    "g1 spaces",
    "references",
    "times",
    "ignored",
    "unknown",
]
"""A `step` is timed, and only part of a pause. An `aside` is timed too, but may also stand outside one."""


class Bracket:
    def __init__(self, name: str, kind: Kind, meaning: str = "") -> None:
        self.name, self.word, self.kind = name, name.encode(), kind
        self.nests = kind in ("pause", "young", "old", "metadata", "step", "aside")
        """It is followed to its end, which may come after other brackets or lines."""
        self.meaning = meaning
        """The type of a pause, the collector of a generation or cycle, or the kind of a reference."""


_BRACKETS = (
    Bracket("GC", "pause", "young"),
    Bracket("Inc GC", "pause", "young"),
    Bracket("Full GC", "pause", "full"),
    Bracket("DefNew", "young", "Serial"),
    Bracket("ParNew", "young", "CMS"),
    Bracket("ASParNew", "young", "CMS"),
    Bracket("PSYoungGen", "young", "Parallel"),
    Bracket("Tenured", "old", "Serial"),
    Bracket("CMS", "old", "CMS"),
    Bracket("ASCMS", "old", "CMS"),
    Bracket("PSOldGen", "old", "Parallel"),
    Bracket("ParOldGen", "old", "Parallel"),
    *(Bracket(name, "metadata") for name in ("Metaspace", "Perm ", "Perm:", "PSPermGen", "CMS Perm")),
    Bracket("YG occupancy", "remark"),
    *(Bracket(name, "step") for name in ("Rescan", "weak refs processing", "class unloading", "GC ref-proc")),
    *(
        Bracket(f"scrub {name}", "step")
        for name in ("symbol table", "string table", "symbol & string tables")
    ),
    Bracket("Finalize Marking", "step"),
    Bracket("Unloading", "step"),
    *(Bracket(f"Class Histogram ({when} full", "aside") for when in ("before", "after")),
    *(Bracket(name, "aside") for name in ("Class Histogram", "Heap Dump", "Preclean ")),
    Bracket("CMS-concurrent-", "concurrent", "CMS"),
    Bracket("ASCMS-concurrent-", "concurrent", "CMS"),
    Bracket("GC concurrent-", "concurrent", "G1"),
    Bracket("Pause ", "shenandoah"),
    Bracket("Concurrent ", "shenandoah"),
    *(
        Bracket(name, "g1 phase")
        for name in (
            *("Root Region Scan Waiting", "Parallel Time", "Ext Root Scanning", "Update RS", "Scan RS"),
            *("Code Root Scanning", "Object Copy", "Termination", "Other", "Ref Proc"),
        )
    ),
    Bracket("Eden:", "g1 spaces"),
    Bracket("SoftReference,", "references", "soft"),
    Bracket("WeakReference,", "references", "weak"),
    Bracket("FinalReference,", "references", "finalizable"),
    Bracket("PhantomReference,", "references", "phantom"),
    Bracket("Times: user=", "times"),
    *(Bracket(name, "ignored") for name in ("GC Worker", "G1Ergonomics", "Unloading class", "JNI Weak Ref")),
)
BRACKETS: list[list[Bracket]] = [[] for _ in range(256)]
"""By first byte, the longest first. Other output may follow a name with no space between."""
for _bracket in sorted(_BRACKETS, key=lambda each: -len(each.name)):
    BRACKETS[_bracket.word[0]].append(_bracket)
UNKNOWN = Bracket("", "unknown")

WARNINGS = (
    (b"promotion failed)", gc.PROMOTION_FAILURE),
    (b"concurrent mode failure)", gc.CONCURRENT_MODE_FAILURE),
    (b"to-space ", gc.EVACUATION_FAILURE),
)
"""These follow an opening parenthesis."""
