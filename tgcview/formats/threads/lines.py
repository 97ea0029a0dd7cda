"""The lines of one thread in `Thread.print` and `jstack` output, as HotSpot and OpenJ9 write them."""

import re
from typing import Literal

from tgcview.events.frames import class_of
from tgcview.events.threads import ThreadState
from tgcview.formats.threads.parsed import MAX_DEPTH, MAX_TEXT, LockId, ParsedThread, lock_at, plain_frame

Family = Literal["hotspot", "openj9"]
STATE_LINE = "java.lang.Thread.State: "
SYNCHRONIZERS = "Locked ownable synchronizers:"

_STATES: dict[str, ThreadState] = {
    "RUNNABLE": "running",
    "BLOCKED": "blocked",
    "WAITING": "waiting",
    "TIMED_WAITING": "waiting",
}
_SECONDS = r"(\d{1,15}[.,]\d{1,9})"
# A thread that carries a virtual thread has no nid.
_HOTSPOT = re.compile(
    r"(?:#(\d{1,19}) )?(?:\[(\d{1,10})\] )?(?:daemon )?(?:prio=\d+ )?(?:os_prio=-?\d+ )?"
    rf"(?:cpu={_SECONDS}ms )?(?:elapsed={_SECONDS}s )?(?:\w+=\S+ ){{0,4}}?"
    r"tid=(0x[0-9a-f]{1,16}) +(?:nid=(0x[0-9a-f]{1,16}|[1-9]\d{0,9}) +\S|\[0x)",
    re.ASCII,
)
_OPENJ9 = re.compile(
    r'"(.*?)" (?:daemon )?(?:prio=\d+ )?Id=(\d{1,19}) (NEW|RUNNABLE|BLOCKED|(?:TIMED_)?WAITING|TERMINATED)'
    r'(?: on (\S+)(?: owned by ".*?(?:" Id=(-?\d{1,19}))?)?)?',
    re.ASCII | re.DOTALL,
)
_LOCK = re.compile(r"- ([a-z ()-]{0,40}?) *<(0x[0-9a-f]{1,16})> \(a (.{1,1000})\)")
_INITIALIZATION = "- waiting on the Class initialization monitor for "
_OTHER = ("- ", "No compile task", "Compiling: ", "JavaThread state: ", "Thread: 0x")


def read_header(text: str) -> tuple[ParsedThread, Family] | None:
    """`text` starts at the name's opening quote. Names are not escaped, so they may hold anything."""
    name, _, rest = text[1:].rpartition('" ')
    if found := _HOTSPOT.match(rest):
        java_id, bracketed, cpu_ms, age_s, address, native_id = found.groups()
        return ParsedThread(
            name,
            kind=None if java_id or "prio=" in rest.replace("os_prio=", "") else "vm",
            native_id=int(native_id, 0) if native_id else int(bracketed) if bracketed else None,
            java_id=int(java_id) if java_id else None,
            vm_id=int(address, 16),
            cpu_s=round(float(cpu_ms.replace(",", ".")) / 1000, 6) if cpu_ms else None,
            age_s=float(age_s.replace(",", ".")) if age_s else None,
        ), "hotspot"
    if " Id=" in text and (found := _OPENJ9.fullmatch(text)):
        name, java_id, state, lock, owner_id = found.groups()
        thread = ParsedThread(name, _STATES.get(state, "unknown"), java_id=int(java_id), vm_id=int(java_id))
        thread.timed = state == "TIMED_WAITING"
        if state == "BLOCKED" and lock and "@" in lock:
            thread.entering, thread.owner_id = lock_at(lock), int(owner_id) if owner_id else None
        return thread, "openj9"
    return None


class ThreadLines:
    """Reads what follows a header into its thread."""

    def __init__(self, thread: ParsedThread) -> None:
        self.thread = thread
        self._has_state = thread.state != "unknown"
        self._past_the_stack = False
        self._carrier_frames: list[str] = []

    def belongs_to_another(self, text: str) -> bool:
        """Whether this line shows that the next thread's header was lost."""
        if text.startswith(STATE_LINE):
            return self._has_state or self.thread.kind == "vm"
        return self._past_the_stack and text.startswith("at ")

    def read_frame(self, line: str) -> bool:
        """A short cut for a line that starts with a tab and `at `. False if it needs a closer look."""
        if self._past_the_stack or line[-1] != ")":
            return False
        self._frame(plain_frame(line[4:]))
        return True

    def read(self, text: str) -> bool:
        thread = self.thread
        if text.startswith("at ") and text.endswith(")"):
            self._frame(plain_frame(text[3:]))
        elif text.startswith(STATE_LINE):
            state = text.removeprefix(STATE_LINE).partition(" ")[0]
            thread.state, thread.timed = _STATES.get(state, "unknown"), state == "TIMED_WAITING"
            self._has_state = True
        elif text.startswith("- ") and (lock := _LOCK.fullmatch(text)):
            self._lock(lock[1], LockId(lock[3][:MAX_TEXT], lock[2]))
        elif text.startswith(_INITIALIZATION):
            thread.entering = _initialization(text.removeprefix(_INITIALIZATION))
        elif text.startswith("- ") and "@" in text and " " not in (held := _without_verb(text)):
            thread.hold(lock_at(held))
        elif text.startswith(SYNCHRONIZERS):
            self._past_the_stack = True
        elif text.startswith("Carrying virtual thread"):
            thread.state, self._has_state = "running", True
        elif text.startswith("Mounted virtual thread"):
            self._carrier_frames, thread.frames = thread.frames, []
        else:
            return text.startswith(_OTHER)
        return True

    def finish(self) -> None:
        thread = self.thread
        thread.frames = [*thread.frames, *self._carrier_frames][:MAX_DEPTH]
        if thread.state == "waiting" and thread.frames[:1] and "Thread.sleep" in thread.frames[0]:
            thread.state = "sleeping"

    def _frame(self, frame: str) -> None:
        self.thread.add_frame(frame)
        if ".<clinit>(" in frame:
            self.thread.hold(_initialization(class_of(frame)))

    def _lock(self, verb: str, lock: LockId) -> None:
        thread = self.thread
        if verb in ("locked", ""):
            thread.hold(lock)
        elif verb == "parking to wait for":
            thread.parked_on = lock
        elif verb == "waiting to lock":
            thread.entering = lock
        elif verb in ("waiting on", "waiting to re-lock in wait()"):
            # Java 8 and 11 mix these up, so the state tells whether it was notified and needs the monitor back.
            thread.released, thread.entering = lock, lock if thread.state == "blocked" else None


def _without_verb(text: str) -> str:
    return text[2:].removeprefix("locked ")


def _initialization(class_name: str) -> LockId:
    return LockId(f"the initialization of {class_name}"[:MAX_TEXT], "")
