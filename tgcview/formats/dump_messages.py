"""What a VM prints on stderr when it dumps, runs out of memory or crashes."""

import re
from collections import deque
from datetime import UTC, datetime

from msgspec.structs import replace

from tgcview.events.vm import NATIVE_MEMORY_CRASH, Incident
from tgcview.formats.base import Grammar, Sink

MAX_MESSAGE = 8192
"""Characters read of a line."""
_MAX_TITLE = 200
_RECENT_LINES = 1000
"""A stack trace or a crash's dumps within this many lines belong to the error that was announced."""
_FOLLOWING_LINES = 8
_STALE_S = 600

# Messages are translated, so they are read by number, quotes and figures, not by their words.
_MESSAGE = re.compile(r"JVM(DUMP|PORT)(\d{3})[IWE] (.*)", re.S)
_PROCESSING, _PROCESSED = ("006", "039", "055"), ("013", "056")
_WRITTEN, _USER_REQUESTED = ("010", "040"), ("034", "035")
_QUOTED = re.compile(r'["「«“„]\s?([^"」»”“]{0,1024}+)["」»”“]')
_PATH = re.compile(r"(?:written to (?:dataset\(s\) using name template )?)(.+)|((?:/|\b[A-Za-z]:\\)\S+)")
_TIME = re.compile(r"(\d{4})/(\d\d)/(\d\d) (?:at )?(\d\d):(\d\d):(\d\d)(?::(\d{3}))?", re.ASCII)
_NAME_TIME = re.compile(r"\.(\d{4})(\d\d)(\d\d)\.(\d\d)(\d\d)(\d\d)\.", re.ASCII)

_UNCAUGHT = re.compile(
    r'(?:^(?:Exception: |(?:Terminating|Aborting) due to )?|" ?)'
    r"java[./]lang[./]OutOfMemoryError(?:: (.*)| thrown from .*)?$"
)
_WRAPPED = re.compile(
    r"(?:(?:Caused by|Suppressed|Wrapped by|Exception|Error): |nested exception is )"
    r'java\.lang\.OutOfMemoryError(?:: ((?:(?!\\[nr])[^"\]]){1,200})|$)'
)
"""As an application logs one that it caught. In a JSON log, the message ends at an escaped line end."""
_HOTSPOT_CRASHES = {
    "# There is insufficient memory for the Java Runtime Environment": NATIVE_MEMORY_CRASH,
    "# A fatal error has been detected by the Java Runtime Environment": "VM crashed: fatal error",
}
_COMPILER_OFF = "is full. Compiler has been disabled."
_CODE_HEAP = re.compile(r"Code(Cache|Heap '[\w -]{1,40}'): size=(\d{1,12})Kb")
_HEAP_DUMP = re.compile(r"Dumping heap to (.+) \.\.\.$")
_SIGNAL = re.compile(r"Type=([A-Za-z ]{1,40}) vmState=0x[0-9A-Fa-f]+")
_ASSERTION = "** ASSERTION FAILED **"
_BANNER_ROW = re.compile(
    r"(?:\w{1,32}=\S|(?i:xmm)\d|-{11} Stack Backtrace|-{39}$|.{0,300}\+0x[0-9a-f]+\]?\)$)"
)
_CRASHES = {"gpf": "fatal signal", "abort": "abort", "traceassert": "assertion failed"}


def time_in(text: str, pattern: re.Pattern[str] = _TIME) -> float | None:
    """The first time in a dump message or a javacore's row."""
    found = pattern.search(text)
    if found is None:
        return None
    year, month, day, hour, minute, second, *millis = (int(part or 0) for part in found.groups())
    try:
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp() + sum(millis) / 1000
    except ValueError:
        return None


def time_in_name(path: str) -> float | None:
    """A dump's default name holds the time of the event, however much later it was written."""
    return time_in(path, _NAME_TIME)


def incident_of(text: str, time_s: float | None) -> Incident:
    """`text` quotes the dump event, then its detail and the exception's message if it has them."""
    event, detail, message, *_ = (*(part.strip() for part in _QUOTED.findall(text)), "", "", "")
    if detail.endswith("OutOfMemoryError"):
        return _out_of_memory(time_s, message)
    if event in _CRASHES:
        return Incident(time_s, "crash", f"VM crashed: {_CRASHES[event]}")
    cause = "a user's signal" if event == "user" else f"{event or 'an event'} {detail.replace('/', '.')}"
    return Incident(time_s, "dump", f"Dump on {cause}".strip()[:_MAX_TITLE])


def _out_of_memory(time_s: float | None, message: str | None) -> Incident:
    title = f"OutOfMemoryError: {message}" if message else "OutOfMemoryError"
    return Incident(time_s, "out-of-memory", title[:_MAX_TITLE])


