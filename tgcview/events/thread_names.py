"""What a thread's name tells: whose it is, and its family."""

import re

from tgcview.events.threads import ThreadKind

MAX_FAMILIES = 40
"""How many families an event lists."""
COMM_LENGTH = 15
# No pattern needs more than the 15 characters that Linux keeps.
_KINDS: dict[ThreadKind, re.Pattern[str]] = {
    "gc": re.compile(
        r"(?:Par)?GC Thread#|GC task thread|Gang worker#|G1 (?:Main|Conc|Refine|Service|Young)|CMS (?:Main|Thread)"
        r"|Concurrent Mark|Surrogate Locke|[ZX](?:Worker|Driver|Director|Stat$|Uncommit|Unmapper)|Shenandoah "
        r"|GC (?:Worker|Slave|Main|Master|Alarm)$|Dedicated GC |Metronome GC"
    ),
    "compiler": re.compile(r"C[12] CompilerThre|JVMCI|Sweeper thread$|JIT[ -][A-Z]|JITServer|IProfiler$"),
    "vm": re.compile(
        r"VM (?:Thread$|Periodic|Runtime Stat)|Signal (?:Dispatch|Reporter)|Service Thread$|Monitor Deflati"
        r"|Notification Th|Attach (?:Listener|API )|Attachment (?:port|\d)|Reference Handl"
        r"|tgcview (?:agent|sampler)$|JFR [A-Z]|StrDedup|StringDedup"
        r"|String Dedupl|RuntimeWorker#|AsyncLog Thread|ArchiveWorker|file lock watch|Finalizer (?:main|maste)"
    ),
}
_NUMBER = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![a-z0-9])(?:0x)?(?=[a-f]{0,9}\d)[0-9a-f]{4,}(?![a-z0-9])|\d+",
    re.ASCII | re.IGNORECASE,
)


def kind_of(name: str) -> ThreadKind:
    """Finalizers and cleaners run the application's code, so they count as its threads."""
    return next((kind for kind, pattern in _KINDS.items() if pattern.match(name)), "application")


def family_of(name: str) -> str:
    """`pool-3-thread-12` gives `pool-N-thread-N`."""
    return _NUMBER.sub("N", name)


def stem_of(name: str) -> str:
    """A family that is the same for a whole name and for the part that Linux keeps: `pool-N`."""
    name = name[:COMM_LENGTH]
    number = _NUMBER.search(name)
    return f"{name[: number.start()]}N" if number else name
