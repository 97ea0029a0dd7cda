"""The THREADS section of a javacore."""

import re

from tgcview.events.threads import ThreadDump, ThreadKind, ThreadState
from tgcview.formats.threads.event import dump_event
from tgcview.formats.threads.parsed import MAX_PARSED, MAX_TEXT, ParsedThread, lock_at, plain_frame

_NAME_LINES = 8
_MAX_LINE = 8192
_STATES: dict[str, ThreadState] = {
    "R": "running",
    "B": "blocked",
    "MW": "blocked",
    "CW": "waiting",
    "P": "waiting",
}
_KINDS: dict[str, ThreadKind] = {"GC": "gc", "JIT": "compiler", "System-JVM": "vm"}
_HEADER = re.compile(
    r'"(.*)" \(?(?:J9VMThread|TID):0x([0-9A-Fa-f]{1,16}),[^"]*? state:([A-Z?]{1,2})\b[^"]*', re.S
)
_BLOCK = re.compile(r"(Blocked|Waiting|Parked) on: (\S+) Owned by: (.*)")
_OWNER = re.compile(r'"(.*)" \(J9VMThread:(?:0x([0-9A-Fa-f]{1,16})|<null>),[^"]*')
_NATIVE_ID = re.compile(r"\(native thread ID:0x([0-9A-Fa-f]{1,16}),")
_JAVA_ID = re.compile(r"\(java/lang/Thread getId:0x([0-9A-Fa-f]{1,16}),")
_CPU = re.compile(r'CPU usage total: (\d{1,12}\.\d{1,9}) secs(?:.*category="([\w-]+)")?', re.ASCII)
_ENTERED = re.compile(r"\(entered lock: (\S+), entry count")


class JavacoreThreads:
    def __init__(self) -> None:
        self.damaged_lines: list[int] = []
        self._threads: dict[int | None, ParsedThread] = {}
        self._thread: ParsedThread | None = None
        self._header: list[str] = []
        self._seen: set[str] = set()
        """The tags of the present thread's rows."""

    def feed(self, number: int, line: str, tag: str, text: str) -> None:
        text = text[:_MAX_LINE]
        if self._header and (tag.startswith("3XM") or len(self._header) == _NAME_LINES):
            self._damaged(number - len(self._header))
        if self._header:
            self._read_header(line[:_MAX_LINE].rstrip("\r"))
        elif tag == "3XMTHREADINFO":
            self._thread, self._seen = None, set()
            if text.startswith('"'):
                self._read_header(text)
            elif not text.startswith("Anonymous native thread"):
                self._damaged(number)
        elif tag.startswith(("1XM", "3XMVTHDINFO")):
            self._thread = None
        elif tag in ("3XMJAVALTHREAD", "3XMTHREADINFO1") and tag in self._seen:
            # A second one belongs to a thread whose header was lost.
            self._damaged(number)
        elif tag.startswith(("3XM", "4XE", "5XE")) and len(tag) < 20:
            if tag in ("3XMJAVALTHREAD", "3XMTHREADINFO1"):
                self._seen.add(tag)
            if self._thread:
                _read_row(self._thread, tag, text)

    def event(self, time_s: float | None, ended: bool) -> ThreadDump | None:
        threads = list(self._threads.values())
        for thread in threads:
            if thread.state == "waiting" and thread.frames and "Thread.sleep" in thread.frames[0]:
                thread.state = "sleeping"
        complete = ended and not self.damaged_lines and len(threads) < MAX_PARSED
        return dump_event(threads, time_s, complete=complete, lists_synchronizers=True) if threads else None

    def _read_header(self, text: str) -> None:
        self._header.append(text)
        if found := _HEADER.fullmatch("\n".join(self._header)):
            self._header = []
            thread = ParsedThread(found[1], _STATES.get(found[3], "unknown"), vm_id=int(found[2], 16))
            # Older VMs list the current thread twice.
            if len(self._threads) < MAX_PARSED:
                self._threads[thread.vm_id] = self._thread = thread

    def _damaged(self, number: int) -> None:
        if len(self.damaged_lines) < MAX_PARSED:
            self.damaged_lines.append(number)
        self._thread, self._header, self._seen = None, [], set()


def _read_row(thread: ParsedThread, tag: str, text: str) -> None:
    if tag == "4XESTACKTRACE" and text.startswith("at "):
        thread.add_frame(plain_frame(text[3:].replace("/", ".")))
    elif tag == "5XESTACKTRACE" and (found := _ENTERED.match(text)):
        thread.hold(lock_at(found[1]))
    elif tag == "3XMTHREADINFO1" and (found := _NATIVE_ID.match(text)):
        thread.native_id = int(found[1], 16)
    elif tag == "3XMJAVALTHREAD" and (found := _JAVA_ID.match(text)):
        thread.java_id = int(found[1], 16)
    elif tag == "3XMCPUTIME" and (found := _CPU.match(text)):
        thread.cpu_s, thread.kind = float(found[1]), _KINDS.get(found[2])
    elif tag == "3XMTHREADBLOCK" and (found := _BLOCK.match(text)) and "@" in found[2]:
        _read_block(thread, *found.groups())


def _read_block(thread: ParsedThread, how: str, lock: str, owner: str) -> None:
    if how == "Waiting":
        thread.released = lock_at(lock)
        return
    if how == "Blocked":
        thread.entering = lock_at(lock)
    else:
        thread.parked_on = lock_at(lock)
    if found := _OWNER.fullmatch(owner):
        if found[2]:
            thread.owner_id = int(found[2], 16)
        else:
            thread.ended_owner = found[1][:MAX_TEXT]