class DumpMessageGrammar(Grammar):
    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self._line = 0
        self._open: deque[tuple[list[str], Incident]] = deque(maxlen=64)
        """Events whose dumps are being written, with their name and detail. Threads' messages interleave."""
        self._requested: deque[str] = deque(maxlen=64)
        self._announced: deque[int] = deque(maxlen=64)
        """The lines that announced an OutOfMemoryError whose stack trace has not come yet."""
        self._crash: tuple[int, Incident] | None = None
        self._latest: tuple[int, Incident] | None = None
        """HotSpot's latest error or warning, to which the next few lines may add."""

    def read_line(self, number: int, line: str) -> bool:
        if isinstance(found := self.interpret(line), Incident):
            self.emit(found)
        return bool(found)

    def interpret(self, line: str) -> Incident | bool:
        """An Incident, True for a message that adds nothing new, or False for other text."""
        self._line += 1
        if self._crash and self._line - self._crash[0] > _RECENT_LINES:
            self._crash = None
        text = line[:MAX_MESSAGE].strip()
        if "JVM" in text and (message := _MESSAGE.search(text)):
            return message[1] == "PORT" or self._message(message[2], message[3])
        if "OutOfMemoryError" in text and (thrown := _UNCAUGHT.search(text) or _WRAPPED.search(text)):
            while self._announced:
                if self._line - self._announced.popleft() <= _RECENT_LINES:
                    return True
            return self._remembered(_out_of_memory(None, thrown[1]))
        if found := self._from_hotspot(text):
            return found
        if _ASSERTION in text:
            return self._crashed(f"assertion failed{text.partition(_ASSERTION)[2]}")
        if text.startswith("Type=") and (signal := _SIGNAL.match(text)):
            return self._crashed(signal[1].lower())
        return text == "Unhandled exception" or bool(self._crash and _BANNER_ROW.match(text))

    def _remembered(self, incident: Incident) -> Incident:
        self._latest = self._line, incident
        return incident

    def _from_hotspot(self, text: str) -> Incident | bool:
        if text.startswith("# "):
            title = next((title for start, title in _HOTSPOT_CRASHES.items() if text.startswith(start)), None)
            return Incident(None, "crash", title) if title else False
        if text.endswith(_COMPILER_OFF):
            return self._remembered(Incident(None, "code-cache-full", "The code cache is full"))
        if not self._latest or self._line - self._latest[0] > _FOLLOWING_LINES:
            return False
        incident = self._latest[1]
        if incident.kind == "code-cache-full" and (part := _CODE_HEAP.match(text)):
            others = 0 if part[1] == "Cache" else incident.limit_bytes or 0
            return self._remembered(replace(incident, limit_bytes=others + (int(part[2]) << 10)))
        if incident.kind == "out-of-memory" and (dump := _HEAP_DUMP.match(text)):
            return replace(incident, paths=(dump[1],))
        return False

    def _crashed(self, cause: str) -> Incident | bool:
        if self._crash:
            # Several GC threads often fail together.
            return True
        incident = Incident(None, "crash", f"VM crashed: {cause}"[:_MAX_TITLE])
        self._crash = self._line, incident
        return incident

    def _message(self, number: str, text: str) -> Incident | bool:
        if number in _PROCESSING:
            return self._processing(text)
        if number in _WRITTEN and (path := _PATH.search(text)) and not path[0].endswith("}"):
            return self._written(path[1] or path[2])
        if number in _USER_REQUESTED:
            self._requested.append(text)
        elif number in _PROCESSED:
            event = _QUOTED.findall(text)[:2]
            if finished := next((entry for entry in self._open if entry[0] == event), None):
                self._open.remove(finished)
                if finished[1].kind == "crash":
                    self._crash = None
        return True

    def _processing(self, text: str) -> Incident | bool:
        time_s = time_in(text[-100:])
        incident = incident_of(text, time_s)
        # A VM that was killed while dumping never said that it had finished.
        while self._open and time_s and abs(time_s - (self._open[0][1].time_s or time_s)) > _STALE_S:
            self._open.popleft()
        if incident.kind == "out-of-memory":
            self._announced.append(self._line)
        elif incident.kind == "crash" and self._crash:
            incident = self._crash[1]
        self._open.append((_QUOTED.findall(text)[:2], incident))
        return incident

    def _written(self, path: str) -> Incident:
        time_s = time_in_name(path)
        request = next((text for text in self._requested if path in text), None)
        if request:
            self._requested.remove(request)
        if request or not self._open:
            return Incident(time_s, "dump", "Dump on request" if request else "Dump", (path,))
        incidents = [incident for _, incident in self._open]
        if time_s is not None:
            incidents.sort(key=lambda incident: abs(time_s - (incident.time_s or time_s)))
        return replace(incidents[0], paths=(path,))
