"""A thread as a parser finds it, before locks are joined to their owners."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from tgcview.events.frames import GAP, is_own
from tgcview.events.threads import ThreadKind, ThreadState

MAX_PARSED = 100_000
"""Threads that are read of one dump."""
MAX_TEXT = 300
"""Characters kept of a name or a frame."""
MAX_DEPTH = 80
"""Frames kept of a stack, from the innermost."""
_WHOLE_DEPTH = 60
"""Beyond this only the application's frames are kept, so that a recursion in the JDK does not hide its caller."""
_MAX_HELD = 1000

_SOURCE_MODULE = re.compile(r"\([^()]*/(?=[^()/]*\)$)")
_CLASS_MODULE = re.compile(r"^(?:[\w.@+-]*/){1,2}(?=[a-zA-Z_$][\w$]*\.)")
_LAMBDA_ID = re.compile(r"(?<=\$\$Lambda)[$./\dxa-fA-F]*(?=\.\w+\()")


class LockId(NamedTuple):
    class_name: str
    address: str


@dataclass(eq=False)
class ParsedThread:
    name: str
    state: ThreadState = "unknown"
    kind: ThreadKind | None = None
    """What the dump says, if it does."""
    native_id: int | None = None
    java_id: int | None = None
    vm_id: int | None = None
    """The number by which the dump refers to it: the address of the VM's structure, or the Java id."""
    cpu_s: float | None = None
    age_s: float | None = None
    timed: bool = False
    frames: list[str] = field(default_factory=list)
    holds: list[LockId] = field(default_factory=list)
    entering: LockId | None = None
    """The monitor that it is blocked on."""
    parked_on: LockId | None = None
    """A lock, but as often a condition, a latch or a queue."""
    released: LockId | None = None
    """The monitor that it gave up in Object.wait, and that its stack still lists as locked."""
    owner_id: int | None = None
    """The `vm_id` of the owner of what it waits for."""
    ended_owner: str | None = None

    def add_frame(self, frame: str) -> None:
        depth = len(self.frames)
        if depth < _WHOLE_DEPTH or (depth < MAX_DEPTH - 1 and is_own(frame)):
            self.frames.append(frame)
        elif self.frames[-1] != GAP:
            self.frames.append(GAP)

    def hold(self, lock: LockId) -> None:
        if len(self.holds) < _MAX_HELD:
            self.holds.append(lock)


@lru_cache(maxsize=1 << 14)
def plain_frame(text: str) -> str:
    """Without modules, class loaders and lambdas' addresses, which differ between VMs and runs."""
    text = _LAMBDA_ID.sub("", text[: 2 * MAX_TEXT].replace("(Compiled Code)", ""))
    return _CLASS_MODULE.sub("", _SOURCE_MODULE.sub("(", text))[:MAX_TEXT]


def lock_at(text: str) -> LockId:
    """From OpenJ9's `java/lang/Object@0x00FA0712`."""
    class_name, _, address = text.rpartition("@")
    return LockId(class_name.replace("/", ".")[:MAX_TEXT], address[:32])
